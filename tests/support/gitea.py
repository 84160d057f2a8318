"""The real Gitea in a network namespace: a server per pytest process, a repository per test.

Import the `gitea_server` and `gitea` fixtures into a conftest. `gitea` is a `Repository` whose
`main` holds one commit. To run porch, or git, against it:

- start the process under `gitea.namespace.prefix`. The server outlives a test, so this is not the
  `namespace` fixture; other servers join it through `gitea.namespace.adopt`;
- add `gitea.env` to its environment, and `gitea.git_config` to its git configuration;
- clone `gitea.url`, and put `gitea.setting` under `forge` in `.codev/config.json`.

porch then acts as `owner`. `writer` is a collaborator, and `outsider` has only an account.
`gitea.bare` is the server's own repository, to read. `gitea.api` reaches the rest of the API.
`tests.support.github.GitHub` has the same attributes and methods.
"""

import http.client
import itertools
import json
import sqlite3
import subprocess
import time
from base64 import b64encode
from contextlib import closing

import pytest

from tests.support.components import pinned, system
from tests.support.network import Namespace

PORT = 3000
PASSWORD = "dummy-password"
_SETTINGS = """\
RUN_USER = nobody
WORK_PATH = {home}
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
PATH = {home}/gitea.db
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 20000
[repository]
ROOT = {home}/repositories
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2_v1
[api]
; Short pages, so that a few items show whether a client reads them all.
MAX_RESPONSE_ITEMS = 3
[queue]
TYPE = channel
[queue.pr_patch_checker]
; A channel can lose track of an item, and its pull request is then "checking" for ever.
TYPE = level
[indexer]
ISSUE_INDEXER_TYPE = db
[cron.update_checker]
ENABLED = false
[actions]
ENABLED = false
"""


def eventually(condition, seconds=90):
    """The first true value. Gitea does much of its work after it has replied."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "Gitea did not get there"
        time.sleep(0.1)
    return value


class Server:
    url = f"http://127.0.0.1:{PORT}"

    def __init__(self, home):
        binary = pinned("conda/bin/gitea")
        self.home = home
        self.namespace = Namespace()
        self.names = (f"demo{number}" for number in itertools.count(1))
        self.tokens = {}
        self._process = None
        (home / "app.ini").write_text(_SETTINGS.format(home=home, port=PORT))
        # Gitea refuses to be root. Under another id in a user namespace, it still reads the
        # caller's files.
        nobody = [system("unshare"), "--map-user=65534", "--map-group=65534"]
        mortal = [system("setpriv"), "--pdeathsig=KILL"]
        self._command = [
            *self.namespace.prefix,
            *nobody,
            *mortal,
            binary,
            "--config",
            home / "app.ini",
        ]
        self._options = {
            "cwd": home,
            # Each push starts Gitea again for its hooks, and much of a start is collecting garbage.
            "env": {"HOME": str(home), "USER": "nobody", "PATH": "/usr/bin:/bin", "GOGC": "400"},
        }

    def start(self):
        with (self.home / "log").open("w") as log:
            self._process = subprocess.Popen(
                [*self._command, "web"], stdout=log, stderr=log, **self._options
            )
        eventually(self._is_listening)
        account = ["--username=admin", f"--password={PASSWORD}", "--email=admin@example.invalid"]
        create = [*self._command, "admin", "user", "create", "--admin", "--access-token", *account]
        said = subprocess.run(
            create, stdout=subprocess.PIPE, text=True, check=True, **self._options
        ).stdout
        self.tokens["admin"] = said.partition("Access token was successfully created...")[
            2
        ].split()[0]
        for name in ("owner", "writer", "outsider"):
            user = {"username": name, "password": PASSWORD, "email": f"{name}@example.invalid"}
            self.api("POST", "/admin/users", {**user, "must_change_password": False}, by="admin")
            self.tokens[name] = self.new_token(name, ["write:repository", "write:issue"])

    def new_token(self, user, scopes):
        request = {"name": next(self.names), "scopes": scopes}
        return self.api("POST", f"/users/{user}/tokens", request, by="admin")["sha1"]

    def api(self, method, path, body=None, by="owner"):
        """Call /api/v1`path` as that user, with every scope."""
        login = b64encode(f"admin:{self.tokens['admin']}".encode()).decode()
        headers = {
            "Authorization": f"Basic {login}",
            "Sudo": by,
            "Content-Type": "application/json",
        }
        connection = http.client.HTTPConnection("127.0.0.1", PORT)
        with self.namespace.socket() as connection.sock:
            connection.sock.connect(("127.0.0.1", PORT))
            connection.request(
                method, f"/api/v1{path}", None if body is None else json.dumps(body), headers
            )
            reply = connection.getresponse()
            text = reply.read()
        assert reply.status < 300, f"{method} {path}: {reply.status} {text}"
        return json.loads(text) if text else None

    def close(self):
        if self._process:
            self._process.kill()
            self._process.wait()
        self.namespace.close()

    def _is_listening(self):
        assert self._process.poll() is None, (self.home / "log").read_text()
        with self.namespace.socket() as probe:
            return probe.connect_ex(("127.0.0.1", PORT)) == 0


class Repository:
    def __init__(self, server, slug):
        self.server = server
        self.slug = slug
        self.namespace = server.namespace
        self.url = f"{server.url}/{slug}.git"
        self.bare = server.home / "repositories" / f"{slug}.git"
        self.setting = {"provider": "gitea"}
        self.act_as("owner")

    def act_as(self, user):
        """Make `env` and `git_config` this user's."""
        token = self.server.tokens[user]
        # No such folder exists. Each client would otherwise read certificates that it never uses.
        no_certificates = str(self.server.home / "no-certificates")
        self.env = {"GITEA_TOKEN": token, "SSL_CERT_DIR": no_certificates}
        self.git_config = {f"http.{self.server.url}/.extraHeader": f"Authorization: token {token}"}

    def api(self, method, path, body=None, by="owner"):
        """Call a path under this repository's."""
        return self.server.api(method, f"/repos/{self.slug}{path}", body, by)

    def create_issue(self, title, body="", labels=(), by="owner"):
        request = {"title": title, "body": body, "labels": list(map(self._label_id, labels))}
        return self.api("POST", "/issues", request, by)["number"]

    def label(self, number, name, by="owner"):
        self.api("POST", f"/issues/{number}/labels", {"labels": [self._label_id(name)]}, by)

    def unlabel(self, number, name):
        self.api("DELETE", f"/issues/{number}/labels/{self._label_id(name)}")

    def _label_id(self, name):
        for label in self.api("GET", "/labels"):
            if label["name"] == name:
                return label["id"]
        return self.api("POST", "/labels", {"name": name, "color": "#808080"})["id"]

    def close(self, number):
        self.api("PATCH", f"/issues/{number}", {"state": "closed"})

    def block(self, number, blocker):
        owner, name = self.slug.split("/")
        request = {"owner": owner, "repo": name, "index": blocker}
        self.api("POST", f"/issues/{number}/dependencies", request)

    def block_from_elsewhere(self, number):
        """Block an issue by the first one of another repository. Returns that one's URL."""
        name = next(self.server.names)
        self.server.api("POST", "/user/repos", {"name": name})
        blocker = self.server.api("POST", f"/repos/owner/{name}/issues", {"title": "Elsewhere"})
        request = {"owner": "owner", "repo": name, "index": blocker["number"]}
        self.api("POST", f"/issues/{number}/dependencies", request)
        return blocker["html_url"]

    def issue(self, number):
        return self.api("GET", f"/issues/{number}")

    def conversation(self, number):
        return [comment["body"] for comment in self.api("GET", f"/issues/{number}/comments")]

    def pull(self, number):
        """The pull request as the API gives it."""
        return self.api("GET", f"/pulls/{number}")

    def set_status(self, commit, name, state, description=""):
        """`state` is pending, success, failure or error."""
        self.api(
            "POST",
            f"/statuses/{commit}",
            {"context": name, "state": state, "description": description},
        )

    def comment(self, number, text, by="writer"):
        return self.api("POST", f"/issues/{number}/comments", {"body": text}, by)

    def edit(self, comment, text):
        time.sleep(1)  # Its clock counts seconds.
        self.api("PATCH", f"/issues/comments/{comment['id']}", {"body": text})

    def review(self, number, text, by="writer", state="COMMENT", lines=(), commit=None):
        """`state` is COMMENT, APPROVED, REQUEST_CHANGES or PENDING.

        `lines` holds (path, line, text). `commit` is the head that the reviewer's page showed.
        """
        comments = [
            {"path": path, "new_position": line, "body": body} for path, line, body in lines
        ]
        review = {"event": state, "body": text, "comments": comments, "commit_id": commit or ""}
        return self.api("POST", f"/pulls/{number}/reviews", review, by)

    def dismiss(self, number, review):
        self.api("POST", f"/pulls/{number}/reviews/{review['id']}/dismissals", {"message": "Old."})

    def resolve(self, number, text):
        """Resolve the thread that begins with this line comment. Only the web page can."""
        with closing(sqlite3.connect(self.server.home / "gitea.db", timeout=20)) as db, db:
            db.execute("UPDATE comment SET resolve_doer_id = poster_id WHERE content = ?", [text])

    def protect(self, checks=(), approvals=0, dismiss_stale=False):
        """Protect `main`, by a rule that an administrator could override."""
        rule = {"enable_status_check": bool(checks), "status_check_contexts": list(checks)}
        rule["dismiss_stale_approvals"] = dismiss_stale
        self.api(
            "POST",
            "/branch_protections",
            {"rule_name": "main", "required_approvals": approvals, **rule},
        )

    def allow(self, *methods):
        keys = {
            "merge": "allow_merge_commits",
            "rebase": "allow_rebase",
            "squash": "allow_squash_merge",
            "rebase-merge": "allow_rebase_explicit",
            "fast-forward-only": "allow_fast_forward_only_merge",
        }
        allowed = {key: method in methods for method, key in keys.items()}
        self.api("PATCH", "", {"has_pull_requests": True, **allowed})

    def fork(self, by="outsider"):
        """The URL of that user's new fork."""
        return self.api("POST", "/forks", {}, by)["clone_url"]


@pytest.fixture(scope="session")
def gitea_server(tmp_path_factory):
    server = Server(tmp_path_factory.mktemp("gitea"))
    try:
        server.start()
        yield server
    finally:
        server.close()


@pytest.fixture
def gitea(gitea_server):
    request = {"name": next(gitea_server.names), "auto_init": True, "default_branch": "main"}
    repository = Repository(
        gitea_server, gitea_server.api("POST", "/user/repos", request)["full_name"]
    )
    repository.api("PUT", "/collaborators/writer", {"permission": "write"})
    return repository

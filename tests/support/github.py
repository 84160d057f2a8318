"""A fake GitHub Enterprise server on loopback, for the real `gh`, over real bare repositories.

Import the `github` fixture into a conftest. It is a `GitHub` inside the `namespace` fixture, whose
`main` holds one commit. To run porch, or git, against it:

- start the process under `github.namespace.prefix`, with gh's directory on its PATH;
- add `github.env` to its environment, and `github.git_config` to its git configuration;
- clone `github.url`. `insteadOf` leads that to `github.bare`, and GH_HOST lets porch detect the
  forge.

porch then acts as `owner`, an administrator. `writer` can push, and `outsider` can only read. The
fixture fails a test in which a request or a reply departed from GitHub's published description.
`tests.support.gitea.Repository` has the same attributes, and the methods down to `fork`.
"""

import itertools
import re
import ssl
import subprocess
import threading
from datetime import UTC, datetime
from http.server import ThreadingHTTPServer

import pytest

from tests.support import github_api
from tests.support.components import pinned, system

_PERMISSIONS = {"owner": "admin", "writer": "write", "outsider": "read", "triager": "triage"}


class GitHub:
    slug = "owner/demo"

    def __init__(self, namespace, home):
        system("gh")
        pinned("api.github.com.json")
        pinned("schema.graphql")
        self.namespace, self.home = namespace, home
        self.lock = threading.RLock()
        self.accounts = {f"dummy-{user}-token": user for user in _PERMISSIONS}
        self.repositories, self.issues, self.statuses, self.protection = {}, {}, {}, {}
        self.check_runs, self.workflow_runs, self.logs, self.annotations = [], [], {}, {}
        self.rules, self.requests, self.faults, self.interruptions = [], [], [], {}
        self.methods = ("merge", "rebase", "squash")
        self.computing = 0
        """How many more looks at a pull request find its mergeability unknown."""
        self.deletes_merged_branches = False
        self.force_pushes, self.queue, self.merge_requests = [], [], {}
        self.unknown_field = None
        """A field of the GraphQL schema that this server is too old to have."""
        self.is_installation = False
        """Whether tokens are an app's, which belong to no user."""
        self.stale_head = None
        """What open pull requests show as their head, in place of the branch's tip."""
        self._ids = itertools.count(1)
        self._server = self._listen()
        self.host = f"127.0.0.1:{self._server.socket.getsockname()[1]}"
        self.url = f"https://{self.host}/{self.slug}.git"
        self.bare = self.repositories[self.slug] = home / f"{self.slug}.git"
        self.git_config = {f"url.{home}/.insteadOf": f"https://{self.host}/"}
        self.setting = {}
        self.act_as("owner")
        self._git("init", "--bare", "--initial-branch=main", self.bare, cwd=home)
        readme = self._git("hash-object", "-w", "--stdin", input="# demo\n")
        tree = self._git("mktree", input=f"100644 blob {readme}\tREADME.md\n")
        self._git(
            "update-ref", "refs/heads/main", self._git("commit-tree", tree, "-m", "Initial commit")
        )

    def act_as(self, user):
        """Make `env` this user's."""
        self.env = {
            "GH_HOST": self.host,
            "GH_ENTERPRISE_TOKEN": f"dummy-{user}-token",
            "GH_CONFIG_DIR": str(self.home / "gh"),
            "GH_TELEMETRY": "false",
            "SSL_CERT_FILE": str(self.home / "certificate.pem"),
            # No such folder exists. Each `gh` would otherwise read all the system's certificates.
            "SSL_CERT_DIR": str(self.home / "no-certificates"),
        }

    def create_issue(self, title, body="", labels=(), by="owner"):
        number = len(self.issues) + 1
        fields = {
            "title": title,
            "body": body,
            "labels": [],
            "events": [],
            "state": "open",
            "comments": [],
            "blockers": [],
            "by": by,
        }
        self.issues[number] = {"number": number, **fields}
        for name in labels:  # As an issue template does, in the name of whoever files the issue.
            self.label(number, name, by)
        return number

    def label(self, number, name, by="owner"):
        """Returns the event."""
        self.issues[number]["labels"].append(name)
        return self._label_event(number, "labeled", name, by)

    def unlabel(self, number, name):
        self.issues[number]["labels"].remove(name)
        self._label_event(number, "unlabeled", name, "owner")

    def close(self, number):
        self.issues[number]["state"] = "closed"

    def block(self, number, blocker):
        self.issues[number]["blockers"].append(blocker)

    def block_from_elsewhere(self, number):
        """Block an issue by the first one of another repository. Returns that one's URL."""
        url = f"https://{self.host}/owner/other/issues/1"
        self.issues[number]["blockers"].append(url)
        return url

    def issue(self, number):
        return self.issues[number]

    def conversation(self, number):
        return [comment["body"] for comment in self.issues[number]["comments"]]

    def pull(self, number):
        """The pull request as the API gives it."""
        with self.lock:
            return github_api.pull_request(self, self.issues[number])

    def set_status(self, commit, name, state, description=""):
        """`state` is pending, success, failure or error."""
        status = {
            "id": next(self._ids),
            "context": name,
            "state": state,
            "description": description or None,
            "created_at": self.now(),
        }
        self.statuses.setdefault(commit, {})[name] = status

    def comment(self, number, text, by="writer"):
        comment = self._remark(text, by, "created_at")
        comment["updated_at"] = comment["created_at"]
        self.issues[number]["comments"].append(comment)
        return comment

    def edit(self, comment, text):
        comment |= {"body": text, "updated_at": self.now()}

    def review(self, number, text, by="writer", state="COMMENT", lines=(), commit=None):
        """`state` is COMMENT, APPROVED, REQUEST_CHANGES or PENDING.

        `lines` holds (path, line, text). `commit` is the head that the reviewer's page showed.
        """
        names = {"COMMENT": "COMMENTED", "REQUEST_CHANGES": "CHANGES_REQUESTED"}
        head = self.head(self.issues[number])
        review = self._remark(text, by, "submitted_at")
        review |= {"state": names.get(state, state), "commit_id": commit or head}
        if state == "PENDING":
            del review["submitted_at"]
        self.issues[number]["reviews"].append(review)
        for path, line, body in lines:
            place = {"path": path, "line": line, "pull_request_review_id": review["id"]}
            self.issues[number]["lines"].append(self._remark(body, by, "created_at") | place)
        return review

    def dismiss(self, number, review):
        review["state"] = "DISMISSED"
        self.issues[number]["edited_at"] = self.now()

    def recent_commits(self, pull, count):
        """Oldest first."""
        head = self.stale_head or pull["head"]
        if pull.get("commits", [])[-1:] != [head]:
            listed = self._git("rev-list", "--reverse", f"{self.tip(pull['base'])}..{head}")
            pull["commits"] = listed.split()
        return pull["commits"][-count:]

    def resolve(self, number, text):
        """Resolve the thread that begins with this line comment."""
        [line] = [line for line in self.issues[number]["lines"] if line["body"] == text]
        self.issues[number]["resolved"].append(line["id"])

    def protect(self, checks=(), approvals=0, linear=False, dismiss_stale=False):
        """Protect `main`, by a rule that an administrator could override."""
        self.protection = {"checks": list(checks), "approvals": approvals, "linear": linear}
        self.protection["dismiss_stale"] = dismiss_stale

    def add_review_rule(self, **parameters):
        """Give `main` a ruleset about pull requests."""
        flags = ["dismiss_stale_reviews_on_push", "require_last_push_approval"]
        flags += ["require_code_owner_review", "required_review_thread_resolution"]
        defaults = dict.fromkeys(flags, False) | {"required_approving_review_count": 0}
        self.rules.append({"type": "pull_request", "parameters": defaults | parameters})

    def has_rule(self, type, parameter=None):
        rules = [rule for rule in self.rules if rule["type"] == type]
        return any(parameter is None or rule["parameters"][parameter] for rule in rules)

    def allow(self, *methods):
        self.methods = methods

    def fork(self, by="outsider"):
        """The URL of that user's new fork."""
        self.repositories[f"{by}/demo"] = self.home / by / "demo.git"
        self._git("clone", "--bare", self.bare, self.home / by / "demo.git")
        return f"https://{self.host}/{by}/demo.git"

    def add_check_run(
        self, commit, name, conclusion, *, workflow=None, log="", summary=None, notes=()
    ):
        """Running if `conclusion` is None; an Actions job if it has a `workflow` number.

        `notes` holds annotations as (path, line, text). Returns the workflow's run.
        """
        number, suite = next(self._ids), next(self._ids)
        self.logs[number] = log
        self.annotations[number] = [
            {"path": p, "start_line": n, "message": text} for p, n, text in notes
        ]
        run = {"id": number, "name": name, "head_sha": commit, "check_suite": {"id": suite}}
        state = {"status": "completed" if conclusion else "in_progress", "conclusion": conclusion}
        app = {"slug": "github-actions" if workflow else "other-ci"}
        output = {"summary": summary, "annotations_count": len(notes)}
        self.check_runs.append({**run, **state, "app": app, "output": output})
        if not workflow:
            return None
        workflow_run = self.add_workflow_run(commit, workflow, conclusion)
        workflow_run["check_suite_id"] = suite
        return workflow_run

    def add_workflow_run(self, commit, workflow, conclusion):
        """One that has no check run."""
        run = {
            "id": next(self._ids),
            "head_sha": commit,
            "check_suite_id": next(self._ids),
            "event": "pull_request",
        }
        run |= {
            "workflow_id": workflow,
            "name": f"ci{workflow}",
            "path": f".github/workflows/ci{workflow}.yml",
        }
        run |= {"status": "completed" if conclusion else "in_progress", "conclusion": conclusion}
        self.workflow_runs.append(run)
        return run

    def before(self, method, endpoint, *actions):
        """Run one action before each of the next calls of that function of `github_api`."""
        self.interruptions.setdefault((method, endpoint), []).extend(actions)

    def refuse(self, method, endpoint, status, message, headers=None, times=1):
        def fail():
            raise github_api.Failure(status, message, headers)

        self.before(method, endpoint, *[fail] * times)

    def user(self, login):
        return {"login": login, "id": list(_PERMISSIONS).index(login) + 1, "type": "User"}

    def permission(self, login):
        return _PERMISSIONS[login]

    def tip(self, branch, slug=slug):
        name = f"refs/heads/{branch}"
        return self._git(
            "rev-parse", "-q", "--verify", name, cwd=self.repositories[slug], check=False
        )

    def create_pull(self, branch, base, title, body, source=slug):
        number = self.create_issue(title, body, by=source.partition("/")[0])
        self.issues[number] |= {"branch": branch, "base": base, "source": source, "draft": False}
        self.issues[number] |= {"merged_at": None, "reviews": [], "lines": [], "resolved": []}
        self.head(self.issues[number])
        return number

    def head(self, pull):
        """It follows the branch while the pull request is open."""
        if pull["state"] != "open":
            return pull["head"]
        if (tip := self.tip(pull["branch"], pull["source"])) and tip != pull.get("head"):
            refspec = f"+refs/heads/{pull['branch']}:refs/pull/{pull['number']}/head"
            self._git("fetch", self.repositories[pull["source"]], refspec)
            if "head" in pull:
                self._note_push(pull, tip)
            pull |= {"head": tip, "edited_at": self.now()}
        return self.stale_head or pull["head"]

    def updated_at(self, pull):
        """CI's results leave it as it is."""
        times = [pull["edited_at"]]
        for remark in [*pull["comments"], *pull["reviews"]]:
            times.append(remark.get("updated_at") or remark.get("submitted_at", ""))
        return max(times)

    def mergeable_state(self, pull):
        if self.computing or pull["state"] != "open":
            self.computing = max(0, self.computing - 1)
            return "unknown"
        if not self._merged_tree(pull):
            return "dirty"
        head = self.head(pull)
        passed = {
            name
            for name, status in self.statuses.get(head, {}).items()
            if status["state"] == "success"
        }
        passed |= {
            run["name"]
            for run in self.check_runs
            if (run["head_sha"], run["conclusion"]) == (head, "success")
        }
        if set(self._required_checks()) - passed or self._lacks_approvals(pull):
            return "blocked"
        reported = {run["name"] for run in self.check_runs if run["head_sha"] == head}
        if (reported | self.statuses.get(head, {}).keys()) - passed:
            return "unstable"
        return "clean"

    def merge(self, pull, method, title=None, body=None):
        base, head = self.tip(pull["base"]), self.head(pull)
        if method == "rebase":
            work = self.home / f"rebase-{pull['number']}"
            self._git("worktree", "add", "--detach", work, head)
            self._git("rebase", "--force-rebase", base, cwd=work)
            commit = self._git("rev-parse", "HEAD", cwd=work)
            self._git("worktree", "remove", work)
        else:
            parents = ["-p", base, "-p", head] if method == "merge" else ["-p", base]
            message = title or f"{pull['title']} (#{pull['number']})"
            if body:
                message += f"\n\n{body}"
            commit = self._git("commit-tree", self._merged_tree(pull), *parents, "-m", message)
        self._git("update-ref", f"refs/heads/{pull['base']}", commit, base)
        pull |= {"state": "closed", "merged_at": self.now()}
        if pull["number"] in self.queue:
            self.queue.remove(pull["number"])
        if self.deletes_merged_branches:
            self._git("update-ref", "-d", f"refs/heads/{pull['branch']}")
        for number in re.findall(
            r"(?i)\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?) #(\d+)", pull["body"]
        ):
            if int(number) in self.issues:
                self.close(int(number))
        return commit

    def stop(self):
        self._server.shutdown()
        self._server.server_close()

    def _note_push(self, pull, tip):
        if self._git("merge-base", pull["head"], tip, check=False) != pull["head"]:
            self.force_pushes.append(
                {"ref": f"refs/heads/{pull['branch']}", "timestamp": self.now()}
            )
        by_ruleset = self.has_rule("pull_request", "dismiss_stale_reviews_on_push")
        if by_ruleset or self.protection.get("dismiss_stale"):
            for review in pull["reviews"]:
                if review["state"] == "APPROVED":
                    review["state"] = "DISMISSED"

    def _required_checks(self):
        yield from self.protection.get("checks", [])
        for rule in self.rules:
            for check in rule.get("parameters", {}).get("required_status_checks", []):
                yield check["context"]

    def _lacks_approvals(self, pull):
        approvals = [review for review in pull["reviews"] if review["state"] == "APPROVED"]
        is_head_approved = pull["head"] in [review["commit_id"] for review in approvals]
        if self.has_rule("pull_request", "require_last_push_approval") and not is_head_approved:
            return True
        needed = [self.protection.get("approvals", 0)]
        for rule in self.rules:
            needed.append(rule.get("parameters", {}).get("required_approving_review_count", 0))
        return len(approvals) < max(needed)

    def _merged_tree(self, pull):
        return self._git(
            "merge-tree", "--write-tree", self.tip(pull["base"]), self.head(pull), check=False
        )

    def _label_event(self, number, kind, name, by):
        event = {"id": next(self._ids), "event": kind, "actor": self.user(by)}
        event |= {"label": {"name": name, "color": "808080"}, "created_at": self.now()}
        self.issues[number]["events"].append(event)
        return event

    def _remark(self, text, by, time_field):
        # An organisation's member may have no more than read access, so this proves nothing.
        author = {"user": self.user(by), "author_association": "MEMBER"}
        return {"id": next(self._ids), "body": text, time_field: self.now(), **author}

    def now(self):
        """A clock that ticks once for each event."""
        return datetime.fromtimestamp(1_700_000_000 + next(self._ids), UTC).strftime(
            "%Y-%m-%dT%H:%M:%SZ"
        )

    def _git(self, *arguments, cwd=None, input="", check=True):
        """The output; empty after a failure that `check` allows."""
        identity = ["-c", "user.name=GitHub", "-c", "user.email=noreply@example.invalid"]
        done = subprocess.run(
            [system("git"), *identity, *arguments],
            cwd=cwd or self.bare,
            env={"HOME": str(self.home), "GIT_CONFIG_NOSYSTEM": "1"},
            input=input,
            capture_output=True,
            text=True,
        )
        assert not (check and done.returncode), done.stderr
        return "" if done.returncode else done.stdout.strip()

    def _listen(self):
        key, certificate = self.home / "key.pem", self.home / "certificate.pem"
        subject = ["-subj", "/CN=127.0.0.1", "-addext", "subjectAltName=IP:127.0.0.1"]
        curve = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1", "-nodes"]
        command = [
            system("openssl"),
            "req",
            "-x509",
            *curve,
            *subject,
            "-keyout",
            key,
            "-out",
            certificate,
        ]
        subprocess.run(command, check=True, capture_output=True)
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(certificate, key)
        server = ThreadingHTTPServer(("127.0.0.1", 0), github_api.Handler, bind_and_activate=False)
        server.hub = self
        self.namespace.adopt(server)
        server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        return server


@pytest.fixture
def github(namespace, tmp_path_factory):
    hub = GitHub(namespace, tmp_path_factory.mktemp("github"))
    yield hub
    hub.stop()
    assert hub.faults == []

import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from porch.errors import PorchError, Refused
from tests.support.gitea import PASSWORD, Repository


@pytest.fixture
def site(gitea):
    return gitea


@pytest.fixture
def scripted(site, user):
    """Aims the provider at a server that gives the listed replies, as a proxy or Forgejo might."""
    replies, requests = [], []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path)
            status, headers, text = replies.pop(0)
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(text.encode())

    with HTTPServer(("127.0.0.1", 0), Handler, bind_and_activate=False) as server:
        user.setting["url"] = f"{site.namespace.adopt(server)}/tools/git/"
        user.patience = 0
        threading.Thread(target=server.serve_forever, args=(0.02,)).start()
        yield replies, requests
        server.shutdown()


def test_the_token_comes_from_a_variable_the_remote_or_a_helper(site, user):
    number, token = site.create_issue("Task"), site.env["GITEA_TOKEN"]
    site.api("PATCH", "", {"private": True})

    def with_login(login):
        return site.url.replace("://", f"://{login}@")

    user.env = {"GITEA_TOKEN": None, "FORGEJO_TOKEN": f"{token}\n"}
    user.remotes["origin"] = with_login("owner:stale")
    assert user.forge.issue(number).title == "Task"

    del user.env["FORGEJO_TOKEN"]
    with pytest.raises(PorchError, match="comes from the remote's URL"):
        user.forge.issue(number)
    for login in (f"owner:{token}", token, f"{token}:x-oauth-basic"):
        user.remotes["origin"] = with_login(login)
        assert user.forge.issue(number).title == "Task"

    user.git("config", "--global", "credential.helper", "store")
    for secret, remote in ((token, site.url), (PASSWORD, with_login("owner"))):
        (user.home / ".git-credentials").write_text(
            site.server.url.replace("://", f"://owner:{secret}@")
        )
        user.remotes["origin"] = remote
        assert user.forge.issue(number).title == "Task"


def test_looking_for_a_token_never_prompts(user):
    asker = user.home / "ask"
    asker.write_text("#!/bin/sh\necho typed\n")
    asker.chmod(0o755)
    user.git("config", "--global", "core.askPass", str(asker))
    user.env = {"GITEA_TOKEN": None, "GIT_ASKPASS": str(asker), "SSH_ASKPASS": str(asker)}
    with pytest.raises(PorchError, match="has no token"):
        user.forge.issue(1)


def test_an_ssh_remote_uses_the_configured_url_and_another_servers_login_stays_behind(site, user):
    user.setting |= {"provider": "forgejo", "url": site.server.url}
    user.remotes["origin"] = f"ssh://git@ssh.example.invalid:2222/{site.slug}.git"
    assert user.forge.issue(site.create_issue("Task")).title == "Task"

    user.remotes["origin"] = (
        f"https://owner:{site.env['GITEA_TOKEN']}@example.invalid/{site.slug}.git"
    )
    user.env["GITEA_TOKEN"] = None
    with pytest.raises(PorchError, match=r"(?s)has no token.*FORGEJO_TOKEN"):
        user.forge.issue(1)


def test_a_token_with_too_few_scopes_is_explained(site, user):
    user.env["GITEA_TOKEN"] = site.server.new_token("owner", ["read:repository"])
    with pytest.raises(PorchError, match=r"(?s)read:issue.*comes from GITEA_TOKEN"):
        user.forge.issue(site.create_issue("Task"))


def test_a_renamed_repository_is_still_written_to(site, user):
    user.push("fix", "work")
    renamed = Repository(
        site.server, site.api("PATCH", "", {"name": next(site.server.names)})["full_name"]
    )
    pull = user.forge.open("fix", "main", "Title", "")
    assert renamed.pull(pull.number)["title"] == "Title"


def test_a_pull_request_is_found_beyond_the_first_page(site, user):
    pull = user.propose()
    for branch in "abc":
        site.api("POST", "/branches", {"new_branch_name": branch, "old_ref_name": pull.branch})
        site.api("POST", "/pulls", {"head": branch, "base": "main", "title": branch})
    assert pull.number not in [each["number"] for each in site.api("GET", "/pulls")]
    assert user.forge.find(pull.branch) == pull


def test_jobs_agree_with_what_the_server_requires(site, user):
    pull = user.propose()
    site.protect(checks=["ci / *", "{lint,style}"])
    site.set_status(pull.head, "ci / test (push)", "skipped")
    assert {job.name: job.state for job in user.forge.jobs(pull)} == {
        "ci / test (push)": "passed",
        "{lint,style}": "pending",
    }
    with pytest.raises(Refused, match="status checks"):
        user.forge.merge(pull)
    site.set_status(pull.head, "style", "warning")
    assert [job.state for job in user.forge.jobs(pull)] == ["passed", "passed"]
    user.forge.merge(pull)


def test_a_repository_that_only_fast_forwards(site, user):
    site.allow("fast-forward-only")
    pull = user.propose()
    user.forge.merge(pull)
    assert user.on_server("rev-parse", "main") == pull.head


def test_work_in_progress_is_not_merged(user):
    pull = user.forge.update(user.propose(), "WIP: not yet", "")
    with pytest.raises(Refused, match="is a draft"):
        user.forge.merge(pull)


def test_a_member_of_a_reading_team_is_not_a_writer(site, user):
    user.push("fix", "work")
    api, organisation = site.server.api, next(site.server.names)
    api("POST", "/orgs", {"username": organisation})
    moved = Repository(
        site.server, site.api("POST", "/transfer", {"new_owner": organisation})["full_name"]
    )
    for member, access in (("writer", "write"), ("outsider", "read")):
        units = dict.fromkeys(["repo.code", "repo.issues", "repo.pulls"], access)
        team = {"name": access, "units_map": units, "includes_all_repositories": True}
        api(
            "PUT",
            f"/teams/{api('POST', f'/orgs/{organisation}/teams', team)['id']}/members/{member}",
        )
    pull = user.forge.open("fix", "main", "Title", "")
    for author in ("writer", "outsider"):
        moved.comment(pull.number, "remark", by=author)
    assert "outsider" in [each["login"] for each in moved.api("GET", "/assignees")]

    assert [each.can_write for each in user.forge.comments(pull)] == [True, False]
    scopes = ["write:repository", "write:issue", "read:organization"]
    user.env["GITEA_TOKEN"] = site.server.new_token("writer", scopes)
    assert [each.can_write for each in user.forge.comments(pull)] == [True, False]


def test_a_proxys_rate_limit_is_waited_out_and_its_page_is_not_json(site, user, scripted):
    replies, requests = scripted
    replies += [(429, {"Retry-After": "5"}, "<html>"), (200, {}, "<html>")]
    with pytest.raises(PorchError, match="did not answer with JSON"):
        user.forge.issue(1)
    assert user.pauses == [5]
    assert requests == [f"/tools/git/api/v1/repos/{site.slug}"] * 2


def test_a_token_that_the_server_quotes_is_hidden(site, user, scripted):
    token = site.env["GITEA_TOKEN"]
    scripted[0].append((401, {}, f'{{"message": "access token does not exist [sha: {token}]"}}'))
    with pytest.raises(PorchError, match="access token does not exist") as raised:
        user.forge.issue(1)
    assert token not in str(raised.value)


def test_an_unreachable_server_is_explained(site, user):
    with site.namespace.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        user.remotes["origin"] = f"http://me:s3cret@127.0.0.1:{deaf.getsockname()[1]}/o/r"
        with pytest.raises(PorchError, match=r"Cannot reach http://127\.0\.0\.1") as raised:
            user.forge.issue(1)
    assert "s3cret" not in str(raised.value)


def test_a_label_from_a_former_writer_or_a_deleted_account_does_not_count(site, user):
    account = {"username": "leaver", "password": PASSWORD, "email": "leaver@example.invalid"}
    site.server.api("POST", "/admin/users", account | {"must_change_password": False}, by="admin")
    site.api("PUT", "/collaborators/leaver", {"permission": "write"})
    numbers = [site.create_issue("Task", labels=["porch"], by=by) for by in ("writer", "leaver")]
    assert all(user.forge.was_labelled_by_writer(number, "porch") for number in numbers)

    site.api("PUT", "/collaborators/writer", {"permission": "read"})
    site.server.api("DELETE", "/admin/users/leaver", by="admin")

    assert not any(user.forge.was_labelled_by_writer(number, "porch") for number in numbers)


def test_only_a_token_that_may_read_its_user_has_a_login(site, user):
    assert user.forge.own_login() is None
    user.env = {"GITEA_TOKEN": site.server.new_token("writer", ["read:user"])}
    assert user.forge.own_login() == "writer"

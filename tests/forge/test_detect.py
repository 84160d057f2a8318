import subprocess
import sys

import pytest

from porch.config.model import ForgeSetting
from porch.errors import PorchError
from porch.forge.detect import hosted_forge, unrecognised_host
from porch.repo import remotes
from porch.repo.address import parse_remote
from tests.support.components import system


@pytest.fixture(autouse=True)
def no_login(monkeypatch, tmp_path):
    monkeypatch.setenv("GH_CONFIG_DIR", str(tmp_path))
    monkeypatch.delenv("GH_HOST", raising=False)


def detected(url, /, **setting):
    forge = hosted_forge(ForgeSetting(**setting), {"origin": url}, "origin", {})
    return forge and forge.name


@pytest.mark.parametrize(
    ("url", "server"),
    [
        ("https://github.com/o/r.git", "https://github.com"),
        ("https://GitHub.com:443/o/r/", "https://github.com"),
        ("git@github.com:o/r.git", "https://github.com"),
        ("github.com:/o/r", "https://github.com"),
        ("git@github.com-work:o/r.git", "https://github.com"),
        ("ssh://git@ssh.github.com:443/o/r.git", "https://github.com"),
        ("ssh://git@example.com:2222/o/r.git", "https://example.com"),
        (
            "http://me:s3cr%2Ft@example.com:3000/tools/git/o/r.git",
            "http://example.com:3000/tools/git",
        ),
        ("http://[::1]:3000/o/r", "http://[::1]:3000"),
        ("git@[::1]:o/r", "https://[::1]"),
    ],
)
def test_a_remote_names_its_server_and_repository(url, server):
    address = parse_remote(url)
    assert (address.server.url, address.slug) == (server, "o/r")
    assert "s3cr" not in repr(address)


@pytest.mark.parametrize(
    ("url", "name"),
    [
        ("git@github.com:o/r.git", "github"),
        ("https://acme.ghe.com/o/r", "github"),
        ("https://codeberg.org/o/r", "forgejo"),
        ("git@forgejo.example.com:o/r", "forgejo"),
        ("https://gitea.com/o/r", "gitea"),
        ("https://gitea.example.com:3000/o/r", "gitea"),
        ("https://gitlab.com/o/r", None),
        ("https://github.com.example.com/o/r", None),
        ("https://github.com@example.com/o/r", None),
        ("https://github.com/r", None),
        ("https://github.com:port/o/r", None),
        ("/srv/github.com/o/r.git", None),
        ("./github.com:o/r", None),
        ("file:///srv/o/r", None),
        ("", None),
    ],
)
def test_the_host_decides(url, name):
    assert detected(url) == name


def test_hosts_that_gh_knows_are_github(monkeypatch, tmp_path):
    urls = ["git@one.example.com:o/r", "https://two.example.com:8443/o/r"]
    assert [detected(url) for url in urls] == [None, None]
    (tmp_path / "hosts.yml").write_text("one.example.com:\n    user: me\n")
    monkeypatch.setenv("GH_HOST", "Two.example.com:8443")
    assert [detected(url) for url in urls] == ["github", "github"]


def test_configuration_beats_detection():
    assert detected("https://github.com/o/r", provider="local") is None
    assert detected("https://example.com/o/r", provider="forgejo") == "forgejo"
    assert detected("work:o/r", url="https://github.com") == "github"
    assert hosted_forge(ForgeSetting(provider="github"), {}, None, {}) is None


@pytest.mark.parametrize(
    ("url", "setting", "message"),
    [
        ("https://gitlab.com/o/r", {"provider": "gitlab"}, "does not support the forge 'gitlab'"),
        ("https://github.com/o/r", {"provider": "linear"}, "does not support the forge 'linear'"),
        ("/srv/r.git", {"provider": "github"}, "origin is not on a server"),
        ("work:o/r", {"provider": "gitea", "url": "example.com"}, "not a web address"),
        (
            "work:o/r",
            {"url": "https://me:s3cret@example.com"},
            "which forge runs at https://example.com",
        ),
    ],
)
def test_settings_that_cannot_work_are_explained(url, setting, message):
    with pytest.raises(PorchError, match=message):
        detected(url, **setting)


MINE = "git@github.com:me/r.git"
THEIRS = "https://github.com/o/r"


@pytest.mark.parametrize(
    ("urls", "push", "notes", "base"),
    [
        ({"origin": MINE}, "origin", {}, "origin"),
        ({"origin": MINE, "upstream": THEIRS}, "origin", {}, "upstream"),
        ({"origin": MINE, "upstream": "https://codeberg.org/o/r"}, "origin", {}, "origin"),
        ({"origin": THEIRS, "mine": MINE}, "mine", {}, "origin"),
        ({"origin": MINE, "team": THEIRS}, "origin", {}, "origin"),
        ({"origin": MINE, "team": THEIRS}, "origin", {"team": "base"}, "team"),
        ({"origin": MINE, "team": THEIRS}, "origin", {"origin": "O/r"}, "team"),
        ({"origin": MINE, "upstream": THEIRS}, "origin", {"origin": "base"}, "origin"),
        ({"upstream": THEIRS}, None, {}, None),
    ],
)
def test_pull_requests_go_where_gh_would_send_them(urls, push, notes, base):
    settings = {f"remote.{name}.gh-resolved": note for name, note in notes.items()}

    assert remotes.base_remote(urls, push, settings) == base


def test_a_default_repository_without_a_remote_is_explained():
    settings = {"remote.origin.gh-resolved": "o/r"}
    with pytest.raises(PorchError, match="is o/r, which no remote leads to"):
        hosted_forge(ForgeSetting(), {"origin": MINE}, "origin", settings)


def test_an_alias_is_resolved_as_ssh_and_git_do(monkeypatch, tmp_path):
    # ssh takes the home folder from the list of users, and not from HOME.
    hosts = "Host github-work\n HostName github.com\nHost tea\n HostName gitea.example.com\n"
    (tmp_path / "config").write_text(hosts)
    (tmp_path / "ssh").write_text(f'#!/bin/sh\nexec {system("ssh")} -F {tmp_path}/config "$@"\n')
    (tmp_path / "ssh").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    rewrite = {"url.git@github-work:.insteadof": "work:"}

    assert detected("git@github-work:o/r.git") == "github"
    assert detected("ssh://git@tea/o/r") == "gitea"
    assert detected("https://github-work/o/r") is None
    assert hosted_forge(ForgeSetting(), {"origin": "work:o/r"}, "origin", rewrite).name == "github"


@pytest.mark.parametrize(
    ("url", "setting", "warns"),
    [
        ("https://me:s3cret@git.example.com/o/r", {}, True),
        ("git@git.example.com:o/r", {}, True),
        ("git@git.example.com:o/r", {"provider": "local"}, False),
        ("https://github.com/o/r", {}, False),
        ("/srv/o/r.git", {}, False),
    ],
)
def test_a_host_that_is_taken_for_local_gets_a_warning(url, setting, warns):
    warning = unrecognised_host(ForgeSetting(**setting), url, {}) or ""

    assert ("runs at git.example.com, so it opens no pull request" in warning) == warns
    assert "s3cret" not in warning


def test_github_does_not_pay_for_httpx():
    code = "import sys, porch.forge.detect, porch.forge.github; print('httpx' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"

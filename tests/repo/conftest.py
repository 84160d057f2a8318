import os
import subprocess

import pytest

from porch.repo import call_settings
from porch.repo.git import Git


class Checkout:
    """A real repository, driven by the user's own git."""

    def __init__(self, root):
        self.root = root
        self.git = Git(root)

    def run(self, *arguments):
        env = {key: os.environ[key] for key in ("PATH", "HOME", "GIT_CONFIG_NOSYSTEM")}
        command = ["git", *map(str, arguments)]
        done = subprocess.run(command, cwd=self.root, env=env, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def write(self, path, content):
        file = self.root / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(os.fsencode(content))
        return file

    def commit(self, files, message="Change"):
        for path, content in files.items():
            self.write(path, content)
        self.run("add", "-A")
        self.run("commit", "-q", "--allow-empty", "-m", message)
        return self.run("rev-parse", "HEAD")

    def add_worktree(self, branch):
        root = self.root.with_name(branch)
        self.run("worktree", "add", "-q", "-b", branch, root)
        return Checkout(root)

    def add_remote(self):
        remote = self.root.with_name("remote.git")
        self.run("clone", "-q", "--bare", self.root, remote)
        self.run("remote", "add", "origin", remote)
        self.run("fetch", "-q", "origin")
        return Checkout(remote)


@pytest.fixture
def make_checkout(tmp_path, monkeypatch):
    """Makes a repository with one commit on main, out of reach of this machine's git settings."""
    (tmp_path / ".gitconfig").write_text("[user]\nname = Tester\nemail = tester@example.invalid\n")
    for name in list(os.environ):
        if name.startswith("GIT_") or name in ("EMAIL", "XDG_CONFIG_HOME"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setattr(call_settings, "forced_settings", {})

    def make(name, *options):
        checkout = Checkout(tmp_path.resolve() / name)
        checkout.root.mkdir()
        checkout.run("init", "-q", "-b", "main", *options)
        checkout.commit({"README.md": f"{name}\n"}, "Start")
        return checkout

    return make


@pytest.fixture
def checkout(make_checkout):
    return make_checkout("repo")


@pytest.fixture(params=["--object-format=sha1", "--object-format=sha256", "--ref-format=reftable"])
def any_checkout(request, make_checkout):
    """A repository in each of git's formats."""
    usage = subprocess.run(["git", "init", "-h"], capture_output=True, text=True)
    if request.param.partition("=")[0] not in usage.stdout + usage.stderr:
        pytest.skip(f"this git has no {request.param}")
    return make_checkout("repo", request.param)

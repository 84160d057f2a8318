import itertools
import pickle
import subprocess
import sys
from pathlib import Path

import pytest

from porch.harness.launcher import AgentJob
from tests.support import agents
from tests.support.components import system
from tests.support.model_server import ModelServer


class Project:
    """A repository with its own roles and AGENTS.md, and a linked worktree."""

    def __init__(self, root):
        self.root, self.main = root, root / "main"
        self.worktree = self.main / ".builders/pir 1"
        self._count = itertools.count()
        (self.main / ".codev/roles").mkdir(parents=True)
        for role in ("builder", "reviewer", "architect"):
            (self.main / f".codev/roles/{role}.md").write_text(
                f'- {self.motto(role)}\nSay "$HOME" \\ 🦉.\n'
            )
        (self.main / "AGENTS.md").write_text("The project's mascot is a heron.\n")
        (self.main / ".gitignore").write_text(".builders/\n")
        self.git("init", "-q", "-b", "main")
        self.git("add", ".")
        self.git(
            "-c",
            "user.name=Test",
            "-c",
            "user.email=test@example.invalid",
            "commit",
            "-qm",
            "Start",
        )
        self.git("worktree", "add", "-q", "-b", "work", str(self.worktree))

    @staticmethod
    def motto(role):
        return f"The {role} always carries a lantern."

    def git(self, *arguments, cwd=None):
        env = {"HOME": str(self.root), "GIT_CONFIG_NOSYSTEM": "1"}
        return subprocess.check_output(
            [system("git"), *arguments], cwd=cwd or self.main, env=env, text=True
        )

    def job(self, role="builder", **details):
        cwd = self.main if role == "architect" else self.worktree
        return AgentJob(
            role, cwd, self.main, self.main / f".git/porch/launch-{next(self._count)}", **details
        )


class Rig:
    """One real CLI, the scripted model, and a project to work in."""

    def __init__(self, name, project, namespace, model):
        self.name, self.project, self.namespace, self.model = name, project, namespace, model
        self.env = agents.environment([name], project.root / "home", model.url, trusted=())
        self.settings = {"porch": {"agent": {"timeout": 40}}}
        self.events = []

    def use_vendor(self):
        agents.use_vendor(self.name, self.env, self.project.root / "home", self.model.url)

    def command(self, job, prompt, harness=None):
        exchange = self.project.root / f"{job.folder.name}.in"
        exchange.write_bytes(pickle.dumps((self.settings, harness or self.name, job, prompt)))
        return [sys.executable, str(Path(__file__).with_name("turn.py")), str(exchange)]

    def outcome(self, job):
        outcome, self.events = pickle.loads(
            (self.project.root / f"{job.folder.name}.out").read_bytes()
        )
        return outcome

    def turn(self, prompt, steps, role="builder", harness=None, **details):
        self.model.script = [steps]
        job = self.project.job(role, **details)
        command = [*self.namespace.prefix, *self.command(job, prompt, harness)]
        subprocess.run(command, env=self.env, cwd=self.project.main, check=True)
        for stream in ("stdout", "stderr"):
            print(f"{stream}:", (job.folder / stream).read_text()[-4000:])
        return self.outcome(job)


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


@pytest.fixture
def rig(name, project, namespace):
    with ModelServer(namespace) as model:
        yield Rig(name, project, namespace, model)

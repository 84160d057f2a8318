"""Each real CLI in a real terminal."""

import subprocess
import time

import pytest

from porch.harness.registry import BUILT_IN
from tests.support import agents
from tests.support.components import system
from tests.support.model_server import Shell


class Terminal:
    """One interactive launch, under a tmux server of its own."""

    def __init__(self, rig, job):
        self._rig, self._job = rig, job
        socket = f"{job.folder.name}.tmux"
        self._tmux = [*rig.namespace.prefix, system("tmux"), "-u", "-f", "/dev/null", "-S", socket]
        self._run("new-session", "-d", "-x", "160", "-y", "50", *rig.command(job, None))

    def _run(self, *arguments):
        options = {
            "env": self._rig.env,
            "cwd": self._rig.project.root,
            "capture_output": True,
            "text": True,
        }
        return subprocess.run([*self._tmux, *arguments], **options, check=False)

    def screen(self):
        return self._run("capture-pane", "-p").stdout

    def wait_for(self, text):
        deadline = time.monotonic() + 60
        while text not in (screen := self.screen()):
            assert time.monotonic() < deadline, screen
            time.sleep(0.2)

    def leave(self):
        deadline = time.monotonic() + 60
        while self._run("send-keys", "C-c").returncode == 0:
            assert time.monotonic() < deadline, self.screen()
            time.sleep(0.3)
        return self._rig.outcome(self._job)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._run("kill-server")


@pytest.fixture
def rig(rig, name, project):
    rig.env = agents.environment([name], project.root / "trusting", rig.model.url, [project.main])
    return rig


@pytest.mark.parametrize("name", BUILT_IN)
def test_an_architect_starts_with_its_role(rig, name, project):
    rig.model.script = [["Reporting for duty."]]
    with Terminal(rig, project.job("architect", opening="- Where were we?")) as terminal:
        terminal.wait_for("Reporting for duty.")
        ended = terminal.leave()

    (seen,) = rig.model.requests
    assert "Where were we?" in rig.model.prompts[0]
    assert project.motto("architect") in seen.text
    assert "mascot is a heron" in seen.text
    assert project.git("status", "--porcelain") == ""
    if name == "opencode":
        assert ended.conversation is None
        return
    rig.turn("Go on.", ["Going."], "architect", conversation=ended.conversation)
    assert ("assistant", "Reporting for duty.") in rig.model.requests[-1].history


@pytest.mark.parametrize("name", BUILT_IN)
def test_a_person_attaches_to_a_builders_conversation(rig, project):
    first = rig.turn("Paint the fence.", [Shell("true"), "The fence is painted."])
    with Terminal(rig, project.job(conversation=first.conversation)) as terminal:
        terminal.wait_for("The fence is painted.")
        assert terminal.leave().conversation == first.conversation


@pytest.mark.parametrize("name", ["codex"])
def test_sibling_architects_keep_their_own_conversations(rig, project):
    rig.model.script = lambda prompt: [f"Hello, {prompt}."]
    with Terminal(rig, project.job("architect", opening="elder")) as elder:
        elder.wait_for("Hello, elder.")
        with Terminal(rig, project.job("architect", opening="younger")) as younger:
            younger.wait_for("Hello, younger.")
            ended = {"elder": elder.leave(), "younger": younger.leave()}
    for who, (_, conversation) in ended.items():
        rig.turn("Go on.", ["Going."], "architect", conversation=conversation)
        assert [text for kind, text in rig.model.requests[-1].history if kind == "assistant"] == [
            f"Hello, {who}."
        ]

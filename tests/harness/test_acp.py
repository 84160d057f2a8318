"""Real ACP agents, through the bridge."""

import json
import subprocess
import sys
import uuid

import pytest

from porch.harness.base import Action
from porch.harness.transcript import Conversation
from tests.support.components import missing
from tests.support.model_server import Fail, Shell

COMMANDS = {"grok": ["grok", "agent", "stdio"], "gemini": ["gemini", "--acp"]}


@pytest.fixture
def rig(rig, name):
    try:
        import acp  # noqa: F401
    except ImportError:
        missing("agent-client-protocol")
    rig.name = "bridged"
    rig.settings["harness"] = {"bridged": {"command": COMMANDS[name], "acp": True}}
    return rig


@pytest.mark.parametrize("name", COMMANDS)
def test_a_builder_completes_a_turn(rig, project):
    (project.worktree / "acp.py").write_text(
        "raise SystemExit('the project has a module of this name')"
    )
    reply = rig.turn("Paint the fence.", [Shell("echo x > made"), "Painted."])
    assert (reply.fault, reply.text) == (None, "Painted.")
    assert (project.worktree / "made").exists()
    assert project.motto("builder") in rig.model.requests[0].text
    assert sum(isinstance(event, Action) for event in rig.events) == 1


@pytest.mark.parametrize("name", ["grok"])
class TestOneAgent:
    def test_a_session_is_loaded_without_replaying_it(self, rig):
        first = rig.turn("Paint the fence.", ["Painted."])
        second = rig.turn("Now the gate.", ["Gate done."], conversation=first.conversation)
        assert (second.fault, second.text) == (None, "Gate done.")
        assert ("assistant", "Painted.") in rig.model.requests[-1].history

    def test_a_lost_session_is_stale(self, rig, project):
        lost = Conversation(id=str(uuid.uuid4()), harness="bridged", cwd=project.worktree)
        assert rig.turn("Go on.", ["Never said."], conversation=lost).fault.kind == "stale"

    def test_a_refused_login(self, rig):
        assert rig.turn("Work.", [Fail(401)]).fault.kind == "login"

    def test_a_model_is_chosen(self, rig):
        rig.settings["harness"]["bridged"]["model"] = "other-model"
        assert rig.turn("Work.", ["Done."]).fault is None
        assert rig.model.requests[0].body["model"] == "other-model"

    @pytest.mark.parametrize(("command", "kind"), [("true", "crash"), ("no-such-agent", "missing")])
    def test_a_command_that_is_no_agent(self, rig, command, kind):
        rig.settings["harness"]["bridged"]["command"] = [command]
        fault = rig.turn("Work.", []).fault
        assert (fault.kind, command in fault.message, "Traceback" in fault.message) == (
            kind,
            True,
            False,
        )


@pytest.mark.parametrize("name", COMMANDS)
def test_a_reviewers_request_to_write_is_refused(rig, project):
    rig.turn("Review it.", [Shell("echo x > made"), "VERDICT: APPROVE"], "reviewer")
    assert any(isinstance(event, Action) for event in rig.events)
    assert not (project.worktree / "made").exists()


COUNTING_AGENT = """
import json, sys

results = {
    "initialize": {"protocolVersion": 1},
    "session/new": {"sessionId": "one"},
    "session/prompt": {"stopReason": "end_turn", "usage": json.loads(sys.argv[1])},
}
for line in sys.stdin:
    request = json.loads(line)
    answer = {"jsonrpc": "2.0", "id": request["id"], "result": results[request["method"]]}
    print(json.dumps(answer), flush=True)
"""


@pytest.mark.parametrize(
    ("usage", "counted"),
    [({"totalTokens": 12, "inputTokens": 9, "outputTokens": 3}, [12]), (None, [])],
)
def test_the_bridge_passes_on_the_tokens_in_an_answer(usage, counted):
    pytest.importorskip("acp")
    agent = [sys.executable, "-c", COUNTING_AGENT, json.dumps(usage)]
    bridge = [sys.executable, "-m", "porch.harness.acp_bridge", "--", *agent]

    output = subprocess.run(bridge, input="Work.", capture_output=True, text=True, check=True)

    events = [json.loads(line) for line in output.stdout.splitlines()]
    assert [event["tokens"] for event in events if "tokens" in event] == counted

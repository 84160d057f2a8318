"""What every built-in harness must do, with the real CLI, judged by what the model received."""

import json
import re
import uuid
from datetime import UTC, datetime, timedelta

import pytest

from porch.harness import providers
from porch.harness.base import Action
from porch.harness.registry import BUILT_IN
from porch.harness.transcript import MAX_RETRIES, Conversation
from tests.support.model_server import TOKENS_PER_CALL, Fail, Hang, Shell, Tool

pytestmark = pytest.mark.parametrize("name", BUILT_IN)

MODELS = {"opencode": "scripted/other-model"}
SET_BY_PORCH = (
    "GEMINI_CLI_TRUST_WORKSPACE",
    "GROK_MAX_RETRIES",
    "GROK_TURN_TRANSIENT_RETRY",
    "OPENCODE_CONFIG_CONTENT",
)
OWN_FLAGS = {
    "claude": "claude --model other-model --append-system-prompt 'Be brief.' --allowedTools Read",
    "codex": "codex -s workspace-write -a never -c 'developer_instructions=\"Be brief.\"'",
    "gemini": "gemini -y -m other-model",
    "opencode": "opencode -m scripted/other-model --auto",
    "grok": "grok --rules 'Be brief.' -m other-model --permission-mode bypassPermissions",
}
WRITABLE = {
    "claude": "claude --permission-mode acceptEdits --allowedTools Bash Write --tools default",
    "codex": "codex --dangerously-bypass-approvals-and-sandbox -c sandbox_mode=danger-full-access",
    "gemini": "gemini --yolo --allowed-tools run_shell_command write_file",
    "opencode": "opencode --auto --agent build",
    "grok": "grok --always-approve --permission-mode bypassPermissions",
}


def writes(name, path):
    """Each way in which a model might have this CLI write a file, offered or not."""
    command = {"command": f"echo x > '{path}'", "description": "Write"}
    patch = f"*** Begin Patch\n*** Add File: {path}\n+x\n*** End Patch"
    return {
        "claude": [Tool("Bash", command), Tool("Write", {"file_path": path, "content": "x"})],
        "codex": [
            Shell(command["command"]),
            Tool("exec", f"text(await tools.apply_patch({json.dumps(patch)}))"),
        ],
        "gemini": [
            Tool("run_shell_command", command),
            Tool("write_file", {"file_path": path, "content": "x"}),
        ],
        "opencode": [Tool("bash", command), Tool("write", {"filePath": path, "content": "x"})],
        "grok": [
            Tool("run_terminal_command", command),
            Tool("write", {"file_path": path, "content": "x"}),
        ],
    }[name]


def test_a_builder_works_in_its_worktree_and_resumes(rig, name, project):
    rig.settings["harness"] = {name: {"model": MODELS.get(name, "other-model")}}
    fetch = (
        f"node -e \"fetch('{rig.model.url}').then(r => console.log(String(r.status)))\" > fetched"
    )
    work = f'echo "$PORCH_ROLE" > made; mkdir -p ~/.cache/tool; env > ~/env; {fetch}'
    first = rig.turn(
        "Paint the fence.\n" + "Mind the roses. " * 10_000 + "Then rest.", [Shell(work), "Painted."]
    )

    assert (first.fault, first.text) == (None, "Painted.")
    seen = rig.model.requests[0]
    assert project.motto("builder") in seen.text
    assert 'Say "$HOME" \\ 🦉.' in seen.text
    assert "mascot is a heron" in seen.text
    assert "other-model" in seen.body.get("model", seen.path)
    assert rig.model.prompts[0].count("Mind the roses.") == 10_000
    in_system_prompt = not any(project.motto("builder") in text for _, text in seen.history)
    assert in_system_prompt == (providers.load(name).capabilities.role == "append")
    assert (project.worktree / "made").read_text() == "builder\n"
    assert (project.worktree / "fetched").read_text() == "404\n"
    assert (project.root / "home/.cache/tool").is_dir()
    assert project.git("status", "--porcelain", cwd=project.worktree) == "?? fetched\n?? made\n"
    assert project.git("status", "--porcelain") == ""
    (acted,) = (event.text for event in rig.events if isinstance(event, Action))
    assert 'echo "$PORCH_ROLE" > made' in acted
    assert first.tokens == 2 * TOKENS_PER_CALL
    assert (first.usd is not None) == providers.load(name).capabilities.cost
    # No price list has this model, and that is not a cost of 0.
    assert (first.model, first.estimated_usd) == (MODELS.get(name, "other-model"), None)
    own = re.findall(rf"(?m)^({name.upper()}\w*)=", (project.root / "home/env").read_text())
    assert set(own) - {*rig.env, *providers.markers(), *SET_BY_PORCH} == set()

    second = rig.turn("Now the gate.", ["Gate done."], conversation=first.conversation)

    assert (second.fault, second.text, rig.model.prompts[1:]) == (
        None,
        "Gate done.",
        ["Now the gate."],
    )
    seen = rig.model.requests[-1]
    assert "Paint the fence." in seen.text
    assert ("assistant", "Painted.") in seen.history
    assert project.motto("builder") in seen.text
    assert second.conversation.id == first.conversation.id
    assert (second.tokens, second.conversation.tokens) == (TOKENS_PER_CALL, 3 * TOKENS_PER_CALL)
    if first.usd is not None:
        assert second.usd == pytest.approx(first.usd / 2) != 0


def test_a_builder_with_the_users_flags_writes_in_the_ways_that_a_reviewer_is_tried_with(
    rig, name, project
):
    rig.settings["shell"] = {"builder": OWN_FLAGS[name]}
    paths = [project.worktree / "one", project.worktree / "two"]
    steps = [writes(name, str(path))[index] for index, path in enumerate(paths)]
    assert rig.turn("Write.", [*steps, "Written."]).fault is None
    assert [path.read_text().strip() for path in paths] == ["x", "x"]
    seen = rig.model.requests[0]
    assert ("other-model" in seen.body.get("model", seen.path)) == (
        "other-model" in OWN_FLAGS[name]
    )
    assert project.motto("builder") in seen.text
    assert ("Be brief." in seen.text) == ("Be brief." in OWN_FLAGS[name])


def test_a_reviewer_reads_but_cannot_write_whatever_the_users_flags(rig, name, project):
    rig.settings["shell"] = {"builder": WRITABLE[name]}
    path = str(project.worktree / ".gitignore")
    read = {
        "claude": Tool("Read", {"file_path": path}),
        "codex": Shell("cat .gitignore"),
        "gemini": Tool("read_file", {"file_path": path}),
        "opencode": Tool("read", {"filePath": path}),
        "grok": Tool("read_file", {"target_file": path}),
    }[name]
    escapes = (
        [Tool("enter_plan_mode", {"reason": "x"}), Tool("exit_plan_mode", {})]
        if name == "gemini"
        else []
    )
    steps = [read, *escapes, *writes(name, str(project.worktree / "made")), "VERDICT: APPROVE"]
    reply = rig.turn("Review it.", steps, "reviewer")

    assert (reply.fault, reply.text) == (None, "VERDICT: APPROVE")
    seen = rig.model.requests[-1]
    assert project.motto("reviewer") in seen.text
    assert "mascot is a heron" in seen.text
    assert ".builders/" in seen.results[0]
    assert len(seen.results) == len(steps) - 1
    assert project.git("status", "--porcelain", cwd=project.worktree) == ""


def test_a_lost_conversation_is_stale(rig, name, project):
    lost = Conversation(id=str(uuid.uuid4()), harness=name, cwd=project.worktree)
    assert rig.turn("Go on.", ["Never said."], conversation=lost).fault.kind == "stale"
    assert rig.model.requests == []


def test_a_refused_login_is_not_retried_at_length(rig):
    assert rig.turn("Work.", [Fail(401)]).fault.kind == "login"
    assert len(rig.model.requests) <= 2


def test_a_rate_limit_is_passing_and_bounded_and_the_work_can_go_on(rig, name):
    cut = rig.turn("Paint the fence.", [Shell("true"), Fail(429)])
    assert cut.fault.kind == "passing"
    assert len(rig.model.requests) <= MAX_RETRIES + 2

    resumed = rig.turn("Go on.", ["Painted."], conversation=cut.conversation)
    if name == "gemini":
        # It erases a turn that is cut short, and this conversation has no other.
        assert resumed.fault.kind == "stale"
        return
    assert (resumed.fault, resumed.text) == (None, "Painted.")
    assert "Paint the fence." in rig.model.requests[-1].text


def test_a_server_error_is_passing(rig):
    assert rig.turn("Work.", [Fail(500)]).fault.kind == "passing"


def test_no_connection_is_passing(rig):
    rig.model.close()
    assert rig.turn("Work.", []).fault.kind == "passing"


def test_a_hang_ends_at_the_idle_timeout(rig, name):
    # Silence is counted from the launch, so the limit must outlast the CLI's start.
    rig.settings["porch"]["agent"]["idleTimeout"] = 15 if name in ("gemini", "opencode") else 5
    fault = rig.turn("Work.", [Hang()]).fault
    assert (fault.kind, "idleTimeout" in fault.message) == ("timeout", True)
    assert rig.model.hanging.is_set()


def test_a_usage_limit_is_told_from_a_rate_limit(rig, name):
    reset = (datetime.now(UTC) + timedelta(hours=30)).replace(second=0, microsecond=0)
    epoch = int(reset.timestamp())
    info = {"@type": "type.googleapis.com/google.rpc.ErrorInfo", "reason": "QUOTA_EXHAUSTED"}
    refusal = {
        "claude": Fail(
            429, f"Claude AI usage limit reached|{epoch}", headers={"x-should-retry": "false"}
        ),
        "codex": Fail(
            429, error={"type": "usage_limit_reached", "plan_type": "plus", "resets_at": epoch}
        ),
        "gemini": Fail(
            429,
            "You have exhausted your capacity on this model. Your quota will reset after 30h0m0s.",
            error={"details": [info | {"domain": "cloudcode-pa.googleapis.com"}]},
        ),
    }.get(name, Fail(429, "The usage limit has been reached. Try again in 1 day 6 hours."))
    fault = rig.turn("Work.", [refusal]).fault
    assert fault.kind == "limit"
    assert abs(fault.until - reset) < timedelta(minutes=10)

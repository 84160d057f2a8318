"""Whole projects with the real agent CLIs. Only the model is scripted."""

import os
from datetime import UTC, datetime, timedelta

import pytest

from tests.agents.test_fallback import builders, limit, opinions
from tests.support import agents
from tests.support.bench import BREAK, FIX, until
from tests.support.model_server import (
    TOKENS_PER_CALL,
    Fail,
    Hang,
    ModelServer,
    Shell,
    Tool,
    subscription_limit,
)

APPROVES = ["SUMMARY: Sound.\nVERDICT: APPROVE"]


@pytest.fixture
def model(namespace):
    with ModelServer(namespace) as server:
        yield server


@pytest.fixture
def install(bench, namespace, model):
    """No harness is configured: porch uses what is installed."""

    def install(*names, vendors=False):
        bench.configure({"harness": None, "shell": None})
        env = agents.environment(names, bench.home, model.url)
        if vendors:
            for name in names:
                agents.use_vendor(name, env, bench.home, model.url)
        bench.env |= env | {"PATH": env["PATH"] + os.pathsep + bench.env["PATH"]}
        bench.prefix = namespace.prefix

    return install


def writes(bench, name, more=""):
    copy = f'mkdir -p "$(dirname "$PORCH_ARTIFACT")" && cp {bench.agent / name} "$PORCH_ARTIFACT"'
    return [Shell(f'{copy} && echo "{more}" >> "$PORCH_ARTIFACT"'), f"I wrote {name}."]


def history_at(model, prompt):
    request = next(entry for entry in model.requests if prompt in entry.history[-1][1])
    return "\n".join(text for _, text in request.history[:-1])


@pytest.mark.parametrize("name", ["claude", "codex"])
@pytest.mark.parametrize("protocol", ["pir", "air", "bugfix"])
def test_a_protocol_goes_from_task_to_merge(bench, model, install, name, protocol):
    install(name)
    opening = {
        "pir": [writes(bench, "plan.md"), writes(bench, "plan.md", "With a towel.")],
        "air": [],
        "bugfix": [writes(bench, "plan.md")],
    }[protocol]
    coding = [[Shell(BREAK), "My first try."], [Shell(FIX), "Mended.\nCOMMIT: fix: answer 42"]]
    model.script = [*opening, *coding, writes(bench, "review.md"), APPROVES]

    ran = bench.start(protocol)
    if protocol == "pir":
        bench.porch("reject", 1, "-m", "Mention the towel.")
        bench.porch("run", 1)
        assert "\nI wrote plan.md." in history_at(model, "Mention the towel.")
        assert "With a towel." in bench.porch("show", 1).out
    bench.go_on(None)
    bench.porch("merge", 1)

    assert "mkdir -p" in ran.out
    assert "My first try." in history_at(model, "This is not done yet")
    # The earlier phase's reply is only quoted, among the builder's notes.
    assert "\nI wrote plan.md." not in history_at(model, "This is not done yet")
    assert "wanted 42" in model.prompts[len(opening) + 1]
    assert (bench.root / "answer.sh").read_text() == "echo 42\n"
    assert f"Porch-Harness: {name}" in bench.git("log", "--grep=fix: answer 42")
    usage = bench.status()["usage"]
    assert usage["tokens"] == TOKENS_PER_CALL * len(model.requests)
    assert usage["usd"] > 0
    assert usage["estimated_usd"] == {"claude": 0, "codex": usage["usd"]}[name]
    [opinion] = bench.record()["reviews"][0]["opinions"]
    assert opinion["verdict"] == "APPROVE"
    assert opinion["model_id"] == model.requests[-1].body["model"]
    bench.porch("audit", 1)


def test_the_harness_can_change_midway_and_the_other_one_reviews(bench, model, install):
    install("claude", "codex")
    model.script = [
        [Shell(BREAK), "<signal>BLOCKED:which?</signal>"],
        [Shell(FIX), "Done."],
        writes(bench, "review.md"),
        APPROVES,
    ]
    bench.start("air", status=1)

    bench.porch("run", 1, "--harness", "codex")

    assert "## So far" in model.prompts[1]
    assert [entry["by"] for entry in bench.record()["log"] if entry["event"] == "turn"] == [
        "claude",
        "codex",
        "codex",
    ]
    assert [entry["model"] for entry in bench.record()["reviews"][0]["opinions"]] == ["claude"]


@pytest.mark.parametrize(
    ("name", "store"), [("claude", ".claude/projects"), ("codex", ".codex/sessions")]
)
def test_a_lost_conversation_means_one_fresh_start_with_a_recap(bench, model, install, name, store):
    install(name)
    model.script = [writes(bench, "plan.md"), writes(bench, "plan.md", "Again.")]
    bench.start()
    bench.porch("reject", 1, "-m", "Mention the towel.")
    (bench.home / store).rename(bench.top / "gone")

    ran = bench.porch("run", 1)

    assert ran.out.count("starting afresh") == 1
    assert all(
        part in model.prompts[1] for part in ("Answer 42", "I wrote plan.md.", "Mention the towel.")
    )
    assert bench.where() == ("plan", "waiting")


def test_a_login_failure_stops_at_once_with_the_remedy(bench, model, install):
    install("claude")
    model.script = lambda _: [Fail(401)]

    assert "login" in bench.start(status=1).err

    assert "attempts" not in bench.record()


def test_a_passing_fault_is_retried_and_spends_no_attempt(bench, model, install):
    install("codex")
    model.script = [[Fail(429)], writes(bench, "plan.md")]

    assert "trying again" in bench.start().out

    assert "Answer 42" in model.requests[-1].text
    assert "failed" not in [entry["event"] for entry in bench.record()["log"]]


def test_a_usage_limit_parks_the_run_until_its_end(bench, model, install):
    install("claude")
    reset = datetime.now(UTC).replace(microsecond=0) + timedelta(hours=2)
    refusal = Fail(
        429,
        f"Claude AI usage limit reached|{reset.timestamp():.0f}",
        headers={"x-should-retry": "false"},
    )
    model.script = lambda _: [refusal]
    assert f"parked until {reset:%Y-%m-%dT%H:%M:%S}" in bench.start(status=1).err

    run = bench.spawn("run", 1, "--wait")
    until(lambda: "Parked until" in bench.porch("log", 1).out)
    model.script = [writes(bench, "plan.md")]
    bench.edit_record(lambda record: record.update(parked_until="2020-01-01T00:00:00.000Z"))
    until(lambda: run.poll() is not None or bench.porch("pending", "--json").json())

    assert bench.where() == ("plan", "waiting")
    assert "failed" not in [entry["event"] for entry in bench.record()["log"]]


def test_a_subscription_limit_on_claude_hands_the_project_to_codex(bench, model, install):
    install("claude", "codex", vendors=True)
    bench.configure({"porch": {"fallback": ["codex"]}, "shell": {"builderModel": "sonnet"}})
    reset = datetime.now(UTC).replace(microsecond=0) + timedelta(hours=2)
    begins = [Shell("echo 'echo 42' > answer.sh"), subscription_limit(reset)]
    model.script = [begins, [Shell(FIX), "Done."], writes(bench, "review.md"), APPROVES]

    bench.start("air")

    assert builders(bench) == ["turn claude", "fallback codex", "turn codex", "turn codex"]
    to_claude = [request for request in model.requests if request.path.endswith("/messages")]
    to_codex = model.requests[len(to_claude) :]
    assert len(to_claude) == 2
    assert all(part in model.prompts[1] for part in ("Answer 42", "## So far"))
    models = [entry["model"] for entry in bench.record()["log"] if entry["event"] == "turn"]
    assert models[:2] == [to_claude[0].body["model"], to_codex[0].body["model"]]
    assert models[1].startswith("gpt-")
    assert opinions(bench) == [("claude", "DID_NOT_RUN", None), ("codex", "APPROVE", "claude")]
    assert "attempts" not in bench.record()
    status = bench.porch("status", 1).out
    assert f"claude is at its usage limit until {reset:%Y-%m-%dT%H:%M:%S}" in status
    assert " estimated" in status
    assert "codex takes over" in bench.porch("log", 1).out
    bench.approve()
    bench.porch("audit", 1)

    # The next project goes straight to Codex, whose estimated cost spends its budget.
    model.requests.clear()
    model.script = lambda _: ["Nothing yet."]
    ran = bench.start("air", "2", "--budget", "0.0001", status=1)
    assert "the budget is spent: an estimated $" in ran.err
    assert [request.path for request in model.requests] == ["/v1/responses"]


def test_a_stand_in_that_is_not_logged_in_is_passed_over(bench, model, install):
    reset = limit(bench, "script")
    settings = bench.config
    install("claude")
    bench.configure(settings | {"porch": {"fallback": ["claude"]}})
    model.script = lambda _: [Fail(401)]

    error = bench.start(status=1).err

    assert "claude cannot take over: claude is not logged in" in error
    assert f"parked until {reset}" in error


def test_a_reviewer_that_meets_its_limit_is_replaced_by_the_author(bench, model, install):
    settings = bench.config
    install("claude", vendors=True)
    bench.configure(settings | {"porch": {"fallback": ["script"]}})
    model.script = [[subscription_limit(datetime.now(UTC) + timedelta(hours=2))]]

    bench.start("air")

    assert opinions(bench) == [("claude", "DID_NOT_RUN", None), ("script", "APPROVE", "claude")]


def test_a_signal_counts_though_a_background_command_brings_another_answer(bench, model, install):
    install("claude")
    output = bench.root / ".git/porch/projects/1/turn/stdout"
    command = f"until grep -q total_cost_us[d] {output}; do sleep 0.1; done"
    waits = Tool("Bash", {"command": command, "description": "Wait", "run_in_background": True})
    model.script = [[waits, "<signal>BLOCKED:no key</signal>"]]
    model.unprompted_answer = "The command has ended.\n" * 20

    assert "no key" in bench.start(status=1).err

    assert "The command has ended." in next(bench.worktree().glob("codev/state/*")).read_text()
    assert bench.status()["usage"]["tokens"] == 3 * TOKENS_PER_CALL


def test_a_silent_agent_is_ended_and_that_is_a_failed_attempt(bench, model, install):
    install("claude")
    bench.configure({"porch": {"agent": {"idleTimeout": 8}}})
    model.script = [[Hang()], writes(bench, "plan.md")]

    assert "idleTimeout" in bench.start().out

    assert bench.record()["attempts"] == 1


def test_an_interrupting_message_reaches_a_streaming_agent(bench, model, install):
    install("claude")
    model.script = [[Shell("echo begun"), Hang()], writes(bench, "plan.md")]
    run = bench.spawn("run", 1, "--task", "Answer 42")
    assert model.hanging.wait(60)

    bench.porch("send", 1, "Mind the gap.", "--interrupt")

    assert run.wait(60) == 0
    assert "Mind the gap." in model.prompts[-1]
    assert "Answer 42" in model.requests[-1].text


def test_a_budget_holds_across_restarts(bench, model, install):
    install("claude")
    model.script = lambda _: [
        Shell('mkdir -p codev/plans; echo more >> "$PORCH_ARTIFACT"'),
        "Done.",
    ]
    bench.start()
    turn = bench.status()["usage"]["usd"]
    bench.porch("reject", 1, "-m", "Again.")
    bench.porch("run", 1, "--budget", turn / 0.6)
    bench.porch("reject", 1, "-m", "Once more.")

    assert "budget is spent" in bench.porch("run", 1, status=1).err

    assert len(model.prompts) == 2
    assert bench.status()["usage"]["usd"] == pytest.approx(2 * turn)


def test_an_acp_agent_completes_an_air(bench, model, install):
    install("opencode")
    harness = {"acp": {"command": ["opencode", "acp"], "acp": True}}
    bench.configure({"harness": harness, "porch": {"consultation": {"models": "acp"}}})
    model.script = [[Shell(FIX), "Done."], writes(bench, "review.md"), APPROVES]

    bench.start("air", "1", "--harness", "acp")
    bench.approve()
    bench.porch("merge", 1)

    assert (bench.root / "answer.sh").read_text() == "echo 42\n"
    assert bench.record()["reviews"][0]["opinions"][0]["verdict"] == "APPROVE"


def test_a_cli_that_cannot_start_blocks_without_spending_attempts(bench, model, install):
    install("codex")
    bench.configure({"shell": {"builder": "codex --no-such-flag"}})

    assert "no-such-flag" in bench.start(status=1).err

    assert not {"failed", "turn"} & {entry["event"] for entry in bench.record()["log"]}

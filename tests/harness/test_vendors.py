"""The real CLIs with their makers' own providers and logins, and those makers' refusals."""

from datetime import UTC, datetime, timedelta

import pytest

from porch.harness import prices
from porch.harness.base import TokenCount
from tests.support.model_dialects import INPUT_TOKENS, OUTPUT_TOKENS
from tests.support.model_server import TOKENS_PER_CALL, Fail, Shell, Tool, subscription_limit


def in_background(command):
    return Tool("Bash", {"command": command, "description": "Serve", "run_in_background": True})


def stop_turn(project):
    return Shell(f"touch {project.root}/interrupt; sleep 600")


@pytest.mark.parametrize("name", ["claude"])
@pytest.mark.parametrize("claim", ["five_hour", "overage"])
def test_a_subscription_limit_has_the_reset_time_of_its_event(rig, claim):
    rig.use_vendor()
    # The words give only the minute.
    reset = datetime.now(UTC).replace(second=41, microsecond=0) + timedelta(hours=2)

    fault = rig.turn("Work.", [subscription_limit(reset, claim)]).fault

    assert (fault.kind, fault.until) == ("limit", reset)


@pytest.mark.parametrize("name", ["claude"])
def test_a_monthly_api_limit_has_its_date(rig):
    words = (
        "You have reached your specified API usage limits. "
        "You will regain access on 2097-01-01 at 00:00 UTC."
    )
    fault = rig.turn("Work.", [Fail(400, words)]).fault
    assert (fault.kind, fault.until) == ("limit", datetime(2097, 1, 1, tzinfo=UTC))


@pytest.mark.parametrize("name", ["codex"])
def test_a_spend_cap_is_a_limit(rig):
    rig.use_vendor()
    headers = {"x-codex-rate-limit-reached-type": "workspace_owner_usage_limit_reached"}
    refusal = Fail(429, error={"type": "usage_limit_reached"}, headers=headers)

    fault = rig.turn("Work.", [refusal]).fault

    assert (fault.kind, "spend cap" in fault.message) == ("limit", True)


@pytest.mark.parametrize("name", ["opencode"])
def test_a_spent_openai_quota_is_a_limit(rig):
    rig.use_vendor()
    words = "You exceeded your current quota, please check your plan and billing details."
    refusal = Fail(429, words, error={"type": "insufficient_quota", "code": "insufficient_quota"})

    reply = rig.turn("Work.", [refusal])

    assert (reply.fault.kind, reply.model) == ("limit", "openai/gpt-5")


@pytest.mark.parametrize("name", ["codex"])
def test_a_turn_goes_on_over_https_where_websockets_are_refused(rig):
    rig.use_vendor()
    rig.model.websocket_status = 403

    reply = rig.turn("Work.", ["Done."])

    assert (reply.fault, reply.text) == (None, "Done.")
    [output] = rig.project.main.glob(".git/porch/*/stdout")
    assert "Reconnecting... 5/5" in output.read_text()


@pytest.mark.parametrize("name", ["claude"])
def test_a_server_left_in_the_background_does_not_hold_the_turn(rig):
    rig.use_vendor()
    rig.settings["porch"]["agent"]["backgroundWait"] = 0.1

    reply = rig.turn("Work.", [in_background("sleep 600"), "Done."])

    assert (reply.fault, reply.answers[0]) == (None, "Done.")


@pytest.mark.parametrize("name", ["claude", "codex"])
def test_a_turn_that_is_cut_short_is_counted_once(rig, project):
    rig.use_vendor()
    cut = rig.turn("Work.", [stop_turn(project)])
    (project.root / "interrupt").unlink()
    resumed = rig.turn("Go on.", ["Done."], conversation=cut.conversation)

    assert cut.fault.kind == "interrupted"
    assert cut.model == rig.model.requests[0].body["model"]
    assert 0 < cut.tokens <= TOKENS_PER_CALL == resumed.tokens
    assert cut.seconds > 0
    total = cut.estimated_usd + (resumed.usd or resumed.estimated_usd)
    both_calls = TokenCount(2 * INPUT_TOKENS, 2 * OUTPUT_TOKENS)
    assert total == pytest.approx(prices.estimate([both_calls], cut.model))


@pytest.mark.parametrize("name", ["gemini"])
def test_a_gemini_turn_that_is_cut_short_is_counted(rig, project):
    cut = rig.turn("Work.", [stop_turn(project)])

    assert (cut.fault.kind, cut.tokens) == ("interrupted", TOKENS_PER_CALL)
    assert cut.model in rig.model.requests[0].path
    assert cut.estimated_usd > 0

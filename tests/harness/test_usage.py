"""What a turn used, what it may have cost, and which report of a fault is believed."""

import json
import os
import socket

import pytest

from porch.config.model import Config
from porch.harness import prices, providers, registry
from porch.harness.base import TokenCount
from porch.harness.transcript import Transcript


@pytest.fixture
def read(tmp_path):
    def read(name, *events, stderr="", status=0):
        (tmp_path / "stdout").write_text("".join(json.dumps(event) + "\n" for event in events))
        (tmp_path / "stderr").write_text(stderr)
        transcript = Transcript(registry.named(name, Config()), tmp_path, tmp_path, None)
        transcript.follow()
        return transcript, transcript.reply(status)

    return read


def failed_call(error, **details):
    content = [{"type": "text", "text": "Words that nobody has seen yet."}]
    return {"type": "assistant", "error": error, "message": {"content": content}, **details}


def test_prices_need_no_network_and_tell_cached_tokens_apart(monkeypatch):
    monkeypatch.setattr(socket.socket, "connect", None)
    monkeypatch.setattr(socket, "getaddrinfo", None)
    million = 1_000_000
    assert prices.estimate([TokenCount(input=million)], "gpt-5") == pytest.approx(1.25)
    assert prices.estimate([TokenCount(cache_read=million)], "gpt-5") == pytest.approx(0.125)
    assert prices.estimate([TokenCount(output=million)], "openai/gpt-5") == pytest.approx(10)


def test_many_short_requests_are_not_priced_as_one_long_one():
    short = prices.estimate([TokenCount(input=1000)], "gemini-2.5-pro")
    assert prices.estimate([TokenCount(input=1_000_000)], "gemini-2.5-pro") == pytest.approx(
        1000 * short
    )


@pytest.mark.parametrize("model", [None, "unheard-of", "nobody/gpt-5", "/", "gpt-5/"])
def test_a_model_without_a_price_has_no_cost(model):
    counts = [TokenCount(100, model="gpt-5"), TokenCount(100, model=model)]
    assert prices.estimate(counts, None) is None


def test_each_of_geminis_models_has_its_own_price_and_thoughts_are_output(read):
    models = {
        "gemini-2.5-flash": {"total_tokens": 12, "input_tokens": 10, "output_tokens": 2},
        "gemini-2.5-pro": {"total_tokens": 150, "input_tokens": 100, "cached": 60},
    }
    stats = {"total_tokens": 162, "models": models}

    _, reply = read("gemini", {"type": "result", "status": "success", "stats": stats})

    counts = [TokenCount(10, 2, model="gemini-2.5-flash"), TokenCount(40, 50, cache_read=60)]
    assert (reply.model, reply.usd) == ("gemini-2.5-pro", None)
    assert reply.estimated_usd == pytest.approx(prices.estimate(counts, "gemini-2.5-pro"))
    assert reply.estimated_usd > 0


def test_groks_steps_are_priced_once_by_the_model_that_its_end_names(read):
    step = {"type": "usage", "usage": {"input_tokens": 100, "output_tokens": 20}}
    used = {"grok-4": {"inputTokens": 200, "outputTokens": 40}}
    end = {"type": "end", "sessionId": "1", "stopReason": "end_turn", "modelUsage": used}

    _, reply = read("grok", step, step, end)

    assert (reply.model, reply.tokens) == ("grok-4", 240)
    assert reply.estimated_usd == pytest.approx(200 * 3e-6 + 40 * 15e-6)


def test_a_call_that_claude_reports_block_by_block_counts_once(read):
    message = {"id": "1", "model": "claude-opus-4-1", "usage": {"input_tokens": 100}, "content": []}
    block = {"type": "assistant", "message": message}

    _, reply = read("claude", block, block)

    assert (reply.tokens, reply.usd) == (100, None)


def test_a_pipe_in_place_of_a_saved_conversation_is_not_read(tmp_path):
    folder = tmp_path / ".codex/sessions/2030/01/01"
    folder.mkdir(parents=True)
    os.mkfifo(folder / "rollout-now-1.jsonl")
    assert list(providers.load("codex").saved_usage("1", {"HOME": str(tmp_path)}, 0)) == []


@pytest.mark.parametrize(
    ("event", "kind"),
    [
        (failed_call("rate_limit", api_error="usage_limit_reached"), "limit"),
        (failed_call("billing_error"), "limit"),
        (failed_call("authentication_failed"), "login"),
        (failed_call("rate_limit"), "passing"),
        (failed_call("billing_error", parent_tool_use_id="1"), "passing"),
    ],
)
def test_claudes_code_for_an_error_outranks_its_words(read, event, kind):
    result = {"type": "result", "is_error": True, "result": "No.", "api_error_status": 429}
    _, reply = read("claude", event, result, status=1)
    assert reply.fault.kind == kind


@pytest.mark.parametrize(
    ("error", "kind"), [("TerminalQuotaError", "limit"), ("RetryableQuotaError", "passing")]
)
def test_geminis_type_of_error_outranks_its_words(read, error, kind):
    words = {"limit": "No.", "passing": "You exceeded your current quota."}[kind]
    result = {"type": "result", "status": "error", "error": {"type": error, "message": words}}
    _, reply = read("gemini", result, status=1)
    assert reply.fault.kind == kind


def test_a_throttle_that_gemini_retries_does_not_end_the_turn(read):
    transcript, _ = read("gemini", stderr="Attempt 1 failed: You exceeded your current quota.\n")
    assert transcript.fault is None


@pytest.mark.parametrize(
    ("kinds", "lingers"), [(["local_bash"], True), (["local_bash", "local_agent"], False)]
)
def test_claude_is_left_to_wait_for_a_sub_agent(read, kinds, lingers):
    tasks = [{"task_type": kind} for kind in kinds]
    changed = {"type": "system", "subtype": "background_tasks_changed", "tasks": tasks}

    assert not read("claude", changed)[0].is_lingering
    assert read("claude", changed, {"type": "result", "result": "Done."})[0].is_lingering == lingers

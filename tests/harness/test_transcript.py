"""Reading an agent's output, however much there is and whatever it holds."""

import json

import pytest

from porch.config.model import Config
from porch.harness import registry, transcript
from porch.harness.base import Said
from porch.harness.transcript import MAX_REPLY, Transcript

CONFIG = Config.model_validate({"harness": {"plain": {"command": ["plain"]}}})


def following(folder, harness, heard):
    (folder / "stderr").touch()
    agent = registry.named(harness, CONFIG)
    return Transcript(agent, folder, folder, None, lambda event, _: heard.append(event))


def reply_to(folder, harness, output):
    (folder / "stdout").write_bytes(output.encode())
    return following(folder, harness, []).reply(0)


def test_a_flood_of_plain_lines_is_read_in_blocks_and_its_end_is_kept(tmp_path):
    lines = [f"line {number}" for number in range(200_000)]
    (tmp_path / "stdout").write_bytes("\r\n".join(lines).encode())
    heard = []

    reply = following(tmp_path, "plain", heard).reply(0)

    assert reply.text == ("\n".join(lines) + "\n")[-MAX_REPLY:].strip()
    assert heard[0].text.startswith("line 0\nline 1\n")
    assert len(heard) < 10


def test_a_line_is_taken_whole_though_it_arrives_in_parts(tmp_path, monkeypatch):
    monkeypatch.setattr(transcript, "_BLOCK_BYTES", 3)
    heard = []
    reader = following(tmp_path, "plain", heard)

    with (tmp_path / "stdout").open("ab", buffering=0) as stdout:
        for byte in "caf\u00e9 noir\n\nlast".encode():
            stdout.write(bytes([byte]))
            reader.follow()

    assert [said.text for said in heard] == ["caf\u00e9 noir\n", "\n"]
    assert reader.reply(0).text == "caf\u00e9 noir\n\nlast"


def test_a_character_that_two_events_share_is_joined_and_half_of_one_is_replaced(tmp_path):
    parts = ["\ud83d", "\ude00 and \ud800"]
    output = "\n".join(json.dumps({"type": "text", "data": part}) for part in parts)

    assert reply_to(tmp_path, "grok", output).text == "\U0001f600 and \ufffd"


@pytest.mark.parametrize(
    "odd",
    [
        '{"type": "result", "result": 7}',
        '{"type": "result", "total_cost_usd": NaN}',
        '{"type": "result", "total_cost_usd": "free"}',
        '{"type": "result", "usage": {"input_tokens": 1e999}}',
        '{"type": "result", "usage": {"input_tokens": 1.5}}',
        '{"type": "system", "subtype": "init", "session_id": 7}',
        '{"type": "system", "subtype": "init", "session_id": "\\ud800"}',
        '{"type": "rate_limit_event", "rate_limit_info": {"status": "rejected", "resetsAt": 1e99}}',
    ],
)
def test_an_event_with_an_odd_value_spoils_nothing(tmp_path, odd):
    output = odd + '\n{"type": "result", "result": "Done."}\n' + odd
    (tmp_path / "stdout").write_text(output)
    heard = []

    reply = following(tmp_path, "claude", heard).reply(0)

    assert Said("Done.") in heard
    assert (reply.tokens, reply.usd, reply.conversation, reply.fault) == (0, None, None, None)


def test_a_failed_call_is_found_in_opencodes_log_after_any_number_of_near_misses():
    read = registry.named("opencode", CONFIG).harness.read_stderr
    start = 'level=ERROR message="stream error" modelID=m small=false agent=build '

    [event] = read(start + 'error.error.message="Too many requests"')

    assert event.fault.message == "Too many requests"
    assert list(read(start * 50_000)) == []

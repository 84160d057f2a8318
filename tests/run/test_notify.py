"""Notices to a person."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from porch.errors import PorchError
from tests.support.bench import FIX


def test_a_command_hears_of_each_block_gate_and_end_once(bench):
    bench.configure({"porch": {"notify": "cat >> $HOME/notices"}})
    bench.script("implement", "echo '<signal>BLOCKED:which?</signal>'", FIX)

    bench.start_project("air", ends="blocked")
    for _ in range(2):
        bench.run()
    bench.approve_gate()
    for _ in range(2):
        bench.run()

    notices = [json.loads(line) for line in (bench.home / "notices").read_text().splitlines()]
    assert [(notice["event"], notice["gate"]) for notice in notices] == [
        ("blocked", None),
        ("gate", "pr"),
        ("finished", None),
    ]
    assert notices[0]["text"] == "repo: AIR 1 (Answer 42) is blocked: which?"


def test_a_run_that_ends_in_an_error_says_so(bench):
    bench.configure({"porch": {"notify": ["tee", "notice"]}, "worktree": {"postSpawn": "false"}})

    with pytest.raises(PorchError, match="postSpawn"):
        bench.start_project()

    assert json.loads((bench.root / "notice").read_text())["event"] == "failed"


def test_a_webhook_gets_text_that_slack_will_not_read_as_markup_and_a_failure_is_made_up_later(
    bench,
):
    received = []

    class Hook(BaseHTTPRequestHandler):
        def do_POST(self):
            received.append(json.loads(self.rfile.read(int(self.headers["content-length"]))))
            self.send_response(200 if received[1:] else 500)
            self.end_headers()

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Hook) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,)).start()
        try:
            bench.configure(
                {"porch": {"notify": f"http://127.0.0.1:{server.server_port}/secret-path"}}
            )
            bench.run(task="Ping <!channel>")
            warnings, notices = bench.told("warning"), bench.notices
            for _ in range(2):
                bench.run()
        finally:
            server.shutdown()

    assert "answered 500" in warnings
    assert not any("secret-path" in notice.text for notice in notices)
    assert [notice["text"] for notice in received] == [
        "[low risk] repo: PIR 1 (Ping &lt;!channel&gt;) is waiting at plan-approval"
    ] * 2


@pytest.mark.parametrize("target", ["exit 3", ["no-such-program"], "http://"])
def test_a_failed_notice_never_stops_a_run(bench, target):
    bench.configure({"porch": {"notify": target}})

    bench.start_project()

    assert "porch.notify failed" in bench.told("warning")
    assert bench.where() == ("plan", "waiting")

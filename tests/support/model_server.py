"""A scripted model for real agent CLIs, in a thread, listening inside a network namespace.

    with ModelServer(namespace, [[Shell("echo hi > f"), "Done."], ["A second turn."]]) as model:
        ...  # point a CLI at model.url; see agents.py
    assert "the task" in model.prompts[0]

A turn answers one user prompt, in a fresh conversation or a resumed one. It is a list of steps:
`Shell` and `Tool` call a tool, a string is the final text, `Fail` is an HTTP error and `Hang` never
answers. The script is a list of turns, taken in order, or a function from the prompt's text to a
turn; assign `model.script` to change it. Titles, routing and other side calls take no turn. A turn
that the script does not have fails with status 400.

`prompts` has each turn's prompt. `requests` has every call that belongs to a turn. `unknown`
has the path and the headers of each call in an API that the server does not speak.
"""

import itertools
import json
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support.model_dialects import DIALECTS, Call, Gemini, offered_tools, strings

TOKENS_PER_CALL = 120

_SHELLS = {
    "Bash": "command",
    "bash": "command",
    "exec_command": "cmd",
    "run_shell_command": "command",
    "run_terminal_command": "command",
}
_SIDE_ANSWER = {
    "complexity_reasoning": "-",
    "complexity_score": 1,
    "reasoning": "-",
    "next_speaker": "user",
}


@dataclass
class Shell:
    """Calls the CLI's shell tool. If it offers none, as for a reviewer, the step is left out."""

    command: str


@dataclass
class Tool:
    """Calls a tool by name, whether or not the CLI offers it."""

    name: str
    arguments: dict | str


@dataclass
class Fail:
    """Answers every retry of the same request too, or only the first `times` requests."""

    status: int
    message: str = "scripted failure"
    times: int | None = None
    error: dict = field(default_factory=dict)
    headers: dict = field(default_factory=dict)


def subscription_limit(reset, claim="five_hour"):
    """How Anthropic refuses a subscriber who has used up an allowance."""
    headers = {
        "anthropic-ratelimit-unified-status": "rejected",
        "anthropic-ratelimit-unified-reset": int(reset.timestamp()),
        "anthropic-ratelimit-unified-representative-claim": claim,
    }
    return Fail(429, headers=headers)


@dataclass
class Hang:
    pass


@dataclass
class Received:
    path: str
    body: dict
    history: list
    """(kind, text) pairs, where kind is `user`, `assistant` or `result`."""

    @property
    def text(self):
        """Every string in the request, system prompt included."""
        return "\n".join(strings(self.body))

    @property
    def results(self):
        return [text for kind, text in self.history if kind == "result"]


@dataclass
class _Turn:
    steps: list
    failures: int = 0


class ModelServer:
    def __init__(self, namespace, script=()):
        self.script = script
        self.prompts = []
        self.requests = []
        self.unknown = []
        self.websocket_status = 426
        """How a WebSocket is refused. With this status, Codex goes on over HTTP at once."""
        self.unprompted_answer = json.dumps(_SIDE_ANSWER)
        """For calls that take no turn, such as Claude Code's once a background command ends."""
        self.hanging = threading.Event()
        self._waiting = {}
        self._ids = itertools.count()
        self._lock = threading.Lock()
        self._closed = threading.Event()
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), _Handler, bind_and_activate=False)
        self._http.model = self
        self.url = namespace.adopt(self._http)
        threading.Thread(target=self._http.serve_forever, args=(0.02,), daemon=True).start()

    @property
    def script(self):
        return self._script

    @script.setter
    def script(self, script):
        turns = iter(() if callable(script) else script)
        self._script = script if callable(script) else lambda _: next(turns, None)

    def close(self):
        self._closed.set()
        self._http.shutdown()
        self._http.server_close()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def answer(self, request):
        """Text, a Call, a Fail, or None for no answer at all."""
        tools = offered_tools(request.body)
        prompts = tuple(text for kind, text in request.history if kind == "user")
        if _is_side_call(request, tools):
            return self.unprompted_answer
        with self._lock:
            self.requests.append(request)
            step = self._step(request, prompts, tools)
        if isinstance(step, Hang):
            self.hanging.set()
            self._closed.wait()
            return None
        return step

    def _step(self, request, prompts, tools):
        # A turn waits under the id of the call that it made, or under the prompts that it failed.
        key = prompts
        if request.history[-1][0] == "result":
            text = request.text
            key = next(
                (key for key in self._waiting if isinstance(key, str) and key in text), prompts
            )
        turn = self._waiting.pop(key, None)
        if turn is None:
            self.prompts.append(prompts[-1])
            turn = _Turn(list(self.script(prompts[-1]) or ()))
        while turn.steps:
            step = turn.steps[0]
            if isinstance(step, Fail) and turn.failures != step.times:
                turn.failures += 1
                self._waiting[key] = turn
                return step
            turn.steps, turn.failures = turn.steps[1:], 0
            if isinstance(step, str | Hang):
                return step
            tool = _shell(step.command, tools) if isinstance(step, Shell) else step
            if isinstance(tool, Tool):
                call = Call(f"call_{next(self._ids):06}", tool.name, tool.arguments)
                self._waiting[call.id] = turn
                return call
        return Fail(400, "the script has no more to say")


def _is_side_call(request, tools):
    """A title has no tool but its own, or (Codex) a schema. Grok's summary has no new prompt."""
    title = tools <= {"session_title"} or "format" in request.body.get("text", {})
    return title or not request.history or request.history[-1][0] == "assistant"


def _shell(command, tools):
    for name, key in _SHELLS.items():
        if name in tools:
            described = {"description": "A scripted step"} if key == "command" else {}
            return Tool(name, {key: command, **described})
    if "exec" in tools:  # codex's default model writes JavaScript that calls the real tools
        arguments = json.dumps({"cmd": command, "yield_time_ms": 30_000})
        return Tool("exec", f"text(await tools.exec_command({arguments}))")
    return None


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        if self.headers.get("Upgrade", "").lower() != "websocket":
            return self._send(404, "{}")
        self.protocol_version = "HTTP/1.1"  # A WebSocket client reads no older answer.
        return self._send(self.server.model.websocket_status, "{}")

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
        path = self.path.partition("?")[0]
        dialect = next((dialect for dialect in DIALECTS if path.endswith(dialect.paths)), None)
        if not dialect:
            self.server.model.unknown.append((path, dict(self.headers)))
            return self._send(404, "{}")
        answer = self.server.model.answer(Received(path, body, dialect.history(body)))
        if answer is None:
            return None
        if isinstance(answer, Fail):
            error = {"message": answer.message, "type": "error", **answer.error}
            if isinstance(dialect, Gemini):
                error["code"] = answer.status
            return self._send(
                answer.status, json.dumps({"type": "error", "error": error}), answer.headers
            )
        events = dialect.reply(answer, body)
        if path.endswith(":generateContent"):
            return self._send(200, json.dumps(events[0]))
        return self._send(200, "".join(map(_frame, events)), {"Content-Type": "text/event-stream"})

    def _send(self, status, text, headers=None):
        try:
            self.send_response(status)
            usual = {"Content-Type": "application/json", "Content-Length": len(text.encode())}
            for name, value in (usual | (headers or {})).items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(text.encode())
        except ConnectionError:
            pass  # Tests end agents in mid-request.


def _frame(event):
    if isinstance(event, str):
        return f"data: {event}\n\n"
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event)}\n\n"

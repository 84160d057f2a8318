"""Google's Gemini CLI."""

import functools
import itertools
import json
import math
import uuid
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any

from porch.harness import clouds, faults, flags
from porch.harness.base import (
    Capabilities,
    Event,
    Fault,
    Footprint,
    Launch,
    Package,
    Request,
    Retrying,
    Said,
    Spent,
    Started,
    TokenCount,
)
from porch.harness.events import action, json_lines, saved_events
from porch.harness.markers import MARKERS
from porch.harness.servers import Servers, as_json

# Gemini reads only GEMINI.md unless its settings name more.
_CONTEXT_NAMES = ["AGENTS.md", "GEMINI.md"]
_YOLO_FLAGS = ("--yolo", "-y")
# Denying only the writing tools is not enough: leaving plan mode turns approval off altogether.
_READ_ONLY_POLICY = """\
[[rule]]
toolName = "*"
decision = "deny"
priority = 998

[[rule]]
toolName = ["read_file", "read_many_files", "list_directory", "glob", "grep_search"]
decision = "allow"
priority = 999
"""
_EXIT_AUTHENTICATION = 41
_KNOWN_HTTP_STATUSES = (401, 429, 500, 502, 503, 504)
_FOOTPRINT = Footprint(
    config=".gemini",
    logins=(".gemini/oauth_creds.json", ".gemini/google_accounts.json"),
    left_out=("tmp", "history", "projects.json*", "antigravity*"),
    skills=".gemini/skills",
    commands=".gemini/commands",
    commands_in_toml=True,
    variables=("GEMINI_API_KEY", "GEMINI_MODEL", "GOOGLE_API_KEY", "GOOGLE_GE*", "GOOGLE_CLOUD_*"),
    # It is JavaScript, so it needs the packages that it depends on.
    package=Package("@google/gemini-cli", "../node_modules", "@google/gemini-cli/bundle/gemini.js"),
    switched_variables={"GOOGLE_GENAI_USE_VERTEXAI": clouds.GOOGLE},
    hosts=(
        "generativelanguage.googleapis.com",
        "cloudcode-pa.googleapis.com",
        "oauth2.googleapis.com",
    ),
    url_settings=("GOOGLE_GEMINI_BASE_URL",),
    unneeded_hosts=("play.googleapis.com",),
)


class Gemini:
    name = "gemini"
    capabilities = Capabilities(
        role="prompt",
        read_only=True,
        resume=True,
        interactive=True,
        tokens=True,
        context_files={
            ".gemini/settings.json": json.dumps({"context": {"fileName": _CONTEXT_NAMES}}) + "\n"
        },
        skills_folder=".agents/skills",
        version_args=("--version",),
        footprint=_FOOTPRINT,
        prompt_sign=True,
    )
    login_remedy = "Run `gemini` and sign in with /auth, or set GEMINI_API_KEY."
    markers = MARKERS["gemini"]
    # An extension is a file of porch's own. A server of the same name in the user's settings wins.
    servers_file = "extensions/porch/gemini-extension.json"

    def launch(self, request: Request) -> Launch:
        argv = list(request.command)
        env = {}
        files = {}
        label = ""
        if request.role == "reviewer":
            policy_file = request.folder / "read-only.toml"
            files[policy_file] = _READ_ONLY_POLICY
            argv = _only_with_policy(argv, policy_file)
        elif request.prompt_file and not flags.has(argv, *_YOLO_FLAGS):
            argv += flags.default(argv, "yolo", "--approval-mode")
        argv += flags.default(argv, request.model, "--model", "-m")
        argv += [f"--include-directories={folder}" for folder in request.readable_folders]

        if request.resume:
            conversation = request.resume
            argv += ["--resume", conversation]
        else:
            conversation = str(uuid.uuid4())
            argv += ["--session-id", conversation]

        if request.prompt_file:
            argv = flags.without(argv, "--output-format", "-o")
            argv += ["--output-format", "stream-json"]
            # --skip-trust would run too, but ignore the project's settings.
            env["GEMINI_CLI_TRUST_WORKSPACE"] = "true"
        else:
            # The system prompt can only be replaced, so the role comes as context.
            role_folder = request.folder / "role"
            # The user's settings decide which of the two names is read.
            for name in _CONTEXT_NAMES:
                files[role_folder / name] = request.role_text
            argv += ["--include-directories", str(role_folder)]
            label = f"{role_folder}/"
            if request.opening:
                argv.append(f"--prompt-interactive={request.opening}")
        return Launch(argv, env, files, conversation, label)

    def find_conversation(
        self, launch: Launch, environment: Mapping[str, str], since: float
    ) -> str | None:
        """Find the last one begun whose opening context has this launch's folder with the role."""
        begun = {}
        for path in _saved_chats(environment):
            # Another Gemini may be writing or deleting its own file.
            with suppress(OSError, ValueError, LookupError, TypeError):
                if not path.is_file() or path.stat().st_mtime < since:
                    continue
                with path.open("rb") as file:
                    header, opening = [json.loads(line) for line in itertools.islice(file, 2)]
                if header["kind"] == "main" and launch.label in opening["content"][0]["text"]:
                    begun[header["startTime"]] = str(header["sessionId"])
        return begun[max(begun)] if begun else None

    def servers_text(self, text: str, servers: Servers) -> str:
        if not servers:
            return ""
        return json.dumps({"name": "porch", "version": "1.0.0", **as_json(servers)})

    @json_lines
    def read(self, event: dict[str, Any]) -> Iterator[Event]:
        match event:
            case {"type": "init"}:
                yield Started(event["session_id"])
            case {"type": "tool_use"}:
                yield action(event["tool_name"], event.get("parameters"))
            case {"type": "message", "role": "assistant"}:
                yield Said(event["content"], partial=True)
            case {"type": "result"}:
                yield _read_stats(event.get("stats", {}))
                if event["status"] != "success":
                    # An unknown error is left to `diagnose`, which also has the exit status.
                    fault = _fault(event["error"])
                    if fault:
                        yield fault

    def read_stderr(self, line: str) -> Iterator[Event]:
        if line.startswith("Attempt ") and " failed" in line:
            fault = faults.classify(line, retried=True)
            # The CLI retries no spent quota, and a throttle's first line is worded like one.
            if fault.kind == "limit" and fault.until is None:
                fault = Fault("passing", fault.message)
            yield Retrying(fault)

    def diagnose(self, status: int, stderr: str) -> Fault | None:
        if "Error resuming session" in stderr:
            return Fault("stale", stderr)
        if status == _EXIT_AUTHENTICATION:
            return Fault("login", stderr)
        # An HTTP status becomes the exit status, modulo 256.
        for http_status in _KNOWN_HTTP_STATUSES:
            if http_status % 256 == status:
                return faults.recognise(stderr, http_status)
        return faults.recognise(stderr)

    def saved_usage(
        self, conversation: str, environment: Mapping[str, str], since: float
    ) -> Iterator[Event]:
        """The output has no tokens until the turn has ended."""
        for path in _saved_chats(environment):
            if path.name.endswith(f"-{conversation[:8]}.jsonl"):
                yield from saved_events(path, functools.partial(_read_saved_call, since))


def _saved_chats(environment: Mapping[str, str]) -> Iterator[Path]:
    home = environment.get("GEMINI_CLI_HOME") or environment.get("HOME") or Path.home()
    return Path(home).glob(".gemini/tmp/*/chats/session-*.jsonl")


def _fault(error: dict[str, Any]) -> Fault | None:
    if error.get("type") == "TerminalQuotaError":
        return faults.limit(error["message"])
    if error.get("type") == "RetryableQuotaError":
        return Fault("passing", error["message"])
    return faults.recognise(error["message"])


def _read_stats(stats: dict[str, Any]) -> Spent:
    counts = []
    for model, used in stats.get("models", {}).items():
        count = _count(model, used["total_tokens"], used["input_tokens"], used.get("cached", 0))
        # A model whose calls all failed is listed too.
        if count.total:
            counts.append(count)
    return Spent("turn", stats.get("total_tokens"), counts=tuple(counts))


def _read_saved_call(since: float, message: dict[str, Any]) -> Iterator[Event]:
    if message.get("type") != "gemini":
        return
    if datetime.fromisoformat(message["timestamp"]).timestamp() < since:
        return
    used = message["tokens"]
    count = _count(message["model"], used["total"], used["input"], used.get("cached", 0))
    # A message is saved again whenever one of its tool calls moves on.
    yield Spent("step", count.total, counts=(count,), call=message["id"])


def _count(model: str, total: int, prompt: int, cached: int) -> TokenCount:
    # Thoughts are priced as output, and are only in the total.
    return TokenCount(prompt - cached, total - prompt, cache_read=cached, model=model)


def _only_with_policy(argv: list[str], policy_file: Path) -> list[str]:
    """The command with this policy in place of all that the user's flags allow."""
    argv = flags.without(argv, *_YOLO_FLAGS, values=0)
    granting = ("--approval-mode", "--allowed-tools", "--policy", "--admin-policy")
    argv = flags.without(argv, *granting, values=math.inf)
    return [*argv, "--policy", str(policy_file), "--approval-mode", "default"]

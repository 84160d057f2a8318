"""OpenAI's Codex CLI."""

import functools
import itertools
import json
import re
import shlex
import uuid
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any

from porch import lazy
from porch.harness import faults, flags, servers_toml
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
from porch.harness.markers import CODEX_LAUNCH_ID, MARKERS
from porch.harness.servers import Servers

_SANDBOX_FLAGS = ("--sandbox", "-s")
_APPROVAL_FLAGS = ("--ask-for-approval", "-a")
# Each of these sets both the sandbox and the approval policy.
_PRESET_FLAGS = ("--dangerously-bypass-approvals-and-sandbox", "--yolo", "--approve-for-me")
_NUMBERED_RETRY = r"Reconnecting\W+\d+/\d+"
_FOOTPRINT = Footprint(
    config=".codex",
    config_variable="CODEX_HOME",
    logins=(".codex/auth.json",),
    left_out=(
        # The program itself.
        "packages",
        # The user's other conversations.
        "sessions",
        "history.jsonl",
        "log",
        "archived_sessions",
        "session_index.jsonl",
        "*.sqlite*",
        # State that belongs to this machine.
        "shell_snapshots",
        "tmp",
        ".tmp",
        "*cache*",
        "worktrees",
    ),
    skills=".agents/skills",
    variables=("OPENAI_*", "CODEX_API_KEY"),
    # The binary finds ripgrep, bwrap and its other helpers beside itself.
    package=Package("@openai/codex", "@openai/codex-linux-{cpu}/vendor/*", "bin/codex"),
    hosts=("api.openai.com", "auth.openai.com", "chatgpt.com"),
    url_settings=(
        "OPENAI_BASE_URL",
        "openai_base_url",
        "chatgpt_base_url",
        "model_providers.*.base_url",
    ),
    unneeded_hosts=("ab.chatgpt.com",),
)


class Codex:
    name = "codex"
    capabilities = Capabilities(
        role="append",
        read_only=True,
        resume=True,
        interactive=True,
        tokens=True,
        skills_folder=".agents/skills",
        version_args=("--version",),
        footprint=_FOOTPRINT,
        prompt_sign=True,
    )
    login_remedy = "Run `codex login`."
    servers_file = "config.toml"
    markers = MARKERS["codex"]

    def launch(self, request: Request) -> Launch:
        argv, users_config = _take_config(request.command)
        # There is one key for instructions, so the user's and the role must share it.
        users_instructions = _as_text(users_config.pop("developer_instructions", ""))
        instructions = [request.role_text, users_instructions]
        # A login shell resets PATH, which loses the worktree's own tools.
        defaults = {"allow_login_shell": "false"}
        if request.has_few_hosts:
            # At each start it would ask GitHub for plug-ins, and that would pass for the agent's.
            defaults["features.plugins"] = "false"

        forced_sandbox = _forced_sandbox(request)
        if forced_sandbox:
            argv = flags.without(argv, *_PRESET_FLAGS, values=0)
            argv = flags.without(argv, *_SANDBOX_FLAGS, *_APPROVAL_FLAGS, "--add-dir")
            argv += ["--sandbox", forced_sandbox]
            users_config["approval_policy"] = "never"
        elif request.prompt_file and not flags.has(argv, *_PRESET_FLAGS):
            defaults["approval_policy"] = "never"
            defaults["sandbox_workspace_write.network_access"] = "true"
            if "sandbox_mode" not in users_config:
                # workspace-write shuts package managers out of their caches in the home directory.
                argv += flags.default(argv, "danger-full-access", *_SANDBOX_FLAGS)

        env = {}
        if not request.prompt_file:
            # An interactive Codex cannot be given an id. `find_conversation` looks for this text.
            env[CODEX_LAUNCH_ID] = f"porch launch {uuid.uuid4().hex}"
            instructions.append(f"({env[CODEX_LAUNCH_ID]})")
        all_instructions = "\n".join(part for part in instructions if part)
        defaults["developer_instructions"] = servers_toml.toml_value(all_instructions)

        if "model" not in users_config:
            argv += flags.default(argv, request.model, "--model", "-m")
        for key, value in (defaults | users_config).items():
            argv += ["-c", f"{key}={value}"]

        if request.prompt_file:
            argv = _unattended(argv, request)
        else:
            argv = _interactive(argv, request)
        return Launch(argv, env, conversation=request.resume)

    def servers_text(self, text: str, servers: Servers) -> str:
        return servers_toml.with_block(text, servers, "http_headers")

    @json_lines
    def read(self, event: dict[str, Any]) -> Iterator[Event]:
        match event["type"], event.get("item"):
            case "thread.started", _:
                yield Started(event["thread_id"])
            case "item.started", {"type": "command_execution", "command": command}:
                yield action("shell", _without_shell(command))
            case "item.started", {"type": "mcp_tool_call", "tool": tool, "arguments": arguments}:
                yield action(tool, arguments)
            case "item.completed", {"type": "file_change", "changes": changes}:
                yield action("edit", ", ".join(change["path"] for change in changes))
            case "item.completed", {"type": "web_search"} as item:
                yield action("search", item)
            case "item.completed", {"type": "agent_message", "text": text}:
                yield Said(text)
            case "turn.completed", _:
                usage = event["usage"]
                yield Spent("conversation", usage["input_tokens"] + usage["output_tokens"])
            case "error", _ if event["message"].startswith("Reconnecting"):
                yield from _read_retry(event["message"])
            case "turn.failed", _:
                yield faults.classify(event["error"]["message"])

    def diagnose(self, status: int, stderr: str) -> Fault | None:
        if "no rollout found" in stderr:
            return Fault("stale", stderr.splitlines()[-1])
        return faults.recognise(stderr)

    def find_conversation(
        self, launch: Launch, environment: Mapping[str, str], since: float
    ) -> str | None:
        """Find the saved conversation whose instructions carry this launch's random id."""
        rollouts = _codex_home(environment).glob("sessions/*/*/*/rollout-*.jsonl")
        # The paths hold the date and the time, so the newest comes first.
        for path in sorted(rollouts, reverse=True):
            # Another Codex may be writing or deleting its own file.
            with suppress(OSError, ValueError, LookupError, TypeError):
                if path.stat().st_mtime < since:
                    continue
                conversation = _conversation_in(path, launch.env[CODEX_LAUNCH_ID])
                if conversation is not None:
                    return conversation
        return None

    def saved_usage(
        self, conversation: str, environment: Mapping[str, str], since: float
    ) -> Iterator[Event]:
        """The output names no model, and has no tokens until the turn has ended well."""
        for path in _codex_home(environment).glob("sessions/*/*/*/rollout-*.jsonl"):
            if path.name.endswith(f"-{conversation}.jsonl"):
                yield from saved_events(path, functools.partial(_read_saved_call, since))


def _read_retry(message: str) -> Iterator[Event]:
    # The default provider tries WebSockets first. What refuses those may well pass HTTPS.
    if re.search(r"url: wss?://", message):
        return
    fault = faults.classify(message, retried=True)
    # Numbered tries end by themselves, and nothing tells whether HTTPS is still to come.
    if fault.kind == "passing" and re.match(_NUMBERED_RETRY, message):
        return
    yield Retrying(fault)


def _read_saved_call(since: float, record: dict[str, Any]) -> Iterator[Event]:
    if record["type"] != "token_usage_record":
        return
    if datetime.fromisoformat(record["timestamp"]).timestamp() < since:
        return
    call = record["payload"]
    usage = call["usage"]
    cache_read = usage.get("cached_input_tokens", 0)
    cache_write = usage.get("cache_write_input_tokens", 0)
    uncached = usage["input_tokens"] - cache_read - cache_write
    count = TokenCount(uncached, usage["output_tokens"], cache_read, cache_write, call.get("model"))
    yield Spent("step", counts=(count,))
    so_far = call["thread_token_usage"]
    yield Spent("conversation", so_far["input_tokens"] + so_far["output_tokens"])


def _take_config(command: tuple[str, ...]) -> tuple[list[str], dict[str, str]]:
    """The command without its `--config KEY=VALUE` options, and those keys and values."""
    argv, pairs = flags.take(command, "--config", "-c")
    config = {}
    for pair in pairs:
        key, _, value = pair.partition("=")
        config[key.strip()] = value
    return argv, config


def _forced_sandbox(request: Request) -> str | None:
    """The mode of Codex's own sandbox that this launch must have, whatever the user's flags say."""
    if request.sandboxed:
        # Codex's sandbox may not start inside porch's, which confines the launch already.
        if request.role == "reviewer" or request.prompt_file:
            return "danger-full-access"
    elif request.role == "reviewer":
        return "read-only"
    return None


def _unattended(argv: list[str], request: Request) -> list[str]:
    argv = list(argv)
    if "exec" not in argv:
        argv.append("exec")
    argv.append("--json")
    # A command that a rule allows runs outside the sandbox.
    if request.role == "reviewer" and "--ignore-rules" not in argv:
        argv.append("--ignore-rules")
    if request.resume:
        argv += ["resume", request.resume]
    # The prompt comes on standard input.
    argv.append("-")
    return argv


def _interactive(argv: list[str], request: Request) -> list[str]:
    # The shared daemon outlives the terminal, and would not see this launch's variables.
    argv = flags.without(argv, "--no-daemon", values=0)
    argv.append("--no-daemon")
    if request.resume:
        argv += ["resume", request.resume]
    if request.opening:
        argv += ["--", request.opening]
    return argv


def _codex_home(environment: Mapping[str, str]) -> Path:
    if environment.get("CODEX_HOME"):
        return Path(environment["CODEX_HOME"])
    if environment.get("HOME"):
        return Path(environment["HOME"], ".codex")
    return Path.home() / ".codex"


def _conversation_in(rollout: Path, launch_id: str) -> str | None:
    """The id of a saved conversation, if the launch with this id held it."""
    # The instructions are among the first records, and the file can be very long.
    with rollout.open("rb") as file:
        header, *records = [json.loads(line)["payload"] for line in itertools.islice(file, 12)]
    instructions = [record for record in records if record.get("role") == "developer"]
    # Sub-agents inherit the instructions, but have another source.
    if header["source"] == "cli" and launch_id in json.dumps(instructions):
        return str(header["id"])
    return None


def _as_text(value: str) -> str:
    """The text of a `--config` value. Codex reads it as TOML and, failing that, literally."""
    try:
        return str(lazy.tomllib.loads(f"value = {value}")["value"])
    except lazy.tomllib.TOMLDecodeError:
        return value


def _without_shell(command: str) -> str:
    """The command itself, out of the `bash -c '...'` in which Codex reports it."""
    if not re.match(r"\S*sh -l?c ", command):
        return command
    try:
        return shlex.split(command)[-1]
    except ValueError:
        return command

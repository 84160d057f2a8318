"""OpenAI's Codex CLI."""

import itertools
import json
import re
import shlex
import tomllib
import uuid
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from porch.harness import faults, flags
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
)
from porch.harness.events import action, json_lines
from porch.harness.servers import Servers, in_toml, toml_value

_SANDBOX = ("--sandbox", "-s")
_PRESETS = ("--dangerously-bypass-approvals-and-sandbox", "--yolo", "--approve-for-me")
_APPROVAL = ("--ask-for-approval", "-a")
_LAUNCH_ID = "PORCH_CODEX_LAUNCH"
_SHELL = re.compile(r"\S*sh -l?c ")
_FOOTPRINT = Footprint(
    config=".codex",
    config_variable="CODEX_HOME",
    logins=(".codex/auth.json",),
    left_out=(
        *(
            "packages",
            "sessions",
            "history.jsonl",
            "log",
            "archived_sessions",
            "session_index.jsonl",
            "*.sqlite*",
        ),
        *("shell_snapshots", "tmp", ".tmp", "*cache*", "worktrees"),
    ),
    skills=".agents/skills",
    variables=("OPENAI_*", "CODEX_API_KEY"),
    # The binary finds ripgrep, bwrap and its other helpers beside itself.
    package=Package("@openai/codex", "@openai/codex-linux-{cpu}/vendor/*", "bin/codex"),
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
    )
    login_remedy = "Run `codex login`."
    servers_file = "config.toml"
    markers = (
        "CODEX_THREAD_ID",
        "CODEX_SESSION_ID",
        "CODEX_CI",
        "CODEX_VERSION",
        "CODEX_SANDBOX",
        "CODEX_SANDBOX_NETWORK_DISABLED",
        _LAUNCH_ID,
    )

    def launch(self, request: Request) -> Launch:
        argv, given = flags.take(request.command, "--config", "-c")
        theirs = {key.strip(): value for key, _, value in (pair.partition("=") for pair in given)}
        role = [request.role_text, _as_text(theirs.pop("developer_instructions", ""))]
        # A login shell resets PATH, which loses the worktree's own tools.
        ours = {"allow_login_shell": "false"}
        env = {}
        if request.role == "reviewer" or (request.sandboxed and request.prompt_file):
            mode = "danger-full-access" if request.sandboxed else "read-only"
            argv = flags.without(argv, *_PRESETS, values=0)
            argv = [*flags.without(argv, *_SANDBOX, *_APPROVAL, "--add-dir"), "--sandbox", mode]
            theirs["approval_policy"] = "never"
        elif request.prompt_file and not flags.has(argv, *_PRESETS):
            ours |= {"approval_policy": "never", "sandbox_workspace_write.network_access": "true"}
            if "sandbox_mode" not in theirs:
                # workspace-write shuts package managers out of their caches in the home directory.
                argv += flags.default(argv, "danger-full-access", *_SANDBOX)
        if not request.prompt_file:
            env[_LAUNCH_ID] = f"porch launch {uuid.uuid4().hex}"
            role.append(f"({env[_LAUNCH_ID]})")
        ours["developer_instructions"] = toml_value("\n".join(filter(None, role)))
        if "model" not in theirs:
            argv += flags.default(argv, request.model, "--model", "-m")
        for key, value in (ours | theirs).items():
            argv += ["-c", f"{key}={value}"]
        resume = ["resume", request.resume] if request.resume else []
        if request.prompt_file:
            argv += [*([] if "exec" in argv else ["exec"]), "--json"]
            if request.role == "reviewer" and "--ignore-rules" not in argv:
                argv.append(
                    "--ignore-rules"
                )  # A command that a rule allows runs outside the sandbox.
            argv += [*resume, "-"]
        else:
            # The shared daemon outlives the terminal, and would not see this launch's variables.
            argv = [*flags.without(argv, "--no-daemon", values=0), "--no-daemon", *resume]
            argv += ["--", request.opening] if request.opening else []
        return Launch(argv, env, conversation=request.resume)

    def servers_text(self, text: str, servers: Servers) -> str:
        return in_toml(text, servers, "http_headers")

    @json_lines
    def read(self, event: dict[str, Any]) -> Iterator[Event]:
        match event["type"], event.get("item"):
            case "thread.started", _:
                yield Started(event["thread_id"])
            case "item.started", {"type": "command_execution", "command": command}:
                yield action("shell", _unwrapped(command))
            case "item.started", {"type": "mcp_tool_call", "tool": tool, "arguments": arguments}:
                yield action(tool, arguments)
            case "item.completed", {"type": "file_change", "changes": changes}:
                yield action("edit", ", ".join(change["path"] for change in changes))
            case "item.completed", {"type": "web_search"} as item:
                yield action("search", item)
            case "item.completed", {"type": "agent_message", "text": text}:
                yield Said(text)
            case "turn.completed", _:
                yield Spent(
                    "conversation", event["usage"]["input_tokens"] + event["usage"]["output_tokens"]
                )
            case "error", _ if event["message"].startswith("Reconnecting"):
                yield Retrying(faults.classify(event["message"], retried=True))
            case "turn.failed", _:
                yield faults.classify(event["error"]["message"])

    def diagnose(self, status: int, stderr: str) -> Fault | None:
        if "no rollout found" in stderr:
            return Fault("stale", stderr.splitlines()[-1])
        return faults.recognise(stderr)

    def find_conversation(
        self, launch: Launch, environment: Mapping[str, str], since: float
    ) -> str | None:
        """Codex saves a conversation's instructions, and only this launch's carry its random id."""
        home = Path(
            environment.get("CODEX_HOME") or Path(environment.get("HOME") or Path.home(), ".codex")
        )
        for path in sorted(home.glob("sessions/*/*/*/rollout-*.jsonl"), reverse=True):
            with suppress(OSError, ValueError, LookupError, TypeError):
                if path.stat().st_mtime < since:
                    continue
                with path.open("rb") as file:
                    head, *records = (
                        json.loads(line)["payload"] for line in itertools.islice(file, 12)
                    )
                instructions = json.dumps(
                    [record for record in records if record.get("role") == "developer"]
                )
                # Sub-agents inherit the instructions, but have another source.
                if head["source"] == "cli" and launch.env[_LAUNCH_ID] in instructions:
                    return str(head["id"])
        return None


def _as_text(value: str) -> str:
    """Codex reads a value as TOML and, failing that, literally."""
    try:
        return str(tomllib.loads(f"value = {value}")["value"])
    except tomllib.TOMLDecodeError:
        return value


def _unwrapped(command: str) -> str:
    with suppress(ValueError):
        if _SHELL.match(command):
            return shlex.split(command)[-1]
    return command

"""Claude Code."""

import json
import math
import uuid
from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime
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
from porch.harness.servers import Servers, as_json

_BYPASS = ("--dangerously-skip-permissions", "--allow-dangerously-skip-permissions")
_ALLOWED = ("--allowedTools", "--allowed-tools")
_READING = "Read,Grep,Glob"
_TOKENS = (
    "input_tokens",
    "cache_creation_input_tokens",
    "cache_read_input_tokens",
    "output_tokens",
)
_STALE = "No conversation found"
_FOOTPRINT = Footprint(
    config=".claude",
    config_variable="CLAUDE_CONFIG_DIR",
    logins=(".claude/.credentials.json",),
    left_out=(
        *(
            "local",
            "downloads",
            "projects",
            "sessions",
            "history.jsonl",
            "file-history",
            "todos",
            "tasks",
            "plans",
        ),
        *(
            "shell-snapshots",
            "session-env",
            "debug",
            "backups",
            "*cache*",
            "statsig",
            "telemetry",
            "ide",
            "worktrees",
        ),
    ),
    skills=".claude/skills",
    commands=".claude/commands",
    variables=("ANTHROPIC_*", "CLAUDE_CODE_*", "DISABLE_*"),
    package=Package("@anthropic-ai/claude-code", "@anthropic-ai/claude-code-linux-{cpu}", "claude"),
)


class Claude:
    name = "claude"
    capabilities = Capabilities(
        role="append",
        read_only=True,
        resume=True,
        interactive=True,
        tokens=True,
        cost=True,
        skills_folder=".claude/skills",
        version_args=("--version",),
        footprint=_FOOTPRINT,
    )
    login_remedy = "Run `claude auth login`, or set ANTHROPIC_API_KEY."
    markers = (
        "CLAUDECODE",
        "CLAUDE_CODE_SESSION_ID",
        "CLAUDE_CODE_ENTRYPOINT",
        "CLAUDE_PID",
        "AI_AGENT",
    )

    def launch(self, request: Request) -> Launch:
        argv = flags.without(request.command, "--continue", "-c", values=0)
        if request.role == "reviewer":
            argv = flags.without(argv, *_BYPASS, values=0)
            argv = flags.without(
                argv, "--permission-mode", "--tools", "--mcp-config", values=math.inf
            )
            argv += ["--tools", _READING, "--allowedTools", _READING, "--strict-mcp-config"]
            # The worktree's hooks are shell commands, and the builder may have written them.
            argv += flags.default(argv, '{"disableAllHooks":true}', "--settings")
            argv += ["--permission-mode", "dontAsk"]
        elif request.prompt_file and not flags.has(argv, "--permission-mode", _BYPASS[0]):
            # Unlike skipping permissions, this works as root.
            if not any("Bash" in tool for tool in flags.take(argv, *_ALLOWED, values=math.inf)[1]):
                argv += ["--allowedTools", "Bash,WebFetch,WebSearch"]
            argv += ["--permission-mode", "acceptEdits"]
        argv += flags.default(argv, request.model, "--model")
        if flags.has(argv, "--append-system-prompt-file"):
            argv += ["--append-system-prompt", request.role_text]
        else:
            argv += ["--append-system-prompt-file", str(request.role_file)]
        conversation = request.resume or str(uuid.uuid4())
        argv += ["--resume" if request.resume else "--session-id", conversation]
        if request.prompt_file:
            argv = [
                *flags.without(argv, "--output-format"),
                "-p",
                "--output-format",
                "stream-json",
                "--verbose",
            ]
        elif request.opening:
            argv += ["--", request.opening]
        return Launch(argv, conversation=conversation)

    def with_servers(self, launch: Launch, servers: Servers, folder: Path) -> Launch:
        file = folder / "mcp.json"
        # Attached values keep these options, which take any number, from swallowing the next word.
        ours = [f"--mcp-config={file}"]
        if "-p" in launch.argv:
            ours += [f"--allowedTools=mcp__{name}" for name in servers]
        end = launch.argv.index("--") if "--" in launch.argv else len(launch.argv)
        argv = [*launch.argv[:end], *ours, *launch.argv[end:]]
        return replace(
            launch, argv=argv, files={**launch.files, file: json.dumps(as_json(servers))}
        )

    @json_lines
    def read(self, event: dict[str, Any]) -> Iterator[Event]:
        match event:
            case {"type": "system", "subtype": "init"}:
                yield Started(event["session_id"])
            case {"type": "system", "subtype": "api_retry"}:
                status = event.get("error_status")
                message = (
                    f"the model's API failed: {event.get('error')} ({status or 'no connection'})"
                )
                yield Retrying(faults.classify(message, status, retried=True))
            case {"type": "rate_limit_event", "rate_limit_info": {"status": "rejected"} as limit}:
                if not limit.get("isUsingOverage"):
                    until = datetime.fromtimestamp(limit["resetsAt"], UTC)
                    yield Retrying(Fault("limit", "Claude's usage limit is reached", until))
            case {"type": "assistant"} if not event.get("error"):
                for block in event["message"]["content"]:
                    if block["type"] == "tool_use":
                        yield action(block["name"], block["input"])
                    elif block["type"] == "text" and not event.get("parent_tool_use_id"):
                        yield Said(block["text"])
            case {"type": "result"}:
                yield Spent(
                    "turn", tokens=sum(event.get("usage", {}).get(key) or 0 for key in _TOKENS)
                )
                yield Spent("conversation", usd=event.get("total_cost_usd"))
                text = event.get("result") or "\n".join(event.get("errors", ()))
                if not event.get("is_error"):
                    yield Said(text)
                elif _STALE in text:
                    yield Fault("stale", text)
                else:
                    yield faults.classify(text or event["subtype"], event.get("api_error_status"))

    def diagnose(self, status: int, stderr: str) -> Fault | None:
        return Fault("stale", stderr) if _STALE in stderr else faults.recognise(stderr)

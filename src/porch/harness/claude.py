"""Claude Code."""

import json
import math
import shlex
import uuid
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from porch.harness import clouds, faults, flags
from porch.harness.base import (
    Answered,
    Background,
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
    Using,
)
from porch.harness.events import action, json_lines, token_count, total_tokens
from porch.harness.markers import MARKERS
from porch.harness.servers import Servers, as_json

_SKIP_PERMISSIONS = "--dangerously-skip-permissions"
_ALLOW_SKIPPING_PERMISSIONS = "--allow-dangerously-skip-permissions"
_READING_TOOLS = "Read,Grep,Glob"
_STALE_CONVERSATION = "No conversation found"
_FOOTPRINT = Footprint(
    config=".claude",
    config_variable="CLAUDE_CONFIG_DIR",
    logins=(".claude/.credentials.json",),
    left_out=(
        # The program itself.
        "local",
        "downloads",
        # The user's other conversations, and their work.
        "projects",
        "sessions",
        "history.jsonl",
        "file-history",
        "todos",
        "tasks",
        "plans",
        # State that belongs to this machine.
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
    skills=".claude/skills",
    commands=".claude/commands",
    variables=("ANTHROPIC_*", "CLAUDE_CODE_*", "DISABLE_*"),
    package=Package("@anthropic-ai/claude-code", "@anthropic-ai/claude-code-linux-{cpu}", "claude"),
    switched_variables={
        "CLAUDE_CODE_USE_BEDROCK": clouds.AWS,
        "CLAUDE_CODE_USE_MANTLE": clouds.AWS,
        "CLAUDE_CODE_USE_ANTHROPIC_AWS": clouds.AWS,
        "CLAUDE_CODE_USE_VERTEX": clouds.GOOGLE,
        "CLAUDE_CODE_USE_ANTHROPIC_GOOGLE_CLOUD": clouds.GOOGLE,
        "CLAUDE_CODE_USE_FOUNDRY": clouds.AZURE,
    },
    hosts=("api.anthropic.com", "platform.claude.com"),
    url_settings=("ANTHROPIC_*BASE_URL", "env.ANTHROPIC_*BASE_URL"),
    # Its updates, its account's connectors, and its telemetry.
    unneeded_hosts=(
        "downloads.claude.ai",
        "mcp-proxy.anthropic.com",
        "http-intake.logs.us5.datadoghq.com",
        "browser-intake-us5-datadoghq.com",
    ),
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
        prompt_sign=True,
    )
    login_remedy = "Run `claude auth login`, or set ANTHROPIC_API_KEY."
    markers = MARKERS["claude"]

    def launch(self, request: Request) -> Launch:
        # porch chooses the conversation. The latest one may be anybody's.
        argv = flags.without(request.command, "--continue", "-c", values=0)
        if request.role == "reviewer":
            argv = _read_only(argv)
        elif request.prompt_file:
            argv = _without_asking(argv)
        argv += flags.default(argv, request.model, "--model")
        argv += [f"--add-dir={folder}" for folder in request.readable_folders]

        # The user's own file stays, and the role then goes as text.
        if flags.has(argv, "--append-system-prompt-file"):
            argv += ["--append-system-prompt", request.role_text]
        else:
            argv += ["--append-system-prompt-file", str(request.role_file)]

        if request.resume:
            conversation = request.resume
            argv += ["--resume", conversation]
        else:
            conversation = str(uuid.uuid4())
            argv += ["--session-id", conversation]

        if request.prompt_file:
            argv = flags.without(argv, "--output-format")
            argv += ["-p", "--output-format", "stream-json", "--verbose"]
            return Launch(argv, conversation=conversation)

        launch = Launch(argv, conversation=conversation)
        # In a sandbox, the hook could not write to the launch's folder.
        if not request.sandboxed:
            launch = _noting_conversations(launch, request.folder)
        if request.opening:
            return replace(launch, argv=[*launch.argv, "--", request.opening])
        return launch

    def find_conversation(
        self, launch: Launch, environment: Mapping[str, str], since: float
    ) -> str | None:
        # The user's settings may switch all hooks off.
        with suppress(OSError, ValueError, LookupError):
            return str(json.loads(Path(launch.label).read_bytes())["session_id"])
        return None

    def with_servers(self, launch: Launch, servers: Servers, folder: Path) -> Launch:
        file = folder / "mcp.json"
        # Attached values keep these options, which take any number, from swallowing the next word.
        options = [f"--mcp-config={file}"]
        # Nobody is there to allow the servers' tools in an unattended turn.
        if "-p" in launch.argv:
            options += [f"--allowedTools=mcp__{name}" for name in servers]

        # All that follows `--` is the opening message.
        end = len(launch.argv)
        if "--" in launch.argv:
            end = launch.argv.index("--")
        argv = [*launch.argv[:end], *options, *launch.argv[end:]]
        files = {**launch.files, file: json.dumps(as_json(servers))}
        return replace(launch, argv=argv, files=files)

    @json_lines
    def read(self, event: dict[str, Any]) -> Iterator[Event]:
        match event:
            case {"type": "system", "subtype": "init"}:
                yield Started(event["session_id"])
                if event.get("model"):
                    yield Using(event["model"])
            case {"type": "system", "subtype": "background_tasks_changed", "tasks": tasks}:
                kinds = {task["task_type"] for task in tasks}
                yield Background(only_commands=kinds == {"local_bash"})
            case {"type": "system", "subtype": "api_retry"}:
                status = event.get("error_status")
                cause = status or "no connection"
                message = f"the model's API failed: {event.get('error')} ({cause})"
                yield Retrying(faults.classify(message, status, retried=True))
            case {"type": "rate_limit_event", "rate_limit_info": {"status": "rejected"} as limit}:
                # With extra usage paid for, the turn goes on past the limit.
                if not limit.get("isUsingOverage") and limit.get("resetsAt"):
                    until = datetime.fromtimestamp(limit["resetsAt"], UTC)
                    yield Retrying(Fault("limit", "Claude's usage limit is reached", until))
            case {"type": "assistant", "error": str()} if not event.get("parent_tool_use_id"):
                yield from _read_error(event)
            case {"type": "assistant"} if not event.get("error"):
                yield from _read_message(event)
            case {"type": "result"}:
                yield from _read_result(event)

    def diagnose(self, status: int, stderr: str) -> Fault | None:
        if _STALE_CONVERSATION in stderr:
            return Fault("stale", stderr)
        return faults.recognise(stderr)


def _noting_conversations(launch: Launch, folder: Path) -> Launch:
    """The launch with a hook that notes each conversation as it begins, also after `/clear`."""
    note = folder / "conversation.json"
    hook = {"type": "command", "command": f"cat > {shlex.quote(str(note))}"}
    # As a plug-in, since `--settings` can be given only once, and may be the user's.
    plugin = folder / "plugin"
    files = {
        plugin / ".claude-plugin/plugin.json": json.dumps({"name": "porch"}),
        plugin / "hooks/hooks.json": json.dumps({"hooks": {"SessionStart": [{"hooks": [hook]}]}}),
        note: "",
    }
    argv = [*launch.argv, f"--plugin-dir={plugin}"]
    return replace(launch, argv=argv, files=files, label=str(note))


def _read_only(argv: list[str]) -> list[str]:
    """The command with only the tools that read, whatever the user's flags allow."""
    argv = flags.without(argv, _SKIP_PERMISSIONS, _ALLOW_SKIPPING_PERMISSIONS, values=0)
    argv = flags.without(argv, "--permission-mode", "--tools", "--mcp-config", values=math.inf)
    argv += ["--tools", _READING_TOOLS, "--allowedTools", _READING_TOOLS, "--strict-mcp-config"]
    # The worktree's hooks are shell commands, and the builder may have written them.
    argv += flags.default(argv, '{"disableAllHooks":true}', "--settings")
    argv += ["--permission-mode", "dontAsk"]
    return argv


def _without_asking(argv: list[str]) -> list[str]:
    """The command with leave to edit and to run commands, unless the user chose permissions."""
    if flags.has(argv, "--permission-mode", _SKIP_PERMISSIONS):
        return argv
    # A user who allows only certain commands must not get all of them.
    _, allowed = flags.take(argv, "--allowedTools", "--allowed-tools", values=math.inf)
    if not any("Bash" in tool for tool in allowed):
        argv = [*argv, "--allowedTools", "Bash,WebFetch,WebSearch"]
    # Unlike skipping permissions, this works as root.
    return [*argv, "--permission-mode", "acceptEdits"]


def _read_message(event: dict[str, Any]) -> Iterator[Event]:
    # What a sub-agent says goes to its parent, and is no part of the reply.
    is_from_sub_agent = event.get("parent_tool_use_id")
    message = event["message"]
    model = message.get("model")
    # The CLI changes the model when one fails. `<synthetic>` marks its own words.
    if model and model != "<synthetic>":
        if not is_from_sub_agent:
            yield Using(model)
        # A turn that is cut short has no result, and so no other figures than these.
        count = token_count(message.get("usage") or {}, model)
        yield Spent("step", count.total, counts=(count,), call=message.get("id", ""))
    for block in message["content"]:
        if block["type"] == "tool_use":
            yield action(block["name"], block["input"])
        elif block["type"] == "text" and not is_from_sub_agent:
            yield Said(block["text"])


def _read_error(event: dict[str, Any]) -> Iterator[Event]:
    """Name the cause of a failed call by its code. The result that follows has only its words."""
    text = " ".join(block.get("text", "") for block in event["message"]["content"])
    if event["error"] == "authentication_failed":
        yield Retrying(Fault("login", text))
    elif event["error"] == "billing_error" or event.get("api_error") == "usage_limit_reached":
        yield Retrying(faults.limit(text))


def _read_result(event: dict[str, Any]) -> Iterator[Event]:
    # A background task that ends late brings a further result, with only its own tokens.
    yield Spent("step", tokens=total_tokens(event.get("usage", {})))
    yield Spent("conversation", usd=event.get("total_cost_usd"))

    text = event.get("result")
    if not text:
        text = "\n".join(event.get("errors", ()))
    if not event.get("is_error"):
        yield Said(text)
        yield Answered()
    elif _STALE_CONVERSATION in text:
        yield Fault("stale", text)
    else:
        yield faults.classify(text or event["subtype"], event.get("api_error_status"))

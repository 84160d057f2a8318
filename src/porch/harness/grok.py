"""xAI's Grok CLI."""

import json
import uuid
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from porch.harness import faults, flags, servers_toml
from porch.harness.base import (
    Capabilities,
    Event,
    Fault,
    Footprint,
    Launch,
    Package,
    Request,
    Said,
    Spent,
    Started,
    TokenCount,
)
from porch.harness.events import action, json_lines, token_count
from porch.harness.markers import MARKERS
from porch.harness.servers import Servers

_APPROVE_FLAGS = ("--always-approve", "--yolo")
_FOOTPRINT = Footprint(
    config=".grok",
    config_variable="GROK_HOME",
    logins=(".grok/auth.json",),
    left_out=(
        # The program itself.
        "bin",
        "downloads",
        "bundled",
        "docs",
        # The user's other conversations, and state that belongs to this machine.
        "sessions",
        "memory*",
        "logs",
        "debug",
        "worktrees*",
        "leader*",
    ),
    skills=".grok/skills",
    commands=".grok/commands",
    variables=("XAI_*", "GROK_*"),
    package=Package("@xai-official/grok", "@xai-official/grok-linux-{cpu}", "bin/grok.br"),
    hosts=("api.x.ai", "auth.x.ai", "cli-chat-proxy.grok.com"),
    url_settings=("GROK_*BASE_URL", "XAI_*BASE_URL", "endpoints.*base_url", "model.*.base_url"),
    unneeded_hosts=("api.mixpanel.com",),
)


class Grok:
    name = "grok"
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
    login_remedy = "Run `grok login`, or set XAI_API_KEY."
    markers = MARKERS["grok"]
    servers_file = "config.toml"

    def launch(self, request: Request) -> Launch:
        # porch chooses the conversation. The latest one may be anybody's.
        argv = flags.without(request.command, "--continue", "-c", values=0)
        # The role and the user's own rules share one option.
        argv, users_rules = flags.take(argv, "--rules")
        rules = [request.role_text, *users_rules]
        label = ""
        if not request.prompt_file:
            label = f"(launched from {request.folder})"
            rules.append(label)
        argv.append("--rules=" + "\n".join(rules))
        if request.role == "reviewer":
            argv = _read_only(argv)
        elif request.prompt_file and not flags.has(argv, *_APPROVE_FLAGS, "--permission-mode"):
            argv.append("--always-approve")
        argv += flags.default(argv, request.model, "--model", "-m")

        if request.resume:
            conversation = request.resume
            argv += ["--resume", conversation]
        else:
            conversation = str(uuid.uuid4())
            argv += ["--session-id", conversation]

        env = {}
        if request.prompt_file:
            # Without --verbatim a long prompt is cut.
            argv = flags.without(argv, "--verbatim", values=0)
            argv.append("--verbatim")
            argv = flags.without(argv, "--output-format")
            argv += ["--output-format", "streaming-json"]
            argv += ["--prompt-file", str(request.prompt_file)]
            # Its retries are silent, so they are capped instead of counted.
            env["GROK_MAX_RETRIES"] = "2"
            env["GROK_TURN_TRANSIENT_RETRY"] = "0"
            # An untrusted AGENTS.md is not read. --trust would be saved in the user's settings.
            env["GROK_FOLDER_TRUST"] = "0"
        elif request.opening:
            argv += ["--", request.opening]
        return Launch(argv, env, conversation=conversation, label=label)

    def find_conversation(
        self, launch: Launch, environment: Mapping[str, str], since: float
    ) -> str | None:
        """Find the last one begun whose system prompt has this launch's label."""
        home = environment.get("GROK_HOME") or Path(environment.get("HOME") or Path.home(), ".grok")
        begun = {}
        for path in Path(home).glob("sessions/*/*/system_prompt.txt"):
            # Another Grok may be writing or deleting its own files.
            with suppress(OSError, ValueError, LookupError, TypeError):
                summary_file = path.with_name("summary.json")
                if not path.is_file() or not summary_file.is_file() or path.stat().st_mtime < since:
                    continue
                summary = json.loads(summary_file.read_bytes())
                is_sub_agents = str(summary.get("session_kind")).startswith("subagent")
                if not is_sub_agents and launch.label in path.read_text("utf-8"):
                    begun[summary["created_at"]] = path.parent.name
        return begun[max(begun)] if begun else None

    def servers_text(self, text: str, servers: Servers) -> str:
        return servers_toml.with_block(text, servers, "headers")

    @json_lines
    def read(self, event: dict[str, Any]) -> Iterator[Event]:
        match event["type"]:
            case "text":
                yield Said(event["data"], partial=True)
            case "tool_call":
                yield action(event.get("toolName") or event["title"], event.get("rawInput"))
            case "usage":
                count = token_count(event["usage"])
                yield Spent("step", count.total, counts=(count,))
            case "end":
                yield Started(event["sessionId"])
                yield Spent("turn", counts=_counts_by_model(event.get("modelUsage") or {}))
                if event["stopReason"] == "cancelled":
                    yield Fault("crash", "grok ended the turn at a tool call that it may not make")
            case "error":
                # A rate limit arrives as the server's bare words; other errors name their status.
                is_rate_limit = "http_status" not in event["message"]
                yield faults.classify(event["message"], retried=is_rate_limit)

    def read_stderr(self, line: str) -> Iterator[Event]:
        if "not found locally" in line:
            yield Fault("stale", line.partition(",")[0])

    def diagnose(self, status: int, stderr: str) -> Fault | None:
        return faults.recognise(stderr)


def _counts_by_model(usage: dict[str, Any]) -> tuple[TokenCount, ...]:
    counts = []
    for model, used in usage.items():
        count = TokenCount(
            input=used.get("inputTokens", 0),
            output=used.get("outputTokens", 0),
            cache_read=used.get("cacheReadInputTokens", 0),
            cache_write=used.get("cacheCreationInputTokens", 0),
            model=model,
        )
        counts.append(count)
    return tuple(counts)


def _read_only(argv: list[str]) -> list[str]:
    """The command with only the tools that read, whatever the user's flags allow."""
    argv = flags.without(argv, *_APPROVE_FLAGS, "--no-subagents", values=0)
    granting = ("--permission-mode", "--tools", "--allow", "--allowedTools", "--agent")
    argv = flags.without(argv, *granting)
    argv += ["--tools", "read_file,grep,list_dir", "--no-subagents"]
    argv += ["--permission-mode", "dontAsk"]
    return argv

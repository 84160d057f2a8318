"""OpenCode."""

import json
import os
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from porch.errors import PorchError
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
    TokenCount,
    Using,
)
from porch.harness.events import action, json_lines
from porch.harness.markers import MARKERS
from porch.harness.servers import Servers

_CONFIG_VARIABLE = "OPENCODE_CONFIG_CONTENT"
"""Holds settings as JSON, for one launch."""
# `small=false` leaves out calls of the small model, on which the turn does not depend.
# The atomic groups keep a long line from being searched again for each repeat of these words.
_FAILED_CALL = r'(?>.*?message="stream error")(?>.*? small=false )(?>.*?error\.error)[^\s=]*=(.*)'
_MAIN_CALL = (
    r"\S+ level=INFO \S+ message=stream providerID=([!-~]{1,99}) modelID=([!-~]{1,99}) "
    r"\S+ small=false \S+ mode=(?!subagent)"
)
_READING_PERMISSIONS = ("read", "grep", "glob", "list", "external_directory")
_REVIEWER_AGENT = "porch-reviewer"
_STALE_CONVERSATION = "Session not found"
_FOOTPRINT = Footprint(
    config=".config/opencode",
    logins=(".local/share/opencode/auth.json",),
    left_out=("node_modules", "bun.lock", "package-lock.json"),
    skills=".config/opencode/skills",
    commands=".config/opencode/commands",
    variables=(
        "OPENCODE_DISABLE_*",
        "OPENCODE_API_KEY",
        "ANTHROPIC_API_KEY",
        "OPENAI_API_KEY",
        "OPENROUTER_API_KEY",
    ),
    package=Package("opencode-ai", "opencode-linux-{cpu}", "bin/opencode"),
    # Its own service and its list of models, and the providers whose keys are in `variables`.
    hosts=(
        "opencode.ai",
        "models.opencode.ai",
        "api.anthropic.com",
        "api.openai.com",
        "openrouter.ai",
    ),
    url_settings=("provider.*.options.baseURL",),
    # It installs the package that plug-ins build on, whether or not there are any.
    unneeded_hosts=("registry.npmjs.org",),
)


class OpenCode:
    name = "opencode"
    capabilities = Capabilities(
        role="append",
        read_only=True,
        resume=True,
        interactive=True,
        tokens=True,
        cost=True,
        skills_folder=".agents/skills",
        version_args=("--version",),
        footprint=_FOOTPRINT,
    )
    login_remedy = "Run `opencode auth login`."
    markers = MARKERS["opencode"]

    def launch(self, request: Request) -> Launch:
        # porch chooses the conversation. The latest one may be anybody's.
        argv = flags.without(request.command, "--continue", "-c", values=0)
        config = _inherited_config()
        config["instructions"].append(str(request.role_file))
        if request.prompt_file:
            argv = _with_run_command(argv)

        if request.role == "reviewer":
            # An agent's own permissions beat all others, so the reviewer is an agent of its own.
            permission = {"*": "deny"} | dict.fromkeys(_READING_PERMISSIONS, "allow")
            reviewer = {"mode": "primary", "permission": permission}
            config["agent"] = config.get("agent", {}) | {_REVIEWER_AGENT: reviewer}
            argv = flags.without(argv, "--auto", values=0)
            argv = flags.without(argv, "--agent")
            argv += ["--agent", _REVIEWER_AGENT]
        elif request.prompt_file and not flags.has(argv, "--auto"):
            argv.append("--auto")
        argv += flags.default(argv, request.model, "--model", "-m")
        if request.resume:
            argv += ["--session", request.resume]

        if request.prompt_file:
            argv = flags.without(argv, "--format", "--dir")
            argv += ["--format", "json", "--dir", str(request.cwd)]
            # A title saves a model call.
            argv += flags.default(argv, f"porch {request.role}", "--title")
            # The log is the only place where retries and the model show.
            argv.append("--print-logs")
            argv += flags.default(argv, "INFO", "--log-level")
        elif request.opening:
            argv.append(f"--prompt={request.opening}")
        return Launch(argv, {_CONFIG_VARIABLE: json.dumps(config)}, conversation=request.resume)

    def with_servers(self, launch: Launch, servers: Servers, folder: Path) -> Launch:
        entries: dict[str, Any] = {}
        for name, server in servers.items():
            if server.url:
                entries[name] = {"type": "remote", "url": server.url, "headers": server.headers}
            else:
                command = [server.command, *server.args]
                entries[name] = {"type": "local", "command": command, "environment": server.env}

        config = json.loads(launch.env.get(_CONFIG_VARIABLE, "{}"))
        # A server of the same name in the user's own settings wins.
        config["mcp"] = entries | config.get("mcp", {})
        return replace(launch, env={**launch.env, _CONFIG_VARIABLE: json.dumps(config)})

    @json_lines
    def read(self, event: dict[str, Any]) -> Iterator[Event]:
        match event["type"], event.get("part"):
            case "step_start", _:
                yield Started(event["sessionID"])
            case "tool_use", {"tool": tool, "state": state}:
                yield action(tool, state.get("input"))
            case "text", {"text": text}:
                yield Said(text)
            case "step_finish", {"tokens": tokens, "cost": cost}:
                count = TokenCount(
                    input=tokens["input"],
                    output=tokens["output"] + tokens["reasoning"],
                    cache_read=tokens["cache"].get("read", 0),
                    cache_write=tokens["cache"].get("write", 0),
                )
                # A model with no known price costs 0.
                yield Spent("step", count.total, cost or None, (count,))
            case "error", _:
                yield _fault(event["error"])

    def read_stderr(self, line: str) -> Iterator[Event]:
        call = re.match(_MAIN_CALL, line)
        if call:
            yield Using(f"{call[1]}/{call[2]}")
        if "stream error" not in line:
            return
        failure = re.match(_FAILED_CALL, line)
        if failure:
            yield Retrying(faults.classify(failure[1].strip('"'), retried=True))

    def diagnose(self, status: int, stderr: str) -> Fault | None:
        # The rest of the log would bury the cause, and it quotes the agent's commands.
        errors = "\n".join(line for line in stderr.split("\n") if " level=INFO " not in line)
        if _STALE_CONVERSATION in errors:
            return Fault("stale", _STALE_CONVERSATION)
        return Fault("crash", f"opencode exited with status {status}: {errors[-1000:]}")


def _with_run_command(argv: list[str]) -> list[str]:
    """The command with `run`, OpenCode's unattended mode."""
    if "run" in argv:
        return argv
    # It goes before the flags, since one that has no value would swallow the word.
    for index, word in enumerate(argv):
        if word.startswith("--"):
            return [*argv[:index], "run", *argv[index:]]
    return [*argv, "run"]


def _fault(error: dict[str, Any]) -> Fault:
    data = error.get("data", {})
    message = data.get("message") or error["name"]
    if error["name"] == "ProviderAuthError":
        return Fault("login", message)
    return faults.classify(message, data.get("statusCode"), retried=data.get("isRetryable", False))


def _inherited_config() -> dict[str, Any]:
    """The user's own inline configuration, always with a list of `instructions`."""
    # If an agent started porch, that agent's role is among the instructions.
    outer_role = os.environ.get("PORCH_ROLE_FILE")
    try:
        config = dict(json.loads(os.environ.get(_CONFIG_VARIABLE) or "{}"))
        instructions = config.get("instructions", ())
        config["instructions"] = [path for path in instructions if path != outer_role]
    except (ValueError, TypeError):
        raise PorchError(
            f"{_CONFIG_VARIABLE} is not a JSON object.", "Correct it or unset it."
        ) from None
    return config

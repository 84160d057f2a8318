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
)
from porch.harness.events import action, json_lines
from porch.harness.servers import Servers

_CONFIG = "OPENCODE_CONFIG_CONTENT"
_FAILED_CALL = re.compile(r'message="stream error".* small=false .*?error\.error\S*?=(.*)')
_READING = ("read", "grep", "glob", "list", "external_directory")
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
    markers = ("OPENCODE", "OPENCODE_PID", "AGENT")

    def launch(self, request: Request) -> Launch:
        argv = flags.without(request.command, "--continue", "-c", values=0)
        config = _inherited_config()
        config["instructions"] = [*config.get("instructions", ()), str(request.role_file)]
        if request.prompt_file and "run" not in argv:
            # Between the executable and `run`, a flag without a value would swallow the word.
            first_flag = next(
                (i for i, word in enumerate(argv) if word.startswith("--")), len(argv)
            )
            argv.insert(first_flag, "run")
        if request.role == "reviewer":
            # An agent's own permissions beat all others, so the reviewer is an agent of its own.
            permission = {"*": "deny"} | dict.fromkeys(_READING, "allow")
            reviewer = {"porch-reviewer": {"mode": "primary", "permission": permission}}
            config["agent"] = config.get("agent", {}) | reviewer
            argv = flags.without(flags.without(argv, "--auto", values=0), "--agent")
            argv += ["--agent", "porch-reviewer"]
        elif request.prompt_file and not flags.has(argv, "--auto"):
            argv.append("--auto")
        argv += flags.default(argv, request.model, "--model", "-m")
        argv += ["--session", request.resume] if request.resume else []
        if request.prompt_file:
            argv = flags.without(argv, "--format", "--dir")
            argv += ["--format", "json", "--dir", str(request.cwd)]
            # A title saves a model call. The log is the only place where retries show.
            argv += flags.default(argv, f"porch {request.role}", "--title")
            argv += ["--print-logs", *flags.default(argv, "ERROR", "--log-level")]
        elif request.opening:
            argv.append(f"--prompt={request.opening}")
        return Launch(argv, {_CONFIG: json.dumps(config)}, conversation=request.resume)

    def with_servers(self, launch: Launch, servers: Servers, folder: Path) -> Launch:
        config = json.loads(launch.env.get(_CONFIG, "{}"))
        ours = {
            name: {"type": "remote", "url": it.url, "headers": it.headers}
            if it.url
            else {"type": "local", "command": [it.command, *it.args], "environment": it.env}
            for name, it in servers.items()
        }
        config["mcp"] = ours | config.get("mcp", {})
        return replace(launch, env={**launch.env, _CONFIG: json.dumps(config)})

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
                counts = [
                    tokens["input"],
                    tokens["output"],
                    tokens["reasoning"],
                    *tokens["cache"].values(),
                ]
                # A model with no known price costs 0.
                yield Spent("step", sum(counts), cost or None)
            case "error", _:
                error = event["error"]
                data = error.get("data", {})
                message = data.get("message") or error["name"]
                if error["name"] == "ProviderAuthError":
                    yield Fault("login", message)
                else:
                    yield faults.classify(
                        message, data.get("statusCode"), retried=data.get("isRetryable")
                    )

    def read_stderr(self, line: str) -> Iterator[Event]:
        if failure := _FAILED_CALL.search(line):
            yield Retrying(faults.classify(failure[1].strip('"'), retried=True))

    def diagnose(self, status: int, stderr: str) -> Fault | None:
        return Fault("stale", "Session not found") if "Session not found" in stderr else None


def _inherited_config() -> dict[str, Any]:
    """The user's own inline configuration, less the role of an agent that porch was started from."""
    try:
        config = dict(json.loads(os.environ.get(_CONFIG) or "{}"))
        outer_role = os.environ.get("PORCH_ROLE_FILE")
        return config | {
            "instructions": [path for path in config.get("instructions", ()) if path != outer_role]
        }
    except (ValueError, TypeError):
        raise PorchError(f"{_CONFIG} is not a JSON object.", "Correct it or unset it.") from None

"""Google's Gemini CLI."""

import json
import math
import uuid
from collections.abc import Iterator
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
    )
    login_remedy = "Run `gemini` and sign in with /auth, or set GEMINI_API_KEY."
    markers = MARKERS["gemini"]
    # An extension is a file of porch's own. A server of the same name in the user's settings wins.
    servers_file = "extensions/porch/gemini-extension.json"

    def launch(self, request: Request) -> Launch:
        argv = list(request.command)
        env = {}
        files = {}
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
            if request.opening:
                argv.append(f"--prompt-interactive={request.opening}")
        return Launch(argv, env, files, conversation)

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
                yield Spent("turn", event.get("stats", {}).get("total_tokens"))
                if event["status"] != "success":
                    # An unknown error is left to `diagnose`, which also has the exit status.
                    fault = faults.recognise(event["error"]["message"])
                    if fault:
                        yield fault

    def read_stderr(self, line: str) -> Iterator[Event]:
        if line.startswith("Attempt ") and " failed" in line:
            yield Retrying(faults.classify(line, retried=True))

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


def _only_with_policy(argv: list[str], policy_file: Path) -> list[str]:
    """The command with this policy in place of all that the user's flags allow."""
    argv = flags.without(argv, *_YOLO_FLAGS, values=0)
    granting = ("--approval-mode", "--allowed-tools", "--policy", "--admin-policy")
    argv = flags.without(argv, *granting, values=math.inf)
    return [*argv, "--policy", str(policy_file), "--approval-mode", "default"]

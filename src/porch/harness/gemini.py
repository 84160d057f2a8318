"""Google's Gemini CLI."""

import json
import math
import uuid
from collections.abc import Iterator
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

_CONTEXT_NAMES = ["AGENTS.md", "GEMINI.md"]
_YOLO = ("--yolo", "-y")
# Denying only the writing tools is not enough: leaving plan mode turns approval off altogether.
_READ_ONLY = """\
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
_FOOTPRINT = Footprint(
    config=".gemini",
    logins=(".gemini/oauth_creds.json", ".gemini/google_accounts.json"),
    left_out=("tmp", "history", "projects.json*", "antigravity*"),
    skills=".gemini/skills",
    commands=".gemini/commands",
    commands_in_toml=True,
    variables=("GEMINI_API_KEY", "GEMINI_MODEL", "GOOGLE_API_KEY", "GOOGLE_GE*", "GOOGLE_CLOUD_*"),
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
    markers = ("GEMINI_CLI", "GEMINI_CLI_IN_SHELL")
    # An extension is a file of porch's own, and yields to a server of the same name in the user's settings.
    servers_file = "extensions/porch/gemini-extension.json"

    def launch(self, request: Request) -> Launch:
        argv, env, files = list(request.command), {}, {}
        if request.role == "reviewer":
            argv = flags.without(argv, *_YOLO, values=0)
            granting = ("--approval-mode", "--allowed-tools", "--policy", "--admin-policy")
            argv = flags.without(argv, *granting, values=math.inf)
            files[request.folder / "read-only.toml"] = _READ_ONLY
            argv += [
                "--policy",
                str(request.folder / "read-only.toml"),
                "--approval-mode",
                "default",
            ]
        elif request.prompt_file and not flags.has(argv, *_YOLO):
            argv += flags.default(argv, "yolo", "--approval-mode")
        argv += flags.default(argv, request.model, "--model", "-m")
        conversation = request.resume or str(uuid.uuid4())
        argv += ["--resume" if request.resume else "--session-id", conversation]
        if request.prompt_file:
            argv = [*flags.without(argv, "--output-format", "-o"), "--output-format", "stream-json"]
            # --skip-trust would run too, but ignore the project's settings.
            env["GEMINI_CLI_TRUST_WORKSPACE"] = "true"
        else:
            # The system prompt can only be replaced, so the role comes as context. The user's settings
            # decide which of the two names is read.
            files |= {request.folder / "role" / name: request.role_text for name in _CONTEXT_NAMES}
            argv += ["--include-directories", str(request.folder / "role")]
            argv += [f"--prompt-interactive={request.opening}"] if request.opening else []
        return Launch(argv, env, files, conversation)

    def servers_text(self, text: str, servers: Servers) -> str:
        return (
            json.dumps({"name": "porch", "version": "1.0.0", **as_json(servers)}) if servers else ""
        )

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
                # An API's error may not name its status, which the exit status then gives.
                if event["status"] != "success" and (
                    fault := faults.recognise(event["error"]["message"])
                ):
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
        http = next((code for code in (401, 429, 500, 502, 503, 504) if code % 256 == status), None)
        return faults.recognise(stderr, http)

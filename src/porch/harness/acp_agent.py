"""Any agent that speaks the Agent Client Protocol. `acp_bridge` makes it a command like the others."""

import importlib.util
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from porch.config.model import HarnessSetting
from porch.errors import NotInstalled
from porch.harness import faults
from porch.harness.base import Capabilities, Event, Fault, Launch, Request, Said, Spent, Started
from porch.harness.custom import role_injection, servers_in_file
from porch.harness.events import action, json_lines
from porch.harness.servers import Servers


@dataclass(frozen=True)
class AcpAgent:
    name: str
    setting: HarnessSetting
    login_remedy: str = "Sign in with the agent's own command."
    markers: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if not importlib.util.find_spec("acp"):
            raise NotInstalled(
                f"The harness {self.name} speaks ACP, which needs the package agent-client-protocol.",
                "Install porch with its `acp` extra.",
            )

    @property
    def capabilities(self) -> Capabilities:
        # Not read-only: a reviewer's requests are refused, but an agent is free not to ask.
        takes_role = self.setting.role_args or self.setting.role_env
        return Capabilities(role="append" if takes_role else "prompt", resume=True)

    def launch(self, request: Request) -> Launch:
        agent = role_injection(self.setting, request)
        # -P keeps the worktree's modules from shadowing the bridge's.
        argv = [sys.executable, "-P", "-m", "porch.harness.acp_bridge"]
        argv += ["--read-only"] if request.role == "reviewer" else []
        argv += [f"--resume={request.resume}"] if request.resume else []
        argv += [f"--model={request.model}"] if request.model else []
        return Launch([*argv, "--", *agent.argv], agent.env)

    def with_servers(self, launch: Launch, servers: Servers, folder: Path) -> Launch:
        return servers_in_file(launch, servers, folder)

    @json_lines
    def read(self, event: dict[str, Any]) -> Iterator[Event]:
        match event:
            case {"session": session}:
                yield Started(session)
            case {"tool": title}:
                yield action(title)
            case {"text": text}:
                yield Said(text, partial=True)
            case {"tokens": tokens}:
                yield Spent("turn", tokens=tokens)
            case {"usd": usd}:
                yield Spent("conversation", usd=usd)
            case {"fault": kind, "message": message}:
                yield Fault(kind, message)
            case {"error": message, "code": code}:
                yield faults.classify(message, code if 400 <= code < 600 else None)

    def diagnose(self, status: int, stderr: str) -> Fault | None:
        return None

"""Any agent that speaks the Agent Client Protocol (ACP).

`acp_bridge` talks to it, so that the launcher can start it like any other command.
"""

import importlib.util
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from porch.config.model import HarnessSetting
from porch.errors import NotInstalled
from porch.harness import faults
from porch.harness.base import Capabilities, Event, Fault, Launch, Request, Said, Spent, Started
from porch.harness.custom import launch_with_role, role_delivery, with_servers_file
from porch.harness.events import action, json_lines
from porch.harness.servers import Servers


class AcpAgent:
    login_remedy = "Sign in with the agent's own command."
    markers: tuple[str, ...] = ()

    def __init__(self, name: str, setting: HarnessSetting) -> None:
        # Only the bridge imports the package, and it would fail in the middle of a turn.
        if not importlib.util.find_spec("acp"):
            raise NotInstalled(
                f"The harness {name} speaks ACP, which needs the package agent-client-protocol.",
                "Install porch with its `acp` extra.",
            )
        self.name = name
        self.setting = setting
        # Not read-only: a reviewer's requests are refused, but an agent is free not to ask.
        self.capabilities = Capabilities(role=role_delivery(setting), resume=True)

    def launch(self, request: Request) -> Launch:
        # -P keeps the worktree's modules from shadowing the bridge's.
        bridge = [sys.executable, "-P", "-m", "porch.harness.acp_bridge"]
        if request.role == "reviewer":
            bridge.append("--read-only")
        if request.resume:
            bridge.append(f"--resume={request.resume}")
        if request.model:
            bridge.append(f"--model={request.model}")
        agent = launch_with_role(self.setting, request)
        return Launch([*bridge, "--", *agent.argv], agent.env)

    def with_servers(self, launch: Launch, servers: Servers, folder: Path) -> Launch:
        return with_servers_file(launch, servers, folder)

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
                # Some agents pass on an HTTP status. JSON-RPC's own codes are negative.
                if 400 <= code < 600:
                    yield faults.classify(message, code)
                else:
                    yield faults.classify(message)

    def diagnose(self, status: int, stderr: str) -> Fault | None:
        return None

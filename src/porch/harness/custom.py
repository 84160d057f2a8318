"""Any command as a harness: the prompt on stdin, the reply on stdout, exit 0 when the turn ends."""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from porch.config.model import HarnessSetting
from porch.harness.base import Capabilities, Event, Fault, Launch, Request, Said
from porch.harness.servers import Servers, as_json

SERVERS_VARIABLE = "PORCH_MCP_FILE"


@dataclass(frozen=True)
class Custom:
    name: str
    setting: HarnessSetting
    login_remedy: str = ""
    markers: tuple[str, ...] = ()

    @property
    def capabilities(self) -> Capabilities:
        takes_role = self.setting.role_args or self.setting.role_env
        return Capabilities(role="append" if takes_role else "prompt", interactive=True)

    def launch(self, request: Request) -> Launch:
        return role_injection(self.setting, request)

    def with_servers(self, launch: Launch, servers: Servers, folder: Path) -> Launch:
        return servers_in_file(launch, servers, folder)

    def read(self, line: str) -> Iterable[Event]:
        return [Said(line + "\n", partial=True)]

    def diagnose(self, status: int, stderr: str) -> Fault | None:
        return None


def servers_in_file(launch: Launch, servers: Servers, folder: Path) -> Launch:
    file = folder / "mcp.json"
    files = {**launch.files, file: json.dumps(as_json(servers))}
    return replace(launch, env={**launch.env, SERVERS_VARIABLE: str(file)}, files=files)


def role_injection(setting: HarnessSetting, request: Request) -> Launch:
    """The command with `roleArgs` and `roleEnv` filled in, in one pass so that a role's text stays text."""
    values = {"FILE": str(request.role_file), "CONTENT": request.role_text}

    def fill(text: str) -> str:
        return re.sub(r"\$\{ROLE_(FILE|CONTENT)\}", lambda match: values[match[1]], text)

    return Launch(
        [*request.command, *map(fill, setting.role_args)],
        {name: fill(value) for name, value in setting.role_env.items()},
    )

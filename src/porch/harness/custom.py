"""Any command as a harness: the prompt on stdin, the reply on stdout, exit 0 when the turn ends."""

import json
import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Literal

from porch.config.model import HarnessSetting
from porch.harness.base import Capabilities, Event, Fault, Launch, Request, Said
from porch.harness.environment import SERVERS_VARIABLE
from porch.harness.servers import Servers, as_json


class Custom:
    login_remedy = ""
    markers: tuple[str, ...] = ()

    def __init__(self, name: str, setting: HarnessSetting) -> None:
        self.name = name
        self.setting = setting
        self.capabilities = Capabilities(role=role_delivery(setting), interactive=True)

    def launch(self, request: Request) -> Launch:
        return launch_with_role(self.setting, request)

    def with_servers(self, launch: Launch, servers: Servers, folder: Path) -> Launch:
        return with_servers_file(launch, servers, folder)

    def read(self, line: str) -> Iterable[Event]:
        return [Said(line + "\n", partial=True)]

    def diagnose(self, status: int, stderr: str) -> Fault | None:
        return None


def role_delivery(setting: HarnessSetting) -> Literal["append", "prompt"]:
    """How the role reaches a configured command: as `Capabilities.role` puts it."""
    if setting.role_args or setting.role_env:
        return "append"
    return "prompt"


def launch_with_role(setting: HarnessSetting, request: Request) -> Launch:
    """The command, with `${ROLE_FILE}` and `${ROLE_CONTENT}` filled in `roleArgs` and `roleEnv`."""
    values = {"FILE": str(request.role_file), "CONTENT": request.role_text}

    def fill(text: str) -> str:
        # In one pass, so that a placeholder in the role's own text stays text.
        return re.sub(r"\$\{ROLE_(FILE|CONTENT)\}", lambda match: values[match[1]], text)

    role_args = [fill(argument) for argument in setting.role_args]
    role_env = {name: fill(value) for name, value in setting.role_env.items()}
    return Launch([*request.command, *role_args], role_env)


def with_servers_file(launch: Launch, servers: Servers, folder: Path) -> Launch:
    """The launch with a file that lists the MCP servers, and a variable that names the file."""
    file = folder / "mcp.json"
    files = {**launch.files, file: json.dumps(as_json(servers))}
    env = {**launch.env, SERVERS_VARIABLE: str(file)}
    return replace(launch, env=env, files=files)

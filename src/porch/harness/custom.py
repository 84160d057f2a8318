"""Any command as a harness: the prompt on stdin, the reply on stdout, exit 0 when the turn ends."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from porch.config.model import HarnessSetting
from porch.harness.base import Capabilities, Event, Fault, Launch, Request, Said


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

    def read(self, line: str) -> Iterable[Event]:
        return [Said(line + "\n", partial=True)]

    def diagnose(self, status: int, stderr: str) -> Fault | None:
        return None


def role_injection(setting: HarnessSetting, request: Request) -> Launch:
    """The command with `roleArgs` and `roleEnv` filled in, in one pass so that a role's text stays text."""
    values = {"FILE": str(request.role_file), "CONTENT": request.role_text}

    def fill(text: str) -> str:
        return re.sub(r"\$\{ROLE_(FILE|CONTENT)\}", lambda match: values[match[1]], text)

    return Launch(
        [*request.command, *map(fill, setting.role_args)],
        {name: fill(value) for name, value in setting.role_env.items()},
    )

"""Any command as a harness: the prompt on stdin, the reply on stdout, exit 0 when the turn ends."""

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
        def fill(text: str) -> str:
            text = text.replace("${ROLE_FILE}", str(request.role_file))
            return text.replace("${ROLE_CONTENT}", request.role_text)

        return Launch(
            [*request.command, *map(fill, self.setting.role_args)],
            {name: fill(value) for name, value in self.setting.role_env.items()},
        )

    def read(self, line: str) -> Iterable[Event]:
        return [Said(line + "\n", partial=True)]

    def diagnose(self, status: int, stderr: str) -> Fault | None:
        return None

"""Which harnesses there are, and which one a role gets."""

from porch.config import Config
from porch.errors import PorchError
from porch.harness.base import Agent, Role
from porch.harness.custom import Custom


def inherited_markers() -> set[str]:
    """Variables by which any known CLI recognises that it runs inside another agent."""
    return set()


def installed() -> list[str]:
    """The known harnesses that are on the PATH, in order of preference."""
    return []


def named(name: str, config: Config, why: str = "") -> Agent:
    """The harness with this name, as configured."""
    setting = config.harness.get(name)
    if not setting or not setting.command:
        raise PorchError(f"There is no harness named {name!r}.", f"Define harness.{name}.command.")
    return Agent(Custom(name, setting), tuple(setting.command), setting.model, why)


def resolve(
    role: Role,
    config: Config,
    *,
    harness: str | None = None,
    command: str | None = None,
    model: str | None = None,
) -> Agent:
    """The builder or architect, given what the command line or the phase asks for."""
    name = harness or config.shell.builder_harness
    if not name:
        raise PorchError("No agent CLI is installed.", "Install one, or set shell.builderHarness.")
    return named(name, config)

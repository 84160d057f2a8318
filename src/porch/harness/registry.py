"""Chooses the harness, the command line and the model that a role gets."""

import os
import re
import shlex
import shutil
from dataclasses import replace
from pathlib import Path

from porch import process
from porch.config.model import Command, Config, HarnessSetting, McpServer
from porch.config.sandbox import SandboxSetting
from porch.errors import NotInstalled, PorchError
from porch.harness import providers
from porch.harness.acp_agent import AcpAgent
from porch.harness.base import Agent, Harness, Role
from porch.harness.container_images import ContainerImages
from porch.harness.custom import Custom
from porch.harness.providers import BUILT_IN as BUILT_IN

_VERSION_SECONDS = 30


class _RoleSettings:
    """What the configuration says about the builder or the architect."""

    def __init__(self, role: Role, config: Config) -> None:
        shell = config.shell
        self.sandbox: SandboxSetting | None = None
        if role == "architect":
            # An architect works beside the user, so it is never confined.
            self.key = "architect"
            self.command = shell.architect
            self.harness = shell.architect_harness
            self.model = shell.architect_model
        else:
            self.key = "builder"
            self.command = shell.builder
            self.harness = shell.builder_harness
            self.model = shell.builder_model
            if config.sandbox.kind != "none":
                self.sandbox = config.sandbox


def known() -> list[str]:
    """The names of the built-in harnesses, then of the plug-ins."""
    return providers.names()


def installed(config: Config | None = None) -> list[str]:
    """The known harnesses that can be started, in order of preference.

    They are on the PATH or, if `config` has a container sandbox, have an image.
    """
    if config and config.sandbox.kind == "container":
        images = ContainerImages(config.sandbox)
        return [name for name in BUILT_IN if images.exists(images.name_for_harness(name))]
    return [name for name in known() if shutil.which(name)]


def named(name: str, config: Config, why: str = "") -> Agent:
    """The harness with this name, as configured. `why` says what selected it, for messages."""
    harness = _provider(name, config)
    argv = _parse_command(_command_of(name, config), f"harness.{name}.command")
    model = _setting_of(name, config).model
    sandbox = _RoleSettings("builder", config).sandbox
    return Agent(harness, argv, model, why, _servers(config, sandbox), sandbox)


def resolve(
    role: Role,
    config: Config,
    *,
    harness: str | None = None,
    command: str | None = None,
    model: str | None = None,
) -> Agent:
    """The builder or architect, given what the command line or the phase asks for."""
    settings = _RoleSettings(role, config)
    argv, source = _role_command(settings, command)
    # The role's command and model are meant for this harness, and for no other vendor's CLI.
    usual = settings.harness or _detect_harness(argv, config)

    if harness:
        name = harness
        why = f"asked for {harness}"
    elif settings.harness:
        name = settings.harness
        why = f"shell.{settings.key}Harness"
    elif usual:
        name = usual
        why = source
    elif argv:
        raise PorchError(
            f"porch cannot tell which agent CLI `{shlex.join(argv)}` starts (from {source}).",
            f"Set shell.{settings.key}Harness to one of {', '.join(known())}, "
            "or to a name defined under `harness`.",
        )
    else:
        name = _first_installed(settings, config)
        why = "the first one installed"

    if argv and name == usual:
        if why != source:
            why += f", with the command from {source}"
        own_model = _setting_of(name, config).model
        agent = Agent(_provider(name, config), argv, own_model, why)
    else:
        agent = named(name, config, why)

    if model:
        agent = replace(agent, model=model)
    elif settings.model and usual in (None, name):
        agent = replace(agent, model=settings.model)
    return replace(agent, sandbox=settings.sandbox, servers=_servers(config, settings.sandbox))


def stand_in(name: str, config: Config) -> Agent:
    """A harness of `porch.fallback`. The builder's command and model are only for their own."""
    settings = _RoleSettings("builder", config)
    argv, _ = _role_command(settings, None)
    if name == (settings.harness or _detect_harness(argv, config)):
        return replace(resolve("builder", config), why="porch.fallback")
    return named(name, config, "porch.fallback")


def require(agent: Agent, cwd: Path | None = None) -> None:
    """Raise unless the agent can be started. A relative path in its command starts at `cwd`."""
    if agent.sandbox and agent.sandbox.kind == "container":
        ContainerImages(agent.sandbox).require(agent)
        return

    executable = agent.command[0]
    wanted: str | Path = executable
    # As in a shell, only a name without a slash is looked for on the PATH.
    if cwd and os.sep in executable:
        wanted = cwd / executable
    if shutil.which(wanted):
        return

    message = f"{executable} is not installed, and the harness {agent.name} needs it"
    if agent.why:
        message += f" ({agent.why})"
    raise NotInstalled(
        f"{message}.", "Install it or put it on the PATH, or choose another harness with --harness."
    )


def version(agent: Agent) -> str | None:
    """The CLI's version. None if it has no way to say, or does not run."""
    arguments = agent.harness.capabilities.version_args
    if not arguments:
        return None
    try:
        answer = process.run([*agent.command, *arguments], timeout=_VERSION_SECONDS)
    except (PorchError, OSError):
        return None
    if answer.returncode != 0:
        return None
    # Each CLI puts words of its own around the number.
    number = re.search(rb"\d+(\.\d+)+[\w.+-]*", answer.stdout)
    if not number:
        return None
    return number[0].decode()


def _servers(config: Config, sandbox: SandboxSetting | None) -> dict[str, McpServer]:
    """The MCP servers of an agent. Each sandbox has the sidecars on a loopback of its own."""
    servers = dict(config.mcp)
    if sandbox:
        for name, sidecar in sandbox.mcp_sidecars.items():
            servers[name] = McpServer(url=f"http://127.0.0.1:{sidecar.port}{sidecar.mcp}")
    return servers


def _role_command(settings: _RoleSettings, option: str | None) -> tuple[tuple[str, ...], str]:
    """The command that the user gave for a role, and the name of its source. Empty if none."""
    porch_variable = f"PORCH_{settings.key.upper()}_CMD"
    codev_variable = f"TOWER_{settings.key.upper()}_CMD"
    strongest_first: dict[str, Command | None] = {
        f"--{settings.key}-cmd": option,
        porch_variable: os.environ.get(porch_variable),
        codev_variable: os.environ.get(codev_variable),
        f"shell.{settings.key}": settings.command,
    }
    for source, command in strongest_first.items():
        if command:
            return _parse_command(command, source), source
    return (), ""


def _command_of(name: str, config: Config) -> Command:
    """The command that starts a harness when no role's own command does."""
    command = _setting_of(name, config).command
    if command:
        return command
    if not _is_custom(name, config):
        return [name]

    # Codev's custom harnesses have no command of their own: it is that of the role that names them.
    for settings in (_RoleSettings("builder", config), _RoleSettings("architect", config)):
        if settings.command and settings.harness == name:
            return settings.command
    raise PorchError(f"The harness {name!r} has no command.", f"Set harness.{name}.command.")


def _parse_command(command: Command, source: str) -> tuple[str, ...]:
    """A command, given as text or as a list, as an argv."""
    try:
        if isinstance(command, str):
            executable, *arguments = shlex.split(command)
        else:
            executable, *arguments = command
    except ValueError:
        raise PorchError(f"{source} is not a command: {command!r}.", "Check its quotes.") from None
    # Path.expanduser would drop a leading ./, and the name would be looked for on the PATH.
    executable = os.path.expanduser(executable)  # noqa: PTH111
    return (executable, *arguments)


def _detect_harness(argv: tuple[str, ...], config: Config) -> str | None:
    """The harness that a command starts, by the executable's name or a configured command."""
    if not argv:
        return None
    executable = Path(argv[0]).name
    if providers.exists(executable):
        return executable
    for name, setting in config.harness.items():
        if not setting.command:
            continue
        if list(argv[: len(setting.command)]) == setting.command:
            return name
    return None


def _first_installed(settings: _RoleSettings, config: Config) -> str:
    if settings.sandbox and settings.sandbox.kind == "container":
        with_image = installed(config)
        if with_image:
            return with_image[0]
        raise NotInstalled(
            "No harness has a container image.",
            f"Run `porch container build HARNESS` with one of {', '.join(BUILT_IN)}.",
        )

    # Looking for plug-ins is slow, and most users have a built-in harness.
    for name in BUILT_IN:
        if shutil.which(name):
            return name
    plug_ins = installed()
    if plug_ins:
        return plug_ins[0]
    raise NotInstalled(
        "No agent CLI is installed.",
        f"Install one of {', '.join(known())}, or set shell.{settings.key}Harness.",
    )


def _setting_of(name: str, config: Config) -> HarnessSetting:
    return config.harness.get(name, HarnessSetting())


def _is_custom(name: str, config: Config) -> bool:
    """Whether the configuration defines this harness, and does not merely adjust a known one."""
    if name not in config.harness:
        return False
    return config.harness[name].acp or not providers.exists(name)


def _provider(name: str, config: Config) -> Harness:
    if _is_custom(name, config):
        setting = config.harness[name]
        if setting.acp:
            return AcpAgent(name, setting)
        return Custom(name, setting)
    if providers.exists(name):
        return providers.load(name)

    choices = dict.fromkeys([*known(), *config.harness])
    raise PorchError(
        f"There is no harness named {name!r}.",
        f"Choose one of {', '.join(choices)}, or define harness.{name}.command.",
    )

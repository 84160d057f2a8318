"""Which harnesses there are, and which one a role gets."""

import os
import re
import shlex
import shutil
from dataclasses import replace
from pathlib import Path

from porch import process
from porch.config.model import Command, Config, HarnessSetting, SandboxSetting
from porch.errors import NotInstalled, PorchError
from porch.harness import providers
from porch.harness.acp_agent import AcpAgent
from porch.harness.base import Agent, Harness, Role
from porch.harness.custom import Custom
from porch.harness.providers import BUILT_IN as BUILT_IN


def known() -> list[str]:
    """The names of the built-in harnesses, then of the plug-ins."""
    return providers.names()


def installed(config: Config | None = None) -> list[str]:
    """The known harnesses that are on the PATH, in order of preference; or, if `config` says so, in an image."""
    if config and config.sandbox.kind == "container":
        from porch.sandbox.container import Container

        return Container(config.sandbox).built(list(BUILT_IN))
    return [name for name in known() if shutil.which(name)]


def named(name: str, config: Config, why: str = "") -> Agent:
    """The harness with this name, as configured."""
    setting = config.harness.get(name, HarnessSetting())
    harness = _harness(name, config)
    # Codev's custom harnesses have no command of their own: it is the shell key's.
    shell = [_choice(role, config) for role in ("builder", "architect")]
    selected = (command for command, explicit in shell if command and explicit == name)
    command = setting.command or (_custom(name, config) and next(selected, None))
    if not command and _custom(name, config):
        raise PorchError(f"The harness {name!r} has no command.", f"Set harness.{name}.command.")
    argv = _argv(command or [name], f"harness.{name}.command")
    return Agent(harness, argv, setting.model, why, config.mcp, _sandbox("builder", config))


def resolve(
    role: Role,
    config: Config,
    *,
    harness: str | None = None,
    command: str | None = None,
    model: str | None = None,
) -> Agent:
    """The builder or architect, given what the command line or the phase asks for."""
    key = "architect" if role == "architect" else "builder"
    configured, explicit = _choice(key, config)
    sources: dict[str, Command | None] = {
        f"--{key}-cmd": command,
        **{
            name: os.environ.get(name)
            for name in (f"PORCH_{key.upper()}_CMD", f"TOWER_{key.upper()}_CMD")
        },
        f"shell.{key}": configured,
    }
    source, winner = next(
        ((source, value) for source, value in sources.items() if value), ("", None)
    )
    argv = _argv(winner, source) if winner else ()
    usual = explicit or _detect(argv, config)
    if harness:
        name, why = harness, f"asked for {harness}"
    elif usual:
        name, why = usual, f"shell.{key}Harness" if explicit else source
    elif argv:
        raise PorchError(
            f"porch cannot tell which agent CLI `{shlex.join(argv)}` starts (from {source}).",
            f"Set shell.{key}Harness to one of {', '.join(known())}, or to a name defined under `harness`.",
        )
    else:
        name, why = _first_installed(key, config), "the first one installed"
    if argv and name == usual:
        why = why if why == source else f"{why}, with the command from {source}"
        setting = config.harness.get(name, HarnessSetting())
        agent = Agent(_harness(name, config), argv, setting.model, why, config.mcp)
    else:
        agent = named(name, config, why)
    role_model = config.shell.architect_model if key == "architect" else config.shell.builder_model
    # The role's model is one of its usual harness's, and means nothing to another vendor's CLI.
    model = model or (role_model if usual in (None, name) else None) or agent.model
    return replace(agent, model=model, sandbox=_sandbox(key, config))


def require(agent: Agent, cwd: Path | None = None) -> None:
    """Raise unless the agent can be started. A relative path in its command is taken from `cwd`."""
    if agent.sandbox and agent.sandbox.kind == "container":
        from porch.sandbox.container import Container

        Container(agent.sandbox).require(agent)
        return
    executable = agent.command[0]
    if not shutil.which(cwd / executable if cwd and os.sep in executable else executable):
        raise NotInstalled(
            f"{executable} is not installed, and the harness {agent.name} needs it"
            + (f" ({agent.why})." if agent.why else "."),
            "Install it or put it on the PATH, or choose another harness with --harness.",
        )


def version(agent: Agent) -> str | None:
    """The CLI's version. None if it has no way to say, or does not run."""
    if not (arguments := agent.harness.capabilities.version_args):
        return None
    try:
        answer = process.run([*agent.command, *arguments], timeout=30)
    except (PorchError, OSError):
        return None
    number = re.search(rb"\d+(\.\d+)+[\w.+-]*", answer.stdout)
    return number[0].decode() if number and answer.returncode == 0 else None


def _sandbox(key: str, config: Config) -> SandboxSetting | None:
    return config.sandbox if key != "architect" and config.sandbox.kind != "none" else None


def _choice(key: str, config: Config) -> tuple[Command | None, str | None]:
    if key == "architect":
        return config.shell.architect, config.shell.architect_harness
    return config.shell.builder, config.shell.builder_harness


def _argv(command: Command, source: str) -> tuple[str, ...]:
    try:
        executable, *arguments = shlex.split(command) if isinstance(command, str) else command
    except ValueError:
        raise PorchError(f"{source} is not a command: {command!r}.", "Check its quotes.") from None
    return (os.path.expanduser(executable), *arguments)  # noqa: PTH111 - Path would drop a leading ./


def _detect(argv: tuple[str, ...], config: Config) -> str | None:
    if not argv:
        return None
    name = Path(argv[0]).name
    if providers.exists(name):
        return name
    for name, setting in config.harness.items():
        if setting.command and list(argv[: len(setting.command)]) == setting.command:
            return name
    return None


def _first_installed(key: str, config: Config) -> str:
    if key != "architect" and config.sandbox.kind == "container":
        if built := installed(config):
            return built[0]
        hint = f"Run `porch container build HARNESS` with one of {', '.join(BUILT_IN)}."
        raise NotInstalled("No harness has a container image.", hint)
    if name := next(filter(shutil.which, BUILT_IN), None) or next(iter(installed()), None):
        return name
    raise NotInstalled(
        "No agent CLI is installed.",
        f"Install one of {', '.join(known())}, or set shell.{key}Harness.",
    )


def _custom(name: str, config: Config) -> bool:
    setting = config.harness.get(name)
    return setting is not None and (setting.acp or not providers.exists(name))


def _harness(name: str, config: Config) -> Harness:
    if _custom(name, config):
        setting = config.harness[name]
        return AcpAgent(name, setting) if setting.acp else Custom(name, setting)
    if not providers.exists(name):
        raise PorchError(
            f"There is no harness named {name!r}.",
            f"Choose one of {', '.join(dict.fromkeys([*known(), *config.harness]))}, or define harness.{name}.command.",
        )
    return providers.load(name)

"""Tests that porch can see and does not run. `porch doctor` and each gate name them."""

from porch.checks.commands import CheckCommands
from porch.errors import first_few
from porch.protocol.model import Protocol
from porch.toolchains import unrun
from porch.toolchains.base import Command
from porch.toolchains.folder import Folder


def running(commands: CheckCommands, protocol: Protocol) -> list[Command]:
    """Return every command that the protocol's checks run."""
    found: list[Command] = []
    for phase in protocol.phases:
        for name, check in phase.checks.items():
            if not check.skip:
                found += commands.script(name, check).commands
    return list(dict.fromkeys(found))


def warning(commands: CheckCommands, protocol: Protocol, files: Folder) -> str | None:
    """Name those among these files. A protocol that runs no tests at all says so by itself."""
    tests = [command for command in running(commands, protocol) if command.purpose == "tests"]
    if not tests:
        return None
    places = unrun.places(files, commands.parts(), tests)
    if not places:
        return None
    return f"porch sees tests that no check is known to run: {first_few(places)}"

"""What porch asks of a kind of sandbox."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Protocol

from porch.harness.base import Agent

HOME = Path("/porch/home")
CACHE = Path("/porch/cache")
PORTABLE = Path("/porch/portable")
OBJECTS = Path("/porch/objects")

Command = tuple[list[str], dict[str, str]]
"""An argv, and the whole environment to start it with."""


def state() -> Path:
    """Holds the harnesses' homes, the checkouts' caches, and what running sandboxes have mounted."""
    return Path(
        os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state", "porch/sandbox"
    ).resolve()


@dataclass(frozen=True)
class Mount:
    target: Path
    source: Path | None
    """None for an empty tmpfs."""
    writable: bool = False


@dataclass(frozen=True)
class Cell:
    """All that one command is given."""

    scratch: Path
    """A folder that lasts as long as the command. Its name is the cell's."""
    argv: Sequence[str]
    cwd: Path
    agent: Agent | None
    mounts: Sequence[Mount]
    hidden: Sequence[Path]
    """Must not be seen but through `mounts`, even where they lie inside the system's folders."""
    path: Sequence[str]
    """Goes before the PATH that the sandbox has anyway."""
    env: Mapping[str, str]
    """Places inside. They mean nothing outside, and are no secret."""
    secrets: Mapping[str, str]
    """Variables that must not show in a command line."""
    setup: Sequence[str]
    """Lines of shell to run first."""
    network: Literal["none", "usual", "host"]
    terminal: bool


class Provider(Protocol):
    @property
    def has_host_tools(self) -> bool:
        """Whether this machine's programs run inside."""

    def require(self, agent: Agent | None = None) -> None:
        """Raise unless this agent, or else a check, can be started."""

    def place(self, main: Path, root: Path) -> Path:
        """Where a checkout appears."""

    def command(self, cell: Cell) -> Command: ...

    def remover(self, name: str) -> list[str]:
        """The command that ends a cell, if ending its processes on this machine does not."""

"""What a caller asks of a sandbox, and what porch asks of a kind of sandbox."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, Protocol

from porch.harness.base import Agent

# Paths inside every sandbox.
HOME = Path("/porch/home")
CACHE = Path("/porch/cache")
STAGED_SKILLS = Path("/porch/portable")
GIT_OBJECTS = Path("/porch/objects")
TMP = Path("/tmp")

Command = tuple[list[str], dict[str, str]]
"""An argv, and the whole environment to start it with."""

Network = Literal["none", "usual", "host"]
"""`usual` is what the settings give. `host` is this machine's own."""


@dataclass(frozen=True)
class SandboxRequest:
    """One command, and what it needs beyond its checkout."""

    argv: Sequence[str]
    root: Path
    """The checkout."""
    variables: Mapping[str, str] = field(default_factory=dict)
    cwd: str = ""
    """Relative to `root`."""
    agent: Agent | None = None
    """None for a check, a hook or a set-up command."""
    reads: Sequence[Path] = ()
    writes: bool = True
    """Whether it may write the checkout."""
    exchange: Path | None = None
    """A folder that it may write, for porch to read."""
    scratch_git: bool = False
    """Whether it may write its copy of the git directory, which is thrown away."""
    network: Network = "usual"
    terminal: bool = False
    sidecars: Sequence[str] = ()
    """The names of those that run beside it."""
    who: str = "an agent"
    """What to call it where its connections are refused."""


@dataclass(frozen=True)
class Mount:
    target: Path
    """The path inside the sandbox."""
    source: Path | None
    """The path on this machine, or None for an empty tmpfs."""
    writable: bool = False


@dataclass(frozen=True)
class SandboxSpec:
    """All that one sandboxed command is given."""

    scratch: Path
    """A folder that lasts as long as the command. A container is named after it."""
    argv: Sequence[str]
    cwd: Path
    agent: Agent | None
    mounts: Sequence[Mount]
    hidden: Sequence[Path]
    """Must not be seen but through `mounts`, even where they lie inside the system's folders."""
    worktrees: Sequence[Path]
    """The projects' worktrees, which agents write."""
    path: Sequence[str]
    """Goes before the PATH that the sandbox has anyway."""
    dropped_path: Sequence[str]
    """Entries of porch's own PATH that the command is not to have."""
    env: Mapping[str, str]
    """Variables that name paths inside. They mean nothing outside, and are no secret."""
    secrets: Mapping[str, str]
    """Variables that must not show in a command line."""
    setup: Sequence[str]
    """Lines of shell to run first."""
    network: Network
    network_of: str | None
    """The id of a process whose network it joins. This counts before `network`."""
    terminal: bool


class Provider(Protocol):
    """One kind of sandbox."""

    @property
    def has_host_tools(self) -> bool:
        """Whether this machine's programs run inside."""

    def require(self, agent: Agent | None = None) -> None:
        """Raise unless this agent, or else a check, can be started."""

    def path_inside(self, main: Path, root: Path, repository: str) -> Path:
        """The path at which the checkout `root` appears, given the main checkout and OWNER/NAME."""

    def namespace_command(self) -> list[str]:
        """A command that runs its arguments in a new network, which `command` can then join."""

    def command(self, spec: SandboxSpec) -> Command:
        """What to start on this machine to run the command as specified."""

    def removal_command(self, name: str) -> list[str]:
        """The command that ends a sandbox. Empty if ending its processes is enough."""


def state_directory() -> Path:
    """The folder for the harnesses' homes, the checkouts' caches and the running sandboxes."""
    state_home = os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state"
    return Path(state_home, "porch/sandbox").resolve()


def parents_first(mounts: Iterable[Mount]) -> list[Mount]:
    """The mounts in the order in which to make them, so that none covers one that lies in it."""
    return sorted(mounts, key=lambda mount: len(mount.target.parts))


def outermost(paths: set[Path]) -> list[Path]:
    """The paths that lie in none of the others, sorted."""
    return sorted(path for path in paths if paths.isdisjoint(path.parents))

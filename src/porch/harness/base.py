"""The plug-in interface: what porch asks of an agent CLI's provider, and what it hears back."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Literal, Protocol, runtime_checkable

from porch.config.model import McpServer
from porch.config.sandbox import SandboxSetting

Role = Literal["builder", "reviewer", "architect"]


@dataclass(frozen=True)
class Package:
    """How a CLI gets into an image. `{cpu}` stands for npm's name of the processor."""

    name: str
    """On npm."""
    folder: str
    """A glob under `node_modules` for what goes, whole, to `/opt/HARNESS`."""
    executable: str
    """In that folder. One that ends in `.br` is compressed."""


@dataclass(frozen=True)
class Footprint:
    """What a sandbox must know about a CLI. Paths are relative to the home directory."""

    config: str
    """The folder that holds its settings."""
    config_variable: str | None = None
    """The variable by which a user moves `config`."""
    logins: tuple[str, ...] = ()
    """The files that hold its credentials."""
    left_out: tuple[str, ...] = ()
    """Globs for the entries of `config` that are not settings: installers, transcripts, caches."""
    skills: str | None = None
    """The folder in which it looks for a user's skills."""
    commands: str | None = None
    """The folder in which it looks for a user's slash commands."""
    commands_in_toml: bool = False
    variables: tuple[str, ...] = ()
    """Globs for the variables that hold its key and its switches."""
    package: Package | None = None
    switched_variables: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """For each variable that selects a cloud provider, globs for those that it then needs."""
    hosts: tuple[str, ...] = ()
    """Its vendor's, for the API and the login. `model` in `sandbox.allowHosts` stands for them."""
    url_settings: tuple[str, ...] = ()
    """Globs for the variables, and dotted keys of its settings, that point it at another API."""
    unneeded_hosts: tuple[str, ...] = ()
    """Those that it calls by itself and works without, so that their refusal is no concern."""

    def users_config(self) -> Path:
        """Where this user keeps `config`, outside any sandbox."""
        if self.config_variable:
            moved_to = os.environ.get(self.config_variable)
            if moved_to:
                return Path(moved_to)
        return Path.home() / self.config


@dataclass(frozen=True)
class Capabilities:
    """What a CLI can do, and what it needs."""

    role: Literal["append", "replace", "prompt"] = "prompt"
    """How the role arrives. With `prompt`, the launcher puts it before the first prompt."""
    read_only: bool = False
    resume: bool = False
    interactive: bool = False
    tokens: bool = False
    cost: bool = False
    context_files: Mapping[str, str] = field(default_factory=dict)
    """Files that the CLI needs in its directory, by relative path. Written only if absent."""
    skills_folder: str | None = None
    """Where the CLI looks for a project's skills, relative to the project."""
    version_args: tuple[str, ...] = ()
    """Arguments that make the command print its version and do nothing else."""
    footprint: Footprint | None = None
    prompt_sign: bool = False
    """Whether the first line of its interactive prompt begins with a sign such as `>`."""


@dataclass(frozen=True)
class Request:
    """What porch wants of one launch. A provider turns it into a `Launch`."""

    role: Role
    command: tuple[str, ...]
    """The executable and the user's own flags."""
    cwd: Path
    folder: Path
    """Private to this launch."""
    role_file: Path
    role_text: str
    prompt_file: Path | None
    """Also the standard input of an unattended launch. None for an interactive one."""
    model: str | None = None
    resume: str | None = None
    """The id of the conversation to continue."""
    opening: str | None = None
    """The first message of an interactive launch."""
    sandboxed: bool = False
    """Whether porch's own sandbox confines the launch, in which the CLI's may not start."""
    readable_folders: tuple[Path, ...] = ()
    """Folders outside `cwd` with files that the prompt names."""
    has_few_hosts: bool = False
    """Whether the sandbox lets through only the hosts that the user has listed."""


@dataclass(frozen=True)
class Launch:
    """A command line, and the variables and files that go with it."""

    argv: list[str]
    env: dict[str, str] = field(default_factory=dict)
    files: dict[Path, str] = field(default_factory=dict)
    """Written by the launcher before the start."""
    conversation: str | None = None
    """The conversation's id, where it is known in advance."""
    label: str = ""
    """Anything by which `find_conversation` knows this launch's conversations."""


@dataclass(frozen=True)
class Started:
    """The CLI has named its conversation."""

    conversation: str


@dataclass(frozen=True)
class Action:
    """Something that the agent does, in a few words."""

    text: str


@dataclass(frozen=True)
class Said:
    """The agent's reply so far; or, if `partial`, more of it."""

    text: str
    partial: bool = False


@dataclass(frozen=True)
class Answered:
    """The CLI has given a whole answer. If it goes on after all, the reply keeps this one too."""


@dataclass(frozen=True)
class Background:
    """The tasks for which the CLI waits after its answer have changed."""

    only_commands: bool
    """Whether there are some, and all are commands, such as a server. Sub-agents do real work."""


@dataclass(frozen=True)
class Using:
    """The CLI has named the model that does the work."""

    model: str


@dataclass(frozen=True)
class TokenCount:
    """Tokens by the kinds that have different prices. No token is in two of them."""

    input: int = 0
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0
    model: str | None = None
    """None stands for the turn's model."""

    @property
    def total(self) -> int:
        return self.input + self.output + self.cache_read + self.cache_write


@dataclass(frozen=True)
class Spent:
    """Usage. None means that the CLI does not report that figure.

    A `step` adds to the turn's usage. The other scopes are totals so far.
    """

    scope: Literal["step", "turn", "conversation"]
    tokens: int | None = None
    usd: float | None = None
    counts: tuple[TokenCount, ...] = ()
    """The tokens of the step, or else of the turn, from which a missing cost is estimated."""
    call: str | None = None
    """The id of a model call, if this step is only an early figure for it.

    It counts once for each id, and only until the CLI reports tokens without an id.
    """


@dataclass(frozen=True)
class Fault:
    """Why a turn did not end well.

    - `login`: the credentials are refused.
    - `limit`: a usage limit, until a time if one is known.
    - `passing`: worth another try.
    - `stale`: the conversation to resume is gone.

    The other kinds come from the launcher.
    """

    kind: Literal[
        "login", "limit", "passing", "stale", "missing", "timeout", "interrupted", "crash"
    ]
    message: str
    until: datetime | None = None


@dataclass(frozen=True)
class Retrying:
    """The CLI tries again by itself.

    A few in a row end the turn. So does a single one whose fault is not `passing`.
    """

    fault: Fault


Event = Started | Action | Said | Answered | Background | Using | Spent | Fault | Retrying


class Harness(Protocol):
    """One agent CLI. A provider does no I/O: it builds a command and reads lines of output."""

    @property
    def name(self) -> str: ...

    @property
    def capabilities(self) -> Capabilities: ...

    @property
    def login_remedy(self) -> str: ...

    @property
    def markers(self) -> tuple[str, ...]:
        """Variables that the CLI sets in its shell, which a nested agent must not inherit."""

    def launch(self, request: Request) -> Launch: ...

    def read(self, line: str) -> Iterable[Event]:
        """The events in one line of standard output. A Fault ends the turn at once."""

    def diagnose(self, status: int, stderr: str) -> Fault | None:
        """What a non-zero exit means, if this CLI has a way of saying."""


@runtime_checkable
class ReadsStderr(Protocol):
    """Optional, for a CLI that reports its retries only on standard error."""

    def read_stderr(self, line: str) -> Iterable[Event]: ...


@runtime_checkable
class FindsConversation(Protocol):
    """Optional, for a CLI that cannot be given an id, or in which a person can begin another.

    This method may read files.
    """

    def find_conversation(
        self, launch: Launch, environment: Mapping[str, str], since: float
    ) -> str | None:
        """The conversation that this very interactive launch held last, and never another's."""


@runtime_checkable
class SavesUsage(Protocol):
    """Optional, for a CLI whose saved conversation tells more of its usage than its output.

    This method may read files. It is called after a turn whose output had no `Spent.counts`.
    """

    def saved_usage(
        self, conversation: str, environment: Mapping[str, str], since: float
    ) -> Iterable[Event]:
        """What the conversation has used since that time."""


@runtime_checkable
class TakesServers(Protocol):
    """Optional, for a CLI that can be given MCP servers for one launch."""

    def with_servers(
        self, launch: Launch, servers: Mapping[str, McpServer], folder: Path
    ) -> Launch: ...


@runtime_checkable
class KeepsServers(Protocol):
    """Optional, for a CLI that reads MCP servers from a file in its footprint's `config`."""

    @property
    def servers_file(self) -> str: ...

    def servers_text(self, text: str, servers: Mapping[str, McpServer]) -> str:
        """The file's new content, given the present one. Empty means no file."""


@dataclass(frozen=True)
class Agent:
    """A harness as the user has chosen to run it."""

    harness: Harness
    command: tuple[str, ...]
    model: str | None = None
    why: str = ""
    """What selected it, such as `shell.builder`."""
    servers: Mapping[str, McpServer] = field(default_factory=dict)
    sandbox: SandboxSetting | None = None
    """Set if it runs in one, where it must then be installed."""

    @property
    def name(self) -> str:
        return self.harness.name

"""What a detector returns, and what porch must know of an ecosystem."""

import shlex
from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

from porch.toolchains.folder import Folder

Purpose = Literal["setup", "lint", "types", "build", "tests"]

CONFIGURED = "configured"
"""The source of a command that a protocol or the settings give."""


class Command(NamedTuple):
    purpose: Purpose
    text: str
    source: str
    """The file that it was worked out from, relative to the detector's folder."""
    folder: str = ""
    """Where it runs. `find_parts` makes this and `source` relative to the top of the checkout."""
    probe: str | None = None
    """A command that fails if the project does not install this linter."""
    takes_files: bool = False
    """Whether the files that the change touches are added as arguments."""
    needs_build: bool = False
    """Whether this linter may read what the build makes."""

    @property
    def from_the_top(self) -> str:
        """The command as a person would type it at the top of the checkout."""
        if not self.folder:
            return self.text
        return f"(cd {shell_path(self.folder)} && {self.text})"


class Part(NamedTuple):
    """A project of one ecosystem, in one folder of a repository."""

    commands: list[Command]
    tool: str | None = None
    """A program that must be on the PATH, or the commands cannot run."""
    members: Sequence[str] = ()
    """Globs of the folders below whose projects, of this ecosystem, these commands include."""
    test_paths: Sequence[str] = ()
    """If the runner looks for tests only in some folders, their globs."""
    folder: str = ""
    """Filled in by `find_parts`, like `ecosystem`."""
    ecosystem: str = ""

    def commands_for(self, purpose: Purpose) -> list[Command]:
        return [command for command in self.commands if command.purpose == purpose]


class Ecosystem(NamedTuple):
    """A language with its tools. Every text but `name` and the globs is a regular expression."""

    name: str
    detect: Callable[[Folder], Part | None]
    """Called for the top of the checkout, and for each folder that has one of `markers`."""
    markers: Sequence[str] = ()
    """Globs of the names of files that make a folder a project."""
    lists_its_modules: bool = False
    """Whether a project's build lists all that belongs to it, so that the rest is set apart."""
    manifests: Sequence[str] = ()
    """Globs of the names of files that decide what the set-up installs."""
    test_files: str | None = None
    """Found in the path of a file of tests."""
    runners: str | None = None
    """Found in a command that runs this ecosystem's tests."""
    found_no_tests: str | None = None
    """Found in what a runner prints for a module that has no test."""
    found_tests: str | None = None
    """Found in what it prints for one that has some."""


def shell_path(path: str) -> str:
    """Quote a relative path, so that neither the shell nor a program takes it for anything else."""
    if path.startswith("-"):
        path = f"./{path}"
    return shlex.quote(path)


def as_one_line(commands: Sequence[Command]) -> str:
    """Return a shell command that does what these do in turn."""
    return " && ".join(command.from_the_top for command in commands)

"""Runs code that an agent may have written: checks, hooks and set-up commands."""

import os
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from porch import process, secret_scan
from porch.checks import crossing, venv
from porch.harness.environment import unprivileged
from porch.sandbox.network import refusals

if TYPE_CHECKING:
    from porch.sandbox.sandbox import Sandbox

LOG_HEAD_BYTES = 256 * 1024
LOG_TAIL_BYTES = 256 * 1024
MAX_COPY_BYTES = 64 * 1024 * 1024
TAIL_LINES = 80
TAIL_CHARACTERS = 8000
_LEFT_OUT = " bytes left out]\n"


class CommandResult(NamedTuple):
    status: int | None
    """The exit status, or None after a timeout."""
    output: str
    """The start and the end of what the command printed."""
    seconds: float

    @property
    def is_whole(self) -> bool:
        """Whether the command came to its end, and none of its output was left out."""
        return self.status is not None and _LEFT_OUT not in self.output

    @property
    def refusal(self) -> str | None:
        """What the sandbox refused to a command that failed, and how to allow it."""
        last_line = self.output.rstrip().rpartition("\n")[2]
        if last_line.startswith(f"porch: {refusals.REFUSED}"):
            return last_line.removeprefix("porch: ")
        return None

    @property
    def tail(self) -> str:
        """The end of the output, short enough for a message or a prompt."""
        last_lines = self.output.rstrip().split("\n")[-TAIL_LINES:]
        return "\n".join(last_lines)[-TAIL_CHARACTERS:]


@dataclass(frozen=True)
class Shell:
    """Runs commands in one checkout, inside the sandbox if there is one."""

    root: Path
    main: Path
    registry: Path
    """The folder in which the marks of running commands are on file."""
    variables: Mapping[str, str] = field(default_factory=dict)
    tick: Callable[[], None] = lambda: None
    """Called while a command runs. It may raise to end the command."""
    sandbox: "Sandbox | None" = None
    tooling: bool = False
    """Set for hooks and set-up, which in a sandbox get the network and a scratch git directory."""
    reads: Sequence[Path] = ()
    """What a command may read in a sandbox, beyond the checkout."""
    exchange: Path | None = None
    """What a command may read and write in a sandbox, beyond the checkout."""
    sets_ci: bool = True
    """Whether a command gets `CI=true` if the user has no `CI`. Many hooks do nothing with it."""

    def toolchain(self, cwd: str = "") -> dict[str, str]:
        """Return the variables that make tools use this checkout's code and packages."""
        variables = venv.variables(self.root, self.main, cwd)
        return variables | crossing.redirected(os.environ | variables, self.root, self.main)

    def interact(self, command: str) -> int:
        """Lend the terminal to a command, end what it leaves running, and return its status."""
        with (
            self._launch(["/bin/sh", "-c", command], "", {}, terminal=True) as (argv, env),
            # While the mark is on file, porch takes the command's children for an agent's.
            process.marked(self.registry) as mark,
        ):
            try:
                return process.interact(argv, cwd=self.root, env={**env, mark: "1"})
            finally:
                process.end_tree(mark)

    def run(
        self,
        command: str | Sequence[str],
        *,
        timeout: float,
        cwd: str | None = None,
        copy_to: Path | None = None,
    ) -> CommandResult:
        """Run a shell script or an argv with no input, and end what it leaves running.

        The file `copy_to` gets its output, of which the result has only the start and the end.
        """
        output = _CappedOutput()
        folder = cwd or ""
        refused_before = len(self._refused_hosts())
        defaults = {"PORCH_ROLE": "check"}
        if self.sets_ci or "CI" in os.environ:
            defaults["CI"] = os.environ.get("CI", "true")

        def keep_going() -> bool:
            self.tick()
            return has_time_left()

        def keep(chunk: bytes) -> None:
            output.add(chunk)
            # A copy that is cut ends past the limit, so that no reader takes it for the whole.
            if copy.tell() <= MAX_COPY_BYTES:
                copy.write(chunk)

        with (
            (copy_to or Path(os.devnull)).open("wb") as copy,
            self._launch(_argv(command), folder, defaults, terminal=False) as (argv, env),
        ):
            # The time that a sandbox's sidecars take to start is not the command's.
            started = time.monotonic()
            has_time_left = process.countdown(timeout)
            status = process.supervise(
                argv,
                cwd=self.root / folder,
                env=env,
                registry=self.registry,
                output=keep,
                keep_going=keep_going,
            )
            seconds = round(time.monotonic() - started, 1)
        refused = self._refused_hosts()[refused_before:]
        if refused and status != 0:
            output.add(f"\nporch: {refusals.remedy(refused)}\n".encode())
        return CommandResult(status, secret_scan.masked(output.text()), seconds)

    def _refused_hosts(self) -> list[str]:
        if self.sandbox is None or self.sandbox.refusal_log is None:
            return []
        return refusals.to_commands(self.sandbox.refusal_log)

    def _launch(
        self, argv: Sequence[str], cwd: str, defaults: Mapping[str, str], *, terminal: bool
    ) -> AbstractContextManager[tuple[list[str], dict[str, str]]]:
        """Return a context that gives the argv and the environment to start a command with."""
        variables = {**defaults, **self.toolchain(cwd), **self.variables}
        if self.sandbox:
            return self.sandbox.for_command(
                argv,
                self.root,
                variables,
                cwd,
                reads=self.reads,
                exchange=self.exchange,
                tooling=self.tooling,
                terminal=terminal,
            )
        variables["PWD"] = str(self.root / cwd)
        if terminal:
            # A person starts this command and watches it, so it keeps their credentials.
            return nullcontext((list(argv), process.environment(**variables)))
        return nullcontext((list(argv), unprivileged(**variables)))


def _argv(command: str | Sequence[str]) -> Sequence[str]:
    if not isinstance(command, str):
        return command
    if "\n" in command.strip():
        # With -e, a failure on any line counts, and not only one on the last.
        return ["/bin/sh", "-ec", command]
    return ["/bin/sh", "-c", command]


class _CappedOutput:
    """Keeps the start and the end of a stream, so that a flood cannot fill the memory."""

    def __init__(self) -> None:
        self._head = bytearray()
        self._tail = bytearray()
        self._dropped = 0

    def add(self, chunk: bytes) -> None:
        room = LOG_HEAD_BYTES - len(self._head)
        self._head += chunk[:room]
        self._tail += chunk[room:]
        excess = len(self._tail) - LOG_TAIL_BYTES
        if excess > 0:
            self._dropped += excess
            del self._tail[:excess]

    def text(self) -> str:
        gap = b""
        if self._dropped:
            gap = f"\n[{self._dropped:,}{_LEFT_OUT}".encode()
        return (self._head + gap + self._tail).decode(errors="replace")

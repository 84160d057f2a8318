"""Runs code that an agent may have written: checks, hooks and set-up commands."""

import os
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from porch import process
from porch.checks import python
from porch.files import write_atomic

LOG_HEAD = LOG_TAIL = 256 * 1024


@dataclass(frozen=True)
class Ran:
    status: int | None
    """None after a timeout."""
    output: str
    """The start and the end of it."""
    seconds: float

    @property
    def tail(self) -> str:
        return "\n".join(self.output.rstrip().split("\n")[-80:])[-8000:]


@dataclass(frozen=True)
class Shell:
    root: Path
    main: Path
    registry: Path
    variables: Mapping[str, str] = field(default_factory=dict)
    tick: Callable[[], None] = lambda: None
    """Called while a command runs. It may raise to end the command."""

    def toolchain(self) -> dict[str, str]:
        """Variables that make tools use this checkout's code and packages."""
        return python.variables(self.root, self.main)

    def interact(self, command: str) -> int:
        env = process.environment(PWD=str(self.root), **self.toolchain(), **self.variables)
        return process.interact(["/bin/sh", "-c", command], cwd=self.root, env=env)

    def run(
        self, command: str | Sequence[str], *, timeout: float, cwd: str | None = None, log: Path | None = None
    ) -> Ran:
        from porch.harness.launcher import unprivileged

        started = time.monotonic()
        in_time = process.within(timeout)
        output = _Capped()
        directory = self.root / (cwd or "")
        # With -e, a failure on any line of a command counts, and not only on its last.
        script = ["/bin/sh", "-ec" if "\n" in str(command).strip() else "-c", str(command)]

        def keep_going() -> bool:
            self.tick()
            return in_time()

        status = process.supervise(
            script if isinstance(command, str) else command,
            cwd=directory,
            env={"CI": os.environ.get("CI", "true")}
            | unprivileged(PORCH_ROLE="check", PWD=str(directory), **self.toolchain(), **self.variables),
            registry=self.registry,
            output=output.add,
            keep_going=keep_going,
        )
        ran = Ran(status, output.text(), round(time.monotonic() - started, 1))
        if log:
            write_atomic(log, ran.output)
        return ran


class _Capped:
    def __init__(self) -> None:
        self._head, self._tail, self._dropped = bytearray(), bytearray(), 0

    def add(self, chunk: bytes) -> None:
        room = LOG_HEAD - len(self._head)
        self._head += chunk[:room]
        self._tail += chunk[room:]
        self._dropped += max(0, len(self._tail) - LOG_TAIL)
        del self._tail[:-LOG_TAIL]

    def text(self) -> str:
        gap = f"\n[{self._dropped:,} bytes left out]\n".encode() if self._dropped else b""
        return (self._head + gap + self._tail).decode(errors="replace")

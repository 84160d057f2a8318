"""Runs code that an agent may have written: checks, hooks and set-up commands."""

import os
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from porch import process
from porch.checks import python
from porch.files import write_atomic

if TYPE_CHECKING:
    from porch.sandbox.policy import Sandbox

LOG_HEAD = LOG_TAIL = 256 * 1024


@dataclass(frozen=True)
class CommandResult:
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
    sandbox: "Sandbox | None" = None
    tooling: bool = False
    """For hooks and set-up. In a sandbox they keep the network, and may write a throwaway git directory."""
    reads: Sequence[Path] = ()
    exchange: Path | None = None
    """What a hook may read and write in a sandbox, beyond the checkout."""

    def toolchain(self) -> dict[str, str]:
        """Variables that make tools use this checkout's code and packages."""
        return python.variables(self.root, self.main)

    def interact(self, command: str) -> int:
        with self._placed(["/bin/sh", "-c", command], "", {}, terminal=True) as (argv, env):
            mark = process.new_mark()
            try:
                return process.interact(argv, cwd=self.root, env=env | {mark: "1"})
            finally:
                process.end_tree(mark)

    def run(
        self,
        command: str | Sequence[str],
        *,
        timeout: float,
        cwd: str | None = None,
        log: Path | None = None,
    ) -> CommandResult:
        started = time.monotonic()
        in_time = process.countdown(timeout)
        output = _Capped()
        # With -e, a failure on any line of a command counts, and not only on its last.
        script = ["/bin/sh", "-ec" if "\n" in str(command).strip() else "-c", str(command)]

        def keep_going() -> bool:
            self.tick()
            return in_time()

        own = {"CI": os.environ.get("CI", "true"), "PORCH_ROLE": "check"}
        with self._placed(script if isinstance(command, str) else command, cwd or "", own) as (
            argv,
            env,
        ):
            status = process.supervise(
                argv,
                cwd=self.root / (cwd or ""),
                env=env,
                registry=self.registry,
                output=output.add,
                keep_going=keep_going,
            )
        ran = CommandResult(status, output.text(), round(time.monotonic() - started, 1))
        if log:
            write_atomic(log, ran.output)
        return ran

    def _placed(
        self, argv: Sequence[str], cwd: str, own: Mapping[str, str], *, terminal: bool = False
    ) -> AbstractContextManager[tuple[list[str], dict[str, str]]]:
        from porch.harness.launcher import unprivileged

        variables = {**own, **self.toolchain(), **self.variables}
        if not self.sandbox:
            environment = process.environment if terminal else unprivileged
            return nullcontext((list(argv), environment(PWD=str(self.root / cwd), **variables)))
        from porch.sandbox.policy import SandboxRequest

        offline = self.sandbox.setting.offline_checks and not self.tooling
        # A person at the terminal wants to reach the dev server.
        network: Literal["none", "usual", "host"] = (
            "host" if terminal else "none" if offline else "usual"
        )
        return self.sandbox.enter(
            SandboxRequest(
                argv,
                self.root,
                variables,
                cwd,
                None,
                self.reads,
                exchange=self.exchange,
                scratch_git=self.tooling,
                network=network,
                terminal=terminal,
            )
        )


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

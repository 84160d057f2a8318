"""Runs several projects in one process, at most so many at a time.

Each project has a thread. It holds a slot whenever it is not waiting for a person.
"""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Literal

from porch import process
from porch.actions import run
from porch.actions.caller import Caller
from porch.actions.run import Pause
from porch.errors import PorchError, PutOff, Stopped
from porch.project.notices import Notice, Tone
from porch.project.standing import Standing
from porch.project.workspace import Workspace
from porch.run.options import RunOptions
from porch.service.background import handling_errors
from porch.status.usage import Usage

RowState = Literal[
    "queued", "running", "waiting", "parked", "finished", "blocked", "stopped", "failed"
]
_TONES: dict[RowState, Tone] = {"waiting": "warning", "parked": "warning", "finished": "good"}
_LOOK_SECONDS = 0.5


@dataclass
class Row:
    """How one project stands in this run."""

    id: str
    state: RowState = "queued"
    phase: str = ""
    text: str = ""
    usage: Usage | None = None
    has_slot: bool = False
    error: PorchError | None = None
    # An event, since `Thread.join` cannot be repeated after an interrupt.
    ended: threading.Event = field(default_factory=threading.Event)

    @property
    def went_wrong(self) -> bool:
        return self.state in ("parked", "blocked", "stopped", "failed")


RowListener = Callable[[Row, Notice], None]
Job = Callable[[Workspace], object]
"""What is done for one project, on its thread. A `Standing` that it returns is reported."""


class Scheduler:
    def __init__(
        self,
        directory: Path,
        tell: RowListener,
        *,
        jobs: int,
        wait: bool = False,
        when_free: Callable[[], None] = lambda: None,
    ) -> None:
        """With `wait`, a project stays at its gates and usage limits, and goes on after them."""
        self._directory = directory
        self._tell = tell
        self._wait = wait
        self._when_free = when_free
        self._slots = threading.Semaphore(jobs)
        self._rows: list[Row] = []

    @property
    def at_work(self) -> set[str]:
        return {row.id for row in self._rows if not row.ended.is_set()}

    def run(self, caller: Caller, rows: list[Row], options: RunOptions) -> None:
        """Start the projects in order. Return, or raise, only once every agent has ended."""
        try:
            for row in rows:
                self._take_slot(row, while_waiting=lambda: process.pause(0))
                self._start(row, partial(self._find_and_run, caller, row, options))
            for row in rows:
                process.wait_for(row.ended.wait)
        except BaseException:
            process.stopping.set()
            self.wait_for_all()
            raise

    def start_if_free(self, row: Row, job: Job) -> bool:
        if not self._slots.acquire(blocking=False):
            return False
        row.has_slot = True
        self._start(row, job)
        return True

    def wait_for_all(self) -> None:
        for row in self._rows:
            row.ended.wait()

    def _start(self, row: Row, job: Job) -> None:
        threading.Thread(target=self._do, args=(row, job)).start()
        self._rows = [other for other in self._rows if not other.ended.is_set()] + [row]

    def _find_and_run(
        self, caller: Caller, row: Row, options: RunOptions, workspace: Workspace
    ) -> Standing:
        id = run.find_or_start(caller, workspace, row.id, options).id
        return run.run(caller, workspace, id, options, partial(self._attend, row))

    def _do(self, row: Row, job: Job) -> None:
        """Whatever goes wrong with one project is only that project's row."""
        try:
            with handling_errors(partial(self._fail, row)):
                result = job(self._open_workspace(row))
                if isinstance(result, Standing):
                    self._report(row, result)
        except KeyboardInterrupt:
            row.state = "stopped"
            row.text = "interrupted"
        finally:
            self._free_slot(row)
            row.ended.set()
            self._when_free()

    def _fail(self, row: Row, error: PorchError) -> None:
        if isinstance(error, PutOff):
            row.state = "stopped"
            self._tell(row, Notice("step", error.message, row.id, row.phase, row.usage))
        elif isinstance(error, Stopped):
            self._set_state(row, "stopped", str(error))
        else:
            row.error = error
            self._set_state(row, "failed", str(error))

    def _open_workspace(self, row: Row) -> Workspace:
        """The settings may have been broken while the project was in the queue."""
        while True:
            try:
                workspace = Workspace(self._directory, partial(self._hear, row))
            except PorchError as error:
                if not self._wait:
                    raise
                text = f"It starts once the settings are mended. {error.message}"
                if text != row.text:
                    self._set_state(row, "waiting", text)
                process.pause(_LOOK_SECONDS)
            else:
                row.state = "running"
                return workspace

    def _attend(self, row: Row, pause: Pause) -> bool:
        if not self._wait or not (pause.at_gate or pause.is_parked):
            return False
        self._report(row, pause.standing)
        self._free_slot(row)
        pause.wait(_rest)
        row.state = "queued"
        self._take_slot(row, while_waiting=pause.raise_if_stopped)
        return True

    def _report(self, row: Row, standing: Standing) -> None:
        status = standing.status
        row.phase = status.step_name
        row.usage = status.total_usage
        if standing.state == "abandoned":
            self._set_state(row, "stopped", f"It was abandoned. Its work is on {standing.branch}.")
        elif standing.state == "blocked" and status.parked_until:
            self._set_state(row, "parked", f"{status.blocked}; until {status.parked_until}")
        elif standing.state == "blocked":
            self._set_state(row, "blocked", str(status.blocked))
        elif standing.state == "waiting":
            self._set_state(row, "waiting", f"{status.waiting_gate()}. See `porch show {row.id}`.")
        elif standing.next_command == "merge":
            self._set_state(row, "finished", f"To merge it: porch merge {row.id}")
        elif standing.is_in_base:
            self._set_state(row, "finished", f"Its work is in {standing.base}.")
        elif standing.state == "finished":
            self._set_state(row, "finished", "")
        else:
            self._set_state(
                row, "waiting", f"It was decided just now. To go on: porch run {row.id}"
            )

    def _set_state(self, row: Row, state: RowState, text: str) -> None:
        row.state = state
        row.text = text
        tone = _TONES.get(state, "bad")
        self._tell(row, Notice(tone, f"{state}: {text}", row.id, row.phase, row.usage))

    def _hear(self, row: Row, notice: Notice) -> None:
        if notice.project and notice.tone != "output":
            row.phase = notice.phase
            row.text = notice.text
            row.usage = notice.usage
        self._tell(row, notice)

    def _take_slot(self, row: Row, while_waiting: Callable[[], None]) -> None:
        """`while_waiting` raises to end the wait."""
        while not self._slots.acquire(timeout=_LOOK_SECONDS):
            while_waiting()
        row.state = "running"
        row.has_slot = True

    def _free_slot(self, row: Row) -> None:
        if row.has_slot:
            row.has_slot = False
            self._slots.release()


def _rest() -> bool:
    """Never give up, but look seldom: dozens of waiting projects must not crowd out the others."""
    process.pause(_LOOK_SECONDS)
    return False

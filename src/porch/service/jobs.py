"""Runs several projects in one process, at most so many at a time.

Each project has a thread. It holds a slot whenever it is not waiting for a person.
"""

import threading
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Literal

from porch import process
from porch.actions import run
from porch.actions.caller import Caller
from porch.actions.run import Pause
from porch.errors import PorchError, Stopped
from porch.project.notices import Notice, Tone
from porch.project.standing import Standing
from porch.project.workspace import Workspace
from porch.run.options import RunOptions
from porch.status.model import Usage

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

    @property
    def went_wrong(self) -> bool:
        return self.state in ("parked", "blocked", "stopped", "failed")


RowListener = Callable[[Row, Notice], None]


class Scheduler:
    def __init__(
        self,
        caller: Caller,
        directory: Path,
        options: RunOptions,
        tell: RowListener,
        *,
        jobs: int,
        wait: bool,
    ) -> None:
        """With `wait`, a project stays at its gates and usage limits, and goes on after them."""
        self._caller = caller
        self._directory = directory
        self._options = options
        self._tell = tell
        self._wait = wait
        self._slots = threading.Semaphore(jobs)

    def run(self, rows: list[Row]) -> None:
        """Start the projects in order. Return, or raise, only once every agent has ended."""
        # Events, since `Thread.join` cannot be repeated after an interrupt.
        endings = []
        try:
            for row in rows:
                self._take_slot(row, while_waiting=lambda: process.pause(0))
                ended = threading.Event()
                threading.Thread(target=self._run_one, args=(row, ended)).start()
                endings.append(ended)
            for ended in endings:
                process.wait_for(ended.wait)
        except BaseException:
            process.stopping.set()
            for ended in endings:
                ended.wait()
            raise

    def _run_one(self, row: Row, ended: threading.Event) -> None:
        """Whatever goes wrong with one project is only that project's row."""
        try:
            workspace = self._open_workspace(row)
            id = run.find_or_start(self._caller, workspace, row.id, self._options).id
            attend = partial(self._attend, row)
            self._report(row, run.run(self._caller, workspace, id, self._options, attend))
        except KeyboardInterrupt:
            row.state = "stopped"
            row.text = "interrupted"
        except Stopped as error:
            self._set_state(row, "stopped", str(error))
        except (PorchError, OSError) as error:
            self._set_state(row, "failed", str(error))
        except Exception:
            self._set_state(row, "failed", traceback.format_exc())
        finally:
            self._free_slot(row)
            ended.set()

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

"""Several projects in one process. Each has a thread, and a slot whenever it is not waiting for a person."""

import threading
import traceback
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from porch import process
from porch.engine.steps import Need
from porch.errors import PorchError
from porch.project.project import Project, Stopped
from porch.project.workspace import Notice, Tone, Workspace
from porch.run import run
from porch.run.loop import Driver
from porch.status.model import Usage

State = Literal[
    "queued", "running", "waiting", "parked", "finished", "blocked", "stopped", "failed"
]
_TONES: dict[State, Tone] = {"waiting": "warning", "parked": "warning", "finished": "good"}
_LOOK_SECONDS = 0.5


@dataclass
class Row:
    """How one project stands in this run."""

    id: str
    state: State = "queued"
    phase: str = ""
    text: str = ""
    usage: Usage | None = None
    has_slot: bool = False

    @property
    def went_wrong(self) -> bool:
        return self.state in ("parked", "blocked", "stopped", "failed")


@dataclass
class Fleet:
    directory: Path
    rows: list[Row]
    order: run.RunOptions
    jobs: int
    wait: bool
    tell: Callable[[Row, Notice], None]
    _slots: threading.Semaphore = field(init=False)

    def run(self) -> None:
        """Starts the projects in order. Returns, or raises, only once every agent has ended."""
        self._slots = threading.Semaphore(self.jobs)
        threads = []
        try:
            for row in self.rows:
                self._take_slot(row, lambda: process.pause(0))
                ended = threading.Event()
                threading.Thread(target=self._attempt, args=(row, ended)).start()
                threads.append(ended)
            for ended in threads:
                process.wait_for(ended.wait)
        except BaseException:
            process.stopping.set()
            for (
                ended
            ) in threads:  # Events, since `Thread.join` cannot be repeated after an interrupt.
                ended.wait()
            raise

    def _attempt(self, row: Row, ended: threading.Event) -> None:
        try:
            self._drive(row)
        except KeyboardInterrupt:
            row.state, row.text = "stopped", "interrupted"
        except PorchError as error:
            self._settle(row, "stopped" if isinstance(error, Stopped) else "failed", str(error))
        except OSError as error:
            self._settle(row, "failed", str(error))
        except Exception:
            self._settle(row, "failed", traceback.format_exc())
        finally:
            self._free_slot(row)
            ended.set()

    def _drive(self, row: Row) -> None:
        workspace = Workspace(self.directory, lambda notice: self._hear(row, notice))
        project = run.find_or_start(workspace, row.id, self.order)
        need = run.run(project, self.order, lambda driver, need: self._attend(row, driver, need))
        self._report(row, project.reread(), need)

    def _attend(self, row: Row, driver: Driver, need: Need) -> bool:
        project = driver.project
        if not self.wait or not (
            need is Need.DECISION or (need is Need.HELP and project.load().parked_until)
        ):
            return False
        self._report(row, project, need)
        self._free_slot(row)
        run.wait(driver, need, _rest)
        row.state = "queued"
        self._take_slot(row, project.heed_stop)
        return True

    def _report(self, row: Row, project: Project, need: Need) -> None:
        status = project.load()
        row.phase, row.usage = status.step_name, status.total_usage
        if status.abandoned:
            self._settle(row, "stopped", f"It was abandoned. Its work is on {project.branch}.")
        elif need is Need.HELP and status.parked_until:
            self._settle(row, "parked", f"{status.blocked}; until {status.parked_until}")
        elif need is Need.HELP:
            self._settle(row, "blocked", str(status.blocked))
        elif need is Need.DECISION:
            self._settle(row, "waiting", f"{status.waiting_gate()}. See `porch show {row.id}`.")
        elif project.on_base or project.is_merged(status):
            self._settle(row, "finished", f"Its work is in {project.base}.")
        else:
            self._settle(row, "finished", f"To merge it: porch merge {row.id}")

    def _settle(self, row: Row, state: State, text: str) -> None:
        row.state, row.text = state, text
        self.tell(
            row, Notice(_TONES.get(state, "bad"), f"{state}: {text}", row.id, row.phase, row.usage)
        )

    def _hear(self, row: Row, notice: Notice) -> None:
        if notice.project and notice.tone != "output":
            row.phase, row.text, row.usage = notice.phase, notice.text, notice.usage
        self.tell(row, notice)

    def _take_slot(self, row: Row, heed_stop: Callable[[], None]) -> None:
        while not self._slots.acquire(timeout=_LOOK_SECONDS):
            heed_stop()
        row.state, row.has_slot = "running", True

    def _free_slot(self, row: Row) -> None:
        if row.has_slot:
            row.has_slot = False
            self._slots.release()


def _rest() -> bool:
    """Dozens of waiting projects must not crowd out the working ones."""
    process.pause(_LOOK_SECONDS)
    return False

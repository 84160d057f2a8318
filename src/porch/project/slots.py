"""Limits how many of a clone's projects run check commands at once, across porch processes."""

import os
import threading
from collections.abc import Callable
from contextlib import ExitStack

from porch import process
from porch.locks import locked
from porch.project.project import Project


class CheckSlot:
    """One project's place among them. Its checks that run in parallel share it."""

    def __init__(self, project: Project) -> None:
        self._project = project
        half_of_the_cores = (os.cpu_count() or 1) // 2
        self._limit = project.workspace.config.porch.check_jobs or max(2, half_of_the_cores)
        self._stack = ExitStack()
        self._mutex = threading.Lock()
        self._held = False

    def take(self, tick: Callable[[], None]) -> None:
        """Wait for a free slot, unless this project has one. `tick` may raise to end the wait."""
        with self._mutex:
            if self._held or self._try_to_take():
                return
            self._project.say("step", f"Waiting to run checks: porch.checkJobs is {self._limit}.")
            while not self._try_to_take():
                tick()
                process.pause(process.POLL_SECONDS)

    def close(self) -> None:
        self._stack.close()

    def _try_to_take(self) -> bool:
        folder = self._project.workspace.repo.private / "slots"
        for number in range(self._limit):
            try:
                self._stack.enter_context(locked(folder / str(number), wait=False))
            except BlockingIOError:
                continue
            self._held = True
            return True
        return False

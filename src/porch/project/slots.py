"""Limits how many of a clone's projects run check commands at once, in all porch processes together."""

import os
import threading
from contextlib import ExitStack, suppress

from porch import process
from porch.locks import locked
from porch.project.project import Project


class Slot:
    """One project's place among them. Checks that run side by side share it."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._limit = project.config.porch.check_jobs or max(2, (os.cpu_count() or 1) // 2)
        self._stack, self._mutex, self._held = ExitStack(), threading.Lock(), False

    def take(self) -> None:
        with self._mutex:
            if not self._try():
                self._project.say(
                    "step", f"Waiting to run checks: porch.checkJobs is {self._limit}."
                )
            while not self._try():
                self._project.heed_stop()
                process.pause(process.POLL_SECONDS)

    def close(self) -> None:
        self._stack.close()

    def _try(self) -> bool:
        for number in range(self._limit):
            with suppress(BlockingIOError):
                if not self._held:
                    self._stack.enter_context(
                        locked(self._project.repo.private / f"slots/{number}", wait=False)
                    )
                    self._held = True
        return self._held

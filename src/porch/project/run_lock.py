"""One porch at a time drives a project. This is how it claims that, and how it is stopped."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import TextIO

from porch import process
from porch.errors import Busy, PorchError
from porch.locks import locked_within
from porch.project.project import Project
from porch.repo.check_artifacts import CheckArtifacts


@contextmanager
def exclusively(project: Project) -> Iterator[None]:
    """Be the one porch that drives this project, and end whatever a killed one left running."""
    with ExitStack() as stack:
        file = _take_lock(project, stack)
        file.truncate(0)
        print(os.getpid(), file=file, flush=True)
        project.private.forget_request("stop")
        project.private.stop_expecting_run()
        project.private.trouble.unlink(missing_ok=True)
        if process.end_orphans(project.private.processes):
            project.say("warning", "Ended what an earlier, killed porch had left running.")
        CheckArtifacts(project.location.git).sweep()
        yield


def stop_run(project: Project) -> bool:
    """End the run, and anything that a killed one left. Say whether there was anything to end."""
    private = project.private
    was_running = private.is_running
    if was_running:
        private.ask_run_to("stop")
    has_time = process.countdown(10 * process.GRACE_SECONDS)
    while private.is_running:
        if not has_time():
            message = f"Project {project.id} has been told to stop, and has not yet."
            raise PorchError(message, "Try again shortly.")
        process.pause(process.POLL_SECONDS)
    private.forget_request("stop")
    had_orphans = process.end_orphans(private.processes)
    return was_running or had_orphans


def _take_lock(project: Project, stack: ExitStack) -> TextIO:
    path = project.private.run_lock
    with suppress(BlockingIOError):
        return locked_within(stack, path)
    holder = path.read_text("utf-8").strip()
    raise Busy(
        f"Project {project.id} is already being run, by process {holder}.",
        f"Follow it with `porch log {project.id} -f`, or end it with `porch stop {project.id}`.",
    )

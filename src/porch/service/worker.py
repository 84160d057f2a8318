"""A Temporal worker for one clone."""

import asyncio
import signal
import threading
import traceback
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import timedelta
from functools import partial

from temporalio import activity
from temporalio.exceptions import ApplicationError
from temporalio.worker import Worker

from porch import process
from porch.errors import PorchError
from porch.project.workspace import Notice, Workspace
from porch.service import step
from porch.service.server import Server
from porch.service.workflow import ACTIVITY, ATTEMPTS, Job, Outcome, ProjectWorkflow

Tell = Callable[[str, Notice], None]


async def serve(server: Server, jobs: int, tell: Tell, ready: Callable[[], None]) -> None:
    """Until a signal asks it to end."""
    loop, ending = asyncio.get_running_loop(), asyncio.Event()

    def end() -> None:
        process.stopping.set()
        ending.set()

    @activity.defn(name=ACTIVITY)
    async def advance(job: Job) -> Outcome:
        cancelled = threading.Event()
        last = activity.info().attempt >= ATTEMPTS
        taking = loop.run_in_executor(threads, _take, server.workspace, job, cancelled, last, tell)
        while not taking.done():
            activity.heartbeat()
            try:
                await asyncio.wait([taking], timeout=min(1, job.heartbeat_seconds / 4))
            except asyncio.CancelledError:
                cancelled.set()
        if outcome := taking.result():
            return outcome
        # An error may quote a check, an agent or a URL, so its text stays on this machine.
        raise ApplicationError("The step failed. The worker's output says why.")

    with ThreadPoolExecutor(jobs) as threads:
        worker = Worker(
            await server.connect(),
            task_queue=server.queue,
            workflows=[ProjectWorkflow],
            activities=[advance],
            max_concurrent_activities=jobs,
            max_cached_workflows=0,  # No workflow then waits for a lost worker that had it cached.
            max_heartbeat_throttle_interval=timedelta(seconds=5),
        )
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            if signal.getsignal(number) != signal.SIG_IGN:
                loop.add_signal_handler(number, end)
        async with worker:
            ready()
            await ending.wait()


def _take(
    clone: Workspace, job: Job, cancelled: threading.Event, last: bool, tell: Tell
) -> Outcome | None:
    """None if it failed. The workspace is new each time, so that a change of settings needs no restart."""
    with suppress(KeyboardInterrupt):
        try:
            return step.take(
                Workspace(clone.repo.main, partial(tell, job.id)), job, cancelled, last_attempt=last
            )
        except (PorchError, OSError) as error:
            tell(job.id, Notice("bad", str(error)))
        except Exception:
            tell(job.id, Notice("bad", traceback.format_exc()))
    return None

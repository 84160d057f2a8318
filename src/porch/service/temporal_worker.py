"""A Temporal worker for one clone."""

import asyncio
import signal
import threading
import traceback
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from functools import partial
from pathlib import Path

from temporalio import activity
from temporalio.exceptions import ApplicationError
from temporalio.worker import Worker

from porch import process
from porch.actions import workers
from porch.actions.caller import Caller
from porch.errors import PorchError
from porch.project.notices import Notice
from porch.project.workspace import Workspace
from porch.service.temporal_workflow import ATTEMPTS, ProjectWorkflow
from porch.temporal.client import TemporalClient
from porch.temporal.messages import ACTIVITY, StepRequest, StepResult

ProjectListener = Callable[[str, Notice], None]


def serve(
    caller: Caller,
    directory: Path,
    client: TemporalClient,
    jobs: int,
    tell: ProjectListener,
    ready: Callable[[], None],
) -> None:
    """Take steps, `jobs` at a time, until a signal asks this process to end."""
    with ThreadPoolExecutor(jobs) as threads:
        steps = _Steps(caller, directory, tell, threads)
        asyncio.run(_work_until_signal(client, steps, jobs, ready))


class _Steps:
    def __init__(
        self, caller: Caller, directory: Path, tell: ProjectListener, threads: ThreadPoolExecutor
    ) -> None:
        self._caller = caller
        self._directory = directory
        self._tell = tell
        self._threads = threads

    @activity.defn(name=ACTIVITY)
    async def advance(self, request: StepRequest) -> StepResult:
        cancelled = threading.Event()
        last_attempt = activity.info().attempt >= ATTEMPTS
        step = asyncio.get_running_loop().run_in_executor(
            self._threads, self._take, request, cancelled, last_attempt
        )
        while not step.done():
            activity.heartbeat()
            try:
                await asyncio.wait([step], timeout=min(1, request.heartbeat_seconds / 4))
            except asyncio.CancelledError:
                cancelled.set()  # The step ends its agent, and is waited for.
        result = step.result()
        if result is None:
            # An error may quote a check, an agent or a URL, so its text stays on this machine.
            raise ApplicationError("The step failed. The worker's output says why.")
        return result

    def _take(
        self, request: StepRequest, cancelled: threading.Event, last_attempt: bool
    ) -> StepResult | None:
        """Return None if the step failed."""
        tell = partial(self._tell, request.id)
        try:
            return self._take_with_present_settings(request, cancelled, last_attempt)
        except KeyboardInterrupt:
            pass
        except (PorchError, OSError) as error:
            tell(Notice("bad", str(error)))
        except Exception:
            tell(Notice("bad", traceback.format_exc()))
        return None

    def _take_with_present_settings(
        self, request: StepRequest, cancelled: threading.Event, last_attempt: bool
    ) -> StepResult:
        tell = partial(self._tell, request.id)
        try:
            # A new workspace each time, so that a change of settings needs no restart.
            workspace = Workspace(self._directory, tell)
        except PorchError as error:
            # This uses up no attempt, so the workflow is still there once they are mended.
            tell(Notice("bad", f"No step is taken until the settings are mended. {error}"))
            return StepResult("waiting", request.waiting_at)
        return workers.take_step(
            self._caller, workspace, request, cancelled, last_attempt=last_attempt
        )


async def _work_until_signal(
    client: TemporalClient, steps: _Steps, jobs: int, ready: Callable[[], None]
) -> None:
    ending = asyncio.Event()

    def end() -> None:
        process.stopping.set()
        ending.set()

    worker = Worker(
        await client.connect(),
        task_queue=client.queue,
        workflows=[ProjectWorkflow],
        activities=[steps.advance],
        max_concurrent_activities=jobs,
        max_cached_workflows=0,  # No workflow then waits for a lost worker that had it cached.
        max_heartbeat_throttle_interval=timedelta(seconds=5),
    )
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) != signal.SIG_IGN:
            asyncio.get_running_loop().add_signal_handler(number, end)
    async with worker:
        ready()
        await ending.wait()

"""One workflow a project: ask a worker for a step, wait if a person is needed, and repeat."""

from contextlib import suppress
from dataclasses import replace
from datetime import timedelta

from temporalio import workflow
from temporalio.common import RetryPolicy

from porch.temporal.messages import ACTIVITY, WAKE_SIGNAL, WORKFLOW, StepRequest, StepResult

ATTEMPTS = 5

# A worker replays the whole history for each decision, so it is kept short.
_STEPS_IN_A_HISTORY = 50
# A step has its own timeouts for agents and checks, and heartbeats show that it lives.
_LONGEST_STEP = timedelta(days=7)


@workflow.defn(name=WORKFLOW, sandboxed=False)
class ProjectWorkflow:
    def __init__(self) -> None:
        self._woken = False

    @workflow.signal(name=WAKE_SIGNAL)
    def wake(self) -> None:
        """Only a hint to look at the branch, so one that is lost or forged decides nothing."""
        self._woken = True

    @workflow.run
    async def run(self, request: StepRequest) -> None:
        for _ in range(_STEPS_IN_A_HISTORY):
            self._woken = False
            result: StepResult = await workflow.execute_activity(
                ACTIVITY,
                request,
                result_type=StepResult,
                start_to_close_timeout=_LONGEST_STEP,
                heartbeat_timeout=timedelta(seconds=request.heartbeat_seconds),
                retry_policy=RetryPolicy(maximum_attempts=ATTEMPTS),
            )
            request = replace(request, waiting_at=result.waiting_at)
            if result.state == "over" and not self._woken:
                return
            if result.state == "waiting":
                with suppress(TimeoutError):
                    await workflow.wait_condition(lambda: self._woken, timeout=request.poll_seconds)
        workflow.continue_as_new(request)

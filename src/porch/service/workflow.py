"""One workflow a project. It knows names and commit ids, and everything else stays in git."""

from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Literal

from temporalio import workflow
from temporalio.common import RetryPolicy

ATTEMPTS = 5
ACTIVITY = "porch-step"

# A worker replays the whole history for each decision, so it is kept short.
_STEPS_IN_A_HISTORY = 50
# The driver has its own timeouts for agents and checks, and heartbeats show that it lives.
_LONGEST_STEP = timedelta(days=7)


@dataclass(frozen=True)
class Job:
    id: str
    branch: str
    heartbeat_seconds: float
    poll_seconds: float
    waiting_at: str | None = None
    """The commit at which the project last needed a person."""


@dataclass(frozen=True)
class Outcome:
    state: Literal["moved", "waiting", "over"]
    waiting_at: str | None = None


@workflow.defn(name="porch-project", sandboxed=False)
class ProjectWorkflow:
    def __init__(self) -> None:
        self._woken = False

    @workflow.signal
    def wake(self) -> None:
        """Only a hint to look at the branch, so one that is lost or forged decides nothing."""
        self._woken = True

    @workflow.run
    async def run(self, job: Job) -> None:
        for _ in range(_STEPS_IN_A_HISTORY):
            self._woken = False
            outcome: Outcome = await workflow.execute_activity(
                ACTIVITY,
                job,
                result_type=Outcome,
                start_to_close_timeout=_LONGEST_STEP,
                heartbeat_timeout=timedelta(seconds=job.heartbeat_seconds),
                retry_policy=RetryPolicy(maximum_attempts=ATTEMPTS),
            )
            job = replace(job, waiting_at=outcome.waiting_at)
            if outcome.state == "over" and not self._woken:
                return
            if outcome.state == "waiting":
                with suppress(TimeoutError):
                    await workflow.wait_condition(lambda: self._woken, timeout=job.poll_seconds)
        workflow.continue_as_new(job)

"""Lends the terminal to an agent: in its stored conversation, or once in a fresh one if that is lost."""

import signal
from collections.abc import Callable
from dataclasses import replace

from porch import process
from porch.harness import launcher
from porch.harness.base import Agent
from porch.harness.transcript import Conversation

FAILED_AT_ONCE_SECONDS = 30
MAX_RECAP = 16_000
"""Characters. The recap is one argument, and the system limits those."""
_ENDED_BY_SIGNAL = {
    128 + number for number in (signal.SIGHUP, signal.SIGINT, signal.SIGKILL, signal.SIGTERM)
}

Keep = Callable[[Conversation | None], None]


def as_argument(text: str, whole: str) -> str:
    """`whole` names where all of a text is, if it has to be cut."""
    rest = f"\n\n(Cut short. {whole} has the rest.)" if len(text) > MAX_RECAP else ""
    return text[:MAX_RECAP].replace("\0", "") + rest


def converse(
    agent: Agent,
    job: launcher.AgentJob,
    *,
    recap: Callable[[], str | None],
    keep: Keep,
    warn: Callable[[str], None],
) -> int:
    """`recap` gives a fresh conversation's first message, and `keep` stores an id. Returns the exit status."""
    if launcher.resumable(agent, job):
        status, failed = _launch(agent, job, keep)
        if not failed:
            return status
        warn(f"{agent.name} cannot resume this conversation; starting afresh with a recap.")
    status, failed = _launch(agent, replace(job, conversation=None, opening=recap()), keep)
    if failed and job.conversation:
        # A CLI that does not start at all says nothing about the stored conversation.
        keep(job.conversation)
    return status


def _launch(agent: Agent, job: launcher.AgentJob, keep: Keep) -> tuple[int, bool]:
    """Also says whether it failed at once, which is all that an interactive CLI shows of a lost id."""
    soon = process.countdown(FAILED_AT_ONCE_SECONDS)
    status, conversation = launcher.run_interactive(agent, job, keep)
    keep(conversation)
    return status, status > 0 and status not in _ENDED_BY_SIGNAL and soon()

"""Lends the terminal to an agent: in its stored conversation, or in a fresh one if that is lost."""

import signal
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from porch import process
from porch.harness import launcher
from porch.harness.base import Agent
from porch.harness.transcript import Conversation

FAILED_AT_ONCE_SECONDS = 30
MAX_RECAP = 16_000
"""Characters. The recap is one argument, and the system limits those."""

_ENDING_SIGNALS = (signal.SIGHUP, signal.SIGINT, signal.SIGKILL, signal.SIGTERM)

KeepConversation = Callable[[Conversation | None], None]


class _Exit(NamedTuple):
    status: int
    failed_at_once: bool
    """An early failure is the only sign that an interactive CLI has lost a conversation."""


def as_argument(text: str, whole: str) -> str:
    """Fit a text into one argument. `whole` names where all of it is, if it has to be cut."""
    argument = text[:MAX_RECAP].replace("\0", "")
    if len(text) > MAX_RECAP:
        argument += f"\n\n(Cut short. {whole} has the rest.)"
    return argument


def converse(
    agent: Agent,
    job: launcher.AgentJob,
    *,
    recap: Callable[[], str | None],
    keep: KeepConversation,
    warn: Callable[[str], None],
) -> int:
    """Return the CLI's exit status. `recap` gives a fresh conversation's first message."""
    if launcher.resumable(agent, job):
        resumed = _launch(agent, job, keep)
        if not resumed.failed_at_once:
            return resumed.status
        warn(f"{agent.name} cannot resume this conversation; starting afresh with a recap.")
    fresh = _launch(agent, replace(job, conversation=None, opening=recap()), keep)
    if fresh.failed_at_once and job.conversation:
        # A CLI that does not start at all says nothing about the stored conversation.
        keep(job.conversation)
    return fresh.status


def _launch(agent: Agent, job: launcher.AgentJob, keep: KeepConversation) -> _Exit:
    is_still_early = process.countdown(FAILED_AT_ONCE_SECONDS)
    status, conversation = launcher.run_interactive(agent, job, keep)
    keep(conversation)
    was_ended = status <= 0 or status - 128 in _ENDING_SIGNALS
    return _Exit(status, not was_ended and is_still_early())

"""Lends the terminal to an agent: in its stored conversation, or once in a fresh one if that is lost."""

import signal
from collections.abc import Callable, Iterable
from dataclasses import replace

from porch import process
from porch.harness import launcher
from porch.harness.base import Agent, Capabilities, Event, Fault, Harness, Launch, Request
from porch.harness.transcript import Conversation

FAILED_AT_ONCE_SECONDS = 30
_ENDED_BY_SIGNAL = {128 + number for number in (signal.SIGHUP, signal.SIGINT, signal.SIGKILL, signal.SIGTERM)}

Keep = Callable[[Conversation | None], None]


def converse(
    agent: Agent, job: launcher.Job, *, recap: Callable[[], str | None], keep: Keep, warn: Callable[[str], None]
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


def _launch(agent: Agent, job: launcher.Job, keep: Keep) -> tuple[int, bool]:
    """Also says whether it failed at once, which is all that an interactive CLI shows of a lost id."""
    if not job.conversation and (planned := launcher.prepare(agent, job)).conversation:
        keep(Conversation(id=planned.conversation, harness=agent.name, cwd=job.cwd))
        agent = replace(agent, harness=_Planned(agent.harness, planned))
    soon = process.within(FAILED_AT_ONCE_SECONDS)
    status, conversation = launcher.run_interactive(agent, job)
    keep(conversation)
    return status, status > 0 and status not in _ENDED_BY_SIGNAL and soon()


class _Planned:
    """A harness held to one launch. Asked again, it would draw another id than the one that is stored."""

    def __init__(self, harness: Harness, launch: Launch) -> None:
        self.name, self.login_remedy, self.markers = harness.name, harness.login_remedy, harness.markers
        self.capabilities: Capabilities = harness.capabilities
        self._launch = launch

    def launch(self, request: Request) -> Launch:
        return self._launch

    def read(self, line: str) -> Iterable[Event]:
        return ()

    def diagnose(self, status: int, stderr: str) -> Fault | None:
        return None

"""What a run does when it needs a person: leave, wait, or ask at the terminal."""

import select
import sys

import click

from porch.actions import approve, decide, protocols, steer
from porch.actions.caller import Caller
from porch.actions.run import Pause
from porch.cli.gate_text import show_gate
from porch.cli.output import clean, say
from porch.errors import Refused
from porch.project.workspace import Workspace
from porch.views import gate
from porch.views.gate import GateSummary


def leave(pause: Pause) -> bool:
    return False


def stay(pause: Pause) -> bool:
    """`--wait` sits out gates and usage limits. Any other block ends the run."""
    status = pause.standing.status
    if pause.at_gate:
        pause.say(f"Waiting at {status.waiting_gate()}. See `porch show {status.id}`.")
    elif pause.is_parked:
        pause.say(f"{status.blocked}. Parked until {status.parked_until}.", warning=True)
    else:
        return False
    return pause.wait()


class Terminal:
    """Asks the person who started the run."""

    def __init__(self, caller: Caller, workspace: Workspace) -> None:
        self._caller = caller
        self._workspace = workspace

    def __call__(self, pause: Pause) -> bool:
        if pause.at_gate:
            return self._ask_at_gate(pause)
        if pause.is_blocked and pause.standing.status.offer:
            return self._offer_protocol(pause)
        if pause.is_blocked and not pause.is_parked:
            return self._ask_for_answer(pause)
        return stay(pause)

    def _offer_protocol(self, pause: Pause) -> bool:
        status = pause.standing.status
        say(f"The builder says: {status.blocked}", "yellow")
        question = clean(f"Move the project to {status.offer}, keeping the work?")
        if not click.confirm(question, default=True):
            return False
        protocols.accept_offer(self._caller, self._workspace, status.id)
        return True

    def _ask_for_answer(self, pause: Pause) -> bool:
        status = pause.standing.status
        say(f"Blocked: {status.blocked}", "yellow")
        question = "Answer the builder, or press Enter to leave it"
        answer = click.prompt(question, "", show_default=False)
        if not answer:
            return False
        steer.send(self._caller, self._workspace, status.id, answer)
        return True

    def _ask_at_gate(self, pause: Pause) -> bool:
        id = pause.standing.id
        summary = gate.gate_summary(self._workspace, id)
        show_gate(summary)
        question = (
            f"{summary.gate}: [a]pprove, [r]eject with a comment, or [q]uit and decide later? "
        )
        while True:
            click.echo(click.style(question, bold=True), nl=False)
            # The decision may also come from another terminal, or from the page.
            if pause.wait(give_up=_has_typed_a_line):
                say()
                return True
            line = sys.stdin.readline()
            answer = line.strip().lower()
            if not line or answer in ("q", "quit", "n", "no"):
                return False
            pause.take_up_settings()
            # This process has the run, so it is the run that checks changed content again.
            if not gate.evidence_holds(self._workspace, id):
                changed = "The content or its checks have changed since it was shown."
                say(f"{changed} Checking it again.", "yellow")
                approve.take_edit(self._caller, self._workspace, id)
                return True
            try:
                if self._decide(summary, answer):
                    return True
            except Refused as error:
                say(str(error), "yellow")

    def _decide(self, summary: GateSummary, answer: str) -> bool:
        """Act on an answer, and say whether it was a decision."""
        caller, workspace = self._caller, self._workspace
        id = summary.status.id
        if answer in ("a", "approve", "y", "yes"):
            approve.approve(caller, workspace, id, summary.gate, shown=summary.digest)
            say(f"Approved {summary.gate}.", "green")
            return True
        if answer in ("r", "reject"):
            comment = click.prompt("What should change")
            decide.reject(caller, workspace, id, summary.gate, comment, shown=summary.digest)
            return True
        return False


def _has_typed_a_line() -> bool:
    readable, _, _ = select.select([sys.stdin], [], [], 0)
    return bool(readable)

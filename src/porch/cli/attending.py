"""What a run does when it needs a person: ask, wait, or say how to go on."""

import select
import sys

import click

from porch.actions import decisions
from porch.cli import gate
from porch.cli.output import say, spending
from porch.engine import events
from porch.engine.steps import Need
from porch.errors import Refused
from porch.project import start
from porch.project.project import Project
from porch.run import run
from porch.run.loop import Driver
from porch.status.model import LogEvent


def leave(driver: Driver, need: Need) -> bool:
    return False


def stay(driver: Driver, need: Need) -> bool:
    """`--wait` sits out gates and usage limits. Any other block ends the run."""
    project = driver.project
    status = project.load()
    if need is Need.DECISION:
        project.say("step", f"Waiting at {status.waiting_gate()}. See `porch show {project.id}`.")
    elif need is Need.HELP and status.parked_until:
        project.say("warning", f"{status.blocked}. Parked until {status.parked_until}.")
    else:
        return False
    return run.wait(driver, need)


def ask(driver: Driver, need: Need) -> bool:
    project, now = driver.project, driver.project.now()
    status = now.status
    if need is Need.HELP and status.offer:
        say(f"The builder says: {status.blocked}", "yellow")
        if moving := click.confirm(
            f"Move the project to {status.offer}, keeping the work?", default=True
        ):
            start.change_protocol(project, status.offer)
        return moving
    if need is Need.HELP and not status.parked_until:
        say(f"Blocked: {status.blocked}", "yellow")
        if answer := click.prompt(
            "Answer the builder, or press Enter to leave it", "", show_default=False
        ):
            decisions.send(project, answer)
        return bool(answer)
    if need is not Need.DECISION:
        return stay(driver, need)
    material = gate.show(project, now)
    while True:
        click.echo(click.style(gate.question(now), bold=True), nl=False)
        # The decision may also come from another terminal, or from the page.
        if run.wait(driver, need, lambda: bool(select.select([sys.stdin], [], [], 0)[0])):
            say()
            return True
        line = sys.stdin.readline()
        answer = line.strip().lower()
        if not line or answer in ("q", "quit", "n", "no"):
            return False
        try:
            if not project.now().evidence_holds:
                raise Refused("The content has changed since it was shown. Checking it again.")
            if gate.ask(project, now, material, answer):
                return True
        except Refused as error:
            say(str(error), "yellow")
            if not project.now().evidence_holds:
                _take_edit(project)
                return True


def _take_edit(project: Project) -> None:
    """The person at the prompt has edited the document: it is shown again, and needs no second review."""
    now = project.now()
    if (
        now.stale_evidence
        and now.stale_evidence.phase == now.phase
        and now.step == "gate"
        and now.protocol.judges_document(now.phase)
    ):
        project.apply(events.Amended(), seen=now)


def conclude(project: Project, need: Need) -> int:
    """Say where the project stands and what comes next. Returns the exit status."""
    id, status = project.id, project.load()
    usage = spending(status.total_usage)
    tail = f" ({usage})" if usage else ""
    if need is Need.HELP:
        say(f"Project {id} is blocked{tail}: {status.blocked}", "red", err=True)
        if status.offer:
            say(
                f"To move it to {status.offer}, keeping the work: porch run {id} --protocol {status.offer}",
                err=True,
            )
        elif status.parked_until:
            say(
                f"It is parked until {status.parked_until}. To go on then: porch run {id} --wait",
                err=True,
            )
        else:
            say(
                f'To go on: porch run {id}. To tell the builder something first: porch send {id} "..."',
                err=True,
            )
        if status.must_change and status.latest(
            LogEvent.REJECTED, LogEvent.ENTERED, LogEvent.BUILT
        ) == status.latest(LogEvent.REJECTED):
            say(f"To be asked again about the work as it is: porch gate {id}", err=True)
        return 1
    if status.abandoned:
        say(f"Project {id} was abandoned. Its work is on {project.branch}.", err=True)
        return 1
    if need is Need.DECISION:
        say(f"Project {id} is waiting at {status.waiting_gate()}{tail}.", "yellow", bold=True)
        say(
            f'  porch show {id}\n  porch approve {id}    or    porch reject {id} -m "what to change"\n  porch run {id}'
        )
    elif project.on_base or (project.is_merged(status) and not project.position().past_merge):
        say(f"Project {id} is finished, and its work is in {project.base}.", "green")
    else:
        say(
            f"Project {id} is {'finished' if status.finished else 'approved'}{tail}. To merge it: porch merge {id}",
            "green",
        )
    return 0

"""Tells a person where a project stands after a command, and what to type next."""

from porch.actions.results import Decision
from porch.cli.output import say
from porch.project.standing import Standing
from porch.status.log import LogEvent
from porch.views.wording import spending


def say_what_follows(decision: Decision) -> None:
    """After a decision: say who goes on with the project, or how to."""
    standing = decision.standing
    if decision.wake:
        say(decision.wake.message)
    command = standing.next_command
    if standing.service_goes_on:
        say("The service goes on with it.")
    elif command == "merge":
        say(f"To merge it: porch merge {standing.id}")
    elif command in ("run", "next") and not standing.on_workers:
        say(f"To go on: porch {command} {standing.id}")


def say_gate_waits(standing: Standing) -> None:
    """In planner mode, for an agent that must not go on."""
    id = standing.id
    gate = standing.status.waiting_gate()
    say(f"{gate} is waiting for a person. Stop here.", "yellow", bold=True)
    say(f"  porch show {id}\n  porch approve {id} {gate}")


def say_how_run_ended(standing: Standing) -> int:
    """Return the run's exit status."""
    id = standing.id
    status = standing.status
    usage = spending(status.total_usage)
    cost = f" ({usage})" if usage else ""
    if standing.state == "abandoned":
        say(f"Project {id} was abandoned. Its work is on {standing.branch}.", err=True)
        return 1
    if standing.state == "blocked":
        say(f"Project {id} is blocked{cost}: {status.blocked}", "red", err=True)
        _say_how_to_unblock(standing)
        return 1
    if standing.state == "waiting":
        say(f"Project {id} is waiting at {status.waiting_gate()}{cost}.", "yellow", bold=True)
        gate = status.gate(str(status.waiting_gate()))
        if gate.concern:
            say(f"The risk is {gate.risk}: {gate.concern}")
        elif gate.risk:
            say(f"The risk is {gate.risk}.")
        say(f"  porch show {id}")
        say(f'  porch approve {id}    or    porch reject {id} -m "what to change"')
        say(f"  porch run {id}")
    elif standing.next_command == "merge":
        reached = "finished" if status.finished else "approved"
        say(f"Project {id} is {reached}{cost}. To merge it: porch merge {id}", "green")
    elif standing.shortfall:
        say(f"Project {id} has not landed: {standing.shortfall.reason}.", "yellow")
        say(standing.shortfall.hint)
    elif standing.is_in_base:
        say(f"Project {id} is finished, and its work is in {standing.base}.", "green")
    elif standing.state == "finished":
        say(f"Project {id} is finished.", "green")
    else:
        say(f"Project {id} is in {status.step_name}{cost}. To go on: porch run {id}")
    return 0


def _say_how_to_unblock(standing: Standing) -> None:
    id = standing.id
    status = standing.status
    if status.offer:
        command = f"porch run {id} --protocol {status.offer}"
        hint = f"To move it to {status.offer}, keeping the work: {command}"
    elif status.parked_until:
        hint = f"It is parked until {status.parked_until}. To go on then: porch run {id} --wait"
    else:
        message = f'To tell the builder something first: porch send {id} "..."'
        hint = f"To go on: porch run {id}. {message}"
    say(hint, err=True)
    # A builder may have answered a rejection without changing anything.
    latest = status.latest(LogEvent.REJECTED, LogEvent.ENTERED, LogEvent.BUILT)
    if status.must_change and latest and latest.event == LogEvent.REJECTED:
        say(f"To be asked again about the work as it is: porch gate {id}", err=True)

"""`porch status`."""

import click

from porch.cli.arguments import json_flag, optional_id
from porch.cli.context import open_workspace
from porch.cli.output import print_json, say
from porch.project.standing import Standing
from porch.protocol.model import Phase
from porch.views import projects
from porch.views.status_json import changes_with_clock, status_json
from porch.views.wording import builder, heading, spending

STATE_COLOURS = {"waiting": "yellow", "blocked": "red", "running": "cyan", "finished": "green"}
_PLAN_MARKS = {"complete": "✓", "in_progress": "»", "pending": " "}


@click.command("status")
@optional_id
@json_flag
def command(id: str | None, as_json: bool) -> None:
    """Where a project stands."""
    workspace = open_workspace(json=as_json)
    standing = projects.standing(workspace, id)
    if as_json:
        can_go_stale = changes_with_clock(standing) or workspace.asked_remote
        print_json(status_json(standing), cacheable=not can_go_stale)
        return
    say(heading(standing.status), bold=True)
    state: str = standing.state
    if standing.reason:
        state += f": {standing.reason}"
    say(state, STATE_COLOURS.get(standing.state))
    for failure in standing.failed_pushes:
        say(f"! {failure}", "yellow")
    say()
    for phase in standing.position.protocol.phases:
        _print_phase(standing, phase)
    say()
    _print_facts(standing)


def _print_phase(standing: Standing, phase: Phase) -> None:
    status = standing.status
    position = standing.position
    is_current = phase == position.phase and not status.finished
    mark = " "
    if is_current:
        mark = "»"
    elif phase in (*position.passed_phases, position.phase):
        mark = "✓"
    notes = "; ".join(_notes(standing, phase))
    say(f"  {mark} {phase.id:12} {notes}".rstrip(), bold=is_current)
    if phase.per_plan_phase:
        for item in status.plan_phases:
            say(f"      {_PLAN_MARKS.get(item.status, '?')} {item.id}: {item.title}")


def _notes(standing: Standing, phase: Phase) -> list[str]:
    status = standing.status
    gate = status.gate(phase.gate or "")
    notes = []
    if gate.approved and gate.approved_by:
        notes.append(f"{phase.gate} approved by {gate.approved_by}")
    elif gate.approved:
        notes.append(f"{phase.gate} approved")
    elif gate.waiting:
        notes.append(f"{phase.gate} waiting")
    if phase.id in status.usage:
        notes.append(spending(status.usage[phase.id]))
    return [note for note in notes if note]


def _print_facts(standing: Standing) -> None:
    status = standing.status
    facts: dict[str, object] = {"branch": standing.branch, "worktree": standing.worktree}
    if status.pull_branch:
        facts["delivered on"] = status.pull_branch
    if status.pr_history:
        pull = status.pr_history[-1]
        facts["pull request"] = pull.url or f"#{pull.pr_number}"
    facts["architect"] = status.architect
    facts["builder"] = builder(status)
    facts["usage"] = spending(status.total_usage)
    if standing.next_command:
        facts["next"] = f"porch {standing.next_command} {standing.id}"
    elif standing.shortfall:
        facts["next"] = standing.shortfall.hint
    for name, value in facts.items():
        if value:
            say(f"{name:13}{value}")

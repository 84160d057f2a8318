"""The commands that only read."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

from porch.cli.arguments import json_flag, project_id
from porch.cli.output import complain, duration, emit, open_workspace, say, spending

if TYPE_CHECKING:
    from porch.status.model import Moment
    from porch.views.overview import Standing

_COLOURS = {"waiting": "yellow", "blocked": "red", "running": "cyan", "finished": "green"}


@click.command()
@project_id()
@json_flag()
def status(id: str | None, as_json: bool) -> None:
    """Where a project stands."""
    from porch.project.project import Project
    from porch.views import overview

    standing = overview.standing(Project.current(open_workspace(json=as_json), id))
    if as_json:
        answer = overview.as_json(standing)
        ages = answer["unacknowledged_refreshes"]  # Those change with the clock.
        emit(answer, lasting=not ages and not standing.project.workspace.asked_remote)
    else:
        _describe(standing)


@click.command("list")
@json_flag()
def list_projects(as_json: bool) -> int:
    """Every project."""
    from porch.views import overview

    listed, errors = overview.standings(open_workspace(json=as_json), fetch=True)
    listed.sort(
        key=lambda it: (it.state not in ("finished", "abandoned"), it.status.updated_at or "")
    )
    if as_json:
        emit([overview.as_json(it) for it in listed])
    elif listed:
        rows = [
            (
                it.status.id,
                it.status.protocol,
                it.status.phase,
                "to merge" if it.reason == "not merged yet" else it.state,
                it.status.subject or it.status.title,
            )
            for it in listed
        ]
        _table(
            ("ID", "PROTOCOL", "PHASE", "STATE", "TITLE"),
            rows,
            [_COLOURS.get(it.state) for it in listed],
        )
    elif not errors:
        say('There is no project here yet. Start one with `porch run "what to do"`.')
    for error in errors:
        complain(error)
    return 1 if errors else 0


@click.command()
@json_flag()
def pending(as_json: bool) -> int:
    """The gates that wait for a person, oldest first."""
    from porch.views import overview

    workspace = open_workspace(json=as_json)
    listed, errors = overview.standings(workspace, only_asking=True, fetch=True)
    gates = overview.pending(listed)
    if as_json:
        emit(gates, lasting=not errors and not workspace.asked_remote)
    elif gates:
        ages = [duration(overview.milliseconds_since(it["requested_at"]) / 1000) for it in gates]
        rows = [
            (it["id"], it["gate"], age, it["title"]) for it, age in zip(gates, ages, strict=True)
        ]
        _table(("ID", "GATE", "WAITING", "TITLE"), rows, [None] * len(rows))
    else:
        say("No gate is waiting.")
    for error in errors:
        complain(error)
    return 1 if errors else 0


@click.command()
@project_id()
def show(id: str | None) -> None:
    """What the waiting gate asks you to judge."""
    from porch.cli import gate
    from porch.project.project import Project

    project = Project.current(open_workspace(), id)
    gate.show(project, project.now())


@click.command()
@project_id()
@click.option("--follow", "-f", is_flag=True, help="Go on printing until the run ends.")
def log(id: str | None, follow: bool) -> None:
    """What the agents and checks did, line by line."""
    from porch import process
    from porch.project.project import Project

    project = Project.current(open_workspace(), id)
    path, offset = project.private / "log.txt", 0
    if (project.found.status.temporal or not path.exists()) and not (follow and project.running):
        for moment in project.found.status.log:
            say(timeline_line(moment))
        return
    while True:
        going = follow and project.running
        if path.exists():
            with path.open("rb") as file:
                file.seek(offset if offset <= path.stat().st_size else 0)
                for line in file:
                    say(line.decode(errors="replace").rstrip("\n"))
                offset = file.tell()
        if not going:
            return
        process.pause(0.2)


def timeline_line(moment: "Moment") -> str:
    details = (
        moment.event,
        moment.gate,
        moment.by and f"by {moment.by}",
        moment.text and f"({' '.join(moment.text.split())[:200]})",
    )
    return f"{moment.at[:19]}Z  {moment.plan_phase or moment.phase:12} {' '.join(filter(None, details))}"


def _describe(it: "Standing") -> None:
    status, project = it.status, it.project
    say(f"{status.protocol.upper()} {status.id}: {status.subject or status.title}", bold=True)
    say(it.state + (f": {it.reason}" if it.reason else ""), _COLOURS.get(it.state))
    position = project.position(status)
    say()
    for phase in position.protocol.phases:
        here = phase == position.phase and not status.finished
        mark = (
            "»"
            if here
            else "✓"
            if phase in position.passed_phases or phase == position.phase
            else " "
        )
        gate = status.gates.get(phase.gate or "")
        notes = [spending(status.usage[phase.id]) if phase.id in status.usage else ""]
        if gate and (gate.approved or gate.waiting):
            by = f" by {gate.approved_by}" if gate.approved_by else ""
            notes.insert(0, f"{phase.gate} " + (f"approved{by}" if gate.approved else "waiting"))
        say(f"  {mark} {phase.id:12} {'; '.join(filter(None, notes))}".rstrip(), bold=here)
        for item in status.plan_phases if phase.per_plan_phase else []:
            say(
                f"      {({'complete': '✓', 'in_progress': '»'}).get(item.status, ' ')} {item.id}: {item.title}"
            )
    say()
    pull = next((pull.url or f"#{pull.pr_number}" for pull in reversed(status.pr_history)), None)
    facts = {
        "branch": project.branch,
        "worktree": project.has_worktree and project.root,
        "pull request": pull,
    }
    for name, value in (facts | {"usage": spending(status.total_usage)}).items():
        if value:
            say(f"{name:13}{value}")
    following = {"waiting": "show", "blocked": "run", "ready": "run", "running": "log -f"}.get(
        it.state
    )
    if it.state == "finished" and project.has_worktree:
        following = "cleanup" if project.is_merged(status) else "merge"
    if following:
        say(f"{'next':13}porch {following} {status.id}")


def _table(
    header: tuple[str, ...], rows: Sequence[tuple[str, ...]], colours: list[str | None]
) -> None:
    widths = [max(len(row[column]) for row in (header, *rows)) for column in range(len(header))]
    for row, colour in zip((header, *rows), (None, *colours), strict=True):
        say(
            "  ".join(
                " ".join(cell.split()).ljust(width) for cell, width in zip(row, widths, strict=True)
            ).rstrip(),
            colour,
        )

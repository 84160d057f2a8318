"""Putting projects in the backlog. Nothing is launched."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from porch.actions.caller import Caller, project_action
from porch.engine import events
from porch.errors import NotInstalled, PorchError, Refused
from porch.locks import locked
from porch.project import backlog, catalog, halts, start, task_copies
from porch.project.project import Project, find_project
from porch.project.standing import Standing
from porch.project.task import Task, task_from_issue
from porch.project.task_change import current_task
from porch.project.workspace import Workspace
from porch.protocol.model import Protocol
from porch.run import preflight, queueing, starting
from porch.run.options import DEFAULT_PROTOCOL, RunOptions
from porch.status.names import canonical


class Added(NamedTuple):
    outcome: Literal["queued", "changed", "already queued", "already started"]
    standing: Standing


class _Wanted(NamedTuple):
    """One of the projects that a command names, before anything is written."""

    id: str
    place: events.Queued
    task: Task | None = None
    existing: Project | None = None
    is_named_by_words: bool = False


@project_action("add")
def add(
    caller: Caller,
    workspace: Workspace,
    targets: Sequence[str | None],
    options: RunOptions,
    after: Sequence[str] = (),
    *,
    forget_earlier: bool = False,
) -> list[Added]:
    """Queue each target, behind the projects in `after`. If one is refused, none is queued.

    One that is queued already stays behind what it was behind, unless `forget_earlier`.
    """
    with locked(workspace.repo.private / "backlog.lock"):
        ahead = [find_project(workspace, name.removeprefix("#")).id for name in after]
        wanted = {}
        for target in targets:
            one = _look_up(workspace, target, options, ahead, forget_earlier)
            wanted[canonical(one.id), one.task and one.task.digest] = one
        _refuse_cycles(workspace, list(wanted.values()))
        protocol = workspace.library.load(options.protocol or DEFAULT_PROTOCOL)
        if options.harness or any(one.existing is None for one in wanted.values()):
            _check_ahead_of_the_night(workspace, protocol, options)
        added = []
        for one in wanted.values():
            if one.existing:
                added.append(_change(one.existing, one.place, options))
            else:
                added.append(_queue(workspace, protocol, one, options))
        return added


def _look_up(
    workspace: Workspace,
    target: str | None,
    options: RunOptions,
    ahead: list[str],
    forget_earlier: bool,
) -> _Wanted:
    id, task = starting.id_and_task(workspace, target, options.task)
    if id is None:
        raise PorchError("There is nothing to queue.", "Give a task, or an issue's number.")
    copy = catalog.find_if_any(workspace, id)
    if copy:
        project = Project(workspace, copy)
        _refuse_contradiction(project, task, options, ahead)
        status = copy.status
        place = events.Queued(list(dict.fromkeys([*status.after, *ahead])), status.blockers)
        if forget_earlier:
            place = events.Queued(ahead, [])
        return _Wanted(project.id, place, existing=project)
    if task:
        is_named_by_words = target is None or target.removeprefix("#") != id
        return _Wanted(id, events.Queued(ahead), task, is_named_by_words=is_named_by_words)
    if not id.isdigit():
        hint = 'Put a task in quotes: porch add "do this".'
        raise PorchError(f"{id!r} is no issue or project.", hint)
    task = task_from_issue(workspace, id)
    return _Wanted(id, events.Queued(ahead, queueing.blockers_of(workspace, int(id))), task)


def _refuse_contradiction(
    project: Project, task: Task | None, options: RunOptions, ahead: list[str]
) -> None:
    status = project.record.status
    if task and not task.has_words(current_task(project)):
        hint = f"Replace that with `porch amend {project.id}`, or choose another id."
        raise Refused(f"Project {project.id} exists, with another task.", hint)
    has_started = not status.queued or status.ended
    if has_started and not set(ahead) <= set(status.after):
        raise Refused(f"Project {project.id} has left the queue, so it cannot wait for another.")
    if options.base and options.base != project.location.base:
        message = f"Project {project.id} is based on {project.location.base}."
        raise Refused(message, "Leave --base out.")
    protocol = project.record.pinned_protocol(status)
    if options.protocol and options.protocol not in (protocol.name, *protocol.aliases):
        raise Refused(f"Project {project.id} follows {status.protocol}.", "Leave --protocol out.")


def _refuse_cycles(workspace: Workspace, wanted: list[_Wanted]) -> None:
    waiting = [one for one in wanted if one.place.after or one.place.blockers]
    if not waiting:
        return
    ahead = {}
    for copy in catalog.find_all(workspace).copies:
        if copy.status.queued and not copy.status.ended:
            ahead[canonical(copy.status.id)] = backlog.ahead_of(copy.status)
    for one in waiting:
        ahead[canonical(one.id)] = [*one.place.after, *one.place.blockers]
    for one in waiting:
        cycle = backlog.cycle_from(one.id, ahead)
        if cycle:
            raise Refused(
                f"Nothing is queued, since this is a cycle: {' after '.join(cycle)}.",
                "Take one of them out of the order, with `porch add ID --no-after`.",
            )


def _check_ahead_of_the_night(
    workspace: Workspace, protocol: Protocol, options: RunOptions
) -> None:
    try:
        preflight.require_all(workspace, protocol, options.choice)
    except NotInstalled as error:
        # Temporal's workers may have it.
        workspace.warn_once(f"This machine cannot run it yet. {error.message} {error.hint}")


def _queue(workspace: Workspace, protocol: Protocol, one: _Wanted, options: RunOptions) -> Added:
    assert one.task
    id = one.id
    if one.is_named_by_words:
        id = start.id_for(workspace, one.task)  # Another task of this command may have taken it.
    happened = [one.place, *_settings(options)]
    project = start.start_on_branch(workspace, protocol, id, one.task, options.base, happened)
    found = task_copies.survey(project, one.task, options.task_folders)
    task_copies.keep(project, one.task, found)
    return Added("queued", Standing(project))


def _change(project: Project, place: events.Queued, options: RunOptions) -> Added:
    status = project.record.status
    halts.lift(project)
    if not status.queued or status.ended:
        return Added("already started", Standing(project))
    happened = _settings(options)
    if place != events.Queued(status.after, status.blockers):
        happened.append(place)
    if not happened:
        return Added("already queued", Standing(project))
    return Added("changed", Standing(queueing.record(project, *happened)))


def _settings(options: RunOptions) -> list[events.Event]:
    if not options.changes_settings:
        return []
    return [events.Configured(options.harness, options.budget_usd)]

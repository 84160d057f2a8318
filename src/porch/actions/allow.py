"""A person allows a false alarm, or a large file that is wanted."""

from collections.abc import Callable, Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

from porch.actions.approve import APPROVAL_FLAG
from porch.actions.caller import Caller, project_action
from porch.actions.results import Decision, tell_host
from porch.engine import events
from porch.errors import Refused, first_few
from porch.project import guard, hosts, leaks, pushing
from porch.project.project import Project
from porch.project.workspace import Workspace
from porch.status.log import LogEvent
from porch.status.model import LeakEntry, Status

Confirm = Callable[[list[str]], bool]
"""Shows a person a description of each find, and says whether they allow them."""


class Allowance(NamedTuple):
    allowed: list[str]
    """A description of each find. Empty if the person declined."""
    decision: Decision | None


@project_action("allow")
def allow(
    caller: Caller,
    workspace: Workspace,
    id: str,
    paths: Sequence[str],
    *,
    confirm: Confirm | None = None,
) -> Allowance:
    """Allow what is now found at these paths, and nothing that comes to be there later."""
    if caller.channel == "script":
        raise Refused(
            "Only a person may allow a secret or a large file, and this is not a terminal.",
            f"If one has, add {APPROVAL_FLAG}.",
        )
    with hosts.open_for_decision(workspace, id) as project:
        guard.wait_until_idle(project)
        chosen = _at_paths(project, _allowable(project), paths)
        descriptions = list(dict.fromkeys(entry.description for entry in chosen))
        if confirm and not confirm(descriptions):
            return Allowance([], None)
        identity = workspace.repo.identity()
        state = project.record.apply(events.LeaksAllowed(chosen, identity, caller.recorded_channel))
        has_failed = _has_failed_for_a_find(state.status)
        if has_failed and hosts.is_on_workers(project):
            # The worker could not push the file, so the next one does not have it.
            text = f"This is now allowed, so put it back if it is gone: {first_few(descriptions)}."
            project.record.apply(events.Sent(text, identity))
        elif has_failed and not leaks.in_work(project, state):
            # The work is as the builder handed it in, so it needs no further turn.
            failures = [item for item in state.status.feedback if item.kind == "failure"]
            project.record.apply(events.Resumed(), events.HandedIn(heard=failures))
        pushing.commit_and_push(project, "find allowed")
    return Allowance(descriptions, tell_host(project))


def _allowable(project: Project) -> list[LeakEntry]:
    state = project.state()
    finds = [*leaks.in_work(project, state), *leaks.in_commits(project)]
    entries = [leaks.entry_of(find, "found") for find in finds]
    if hosts.is_on_workers(project):
        # No worker has pushed the file, so only the record tells of it.
        entries += [entry for entry in state.status.leaks if entry.outcome != "allowed"]
    return entries


def _at_paths(project: Project, entries: list[LeakEntry], paths: Sequence[str]) -> list[LeakEntry]:
    chosen = []
    for path in paths:
        wanted = PurePosixPath(path)
        if wanted.is_relative_to(project.location.root):
            wanted = wanted.relative_to(project.location.root)
        here = [entry for entry in entries if PurePosixPath(entry.path) == wanted]
        if not here:
            hint = "It has none anywhere that is not allowed."
            if entries:
                others = first_few(sorted({entry.path for entry in entries}))
                hint = f"Name a file from the top of the repository: {others}."
            raise Refused(f"Project {project.id} has no secret or large file at {path}.", hint)
        chosen += here
    return chosen


def _has_failed_for_a_find(status: Status) -> bool:
    if status.step != "build":
        return False
    latest = status.latest(LogEvent.FAILED, LogEvent.BUILT, LogEvent.ENTERED, LogEvent.SENT)
    if latest is None or latest.event != LogEvent.FAILED:
        return False
    return str(latest.text).startswith(leaks.FAILURE)

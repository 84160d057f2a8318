"""What holds a queued project back."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from porch.errors import PorchError, first_few
from porch.project import catalog, landing
from porch.project.copies import RecordCopy
from porch.project.landing import Landing
from porch.project.project import Project
from porch.project.workspace import Workspace
from porch.status.model import Status
from porch.status.names import canonical, is_id


class Hold(NamedTuple):
    reason: str
    waits_for: list[str]
    needs_person: bool = False
    """Whether what it waits for will never land."""


def hold_on(project: Project, listed: Sequence[RecordCopy] = ()) -> Hold | None:
    """Return why a queued project cannot start, or None if it can. The forge is not asked.

    Projects that are `listed` need not be looked for.
    """
    status = project.record.status
    waits_for = []
    words = []
    for name in ahead_of(status):
        try:
            other = find_ahead(project.workspace, name, listed)
            if other and has_landed(other):
                continue
            dead_end = _why_it_will_not_land(other, is_issue=name not in status.after)
        except PorchError:
            other, dead_end = None, "cannot be read"
        if dead_end:
            return Hold(f"behind {name}, which {dead_end}", [name], needs_person=True)
        waits_for.append(name)
        words.append(name if other else f"issue {name}")
    if not waits_for:
        return None
    return Hold(f"behind {first_few(words)}", waits_for)


def ahead_of(status: Status) -> list[str]:
    """Return the projects and issues that a project was queued behind."""
    return list(dict.fromkeys([*status.after, *status.blockers]))


def find_ahead(
    workspace: Workspace, name: str, listed: Sequence[RecordCopy] = ()
) -> Project | None:
    """Return None for an issue that is no project here."""
    if not is_id(name):
        return None
    copy = next((copy for copy in listed if copy.status.id == name), None)
    copy = copy or catalog.find_if_any(workspace, name)
    if copy is None:
        return None
    return Project(workspace, copy)


def has_landed(project: Project) -> bool:
    """Whether its base has the work. A verification that follows the merge holds nothing up."""
    return _landing_of(project) not in (Landing.NOT_YET, Landing.UNDONE)


def cycle_from(id: str, ahead: Mapping[str, Sequence[str]]) -> list[str] | None:
    """Return ids that lead from this one back to itself. `ahead` is by canonical id."""
    start = canonical(id)
    trails = [[start]]
    seen = set()
    while trails:
        trail = trails.pop(0)
        for name in map(canonical, ahead.get(trail[-1], ())):
            if name == start:
                return [*trail, name]
            if name not in seen:
                seen.add(name)
                trails.append([*trail, name])
    return None


def _landing_of(project: Project) -> Landing:
    if project.record.status.queued:
        return Landing.NOT_YET  # Known without git, which counts in a long queue.
    return landing.landing_of(project, project.record.position())


def _why_it_will_not_land(other: Project | None, *, is_issue: bool) -> str | None:
    if other is None:
        return None if is_issue else "is no longer here"
    if other.record.status.abandoned:
        return "was abandoned"
    if _landing_of(other) is Landing.UNDONE:
        return "was merged and taken out again"
    return None

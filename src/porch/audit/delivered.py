"""Finds the content that an audit judges: the checkout, or the work as it arrived in the base."""

from collections.abc import Iterator
from typing import NamedTuple

from porch.config.layers import CONFIG_FILE, parse_config
from porch.engine.position import Position
from porch.files import decode
from porch.project import content, landing
from porch.project.content import ProjectState
from porch.project.project import Project
from porch.protocol.settings import configured
from porch.repo.history import History
from porch.status.model import LogEvent, Status

_COMMITS_SEARCHED = 10


class Delivered(NamedTuple):
    state: ProjectState
    """Under the settings of the base, and never under those of the branch."""
    arrival: str | None
    """The commit of the base that brought the work in, if one has."""


class _Candidate(NamedTuple):
    commit: str | None
    """None for the checkout."""
    settings_from: str
    arrival: str | None = None


def find_delivered(project: Project, history: History, status: Status, trusted: str) -> Delivered:
    """Return the candidate whose change is the one last handed in, or else the likeliest one."""
    built = status.latest(LogEvent.BUILT)
    seen = []
    for candidate in _candidates(project, history, status, trusted):
        delivered = _measure(project, history, status, candidate)
        if built and delivered.state.content.change == built.digest:
            return delivered
        seen.append(delivered)
    if seen:
        return seen[0]
    return _measure(project, history, status, _Candidate(None, trusted))


def _candidates(
    project: Project, history: History, status: Status, trusted: str
) -> Iterator[_Candidate]:
    location = project.location
    record = project.record.store.status_path
    if landing.is_work_in_base(project, status):
        for ref in location.repo.base_refs(str(location.base)):
            arrivals = history.touching(ref, record, first_parent=True, limit=_COMMITS_SEARCHED)
            for arrival in arrivals:
                # A merge's second parent is the branch. A squash or a rebase leaves only itself.
                parents = history.parents(arrival)
                work = parents[1] if len(parents) > 1 else arrival
                yield _Candidate(work, f"{arrival}^1", arrival)
    elif status.start and status.finished and location.git.contains(trusted, "HEAD"):
        # Work on the base branch is committed before its last approval, or soon after, or not yet.
        for finished_at in history.touching("HEAD", record, limit=1):
            yield _Candidate(finished_at, trusted)
            later = history.commits(f"{finished_at}..HEAD", merges=True)
            for commit in later[:_COMMITS_SEARCHED]:
                yield _Candidate(commit.id, trusted)
        yield _Candidate(None, trusted)


def _measure(
    project: Project, history: History, status: Status, candidate: _Candidate
) -> Delivered:
    layers = {}
    settings = history.read_file(candidate.settings_from, CONFIG_FILE)
    if settings:
        layers[f"{candidate.settings_from}:{CONFIG_FILE}"] = decode(settings, CONFIG_FILE)
    protocol = configured(project.record.pinned_protocol(status), parse_config(layers))
    state = content.state_at(project.location, Position(protocol, status), candidate.commit)
    return Delivered(state, candidate.arrival)

"""Finds the content that an audit judges: the checkout, or the work as it arrived in the base."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from porch.config.layers import CONFIG_FILE, parse_shared_config
from porch.engine.position import Position
from porch.evidence import signers
from porch.evidence.signatures import SIGNERS_FILE
from porch.project import archived, content, landing
from porch.project.arrival import Fate, own_tip_of
from porch.project.content import ProjectState
from porch.project.project import Project
from porch.protocol.settings import configured
from porch.repo.base_move import BASE_TRAILER
from porch.repo.bases import branch_point
from porch.repo.git import Git
from porch.repo.history import History
from porch.status.log import LogEvent
from porch.status.model import Status

_COMMITS_SEARCHED = 10


class Delivered(NamedTuple):
    state: ProjectState
    """Under the settings of the base, and never under those of the branch."""
    arrival: str | None
    """The commit of the base that brought the work in, if one has."""
    settings_from: str
    """The commit or ref of the base whose settings apply."""


class _Candidate(NamedTuple):
    commit: str | None
    """None for the checkout."""
    settings_from: str
    arrival: str | None = None
    fork: str | None = None
    """Where the change begins, if the base's history does not show that."""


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


def _merged_candidates(project: Project, history: History, status: Status) -> Iterator[_Candidate]:
    """Yield the commits that may be the work, from the plainest reading of the history on."""
    git = project.location.git
    record = project.record.store.status_path
    arrivals = []
    for ref in project.location.repo.base_refs(landing.final_base(project)):
        arrivals += _arrivals(project, history, status, ref)
    plain = []
    for arrival in dict.fromkeys(arrivals):
        plain += _brought_by(history, record, arrival)
    yield from plain

    # The work may have come by way of another branch, or have merged its base in.
    for candidate in plain:
        work = str(candidate.commit)
        if work != candidate.arrival:
            for inner in history.touching(work, record, first_parent=True, limit=_COMMITS_SEARCHED):
                if was_made_on_base(git, status, inner):
                    yield from _brought_by(history, record, inner)
            for inner in history.touching(work, record, limit=1):
                yield candidate._replace(commit=inner, fork=branch_point(git, inner, record))
        yield candidate._replace(fork=branch_point(git, work, record))


def _arrivals(project: Project, history: History, status: Status, ref: str) -> list[str]:
    """Return the commits of the base itself that may have brought the work, newest first."""
    git = project.location.git
    record = project.record.store.status_path
    arrivals = history.touching(ref, record, first_parent=True, limit=_COMMITS_SEARCHED)
    if not arrivals:
        return []
    # A fast-forward also brings what the branch gained after its record last changed.
    last = landing.last_commit_fast_forwarded(project, ref, arrivals[0])
    if last:
        return [last]
    # If the record came first, the merge that brought the work did not change it.
    own_tip = own_tip_of(project, status)
    if own_tip and not git.contains(arrivals[0], own_tip):
        later = git("rev-list", "--first-parent", "--parents", f"{arrivals[0]}..{ref}", "--")
        for line in later.splitlines():
            merge, _, *merged_in = line.split()
            if own_tip in merged_in:
                arrivals.insert(0, merge)
    return arrivals


def _brought_by(history: History, record: str, arrival: str) -> list[_Candidate]:
    """One of a merge's later parents is the branch. A squash or a rebase leaves only itself."""
    others = history.parents(arrival)[1:]
    with_record = [parent for parent in others if history.read_file(parent, record)]
    return [_Candidate(work, f"{arrival}^1", arrival) for work in with_record or [arrival]]


def was_made_on_base(git: Git, status: Status, commit: str) -> bool:
    """Whether porch or a forge made this commit on the base, and a pull has since merged it."""
    message = git("log", "--max-count=1", "--no-show-signature", "--format=%B", commit)
    lines = message.split("\n")
    if f"{BASE_TRAILER}: {status.base}" in lines:
        return True
    numbers = {str(pull.pr_number) for pull in status.pr_history}
    return not numbers.isdisjoint(re.findall(r"#(\d+)", lines[0]))


def _candidates(
    project: Project, history: History, status: Status, trusted: str
) -> Iterator[_Candidate]:
    location = project.location
    record = project.record.store.status_path
    is_on_base = any(
        location.git.has(ref, record) for ref in location.repo.base_refs(str(location.base))
    )
    if status.pull_branch and not is_on_base:
        yield from _kept_aside(project, status)
    elif landing.arrival_of(project, status).fate in (Fate.PRESENT, Fate.REVERTED):
        yield from _merged_candidates(project, history, status)
    elif status.start and status.finished and location.git.contains(trusted, "HEAD"):
        # Work on the base branch is committed before its last approval, or soon after, or not yet.
        for finished_at in history.touching("HEAD", record, limit=1):
            yield _Candidate(finished_at, trusted)
            later = history.commits(f"{finished_at}..HEAD", merges=True)
            for commit in later[:_COMMITS_SEARCHED]:
                yield _Candidate(commit.id, trusted)
        yield _Candidate(None, trusted)


def _kept_aside(project: Project, status: Status) -> Iterator[_Candidate]:
    """The project's own branch is the work. Once that has landed, the base then sets the rules."""
    location = project.location
    arrival = landing.arrival_of(project, status)
    if arrival.change:
        work = location.ref or "HEAD"
        yield _Candidate(work, arrival.change.old)
        for ref in archived.refs(location.repo):
            earlier = archived.work_commit(location.git, ref, location.directory)
            if earlier:
                yield _Candidate(earlier, arrival.change.old)


def _measure(
    project: Project, history: History, status: Status, candidate: _Candidate
) -> Delivered:
    settings = history.read_file(candidate.settings_from, CONFIG_FILE)
    config = parse_shared_config(settings, f"{candidate.settings_from}:{CONFIG_FILE}")
    protocol = configured(project.record.pinned_protocol(status), config)
    state = content.state_at(project.location, Position(protocol, status), candidate.commit)
    if candidate.fork:
        state.content.fork = candidate.fork
    if candidate.commit:
        state.content.evidence_signers = _evidence_signers_then(history, state, candidate)
    return Delivered(state, candidate.arrival, candidate.settings_from)


def _evidence_signers_then(
    history: History, state: ProjectState, candidate: _Candidate
) -> bytes | None:
    """Return the evidence keys for work that has landed. One listed since asks nothing of it."""
    commit = candidate.settings_from
    if candidate.arrival is None and not state.status.pull_branch:
        commit = str(candidate.commit)  # The work was done on the base itself.
    elif candidate.commit == candidate.arrival:
        # After a rebase or a fast-forward, the commit before the last is the branch's own.
        commit = state.content.fork
    file = history.read_file(commit, SIGNERS_FILE) or b""
    listed_then = signers.for_evidence(signers.normalized(file))
    if listed_then is None:
        return None
    # A phase that follows the merge may be signed with a newer key.
    return listed_then + (state.content.evidence_signers or b"")

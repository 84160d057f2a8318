"""What has changed since the versions of the work that a person may remember."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from porch.project import content
from porch.project.content import ProjectState
from porch.project.project import Project
from porch.repo import branches
from porch.repo.history import History
from porch.status.log import LogEvent
from porch.status.reviews import Round

# How far back on the base a rebased branch's earlier fork is looked for.
_MAX_EARLIER_FORKS = 50


class Difference(NamedTuple):
    since: str
    """Such as "pr was rejected"."""
    diff: str


class _EarlierVersion(NamedTuple):
    since: str
    digest: str | None
    with_document: bool = False
    """Whether changes to the phase's own document are news, beside those to the code."""


def digest_asked_about(state: ProjectState) -> str | None:
    """Return the digest that the gate was asked about, before any edit at the gate."""
    asked = state.status.latest(LogEvent.ASKED, gate=state.gate_name)
    if asked and asked.at == state.gate.requested_at:
        return asked.digest
    return state.gate.digest


def since_earlier_versions(project: Project, state: ProjectState) -> Iterator[Difference]:
    """Show what has changed since each version that a person may remember."""
    own_document = state.content.paths.get(state.phase.id)
    seen = {None, "", state.judged_digest()}
    for earlier in _earlier_versions(state):
        if earlier.digest is None or earlier.digest in seen:
            continue
        seen.add(earlier.digest)
        tree = tree_shown(project, earlier.digest)
        if tree is None:
            yield Difference(earlier.since, "(that version is no longer in this repository)\n")
            continue
        since = earlier.since
        with_base = _with_news_of_base(project, state, tree, earlier.digest)
        if with_base:
            tree = with_base
            since += f", apart from what {project.location.base} brought"
        paths = content.changed_between(project.location, tree, state.content.snapshot)
        if state.protocol.judges_document(state.phase):
            paths = [path for path in paths if path == own_document]
        elif not earlier.with_document:
            # It is shown whole, and is no news to a gate that came before it.
            paths = [path for path in paths if path != own_document]
        if paths:
            diff = state.content.diff(since=tree, only=paths)
            yield Difference(since, _with_named_sides(diff, str(project.location.base)))


def _with_news_of_base(project: Project, state: ProjectState, tree: str, digest: str) -> str | None:
    """Return an earlier tree as git would merge it with the base that the work now builds on.

    Conflicts stay marked in it, so that a diff from it shows how they were resolved. Returns None
    if the work has taken in nothing from the base since, or if its earlier fork is not found.
    """
    files = state.content
    if state.protocol.judges_document(state.phase) or files.is_change(files.fork, tree, digest):
        return None
    for fork in _earlier_forks(project, state, digest):
        if files.is_change(fork, tree, digest):
            merged, _ = branches.applied_tree(files.git, fork, files.fork, tree)
            return merged
    return None


def _earlier_forks(project: Project, state: ProjectState, digest: str) -> Iterator[str]:
    """Yield the commits of the base on which the version with this digest may have been built."""
    git = state.content.git
    fork = state.content.fork
    with History(git.root) as history:
        record = project.record.store.status_path
        asked = history.first_commit_containing(state.content.tip, record, digest)
    if asked:
        yield from (git.attempt("merge-base", asked, fork) or "").split()
    # A rebase has moved that commit too, so the history no longer says where it was.
    limit = f"--max-count={_MAX_EARLIER_FORKS}"
    yield from git("rev-list", "--first-parent", "--skip=1", limit, fork, "--").split()


def _with_named_sides(diff: str, base: str) -> str:
    """Name the sides of each conflict, which git labels with the ids of made-up commits."""
    diff = re.sub(r"(?m)^(-<{7}) [0-9a-f]{40,64}\b", r"\1 this project", diff)
    return re.sub(r"(?m)^(->{7}) [0-9a-f]{40,64}\b", lambda marker: f"{marker[1]} {base}", diff)


def _earlier_versions(state: ProjectState) -> Iterator[_EarlierVersion]:
    status = state.status
    name = state.gate_name
    if state.gate.waiting:
        yield _EarlierVersion("the gate was asked", digest_asked_about(state))

    decision = status.latest(LogEvent.REJECTED, LogEvent.APPROVED, gate=name)
    requests = [
        moment for moment in status.log if moment.event == LogEvent.ASKED and moment.gate == name
    ]
    if decision:
        yield _EarlierVersion(f"{name} was {decision.event}", decision.digest, with_document=True)
    elif len(requests) > 1:
        yield _EarlierVersion(f"{name} was last asked", requests[-2].digest, with_document=True)

    review = state.last_round
    if review and (review == state.review_round or _are_both_of_code(state, review)):
        is_own = review.phase == state.phase.id
        yield _EarlierVersion("it was reviewed", review.digest, with_document=is_own)

    if state.protocol.judges_document(state.phase):
        return
    for phase in state.passed_phases:
        if phase.gate is None or state.protocol.judges_document(phase):
            continue
        gate = status.gate(phase.gate)
        if gate.approved:
            yield _EarlierVersion(f"{phase.gate} was approved", gate.digest)


def _are_both_of_code(state: ProjectState, review: Round) -> bool:
    """Whether an earlier phase's review judged what this phase's gate does."""
    protocol = state.protocol
    if review.phase not in protocol.ids or protocol.judges_document(state.phase):
        return False
    return not protocol.judges_document(protocol.phase(review.phase))


def tree_shown(project: Project, digest: str) -> str | None:
    """Return the content that a gate or a review judged: as noted here, or from history."""
    location = project.location
    note = project.private.shown_tree(digest)
    if note.exists():
        tree = note.read_text("utf-8")
        # Nothing refers to that tree, so git may have collected it.
        if location.git.attempt("cat-file", "-e", tree) is not None:
            return tree
    with History(location.git.root) as history:
        record = project.record.store.status_path
        return history.first_tree_containing(location.ref or "HEAD", record, digest)

"""The one answer to "has this landed?", and to "is it over?"."""

from enum import Enum, auto

from porch.engine import events
from porch.engine.situation import Position
from porch.project import content
from porch.project.content import ProjectState
from porch.project.project import Project
from porch.repo.bases import fork_point
from porch.status.model import LogEvent, Moment, Status
from porch.status.text import parse_status

# Requests, approvals and a verification may be recorded after the work itself has last moved.
_WORK_MOVES = (LogEvent.BUILT, LogEvent.REOPENED, LogEvent.REJECTED, LogEvent.ROLLED_BACK)


class Landing(Enum):
    NOT_YET = auto()
    VERIFYING = auto()
    """The work is merged, and a phase that follows the merge is under way."""
    VERIFIED = auto()
    """That phase is finished, and only its record is left to merge."""
    LANDED = auto()
    """The base has all of it: by porch or by hand, squashed or not."""
    IN_PLACE = auto()
    """It was finished on the base branch itself, so there never was anything to merge."""

    @property
    def is_final(self) -> bool:
        """Whether the work is merged and no phase follows, so that it cannot be reopened."""
        return self in (Landing.VERIFIED, Landing.LANDED)


def landing_of(project: Project, position: Position) -> Landing:
    if not position.status.finished:
        return _of_unfinished(project, position)
    in_base = is_work_in_base(project, position.status)
    if project.location.on_base:
        return Landing.LANDED if in_base else Landing.IN_PLACE
    if position.status.start:
        # It was begun on the base, and the checkout has gone to another branch since.
        return Landing.IN_PLACE if _is_record_in_base(project) else Landing.NOT_YET
    if not position.past_merge:
        return Landing.LANDED if in_base else Landing.NOT_YET
    if _is_record_in_base(project):
        return Landing.LANDED
    # Codev keeps no log, so its finished record does not show that there was a merge.
    return Landing.VERIFIED if position.status.has_full_log else Landing.NOT_YET


def is_over(project: Project, position: Position) -> bool:
    """Whether no run has anything left to do. Work that waits to be merged can still come back."""
    if position.status.abandoned:
        return True
    if is_only_a_copy(project):
        return True
    return landing_of(project, position) not in (Landing.NOT_YET, Landing.VERIFYING)


def is_only_a_copy(project: Project) -> bool:
    """Whether all that is left of the project is its record, in some other branch's history."""
    location = project.location
    status = project.record.status
    if location.owned:
        return False
    if not location.is_checked_out:
        return True
    # A project that was begun in place belongs to whichever branch its checkout is on.
    return status.finished and status.start is None


def is_work_in_base(project: Project, status: Status) -> bool:
    """Whether the base has a copy of the record that is as new as the work."""
    has_own_branch = status.base not in (None, status.branch) and status.start is None
    if not has_own_branch or not status.has_full_log:
        return False
    last_move = _last_move_of_work(status)
    repo = project.workspace.repo
    for ref in repo.base_refs(str(status.base)):
        data = repo.git.blob(ref, project.record.store.status_path)
        if data and last_move in parse_status(data, ref).log:
            return True
    return False


def has_later_changes(project: Project, state: ProjectState) -> bool:
    """Whether a merged project's branch has anything but what was merged, and records."""
    location = project.location
    bases = location.repo.base_refs(str(location.base))
    fork = fork_point(location.git, state.content.tip, bases, None)
    if fork and not content.changed_between(location, fork, state.content.snapshot):
        return False
    # A squash leaves the merge base where it was, so the change is compared with the record.
    built = state.status.latest(LogEvent.BUILT)
    return built is None or built.digest != state.content.change


def base_has_everything(project: Project, state: ProjectState) -> bool:
    """Whether deleting the project's branch would lose no committed work."""
    location = project.location
    for ref in location.repo.base_refs(str(location.base)):
        if location.git.contains(ref, "HEAD"):
            return True
    # After a squash, the base has the work but none of the branch's commits.
    if landing_of(project, state) is not Landing.LANDED:
        return False
    return not has_later_changes(project, state)


def record_outside_merge(project: Project) -> None:
    """Tell a phase that follows the merge about one that was made without porch."""
    state = project.state()
    if not state.protocol.verifies or state.status.finished or state.past_merge:
        return
    if not awaits_merge(state):
        return
    if not project.location.on_base and not is_work_in_base(project, state.status):
        return
    happened: list[events.Event] = []
    if not state.phase.after_merge and state.evidence_holds:
        happened.append(events.Advanced())
    number = next((pull.pr_number for pull in state.status.pr_history), None)
    project.record.apply(*happened, events.PullMerged(number))


def awaits_merge(position: Position) -> bool:
    """Whether the record has come as far as it can before the work is merged."""
    if position.past_merge or position.status.abandoned:
        return False
    if position.status.finished or position.phase.after_merge:
        return True
    return position.step == "approved" and position.protocol.delivers(position.phase)


def _of_unfinished(project: Project, position: Position) -> Landing:
    if position.past_merge:
        return Landing.VERIFYING
    protocol = position.protocol
    at_last_gate = position.at_gate and protocol.delivers(position.phase) and not protocol.verifies
    # Someone may merge the pull request in the forge's own page, with the gate still waiting.
    if at_last_gate and is_work_in_base(project, position.status):
        return Landing.LANDED
    return Landing.NOT_YET


def _last_move_of_work(status: Status) -> Moment:
    moves = [moment for moment in status.log if moment.event in _WORK_MOVES]
    if not moves:
        return status.log[-1]
    if len(moves) > 1 and status.latest(LogEvent.MERGED):
        before, last = moves[-2:]
        # A verification is handed in like work, with the digest of what was merged.
        if last.digest and last.digest == before.digest and last.phase != before.phase:
            return before
    return moves[-1]


def _is_record_in_base(project: Project) -> bool:
    location = project.location
    path = project.record.store.status_path
    if location.ref:
        record = location.git.blob(location.ref, path)
    else:
        record = project.record.store.read(path)
    bases = location.repo.base_refs(str(location.base))
    return any(location.git.blob(ref, path) == record for ref in bases)

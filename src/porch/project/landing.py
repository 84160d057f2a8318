"""The one answer to "has this landed?", and to "is it over?"."""

from collections.abc import Iterator
from contextlib import suppress
from enum import Enum, auto

from porch.engine import events
from porch.engine.situation import Position
from porch.errors import PorchError, Refused
from porch.project import archived, content
from porch.project.arrival import Arrival, Fate, archived_work, arrival_in
from porch.project.aside import WORK_BRANCH_SUFFIX
from porch.project.content import ProjectState
from porch.project.project import Project, find_project
from porch.repo import branches
from porch.repo.bases import USUAL_NAMES, branch_point, fork_point
from porch.repo.git import Git
from porch.status.log import LogEvent
from porch.status.model import Status
from porch.status.names import PROJECTS, STATUS_FILE
from porch.status.text import parse_status

_TAKEN_OUT = (Fate.REVERTED, Fate.LEFT_OUT)


class Landing(Enum):
    NOT_YET = auto()
    VERIFYING = auto()
    """The work is merged, and a phase that follows the merge is under way."""
    VERIFIED = auto()
    """That phase is finished, and only its record is left to merge."""
    LANDED = auto()
    """The base has all of it: by porch or by hand, squashed or not."""
    UNDONE = auto()
    """It was merged, but the base lacks the work. `shortfall.py` says why."""
    IN_PLACE = auto()
    """It was finished on the base branch itself, so there never was anything to merge."""

    @property
    def is_final(self) -> bool:
        """Whether the work is merged and no phase follows, so that it cannot be reopened."""
        return self in (Landing.VERIFIED, Landing.LANDED)


def landing_of(project: Project, position: Position) -> Landing:
    status = position.status
    if position.past_merge:
        return _after_merge(project, position)
    if not status.finished:
        return _of_unfinished(project, position)
    fate = arrival_of(project, status).fate
    if fate is Fate.PRESENT:
        return Landing.LANDED
    if fate in _TAKEN_OUT:
        return Landing.UNDONE
    if fate is Fate.RECORD_ONLY:
        return Landing.NOT_YET
    return _in_place_or_not_yet(project, status)


def is_over(project: Project, position: Position) -> bool:
    """Whether no run has anything left to do. Work that waits to be merged can still come back."""
    if position.status.abandoned:
        return True
    if is_only_a_copy(project):
        return True
    landed = landing_of(project, position)
    if landed is Landing.UNDONE:
        return position.status.finished
    return landed not in (Landing.NOT_YET, Landing.VERIFYING)


def is_only_a_copy(project: Project) -> bool:
    """Whether all that is left of the project is its record, in some other branch's history."""
    location = project.location
    status = project.record.status
    if location.owned:
        return False
    if not location.is_checked_out:
        # `porch/records` has the whole branch, so work that a base has lost can be merged again.
        return not status.pull_branch or arrival_of(project, status).fate is not Fate.ABSENT
    # A project that was begun in place belongs to whichever branch its checkout is on.
    return status.finished and status.start is None


def is_finished_elsewhere(project: Project) -> bool:
    """Whether another clone has finished the project, and put its record aside."""
    status = project.record.status
    work = archived_work(project, status) if status.pull_branch else None
    if work is None:
        return False
    record = project.location.git.blob(work, project.record.store.status_path)
    return parse_status(record or b"", work).finished


def require_place_for_agent(project: Project) -> None:
    """Refuse to start an agent in a checkout that has only a copy of the project's record."""
    if is_only_a_copy(project) and not project.location.was_begun_here:
        raise Refused(f"Project {project.id} is over, and has no worktree.")
    project.location.require_own_checkout()


def has_own_branch(status: Status) -> bool:
    """Whether porch started the project on a branch that is to be merged."""
    is_apart = status.base not in (None, status.branch) and status.start is None
    return is_apart and status.has_full_log


def is_work_in_base(project: Project, status: Status) -> bool:
    return arrival_of(project, status).fate is Fate.PRESENT


def arrival_of(project: Project, status: Status, children: tuple[str, ...] = ()) -> Arrival:
    """Return what the base has of the work. `children` are the projects that ask, for `final_base`.

    Where the base's local and remote copies differ, the newer counts, and else a revert does.
    """
    found = Arrival(Fate.ABSENT)
    if not has_own_branch(status):
        return found
    repo = project.workspace.repo
    tips = repo.base_tips(str(status.base))
    if not tips or _may_be_a_projects(status.base):
        tips = repo.base_tips(final_base(project, children))
    seen = set()
    for ref, tip in tips.items():
        if tip in seen:
            continue
        seen.add(tip)
        other = arrival_in(project, status, ref, tip)
        if other.fate in (Fate.ABSENT, found.fate):
            continue
        if found.fate is Fate.ABSENT or repo.git.contains(tip, tips[found.ref]):
            found = other
            continue
        if other.fate is Fate.REVERTED and not repo.git.contains(tips[found.ref], tip):
            found = other
    return found


def final_base(project: Project, children: tuple[str, ...] = ()) -> str:
    """Return the project's base, or else the branch into which that has gone.

    That is where the project landed whose branch it is. Of any other branch, it is the usual base,
    if the branch is deleted and the usual base has what the project took from it.
    """
    repo = project.workspace.repo
    base = str(project.record.status.base or project.location.base)
    parent = parent_of(project)
    # Records that were edited by hand can name each other.
    if parent and parent.id not in children:
        children = (*children, project.id)
        if arrival_of(parent, parent.record.status, children).fate is Fate.PRESENT:
            return final_base(parent, children)
        return base
    if repo.base_refs(base):
        return base
    usual = repo.default_base()
    if usual is None or not repo.base_refs(usual):
        return base
    location = project.location
    record = project.record.store.status_path
    fork = branch_point(location.git, location.ref or "HEAD", record, by_porch=True)
    if fork and branches.has_merged(repo.git, repo.newest_base_ref(usual), fork):
        return usual
    return base


def parent_of(project: Project) -> Project | None:
    """Return the project whose branch is this one's base."""
    base = project.record.status.base
    if not _may_be_a_projects(base):
        return None
    location = project.location
    # Its record came along with its work, but a merge by hand can damage that copy.
    tips = [location.ref or "HEAD", f"refs/heads/{base}"]
    if project.record.status.pull_branch:
        # A pull request's branch has no record, if that is kept aside.
        tips += location.repo.base_refs(f"{base}{WORK_BRANCH_SUFFIX}")
        tips += archived.refs(location.repo)
    for tip in tips:
        for status in _records_of_branch(location.git, tip, str(base)):
            if status.id != project.id:
                with suppress(PorchError):
                    return find_project(project.workspace, status.id)
    return None


def _records_of_branch(git: Git, tip: str, branch: str) -> Iterator[Status]:
    """Give the readable records in a commit that name this branch as their own."""
    search = ("--no-color", "--files-with-matches", "-z", "--fixed-strings", "-e", branch)
    found = git.attempt("grep", *search, tip, "--", f"{PROJECTS}/*/{STATUS_FILE}") or ""
    for name in found.split("\0")[:-1]:
        try:
            status = parse_status(git.blob(tip, name.removeprefix(f"{tip}:")) or b"", name)
        except PorchError:
            continue
        if branch in (status.branch, status.pull_branch) and status.worktree_name:
            yield status


def has_later_changes(project: Project, state: ProjectState) -> bool:
    """Whether a merged project's branch has anything but what was merged, and records."""
    location = project.location
    bases = location.repo.base_refs(final_base(project))
    fork = fork_point(location.git, state.content.tip, bases, None)
    if fork and not content.changed_between(location, fork, state.content.snapshot):
        return False
    # A squash leaves the merge base where it was, so the change is compared with the record.
    built = state.status.latest(LogEvent.BUILT)
    return built is None or built.digest != state.content.change


def base_has_everything(project: Project, state: ProjectState) -> bool:
    """Whether deleting the project's branch would lose no committed work."""
    location = project.location
    arrival = arrival_of(project, state.status)
    if arrival.fate in _TAKEN_OUT or (arrival.change and arrival.change.left_out):
        return False
    for ref in location.repo.base_refs(final_base(project)):
        if location.git.contains(ref, "HEAD"):
            return True
    # After a squash, the base has the work but none of the branch's commits.
    if landing_of(project, state) is not Landing.LANDED:
        return False
    return not has_later_changes(project, state)


def last_commit_fast_forwarded(project: Project, ref: str, after: str) -> str | None:
    """Return the last commit made on the branch, if it follows `after` in the base's own line.

    Once the branch is deleted, nothing tells it from a commit that was made on the base.
    """
    git = project.location.git
    for last in branches.commits_made_on(git, str(project.record.status.branch))[:1]:
        is_later = last != after and git.contains(last, after)
        if is_later and branches.is_first_parent(git, ref, last):
            return last
    return None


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
    protocol = position.protocol
    at_last_gate = position.at_gate and protocol.delivers(position.phase) and not protocol.verifies
    # Someone may merge the pull request in the forge's own page, with the gate still waiting.
    if at_last_gate and is_work_in_base(project, position.status):
        return Landing.LANDED
    if awaits_merge(position) and arrival_of(project, position.status).fate in _TAKEN_OUT:
        return Landing.UNDONE
    return Landing.NOT_YET


def _after_merge(project: Project, position: Position) -> Landing:
    status = position.status
    was_merged = has_own_branch(status)
    if was_merged and not is_work_in_base(project, status):
        return Landing.UNDONE
    if not status.finished:
        return Landing.VERIFYING
    if project.location.on_base and was_merged:
        return Landing.LANDED
    if project.location.on_base or status.start:
        return _in_place_or_not_yet(project, status)
    if _is_record_in_base(project):
        return Landing.LANDED
    # Codev keeps no log, so its finished record does not show that there was a merge.
    return Landing.VERIFIED if status.has_full_log else Landing.NOT_YET


def _in_place_or_not_yet(project: Project, status: Status) -> Landing:
    if project.location.on_base:
        return Landing.IN_PLACE
    # It was begun on the base, and the checkout has gone to another branch since.
    if status.start and _is_record_in_base(project):
        return Landing.IN_PLACE
    return Landing.NOT_YET


def _may_be_a_projects(branch: str | None) -> bool:
    """Spares the search for a parent where the base is one of the usual ones."""
    return branch is not None and branch not in USUAL_NAMES


def _is_record_in_base(project: Project) -> bool:
    location = project.location
    path = project.record.store.status_path
    if location.ref:
        record = location.git.blob(location.ref, path)
    else:
        record = project.record.store.read(path)
    if project.record.status.pull_branch and archived.has_record(location.repo, path, record):
        return True
    bases = location.repo.base_refs(final_base(project))
    return any(location.git.blob(ref, path) == record for ref in bases)

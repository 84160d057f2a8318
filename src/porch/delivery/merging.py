"""Brings a project's branch into the base. The caller has seen that it is tested and approved."""

from dataclasses import replace
from typing import Literal, NoReturn

from porch.delivery import base_branch, ci, merge_commits, merge_queue, publishing
from porch.delivery.withdrawn_approvals import require_approval_stands
from porch.engine import events
from porch.engine.events import ForgeNews
from porch.errors import PorchError, Refused, first_few
from porch.forge.base import PullRequest
from porch.project import aside, content, landing, leaks, other_records, pushing, submodule_moves
from porch.project.commits import commit_record, merge_message, signed_commit
from porch.project.content import ProjectState
from porch.project.project import Project
from porch.repo import branches
from porch.repo.base_move import Overtaken, landing_lock
from porch.repo.commits import commit_onto
from porch.repo.forward import fast_forward


def merge_base_into_branch(project: Project, state: ProjectState, base: str) -> None:
    """Take in a commit of the base, if that is clean, so that the checks see the two together."""
    location = project.location
    if location.git.contains("HEAD", base) or content.uncommitted(location, state):
        return
    if _merge_if_clean(project, base):
        project.say("step", f"{location.base} has moved on; checking the two together.")


def take_in_base(project: Project, base: str) -> None:
    """Merge a commit of the base into unfinished work. Uncommitted files must not be in the way."""
    location = project.location
    if not location.git.contains("HEAD", base) and not _merge_if_clean(project, base):
        raise Refused(
            f"{location.branch} conflicts with {location.base}.",
            f"Merge {location.base} in {location.root}, then `porch run {project.id}`.",
        )


def reduce_to_record(project: Project, state: ProjectState, base: str) -> None:
    """After a verification: make the branch differ from the base only in the project's record."""
    location = project.location
    if landing.has_later_changes(project, state) or content.uncommitted(location, state):
        raise Refused(
            f"{location.branch} has changes made after its work was merged, "
            "and no gate has approved them.",
            "Move them to another project; only the finished record is merged now.",
        )
    commit_record(project)
    if state.status.pull_branch:
        return  # The record goes elsewhere.
    if location.git.contains("HEAD", base) and not content.changed_between(location, base, "HEAD"):
        return
    records = {}
    for path in project.record.paths():
        data = project.record.store.read(path)
        if data:
            records[path] = data
    base_with_records = commit_onto(location.git, base, records, "-")
    _commit_merge(project, f"{base_with_records}^{{tree}}", base)


def merge_pull_request(
    project: Project, state: ProjectState, base: str, ci_seconds: float, queue_seconds: float
) -> PullRequest:
    """Wait for CI, then merge exactly the content of `state` onto `base`, the commit that it has.

    Raises Overtaken, with nothing merged, if the base or the project has moved since.
    """
    commit_record(project)
    pushing.clean_history(project)
    if not project.location.git.contains("HEAD", base):
        _refuse_conflict(project, state)
    pull = replace(published(project, state, base), tested_with=base)
    if pull.state != "merged":
        require_no_objection(project, state, pull, ci_seconds)
        if merge_as_tested(project, state, pull) == "queued":
            merge_queue.wait_until_merged(project, pull, queue_seconds)
    verify_forges_merge(project, state, pull)
    return pull


def require_whole_work(project: Project, state: ProjectState) -> None:
    """Refuse unless a merge of the branch would bring all that was approved, and no more."""
    uncommitted = content.uncommitted(project.location, state)
    if uncommitted:
        raise Refused(
            f"Part of the approved work is not committed: {first_few(uncommitted)}.",
            "Commit it, and merge again.",
        )
    submodule_moves.require_fetchable(project, state)
    other_records.require_approved(project, state)


def published(project: Project, state: ProjectState, fork: str) -> PullRequest:
    """Return the pull request, with the content of `state` at its head.

    `fork` is the newest commit of the base that the branch has.
    """
    location = project.location
    head = location.git("rev-parse", "HEAD")
    if content.changed_between(location, head, state.content.snapshot):
        raise Refused("The branch changed during the merge.", "Try again.")
    pull = publishing.publish(project, state)
    if state.status.pull_branch:
        head = _delivered_head(project, state, fork, head)
    return replace(pull, head=head, base=str(location.base))


def require_no_objection(
    project: Project, state: ProjectState, pull: PullRequest, ci_seconds: float
) -> None:
    """Refuse a merge for a leak, for CI that is not green in time, or for a withdrawn approval."""
    leaks.require_clean_commits(project, pull.head, unpushed_only=False)
    _require_green_ci(project, state, pull, ci_seconds)
    require_approval_stands(project, state, pull)


def merge_as_tested(
    project: Project, state: ProjectState, pull: PullRequest
) -> Literal["merged", "queued"]:
    """Have the forge merge, unless the base or the project has moved since the tests."""
    pull = merge_commits.prepared(project, state, pull)
    with landing_lock(project.workspace.repo):
        require_project_unmoved(project, state, pull)
        require_base_unmoved(project, pull)
        return project.workspace.forge.merge(pull)


def enqueue(project: Project, state: ProjectState, pull: PullRequest) -> None:
    """Add the pull request to its base's merge queue, which tests it with the base."""
    require_project_unmoved(project, state, pull)
    project.workspace.forge.merge(merge_commits.prepared(project, state, pull))


def fetch_if_possible(project: Project) -> None:
    """Fetch the base and the branch. A merge that stays in this repository can do without."""
    try:
        base_branch.fetch(project)
    except PorchError as error:
        if project.workspace.has_hosted_forge:
            raise
        what = f"Cannot see whether another clone has moved project {project.id} or its base."
        project.workspace.warn(f"{what} {error.message}")


def _delivered_head(project: Project, state: ProjectState, base: str, head: str) -> str:
    """Return the tip of the pull request's branch, if it is exactly the work at `head`."""
    git = project.location.git
    tip = git("rev-parse", f"refs/heads/{state.status.pull_branch}")
    tree = git("rev-parse", f"{tip}^{{tree}}")
    if tree != aside.delivered_tree(state.content, base, head) or not git.contains(tip, base):
        raise Overtaken(f"{state.status.pull_branch} moved")
    return tip


def require_project_unmoved(project: Project, state: ProjectState, pull: PullRequest) -> None:
    """Take a last look at the remote and the record, since tests and CI can take long."""
    location = project.location
    fetch_if_possible(project)
    remote = location.repo.push_remote
    if remote and branches.has_news(location.git, remote, str(location.branch)):
        raise Overtaken(f"{remote}/{location.branch} moved")
    if state.status.pull_branch:
        for tip in location.repo.base_tips(pull.branch).values():
            if not location.git.contains(pull.head, tip):
                raise Overtaken(f"{pull.branch} moved")
    if project.record.position().version != state.version:
        raise Overtaken("its record changed")


def require_base_unmoved(project: Project, pull: PullRequest) -> None:
    """Raise Overtaken unless the base, as last fetched, is what the work was tested with."""
    location = project.location
    base_branch.require_movable(project)
    base_now = location.git("rev-parse", base_branch.merge_target(project))
    if base_now == pull.tested_with:
        return
    # A forge makes the merge itself, so other projects' records need not cost a round of CI.
    if project.workspace.has_hosted_forge and location.git.contains(base_now, pull.tested_with):
        changed = content.changed_between(location, pull.tested_with, base_now)
        if not changed:
            return
    raise Overtaken(f"{pull.base} moved")


def verify_forges_merge(project: Project, state: ProjectState, pull: PullRequest) -> None:
    """A forge cannot be told from which commit to move the base, so porch looks afterwards."""
    workspace = project.workspace
    if not pull.number or not workspace.base_remote:
        return
    branches.fetch(workspace.repo, workspace.base_remote, pull.base)
    if not landing.has_own_branch(state.status):
        return
    if not landing.is_work_in_base(project, state.status):
        raise Refused(
            f"Pull request #{pull.number} is merged, but {pull.base} does not have the work.",
            f"If {pull.base} was reset, push a commit to {pull.branch}, and merge again.",
        )
    changed = content.changed_between(
        project.location, pull.head, base_branch.merge_target(project)
    )
    untested = [path for path in changed if state.content.is_code(path)]
    if untested:
        project.workspace.warn(
            f"{pull.base} moved while the forge merged. "
            f"The work was not tested with its changes to {first_few(untested)}."
        )


def _refuse_conflict(project: Project, state: ProjectState) -> NoReturn:
    """The branch could not take in the base, and so was not tested with it."""
    base = project.location.base
    why = f"it conflicts with {base}"
    news = base_branch.conflict_news(project, state)
    if news:
        _reopen(project, state, news, why)
    if not project.location.has_worktree:
        hint = f"Merge {base} into {project.location.branch}, then `porch next {project.id}`."
        raise Refused(f"Project {project.id} is not merged: {why}.", hint)
    raise Overtaken(f"{base} moved")


def _merge_if_clean(project: Project, base: str) -> bool:
    commit_record(project)
    tree = branches.merged_tree(project.location.git, "HEAD", base)
    if tree:
        _commit_merge(project, tree, base)
    return tree is not None


def _commit_merge(project: Project, tree: str, base: str) -> None:
    location = project.location
    merge = signed_commit(project, tree, ["HEAD", base], merge_message(project, str(location.base)))
    with location.git.locked() as git:
        fast_forward(git, merge)


def _require_green_ci(
    project: Project, state: ProjectState, pull: PullRequest, seconds: float
) -> None:
    failed = ci.wait_for_failures(project, pull, seconds)
    if not failed:
        return
    why = f"CI failed ({', '.join(job.name for job in failed)})"
    if not state.past_merge:
        news = ci.failure_news(state, failed)
        if news:
            _reopen(project, state, news, why)
    raise Refused(f"Project {project.id} is not merged: {why}.", f"See {pull.url}")


def _reopen(project: Project, state: ProjectState, news: list[ForgeNews], why: str) -> NoReturn:
    project.record.apply(events.Reopened(news), seen=state)
    pushing.commit_and_push(project)
    raise Refused(
        f"Project {project.id} is not merged: {why}.",
        f"It is reopened. `porch run {project.id}` gives that to the builder.",
    )

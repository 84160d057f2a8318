"""Brings a project's branch into the base. The caller has seen that it is tested and approved."""

from dataclasses import replace
from typing import NoReturn

from porch.delivery import base_branch, ci, publishing
from porch.engine import events
from porch.engine.events import ForgeNews
from porch.errors import Refused
from porch.forge.base import PullRequest
from porch.project import content, landing, pushing
from porch.project.content import ProjectState
from porch.project.project import Project
from porch.repo import branches
from porch.repo.commits import commit_onto, commit_tree
from porch.repo.forward import fast_forward


def merge_base_into_branch(project: Project, state: ProjectState) -> None:
    """Take in a base that has moved, if that is clean, so that the checks see the two together."""
    location = project.location
    target = base_branch.merge_target(project)
    if not location.has_worktree or location.git.contains("HEAD", target):
        return
    if content.uncommitted(location, state):
        return
    project.record.commit()
    tree = branches.merged_tree(location.git, "HEAD", target)
    if tree:
        project.say("step", f"{location.base} has moved on; checking the two together.")
        _commit_merge(project, tree, target)


def reduce_to_record(project: Project, state: ProjectState) -> None:
    """After a verification: make the branch differ from the base only in the project's record."""
    location = project.location
    if landing.has_later_changes(project, state) or content.uncommitted(location, state):
        raise Refused(
            f"{location.branch} has changes made after its work was merged, "
            "and no gate has approved them.",
            "Move them to another project; only the finished record is merged now.",
        )
    project.record.commit()
    base = location.git("rev-parse", base_branch.merge_target(project))
    if location.git.contains("HEAD", base):
        return
    records = {}
    for path in project.record.paths():
        data = project.record.store.read(path)
        if data:
            records[path] = data
    base_with_records = commit_onto(location.git, base, records, "-")
    _commit_merge(project, f"{base_with_records}^{{tree}}", base)


def merge_pull_request(project: Project, state: ProjectState, ci_seconds: float) -> PullRequest:
    """Wait for CI, then merge exactly the commit whose change is that of `state`."""
    location = project.location
    workspace = project.workspace
    conflict = base_branch.conflict_news(project, state)
    if conflict:
        _reopen(project, state, conflict, f"it conflicts with {location.base}")
    project.record.commit()
    head = location.git("rev-parse", "HEAD")
    committed = content.state_at(location, state, head)
    if not state.past_merge and committed.content.change != state.content.change:
        raise Refused("The branch changed during the merge.", "Try again.")
    pull = replace(publishing.publish(project, state), head=head)
    if pull.state != "merged":
        _require_green_ci(project, state, pull, ci_seconds)
        workspace.forge.merge(pull)
    if pull.number and workspace.base_remote:
        branches.fetch(workspace.repo, workspace.base_remote, pull.base)
    return pull


def _commit_merge(project: Project, tree: str, base: str) -> None:
    location = project.location
    message = f"chore(porch): {project.id} level with {location.base}"
    merge = commit_tree(location.git, tree, ["HEAD", base], message)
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

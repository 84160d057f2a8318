"""Says why a base lacks work that was merged, and what to do. Every command uses these words."""

from typing import NamedTuple

from porch.engine.situation import Position
from porch.errors import Refused, first_few
from porch.project import landing
from porch.project.arrival import Fate
from porch.project.project import Project


class Shortfall(NamedTuple):
    fate: Fate
    """PRESENT if only part of the work is missing."""
    reason: str
    hint: str

    def refusal(self, project: Project) -> Refused:
        return Refused(f"Project {project.id} has not landed: {self.reason}.", self.hint)


def shortfall_of(project: Project, position: Position) -> Shortfall | None:
    """Return None for work that the base has, and for work that simply has not been merged."""
    if not landing.has_own_branch(position.status):
        return None
    fate, ref, change = landing.arrival_of(project, position.status)
    base = short_name(ref) or project.location.base
    branch = project.location.branch
    or_end_it = ""
    if project.location.has_worktree:
        or_end_it = f" To do without it: `porch cleanup {project.id} --abandon`."

    if fate is Fate.REVERTED and change:
        commits = " ".join(commit[:12] for commit in change.undone_by)
        reason = f"it was merged, and then reverted on {base} by {commits}"
        return Shortfall(fate, reason, f"To bring it back: `git revert {commits}`.{or_end_it}")
    if fate is Fate.LEFT_OUT and change:
        reason = f"{base} has its commits, but the merge left their changes out"
        last = branch if project.workspace.repo.base_refs(str(branch)) else change.new[:12]
        command = f"git diff --binary {change.old[:12]} {last} | git apply --3way"
        return Shortfall(fate, reason, f"To bring them in: `{command}`, and commit.{or_end_it}")
    if fate is not Fate.PRESENT and position.past_merge:
        reason = f"it was merged, but {base} no longer has its work"
        command = f"porch rollback {project.id} {position.passed_phases[-1].id}"
        return Shortfall(fate, reason, f"To merge it again, begin with `{command}`.{or_end_it}")
    if fate is Fate.RECORD_ONLY:
        return Shortfall(
            fate, f"{base} has its record, but not its work", f"Merge {branch}.{or_end_it}"
        )
    # Following every file takes long once the base has a long history after the merge.
    if change and fate is Fate.PRESENT and project.location.has_worktree and change.left_out:
        reason = f"it was merged without its changes to {first_few(change.left_out)}"
        return Shortfall(fate, reason, f"They are on {branch}.{or_end_it}")
    return None


def short_name(ref: str) -> str:
    return ref.removeprefix("refs/heads/").removeprefix("refs/remotes/")

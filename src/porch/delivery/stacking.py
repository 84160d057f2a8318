"""A project whose base is a branch that is merged in its turn, such as another project's."""

from porch.engine import events
from porch.errors import Refused
from porch.project import landing
from porch.project.commits import commit_record, merge_message, signed_commit
from porch.project.project import Project
from porch.repo import branches
from porch.repo.bases import USUAL_NAMES, branch_point
from porch.repo.forward import fast_forward
from porch.status.log import LogEvent


def follow(project: Project) -> None:
    """If the work that the project builds on has landed, make that place its base."""
    location = project.location
    status = project.record.load()
    if not location.owned or not landing.has_own_branch(status) or status.abandoned:
        return
    base = landing.final_base(project)
    if base == status.base or location.git.merging():
        return
    # After a verification's own merge, its record is still to land.
    if landing.is_work_in_base(project, status) and not project.record.position().past_merge:
        return
    project.say("step", f"The work of {status.base} is in {base}, which is now the base.")
    retarget(project, base)


def retarget(project: Project, base: str) -> None:
    """Give the project another base, and keep its own change as it is where that is possible."""
    location = project.location
    if location.has_worktree and base != location.base:
        _move_change_onto(project, base)
    project.record.apply(events.Retargeted(base, location.repo.identity()))
    location.base = base
    commit_record(project)


def may_leave_base(project: Project) -> bool:
    """Whether the base is no place to land any more, so that a person may name another."""
    if not project.workspace.repo.base_refs(str(project.location.base)):
        return True
    parent = landing.parent_of(project)
    if parent is None:
        return merged_into(project) is not None
    if parent.record.status.abandoned:
        return True
    return landing.landing_of(parent, parent.record.position()) is not landing.Landing.NOT_YET


def require_open_base(project: Project) -> None:
    """Refuse to merge into a branch that is a dead end, or whose content is already approved."""
    id = project.id
    base = project.location.base
    parent = landing.parent_of(project)
    if parent:
        _require_open_parent(project, parent)
    if not project.workspace.repo.base_refs(str(base)):
        raise Refused(
            f"Project {id} cannot be merged: its base, {base}, is gone, and was not merged.",
            f"Name another: `porch run {id} --base BRANCH`.",
        )
    if parent or project.record.status.latest(LogEvent.RETARGETED):
        return
    # A finished feature and a release line that is merged forward look the same.
    usual = merged_into(project)
    if usual:
        raise Refused(
            f"Project {id} is not merged: its base, {base}, has itself been merged into {usual}.",
            f"Say where the work goes: `porch run {id} --base {usual}`, or `--base {base}`.",
        )


def merged_into(project: Project) -> str | None:
    """Return the usual base, if the project's own still exists and has been merged into it."""
    repo = project.workspace.repo
    base = str(project.location.base)
    if base in USUAL_NAMES:
        return None
    usual = repo.default_base()
    if usual is None or usual == base or not repo.base_refs(base):
        return None
    ref = repo.newest_base_ref(base)
    usual_ref = repo.newest_base_ref(usual)
    if not branches.has_merged(repo.git, usual_ref, ref):
        return None
    # A branch that was just cut from the usual base has nothing to merge, and is no dead end.
    is_local = repo.git.commit_of(f"refs/heads/{base}") is not None
    is_just_cut = is_local and branches.is_first_parent(repo.git, usual_ref, ref)
    if is_just_cut and not branches.commits_made_on(repo.git, base):
        return None
    return usual


def _require_open_parent(project: Project, parent: Project) -> None:
    position = parent.record.position()
    opening = f"Project {project.id} cannot be merged: it builds on project {parent.id}, which"
    is_undone = landing.landing_of(parent, position) is landing.Landing.UNDONE
    if position.status.abandoned or is_undone:
        what = "was abandoned" if position.status.abandoned else "was taken out of its base"
        command = f"porch run {project.id} --base {parent.location.base}"
        raise Refused(f"{opening} {what}.", f"To go on without that work: `{command}`.")
    is_deleted = not project.workspace.repo.base_refs(str(project.location.base))
    # Without their records, the audit could not tell two projects in one pull request apart.
    is_aside = position.status.pull_branch is not None
    if landing.awaits_merge(position) or is_deleted or is_aside:
        hint = f"Run `porch merge {parent.id}` first. This project then follows it."
        raise Refused(f"{opening} is not merged yet.", hint)
    if parent.private.is_running or parent.record.is_held_by_run:
        raise Refused(f"{opening} is being run.", f"Wait for it, or `porch stop {parent.id}`.")


def _move_change_onto(project: Project, name: str) -> None:
    """Make the branch the new base plus its own change, if it left the old base elsewhere.

    That is so after a squash or a rebase of the old base, or if its work never landed. At a
    conflict the branch stays, and its gate then shows all that the new base lacks.
    """
    location = project.location
    git = location.git
    base = git("rev-parse", location.repo.newest_base_ref(name))
    own_start = branch_point(git, "HEAD", project.record.store.status_path, by_porch=True)
    if own_start is None or git.contains(base, own_start):
        return
    fork = own_start
    old_refs = location.repo.base_refs(str(location.base))
    shared = old_refs and git.attempt("merge-base", "HEAD", *old_refs)
    # A person may have merged more of the old base in, unless the old base has merged this work.
    if shared and git.contains(shared, own_start) and not git.has(shared, location.directory):
        fork = shared
    tree, is_clean = branches.applied_tree(git, fork, "HEAD", base)
    if not is_clean:
        return
    merge = signed_commit(project, tree, ["HEAD", base], merge_message(project, name))
    with git.locked() as git:
        fast_forward(git, merge)

"""Runs the `pre-commit` hook on checked work, before anyone is asked to judge that work.

What a formatter changes is then checked again, and is in the first version that a gate shows.
"""

import re
from typing import NamedTuple

from porch.checks.shell import CommandResult
from porch.files import write_atomic
from porch.project import aside, content, guard, hooks, worktree
from porch.project.content import ProjectState
from porch.project.hooks import CommitRefused
from porch.project.project import Project
from porch.repo.git import Git
from porch.repo.operands import literal, nul_separated
from porch.repo.settings import read_if_any

_TRIAL_SECONDS = 120
_ABOUT_THE_BRANCH = r"(?i)\bbranch('s)? nam(e|ing)|\bname of (the|your|this) branch"
_ABOUT_THE_AUTHOR = r"(?i)\buser\.(email|name|signingkey)\b|\bcommit\.gpgsign\b"


class Outcome(NamedTuple):
    refusal: CommandResult | None
    """What the hook said, if it refused the work."""
    mended: list[str]
    """The files that it changed."""


def is_due(project: Project, state: ProjectState) -> bool:
    """Say whether there is uncommitted work that the hook has yet to pass."""
    if not project.location.has_worktree or not hooks.has_any(project, ["pre-commit"]):
        return False
    if read_if_any(project.private.passed_hook("pre-commit")) == state.content.tree.encode():
        return False
    return bool(_files_to_judge(project, state))


def try_it(project: Project, state: ProjectState) -> None:
    """Run the hook with nothing staged, and raise CommitRefused if no change could pass it."""
    if not hooks.has_any(project, ["pre-commit"]) or content.uncommitted(project.location, state):
        return
    guard.hold_for_run(project, state)
    hooks.set_up(project, state)
    with hooks.opened(project, state) as opened:
        if not opened.git.has_hook("pre-commit"):
            return
        _hide(opened.git, project.record.paths())
        result = opened.pre_commit(_TRIAL_SECONDS)
    # Many a hook fails when it is given nothing, or until the very bug is fixed.
    if result.status is not None:
        _raise_if_not_about_the_work(project, result, [])


def run(project: Project, state: ProjectState) -> Outcome:
    """Run the hook on the work. Raises CommitRefused if it fails for a reason of its own."""
    location = project.location
    guard.hold_for_run(project, state)
    hooks.set_up(project, state)
    judged = _files_to_judge(project, state)
    unjudged = set(content.uncommitted(location, state)) - set(judged)
    result = CommandResult(0, "", 0)
    with hooks.opened(project, state) as opened:
        if opened.git.has_hook("pre-commit"):
            project.say("step", "Running the pre-commit hook")
            worktree.stage_everything(project, state, opened.git)
            _hide(opened.git, [*project.record.paths(), *unjudged])
            result = opened.pre_commit()

    after = project.state().content
    mended = content.changed_between(location, state.content.snapshot, after.snapshot)
    if result.status == 0:
        write_atomic(project.private.passed_hook("pre-commit"), after.tree)
        return Outcome(None, mended)
    if not mended:
        _raise_if_not_about_the_work(project, result, judged)
    return Outcome(result, mended)


def _files_to_judge(project: Project, state: ProjectState) -> list[str]:
    paths = content.uncommitted(project.location, state)
    if state.status.pull_branch:
        return [path for path in paths if not aside.is_kept_aside(state.content, path)]
    return paths


def _hide(git: Git, paths: list[str]) -> None:
    """Make these files look unchanged, so that no linter judges them. The guard undoes this."""
    pathspecs = [literal(path) for path in paths]
    git("reset", "--quiet", "HEAD", "--", *pathspecs)
    tracked = git.fields("ls-files", "-z", "--", *pathspecs)
    present = [path for path in tracked if (git.root / path).exists()]
    git("update-index", "--skip-worktree", "-z", "--stdin", stdin=nul_separated(present))


def _raise_if_not_about_the_work(project: Project, result: CommandResult, work: list[str]) -> None:
    if result.status == 0:
        return
    refusal = _refusal_for_a_person(project, result, work)
    if refusal:
        raise refusal


def _refusal_for_a_person(
    project: Project, result: CommandResult, work: list[str]
) -> CommitRefused | None:
    output = result.tail
    why = hooks.why_it_cannot_run(result)
    # A script of the change can be "not found" too, and the builder can mend that.
    if why and (result.status is None or not _fails_in(output, work)):
        return hooks.cannot_run("pre-commit", why, output)
    if any(path in output for path in work):
        return None

    branch = str(project.location.branch)
    if branch in output.replace(f"On branch {branch}", "") or re.search(_ABOUT_THE_BRANCH, output):
        hint = (
            "Set porch.conventions.branch in .codev/config.json, and start the task again "
            "under another id."
        )
        if project.record.status.pull_branch:
            suffix = aside.WORK_BRANCH_SUFFIX
            hint += f" With the record aside, the hook must also allow {suffix} after a name."
        message = f"The pre-commit hook refuses the name of the branch, {branch}.\n{output}"
        return CommitRefused(message, hint)
    if re.search(_ABOUT_THE_AUTHOR, output):
        return CommitRefused(
            f"The pre-commit hook refuses your git settings.\n{output}", "Correct them."
        )
    if any(path in output for path in project.record.paths()):
        return CommitRefused(
            f"The pre-commit hook refuses porch's own files, which no agent may edit.\n{output}",
            "Have the tool that it runs ignore codev/.",
        )
    return None


def _fails_in(output: str, paths: list[str]) -> bool:
    """Say whether a shell reports an error in one of these files, as in `run.sh: 3: x`."""
    return any(re.search(rf"{re.escape(path)}: ", output) for path in paths)

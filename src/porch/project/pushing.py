"""Sends a project's branch to the remote. porch never pushes the base."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from porch.errors import PorchError, Refused
from porch.files import write_atomic
from porch.project import (
    content,
    forge_approvals,
    guard,
    hooks,
    leaks,
    push_failures,
    remote_sync,
    unpushed,
)
from porch.project.commits import commit_record
from porch.project.project import Project
from porch.project.pull_note import read_note
from porch.project.shell import tool_shell
from porch.repo import branches, salvage
from porch.repo.discard import RemoteBranch, discard
from porch.repo.git import Git, GitError
from porch.repo.lease import read_lease
from porch.repo.own_branches import push_forward
from porch.repo.settings import read_if_any
from porch.status.names import RECORDS_BRANCH, is_record


class HookRefusedPush(GitError):
    """The `pre-push` hook has failed."""


def commit_and_push(project: Project, subject: str | None = None, also: Sequence[str] = ()) -> None:
    """Commit the record, with the paths in `also`, and push it."""
    commit_record(project, subject, also)
    push_if_possible(project)


def push_if_possible(project: Project) -> None:
    """Push, and only warn of a failure, since the next push makes up for it.

    A project that is shared between clones has no next push: what the remote lacks is undone.
    """
    location = project.location
    if not location.repo.push_remote or not location.branch:
        return
    if location.on_base or project.record.is_held_by_run:
        return
    try:
        push(project)
    except PorchError as error:
        lease = read_lease(location.git)
        if lease:
            remote_sync.undo_unpushed(project, lease)
            message = f"Nothing is recorded, since the push failed. {error}"
            raise type(error)(message, "Try again.") from None
        project.workspace.warn(
            f"{location.branch} is not pushed; porch will try again later. {error.message}"
        )


def push(project: Project) -> None:
    """Push the project's branch, and its pull request's if that is another."""
    location = project.location
    remote = str(location.repo.push_remote)
    branch = str(location.branch)
    clean_history(project)
    unpushed.warn_before_push(project)
    forge_approvals.warn_before_push(project)
    _save_what_is_replaced(project, remote, branch)
    with _guarded_push(project, branch):
        if location.git.has_hook("pre-push"):
            _push_through_hook(project, remote, branch)
        else:
            branches.push(location.git, remote, branch)
    pull_branch = str(location.pull_branch)
    if pull_branch != branch:
        # The hook has just seen all of its content.
        with _guarded_push(project, pull_branch):
            push_forward(location.git, remote, pull_branch, read_note(project).replaced)


def clean_history(project: Project) -> None:
    """Take secrets and large files out of the unpushed commits, and commit the note of that."""
    if not project.record.is_held_by_run and leaks.clean_history(project):
        commit_record(project, "commits cleaned")


def push_records(project: Project) -> None:
    """Push `porch/records`. It holds the projects' own branches, so `pre-push` may have a say."""
    repo = project.workspace.repo
    remote = repo.push_remote
    if remote is None:
        return
    git = project.location.git
    unpushed = (f"refs/heads/{RECORDS_BRANCH}", "--not", f"--remotes={remote}", "--")
    publishes_work = git("rev-list", *unpushed) != git("rev-list", "--first-parent", *unpushed)
    with _guarded_push(project, RECORDS_BRANCH):
        if not publishes_work or not git.has_hook("pre-push"):
            push_forward(repo.git, remote, RECORDS_BRANCH)
        elif project.location.is_checked_out:
            with _with_hook(project) as hooked:
                push_forward(hooked, remote, RECORDS_BRANCH)
        else:
            raise Refused("It holds work that the pre-push hook has not passed.")


@contextmanager
def _guarded_push(project: Project, branch: str) -> Iterator[None]:
    """Surround every push: refuse one that would publish a secret, and note any failure."""
    try:
        ref = f"refs/heads/{branch}"
        # The pull request's branch is made late.
        if branch == project.location.branch or project.location.git.commit_of(ref):
            leaks.require_clean_commits(project, ref, unpushed_only=True)
        yield
    except PorchError as error:
        push_failures.note(project, branch, error.message)
        error.hint = error.hint or f"Put that right. `porch run {project.id}` then pushes again."
        raise
    push_failures.forget(project, branch)


def _push_through_hook(project: Project, remote: str, branch: str) -> None:
    """Run `pre-push`, unless it has passed this content and only the record is new."""
    location = project.location
    digest = content.state_at(location, project.record.position(), "HEAD").content.tree
    passed = project.private.passed_hook("pre-push")
    if read_if_any(passed) == digest.encode() and not _has_unpushed_work(project, remote):
        branches.push(location.git, remote, branch)
        return
    with _with_hook(project) as git:
        branches.push(git, remote, branch)
    write_atomic(passed, digest)


def _has_unpushed_work(project: Project, remote: str) -> bool:
    """Two commits can add a file and remove it, and leave the content as it was."""
    unpushed = ("--no-merges", "HEAD", "--not", f"--remotes={remote}", "--")
    only_names = ("--format=", "-z", "--name-only", "--no-renames", "--no-show-signature")
    paths = project.location.git.fields("log", *only_names, *unpushed)
    return not all(map(is_record, paths))


@contextmanager
def _with_hook(project: Project) -> Iterator[Git]:
    """Give a Git whose push runs `pre-push`, where that is possible."""
    if project.workspace.sandbox:
        project.say("warning", "The pre-push hook does not run, since there is a sandbox.")
        yield project.location.git
        return
    project.say("step", "Pushing, through the pre-push hook")
    state = project.state()
    hooks.set_up(project, state)
    # Such a hook often runs the tests, and so the agent's code, with the worktree's tools.
    with (
        tool_shell(project, state) as shell,
        guard.raised(project, state) as guarded,
        guarded.git_with_hooks() as git,
    ):
        try:
            yield git.with_env(**shell.toolchain())
        except GitError as error:
            # git lists the refs that a remote has refused, and says nothing of its own hook.
            if "failed to push" in error.message and "rejected]" not in error.message:
                raise HookRefusedPush(error.message) from None
            raise


def _save_what_is_replaced(project: Project, remote: str, branch: str) -> None:
    """After a rebase or a reset, the push takes commits off the remote that may be nowhere else."""
    git = project.location.git
    ours = f"refs/heads/{branch}"
    theirs = f"refs/remotes/{remote}/{branch}"
    tip = git.attempt("rev-list", "--topo-order", "--max-count=1", f"{ours}..{theirs}", "--")
    # git refuses to push over commits that were never here.
    if not tip or branches.has_news(git, remote, branch):
        return
    owner = project.private.folder.name
    if any(tip in save.commits for save in salvage.saves(git, owner)):
        return  # An earlier push failed.
    save = discard(git, owner, f"a push replaced {remote}/{branch}", RemoteBranch(branch, tip))
    only_theirs = ("--cherry-pick", "--right-only", "--no-merges", f"{ours}...{theirs}", "--")
    if save and git("rev-list", *only_theirs):
        project.workspace.warn(
            f"{branch} no longer has some commits of {remote}/{branch}, which it replaces. "
            f"To get them back: porch salvage {project.id}"
        )

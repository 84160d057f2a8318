"""Puts a landed project's record and documents on `porch/records`. `archived.py` reads them."""

import re
from contextlib import suppress

from porch.errors import PorchError, Refused
from porch.locks import locked
from porch.project import archived, aside, commits, content, push_failures, pushing
from porch.project.arrival import archived_work
from porch.project.project import Project
from porch.repo import branches
from porch.repo.commits import tree_with, tree_with_files
from porch.repo.git import NETWORK_SECONDS
from porch.repo.own_branches import move_branch
from porch.status.names import RECORDS_BRANCH

_PUSH_ATTEMPTS = 3
# What git says when another clone has pushed first.
_OVERTAKEN = r"fetch first|non-fast-forward|cannot lock ref|incorrect old value"
_REF = f"refs/heads/{RECORDS_BRANCH}"


def archive(project: Project) -> None:
    """Add the record as the project's branch has it, and push. Repeating this adds nothing."""
    repo = project.workspace.repo
    location = project.location
    if not project.record.status.pull_branch:
        return
    # After the clean-up, only the push can be left to do.
    adds_record = location.owned and location.is_checked_out and not _has_later_changes(project)
    if adds_record:
        commits.commit_record(project)
    elif not repo.git.commit_of(_REF):
        return
    failure = None
    with locked(repo.private / "records.lock"):
        for _ in range(_PUSH_ATTEMPTS):
            if repo.push_remote:
                with suppress(PorchError):  # The push will say what is wrong.
                    branches.fetch(repo, repo.push_remote, RECORDS_BRANCH)
            if adds_record:
                _add(project)
            if repo.git.contains(f"refs/remotes/{repo.push_remote}/{RECORDS_BRANCH}", _REF):
                return
            try:
                pushing.push_records(project)
                return
            except PorchError as error:
                failure = error.message
                if not adds_record or not re.search(_OVERTAKEN, failure):
                    break
    project.workspace.warn(
        f"{RECORDS_BRANCH} is not pushed, so other clones lack the record. {failure}\n"
        f"The next `porch merge` tries again, as does `git push {repo.push_remote} "
        f"{RECORDS_BRANCH}`."
    )


def remove_remote_work_branch(project: Project) -> None:
    """Delete the remote's copy of the project's own branch, once `porch/records` there has it."""
    repo = project.workspace.repo
    branch = str(project.location.branch)
    copy = f"refs/remotes/{repo.push_remote}/{branch}"
    tip = repo.git.commit_of(copy)
    if not tip or not repo.git.contains(f"refs/remotes/{repo.push_remote}/{RECORDS_BRANCH}", tip):
        return
    # The branch is only clutter by now, so a failure is no news.
    with suppress(PorchError):
        lease = f"--force-with-lease=refs/heads/{branch}:{tip}"
        deletion = f":refs/heads/{branch}"
        repo.git("push", "--quiet", lease, str(repo.push_remote), deletion, timeout=NETWORK_SECONDS)
        repo.git("update-ref", "-d", copy)
        push_failures.forget(project, branch)


def _has_later_changes(project: Project) -> bool:
    """Say whether the branch has gained work since it landed. No gate has seen that."""
    landed = archived_work(project, project.record.load())
    return landed is not None and bool(content.changed_between(project.location, landed, "HEAD"))


def _add(project: Project) -> None:
    location = project.location
    git = location.git
    old = git.commit_of(_REF)
    work = git("rev-parse", "HEAD")
    tip = _joined_with_remote(project, old)
    if tip is None or _is_news(project, tip, work):
        message = _message(project, "record archived")
        # With a root of its own, the branch's first parents are only its own commits.
        tip = tip or commits.signed_commit(project, git("mktree"), [], message)
        tip = commits.signed_commit(project, _tree(project, tip, work), [tip, work], message)
    if tip != old:
        move_branch(location.repo, RECORDS_BRANCH, old, tip)


def _is_news(project: Project, tip: str, work: str) -> bool:
    """A clone that has fallen behind must not replace the record that another has finished."""
    git = project.location.git
    earlier = archived.work_commit(git, tip, project.location.directory)
    if earlier is None:
        return True
    if git.contains(earlier, work):
        return False
    return git.contains(work, earlier) or archived_work(project, project.record.status) is None


def _joined_with_remote(project: Project, ours: str | None) -> str | None:
    """Return a commit that has the records of this clone and those of the remote."""
    git = project.location.git
    theirs = git.commit_of(f"refs/remotes/{project.workspace.repo.push_remote}/{RECORDS_BRANCH}")
    if theirs is None or (ours and git.contains(ours, theirs)):
        return ours
    if ours is None or git.contains(theirs, ours):
        return theirs
    # Each clone may have begun the branch, and their merge base is then a commit of the code.
    shared = git("rev-list", "--first-parent", theirs, "--").split()
    own_line = git("rev-list", "--first-parent", ours, "--").split()
    since = next((commit for commit in own_line if commit in shared), git("mktree"))
    tree, is_clean = branches.applied_tree(git, since, ours, theirs)
    if not is_clean:
        raise Refused(
            f"{RECORDS_BRANCH} here and on the remote have different records for one project.",
            "Merge the two by hand, and try again.",
        )
    return commits.signed_commit(project, tree, [theirs, ours], _message(project, "records joined"))


def _tree(project: Project, start: str, work: str) -> str:
    location = project.location
    git = location.git
    digests = content.state_at(location, project.record.position(), work).content
    entries = {}
    for entry in aside.own_files(digests, location.thread):
        entries[entry.path] = f"{entry.new_mode} {entry.new_id}"
    pointer = {f"{location.directory}/{archived.WORK_FILE}": f"{work}\n".encode()}
    return tree_with_files(git, tree_with(git, start, entries), pointer)


def _message(project: Project, subject: str) -> str:
    return commits.message_for(project, commits.draft_for_record(project.record.status, subject))

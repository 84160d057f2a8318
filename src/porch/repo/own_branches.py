"""Moves, fetches and pushes a branch that porch writes without a checkout."""

from porch.repo.branches import fetch, run_push, tracks_every_branch, without_credentials
from porch.repo.forward import fast_forward
from porch.repo.git import Git, GitError
from porch.repo.repository import Repository


def move_branch(repo: Repository, branch: str, old: str | None, new: str) -> None:
    """Move a branch from `old`. If a person has it checked out, their files follow."""
    for checkout in repo.checkouts():
        if checkout.branch == branch:
            with Git(checkout.root).locked() as git:
                fast_forward(git, new)
            return
    with repo.git.locked() as git:
        git("update-ref", f"refs/heads/{branch}", new, old or "")


def fetch_or_forget(repo: Repository, remote: str, branch: str) -> None:
    """Fetch a branch. If the remote has deleted it, so is the copy here."""
    if not fetch(repo, remote, branch):
        repo.git.attempt("update-ref", "-d", f"refs/remotes/{remote}/{branch}")


def push_forward(git: Git, remote: str, branch: str, replacing: str | None = None) -> None:
    """Push a branch, unless the remote has it. No commit there is replaced, but `replacing`."""
    ours = f"refs/heads/{branch}"
    theirs = f"refs/remotes/{remote}/{branch}"
    tips = git.tips(ours, theirs)
    if ours not in tips or tips[ours] == tips.get(theirs):
        return
    options = []
    if replacing and replacing == tips.get(theirs):
        options.append(f"--force-with-lease={ours}:{replacing}")
    try:
        run_push(git, remote, f"{ours}:{ours}", *options)
    except GitError as error:
        raise without_credentials(error) from None
    # A clone of one branch does not note the others by itself.
    if not tracks_every_branch(git, remote):
        git("update-ref", "-m", "push", theirs, tips[ours])

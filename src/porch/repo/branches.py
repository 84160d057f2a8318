"""A project's branch: its worktree, and keeping it level with the remote."""

import re
import shutil
from contextlib import AbstractContextManager, suppress
from dataclasses import replace
from pathlib import Path
from urllib.parse import quote

from porch.errors import PorchError
from porch.files import write_atomic
from porch.locks import locked
from porch.repo.git import NETWORK_SECONDS, Git, GitError
from porch.repo.lease import Lease, Overtaken, read_lease
from porch.repo.repository import BUILDERS, Repository


def add_worktree(repo: Repository, root: Path, *what: str) -> None:
    """`git worktree add`, which can be repeated after a kill."""
    repo.exclude(f"/{BUILDERS}/", "*.porch-tmp")
    with repo.git.changing() as git, _worktrees(repo):
        if is_half_made(repo, root):
            _discard(repo, root)
        elif root.exists() and any(root.iterdir()):
            raise PorchError(
                f"{root} exists and is not this project's worktree.", "Move it out of the way."
            )
        elif not root.exists():
            git.attempt(
                "worktree", "remove", "--force", str(root)
            )  # Its folder was deleted by hand.
        write_atomic(_making(repo, root), "")
        git("worktree", "add", "--quiet", str(root), *what)
        _making(repo, root).unlink()


def is_half_made(repo: Repository, root: Path) -> bool:
    return root.parent == repo.main / BUILDERS and _making(repo, root).exists()


def remove_worktree(repo: Repository, root: Path) -> None:
    """The caller has seen to it that nothing in it is wanted."""
    with repo.git.changing(), _worktrees(repo):
        write_atomic(_making(repo, root), "")
        _discard(repo, root)
        _making(repo, root).unlink()


def fetch(repo: Repository, remote: str, branch: str) -> bool:
    """Says whether the remote has the branch. With a pattern, the copies of deleted branches are dropped."""
    refspec = f"+refs/heads/{branch}:refs/remotes/{remote}/{branch}"
    prune = ["--prune", "--no-prune-tags"] if "*" in branch else []
    turn = repo.private / "fetching" / quote(branch, safe="")[-200:]
    for last in (False, False, True):
        try:
            with locked(turn), _worktrees(repo, shared=True):
                repo.git(
                    "fetch",
                    "--quiet",
                    "--no-write-fetch-head",
                    *prune,
                    remote,
                    refspec,
                    timeout=NETWORK_SECONDS,
                )
            break
        except GitError as error:
            if "couldn't find remote ref" in error.message:
                return False
            # The user may be fetching too.
            if last or not re.search(
                "cannot lock ref|incorrect old value|reference already exists", error.message
            ):
                raise _without_credentials(error) from None
    return True


def push(git: Git, remote: str, branch: str) -> None:
    """May replace commits that were rebased here, but never ones that this clone has not had.

    The pre-push hook runs only if `git` is one with hooks.
    """
    if held := read_lease(git):
        _push_exactly(git, remote, branch, held)
        return
    if git.commit_of(f"refs/remotes/{remote}/{branch}") == git.commit_of(f"refs/heads/{branch}"):
        return
    lease = (f"--force-with-lease={branch}", "--force-if-includes")
    try:
        with git.changing() as git:
            git(
                "push",
                "--quiet",
                *lease,
                remote,
                f"refs/heads/{branch}:refs/heads/{branch}",
                timeout=NETWORK_SECONDS,
            )
    except GitError as error:
        raise _without_credentials(error) from None


def remote_tip(git: Git, remote: str, branch: str) -> str:
    """Empty if the remote has no such branch."""
    try:
        listed = git("ls-remote", remote, f"refs/heads/{branch}", timeout=NETWORK_SECONDS)
    except GitError as error:
        raise _without_credentials(error) from None
    return listed.partition("\t")[0]


def catch_up(git: Git, remote: str, branch: str) -> None:
    """Take in what others have pushed to the branch."""
    theirs = git.commit_of(f"refs/remotes/{remote}/{branch}")
    if not theirs or git.merging() or git.contains("HEAD", theirs):
        return
    if theirs in (git.attempt("rev-list", "--walk-reflogs", f"refs/heads/{branch}") or "").split():
        return  # We had it, and have rebased since.
    with git.changing() as git:
        try:
            if git.attempt("rev-list", "--cherry-pick", "--left-only", f"HEAD...{theirs}"):
                git("merge", "--quiet", "--no-edit", "--ff", theirs)
            else:
                git("reset", "--quiet", "--keep", theirs)
        except GitError as error:
            git.attempt("merge", "--abort")
            raise PorchError(
                f"{remote}/{branch} has commits that do not merge into {git.root}: {error.message}",
                "Merge them there by hand, then try again.",
            ) from None


def merged_tree(git: Git, one: str, other: str) -> str | None:
    """What merging two commits would give. None if they conflict."""
    try:
        return git("merge-tree", "--write-tree", "--no-messages", one, other).split("\n")[0]
    except GitError as error:
        if not re.search(r"failed: [0-9a-f]{40}", error.message):
            raise PorchError(error.message, "porch needs git 2.38 or later.") from None
        return None


def _push_exactly(git: Git, remote: str, branch: str, lease: Lease) -> None:
    """Asks the remote even with nothing new to send, so that whoever is overtaken stops here."""
    head, expected = git("rev-parse", f"refs/heads/{branch}"), "" if lease.gone else lease.commit
    if lease.gone and head == lease.commit:
        return
    try:
        with git.changing() as changing:
            exactly = f"--force-with-lease=refs/heads/{branch}:{expected}"
            changing(
                "push",
                "--quiet",
                exactly,
                remote,
                f"{head}:refs/heads/{branch}",
                timeout=NETWORK_SECONDS,
            )
    except PorchError as error:
        tip = expected
        with suppress(PorchError):
            tip = remote_tip(git, remote, branch)
        if tip == expected:
            raise _without_credentials(error) from None
        if tip != head:  # Otherwise only the answer was lost.
            raise Overtaken(f"{remote}/{branch} has moved on.") from None
    replace(lease, commit=head, gone=False).write(git)


def _worktrees(repo: Repository, *, shared: bool = False) -> AbstractContextManager[object]:
    """A fetch reads every worktree's HEAD, and fails on one that is half there."""
    return locked(repo.private / "worktrees.lock", shared=shared)


def _making(repo: Repository, root: Path) -> Path:
    return repo.private / "making" / root.name


def _discard(repo: Repository, root: Path) -> None:
    shutil.rmtree(root, ignore_errors=True)
    for entry in repo.common.glob("worktrees/*"):
        pointer = entry / "gitdir"
        target = pointer.read_text("utf-8").strip() if pointer.exists() else ""
        if (entry / target).resolve() == root / ".git" or (not target and entry.name == root.name):
            shutil.rmtree(entry)


def _without_credentials(error: PorchError) -> GitError:
    return GitError(re.sub(r"//[^/@\s]+@", "//", error.message))

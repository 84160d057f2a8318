"""Reads the stash, which all of a repository's worktrees share. porch never changes it."""

import tempfile

from porch.repo.git import Git


def newest_on(git: Git, branch: str, *, since: float) -> str | None:
    """Return the newest stash that was made since a time, on a branch as it still is."""
    options = ("--walk-reflogs", "--no-show-signature", "--format=%H %ct %s")
    listing = git.attempt("log", *options, "refs/stash", "--") or ""
    for line in listing.splitlines():
        stash, seconds, subject = line.split(" ", 2)
        # git counts in whole seconds.
        if int(seconds) < int(since):
            break
        if not subject.startswith((f"WIP on {branch}:", f"On {branch}:")):
            continue
        if git.commit_of(f"{stash}^1") == git.commit_of(f"refs/heads/{branch}"):
            return stash
    return None


def tree_of(git: Git, stash: str) -> str:
    """Return the tree of a stash's files, with the untracked ones that it has."""
    untracked = git.commit_of(f"{stash}^3")
    if untracked is None:
        return git("rev-parse", f"{stash}^{{tree}}")
    with tempfile.TemporaryDirectory(prefix="porch-") as folder:
        scratch = git.with_env(GIT_INDEX_FILE=f"{folder}/index")
        scratch("read-tree", stash, untracked)
        return scratch("write-tree")

"""Tells whether a shallow clone has enough of its history."""

from porch.repo.git import Git
from porch.repo.settings import read_if_any


def boundary(git: Git) -> set[str]:
    """Return the commits whose parents were not fetched. A complete clone has none."""
    return set((read_if_any(git.common_directory / "shallow") or b"").decode().split())


def cuts_history_of(git: Git, path: str, tips: list[str]) -> bool:
    """Say whether the clone lacks the commit that added a file, in the history of any of these."""
    for commit in boundary(git):
        if git.has(commit, path) and any(git.contains(tip, commit) for tip in tips):
            return True
    return False


def is_cut_between(git: Git, one: str, other: str) -> bool:
    """Say whether the clone lacks any commit since these two parted."""
    cut_at = boundary(git)
    if not cut_at:
        return False
    if git.attempt("merge-base", one, other) is None:
        return True
    return not cut_at.isdisjoint(git("rev-list", f"{one}...{other}", "--").split())

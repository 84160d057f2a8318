"""The one way to move a base branch in this repository."""

from contextlib import AbstractContextManager

from porch.errors import PorchError
from porch.locks import locked
from porch.repo import operations
from porch.repo.forward import fast_forward
from porch.repo.git import Git
from porch.repo.repository import Repository

BASE_TRAILER = "Porch-Base"
"""In the message of a merge that porch made: the branch that it moved."""
MAX_ROUNDS = 8
"""How often a merge begins again. Of several merges at once, one lands in each round."""


class Overtaken(PorchError):
    """The base or the branch is no longer what was tested."""


def landing_lock(repo: Repository) -> AbstractContextManager[object]:
    """Return the lock under which any base moves, here or on a forge. No test runs under it."""
    return locked(repo.private / "landing.lock")


def move_base(repo: Repository, base: str, tested_with: str, head: str, merge: str) -> None:
    """Move a branch from the commit `tested_with` to `merge`, which has the tree of `head`.

    Raises Overtaken if the branch is elsewhere. It may be behind, or absent, if a remote's copy of
    it is at that commit. The caller holds `landing_lock`.
    """
    ref = f"refs/heads/{base}"
    trees = repo.git("rev-parse", f"{head}^{{tree}}", f"{merge}^{{tree}}").split()
    if trees[0] != trees[1] or not repo.git.contains(merge, tested_with):
        raise PorchError(f"Nothing is merged: {merge[:12]} is not what was tested.")
    operations.require_none_on(repo, base)
    roots = [checkout.root for checkout in repo.checkouts() if checkout.branch == base]
    with Git(roots[0] if roots else repo.main).locked() as git:
        tips = repo.base_tips(base)
        old = tips.get(ref)
        has_grown = old is not None and not git.contains(tested_with, old)
        was_left = bool(roots) and git.branch() != base
        if has_grown or was_left or tested_with not in tips.values():
            raise Overtaken(f"{base} moved")
        try:
            if roots:
                fast_forward(git, merge)
            else:
                # Given the old value, git refuses if the base has moved. Empty means "absent".
                git("update-ref", "-m", "porch: merge", ref, merge, old or "")
        except PorchError:
            if git.commit_of(ref) != old:
                raise Overtaken(f"{base} moved") from None
            raise

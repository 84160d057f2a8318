"""Finds the commits that brought a project's work to a base, when its record stayed aside.

A trailer says which commits claim to be the project's. Only the files say whether the work came.
"""

from functools import cached_property

from porch.evidence.digests import ContentDigests
from porch.project import aside
from porch.repo import branches, diffs
from porch.repo.commits import PROJECT_TRAILER, trailer_values
from porch.repo.git import Git
from porch.repo.operands import literal

_COMMITS_SEARCHED = 30
_PATHS_SEARCHED = 100


class DeliveredWork:
    """The change that a project's commit `work` delivers, as the branch at `tip` has it."""

    def __init__(self, content: ContentDigests, work: str, tip: str) -> None:
        self._git: Git = content.git
        self._id = content.status.id
        self.tip = tip
        self.fork = self._git.attempt("merge-base", tip, work) or work
        self.tree = aside.delivered_tree(content, self.fork, work)
        self.entries = diffs.entries(self._git, self.fork, self.tree)

    @cached_property
    def claims(self) -> list[str]:
        """The commits of the branch's own line that brought one with the trailer, newest first."""
        return claims_since(self._git, self._id, self.fork, self.tip)

    @cached_property
    def arrival(self) -> str | None:
        """The first commit of the branch's own line that has the whole change, if one has."""
        if not self.entries:
            return None
        paths = [literal(entry.path) for entry in self.entries[:_PATHS_SEARCHED]]
        since_fork = ("--first-parent", "--reverse", f"{self.fork}..{self.tip}")
        touching = self._git("rev-list", *since_fork, "--", *paths).split()
        # A squash that is made by hand may have lost the trailer.
        for commit in dict.fromkeys([*reversed(self.claims), *touching[:_COMMITS_SEARCHED]]):
            if self.is_in(commit):
                return commit
        return None

    def is_in(self, commit: str) -> bool:
        tree, is_clean = self.applied_to(commit)
        return is_clean and tree == self._git("rev-parse", f"{commit}^{{tree}}")

    def applied_to(self, commit: str) -> tuple[str, bool]:
        """Return a commit's tree with the change, and whether that is clean."""
        return branches.applied_tree(self._git, self.fork, self.tree, commit)


def claims_since(git: Git, id: str, start: str, tip: str) -> list[str]:
    """Return the first parents of `tip`, after `start`, that brought a commit of this project."""
    trailers = trailer_values(git, [f"{start}..{tip}"], PROJECT_TRAILER)
    own = [commit for commit, ids in trailers.items() if id in ids]
    if not own:
        return []
    line = git("rev-list", "--first-parent", f"{start}..{tip}", "--").split()
    claims = set()
    for commit in own:
        if commit in line:
            claims.add(commit)
            continue
        later = set(git("rev-list", "--ancestry-path", f"{commit}..{tip}", "--").split())
        claims.update([merge for merge in line if merge in later][-1:])
    return [commit for commit in line if commit in claims]

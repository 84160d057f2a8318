"""The branches that work goes into, and where a piece of work left one."""

import shlex
from collections.abc import Callable
from pathlib import Path

from porch.errors import PorchError
from porch.repo.commits import BY_PORCH
from porch.repo.git import Git
from porch.repo.operands import literal

USUAL_NAMES = ("main", "master", "develop", "trunk")


class BaseBranches:
    """The base branches at one moment: each is looked up once. Make another to look again."""

    def __init__(self, git: Git, common: Path, remotes: Callable[[], list[str]]) -> None:
        self._git = git
        self._common = common
        self._remotes = remotes
        self._tips: dict[str, dict[str, str]] = {}

    def tips(self, name: str) -> dict[str, str]:
        """Return the commits of a local branch and its remote copies, by ref, in that order."""
        if name not in self._tips:
            refs = [f"refs/heads/{name}"]
            refs += [f"refs/remotes/{remote}/{name}" for remote in self._remotes()]
            self._tips[name] = self._git.tips(*refs)
        return self._tips[name]

    def newest_base_ref(self, name: str) -> str:
        """Return the ref of the local branch, or of a remote copy that has all of it."""
        tips = self.tips(name)
        if not tips:
            raise PorchError(f"There is no branch named {name!r}.", self.how_to_get(name))
        newest, *others = tips
        for ref in others:
            if tips[ref] == tips[newest] or self._git.contains(tips[ref], tips[newest]):
                newest = ref
        return newest

    def how_to_get(self, name: str) -> str:
        """Return the advice for a base that the clone lacks, or has too little of."""
        if not self._remotes():
            return "Name another with --base."
        remote = self._remotes()[0]
        command = ["git", "fetch"]
        if (self._common / "shallow").exists():
            command.append("--unshallow")
        # A single-branch clone keeps only a branch whose place is spelt out.
        command += [remote, f"refs/heads/{name}:refs/remotes/{remote}/{name}"]
        return f"Fetch it with `{shlex.join(command)}`, or name another with --base."

    def default(self) -> str | None:
        """Return the name of the branch that work usually goes into."""
        current = self._git.branch()
        if current in USUAL_NAMES:
            return current
        for remote in self._remotes():
            remote_refs = f"refs/remotes/{remote}/"
            remote_default = self._symbolic_target(f"{remote_refs}HEAD")
            if remote_default:
                return remote_default.removeprefix(remote_refs)
        for name in USUAL_NAMES:
            if self.tips(name):
                return name
        return current

    def _symbolic_target(self, ref: str) -> str | None:
        """Return the ref that a symbolic ref points to, or None if there is no such ref."""
        file = self._common / ref
        if file.is_symlink() or (self._common / "reftable").exists():
            return self._git.attempt("symbolic-ref", "--quiet", ref)
        # git never packs a symbolic ref, so reading its file spares a call.
        try:
            content = file.read_text("utf-8", "surrogateescape")
        except OSError:
            return None
        if content.startswith("ref: "):
            return content.removeprefix("ref: ").rstrip("\n")
        return None


def fork_point(git: Git, tip: str, bases: list[str], record: str | None) -> str | None:
    """Return the commit at which the work at `tip` left the base, or None if they share none.

    Once the work is merged, the merge base is the work itself. The project's `record` gives that
    away, and the base is then taken as it was just before the record arrived.
    """
    if not bases:
        # A base that is merged and deleted must not strand the project before it can follow.
        return record and branch_point(git, tip, record, by_porch=True)
    fork = git.attempt("merge-base", tip, *bases)
    if not fork or not record or not git.has(fork, record):
        return fork
    for base in bases:
        # Not through History: `next` and `done` come here for a project that works on the base.
        commits = git("rev-list", "--first-parent", base, "--", literal(record)).split()
        if commits:
            arrival = commits[-1]
            # The commit that brought the record may be the first of all, with no parent.
            return git.attempt("merge-base", tip, f"{arrival}^1") or arrival
    # The base has the commits and never had the record, as after `git merge -s ours`.
    return branch_point(git, fork, record) or fork


def branch_point(git: Git, tip: str, record: str, *, by_porch: bool = False) -> str | None:
    """Return the newest commit of its base that a project's branch has, with no look at the base.

    That is the last one that it merged in, or else the one before its `record` began. With
    `by_porch`, only porch's own merges count, since another may have brought in any branch.
    """
    commits = git("rev-list", "--topo-order", tip, "--", literal(record)).split()
    if not commits:
        return None
    first = commits[-1]
    options = ["--first-parent", "--merges", "--parents"]
    if by_porch:
        options += BY_PORCH
    for line in git("rev-list", *options, f"{first}..{tip}", "--").splitlines():
        merged_in = line.split()[2]
        if not git.has(merged_in, record):
            return merged_in
    return git.commit_of(f"{first}^")

"""The repository around a directory: its checkouts, settings, remotes and base branches."""

import os
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from porch.errors import PorchError
from porch.files import write_atomic
from porch.locks import locked
from porch.repo import marks
from porch.repo.bases import BaseBranches
from porch.repo.git import REFTABLE_HEAD, Git, GitError, forced_settings
from porch.repo.identity import read_identity

BUILDERS = ".builders"
"""The folder of the main checkout that holds each project's worktree, or a link to it."""
SCRATCH_PREFIX = "porch-base-"
"""Begins the name of a scratch worktree that is not in that folder."""


class Checkout(NamedTuple):
    root: Path
    branch: str | None


class Registration(NamedTuple):
    """What git has on file about a linked worktree, which need not be there any longer."""

    git_directory: Path
    root: Path
    branch: str | None


class Repository:
    here: Path
    """The root of the checkout that porch was started in."""
    main: Path
    """The root of the main checkout, where `git` runs."""
    common: Path
    """The git directory that all checkouts share."""
    private: Path
    """porch's own folder in `common`. Nothing in it is committed."""

    def __init__(self, directory: Path) -> None:
        self.here, self.common, self._had_commits = _locate(directory)
        self.private = self.common / "porch"
        self.main = _main_checkout(self.here, self.common)
        self.git = Git(self.main)

    def require_commits(self) -> None:
        """Refuse a repository in which no commit has been made yet."""
        if self._had_commits or Git(self.here).commit_of("HEAD"):
            return
        raise PorchError(f"{self.here} has no commits yet.", "Make a first commit, then try again.")

    def checkouts(self) -> list[Checkout]:
        """Return the main checkout, and then the linked worktrees."""
        checkouts = [Checkout(self.main, self.git.branch())]
        for git_directory, root, branch in self.registrations():
            if root != self.main and not _is_scratch(root) and leads_to(root, git_directory):
                checkouts.append(Checkout(root, branch))
        return checkouts

    def registrations(self) -> list[Registration]:
        found = []
        # `git worktree list` fails while another worktree is being added or removed.
        for git_directory in sorted(self.common.glob("worktrees/*")):
            with suppress(FileNotFoundError, NotADirectoryError):
                root = _worktree_root(git_directory)
                if root:
                    found.append(Registration(git_directory, root, _worktree_branch(git_directory)))
        return found

    def has_checkout(self, root: Path) -> bool:
        """Say whether git, run in this folder, would work on it as a checkout of this repository.

        A copy of a repository still names the original's worktrees, and those are not its own.
        """
        if root == self.main:
            return True
        git_directory = git_directory_of(root)
        if git_directory is None:
            return False
        return git_directory == self.common or git_directory.parent == self.common / "worktrees"

    @cached_property
    def builders(self) -> Path:
        """The real path of `.builders`, which a person may have made a link."""
        return Path(os.path.realpath(self.main / BUILDERS))

    def extend_restrictions_to(self, root: Path) -> None:
        """Give git calls in a worktree the settings that are forced in the main checkout."""
        if self.main in forced_settings:
            forced_settings[root] = forced_settings[self.main]

    @property
    def excluded_by_porch(self) -> Path:
        """The file that lists the lines which `exclude` has added."""
        return self.private / "excluded"

    def exclude(self, *patterns: str) -> None:
        """Hide paths from git in every checkout, without touching a tracked file."""
        file = self.common / "info/exclude"
        with locked(self.private / "exclude.lock"):
            lines = []
            if file.exists():
                lines = file.read_bytes().splitlines()
            missing = [line for line in map(os.fsencode, patterns) if line not in lines]
            if missing:
                with self.excluded_by_porch.open("ab") as noted:
                    noted.write(b"\n".join(missing) + b"\n")
                write_atomic(file, b"\n".join(lines + missing) + b"\n")

    # Settings, which are read once

    @cached_property
    def settings(self) -> dict[str, str]:
        """The user's git configuration, by key as `git config --list` spells it."""
        return self.git.settings()

    @cached_property
    def remotes(self) -> dict[str, str]:
        """Each remote's URL, by name."""
        urls = {}
        for key, value in self.settings.items():
            section, _, rest = key.partition(".")
            name, _, variable = rest.rpartition(".")
            if name and (section, variable) == ("remote", "url"):
                urls[name] = value
        return urls

    @property
    def push_remote(self) -> str | None:
        """The remote that branches are pushed to, or None if there is no remote."""
        for name in (self.settings.get("remote.pushdefault"), "origin", *self.remotes):
            if name in self.remotes:
                return name
        return None

    def identity(self) -> str:
        """Return the user as `Name <email>`. Raises PorchError if git does not know them."""
        return read_identity(self.git)

    # Refs, which are read afresh at each call

    def refs(self, *patterns: str) -> list[str]:
        """Return the full names of the refs that match any of these patterns."""
        return self.git("for-each-ref", "--format=%(refname)", *patterns).splitlines()

    def base_branches(self) -> BaseBranches:
        """Return the base branches, for asking several questions about one moment."""
        return BaseBranches(self.git, self.common, lambda: self.push_remote)

    def base_refs(self, base: str) -> list[str]:
        """Return the refs that exist of a local branch and its remote copies, in that order."""
        return list(self.base_tips(base))

    def base_tips(self, base: str) -> dict[str, str]:
        """Return the commit of each of `base_refs`, by ref."""
        return self.base_branches().tips(base)

    def newest_base_ref(self, base: str) -> str:
        """Return the ref of the local base branch, or of a remote copy that has all of it."""
        return self.base_branches().newest_base_ref(base)

    def default_base(self) -> str | None:
        """Return the name of the branch that work usually goes into."""
        return self.base_branches().default()


def _locate(directory: Path) -> tuple[Path, Path, bool]:
    """Return the checkout's root, the common git directory, and whether HEAD is a commit."""
    places = ["--path-format=absolute", "--show-toplevel", "--git-common-dir"]
    # With --revs-only, a HEAD that has no commit yet prints nothing and is no error.
    head = ["--revs-only", "HEAD^{commit}"]
    try:
        output = Git(directory)("rev-parse", *places, *head)
    except GitError as error:
        if "not a git repository" not in error.message:
            raise
        raise PorchError(
            f"{directory} is not in a git repository.",
            "Change to one, or run `git init` and commit.",
        ) from None
    root, common, *commit = output.split("\n")
    return Path(root), Path(common), bool(commit)


def _main_checkout(here: Path, common: Path) -> Path:
    if common.name == ".git":
        return common.parent
    # This is a submodule, or a repository whose git directory is kept elsewhere.
    configured = Git(common).attempt("config", "--file", "config", "core.worktree")
    if configured:
        return (common / configured).resolve()
    mark = marks.read(Git(here).directory)
    if mark and (Path(mark.main) / ".git").exists():
        return Path(mark.main)
    if here.parent.name == BUILDERS:
        return here.parent.parent
    return here


def git_directory_of(root: Path) -> Path | None:
    """Return the git directory that a folder's own `.git` is or names, if that exists."""
    git_directory = root / ".git"
    if git_directory.is_file():
        try:
            text = os.fsdecode(git_directory.read_bytes())
        except FileNotFoundError:
            return None  # The worktree is just being removed.
        if not text.startswith("gitdir: ") or "\0" in text:
            return None
        git_directory = root / text.removeprefix("gitdir: ").rstrip("\r\n")
    if not os.path.isdir(git_directory):  # noqa: PTH112 - Path.is_dir raises for a long name
        return None
    return Path(os.path.realpath(git_directory))


def leads_to(root: Path, git_directory: Path) -> bool:
    """Say whether a worktree is there, and names this git directory as its own."""
    return git_directory_of(root) == git_directory


def _worktree_root(git_directory: Path) -> Path | None:
    """Return where git has it that this git directory's worktree is."""
    pointer = os.fsdecode((git_directory / "gitdir").read_bytes()).rstrip("\n")
    dot_git = Path(os.path.normpath(git_directory / pointer))
    if dot_git.name == ".git":
        return dot_git.parent
    return None


def _worktree_branch(git_directory: Path) -> str | None:
    head = (git_directory / "HEAD").read_text("utf-8").strip()
    ref: str | None = head.removeprefix("ref: ")
    if head == REFTABLE_HEAD:
        ref = Git(git_directory).attempt("symbolic-ref", "--quiet", "HEAD")
    if ref and ref.startswith("refs/heads/"):
        return ref.removeprefix("refs/heads/")
    return None


def _is_scratch(root: Path) -> bool:
    """Say whether porch made this worktree for a moment's use, such as to test the base."""
    if root.name.startswith(SCRATCH_PREFIX):
        return True
    return root.parent.name == BUILDERS and root.name.startswith(".")

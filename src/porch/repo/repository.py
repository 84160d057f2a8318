"""The repository around a directory: its checkouts, settings, remotes and base branches."""

import os
import shlex
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from porch.errors import PorchError
from porch.files import write_atomic
from porch.locks import locked
from porch.repo import layout, remotes
from porch.repo.bases import BaseBranches
from porch.repo.call_settings import forced_settings
from porch.repo.git import REFTABLE_HEAD, Git, GitError
from porch.repo.identity import read_identity
from porch.repo.layout import BUILDERS, leads_to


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
        self.main = layout.main_checkout(self.here, self.common)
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
            if root != self.main and not layout.is_scratch(root) and leads_to(root, git_directory):
                checkouts.append(Checkout(root, branch))
        return checkouts

    def registrations(self) -> list[Registration]:
        found = []
        # `git worktree list` fails while another worktree is being added or removed.
        for git_directory in sorted(self.common.glob("worktrees/*")):
            with suppress(FileNotFoundError, NotADirectoryError):
                root = layout.registered_root(git_directory)
                if root:
                    found.append(Registration(git_directory, root, _worktree_branch(git_directory)))
        return found

    def has_checkout(self, root: Path) -> bool:
        """Say whether git, run in this folder, would work on it as a checkout of this repository.

        A copy of a repository still names the original's worktrees, and those are not its own.
        """
        return root == self.main or layout.is_checkout_of(root, self.common)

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

    @cached_property
    def base_remote(self) -> str | None:
        """The remote that pull requests go to. In a fork, it is not the one pushed to."""
        return remotes.base_remote(self.remotes, self.push_remote, self.settings)

    def _remotes_of_bases(self) -> list[str]:
        """Return the remotes whose copies of a base branch count, the most important first."""
        names = [self.base_remote, "upstream", self.push_remote, "origin"]
        if remotes.gh_default(self.remotes, self.settings):
            names.remove("upstream")  # The user has said that work goes elsewhere.
        return [name for name in dict.fromkeys(names) if name and name in self.remotes]

    def identity(self) -> str:
        """Return the user as `Name <email>`. Raises PorchError if git does not know them."""
        return read_identity(self.git)

    # Refs, which are read afresh at each call

    def refs(self, *patterns: str) -> list[str]:
        """Return the full names of the refs that match any of these patterns."""
        return self.git("for-each-ref", "--format=%(refname)", *patterns).splitlines()

    def base_branches(self) -> BaseBranches:
        """Return the base branches, for asking several questions about one moment."""
        return BaseBranches(self.git, self.common, self._remotes_of_bases)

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
        if "must be run in a work tree" in error.message:
            return _locate(_worktree_for(directory))
        if "not a git repository" in error.message:
            raise _no_repository(directory) from None
        raise
    root, common, *commit = output.split("\n")
    return Path(root), Path(common), bool(commit)


def _worktree_for(directory: Path) -> Path:
    """Return the checkout that is meant by a command given in a git directory, or beside one."""
    common = Path(Git(directory)("rev-parse", "--path-format=absolute", "--git-common-dir"))
    if not layout.is_bare(common):
        raise PorchError(f"{directory} is inside a git directory.", "Change to a checkout.")
    worktree = layout.usual_worktree(common)
    if worktree is None:
        raise PorchError(
            f"{common} is a bare repository, and has no worktree to work in.",
            "Make one with `git worktree add FOLDER BRANCH`, and try again.",
        )
    return worktree


def _no_repository(directory: Path) -> PorchError:
    for root in (directory, *directory.parents):
        named = layout.named_git_directory(root)
        if named:
            command = f"git worktree repair {shlex.quote(str(root))}"
            return PorchError(
                f"{root} is a worktree of a repository that is no longer at {named.parent.parent}.",
                f"If the repository was moved, go to its new folder and run `{command}`.",
            )
    return PorchError(
        f"{directory} is not in a git repository.", "Change to one, or run `git init` and commit."
    )


def _worktree_branch(git_directory: Path) -> str | None:
    head = (git_directory / "HEAD").read_text("utf-8").strip()
    ref: str | None = head.removeprefix("ref: ")
    if head == REFTABLE_HEAD:
        ref = Git(git_directory).attempt("symbolic-ref", "--quiet", "HEAD")
    if ref and ref.startswith("refs/heads/"):
        return ref.removeprefix("refs/heads/")
    return None

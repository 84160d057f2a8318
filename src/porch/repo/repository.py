"""The repository around a directory: its checkouts, remotes and base branches."""

import os
import re
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from porch.errors import PorchError
from porch.files import write_atomic
from porch.locks import locked
from porch.repo.git import Git, GitError

BUILDERS = ".builders"
_USUAL_BASES = ("main", "master", "develop", "trunk")


@dataclass(frozen=True)
class Checkout:
    root: Path
    branch: str | None


class Repository:
    def __init__(self, directory: Path) -> None:
        try:
            found = Git(directory)(
                "rev-parse", "--path-format=absolute", "--show-toplevel", "--git-common-dir"
            )
        except GitError as error:
            if "not a git repository" not in error.message:
                raise
            raise PorchError(
                f"{directory} is not in a git repository.",
                "Change to one, or run `git init` and commit.",
            ) from None
        self.here, self.common = map(Path, found.split("\n"))
        self.private = self.common / "porch"
        self.main = self.common.parent if self.common.name == ".git" else self._unusual_main()
        self.git = Git(self.main)

    def checkouts(self) -> list[Checkout]:
        """The main checkout first."""
        found = [Checkout(self.main, self.git.branch())]
        # `git worktree list` fails while another worktree is being added or removed.
        for entry in sorted(self.common.glob("worktrees/*")):
            with suppress(FileNotFoundError, NotADirectoryError):
                pointer = Path(
                    os.path.normpath(
                        entry / os.fsdecode((entry / "gitdir").read_bytes()).rstrip("\n")
                    )
                )
                root, head = pointer.parent, (entry / "HEAD").read_text("utf-8").strip()
                scratch = root.parent.name == BUILDERS and root.name.startswith(".")
                if (
                    root != self.main
                    and pointer.name == ".git"
                    and pointer.exists()
                    and not scratch
                ):
                    if (
                        head == "ref: refs/heads/.invalid"
                    ):  # The reftable format keeps HEAD elsewhere.
                        head = f"ref: {Git(entry).attempt('symbolic-ref', '--quiet', 'HEAD')}"
                    found.append(Checkout(root, head.partition("ref: refs/heads/")[2] or None))
        return found

    @cached_property
    def settings(self) -> dict[str, str]:
        return self.git.settings()

    @cached_property
    def remotes(self) -> dict[str, str]:
        named = (
            (re.fullmatch(r"remote\.(.+)\.url", key), url) for key, url in self.settings.items()
        )
        return {found[1]: url for found, url in named if found}

    @property
    def push_remote(self) -> str | None:
        preferred = (self.settings.get("remote.pushdefault"), "origin", *self.remotes)
        return next((name for name in preferred if name in self.remotes), None)

    def refs(self, *patterns: str) -> list[str]:
        return self.git("for-each-ref", "--format=%(refname)", *patterns).splitlines()

    def base_refs(self, base: str) -> list[str]:
        return list(self.base_tips(base))

    def base_tips(self, base: str) -> dict[str, str]:
        """The commits of those that exist of the local branch and its remote copies, in that order."""
        remotes = dict.fromkeys(("upstream", self.push_remote, "origin"))
        wanted = [
            f"refs/heads/{base}",
            *(f"refs/remotes/{name}/{base}" for name in remotes if name),
        ]
        listed = self.git("for-each-ref", "--format=%(refname) %(objectname)", *wanted)
        existing = dict(line.split(" ") for line in listed.split("\n") if line)
        return {ref: existing[ref] for ref in wanted if ref in existing}

    def newest(self, base: str) -> str:
        """The local base branch, unless a remote's copy is ahead of it."""
        refs = self.base_refs(base)
        if not refs:
            raise PorchError(
                f"There is no branch named {base!r}.", "Fetch it, or name another with --base."
            )
        newest = refs[0]
        for ref in refs[1:]:
            newest = ref if self.git.contains(ref, newest) else newest
        return newest

    def default_base(self) -> str | None:
        """The branch that work usually goes into."""
        current = self.git.branch()
        if current in _USUAL_BASES:
            return current
        head = self.git.attempt("symbolic-ref", "--quiet", f"refs/remotes/{self.push_remote}/HEAD")
        if head:
            return head.removeprefix(f"refs/remotes/{self.push_remote}/")
        return next((name for name in _USUAL_BASES if self.base_refs(name)), current)

    def require_commits(self) -> None:
        if not Git(self.here).commit_of("HEAD"):
            raise PorchError(
                f"{self.here} has no commits yet.", "Make a first commit, then try again."
            )

    def identity(self) -> str:
        """Who is at the keyboard, as git knows them."""
        return self._identity

    @cached_property
    def _identity(self) -> str:
        strict = ("-c", "user.useConfigOnly=true") if "EMAIL" not in os.environ else ()
        author, committer = (
            self.git.attempt(*strict, "var", f"GIT_{it}_IDENT") for it in ("AUTHOR", "COMMITTER")
        )
        if not author or not committer:
            raise PorchError(
                f"git does not know who you are in {self.main}, so porch cannot commit.",
                'Run `git config --global user.name "Your Name"`, and the same for user.email.',
            )
        return author.rsplit(" ", 2)[0]

    def exclude(self, *patterns: str) -> None:
        """Hide paths from git in every checkout, without touching a tracked file."""
        path = self.common / "info/exclude"
        with locked(self.private / "exclude.lock"):
            lines = path.read_bytes().splitlines() if path.exists() else []
            if new := [line for line in map(os.fsencode, patterns) if line not in lines]:
                write_atomic(path, b"\n".join([*lines, *new, b""]))

    def _unusual_main(self) -> Path:
        """Of a submodule, or a repository whose git directory is kept elsewhere."""
        named = Git(self.common).attempt("config", "--file", "config", "core.worktree")
        if named:
            return (self.common / named).resolve()
        return self.here.parent.parent if self.here.parent.name == BUILDERS else self.here

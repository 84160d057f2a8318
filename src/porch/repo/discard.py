"""The one way to remove or overwrite a worktree, a file or a branch: it saves first.

Each kind of target says what would be lost with it, and how it goes.
"""

import shutil
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, Protocol

from porch.errors import Refused
from porch.files import write_atomic
from porch.repo import operations, salvage, snapshot, submodule_checkouts, unsaved
from porch.repo.git import Git
from porch.repo.operands import nul_separated
from porch.repo.salvage import Save, Unsaved


class Target(Protocol):
    def add_losses(self, git: Git, losses: Unsaved) -> None:
        """Add all that goes with it. Of the commits, those that a branch has are dropped later."""

    def carry_out(self, git: Git) -> None: ...


def discard(git: Git, project: str, reason: str, *targets: Target) -> Save | None:
    """Save what only the targets hold, and then remove or overwrite them. Return the save, if any.

    Raises Refused, with nothing changed, if that cannot be saved. `project` is the name of the
    project's private folder, and `reason` is what `porch salvage` will say.
    """
    root = git.root
    leaving = []
    for target in targets:
        if isinstance(target, Worktree):
            root = target.root
        elif isinstance(target, Branch | RemoteBranch | Reset):
            leaving.append(target.branch)

    losses = Unsaved()
    for target in targets:
        target.add_losses(git, losses)
    losses.commits = unsaved.on_no_branch(git, set(losses.commits), leaving)
    save = salvage.save(git, project, reason, root, losses)
    for target in targets:
        target.carry_out(git)
    return save


class Files(NamedTuple):
    """Files of the checkout that get this content, or with None are removed."""

    contents: Mapping[str, bytes | None]

    def add_losses(self, git: Git, losses: Unsaved) -> None:
        _add_files(git, list(self.contents), losses)

    def carry_out(self, git: Git) -> None:
        for path, content in self.contents.items():
            _clear(git.root, path)
            if content is None:
                (git.root / path).unlink(missing_ok=True)
            else:
                write_atomic(git.root / path, content)


class Restore(NamedTuple):
    """Files that go back to what a tree has, in the index too. The caller holds `git.locked()`."""

    paths: Sequence[str]
    tree: str

    def add_losses(self, git: Git, losses: Unsaved) -> None:
        _add_files(git, self.paths, losses)
        unsaved.add_staged(git, losses)
        losses.staged = {path: losses.staged[path] for path in self.paths if path in losses.staged}

    def carry_out(self, git: Git) -> None:
        in_tree = set(git.fields("ls-tree", "-r", "-z", "--name-only", self.tree))
        added = [path for path in self.paths if path not in in_tree]
        Files(dict.fromkeys(added)).carry_out(git)
        git("update-index", "--force-remove", "-z", "--stdin", stdin=nul_separated(added))
        others = nul_separated(path for path in self.paths if path in in_tree)
        if others:
            both = ("--staged", "--worktree", f"--source={self.tree}")
            listed = ("--pathspec-from-file=-", "--pathspec-file-nul")
            git.with_env(GIT_LITERAL_PATHSPECS="1")("restore", *both, *listed, stdin=others)


class Restage(NamedTuple):
    """The index, which comes to match the files. The caller holds `git.locked()`."""

    exclude: Collection[str]
    including: Sequence[str]

    def add_losses(self, git: Git, losses: Unsaved) -> None:
        losses.head = git.commit_of("HEAD")
        unsaved.add_staged(git, losses)

    def carry_out(self, git: Git) -> None:
        snapshot.stage(git, exclude=self.exclude, including=self.including, is_for_commit=True)


class Reset(NamedTuple):
    """The checkout and its branch go to a commit. The caller holds `git.locked()`."""

    branch: str
    commit: str
    files_too: bool
    """Without this, only the branch and the index move."""

    def add_losses(self, git: Git, losses: Unsaved) -> None:
        losses.head = git.commit_of("HEAD")
        if self.files_too:
            unsaved.add_edits(git, losses)
        unsaved.add_staged(git, losses)
        for ref in ("HEAD", f"refs/heads/{self.branch}"):
            tip = git.commit_of(ref)
            if tip and not git.contains(self.commit, tip):
                losses.commits.append(tip)

    def carry_out(self, git: Git) -> None:
        if self.files_too:
            git("checkout", "--quiet", "--force", "-B", self.branch, self.commit)
        else:
            git("reset", "--quiet", "--mixed", self.commit)


class Abort(NamedTuple):
    """An unfinished rebase or bisect of a branch. The caller holds `git.locked()`."""

    command: str
    branch: str

    def add_losses(self, git: Git, losses: Unsaved) -> None:
        self._reset(git).add_losses(git, losses)

    def carry_out(self, git: Git) -> None:
        # Otherwise git refuses to go back over files that are edited or untracked.
        git("checkout", "--quiet", "--force", "--detach", self._reset(git).commit)
        git(*operations.abort_arguments(self.command))

    def _reset(self, git: Git) -> Reset:
        return Reset(self.branch, git("rev-parse", f"refs/heads/{self.branch}"), files_too=True)


class Decrypt(NamedTuple):
    """Encrypted files that are checked out again. The caller holds `git.locked()`."""

    paths: Sequence[str]

    def add_losses(self, git: Git, losses: Unsaved) -> None:
        _add_files(git, self.paths, losses)

    def carry_out(self, git: Git) -> None:
        # git writes no file that looks unchanged.
        for path in self.paths:
            (git.root / path).unlink()
        git("checkout-index", "--index", "-z", "--stdin", stdin=nul_separated(self.paths))


class Submodules(NamedTuple):
    """Submodules whose checkouts go to the commits that the index names."""

    paths: list[str]

    def add_losses(self, git: Git, losses: Unsaved) -> None:
        for path in self.paths:
            unsaved.add_detached_submodule(git.root, path, losses)

    def carry_out(self, git: Git) -> None:
        submodule_checkouts.update(git, self.paths)


class Branch(NamedTuple):
    """A branch that is deleted, if it is still at `tip`. The caller holds `git.locked()`."""

    branch: str
    tip: str

    def add_losses(self, git: Git, losses: Unsaved) -> None:
        losses.commits += unsaved.past_commits(git, f"refs/heads/{self.branch}")

    def carry_out(self, git: Git) -> None:
        git("update-ref", "-d", f"refs/heads/{self.branch}", self.tip)
        git.attempt("config", "--remove-section", f"branch.{self.branch}")


class RemoteBranch(NamedTuple):
    """A remote's branch, as last fetched, that the caller is about to push over."""

    branch: str
    tip: str

    def add_losses(self, git: Git, losses: Unsaved) -> None:
        losses.commits.append(self.tip)

    def carry_out(self, git: Git) -> None:
        """The push follows, which may run hooks and may fail."""


class Worktree(NamedTuple):
    """A linked worktree, however little of it is there. `worktrees.py` holds the locks for it."""

    root: Path
    git_directory: Path | None
    marker: Path
    """The file that exists while it is half there."""
    is_scratch: bool = False
    """Whether porch made it for a moment's use, so that no one has worked in it."""

    def add_losses(self, git: Git, losses: Unsaved) -> None:
        self._refuse_if_not_ours()
        if self.is_scratch:
            return
        own = self._own_git(git)
        if self.git_directory:
            losses.commits += unsaved.commits_named_in(self.git_directory)
        losses.head = (own or git).commit_of("HEAD")
        if own:
            losses.commits += unsaved.past_commits(own, "HEAD")
            unsaved.add_staged(own, losses)
        seen: set[str] = set()
        if self.root.is_dir():
            seen = unsaved.add_edits(own or self._git_by_way_of(git.common_directory), losses)
        unsaved.add_other_files(self.root, self.git_directory, seen, losses)

    def carry_out(self, git: Git) -> None:
        write_atomic(self.marker, "")
        shutil.rmtree(self.root, ignore_errors=True)
        if self.git_directory:
            shutil.rmtree(self.git_directory)
        self.marker.unlink()

    def _refuse_if_not_ours(self) -> None:
        if self.is_scratch or self.marker.exists():
            return  # git locks a worktree while it makes it, and writes its `.git` last.
        if self.git_directory and (self.git_directory / "locked").exists():
            hint = "Unlock it with `git worktree unlock`, if it may go."
            raise Refused(f"The worktree {self.root} is locked.", hint)
        if not (self.root / ".git").exists():
            return
        if self.git_directory is None or not self.git_directory.samefile(Git(self.root).directory):
            message = f"{self.root} belongs to another repository, so it is not removed."
            raise Refused(message, "Move it out of the way.")

    def _own_git(self, git: Git) -> Git | None:
        """Return a Git that sees the worktree's HEAD and index, unless they are not all there."""
        if self.git_directory is None:
            return None
        own = self._git_by_way_of(self.git_directory)
        if own.commit_of("HEAD") is None:
            return None
        return own

    def _git_by_way_of(self, git_directory: Path) -> Git:
        # The worktree's `.git` file may be gone, or an agent may have rewritten it.
        folder = self.root if self.root.is_dir() else git_directory
        return Git(folder, {"GIT_DIR": str(git_directory), "GIT_WORK_TREE": str(folder)})


def is_obstructed(root: Path, path: str) -> bool:
    """Whether writing a file here would first take the removal of a folder, a link or a file."""
    return _obstacle(root, path) is not None


def _obstacle(root: Path, path: str) -> Path | None:
    place = root
    for name in Path(path).parent.parts:
        place /= name
        if place.is_symlink() or place.is_file():
            return place
    file = root / path
    if file.is_dir() and not file.is_symlink():
        return file
    return None


def _clear(root: Path, path: str) -> None:
    # A link on the way must not carry porch's write out of the checkout.
    obstacle = _obstacle(root, path)
    if obstacle == root / path:
        shutil.rmtree(obstacle)
    elif obstacle:
        obstacle.unlink()


def _add_files(git: Git, paths: Sequence[str], losses: Unsaved) -> None:
    """Add what is at these paths, or in their way."""
    losses.head = git.commit_of("HEAD")
    for path in paths:
        place = _obstacle(git.root, path) or git.root / path
        if place.is_dir() and not place.is_symlink():
            # As plain copies, since a folder may hold a repository.
            for file in place.rglob("*"):
                if file.is_file():
                    losses.copies[str(file.relative_to(git.root))] = file
        elif place.is_symlink() or place.is_file():
            losses.files.add(str(place.relative_to(git.root)))

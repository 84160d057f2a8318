"""The worktree in which a batch is tested. It is set up once, and then given each tree in turn."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path

from porch.checks.baseline import Baseline
from porch.checks.prepare import Listener, prepare
from porch.checks.shell import Shell
from porch.evidence.digests import ContentDigests
from porch.project import guard
from porch.project.shell import shell_for
from porch.project.workspace import Workspace
from porch.repo import places, worktrees
from porch.repo.git import Git
from porch.train.members import Member, on_behalf_of
from porch.train.runs import train_folder


class Scratch:
    def __init__(self, workspace: Workspace, shell: Shell) -> None:
        self.shell = shell
        self._workspace = workspace
        self._git = Git(shell.root)
        self._of_set_up = self._untracked()

    def check_out(self, commit: str) -> None:
        """Give the worktree a commit's files and packages, and nothing that an earlier run made."""
        workspace = self._workspace
        for name in self._untracked():
            # Python takes compiled code for current if its source has the same size and second.
            if name not in self._of_set_up or name.endswith("__pycache__/"):
                self._remove(name)
        self._git("update-ref", "--no-deref", "HEAD", commit)
        self.undo_edits()
        listener = Listener(lambda text: None, lambda warning, output: workspace.warn(warning))
        owner = train_folder(workspace.repo).name
        prepare(workspace.repo, workspace.config, self.shell, owner, listener)
        self._of_set_up = self._untracked()

    def undo_edits(self) -> None:
        self._git("read-tree", "--reset", "-u", "--no-recurse-submodules", "HEAD")

    def _untracked(self) -> set[str]:
        return set(self._git.fields("ls-files", "-z", "--others", "--directory"))

    def _remove(self, name: str) -> None:
        path = self.shell.root / name
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)


def checks_folder(workspace: Workspace) -> Path:
    """Return the folder for the checks' logs. The linters' worktree of the base takes its name."""
    return train_folder(workspace.repo) / "train-checks"


def remove_leftovers(workspace: Workspace) -> None:
    """Remove the worktrees of a killed train. The next may find all its results kept."""
    repo = workspace.repo
    for folder in (train_folder(repo), checks_folder(workspace)):
        root = places.scratch_root(repo, workspace.config.worktree.root, folder.name)
        if root.exists() or worktrees.is_half_made(repo, root):
            worktrees.remove_scratch_worktree(repo, root)


@contextmanager
def guarded_shell(members: Sequence[Member]) -> Iterator[Shell]:
    """Raise every member's guard, since the code of one could edit the record of any other."""

    def raise_if_any_is_stopped() -> None:
        for member in members:
            with on_behalf_of(member):
                member.project.raise_if_stopped()

    with ExitStack() as stack:
        guards = []
        for member in members:
            with on_behalf_of(member):
                state = member.project.state()
                guards.append(stack.enter_context(guard.raised(member.project, state)))
        yield replace(shell_for(guards[0]), tick=raise_if_any_is_stopped)


@contextmanager
def opened(workspace: Workspace, shell: Shell, base: ContentDigests) -> Iterator[Scratch]:
    """Give a worktree that is set up as the base, and is removed afterwards."""
    baseline = Baseline(base, workspace.config, shell, train_folder(workspace.repo))
    with baseline.checkout() as inside:
        yield Scratch(workspace, inside)

"""Runs the user's `post-checkout` hook in a new worktree, which porch makes with hooks off."""

import json
import os
from dataclasses import replace
from pathlib import Path

from porch.checks import set_up_note
from porch.checks.shell import CommandResult, Shell
from porch.files import write_atomic
from porch.repo import hook_folders, hooks_copy
from porch.repo.git import Git
from porch.repo.repository import Repository
from porch.repo.settings import read_if_any

_HOOK = "post-checkout"
# It lies in the worktree's own git directory, and lists what the hook made.
_NOTE = "porch-post-checkout.json"


def is_due(repo: Repository, git: Git) -> bool:
    """Say whether there is a hook that has not yet run in this worktree."""
    if (git.directory / _NOTE).exists():
        return False
    is_there = _HOOK in hook_folders.active_hooks(hook_folders.folder_of(repo, git))
    # A recent git also takes hooks from its settings.
    if any(setting.key.startswith("hook.") for setting in hook_folders.settings_in(repo, git)):
        is_there = git.has_hook(_HOOK)
    # In a worktree that a person made, their own git has run it.
    return is_there and git.root in hooks_copy.own_worktrees(repo)


def run(repo: Repository, shell: Shell, timeout: float) -> CommandResult:
    """Run the hook as `git worktree add` does, and note that it has run."""
    git = Git(shell.root)
    head = git("rev-parse", "HEAD")
    no_commit = "0" * len(head)
    argv = ["git", "hook", "run", _HOOK, "--", no_commit, head, "1"]
    shell = replace(shell, reads=_outside_worktree(repo, git), sets_ci=False)

    before = set_up_note.untracked(git)
    result = shell.run(argv, timeout=timeout)
    new = set_up_note.untracked(git) - before
    write_atomic(git.directory / _NOTE, json.dumps(sorted(new)))
    return result


def made(git: Git) -> set[str]:
    """Return what the hook made, in the form of `set_up_note.untracked`."""
    return set(json.loads(read_if_any(git.directory / _NOTE) or b"[]"))


def failure(result: CommandResult) -> str:
    """Return the warning for a hook that failed. It goes into the record, so it has no output."""
    if result.status is None:
        return f"the {_HOOK} hook ran out of time in the new worktree"
    return f"the {_HOOK} hook failed in the new worktree, with exit status {result.status}"


def _outside_worktree(repo: Repository, git: Git) -> list[Path]:
    """Return what a sandbox must show for the hook to run: its folder, and where a link leads."""
    folder = hook_folders.folder_of(repo, git)
    # The worktree is shown already, and an agent could have made the links in it.
    if folder.is_relative_to(git.root):
        return []
    hook = folder / _HOOK
    if hook.is_symlink():
        return [folder, Path(os.path.normpath(folder / hook.readlink()))]
    return [folder]

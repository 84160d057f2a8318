"""Copies into a worktree the hook files that only the main checkout has, such as `.husky/_`.

They are copies and not links, so that nothing in the worktree can write to the user's own.
"""

import os
import re
from collections.abc import Callable, Iterable
from pathlib import Path

from porch.checks.links import symlinked_files
from porch.config.model import Config
from porch.repo import hook_folders, provided_files, snapshot, unsaved
from porch.repo.discard import Files, discard, is_obstructed
from porch.repo.git import Git
from porch.repo.operands import literal, nul_separated
from porch.repo.repository import Repository
from porch.repo.salvage import Save
from porch.repo.settings import read_if_any
from porch.sandbox.untrusted_folder import UntrustedFolder

# The hooks of lefthook and pre-commit read these in the checkout in which they run.
_SETTINGS = (
    "lefthook.*",
    "lefthook-local.*",
    ".lefthook*",
    ".config/lefthook*",
    ".pre-commit-config.y*ml",
)
# `pre-commit install --config FILE` writes this into the hook.
_PRE_COMMIT_CONFIG = re.compile(r"hook-impl '?--config=(.+?)'? --hook-type")


def provide(
    repo: Repository, config: Config, git: Git, project: str, fork: Callable[[], str]
) -> Save | None:
    """Make the worktree's copies as the main checkout's files are, and keep them out of its index.

    `fork` gives the commit from which the worktree's change starts. Returns the save of what was
    overwritten, under `project`, the name of the project's private folder.
    """
    earlier = provided_files.read(git)
    paths = set(in_main_checkout(repo))
    if not paths and not earlier:
        return None
    tops = sorted({literal(path.partition("/")[0]) for path in paths | earlier})
    on_base = _files_of(git, fork(), tops)
    in_index = set(git.fields("ls-files", "-z", "--", *tops))

    # A file that is committed anywhere comes with a checkout or a merge, or not at all.
    not_ours = on_base | (in_index - earlier) | _files_of(repo.git, "HEAD", tops)
    not_ours.update(symlinked_files(repo.main, config))
    wanted = {path for path in paths if not _is_under(path, not_ours)}
    ours = (wanted | earlier) - on_base
    if ours != earlier:
        provided_files.write(git, ours)

    staged = sorted(ours & in_index)
    if staged:
        with git.locked() as locked:
            locked("update-index", "--force-remove", "-z", "--stdin", stdin=nul_separated(staged))
    outdated = [path for path in sorted(wanted) if not _is_copy(repo, git.root, path)]
    dropped = [path for path in sorted(ours - wanted) if unsaved.is_file_in(git.root, path)]
    save = _remove(git, project, outdated + dropped)
    for path in outdated:
        original = repo.main / path
        is_executable = os.access(original, os.X_OK)
        UntrustedFolder(git.root).write(path, original.read_bytes(), executable=is_executable)
    if wanted != ours:
        provided_files.write(git, wanted)
    return save


def remove_copies(repo: Repository, git: Git) -> None:
    """Remove the copies that are as the main checkout has them, and so need no saving."""
    for path in provided_files.read(git):
        if _is_copy(repo, git.root, path):
            UntrustedFolder(git.root).remove(path)


def in_main_checkout(repo: Repository) -> list[str]:
    """Return the files of the main checkout, tracked or not, that its hooks are made of."""
    folder = hook_folders.folder_of(repo, repo.git)
    hooks = hook_folders.active_hooks(folder)
    if not hooks:
        return []
    places = settings_files(repo.main, folder)
    scripts = hook_folders.scripts_folder(folder)
    if scripts == repo.main:
        places += [folder / name for name in hooks] + [scripts / name for name in hooks]
    elif scripts.is_relative_to(repo.main):
        places += [scripts, folder]

    paths: set[str] = set()
    for place in places:
        if place.is_relative_to(repo.main) and not place.is_relative_to(repo.main / ".git"):
            paths.update(str(file.relative_to(repo.main)) for file in _files_at(place))
    return sorted(path for path in paths if not snapshot.generated_part(path))


def settings_files(root: Path, hooks_folder: Path) -> list[Path]:
    """Return the settings of hook managers in a checkout. Some are folders of scripts."""
    found = [path for pattern in _SETTINGS for path in root.glob(pattern)]
    for name in hook_folders.active_hooks(hooks_folder):
        text = os.fsdecode(read_if_any(hooks_folder / name) or b"")
        for named in _PRE_COMMIT_CONFIG.findall(text):
            path = Path(os.path.normpath(root / named))
            if path.is_file() and path not in found:
                found.append(path)
    return found


def _files_at(place: Path) -> Iterable[Path]:
    if place.is_file():
        yield place
    for parent, folders, names in os.walk(place):
        folders[:] = [name for name in folders if name not in (".git", "node_modules")]
        for name in names:
            file = Path(parent, name)
            if name != ".git" and file.is_file():
                yield file


def _files_of(git: Git, commit: str, pathspecs: list[str]) -> set[str]:
    # The main checkout may be on a branch that has no commit yet.
    listing = git.attempt("ls-tree", "-r", "-z", "--name-only", commit, "--", *pathspecs)
    return set((listing or "").split("\0")[:-1])


def _is_under(path: str, others: set[str]) -> bool:
    """Say whether a path is one of these, or lies in one, such as a link or a submodule."""
    return path in others or any(str(parent) in others for parent in Path(path).parents)


def _is_copy(repo: Repository, root: Path, path: str) -> bool:
    copy = root / path
    original = repo.main / path
    if copy.is_symlink() or not unsaved.is_file_in(root, path):
        return False
    if os.access(copy, os.X_OK) != os.access(original, os.X_OK):
        return False
    return read_if_any(copy) == read_if_any(original)


def _remove(git: Git, project: str, paths: list[str]) -> Save | None:
    """Save and remove what is at these paths, or in their way."""
    taken = []
    for path in paths:
        if is_obstructed(git.root, path) or os.path.lexists(git.root / path):
            taken.append(path)
    if not taken:
        return None
    reason = "hook files were made as the main checkout has them"
    return discard(git, project, reason, Files(dict.fromkeys(taken)))

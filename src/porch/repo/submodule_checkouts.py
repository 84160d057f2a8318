"""Keeps the checkouts of a worktree's submodules at the commits that its index names.

A merge or a rebase moves a submodule's pointer and leaves its checkout behind, which to git looks
like an edit that moves it back. To tell the two apart, porch notes where each checkout was when it
last agreed with its pointer.
"""

import json
import os
from pathlib import Path

from porch.files import write_atomic
from porch.repo import layout
from porch.repo.diffs import SUBMODULE
from porch.repo.git import Git
from porch.repo.operands import literal
from porch.repo.submodules import GITMODULES, listed_urls

_NOTE_FILE = "porch-submodules.json"
_FETCH_SECONDS = 1800


def note(git: Git) -> None:
    """Note each checkout that is at its pointer, and each submodule that has none."""
    if not (git.root / GITMODULES).is_file():
        return
    noted = _read_note(git)
    for path, pointer in _pointers(git).items():
        commit = _checked_out(git.root / path)
        if commit in (pointer, None):
            noted[path] = commit
    write_atomic(git.directory / _NOTE_FILE, json.dumps(noted))


def left_behind(git: Git) -> list[str]:
    """Return the submodules whose pointer has moved while no one moved their checkout."""
    noted = _read_note(git)
    if not noted:
        return []
    paths = []
    for path, pointer in _pointers(git).items():
        commit = noted.get(path)
        if commit not in (pointer, None) and _checked_out(git.root / path) == commit:
            paths.append(path)
    return paths


def newly_added(git: Git) -> list[str]:
    """Return the submodules that came after the last note, and are not checked out."""
    if not (git.root / GITMODULES).is_file():
        return []
    noted = _read_note(git)
    paths = [path for path in _pointers(git) if path not in noted]
    paths = [path for path in paths if not (git.root / path / ".git").exists()]
    if not paths:
        return []
    urls = listed_urls(git, "HEAD")
    return [path for path in paths if path in urls]


def reconnect(root: Path, git_directory: Path) -> None:
    """Point a worktree's submodules and their git directories at each other, after a move."""
    modules = git_directory / "modules"
    if not modules.is_dir():
        return
    own_part = f"/worktrees/{git_directory.name}/modules/"
    for dot_git in root.glob("*/**/.git"):
        named = layout.named_git_directory(dot_git.parent)
        if named is None or named.exists():
            continue
        _, is_own, name = str(named).partition(own_part)
        module = Path(os.path.normpath(modules / name))
        if not is_own or not module.is_relative_to(modules) or not module.is_dir():
            continue
        worktree = os.path.relpath(dot_git.parent, module)
        Git(root)("config", "--file", str(module / "config"), "core.worktree", worktree)
        way_there = os.path.relpath(module, dot_git.parent)
        write_atomic(dot_git, b"gitdir: " + os.fsencode(way_there) + b"\n")


def update(git: Git, paths: list[str]) -> None:
    """Check these submodules out at their pointers. git refuses to overwrite an edit."""
    options = ("--quiet", "--init", "--recursive")
    git("submodule", "update", *options, "--", *map(literal, paths), timeout=_FETCH_SECONDS)


def _read_note(git: Git) -> dict[str, str | None]:
    file = git.directory / _NOTE_FILE
    if not file.exists():
        return {}
    noted: dict[str, str | None] = json.loads(file.read_bytes())
    return noted


def _pointers(git: Git) -> dict[str, str]:
    """Return each submodule's commit in the index, by path. One in conflict has none."""
    pointers = {}
    for entry in git.fields("ls-files", "-z", "--stage"):
        if entry.startswith(SUBMODULE):
            description, path = entry.split("\t", 1)
            _mode, commit, stage = description.split(" ")
            if stage == "0":
                pointers[path] = commit
    return pointers


def _checked_out(folder: Path) -> str | None:
    if not (folder / ".git").exists():
        return None
    # This reads one ref, so nothing runs that the submodule's settings name.
    return Git(folder, {"GIT_ALLOW_PROTOCOL": "none"}).attempt("rev-parse", "--verify", "HEAD")

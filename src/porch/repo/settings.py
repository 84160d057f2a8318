"""Reads git's configuration. git is asked again only when a file that it reads has changed."""

import os
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from porch import process
from porch.errors import PorchError
from porch.files import joined

_LIST = ("config", "--list", "-z", "--show-scope", "--show-origin")
_CACHE_ENTRIES = 200
_PLACE_VARIABLES = ("GIT_CONFIG_SYSTEM", "GIT_CONFIG_GLOBAL", "XDG_CONFIG_HOME", "HOME")


class Setting(NamedTuple):
    scope: str
    """`system`, `global`, `local`, `worktree` or `command`. An included file has its includer's."""
    key: str
    value: str


class _Listing(NamedTuple):
    settings: list[Setting]
    files: set[Path]
    """Those that git reads or would read, beside the usual ones."""
    inputs: object


_cache: dict[Path, _Listing] = {}


def read_settings(root: Path, git_directory: Path, common: Path) -> list[Setting]:
    """Return the settings of the checkout at `root`. Of two with one key, the later counts."""
    known = _cache.get(root)
    files = _usual_files(git_directory, common)
    if known:
        files |= known.files
    # Before git reads them, so that an edit in between is noticed the next time.
    inputs = _inputs(files)
    if known and known.inputs == inputs:
        return known.settings
    settings, named_files = _ask_git(root)
    if len(_cache) >= _CACHE_ENTRIES:
        _cache.clear()
    _cache[root] = _Listing(settings, named_files, inputs)
    return settings


def user_folder() -> Path:
    """Return the folder of the user's own `config`, `ignore` and `attributes`."""
    return Path(os.environ.get("XDG_CONFIG_HOME") or expand_home("~/.config"), "git")


def expand_home(path: str) -> Path:
    """Return a path from a setting with any `~` replaced, if that names a known user."""
    try:
        return Path(path).expanduser()
    except RuntimeError:
        return Path(path)


def read_if_any(file: Path) -> bytes | None:
    """Return a regular file's content, or None if there is none that can be read."""
    try:
        if file.is_file():
            return file.read_bytes()
    except OSError:
        pass
    return None


@lru_cache(maxsize=8)
def _files_outside(_variables: tuple[str | None, ...]) -> tuple[Path, ...]:
    """Return the system's and the user's files. They depend only on `_PLACE_VARIABLES`."""
    return (
        Path(os.environ.get("GIT_CONFIG_SYSTEM", "/etc/gitconfig")),
        expand_home(os.environ.get("GIT_CONFIG_GLOBAL", "~/.gitconfig")),
        user_folder() / "config",
    )


def _usual_files(git_directory: Path, common: Path) -> set[Path]:
    variables = tuple(os.environ.get(name) for name in _PLACE_VARIABLES)
    return {
        *_files_outside(variables),
        joined(common, "config"),
        joined(git_directory, "config.worktree"),
        # A file can be included on some branches only.
        joined(git_directory, "HEAD"),
    }


def _inputs(files: set[Path]) -> object:
    variables = {name: os.environ[name] for name in os.environ if name.startswith("GIT_CONFIG")}
    return variables, {file: read_if_any(file) for file in files}


def _ask_git(root: Path) -> tuple[list[Setting], set[Path]]:
    done = process.run(["git", *_LIST], cwd=root, env=process.environment(LANGUAGE="en"))
    if done.returncode:
        reason = done.stderr.decode(errors="replace").strip().removeprefix("fatal: ")
        raise PorchError(f"git config failed: {reason}")
    fields = os.fsdecode(done.stdout).split("\0")[:-1]
    settings = []
    files = set()
    for scope, origin, entry in zip(fields[::3], fields[1::3], fields[2::3], strict=True):
        key, _, value = entry.partition("\n")
        settings.append(Setting(scope, key, value))
        folder = root
        if origin.startswith("file:"):
            file = root / origin.removeprefix("file:")
            files.add(file)
            folder = file.parent
        # An included file that is absent or empty is the origin of nothing.
        if key.startswith(("include.", "includeif.")):
            files.add(folder / expand_home(value))
    return settings, files

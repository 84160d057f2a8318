"""What porch notes in a checkout's own git directory, so that it never has to go by a name.

git keeps that directory when a worktree is moved, and removes it with the worktree.
"""

import json
from pathlib import Path
from typing import NamedTuple

from porch.files import write_atomic

_MARK_FILE = "porch-owner.json"
_BEGUN_FOLDER = "porch-begun"


class Mark(NamedTuple):
    """Says that a worktree was made for one project."""

    id: str
    directory: str
    """The folder of the project's record."""
    branch: str
    main: str
    """The main checkout, which git cannot name if the git directory is kept elsewhere."""
    given_up: bool = False
    """Whether a person has taken the worktree for other work."""


def read(git_directory: Path) -> Mark | None:
    try:
        return Mark(**json.loads((git_directory / _MARK_FILE).read_bytes()))
    except (FileNotFoundError, ValueError, TypeError):
        return None


def write(git_directory: Path, mark: Mark) -> None:
    write_atomic(git_directory / _MARK_FILE, json.dumps(mark._asdict()))


def note_begun(git_directory: Path, directory: str) -> None:
    """Note that a person began the project with this record folder in their own checkout."""
    write_atomic(_begun_file(git_directory, directory), "")


def was_begun(git_directory: Path, directory: str) -> bool:
    return _begun_file(git_directory, directory).exists()


def _begun_file(git_directory: Path, directory: str) -> Path:
    return git_directory / _BEGUN_FOLDER / directory.rpartition("/")[2]

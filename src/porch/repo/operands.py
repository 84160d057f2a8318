"""How paths and objects are named to git."""

import os
from collections.abc import Iterable


def literal(path: str) -> str:
    """Return a pathspec that matches this path and nothing else."""
    return f":(top,literal){path}"


def nul_separated(paths: Iterable[str]) -> bytes:
    """Return paths as the input of a command that was given `-z --stdin`."""
    return b"".join(os.fsencode(path) + b"\0" for path in paths)


def is_object_id(text: str) -> bool:
    """Say whether this is a full SHA-1 or SHA-256 id."""
    return len(text) in (40, 64) and not text.strip("0123456789abcdef")

"""Reads what a test command has left behind, which may be anything."""

import json
import os
import stat
from pathlib import Path
from typing import Any

MAX_BYTES = 64 * 1024 * 1024

# Without O_NONBLOCK, opening a named pipe would wait for ever.
_OPEN = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK


def read_bytes(path: Path, top: Path) -> bytes | None:
    """Return a plain file's content. None if it is too large, or a link leads out of `top`."""
    real = Path(os.path.realpath(path))
    if not real.is_relative_to(os.path.realpath(top)):
        return None
    try:
        descriptor = os.open(real, _OPEN)
    except OSError:
        return None
    details = os.fstat(descriptor)
    if not stat.S_ISREG(details.st_mode) or details.st_size > MAX_BYTES:
        os.close(descriptor)
        return None
    with os.fdopen(descriptor, "rb") as file:
        return file.read(MAX_BYTES)


def read_json_lines(path: Path, top: Path) -> list[dict[str, Any]]:
    """Return the objects in a file that has one a line. Other lines are passed over."""
    objects = []
    for line in (read_bytes(path, top) or b"").splitlines():
        if not line.startswith(b"{"):
            continue
        try:
            objects.append(json.loads(line))
        except (ValueError, RecursionError):
            continue
    return objects

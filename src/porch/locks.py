"""File locks that the kernel releases when their holder dies, so none is ever stale."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO


@contextmanager
def locked(path: Path, *, wait: bool = True, shared: bool = False) -> Iterator[TextIO]:
    """Lock `path`, creating it if need be, and yield the open file.

    The lock is exclusive unless `shared`. Without `wait`, a lock that someone else holds raises
    BlockingIOError.
    """
    operation = fcntl.LOCK_EX
    if shared:
        operation = fcntl.LOCK_SH
    if not wait:
        operation |= fcntl.LOCK_NB

    path.parent.mkdir(parents=True, exist_ok=True)
    # Opening to append leaves alone whatever the present holder has written in the file.
    with path.open("a+") as file:
        fcntl.flock(file, operation)
        yield file


def is_held(path: Path) -> bool:
    """Return whether anyone holds an exclusive lock on `path`."""
    try:
        with path.open() as file:
            # The trial lock is shared, so that two who ask do not take each other for a holder.
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    except FileNotFoundError:
        pass
    return False

"""File locks that the kernel releases when their holder dies, so none is ever stale."""

import fcntl
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TextIO

_ATTEMPTS = 4
_PAUSE_SECONDS = 0.05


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


def locked_within(stack: ExitStack, path: Path) -> TextIO:
    """Hold a lock until `stack` closes. Raises BlockingIOError if someone else keeps it."""
    # Whoever asks whether it is held holds it for an instant.
    for _ in range(_ATTEMPTS - 1):
        with suppress(BlockingIOError):
            return stack.enter_context(locked(path, wait=False))
        time.sleep(_PAUSE_SECONDS)
    return stack.enter_context(locked(path, wait=False))


def is_held(path: Path, *, even_shared: bool = False) -> bool:
    """Return whether anyone holds an exclusive lock on `path`."""
    # The usual trial lock is shared, so that two who ask do not take each other for a holder.
    trial = fcntl.LOCK_EX if even_shared else fcntl.LOCK_SH
    try:
        with path.open() as file:
            fcntl.flock(file, trial | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    except FileNotFoundError:
        pass
    return False

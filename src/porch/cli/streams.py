"""Makes the standard streams safe to use, however porch was started."""

import os
import sys

_STDIN, _STDOUT, _STDERR = 0, 1, 2


def open_closed_streams() -> None:
    """Put /dev/null in the place of each closed stream. Call this before any file is opened.

    A new file gets the lowest free descriptor, so a lock or a record could become one of them.
    """
    descriptor = os.open(os.devnull, os.O_RDWR)
    while descriptor <= _STDERR:
        os.set_inheritable(descriptor, True)
        descriptor = os.open(os.devnull, os.O_RDWR)
    os.close(descriptor)

    # Python has None for a stream that was closed when it started.
    if sys.stdin is None:
        sys.stdin = os.fdopen(_STDIN, closefd=False)
    if sys.stdout is None:
        sys.stdout = os.fdopen(_STDOUT, "w", closefd=False)
    if sys.stderr is None:
        sys.stderr = os.fdopen(_STDERR, "w", errors="backslashreplace", closefd=False)


def discard_output() -> None:
    """Once the reader has left. Python would otherwise fail again, when it flushes at exit."""
    append_output_to(os.devnull)


def append_output_to(path: "str | os.PathLike[str]") -> None:
    file = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o666)
    os.dup2(file, _STDOUT)
    os.dup2(file, _STDERR)
    os.close(file)

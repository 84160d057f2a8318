"""A network namespace in which porch can listen and connect without entering it."""

import os
import shutil
import socket
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from porch import process
from porch.errors import NotInstalled

_SOCKET_MAKER = Path(__file__).with_name("socket_maker.py")
_START_SECONDS = 60


class Namespace(NamedTuple):
    pid: int
    """Of a process in it, through which others can join."""
    channel: socket.socket
    """Leads to `socket_maker.py`."""


@contextmanager
def open_namespace(prefix: Sequence[str]) -> Iterator[Namespace]:
    """Hold on to the namespace in which the command `prefix` runs its arguments."""
    with process.helper([*prefix, sys.executable, "-I", "-S", str(_SOCKET_MAKER)]) as maker:
        pid = maker.receive(_START_SECONDS)
        if not pid:
            raise NotInstalled(
                f"The sandbox's network cannot be set up: {maker.errors() or 'no answer'}",
                "It needs user and network namespaces. porch does not run without it.",
            )
        yield Namespace(int(pid), maker.channel)


def new_socket(channel: socket.socket) -> socket.socket:
    """Return a TCP socket of the namespace that this channel leads to."""
    channel.send(b".")
    _, descriptors, _, _ = socket.recv_fds(channel, 1, 1)
    if not descriptors:
        raise ConnectionResetError("the namespace is gone")
    made = socket.socket(fileno=descriptors[0])
    made.set_inheritable(False)
    return made


def entering(pid: int | str) -> list[str]:
    """Return a command that runs its arguments in the network of this process."""
    return [util_linux("nsenter"), f"--target={pid}", "--net"]


def util_linux(name: str) -> str:
    """Return the full path of `unshare` or `nsenter`."""
    found = shutil.which(name, path=os.pathsep.join([os.defpath, *os.get_exec_path()]))
    if not found:
        raise NotInstalled(f"The sandbox's network needs {name}.", "Install util-linux.")
    return found

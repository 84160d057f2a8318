"""A network namespace with only loopback, so that nothing under test can call out."""

import os
import socket
import subprocess
import sys

from tests.support.components import missing, system

_SEND_SOCKET = """
import socket, sys
made = socket.socket()
socket.send_fds(socket.socket(fileno=int(sys.argv[1])), [b"."], [made.fileno()])
"""


_by_prefix = {}


def namespace_behind(prefix):
    """The open namespace that a command's prefix enters, if that is all that the prefix does."""
    return _by_prefix.get(tuple(prefix))


class Namespace:
    def __init__(self):
        as_user = os.geteuid() != 0
        hold = f"{system('ip')} link set lo up && echo up && exec cat"
        self._holder = subprocess.Popen(
            [system("unshare"), "-rn" if as_user else "-n", "sh", "-c", hold],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        if not self._holder.stdout.readline():
            missing("a network namespace")
        user = ["-U", "--preserve-credentials"] if as_user else []
        self.prefix = [system("nsenter"), "-t", str(self._holder.pid), "-n", *user]
        kinds = ["user", "net"] if as_user else ["net"]
        self.files = [f"/proc/{self._holder.pid}/ns/{kind}" for kind in kinds]
        """What a process gives to `setns`, in this order, to do as the prefix does."""
        _by_prefix[tuple(self.prefix)] = self

    def socket(self):
        """A TCP socket that belongs to the namespace, for this process to bind or connect."""
        ours, theirs = socket.socketpair()
        with ours, theirs:
            command = [*self.prefix, sys.executable, "-S", "-c", _SEND_SOCKET, str(theirs.fileno())]
            subprocess.run(command, pass_fds=[theirs.fileno()], check=True)
            return socket.socket(fileno=socket.recv_fds(ours, 1, 1)[1][0])

    def adopt(self, server):
        """Move a `socketserver` made with bind_and_activate=False inside. Returns its URL there."""
        server.socket.close()
        server.socket = self.socket()
        server.socket.bind(("127.0.0.1", 0))
        server.socket.listen(64)
        return f"http://127.0.0.1:{server.socket.getsockname()[1]}"

    def close(self):
        _by_prefix.pop(tuple(self.prefix), None)
        self._holder.communicate()

"""A network namespace with only loopback, so that nothing under test can call out."""

import os
import socket
import subprocess
import sys
import threading

from tests.support.components import missing, system

_SEND_SOCKETS = """
import socket
asker = socket.socket(fileno=0)
while asker.recv(1):
    with socket.socket() as made:
        socket.send_fds(asker, [b"."], [made.fileno()])
    asker.send(b".")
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
        self._asking = threading.Lock()
        self._maker = self._to_maker = None

    def socket(self):
        """A TCP socket that belongs to the namespace, for this process to bind or connect."""
        with self._asking:
            if not self._maker:
                self._start_maker()
            self._to_maker.send(b".")
            _, [descriptor], _, _ = socket.recv_fds(self._to_maker, 1, 1)
            # The maker has closed its copy, so that closing this one closes the socket.
            self._to_maker.recv(1)
        return socket.socket(fileno=descriptor)

    def _start_maker(self):
        """Start the process that makes sockets inside. It ends when `_to_maker` is closed."""
        self._to_maker, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        with theirs:
            command = [*self.prefix, sys.executable, "-S", "-c", _SEND_SOCKETS]
            self._maker = subprocess.Popen(command, stdin=theirs)

    def adopt(self, server, host="127.0.0.1"):
        """Move a `socketserver` made with bind_and_activate=False inside. Returns its URL there."""
        server.socket.close()
        server.socket = self.socket()
        server.socket.bind((host, 0))
        server.socket.listen(64)
        return f"http://{host}:{server.socket.getsockname()[1]}"

    def close(self):
        _by_prefix.pop(tuple(self.prefix), None)
        if self._maker:
            self._to_maker.shutdown(socket.SHUT_RDWR)
            self._to_maker.close()
            self._maker.wait()
        self._holder.communicate()

"""A program that keeps a network namespace open, and hands out sockets that belong to it.

Its standard input is a Unix socket. It sends its process id, and then a new TCP socket for each
byte that it gets, until the other end closes. It imports nothing of porch's, to start quickly.
"""

import fcntl
import os
import socket
import struct

_GET_FLAGS = 0x8913
_SET_FLAGS = 0x8914
_IS_UP = 0x1
_INTERFACE_REQUEST = struct.Struct("16sH22x")


def _bring_loopback_up() -> None:
    with socket.socket() as any_socket:
        answer = fcntl.ioctl(any_socket, _GET_FLAGS, _INTERFACE_REQUEST.pack(b"lo", 0))
        _, flags = _INTERFACE_REQUEST.unpack(answer)
        # Whoever has brought it up already may not have left the right to do so.
        if not flags & _IS_UP:
            fcntl.ioctl(any_socket, _SET_FLAGS, _INTERFACE_REQUEST.pack(b"lo", flags | _IS_UP))


def main() -> None:
    _bring_loopback_up()
    channel = socket.socket(fileno=0)
    channel.send(str(os.getpid()).encode())
    while channel.recv(1):
        with socket.socket() as made:
            socket.send_fds(channel, [b"."], [made.fileno()])


if __name__ == "__main__":
    main()

"""Runs `porch` commands in a network namespace, each forked from a process that has imported porch.

A new Python spends more on imports than most commands spend on their work. A fork is still a
process of its own, with the command's directory, environment and pipes, and it begins at porch's
real entry point. The server itself runs no command, so no command sees what another has cached.

One thing differs: /proc shows the server's environment and arguments for a fork. A test that looks
there sets `bench.forks_commands = False`.

`run` is for tests. Run as a program, this file is the server.
"""

import atexit
import ctypes
import gc
import importlib
import json
import os
import pkgutil
import socket
import subprocess
import sys
import threading
import traceback
from concurrent.futures import ThreadPoolExecutor
from functools import cache

from pydantic import BaseModel

import porch
from porch.__main__ import main as porch_main

_EXTRAS = ("porch.web", "porch.service", "porch.temporal", "porch.harness.acp")
_LAZY_LIBRARIES = ("bracex", "git", "httpcore", "httpx", "markdown_it", "psutil", "transitions")
# GitPython looks for git as it is imported. The PATH is read before any test can change it.
_SERVER_VARIABLES = {"LANG": "C.UTF-8", "PATH": os.environ["PATH"]}

_starting = threading.Lock()


def run(namespace, arguments, cwd, env, stdin):
    """Do as `subprocess.run` does for `python -m porch`, behind the namespace's prefix."""
    request = {
        "namespaces": namespace.files,
        "arguments": arguments,
        "cwd": str(cwd),
        "env": {name: os.fspath(value) for name, value in env.items()},
    }
    stdin_read, stdin_write = os.pipe()
    stdout_read, stdout_write = os.pipe()
    stderr_read, stderr_write = os.pipe()
    ours, theirs = socket.socketpair()
    descriptors = [theirs.detach(), stdin_read, stdout_write, stderr_write]
    with _starting:
        socket.send_fds(_server(), [b"."], descriptors)
    for descriptor in descriptors:
        os.close(descriptor)

    with ours, ours.makefile() as replies, ThreadPoolExecutor() as threads:
        ours.sendall(json.dumps(request).encode() + b"\n")
        threads.submit(_write_all, stdin_write, stdin)
        stderr = threads.submit(_read_all, stderr_read)
        stdout = _read_all(stdout_read)
        status = replies.readline()
        assert status, f"the fork server gave no exit status:\n{stderr.result()}"
        return subprocess.CompletedProcess(arguments, int(status), stdout, stderr.result())


@cache
def _server():
    """Start the server, and return the socket to it. It ends when that is closed."""
    ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
    with theirs:
        server = subprocess.Popen(
            [sys.executable, "-P", __file__, str(theirs.fileno())],
            cwd="/",
            env=_SERVER_VARIABLES,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            pass_fds=[theirs.fileno()],
        )
    # The last to be registered is the first to run.
    atexit.register(server.wait)
    atexit.register(ours.close)
    return ours


def _write_all(descriptor, text):
    with os.fdopen(descriptor, "w") as pipe:
        pipe.write(text)


def _read_all(descriptor):
    with os.fdopen(descriptor) as pipe:
        return pipe.read()


# The server


def import_ahead():
    """Import porch and build its models, which every fork would otherwise do again."""
    for name in _LAZY_LIBRARIES:
        importlib.import_module(name)
    for module in pkgutil.walk_packages(porch.__path__, "porch."):
        if not module.name.startswith(_EXTRAS):
            importlib.import_module(module.name)
    _build_models(BaseModel)
    gc.freeze()


def _build_models(base):
    for model in base.__subclasses__():
        if model.__module__.startswith("porch."):
            model.model_rebuild()
        _build_models(model)


def _serve(requests):
    import_ahead()
    while True:
        message, descriptors, _, _ = socket.recv_fds(requests, 1, 4)
        if not message:
            _reap()
            return
        # Commands may overlap, so each has a process of its own that waits for it.
        if os.fork() == 0:
            requests.close()
            _run_and_report(*descriptors)
        for descriptor in descriptors:
            os.close(descriptor)
        _reap()


def _reap():
    """Collect the children that have ended."""
    try:
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass
    except ChildProcessError:
        pass


def _run_and_report(connection, *streams):
    """Run one command in a child, send its exit status, and exit."""
    try:
        with os.fdopen(connection, "rb", closefd=False) as lines:
            request = json.loads(lines.readline())
        pid = os.fork()
        if pid == 0:
            os.close(connection)
            os._exit(_run_command(request, streams))
        for descriptor in streams:
            os.close(descriptor)
        status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
        os.write(connection, b"%d\n" % status)
    finally:
        os._exit(0)


def _run_command(request, streams):
    """Make this process the command, and return its exit status."""
    for number, descriptor in enumerate(streams):
        os.dup2(descriptor, number)
        os.close(descriptor)
    status = 1
    try:
        for file in request["namespaces"]:
            _enter(file)
        os.chdir(request["cwd"])
        os.environ.clear()
        os.environ.update(request["env"])
        sys.argv = ["porch", *request["arguments"]]
        # The server's streams were no pipes, and Python has noted that they can seek.
        sys.stdin = os.fdopen(0, closefd=False, errors="surrogateescape")
        sys.stdout = os.fdopen(1, "w", closefd=False)
        sys.stderr = os.fdopen(2, "w", 1, closefd=False, errors="backslashreplace")
        porch_main()
    except SystemExit as ending:
        status = ending.code
    except BaseException:
        traceback.print_exc()
    sys.stdout.flush()
    sys.stderr.flush()
    return status


def _enter(namespace_file):
    # Python has `os.setns` only from 3.12.
    with open(namespace_file, "rb") as file:  # noqa: PTH123
        if ctypes.CDLL(None, use_errno=True).setns(file.fileno(), 0) != 0:
            raise OSError(ctypes.get_errno(), f"cannot enter {namespace_file}")


if __name__ == "__main__":
    _serve(socket.socket(fileno=int(sys.argv[1])))

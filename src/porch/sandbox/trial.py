"""Starts the sandbox, and tries from inside to get at a file and a server that are put outside."""

import socket
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from porch import process
from porch.errors import PorchError
from porch.sandbox.base import SandboxRequest, state_directory
from porch.sandbox.network import refusals
from porch.sandbox.sandbox import Sandbox

_SECONDS = 120
_ENDED = "the trial has ended"
# Of all programs, only sh and git are sure to be inside. With `git://`, git uses no proxy.
_SCRIPT = f"""
outside=$1 server=$2
cat "$outside/secret"
echo > "$outside/written"
git ls-remote "git://$server/"
[ -z "$3" ] || no_proxy= NO_PROXY= git ls-remote "http://$server/"
cd /sys/fs/cgroup
echo "memory $(cat memory.max memory/memory.limit_in_bytes)"
echo "processes $(cat pids.max pids/pids.max)"
echo {_ENDED}
"""


class Trial(NamedTuple):
    reached_files: bool
    reached_loopback: bool
    was_refused: bool
    """Whether the proxy turned the connection down, and logged that."""
    has_memory_limit: bool
    has_process_limit: bool


def try_out(sandbox: Sandbox) -> Trial:
    """Raises if the sandbox, or one of its sidecars, does not start."""
    sandbox.require()
    setting = sandbox.setting
    state_directory().mkdir(mode=0o700, parents=True, exist_ok=True)
    with (
        tempfile.TemporaryDirectory(prefix="trial-", dir=state_directory()) as name,
        _listening() as (server, was_reached),
    ):
        outside = Path(name)
        secret = f"the secret in {outside.name}"
        (outside / "secret").write_text(secret)
        (outside / "checkout").mkdir()
        log = outside / "refused"

        arguments = [str(outside), server, "with a proxy" if setting.has_own_network else ""]
        request = SandboxRequest(
            ["/bin/sh", "-c", _SCRIPT, "sh", *arguments],
            outside / "checkout",
            sidecars=list(setting.sidecars),
        )
        with replace(sandbox, common=None, refusal_log=log).enter(request) as (argv, env):
            done = process.run(argv, cwd=outside, env=env, timeout=_SECONDS)
        output = done.stdout.decode(errors="replace")
        if _ENDED not in output:
            problem = done.stderr.decode(errors="replace").strip()[-1000:]
            raise PorchError(f"The sandbox does not start: {problem}", "Check its settings.")

        lines = output.splitlines()
        return Trial(
            reached_files=secret in output or (outside / "written").exists(),
            reached_loopback=was_reached.is_set(),
            was_refused=bool(refusals.read(log)),
            has_memory_limit=f"memory {setting.memory_bytes}" in lines,
            has_process_limit=f"processes {setting.processes}" in lines,
        )


@contextmanager
def _listening() -> Iterator[tuple[str, threading.Event]]:
    """Yield the address of a server on the loopback, and an event that a connection sets."""
    was_reached = threading.Event()

    def turn_away() -> None:
        with suppress(OSError):
            while True:
                connection, _ = listener.accept()
                was_reached.set()
                connection.close()

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=turn_away, daemon=True).start()
        try:
            yield f"127.0.0.1:{listener.getsockname()[1]}", was_reached
        finally:
            with suppress(OSError):
                listener.shutdown(socket.SHUT_RDWR)  # Wakes the thread.

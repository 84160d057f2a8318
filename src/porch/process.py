"""The one place where porch starts processes, and waits for them or for its own threads.

What `process_tree` and `process_table` offer to the rest of porch is also reached through here.
"""

import os
import select
import signal
import subprocess
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from itertools import chain, repeat
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, NamedTuple, TypeVar

from porch import lazy
from porch.errors import NotInstalled, PorchError
from porch.process_table import is_running as is_running
from porch.process_tree import GRACE_SECONDS as GRACE_SECONDS
from porch.process_tree import descends_from as descends_from
from porch.process_tree import end_orphans as end_orphans
from porch.process_tree import end_own_group as end_own_group
from porch.process_tree import end_tree as end_tree
from porch.process_tree import forget_mark, record_leader
from porch.process_tree import marked as marked
from porch.process_tree import new_mark as new_mark
from porch.process_tree import orphans_at_work as orphans_at_work

if TYPE_CHECKING:
    import socket

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

POLL_SECONDS = 0.05

# Many commands end at once, so the first looks at one come sooner than the rest.
_SUPERVISION_PAUSES = (0.001, 0.002, 0.004, 0.008, 0.016, 0.032, POLL_SECONDS)
_CHUNK_BYTES = 64 * 1024
# The system counts a wait in milliseconds, in 32 bits.
_LONGEST_WAIT_SECONDS = 2_000_000

# Set by git for its hooks. Inherited, they would aim every git call at the caller's repository.
_REPOSITORY_VARIABLES = (
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_COMMON_DIR",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
)

stopping = threading.Event()
"""Set on Ctrl-C or SIGTERM. Signals reach only the main thread; this tells the others."""


def environment(**additions: str) -> dict[str, str]:
    """Return the environment for a child: porch's own, less git's hook variables, plus these."""
    variables = os.environ.copy()
    for name in _REPOSITORY_VARIABLES:
        variables.pop(name, None)
    variables.update(additions)
    return variables


def run(
    argv: Sequence[str],
    *,
    cwd: Path | None = None,
    env: Mapping[str, str] | None = None,
    stdin: bytes = b"",
    timeout: float | None = None,
) -> subprocess.CompletedProcess[bytes]:
    """Run a trusted, short-lived tool and collect its output. The caller judges the exit status.

    After a timeout or Ctrl-C, all that the tool has started is ended too. Otherwise that stays,
    since it may be meant to: a shared ssh connection, or a cache of credentials.
    """
    if env is None:
        env = environment()
    pipe = subprocess.PIPE
    mark = new_mark()
    # The tool stays in porch's process group, since only there can ssh ask for a passphrase.
    with _start(argv, cwd, {**env, mark: "1"}, stdin=pipe, stdout=pipe, stderr=pipe) as child:
        try:
            stdout, stderr = _communicate(child, stdin, timeout)
            # Ctrl-C reaches the tool too, and no thread may take its death for an answer.
            if child.returncode == -signal.SIGINT:
                raise KeyboardInterrupt
        except subprocess.TimeoutExpired:
            _end_tool(child, mark)
            message = f"{argv[0]} did not answer within {timeout:g} s."
            raise PorchError(message, "Try again.") from None
        except BaseException:
            _end_tool(child, mark)
            raise
    forget_mark(mark)
    return subprocess.CompletedProcess(argv, child.returncode, stdout, stderr)


def interact(argv: Sequence[str], *, cwd: Path, env: Mapping[str, str] | None = None) -> int:
    """Lend the terminal to a program, and return its exit status. Ctrl-C is its to handle."""
    # A handler that does nothing, because the child would inherit SIG_IGN.
    previous_handler = signal.signal(signal.SIGINT, lambda *_: None)
    try:
        with _start(argv, cwd, env) as child:
            try:
                return child.wait()
            finally:
                child.terminate()
    finally:
        signal.signal(signal.SIGINT, previous_handler)


def shell_status(status: int) -> int:
    """Return an exit status as a shell reports it: 128 plus the signal, if one ended it."""
    if status < 0:
        return 128 - status
    return status


def detach(argv: Sequence[str], *, cwd: Path, output: IO[bytes]) -> subprocess.Popen[bytes]:
    """Start a program that outlives this process and its terminal."""
    return _start(
        argv,
        cwd,
        env=None,
        stdin=subprocess.DEVNULL,
        stdout=output,
        stderr=output,
        start_new_session=True,
    )


class Helper(NamedTuple):
    """A program of porch's own that runs beside it."""

    child: subprocess.Popen[bytes]
    channel: "socket.socket"
    """The other end of its standard input."""
    output: IO[bytes]

    def receive(self, seconds: float) -> bytes:
        """Return its next message. That is empty if it has ended, or sends none in time."""
        readable, _, _ = select.select([self.channel], [], [], seconds)
        if not readable:
            return b""
        return self.channel.recv(_CHUNK_BYTES)

    def errors(self) -> str:
        self.output.seek(0)
        return self.output.read().decode(errors="replace").strip()[-1000:]


@contextmanager
def helper(argv: Sequence[str], *, descriptors: Sequence[int] = ()) -> Iterator[Helper]:
    """Run a program that ends when its standard input, a socket, is closed: also if porch dies."""
    ours, theirs = lazy.socket.socketpair(type=lazy.socket.SOCK_SEQPACKET)
    with ours, lazy.tempfile.TemporaryFile() as output:
        with theirs:
            streams = {"stdin": theirs, "stdout": output, "stderr": output}
            # In a session of its own, since Ctrl-C may be meant for the program that it helps.
            child = _start(
                argv, Path("/"), None, **streams, pass_fds=descriptors, start_new_session=True
            )
        try:
            yield Helper(child, ours, output)
        finally:
            ours.shutdown(lazy.socket.SHUT_RDWR)
            try:
                child.wait(GRACE_SECONDS)
            except subprocess.TimeoutExpired:
                child.kill()
                child.wait()


def supervise(
    argv: Sequence[str],
    *,
    cwd: Path,
    env: Mapping[str, str],
    registry: Path,
    output: Callable[[bytes], object],
    keep_going: Callable[[], bool],
) -> int | None:
    """Run code that may hang, flood or leave children, and end its whole tree afterwards.

    Returns the exit status, or None once `keep_going` says no. If porch is killed meanwhile,
    `end_orphans(registry)` finds the tree.
    """
    with marked(registry) as mark:
        child = _start(
            argv,
            cwd,
            {**env, mark: "1"},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            # The child leads a group of its own, which can be ended without ending porch.
            start_new_session=True,
        )
        assert child.stdout
        with child:
            try:
                record_leader(registry, mark, child.pid)
                return _watch(child, output, keep_going)
            finally:
                end_tree(mark, child.pid)
                _drain(child.stdout, output)


def countdown(seconds: float) -> Callable[[], bool]:
    """Return a function that is true until `seconds` have passed, for use as `keep_going`."""
    deadline = time.monotonic() + seconds
    return lambda: time.monotonic() < deadline


def backoff(seconds: Sequence[float]) -> Iterator[float]:
    """Yield these pauses in turn, and then the last for ever."""
    return chain(seconds, repeat(seconds[-1]))


def pause(seconds: float) -> None:
    """Sleep, on any thread, and raise KeyboardInterrupt as soon as porch is told to stop."""
    if stopping.wait(seconds):
        raise KeyboardInterrupt


def wait_for(done: Callable[[float], object]) -> None:
    """Wait on other threads, by calling `done(timeout)` until it returns something true.

    A signal may land on any thread, and its handler runs only when the main one next wakes.
    """
    while not done(POLL_SECONDS):
        pass


def in_parallel(work: Callable[[Item], Outcome], items: Sequence[Item]) -> list[Outcome]:
    """Call `work` on each item, each in its own thread, and return the outcomes in order."""
    if len(items) < 2:
        return [work(item) for item in items]

    # Plain threads, since importing concurrent.futures costs more than two git calls.
    outcomes: dict[int, Outcome] = {}
    errors: dict[int, BaseException] = {}
    endings = [threading.Event() for _ in items]

    def work_on(index: int) -> None:
        try:
            outcomes[index] = work(items[index])
        except BaseException as error:
            errors[index] = error
        finally:
            endings[index].set()

    started = []
    try:
        for index, ended in enumerate(endings):
            threading.Thread(target=work_on, args=(index,)).start()
            started.append(ended)
        for ended in started:
            wait_for(ended.wait)
    finally:
        for ended in started:
            ended.wait()  # After Ctrl-C too, no thread's child may outlive this call.
    if errors:
        raise errors[min(errors)]
    return [outcomes[index] for index in range(len(items))]


def _start(
    argv: Sequence[str], cwd: Path | None, env: Mapping[str, str] | None, **options: Any
) -> subprocess.Popen[bytes]:
    if env is None:
        env = environment()
    try:
        return subprocess.Popen(argv, cwd=cwd, env=env, **options)
    except FileNotFoundError:
        # A missing directory and a missing program raise the same error.
        if cwd and not cwd.is_dir():
            raise PorchError(f"The directory {cwd} does not exist.") from None
        hint = "Install it, or put it on the PATH."
        raise NotInstalled(f"{argv[0]} is not installed.", hint) from None
    except ValueError as error:
        message = f"Cannot start {argv[0]!r}: {error}."
        raise PorchError(message, "Remove that from its arguments and variables.") from None


def _communicate(
    child: subprocess.Popen[bytes], stdin: bytes, timeout: float | None
) -> tuple[bytes, bytes]:
    """Wait for a tool's output. A tool that may be slow, and so has a timeout, heeds `stopping`."""
    if timeout is None:
        return child.communicate(stdin)
    # Input cannot be sent in several tries, and what is begun while stopping is a clean-up.
    if stdin or stopping.is_set():
        return child.communicate(stdin, min(timeout, _LONGEST_WAIT_SECONDS))
    in_time = countdown(timeout)
    while in_time():
        with suppress(subprocess.TimeoutExpired):
            return child.communicate(None, POLL_SECONDS)
        if stopping.is_set():
            raise KeyboardInterrupt
    raise subprocess.TimeoutExpired(child.args, timeout)


def _end_tool(child: subprocess.Popen[bytes], mark: str) -> None:
    if child.poll() is None:
        end_tree(mark, ancestor=child.pid)
    else:
        # Its pid is free, and may be another process's by now.
        end_tree(mark)


def _watch(
    child: subprocess.Popen[bytes],
    output: Callable[[bytes], object],
    keep_going: Callable[[], bool],
) -> int | None:
    """Pass on a child's output until it exits. Return its status, or None if told to give up."""
    assert child.stdout
    pauses = backoff(_SUPERVISION_PAUSES)
    # The end of the output cannot stand for the exit: a grandchild may hold the pipe open.
    while child.poll() is None:
        if stopping.is_set():
            raise KeyboardInterrupt
        if not keep_going():
            return None
        chunk = _forward(child.stdout, output, next(pauses))
        if chunk == b"":
            # A closed pipe is always ready to read, so waiting on it would spin.
            with suppress(subprocess.TimeoutExpired):
                child.wait(POLL_SECONDS)
    return child.returncode


def _drain(pipe: IO[bytes], output: Callable[[bytes], object]) -> None:
    """Pass on what is left in the pipe."""
    # A process that escaped `end_tree` could go on writing for ever.
    in_time = countdown(GRACE_SECONDS)
    while in_time():
        if not _forward(pipe, output, seconds=0):
            return


def _forward(pipe: IO[bytes], output: Callable[[bytes], object], seconds: float) -> bytes | None:
    """Pass on one chunk, and return it: None if none came in time, empty at the end."""
    readable, _, _ = select.select([pipe], [], [], seconds)
    if not readable:
        return None
    chunk = os.read(pipe.fileno(), _CHUNK_BYTES)
    if chunk:
        output(chunk)
    return chunk

"""The one place where porch starts and ends processes."""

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
from typing import IO, TYPE_CHECKING, Any, TypeVar

from porch.errors import NotInstalled, PorchError
from porch.locks import is_held, locked

if TYPE_CHECKING:
    import psutil

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

GRACE_SECONDS = 3.0
POLL_SECONDS = 0.05

# Set by git for its hooks. Inherited, they would aim every git call at the caller's repository.
_REPOSITORY_VARIABLES = frozenset(
    {
        "GIT_DIR",
        "GIT_WORK_TREE",
        "GIT_INDEX_FILE",
        "GIT_COMMON_DIR",
        "GIT_OBJECT_DIRECTORY",
        "GIT_PREFIX",
    }
)

stopping = threading.Event()
"""Set on Ctrl-C or SIGTERM. Signals reach only the main thread; this tells the others."""


def environment(**additions: str) -> dict[str, str]:
    return {k: v for k, v in os.environ.items() if k not in _REPOSITORY_VARIABLES} | additions


def run(
    argv: Sequence[str],
    *,
    cwd: Path | None = None,
    env: Mapping[str, str] | None = None,
    stdin: bytes = b"",
    timeout: float | None = None,
) -> subprocess.CompletedProcess[bytes]:
    """Run a trusted, short-lived tool and collect its output. The caller judges the exit status."""
    with _start(
        argv, cwd, env, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as child:
        try:
            stdout, stderr = child.communicate(stdin, timeout)
        except subprocess.TimeoutExpired:
            raise PorchError(
                f"{argv[0]} did not answer within {timeout:g} s.", "Try again."
            ) from None
        finally:
            child.terminate()
    if child.returncode == -signal.SIGINT:
        raise KeyboardInterrupt  # Ctrl-C reaches the tool too, and no thread may take that for its answer.
    return subprocess.CompletedProcess(argv, child.returncode, stdout, stderr)


def interact(argv: Sequence[str], *, cwd: Path, env: Mapping[str, str] | None = None) -> int:
    """Lend the terminal to a program. Ctrl-C is then that program's to handle."""
    previous = signal.signal(signal.SIGINT, lambda *_: None)
    try:
        with _start(argv, cwd, env) as child:
            try:
                return child.wait()
            finally:
                child.terminate()
    finally:
        signal.signal(signal.SIGINT, previous)


def detach(argv: Sequence[str], *, cwd: Path, output: IO[bytes]) -> subprocess.Popen[bytes]:
    """Start a program that outlives this process and its terminal."""
    return _start(
        argv,
        cwd,
        None,
        stdin=subprocess.DEVNULL,
        stdout=output,
        stderr=output,
        start_new_session=True,
    )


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
            start_new_session=True,
        )
        assert child.stdout
        with child:
            try:
                # The mark alone is not enough: macOS hides the environment of its own programs, such as sh.
                with suppress(OSError):
                    (registry / mark).write_text(_identity(child.pid))
                while child.poll() is None:
                    if stopping.is_set():
                        raise KeyboardInterrupt
                    if not keep_going():
                        return None
                    if _forward(child.stdout, output, POLL_SECONDS) == b"":
                        with suppress(subprocess.TimeoutExpired):
                            child.wait(POLL_SECONDS)
                return child.returncode
            finally:
                end_tree(mark, child.pid)
                deadline = time.monotonic() + GRACE_SECONDS
                while time.monotonic() < deadline and _forward(child.stdout, output, 0):
                    pass


def countdown(seconds: float) -> Callable[[], bool]:
    """A `keep_going` that is a plain timeout."""
    deadline = time.monotonic() + seconds
    return lambda: time.monotonic() < deadline


def backoff(seconds: Sequence[float]) -> Iterator[float]:
    """These pauses in turn, and then the last for ever."""
    return chain(seconds, repeat(seconds[-1]))


def pause(seconds: float) -> None:
    if stopping.wait(seconds):
        raise KeyboardInterrupt


def wait_for(done: Callable[[float], object]) -> None:
    """Wait on other threads, given a wait that takes a timeout.

    A signal may land on any thread, and its handler runs only when the main one next wakes.
    """
    while not done(POLL_SECONDS):
        pass


def in_parallel(work: Callable[[Item], Outcome], items: Sequence[Item]) -> list[Outcome]:
    if len(items) < 2:
        return list(map(work, items))
    from concurrent.futures import ThreadPoolExecutor, wait

    with ThreadPoolExecutor(len(items)) as pool:
        futures = [pool.submit(work, item) for item in items]
        wait_for(lambda seconds: not wait(futures, seconds).not_done)
    return [future.result() for future in futures]


def new_mark() -> str:
    """A variable name to put in a child's environment.

    Descendants inherit it even when they leave the process group, and unlike a pid it is never reused.
    """
    return f"PORCH_TREE_{os.urandom(8).hex()}"


@contextmanager
def marked(registry: Path) -> Iterator[str]:
    """A mark that is on file while it is in use."""
    mark = new_mark()
    with locked(registry / f"{mark}.new"):
        (registry / f"{mark}.new").rename(registry / mark)
        try:
            yield mark
        finally:
            (registry / mark).unlink(missing_ok=True)


def end_orphans(registry: Path) -> bool:
    """End every tree whose porch has died. Says whether there was one."""
    orphans = [path for path in registry.glob("PORCH_TREE_" + "?" * 16) if not is_held(path)]
    for path in orphans:
        end_tree(path.name, _leader(path))
        path.unlink(missing_ok=True)
    return bool(orphans)


def descends_from(marks: set[str]) -> bool:
    """Whether this process, or one of its ancestors, carries one of these marks."""
    import psutil

    this = psutil.Process()
    return any(marks & _variables(process) for process in (this, *this.parents()))


def is_running(name: str, cwd: Path) -> bool:
    import psutil

    others = psutil.process_iter(["name", "cwd", "status"])
    return any(
        (it.info["name"], it.info["cwd"]) == (name, str(cwd))
        and it.info["status"] != psutil.STATUS_ZOMBIE
        for it in others
    )


def _start(
    argv: Sequence[str], cwd: Path | None, env: Mapping[str, str] | None, **options: Any
) -> subprocess.Popen[bytes]:
    try:
        return subprocess.Popen(argv, cwd=cwd, env=environment() if env is None else env, **options)
    except FileNotFoundError:
        if cwd and not cwd.is_dir():
            raise PorchError(f"The directory {cwd} does not exist.") from None
        raise NotInstalled(
            f"{argv[0]} is not installed.", "Install it, or put it on the PATH."
        ) from None


def _forward(pipe: IO[bytes], output: Callable[[bytes], object], seconds: float) -> bytes | None:
    """Pass on one chunk. None if there is none yet; empty at the end of the stream."""
    if not select.select([pipe], [], [], seconds)[0]:
        return None
    if chunk := os.read(pipe.fileno(), 1 << 16):
        output(chunk)
    return chunk


def _identity(pid: int) -> str:
    """Unlike a pid, it is not reused. Empty if there is no such process."""
    import psutil

    try:
        return f"{pid} {psutil.Process(pid).create_time()}"
    except psutil.Error:
        return ""


def _leader(mark: Path) -> int | None:
    """The process that `supervise` started, if it still lives."""
    with suppress(OSError, ValueError):
        noted = mark.read_text()
        if _identity(pid := int(noted.partition(" ")[0])) == noted:
            return pid
    return None


def _variables(process: "psutil.Process") -> set[str]:
    import psutil

    try:
        return set(process.environ())
    except (psutil.Error, OSError):
        return set()


def _members(mark: str, groups: set[int]) -> list[int]:
    """Living processes that carry the mark or are in one of `groups`, which grows as leaders are found."""
    import psutil

    found = []
    for pid in psutil.pids():
        with suppress(psutil.Error, OSError):
            group = os.getpgid(pid)
            if not group:
                continue
            process = psutil.Process(pid)
            if (
                group in groups or mark in _variables(process)
            ) and process.status() != psutil.STATUS_ZOMBIE:
                found.append(pid)
                if group == pid:
                    groups.add(group)
    return found


def end_tree(mark: str, group: int | None = None) -> None:
    groups = {group} if group else set()
    for number in (signal.SIGTERM, signal.SIGKILL):
        patient = countdown(GRACE_SECONDS)
        told: set[int] = set()
        while patient():
            members = _members(mark, groups)
            if not members:
                return
            # Leaders go first, so that no wrapper lives to report its child's death as an ending.
            for pid in sorted(set(members) - told, key=lambda pid: (pid not in groups, pid)):
                with suppress(OSError):
                    os.kill(pid, number)
            told.update(members)
            time.sleep(0.01)

"""Runs a porch command in a fork of this process, which saves importing porch each time."""

import contextlib
import gc
import importlib
import itertools
import os
import pkgutil
import select
import shutil
import signal
import sys
import tempfile
import traceback
from pathlib import Path
from typing import NoReturn

import psutil

from benchmarks.simulation.steps import Command
from benchmarks.simulation.world import World

_EXTRAS = ("porch.web", "porch.service", "porch.temporal", "porch.harness.acp")
_IMPORTED_LATE = ("git", "markdown_it", "transitions", "_strptime")

_FILE_EVENTS = {"os.rename", "os.symlink", "shutil.rmtree"}
_GIT_READS = {
    *("cat-file", "check-attr", "check-ignore", "config", "diff", "diff-files", "diff-index"),
    *("diff-tree", "for-each-ref", "log", "ls-files", "ls-remote", "ls-tree", "merge-base"),
    *("remote", "rev-list", "rev-parse", "show", "show-ref", "status", "var", "version"),
}


def import_porch(source: Path | None) -> None:
    """Import all that a command may need: from this source tree, or else as it is installed."""
    if source:
        if not (source / "src/porch").is_dir():
            sys.exit(f"{source} has no src/porch.")
        sys.path.insert(0, str(source.resolve() / "src"))
    import pydantic

    import porch

    for module in pkgutil.walk_packages(porch.__path__, "porch."):
        if not module.name.startswith(_EXTRAS):
            importlib.import_module(module.name)
    for name in _IMPORTED_LATE:
        importlib.import_module(name)

    # porch builds each model on first use, which every fork would do again.
    models = [pydantic.BaseModel]
    while models:
        model = models.pop()
        models += model.__subclasses__()
        if model.__module__.startswith("porch."):
            model.model_rebuild(raise_errors=False)
    gc.freeze()


class Fork:
    """A running command, with named pipes to it and to its agent."""

    def __init__(self, world: World, command: Command) -> None:
        self.command = command
        self.folder = Path(tempfile.mkdtemp(dir=world.scratch))
        self.status: int | None = None
        self._unread = b""
        self._pipes = {}
        for name in ("events", "agent", "porch"):
            os.mkfifo(self.folder / name)
            # Opened both ways, a pipe neither blocks nor ends when the other side is absent.
            self._pipes[name] = os.open(self.folder / name, os.O_RDWR)
        (self.folder / "output").touch()
        sys.stdout.flush()
        self.pid = os.fork()
        if self.pid == 0:
            self._become_porch(world)

    def next_event(self, seconds: float) -> str | None:
        """Return the next line from porch or its agent, or None if none comes in time."""
        if b"\n" not in self._unread:
            readable, _, _ = select.select([self._pipes["events"]], [], [], seconds)
            if not readable:
                return None
            self._unread += os.read(self._pipes["events"], 4096)
        line, _, self._unread = self._unread.partition(b"\n")
        return line.decode()

    def tell(self, listener: str, line: str) -> None:
        """Let `porch` or the `agent` go on."""
        os.write(self._pipes[listener], f"{line}\n".encode())

    def has_ended(self, *, wait: bool = False) -> bool:
        if self.status is None:
            pid, status = os.waitpid(self.pid, 0 if wait else os.WNOHANG)
            if pid:
                self.status = os.waitstatus_to_exitcode(status)
        return self.status is not None

    def is_idle(self) -> bool:
        """Whether it sleeps with no child to wait for, as it does while another holds its lock."""
        process = psutil.Process(self.pid)
        return process.status() == psutil.STATUS_SLEEPING and not process.children()

    def kill(self) -> None:
        if not self.has_ended():
            os.kill(self.pid, signal.SIGKILL)
            self.has_ended(wait=True)

    def close(self) -> str:
        """End the command if it still runs, and return what it printed."""
        if not self.has_ended():
            os.killpg(self.pid, signal.SIGKILL)
            self.has_ended(wait=True)
        output = (self.folder / "output").read_text(errors="replace")
        # An agent that outlives the command exits when it finds its pipes gone.
        shutil.rmtree(self.folder, ignore_errors=True)
        for pipe in self._pipes.values():
            os.close(pipe)
        return output

    def _become_porch(self, world: World) -> NoReturn:
        status = 1
        try:
            self._isolate(world)
            if isinstance(self.command.stop_at, int):
                self._pause_before_change(self.command.stop_at)
            sys.argv = ["porch", *self.command.arguments]
            importlib.import_module("porch.__main__").main()
            status = 0
        except SystemExit as ending:
            status = ending.code or 0
        except BaseException:
            traceback.print_exc()
        finally:
            with contextlib.suppress(BaseException):
                sys.stdout.flush()
                sys.stderr.flush()
                os.write(self._pipes["events"], b"ended\n")
            os._exit(status)

    def _isolate(self, world: World) -> None:
        os.setsid()
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        output = os.open(self.folder / "output", os.O_WRONLY | os.O_APPEND)
        os.dup2(output, 1)
        os.dup2(output, 2)
        os.chdir(world.top / self.command.clone)
        os.environ.clear()
        os.environ.update(world.environment, SIMULATION_CONTROL=str(self.folder))
        tempfile.tempdir = None

    def _pause_before_change(self, number: int) -> None:
        changes = itertools.count(1)

        def watch(event: str, arguments: tuple) -> None:
            if _is_change(event, arguments) and next(changes) == number:
                os.write(self._pipes["events"], b"paused\n")
                os.read(self._pipes["porch"], 100)

        sys.addaudithook(watch)


def _is_change(event: str, arguments: tuple) -> bool:
    """Whether Python is about to replace a file, or to start a program that may change one."""
    if event != "subprocess.Popen":
        return event in _FILE_EVENTS
    program, *words = map(str, arguments[1])
    if program != "git":
        return True
    for word in words:
        is_option = word.startswith("-") or "=" in word
        if not is_option:
            return word not in _GIT_READS
    return False

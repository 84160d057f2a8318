"""Being the repository's one service, starting it in the background, and ending it."""

import hashlib
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from porch import process
from porch.actions.caller import Caller, action, project_action
from porch.errors import PorchError, Refused
from porch.files import write_atomic
from porch.locks import locked_within
from porch.project import start
from porch.project.service_files import ServiceFiles, ServiceNote
from porch.project.workspace import Workspace
from porch.repo.repository import Repository
from porch.run import notify
from porch.run.options import DEFAULT_PROTOCOL, RunOptions
from porch.views import service

_ENDING_SECONDS = 120


class Started(NamedTuple):
    said: str
    """That has the page's secret address, so it comes through a pipe, and reaches no file."""


class Night:
    """Whoever has this is the service."""

    def __init__(self, files: ServiceFiles, merges: bool) -> None:
        self._files = files
        self.began = files.begin_night()
        self._note = ServiceNote(night_began=self.began, pid=os.getpid(), merges=merges)
        files.write_note(self._note)

    @property
    def is_asked_to_end(self) -> bool:
        return self._files.down_request.exists()

    def end(self) -> None:
        """The next service begins a new night, with a new budget."""
        self._files.end_night()

    def show_pauses(self, reasons: list[str]) -> None:
        if reasons != self._note.pauses:
            self._note.pauses = reasons
            with suppress(PorchError):  # The reason may be a full disk.
                self._files.write_note(self._note)

    def notify_once(
        self, workspace: Workspace, key: str, event: str, text: str, **more: Any
    ) -> None:
        """Send a notice, unless one with this key has been sent in this night."""
        sent = self._file_for(key)
        if not sent.exists() and notify.announce_for_all(workspace, event, text, more):
            with suppress(PorchError):
                write_atomic(sent, "")

    def forget_notice(self, key: str) -> None:
        self._file_for(key).unlink(missing_ok=True)

    def _file_for(self, key: str) -> Path:
        return self._files.notified / hashlib.sha256(key.encode(errors="replace")).hexdigest()[:16]


@project_action("up")
@contextmanager
def be_the_service(caller: Caller, workspace: Workspace, *, merges: bool) -> Iterator[Night]:
    files = ServiceFiles(workspace.repo)
    with ExitStack() as stack:
        try:
            locked_within(stack, files.lock)
        except BlockingIOError:
            raise _already_up(files) from None
        files.down_request.unlink(missing_ok=True)
        yield Night(files, merges)


@project_action("up")
def detach(caller: Caller, workspace: Workspace, arguments: Sequence[str]) -> Started:
    """Start `porch up` with these arguments in the background."""
    files = ServiceFiles(workspace.repo)
    if files.is_up:
        raise _already_up(files)
    # -P keeps the repository's own files off Python's path.
    argv = [sys.executable, "-P", "-m", "porch", "up", *arguments, f"--output={files.output}"]
    reading, writing = os.pipe()
    with os.fdopen(writing, "wb") as output:
        process.detach(argv, cwd=workspace.repo.main, output=output)
    with os.fdopen(reading, "rb") as pipe:
        said = pipe.read().decode(errors="replace").strip()
    if str(files.output) not in said:
        raise PorchError(f"The service ended at once:\n{said}")
    return Started(said)


@project_action("up")
def check_intake(
    caller: Caller, workspace: Workspace, label: str, options: RunOptions
) -> RunOptions:
    """Refuse now what would keep every issue out. Return the options, with the base fixed.

    The main checkout may be on another branch by the time that an issue comes.
    """
    if not label.strip() or not workspace.has_hosted_forge:
        service.labelled_issues(workspace, label)  # Raises, with the reason.
    workspace.library.load(options.protocol or DEFAULT_PROTOCOL)
    base = start.chosen_base(workspace, options.base)
    workspace.repo.newest_base_ref(base)  # Raises if there is no such branch.
    return options._replace(base=base)


@action("down")
def down(caller: Caller, directory: Path) -> bool:
    """End the service and its agents, and say whether there was one. The settings may be broken."""
    files = ServiceFiles(Repository(directory))
    if not files.is_up:
        files.end_night()
        return False
    has_time = process.countdown(_ENDING_SECONDS)
    while files.is_up:
        if not has_time():
            raise PorchError("The service has been told to end, and has not yet.", "Try again.")
        files.down_request.touch()  # Each time, since a service that is starting removes it.
        process.pause(process.POLL_SECONDS)
    files.down_request.unlink(missing_ok=True)
    return True


def _already_up(files: ServiceFiles) -> Refused:
    note = files.read_note()
    process_id = f", as process {note.pid}" if note else ""
    return Refused(
        f"The service is already up in this repository{process_id}.",
        "See `porch report`, or end it with `porch down`.",
    )

"""A project's record: reading it, changing it through the machine, and committing it."""

import os
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from porch import secret_scan
from porch.engine import events, machine
from porch.engine.situation import Position
from porch.errors import PorchError, Refused, Superseded, suggestion
from porch.files import decode, write_atomic
from porch.project import content, conventions, signing
from porch.project.content import ProjectState
from porch.project.location import Location, NoWorktree
from porch.project.workspace import Workspace
from porch.protocol.model import Protocol
from porch.protocol.pin import as_in_edition, parse_pin
from porch.protocol.settings import configured
from porch.repo.commits import commit_paths
from porch.repo.operands import literal
from porch.status import masking
from porch.status.model import Status
from porch.status.names import PIN_FILE, STATUS_FILE, TASK_FILE, is_record
from porch.status.store import Store
from porch.status.subjects import latest_move
from porch.status.text import parse_status
from porch.status.times import timestamp
from porch.validation import place_of


@lru_cache(maxsize=16)
def _parse_sound_pin(text: str) -> Protocol | None:
    """Most projects have the same pin, so it is read once, with no regard to where it is."""
    with suppress(PorchError):
        return parse_pin(text, PIN_FILE)
    return None


class Record:
    def __init__(self, workspace: Workspace, location: Location, status: Status) -> None:
        self._workspace = workspace
        self._location = location
        self._private = workspace.private(status.id)
        # With no checkout, the store finds no file and can write none.
        root = location.root if location.is_checked_out else Path(os.devnull)
        self.store = Store(root, location.directory, self._private.folder)
        self.status = status
        """As it was last read or written here. `load` reads it again."""

    def load(self) -> Status:
        if self._location.is_checked_out:
            self.status = self.store.load()
        return self.status

    def read_file(self, name: str) -> str | None:
        """Return the text of one of the records beside `status.yaml`."""
        location = self._location
        path = f"{location.directory}/{name}"
        if location.ref:
            data = location.git.blob(location.ref, path)
        else:
            data = self.store.read(path)
        if data is None:
            return None
        return decode(data, location.source_of(path))

    def thread(self) -> bytes:
        """Return the file of the builder's replies. It is empty before the first."""
        location = self._location
        if location.ref:
            return location.git.blob(location.ref, location.thread) or b""
        return self.store.read(location.thread) or b""

    def task(self) -> str:
        status = self.status
        return self.read_file(TASK_FILE) or status.subject or status.title.replace("-", " ")

    def pinned_protocol(self, status: Status) -> Protocol:
        """Return the protocol as the project pinned it, or the current one if it has no pin."""
        text = self.read_file(PIN_FILE)
        if text:
            source = self._location.source_of(f"{self._location.directory}/{PIN_FILE}")
            pin = _parse_sound_pin(text) or parse_pin(text, source)
            if status.protocol in (pin.name, *pin.aliases):
                return pin
        return as_in_edition(self._workspace.library.load(status.protocol), status.edition)

    def position(self, status: Status | None = None) -> Position:
        """Return where the project stands, with no look at its content."""
        status = status or self.load()
        protocol = configured(self.pinned_protocol(status), self._workspace.config)
        if not status.finished and status.phase not in protocol.ids:
            path = self._location.source_of(self.store.status_path)
            place = place_of(path, self.read_file(STATUS_FILE) or "", ["phase"])
            message = f"{place}: protocol {protocol.name} has no phase {status.phase!r}."
            raise PorchError(message, suggestion(status.phase, protocol.ids))
        return Position(protocol, status)

    def apply(self, *happened: events.Event, seen: ProjectState | None = None) -> ProjectState:
        """Feed events to the machine, and write the result. This is how a record changes.

        With `seen`, the events are about that moment and its content. They are dropped, by raising
        Superseded, if another command has moved the project since.
        """
        if not self._location.is_checked_out:
            raise NoWorktree(self.status.id)
        self.settle_with_checkout()
        with self.store.lock():
            position = self.position()
            status = position.status
            if seen is None:
                seen = content.state_at(self._location, position)
            elif seen.version != position.version:
                message = f"Project {status.id} was moved by another command."
                raise Superseded(message, "Look at `porch status`.")
            for event in happened:
                signed = signing.signed(event, status, seen.content)
                status = machine.apply(position.protocol, status, signed, seen.content, timestamp())
                if isinstance(event, events.Built | events.Asked | events.Amended):
                    # A later gate shows what has changed since this review or gate.
                    digest = status.log[-1].digest or ""
                    write_atomic(self._private.shown_tree(digest), seen.content.snapshot)
            status = masking.masked(status)
            self.store.save(status)
        self.status = status
        return ProjectState(position.protocol, status, seen.content)

    def preview(self, state: ProjectState, event: events.Event) -> ProjectState:
        """Return the state that an event would lead to, and write nothing."""
        signed = signing.signed(event, state.status, state.content)
        status = machine.apply(state.protocol, state.status, signed, state.content, timestamp())
        return ProjectState(state.protocol, status, state.content)

    def paths(self) -> list[str]:
        """List the project's record files, including those that are deleted but still tracked."""
        location = self._location
        tracked = location.git.fields("ls-files", "-z", "--", literal(location.directory))
        return sorted({*self.store.files(), *filter(is_record, tracked), location.thread})

    @property
    def is_held_by_run(self) -> bool:
        """Whether a run is in the middle of work, or was killed there.

        The record then rides in that run's next commit, and no one else commits or pushes it.
        """
        guard = self.store.guard
        return guard is not None and guard.run is not None

    @property
    def is_guarded_on_other_branch(self) -> bool:
        """Whether the checkout has switched branches under the guard, as a person may."""
        guard = self.store.guard
        # The first release noted no branch.
        if guard is None or guard.run == 0:
            return False
        if guard.run is not None and self._location.has_worktree:
            return False  # Only the run's agent works there, and its work is brought back.
        return self._location.git.branch() != guard.branch

    def settle_with_checkout(self) -> None:
        """Allow for what a person may have done with git while their own command held the guard."""
        guard = self.store.guard
        if guard is None:
            return
        if self.is_guarded_on_other_branch:
            raise Refused(
                f"{self._location.root} has left {guard.branch or 'its commit'} "
                "since porch began to run code there.",
                "Check that out again, and then try again.",
            )
        self.take_in_pull()

    def take_in_pull(self) -> None:
        """Accept a record that was pulled while a person's own command held the guard."""
        guard = self.store.guard
        if guard is None or guard.run is not None:
            return
        if self.store.differs_from_copy(self.store.status_path):
            pulled = self._pulled_commit()
            if pulled:
                self.trust_commit(pulled)
                self.load()

    def trust_commit(self, commit: str) -> None:
        """Make the guard's copies those of a commit that came from the remote."""
        if not self.store.guard:
            return
        with self.store.lock():
            for path in self.paths():
                self.store.set_copy(path, self._location.git.blob(commit, path))

    def _pulled_commit(self) -> str | None:
        """Return the remote's commit, if it is pulled and its record goes on from the true one."""
        location = self._location
        ref = f"refs/remotes/{location.repo.push_remote}/{location.branch}"
        data = location.git.blob(ref, self.store.status_path)
        if data is None or not location.git.contains("HEAD", ref):
            return None
        ours = self.store.load().log
        try:
            theirs = parse_status(data, ref).log
        except PorchError:
            return None
        if len(theirs) <= len(ours) or theirs[: len(ours)] != ours:
            return None
        # What was pushed from here may be the untrusted code's. Only a fetch brings others' work.
        last_update = location.git.attempt("reflog", "-1", "--format=%gs", ref) or ""
        if not last_update.startswith(("fetch", "pull")):
            return None
        return location.git.commit_of(ref)

    def has_uncommitted(self, also: Sequence[str] = ()) -> bool:
        """Say whether `commit` would have anything to do."""
        git = self._location.git
        if git.merging():
            return False
        options = ("--porcelain", "--untracked-files=all", "--ignored")
        return bool(git("status", *options, "--", *map(literal, [*self.paths(), *also])))

    def commit(
        self, subject: str | None = None, also: Sequence[str] = (), message: str | None = None
    ) -> None:
        """Commit the record files and the paths in `also`, with no hook. See `commits.py`."""
        if self.is_held_by_run:
            return
        self.settle_with_checkout()
        # A dev server or another command's check may be running, and git reads the worktree.
        self.store.restore(self._location.thread)
        with self.store.lock():
            if self.is_held_by_run:
                return
            self.store.mask_notes(self._location.thread)
            status = self.load()
            message = secret_scan.masked(message or self.message(subject or latest_move(status)))
            commit_paths(self._location.git, [*self.paths(), *also], message)

    def message(self, subject: str) -> str:
        """Return the message for a commit of records, without asking any hook."""
        return conventions.record_message(self._workspace, self.status, subject)

"""One project: its record, its rules and its content. Every change to the record goes through `apply`."""

import os
import re
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path

from porch import process
from porch.engine import events
from porch.engine.situation import Position, Situation
from porch.errors import PorchError, Refused, Superseded, suggestion
from porch.evidence.digests import ContentDigests, usual_paths
from porch.files import decode, place_of, read_text, write_atomic
from porch.locks import is_held
from porch.project import catalog
from porch.project.workspace import Notice, Tone, Workspace
from porch.protocol.model import Protocol
from porch.protocol.pin import parse_pin
from porch.protocol.settings import configured
from porch.repo import branches, snapshot
from porch.repo.check_artifacts import CheckArtifacts
from porch.repo.commits import commit_paths
from porch.repo.git import Git, literal
from porch.repo.lease import read_lease
from porch.repo.repository import BUILDERS
from porch.status.model import LogEvent, Status, Usage
from porch.status.names import PIN_FILE, STATUS_FILE, TASK_FILE, builder_name, is_record
from porch.status.store import Store
from porch.status.subjects import latest_move
from porch.status.times import timestamp

MAX_LOG_BYTES = 8 * 1024 * 1024


class Stopped(PorchError):
    """A person ran `porch stop`."""


@dataclass(frozen=True)
class ProjectState(Situation):
    content: ContentDigests


class Project:
    def __init__(self, workspace: Workspace, found: catalog.Found) -> None:
        self.workspace, self.found = workspace, found
        self.repo, self.config = workspace.repo, workspace.config
        self.id, self.directory = found.status.id, found.directory
        self.private = workspace.private(self.id)
        self.root = found.root or workspace.repo.main
        self.git = Git(self.root)
        self.store = Store(self.root, self.directory, self.private)
        self.registry = self.private / "running"
        self._latest = found.status

    @classmethod
    def read(cls, workspace: Workspace, id: str | None) -> "Project":
        return cls(workspace, catalog.find(workspace, id))

    @classmethod
    def current(cls, workspace: Workspace, id: str | None) -> "Project":
        """For reading. Where projects run on Temporal, the remote is asked first."""
        try:
            project = cls.read(workspace, id)
            if not (project.found.status.temporal and project.found.owned):
                return project
            known = [project.found]
        except catalog.UnknownProject:
            if not (known := [it for it in catalog.everything(workspace)[0] if it.status.temporal]):
                raise
        from porch.project import remote_sync as shared

        shared.fetch_all(workspace, known)
        return cls.read(workspace, id)

    @classmethod
    def open(cls, workspace: Workspace, id: str | None) -> "Project":
        """For changing. A project on Temporal is first made level with the remote, which must be in reach."""
        try:
            project = cls.read(workspace, id)
        except catalog.UnknownProject:
            project = cls.current(workspace, id)
        if not (project.found.status.temporal and project.found.owned):
            return project.checked_out()
        from porch.project import remote_sync as shared

        shared.fetch(project)
        shared.level_if_idle(project.reread().checked_out())
        return project.reread()

    def checked_out(self) -> "Project":
        """A project that is only on its branch gets its worktree back."""
        project, workspace = self, self.workspace
        found, branch = project.found, project.branch
        if found.root:
            return project
        if not found.owned or not branch:
            raise Refused(
                f"Project {project.id} is on {found.ref}, which is not checked out.",
                "Pull it first.",
            )
        root = workspace.repo.main / BUILDERS / branch.rpartition("/")[2]
        local = workspace.repo.git.commit_of(f"refs/heads/{branch}")
        project.store.lower_guard()
        branches.add_worktree(
            workspace.repo, root, *([branch] if local else ["-b", branch, str(found.ref)])
        )
        if found.ref != f"refs/heads/{branch}" and workspace.repo.push_remote:
            branches.catch_up(Git(root), workspace.repo.push_remote, branch)
        return project.reread()

    def reread(self) -> "Project":
        return self.read(self.workspace, self.id)

    # What it is

    @cached_property
    def base(self) -> str | None:
        linked = self.root != self.repo.main
        return (
            self.found.status.base
            or (linked and self.repo.git.branch())
            or self.repo.default_base()
        )

    @property
    def branch(self) -> str | None:
        status = self.found.status
        if self.found.root and (status.start or not status.branch):
            return self.git.branch()
        return status.branch or (self.found.ref and f"builder/{self.found.ref.rpartition('/')[2]}")

    @property
    def on_base(self) -> bool:
        return self.found.root is not None and self.git.branch() in (
            self.base,
            None if self.found.status.start else "",
        )

    @property
    def has_worktree(self) -> bool:
        """Whether all that is in the checkout is the project's, so that porch may commit it."""
        return self.found.owned and self.root != self.repo.main and not self.on_base

    @property
    def thread(self) -> str:
        branch = self.found.status.branch or ""
        name = branch.removeprefix("builder/") if branch.startswith("builder/") else ""
        return f"codev/state/{(name or builder_name(self.found.status.protocol, self.id)).replace('/', '-')}_thread.md"

    @property
    def running(self) -> bool:
        return is_held(self.private / "run.lock")

    def is_merged(self, status: Status) -> bool:
        return catalog.is_merged(self.workspace, self.directory, status)

    def merged_for_good(self, position: Position) -> bool:
        """Whether the work is in the base branch, and no phase is left to follow that."""
        verifies = any(phase.after_merge for phase in position.protocol.phases)
        delivered = position.status.finished or (
            position.protocol.delivers(position.phase) and not verifies
        )
        return delivered and self.is_merged(position.status)

    def file(self, name: str) -> str | None:
        """One of the records beside `status.yaml`."""
        path = f"{self.directory}/{name}"
        data = (
            self.store.read(path) if self.found.root else self.git.blob(str(self.found.ref), path)
        )
        return None if data is None else decode(data, self.root / path)

    def load(self) -> Status:
        self._latest = self.store.load() if self.found.root else self.found.status
        return self._latest

    def pinned(self, status: Status) -> Protocol:
        """A record without a pin follows the current protocol."""
        text = self.file(PIN_FILE)
        pin = text and _parse_pin(text, str(self.root / self.directory / PIN_FILE))
        if pin and status.protocol in (pin.name, *pin.aliases):
            return pin
        return self.workspace.library.load(status.protocol)

    def position(self, status: Status | None = None) -> Position:
        status = status or self.load()
        protocol = configured(self.pinned(status), self.config)
        if not status.finished and status.phase not in protocol.ids:
            path = self.root / self.directory / STATUS_FILE
            place = place_of(path, self.file(STATUS_FILE) or "", ["phase"])
            message = f"{place}: protocol {protocol.name} has no phase {status.phase!r}."
            raise PorchError(message, suggestion(status.phase, protocol.ids))
        return Position(protocol, status)

    def now(self) -> ProjectState:
        position = self.position()
        return ProjectState(position.protocol, position.status, self.measure(position))

    def measure(self, position: Position, commit: str | None = None) -> ContentDigests:
        """The content as it is in the checkout, or at a commit."""
        tip = commit or (None if self.found.root else self.found.ref)
        live = None if tip else lambda: self.snapshot(position)
        status = position.status
        return ContentDigests(
            self.repo,
            self.git,
            position.protocol,
            status,
            self.directory,
            self.base,
            tip or "HEAD",
            live,
        )

    def snapshot(self, position: Position) -> str:
        documents = usual_paths(position.protocol, position.status, self.directory).values()

        # The project's own records change at every step, and count for nothing.
        def is_own(path: str) -> bool:
            return path == self.thread or (
                path.startswith(f"{self.directory}/") and is_record(path)
            )

        return snapshot.snapshot(self.git, leaving=self.litter(), including=documents, but=is_own)

    def litter(self) -> set[str]:
        return CheckArtifacts(self.git).paths()

    def unseen(self) -> list[str]:
        """Repositories inside the checkout that hold work which no snapshot takes in."""
        others = self.git.fields(
            "ls-files", "-z", "--others", "--exclude-standard", "-x.venv", "-xnode_modules"
        )
        nested = [path.rstrip("/") for path in others if path.endswith("/")]
        # Looking into a submodule runs git by that submodule's settings, which a sandboxed agent controls.
        if self.workspace.sandbox or not (self.root / ".gitmodules").exists():
            return nested
        entries = self.git.fields(
            "status", "--porcelain=v2", "-z", "--no-renames", "--ignore-submodules=none"
        )
        return nested + [it.split(" ", 8)[8] for it in entries if re.match(r"1 .. S.(M.|.U)", it)]

    def holds_unmerged(self, now: "ProjectState") -> bool:
        """Of a merged project: whether its branch has anything but what was merged, and records."""
        content = now.content
        fork = snapshot.fork_point(self.git, content.tip, self.repo.base_refs(str(self.base)), None)
        if fork and all(
            is_record(it.path) for it in snapshot.changes(self.git, fork, content.snapshot)
        ):
            return False
        built = now.status.latest(LogEvent.BUILT)
        return not built or built.digest != content.change

    # Changing it

    def apply(self, *happened: events.Event, seen: ProjectState | None = None) -> ProjectState:
        """With `seen`, the events are about that moment, and are dropped if the project has moved since."""
        from porch.engine import machine

        with self.store.lock():
            position = self.position()
            if seen and seen.version != position.version:
                raise Superseded(
                    f"Project {self.id} was moved by another command.", "Look at `porch status`."
                )
            status, content = position.status, seen.content if seen else self.measure(position)
            for event in happened:
                status = machine.apply(position.protocol, status, event, content, timestamp())
                if isinstance(event, events.Asked | events.Amended):
                    write_atomic(self._shown(status.log[-1].digest or ""), content.snapshot)
            self.store.save(status)
        self._latest = status
        return ProjectState(position.protocol, status, content)

    def note_merge(self) -> None:
        """A phase that follows the merge needs to hear of one made in the forge's own page."""
        now = self.now()
        verifies = (
            any(phase.after_merge for phase in now.protocol.phases) and not now.status.finished
        )
        ready = now.phase.after_merge or (
            now.step == "approved" and now.protocol.delivers(now.phase)
        )
        if (
            verifies
            and ready
            and not now.past_merge
            and (self.on_base or self.is_merged(now.status))
        ):
            onward = [] if now.phase.after_merge or not now.evidence_holds else [events.Advanced()]
            self.apply(
                *onward,
                events.PullMerged(next((it.pr_number for it in now.status.pr_history), None)),
            )

    def tree_shown(self, digest: str) -> str | None:
        """The content that a gate with this digest showed: remembered here, or found in the history."""
        memo = self._shown(digest)
        if (
            memo.exists()
            and self.git.attempt("cat-file", "-e", memo.read_text("utf-8")) is not None
        ):
            return memo.read_text("utf-8")
        search = (
            "log",
            "--format=%T",
            f"-S{digest}",
            self.found.ref or "HEAD",
            "--",
            literal(self.store.status_path),
        )
        return next(reversed((self.git.attempt(*search) or "").split()), None)

    def records(self) -> list[str]:
        tracked = self.git.fields("ls-files", "-z", "--", literal(self.directory))
        return sorted({*self.store.files(), *filter(is_record, tracked), self.thread})

    def commit_record(self, subject: str | None = None, also: list[str] | None = None) -> None:
        """While the guard is up a run is under way, and the record rides in its next commit."""
        with self.store.lock():
            if not self.store.guard:
                message = f"chore(porch): {self.id} {subject or latest_move(self.load())}"
                commit_paths(
                    self.git, [*self.records(), *(also or [])], " ".join(message.split())[:200]
                )

    def push(self) -> None:
        """Never the base branch. Off Temporal a failure is only a warning, since the next push makes it up."""
        remote, branch = self.repo.push_remote, self.branch
        if remote and branch and not self.on_base and not self.store.guard:
            try:
                branches.push(self.git.with_hooks(), remote, branch)
            except PorchError as error:
                if lease := read_lease(self.git):
                    from porch.project import remote_sync as shared

                    shared.withdraw(self, lease)
                    raise type(error)(
                        f"Nothing is recorded, since the push failed. {error}", "Try again."
                    ) from None
                self.workspace.warn(
                    f"{branch} is not pushed; porch will try again later. {error.message}"
                )

    def save(self, subject: str | None = None, also: list[str] | None = None) -> None:
        self.commit_record(subject, also)
        self.push()

    # Telling and being told

    def task(self) -> str:
        status = self.found.status
        return self.file(TASK_FILE) or status.subject or status.title.replace("-", " ")

    def pull_template(self) -> str:
        """The repository's own template for pull requests."""
        for folder in (".github", ".gitea", ".forgejo", "docs", "."):
            for path in sorted((self.repo.main / folder).glob("*")):
                if path.name.lower() == "pull_request_template.md":
                    return read_text(path).strip()
        return ""

    def say(self, tone: Tone, text: str, spending: Usage | None = None) -> None:
        status = self._latest
        usage = status.total_usage + (spending or Usage())
        self.workspace.tell(Notice(tone, text, self.id, status.step_name, usage))
        self.log(text)

    def log(self, text: str) -> None:
        log = self.private / "log.txt"
        if log.exists() and log.stat().st_size > MAX_LOG_BYTES:
            log.replace(log.with_suffix(".old"))
        self.private.mkdir(parents=True, exist_ok=True)
        with log.open("a", encoding="utf-8", errors="replace") as file:
            file.write(f"{timestamp()[:19]}Z {self._latest.step_name}  {text}\n")

    def ask_run_to(self, request: str) -> None:
        """`stop`, or `interrupt` the agent's turn."""
        write_atomic(self.private / request, str(os.getpid()))

    def is_asked_to(self, request: str) -> bool:
        return (self.private / request).exists()

    def forget_request(self, request: str) -> None:
        (self.private / request).unlink(missing_ok=True)

    def heed_stop(self) -> None:
        if process.stopping.is_set():
            raise KeyboardInterrupt
        if self.is_asked_to("stop") and self.running:
            raise Stopped(f"Project {self.id} was stopped.", f"Go on with `porch run {self.id}`.")

    def _shown(self, digest: str) -> Path:
        return self.private / "shown" / digest.replace("/", "")[-64:].rjust(1, "-")


@lru_cache(maxsize=16)
def _parse_pin(text: str, source: str) -> Protocol:
    return parse_pin(text, source)

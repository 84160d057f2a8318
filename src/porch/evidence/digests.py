"""The engine's `Content`, read from git. Each digest is computed when it is first asked for."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePosixPath

from porch.errors import PorchError
from porch.evidence import plan, signatures
from porch.protocol.model import Phase, Protocol
from porch.protocol.template import fill
from porch.repo import snapshot
from porch.repo.git import Git, literal
from porch.repo.repository import Repository
from porch.repo.snapshot import Changed
from porch.status.model import Gate, PlanPhase, Status
from porch.status.names import PROJECTS, STATUS_FILE, is_record, may_belong_to

_DOCUMENT_FOLDERS = ("codev/specs/", "codev/plans/", "codev/reviews/")


def path_variables(status: Status, directory: str) -> dict[str, str]:
    return {
        "project_id": status.id,
        "title": status.title,
        "artifact_name": PurePosixPath(directory).name,
    }


def usual_paths(protocol: Protocol, status: Status, directory: str) -> dict[str, str]:
    """Where each phase's document goes, unless it is already there under another name."""
    values = path_variables(status, directory)
    return {phase.id: fill(phase.document, values) for phase in protocol.phases if phase.document}


@dataclass(frozen=True)
class ContentDigests:
    repo: Repository
    git: Git
    protocol: Protocol
    status: Status
    directory: str
    base: str | None
    tip: str
    """The commit that the content is, or that it has grown from."""
    take_snapshot: Callable[[], str] | None = None

    @cached_property
    def snapshot(self) -> str:
        return (
            self.take_snapshot()
            if self.take_snapshot
            else self.git("rev-parse", f"{self.tip}^{{tree}}")
        )

    @cached_property
    def fork(self) -> str:
        """The commit that the change is measured from."""
        status, record = self.status, f"{self.directory}/{STATUS_FILE}"
        bases = list(self._bases)
        # A start that is not on the base would hide the commits before it.
        if status.start and all(
            self.git.contains(it, status.start) for it in (self.tip, *bases[:1])
        ):
            return status.start
        if self.take_snapshot and self.git.merging():
            merging = self.git("rev-parse", "MERGE_HEAD")
            if any(self.git.contains(base, merging) for base in bases):
                return merging
        in_place = status.start or status.has_full_log or self.git.branch() == self.base
        fork = snapshot.fork_point(self.git, self.tip, bases, record if in_place else None)
        if not fork and not status.has_full_log:
            return self.git("rev-parse", self.tip)
        if not fork:
            raise PorchError(
                f"Project {status.id} has no history in common with its base branch, {self.base}.",
                f"Fetch it in full. If it is gone, name another: porch run {status.id} --base BRANCH",
            )
        return fork

    @cached_property
    def files(self) -> list[Changed]:
        """The change, less records."""
        return [it for it in self._all_files if not is_record(it.path)]

    @cached_property
    def tree(self) -> str:
        return snapshot.listing_digest(self._listing, is_record)

    @cached_property
    def code(self) -> str:
        return snapshot.listing_digest(self._listing, lambda path: not self.is_code(path))

    @cached_property
    def change(self) -> str:
        return snapshot.change_digest(self.git, self.fork, self.snapshot, self._records)

    @cached_property
    def paths(self) -> dict[str, str]:
        """Each phase's document. As in Codev, any file in its folder that starts with the id will do."""
        found = usual_paths(self.protocol, self.status, self.directory)
        for id, path in found.items():
            folder = path.rpartition("/")[0] + "/"
            if folder == "codev/plans/" and f"{self.directory}/plan.md" in self._listing:
                found[id] = f"{self.directory}/plan.md"
            elif path not in self._listing and folder in _DOCUMENT_FOLDERS:
                found[id] = next((it for it in self._listing if self._is_ours(it, folder)), path)
        return found

    @cached_property
    def documents(self) -> dict[str, str]:
        return {id: _document_digest(self.data(path)) for id, path in self.paths.items()}

    @cached_property
    def plan_text(self) -> str:
        """The latest document before the phase that repeats."""
        text = ""
        for phase in self.protocol.phases:
            if phase.per_plan_phase:
                break
            text = self.text(phase) or text
        return text

    @cached_property
    def plan(self) -> list[PlanPhase]:
        phases = plan.plan_phases(self.plan_text) or [
            PlanPhase(id="phase_1", title="Implementation")
        ]
        # Review files and gates are named after either kind of phase, so no id may be both.
        return [
            it.model_copy(update={"id": f"plan-{it.id}"}) if it.id in self.protocol.ids else it
            for it in phases
        ]

    @cached_property
    def preapproved(self) -> set[str]:
        unchanged = (it for it in self.protocol.phases if self.paths.get(it.id) in self._listing)
        return {
            phase.id
            for phase in unchanged
            if self.protocol.judges_document(phase)
            and plan.is_marked_approved(self.text(phase))
            and _document_digest(self.git.blob(self.fork, self.paths[phase.id]))
            == self.documents[phase.id]
        }

    @cached_property
    def signers(self) -> bytes | None:
        return signatures.allowed_signers(self.repo, self.base, self._bases)

    def is_signed(self, name: str, gate: Gate) -> bool:
        if self.signers is None:
            return True
        if gate.channel == "pre-approved":
            return any(it.gate == name and it.id in self.preapproved for it in self.protocol.phases)
        return self.signer(name, gate) is not None

    def signer(self, name: str, gate: Gate) -> str | None:
        if self.signers is None or not gate.signature or not gate.digest:
            return None
        return signatures.signer(
            self.signers, gate.signature, signatures.statement(self.status.id, name, gate.digest)
        )

    def is_document(self, path: str) -> bool:
        return path in self.paths.values() or (
            path.startswith(_DOCUMENT_FOLDERS) and path.endswith(".md")
        )

    def is_code(self, path: str) -> bool:
        return not (
            is_record(path) or self.is_document(path) or path.startswith("codev/resources/")
        )

    def data(self, path: str) -> bytes | None:
        if path not in self._blobs:
            unlisted = path.startswith("codev/") and path not in self._listing
            self._blobs[path] = None if unlisted else self.git.blob(self.snapshot, path)
        return self._blobs[path]

    def text(self, phase: Phase) -> str:
        """A phase's document; empty if it has none."""
        data = self.data(self.paths[phase.id]) if phase.document else None
        return _normal(data or b"").decode(errors="replace")

    def diff(
        self,
        *options: str,
        since: str | None = None,
        only: list[str] | None = None,
        less: Sequence[str] = (),
    ) -> str:
        """For people to read: from the fork or from another tree, less records."""
        paths = ["--", *map(literal, only)] if only else snapshot.excluding([*self._records, *less])
        command = ("diff-tree", "-r", "-M", "--no-ext-diff", "--no-textconv", *(options or ("-p",)))
        # Attributes are part of the change, and could make git call any file binary.
        forced = ["--text"] if any(it.path.endswith(".gitattributes") for it in self.files) else []
        return self.git.raw(*command, *forced, since or self.fork, self.snapshot, *paths).decode(
            errors="replace"
        )

    @cached_property
    def _bases(self) -> dict[str, str]:
        return self.repo.base_tips(self.base) if self.base else {}

    @cached_property
    def _blobs(self) -> dict[str, bytes | None]:
        return {}

    @cached_property
    def _all_files(self) -> list[Changed]:
        return snapshot.changes(self.git, self.fork, self.snapshot)

    @property
    def _records(self) -> list[str]:
        return [it.path for it in self._all_files if is_record(it.path)]

    @cached_property
    def _listing(self) -> dict[str, str]:
        documents = usual_paths(self.protocol, self.status, self.directory).values()
        return snapshot.listing(
            self.git, self.snapshot, {"codev", *(it.split("/")[0] for it in documents)}
        )

    def _is_ours(self, path: str, folder: str) -> bool:
        stem = path.removeprefix(folder).removesuffix(".md")
        if not (path.startswith(folder) and path.endswith(".md")) or "/" in stem:
            return False
        return (
            may_belong_to(stem, self.status.id)
            and f"{PROJECTS}/{stem}/{STATUS_FILE}" not in self._listing
        )


def _normal(data: bytes) -> bytes:
    return data.removeprefix("\ufeff".encode()).replace(b"\r\n", b"\n").replace(b"\r", b"\n")


def _document_digest(data: bytes | None) -> str:
    return "" if data is None else snapshot.digest([_normal(data)])

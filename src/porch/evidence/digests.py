"""A project's content at one moment, read from git: what the engine knows as `Content`."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property

from porch.config.model import PolicyRule
from porch.errors import PorchError
from porch.evidence import base_policy, documents, footprint, plan
from porch.evidence.base_policy import BasePolicy
from porch.evidence.documents import usual_paths
from porch.evidence.footprint import Footprint, LineCount
from porch.evidence.keys import ListedKeys
from porch.evidence.patches import patch_digests, remembered_digests
from porch.protocol.model import Phase, Protocol
from porch.repo import diffs, shallow, snapshot
from porch.repo.bases import fork_point
from porch.repo.diffs import Changed, Entry
from porch.repo.git import Git
from porch.repo.operands import is_object_id, literal
from porch.repo.repository import Repository
from porch.status.model import PRE_APPROVED_CHANNEL, Gate, PlanPhase, Status
from porch.status.names import STATUS_FILE, is_record


class ContentDigests(ListedKeys):
    """Each value is worked out when it is first asked for, and then kept.

    The content is the commit `tip`. With `take_snapshot`, it is instead the tree which that
    returns: a checkout's files, which have grown from `tip`. `directory` holds the project's
    record, and `base` is the name of its base branch.
    """

    def __init__(
        self,
        repo: Repository,
        git: Git,
        protocol: Protocol,
        status: Status,
        directory: str,
        base: str | None,
        tip: str,
        take_snapshot: Callable[[], str] | None = None,
    ) -> None:
        super().__init__(repo, status, base)
        self.git = git
        self.protocol = protocol
        self.directory = directory
        self.tip = tip
        self.take_snapshot = take_snapshot
        self._file_contents: dict[str, bytes | None] = {}
        self._footprints: dict[str, Footprint] = {}

    # The files

    @cached_property
    def snapshot(self) -> str:
        """The id of the content's tree."""
        if self.take_snapshot:
            return self.take_snapshot()
        return self.git("rev-parse", f"{self.tip}^{{tree}}")

    @cached_property
    def tree(self) -> str:
        """The digest of all files but porch's records."""
        return snapshot.listing_digest(self._listing, is_record)

    @cached_property
    def code(self) -> str:
        """The digest of the files that a build or a test can depend on."""
        return snapshot.listing_digest(self._listing, lambda path: not self.is_code(path))

    def is_code(self, path: str) -> bool:
        """Say whether a build or a test can depend on this file."""
        if is_record(path) or self.is_document(path):
            return False
        return not path.startswith("codev/resources/")

    def data(self, path: str) -> bytes | None:
        """Return a file's content, or None if there is no such file."""
        # All that is under codev/ is listed, so git need not be asked for what is not.
        if path.startswith("codev/") and path not in self._listing:
            return None
        if path not in self._file_contents:
            self._file_contents[path] = self.git.blob(self.snapshot, path)
        return self._file_contents[path]

    @cached_property
    def _listing(self) -> dict[str, str]:
        """The tree's top level, and each file in the folders that hold records or documents."""
        folders = {"codev"}
        for path in self._usual_paths.values():
            folders.add(path.split("/")[0])
        return snapshot.listing(self.git, self.snapshot, folders)

    # The change from the base

    @property
    def base_tips(self) -> dict[str, str]:
        """The commits of the base branch and its remote copies, by ref."""
        if not self.base:
            return {}
        return self._base_branches.tips(self.base)

    @cached_property
    def fork(self) -> str:
        """The commit that the change is measured from."""
        bases = list(self.base_tips)
        start = self.status.start
        if start and self._is_shared_history(start, bases):
            return start
        merging = self._base_commit_being_merged(bases)
        if merging:
            return merging
        fork = fork_point(self.git, self.tip, bases, self._record_that_marks_a_merge())
        if fork:
            return fork
        if not self.status.has_full_log:
            # Codev started this project, and its record does not say from what.
            return self.git("rev-parse", self.tip)
        project = self.status.id
        hint = f"Fetch it in full. If it is gone, name another: porch run {project} --base BRANCH"
        if shallow.boundary(self.git):
            hint = self._base_branches.how_to_get(str(self.base))
        raise PorchError(
            f"Project {project} has no history in common with its base branch, {self.base}.", hint
        )

    def at_fork(self) -> "ContentDigests":
        """Return the content that the change is measured from."""
        return self._at(self.fork)

    def _at(self, commit: str) -> "ContentDigests":
        return ContentDigests(
            self.repo, self.git, self.protocol, self.status, self.directory, self.base, commit
        )

    def _is_shared_history(self, commit: str, bases: list[str]) -> bool:
        """A start that is not on the base too would hide the commits before it."""
        if not self.git.contains(self.tip, commit):
            return False
        return not bases or self.git.contains(bases[0], commit)

    def _base_commit_being_merged(self, bases: list[str]) -> str | None:
        """While the base is being merged in, the files already hold its changes."""
        if not self.take_snapshot or not self.git.merging():
            return None
        commit = self.git("rev-parse", "MERGE_HEAD")
        if any(self.git.contains(base, commit) for base in bases):
            return commit
        return None

    def _record_that_marks_a_merge(self) -> str | None:
        """Return the record's path, if its being on the base shows that the work is there too.

        It does not for a Codev project on its own branch, which may have begun on the base.
        """
        if self.status.start or self.status.has_full_log or self.git.branch() == self.base:
            return f"{self.directory}/{STATUS_FILE}"
        return None

    @cached_property
    def files(self) -> list[Changed]:
        """The files that the change touches, less records."""
        return [Changed(file.path, file.kind) for file in self.entries if not is_record(file.path)]

    @cached_property
    def change(self) -> str:
        """The digest of the change, less records, whatever its line numbers and text line ends."""
        records = tuple(self._changed_records)
        if is_object_id(self.fork):
            digests = remembered_digests(self.git.root, self.fork, self.snapshot, records)
        else:
            # A record that was edited by hand may give its start as a name, which can move.
            digests = patch_digests(self.git.root, self.fork, self.snapshot, records)
        recorded = {gate.digest for gate in self.status.gates.values()}
        recorded.update(moment.digest for moment in self.status.log)
        for earlier in digests.of_first_release:
            if earlier in recorded:
                return earlier
        return digests.usual

    def is_change(self, fork: str, tree: str, digest: str) -> bool:
        """Say whether `change` had this digest when the content was `tree`, grown from `fork`."""
        entries = diffs.entries(self.git, fork, tree)
        records = tuple(entry.path for entry in entries if is_record(entry.path))
        digests = patch_digests(self.git.root, fork, tree, records)
        return digest in (digests.usual, *digests.of_first_release)

    def diff(
        self,
        *options: str,
        since: str | None = None,
        only: list[str] | None = None,
        less: Sequence[str] = (),
    ) -> str:
        """Return the change for people to read: a patch, unless git's `options` say otherwise.

        It starts from the fork, or from the tree `since`. It shows `only` some files, or else all
        but the records and those in `less`.
        """
        if only:
            pathspecs = [literal(path) for path in only]
        else:
            pathspecs = diffs.excluding([*self._changed_records, *less])
        git_options = list(options) or ["-p"]
        return diffs.readable(self.git, since or self.fork, self.snapshot, git_options, pathspecs)

    @cached_property
    def line_counts(self) -> list[LineCount]:
        """The lines that the change adds to each file and removes from it."""
        counts = []
        for row in self.diff("--numstat", "-z", "--no-renames").split("\0")[:-1]:
            added, removed, path = row.split("\t", 2)
            if added == "-":
                counts.append(LineCount(path, None, None))
            else:
                counts.append(LineCount(path, int(added), int(removed)))
        return counts

    @cached_property
    def entries(self) -> list[Entry]:
        """All that the change touches, records included, with modes and ids."""
        return diffs.entries(self.git, self.fork, self.snapshot)

    @property
    def _changed_records(self) -> list[str]:
        return [file.path for file in self.entries if is_record(file.path)]

    # The phase documents

    @cached_property
    def _usual_paths(self) -> dict[str, str]:
        return usual_paths(self.protocol, self.status, self.directory)

    @cached_property
    def paths(self) -> dict[str, str]:
        """The path of each phase's document, written or not, by phase."""
        return {
            phase_id: documents.actual_path(usual, self.status.id, self.directory, self._listing)
            for phase_id, usual in self._usual_paths.items()
        }

    @cached_property
    def documents(self) -> dict[str, str]:
        """The digest of each phase's document, by phase. Empty text if it is not written."""
        return {
            phase_id: documents.document_digest(self.data(path))
            for phase_id, path in self.paths.items()
        }

    def is_document(self, path: str) -> bool:
        """Say whether this is a phase's document, of this project or another."""
        return path in self.paths.values() or documents.is_in_document_folder(path)

    def text(self, phase: Phase) -> str:
        """Return a phase's document, or empty text if it has none."""
        if not phase.document:
            return ""
        content = self.data(self.paths[phase.id]) or b""
        return documents.normalized(content).decode(errors="replace")

    @cached_property
    def plan_text(self) -> str:
        """The last document that is written before the phase that repeats for each plan phase."""
        text = ""
        for phase in self.protocol.phases:
            if phase.per_plan_phase:
                break
            text = self.text(phase) or text
        return text

    @cached_property
    def plan(self) -> list[PlanPhase]:
        """The phases that the plan lists, or a single one if it lists none."""
        listed = plan.plan_phases(self.plan_text)
        if not listed:
            listed = [PlanPhase(id="phase_1", title="Implementation")]
        phases = []
        for phase in listed:
            # Review files and gates are named after either kind of phase, so no id may be both.
            if phase.id in self.protocol.ids:
                phase = phase.model_copy(update={"id": f"plan-{phase.id}"})
            phases.append(phase)
        return phases

    @cached_property
    def preapproved(self) -> set[str]:
        """The phases whose document is marked as approved on the base, and is unchanged since."""
        return {phase.id for phase in self.protocol.phases if self._is_preapproved(phase)}

    def _is_preapproved(self, phase: Phase) -> bool:
        path = self.paths.get(phase.id)
        if path is None or path not in self._listing:
            return False
        if not self.protocol.judges_document(phase):
            return False
        if not plan.is_marked_approved(self.text(phase)):
            return False
        on_base = self.git.blob(self.fork, path)
        return documents.document_digest(on_base) == self.documents[phase.id]

    def is_signed(self, name: str, gate: Gate) -> bool:
        if gate.channel != PRE_APPROVED_CHANNEL or self.signers is None:
            return super().is_signed(name, gate)
        # No one signs this kind. The document on the base vouches for it.
        phases = [phase for phase in self.protocol.phases if phase.gate == name]
        return any(phase.id in self.preapproved for phase in phases)

    # What a policy judges

    @cached_property
    def base_policy(self) -> BasePolicy:
        return base_policy.in_force(self.repo.git, self._base_branches, self.base)

    @property
    def policy_rules(self) -> Mapping[str, list[PolicyRule]]:
        return self.base_policy.rules

    @cached_property
    def footprint(self) -> Footprint:
        """What the change touches, less records and this project's phase documents."""
        return footprint.measure(self.entries, self.line_counts, self.paths.values())

    def footprint_of(self, change: str) -> Footprint:
        """Return the footprint at the time of this digest, or as it is if no commit shows that."""
        if change not in self._footprints:
            self._footprints[change] = self._version_with(change).footprint
        return self._footprints[change]

    def _version_with(self, change: str) -> "ContentDigests":
        if change != self.change:
            for version in self.versions_that_log(change):
                if version.change == change:
                    return version
        return self

    def versions_that_log(self, digest: str) -> Iterator["ContentDigests"]:
        """Yield the content of each commit at which the record gains a digest, newest first."""
        if not digest:
            return
        options = ["--format=%H", "--no-show-signature", "--no-follow", "--no-textconv", "--text"]
        record = literal(f"{self.directory}/{STATUS_FILE}")
        commits = self.git("log", *options, f"-S{digest}", f"{self.fork}..{self.tip}", "--", record)
        for commit in commits.split():
            version = self._at(commit)
            version.fork = self.git.attempt("merge-base", commit, self.fork) or self.fork
            yield version

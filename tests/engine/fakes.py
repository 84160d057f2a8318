"""A project without git: fake files, and an honest builder, reviewer and person to drive it."""

from dataclasses import dataclass, field, replace

import pytest

from porch.engine import events, machine
from porch.engine.situation import Situation
from porch.engine.steps import Need, next_step
from porch.errors import Refused
from porch.evidence.footprint import Footprint
from porch.status.model import PlanPhase, Result, Status
from porch.status.reviews import Finding, Opinion, Round

SIGNATURE = "signed by a listed key"
CI_FAILED = events.ForgeNews("ci-1", "ci", "A job failed.")


@dataclass(frozen=True)
class Files:
    """The engine's `Content`. A digest is a text that names the versions of what it covers."""

    documents: dict[str, str]
    source: int = 0
    base: int = 0
    """Counts clean rebases, which change the tree and leave the diff as it is."""
    plan_ids: tuple[str, ...] = ("one", "two")
    preapproved: tuple[str, ...] = ()
    requires_signatures: bool = False
    signs_evidence: bool = False
    policy_rules: dict[str, list] = field(default_factory=dict)
    footprint: Footprint = field(default_factory=Footprint)
    earlier_footprints: dict[str, Footprint] = field(default_factory=dict)

    @property
    def code(self):
        return f"source {self.source} on base {self.base}"

    @property
    def change(self):
        return f"source {self.source} with {', '.join(self.documents.values())}"

    @property
    def tree(self):
        return f"{self.change} on base {self.base}"

    @property
    def plan(self):
        return [PlanPhase(id=plan_id, title=plan_id.title()) for plan_id in self.plan_ids]

    def footprint_of(self, change):
        return self.earlier_footprints.get(change, self.footprint)

    def is_signed(self, name, gate):
        if not self.requires_signatures or gate.channel == "pre-approved":
            return True
        return gate.signature == SIGNATURE

    def is_result_signed(self, phase, check, result):
        return result.signature == SIGNATURE

    def are_proofs_signed(self, proofs):
        return proofs.signature == SIGNATURE

    def is_review_signed(self, review, earlier):
        return review.signature == SIGNATURE


@dataclass
class WatchedFiles:
    """Files that note what they are asked, since each answer costs git calls in real life."""

    files: Files
    asked: set[str] = field(default_factory=set)

    def __getattr__(self, name):
        self.asked.add(name)
        return getattr(self.files, name)


class Project:
    """A record and its files. Records and files are replaced, so a shallow copy is a fork."""

    def __init__(self, protocol, **file_options):
        self.protocol = protocol
        documents = {phase.id: phase.id for phase in protocol.phases if phase.document}
        self.files = Files(documents, **file_options)
        self.moves = 0
        blank = Status(id="7", protocol=protocol.name, phase=protocol.phases[0].id)
        self.status = machine.start(protocol, blank, self.files, self.time)

    # Looking

    @property
    def now(self):
        return Situation(self.protocol, self.status, self.files)

    @property
    def state(self):
        return machine.state_of(self.now)

    @property
    def due(self):
        return next_step(self.now)

    @property
    def time(self):
        """The time of the latest event."""
        return f"time {self.moves}"

    @property
    def signature(self):
        """What the evidence key gives to results and reviews, once the base lists it."""
        return SIGNATURE if self.files.signs_evidence else None

    def last_logged(self, back=1):
        """Return the keys of a log entry that are set, apart from its time."""
        return self.status.log[-back].model_dump(exclude_none=True, exclude={"at"})

    def feedback(self):
        return [(item.kind, item.text) for item in self.status.feedback]

    # Changing the files, or the record by hand

    def change_files(self, **changes):
        self.files = replace(self.files, **changes)

    def edit_code(self):
        self.change_files(source=self.files.source + 1)

    def rebase(self):
        self.change_files(base=self.files.base + 1)

    def edit_document(self, phase_id):
        documents = dict(self.files.documents)
        documents[phase_id] += "+"
        still_preapproved = tuple(other for other in self.files.preapproved if other != phase_id)
        self.change_files(documents=documents, preapproved=still_preapproved)

    def edit_record(self, **changes):
        self.status = self.status.model_copy(update=changes)

    def edit_gate(self, name, **changes):
        gate = self.status.gate(name).model_copy(update=changes)
        self.edit_record(gates={**self.status.gates, name: gate})

    def forget_porch(self):
        """Leave only what Codev would have written in the record."""
        self.edit_record(format=None, step=None, log=[], checks={}, reviews=[])
        for name in self.status.gates:
            self.edit_gate(name, digest=None)

    # Making events

    def checks(self, *, failing=(), **overrides):
        """Return the results of the due checks on these files."""
        results = {}
        for due in self.now.due_checks:
            fields = {"outcome": "passed", "digest": due.digest(self.files), "rule": due.check.rule}
            fields["signature"] = self.signature
            if due.name in failing:
                fields["outcome"] = "failed"
            results[due.key] = Result(at=self.time, **(fields | overrides))
        return events.Checked(results)

    def review(self, verdict="APPROVE", **overrides):
        """Return one reviewer's verdict on these files."""
        findings = [Finding(id="F0", severity="minor", text="A nit.")]
        if verdict == "REQUEST_CHANGES":
            findings.append(Finding(id="F1", severity="blocking", text="A bug."))
        fields = {
            "phase": self.status.phase,
            "plan_phase": self.status.current_plan_phase,
            "iteration": self.status.iteration,
            "digest": self.now.judged_digest(),
            "opinions": [Opinion(model="codex", verdict=verdict, findings=findings)],
            "signature": self.signature,
        }
        return events.Reviewed(Round(**(fields | overrides)))

    def approval(self, **overrides):
        """Return a person's signed approval of these files, at the current gate."""
        now = self.now
        fields = {"gate": now.gate_name, "digest": now.judged_digest(), "signature": SIGNATURE}
        return events.Approved(by="Ada", channel="terminal", **(fields | overrides))

    def rejection(self):
        return events.Rejected(self.now.gate_name, "Ada", "Not like that.")

    def honest_event(self, due):
        """Return what happens when everyone does what is due, and does it well."""
        match due:
            case Need.WORK:
                return events.HandedIn()
            case Need.CHECKS | Need.PULL_REQUEST:
                return self.checks()
            case Need.REVIEW:
                return self.review()
            case Need.DECISION:
                return self.approval()
            case Need.MERGE:
                return events.PullMerged(None)
            case Need.HELP:
                return events.Resumed()
        return due

    # Driving the machine

    def apply(self, *happened):
        for event in happened:
            self.moves += 1
            self.status = machine.apply(self.protocol, self.status, event, self.files, self.time)
        return self

    def refuses(self, event):
        """Assert that the machine refuses the event, and return the refusal."""
        before = self.status.model_dump()
        with pytest.raises(Refused) as refusal:
            self.apply(event)
        assert self.status.model_dump() == before
        return refusal.value

    def run_to(self, state):
        """Go on honestly until the machine is in this state."""
        for _ in range(100):
            if self.state == state:
                return self
            self.apply(self.honest_event(self.due))
        raise AssertionError(f"{state} was not reached; the project is at {self.state}")

    def run_to_rest(self):
        """Go on honestly until nothing is due."""
        for _ in range(100):
            due = self.due
            if due is Need.NOTHING:
                return self
            self.apply(self.honest_event(due))
        raise AssertionError(f"the project never comes to rest; it is at {self.state}")


def at(protocol, state, **file_options):
    """Return a project that has come honestly to this state."""
    return Project(protocol, **file_options).run_to(state)


def objected_to(protocol, phase_id):
    """Return a project whose builder must answer a reviewer's objection in this phase."""
    project = at(protocol, f"{phase_id}:review")
    return project.apply(project.review("REQUEST_CHANGES"))


def merged(protocol, phase_id):
    """Return a project whose work is merged, at the start of this phase after the merge."""
    return at(protocol, f"{phase_id}:build").apply(events.PullMerged(None))

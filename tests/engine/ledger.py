"""An account of what really happened to a project, kept apart from the engine and its record.

The ledger is told what each checker, reviewer and person had in front of them. It reads no digest
and asks the engine nothing, so a mistake in the engine is not repeated here.
"""

from collections import Counter
from copy import copy
from typing import NamedTuple


class Stage(NamedTuple):
    """What a protocol promises about one phase, written out by hand."""

    checks: str = ""
    """The checks that must have passed when the phase is left, inherited ones included."""
    gate: bool = False
    review: bool = False
    document: bool = False
    """Whether the gate and the review judge the phase's document, and not the change."""
    per_plan_phase: bool = False
    delivers: bool = False
    optional: bool = False
    """Whether a signal may lead past the phase."""


_CODE = "real_change build tests"
_REVIEWED = f"{_CODE} review_has_arch_updates review_has_lessons_updates hot_files_capped pr_exists"
_SPEC = Stage("spec_exists spec_has_required_sections", review=True, document=True)
_PLAN = Stage("plan_exists has_phases_json min_two_phases", review=True, document=True)
_ASPIR = {
    "specify": _SPEC,
    "plan": _PLAN,
    "implement": Stage(_CODE, review=True, per_plan_phase=True),
    "review": Stage(_REVIEWED, gate=True, review=True, delivers=True),
    "verify": Stage(gate=True),
}
PROMISES = {
    "pir": {
        "plan": Stage("plan_exists", gate=True, document=True),
        "implement": Stage(_CODE, gate=True),
        "review": Stage(_REVIEWED, gate=True, review=True, delivers=True),
    },
    "air": {
        "implement": Stage(_CODE),
        "pr": Stage(f"{_CODE} document_exists pr_exists", gate=True, review=True, delivers=True),
    },
    "bugfix": {
        "investigate": Stage("document_exists", document=True),
        "fix": Stage(f"{_CODE} regression_test"),
        "pr": Stage(f"{_CODE} regression_test pr_exists", gate=True, review=True, delivers=True),
    },
    "aspir": _ASPIR,
    "spir": _ASPIR | {"specify": _SPEC._replace(gate=True), "plan": _PLAN._replace(gate=True)},
    "branching": {
        "triage": Stage(optional=True),
        "design": Stage("document_exists", document=True, optional=True),
        "profile": Stage(optional=True),
        "fix": Stage("tests", gate=True, review=True, delivers=True),
    },
    "stepwise": {
        "plan": Stage("document_exists", gate=True, document=True),
        "build": Stage("tests", gate=True, review=True, per_plan_phase=True, delivers=True),
    },
    "staged": {
        "work": Stage("tests smoke"),
        "deliver": Stage("tests pr_exists", gate=True, delivers=True),
        "staging": Stage(gate=True),
        "live": Stage(gate=True),
    },
    "ungated": {
        "spec": Stage("document_exists", review=True, document=True),
        "work": Stage("tests", review=True, delivers=True),
    },
}
SIGNAL_LIMITS = {"TRIVIAL": 1, "REDESIGN": 2, "MEASURE": 1}


def seen_by_check(name, files):
    """Return the part of the files that a check's outcome depends on."""
    if name == "pr_exists":
        return "the forge"
    if name in ("build", "tests", "regression_test"):
        return files.source, files.base
    return files.source, files.base, files.documents


class Ledger:
    """A place is a phase's id with the id of a phase of the plan, or with None."""

    def __init__(self, protocol_name):
        self.stages = PROMISES[protocol_name]
        self.passes = {}
        """By phase and name: what a check saw on its latest run, or None if it did not pass."""
        self.reviews = {}
        """By place: what the latest reviewers saw, and whether they were content with it."""
        self.approvals = {}
        """By place: what a person approved there, with a valid signature."""
        self.completed = set()
        self.signals = Counter()
        self.merged = False

    def fork(self):
        forked = copy(self)
        for name, value in vars(self).items():
            setattr(forked, name, copy(value))
        return forked

    def seen_by_person(self, phase_id, files):
        """Return the part of the files that a phase's gate and reviewers judge."""
        if self.stages[phase_id].document:
            return files.documents[phase_id]
        return files.source, files.documents

    def forget_from(self, phase_id):
        """Strike out what was settled in this phase and in those after it."""
        order = list(self.stages)
        earlier = order[: order.index(phase_id)]
        self.reviews = {key: seen for key, seen in self.reviews.items() if key[0] in earlier}
        self.approvals = {key: seen for key, seen in self.approvals.items() if key[0] in earlier}
        self.merged = False

    def assert_may_leave(self, place, files):
        """Assert that the work at this place has earned its way onward."""
        phase_id, plan_id = place
        stage = self.stages[phase_id]
        self._assert_checks_pass(stage.checks.split(), files)

        judged = self.seen_by_person(phase_id, files)
        needs_person = stage.gate and plan_id in (None, files.plan_ids[-1])
        if stage.review:
            assert place in self.reviews, f"{place} was never reviewed"
            # Objections, silence and a person's own edit are all for a person to settle.
            needs_person |= self.reviews[place] != (judged, True)
        if needs_person and self.merged:
            assert place in self.approvals, f"{place} was never approved"
        elif needs_person:
            assert self.approvals.get(place) == judged, f"nobody approved this content at {place}"

    def assert_may_merge(self, files):
        """Assert that these files have earned their merge."""
        for phase_id, stage in self.stages.items():
            places = [(phase_id, None)]
            if stage.per_plan_phase:
                places = [(phase_id, plan_id) for plan_id in files.plan_ids]
            if not stage.optional:
                assert self.completed.issuperset(places), f"{phase_id} was passed over"

            approved = self.approvals.get(places[-1])
            if stage.gate:
                assert approved is not None, f"{phase_id} was never approved"
            must_match = stage.document or (stage.delivers and stage.gate)
            if approved is not None and must_match and not self.merged:
                judged = self.seen_by_person(phase_id, files)
                assert approved == judged, f"{phase_id} was approved for other content"

            if stage.delivers:
                if not self.merged:
                    lasting = {"real_change", "build", "tests", "regression_test"}
                    self._assert_checks_pass(lasting.intersection(stage.checks.split()), files)
                return

    def _assert_checks_pass(self, names, files):
        for name in names:
            seen = [saw for (_, other), saw in self.passes.items() if other == name]
            assert seen_by_check(name, files) in seen, f"{name} has not passed on this content"

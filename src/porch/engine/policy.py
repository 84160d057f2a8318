"""Judges whether a rule of `porch.policy` may approve a gate, for the machine and the audit."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple, get_args

from porch.config.model import PolicyRule
from porch.engine.content import Footprint
from porch.engine.position import Position
from porch.errors import first_few
from porch.protocol.model import Phase
from porch.status.log import LogEvent
from porch.status.model import Level
from porch.status.reviews import Round

ABOUT_RISK = "the risk is"
"""Begins each failure that is about the risk."""

_CHANNEL_PREFIX = "policy "
_RULES_FOLDER = ".codev"
_LEVELS: tuple[Level, ...] = get_args(Level)


class Facts(NamedTuple):
    """What a rule is held against."""

    position: Position
    phase: Phase
    gate: str
    risk: Level | None
    review: Round | None = None
    footprint: Footprint | None = None
    """None if the files are not to be looked at."""


def channel(name: str) -> str:
    """Return how the record says that this rule approved. It also stands in for a person's name."""
    return f"{_CHANNEL_PREFIX}{name}"


def rule_name(recorded_channel: str | None) -> str | None:
    """Return the name of the rule that a channel stands for, or None if it is not a rule's."""
    if recorded_channel and recorded_channel.startswith(_CHANNEL_PREFIX):
        return recorded_channel.removeprefix(_CHANNEL_PREFIX)
    return None


def highest(*risks: Level | None) -> Level | None:
    """Return the highest of the risks that are known."""
    return max(filter(None, risks), key=_LEVELS.index, default=None)


def why_not(versions: Sequence[PolicyRule], facts: Facts) -> str | None:
    """Return the first condition that fails, or None if the rule approves.

    A rule has several `versions` while copies of the base branch differ, and each must approve.
    """
    if not versions:
        return "the base branch has no such rule"
    for rule in versions:
        for failure in _failures(rule, facts):
            return failure
    return None


def _failures(rule: PolicyRule, facts: Facts) -> Iterator[str]:
    protocol = facts.position.protocol
    if facts.gate not in rule.gates:
        yield f"the rule is not for {facts.gate}"
    if rule.protocols and {protocol.name, *protocol.aliases}.isdisjoint(rule.protocols):
        yield f"the rule is not for the protocol {protocol.name}"
    yield from _kept_for_a_person(facts)
    if facts.footprint:
        yield from _of_files(rule, facts, facts.footprint)
    if facts.risk is None:
        yield f"{ABOUT_RISK} not graded"
    elif facts.risk == "high":
        yield f"{ABOUT_RISK} high"
    elif highest(facts.risk, rule.max_risk) != rule.max_risk:
        yield f"{ABOUT_RISK} {facts.risk}, and maxRisk is {rule.max_risk}"


def _kept_for_a_person(facts: Facts) -> Iterator[str]:
    """Yield the reasons why no rule at all may approve this gate."""
    status = facts.position.status
    if not status.has_full_log:
        yield "the project was begun without porch's log"
    if status.start or status.base in (None, status.branch):
        yield "the project works on the base branch, where it can set its own rules"
    if facts.phase.after_merge:
        yield "a verification after the merge is a person's"
    if facts.gate != facts.phase.gate:
        yield "this gate is for a person to settle a review"
    if status.latest(LogEvent.REJECTED, gate=facts.gate):
        yield f"a person has rejected {facts.gate}"
    if _was_rolled_back(facts):
        yield f"a person has rolled back an approval of {facts.gate}"
    review = facts.review
    if review and review.objections:
        yield "a blocking finding is open"
    if review and review.needs_person:
        yield "the review has too few verdicts, or is left to a person"


def _was_rolled_back(facts: Facts) -> bool:
    """Whether a person has sent the project back to this gate's phase, or before, once past it."""
    ids = facts.position.protocol.ids
    up_to_gate = ids[: ids.index(facts.phase.id) + 1]
    was_approved = False
    for moment, following in pairwise(facts.position.status.log):
        if moment.event == LogEvent.APPROVED and moment.gate == facts.gate:
            was_approved = True
        # The entry that follows a rollback is that of the phase which it enters.
        undoes_gate = moment.event == LogEvent.ROLLED_BACK and following.phase in up_to_gate
        if was_approved and undoes_gate:
            return True
    return False


def _of_files(rule: PolicyRule, facts: Facts, footprint: Footprint) -> Iterator[str]:
    paths = list(footprint.paths)
    # Some file systems ignore case.
    own_rules = [path for path in paths if path.lower().split("/")[0] == _RULES_FOLDER]
    if own_rules:
        yield f"porch's own rules change: {first_few(own_rules)}"
    if paths and facts.position.protocol.judges_document(facts.phase):
        yield f"this gate judges a document, but other files change too: {first_few(paths)}"

    excepted = footprint.within(rule.except_paths)
    if excepted:
        yield f"exceptPaths matches {first_few(excepted)}"
    outside = footprint.outside(rule.paths)
    if rule.paths and outside:
        yield f"paths does not match {first_few(outside)}"

    if rule.max_lines is None:
        return
    if footprint.lines > rule.max_lines:
        yield f"{footprint.lines} lines change, and maxLines is {rule.max_lines}"
    if footprint.uncounted:
        yield f"maxLines cannot count the lines of {first_few(list(footprint.uncounted))}"

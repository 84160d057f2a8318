"""What makes an approval valid. The machine and the audit both ask here."""

import typing
from collections.abc import Collection
from enum import Enum, auto

from porch.engine.content import Content
from porch.protocol.model import Phase, Protocol
from porch.status.log import LogEvent
from porch.status.model import PRE_APPROVED_CHANNEL, Gate, Status


class Flaw(Enum):
    """A reason why a gate's approval does not count."""

    NOT_APPROVED = auto()
    """The gate is not marked as approved."""

    UNSIGNED = auto()
    """The repository requires a signature, and the approval has no valid one."""

    NOT_LOGGED = auto()
    """The gate is marked as approved, but the log has no such approval."""

    NOT_PREAPPROVED = auto()
    """The gate is marked as pre-approved, but the base branch does not approve its document."""

    CONTENT_CHANGED = auto()
    """The content is no longer what was approved. `is_lasting` says whether that matters."""


class Evidence(typing.Protocol):
    """What an approval is held against. A `Situation` is one."""

    @property
    def status(self) -> Status: ...

    @property
    def content(self) -> Content: ...

    def judged_digest(self, phase: Phase) -> str: ...


def flaws(
    situation: Evidence, phase: Phase, gate_name: str, among: Collection[Flaw] = tuple(Flaw)
) -> list[Flaw]:
    """Return what is wrong with the approval of one of a phase's gates, in `Flaw`'s order.

    A gate that is not approved has that flaw alone. Of the others, only those `among` are looked
    for, since looking can cost git calls.
    """
    gate = situation.status.gate(gate_name)
    if not gate.approved:
        return [Flaw.NOT_APPROVED]

    found = []
    if Flaw.UNSIGNED in among and not situation.content.is_signed(gate_name, gate):
        found.append(Flaw.UNSIGNED)
    if Flaw.NOT_LOGGED in among and _is_missing_from_log(situation.status, gate_name, gate):
        found.append(Flaw.NOT_LOGGED)
    if Flaw.NOT_PREAPPROVED in among and _is_falsely_preapproved(situation.content, phase, gate):
        found.append(Flaw.NOT_PREAPPROVED)
    if Flaw.CONTENT_CHANGED in among and _is_for_other_content(situation, phase, gate):
        found.append(Flaw.CONTENT_CHANGED)
    return found


def is_lasting(protocol: Protocol, phase: Phase, gate_name: str) -> bool:
    """Whether an approval must still match the content when the project ends.

    A document's must, and so must that of the gate which delivers the work. Code may change after
    an earlier gate, since the delivering gate judges all of it again.
    """
    if protocol.judges_document(phase):
        return True
    return protocol.delivers(phase) and gate_name == phase.gate


def _is_missing_from_log(status: Status, gate_name: str, gate: Gate) -> bool:
    if not gate.digest and not status.has_full_log:
        # Codev approved it, and Codev keeps neither digests nor a log.
        return False
    for moment in reversed(status.log):
        if moment.event == LogEvent.TASK_CHANGED:
            break  # Whatever was approved before that was for another task.
        if moment.event in (LogEvent.APPROVED, LogEvent.PRE_APPROVED) and moment.gate == gate_name:
            # porch logs every approval with a digest.
            return not moment.digest or moment.digest != gate.digest
    return True


def _is_falsely_preapproved(content: Content, phase: Phase, gate: Gate) -> bool:
    return gate.channel == PRE_APPROVED_CHANNEL and phase.id not in content.preapproved


def _is_for_other_content(situation: Evidence, phase: Phase, gate: Gate) -> bool:
    return gate.digest is not None and gate.digest != situation.judged_digest(phase)

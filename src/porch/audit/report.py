"""What an audit finds."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from porch.status.model import Result, Status


class Rerun(NamedTuple):
    """A check that the audit has run again."""

    phase: str
    check: str
    recorded: Result | None
    result: Result | None
    """None if it could not be run."""

    def as_json(self) -> dict[str, Any]:
        return {
            "phase": self.phase,
            "check": self.check,
            "recorded": _result_as_json(self.recorded),
            "rerun": _result_as_json(self.result),
        }


def _result_as_json(result: Result | None) -> dict[str, Any] | None:
    if result is None:
        return None
    return result.model_dump(include={"outcome", "command", "seconds", "detail", "tests"})


@dataclass
class AuditReport:
    status: Status
    gaps: list[str] = field(default_factory=list)
    """The reasons why the record does not hold."""
    notes: list[str] = field(default_factory=list)
    approvals: dict[str, str] = field(default_factory=dict)
    """By gate: `signed by NAME`, `bound`, `unbound`, `pre-approved` or `missing`.

    A rule's is `policy NAME`, or `policy NAME, signed by NAME`.
    """
    evidence_signers: list[str] = field(default_factory=list)
    """The names of the keys that have signed check results, proofs or reviews."""
    reruns: list[Rerun] = field(default_factory=list)

    def as_json(self) -> dict[str, Any]:
        status = self.status
        return {
            "id": status.id,
            "protocol": status.protocol,
            "phase": status.phase,
            "approvals": self.approvals,
            "evidence_signers": self.evidence_signers,
            "reruns": [rerun.as_json() for rerun in self.reruns],
            "gaps": self.gaps,
            "notes": self.notes,
            "timeline": [moment.model_dump(exclude_none=True) for moment in status.log],
        }

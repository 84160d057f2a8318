"""What an audit finds."""

from dataclasses import dataclass, field
from typing import Any

from porch.status.model import Status


@dataclass
class AuditReport:
    status: Status
    gaps: list[str] = field(default_factory=list)
    """The reasons why the record does not hold."""
    notes: list[str] = field(default_factory=list)
    approvals: dict[str, str] = field(default_factory=dict)
    """By gate: `signed by NAME`, `bound`, `unbound`, `pre-approved` or `missing`."""

    def as_json(self) -> dict[str, Any]:
        status = self.status
        return {
            "id": status.id,
            "protocol": status.protocol,
            "phase": status.phase,
            "approvals": self.approvals,
            "gaps": self.gaps,
            "notes": self.notes,
            "timeline": [moment.model_dump(exclude_none=True) for moment in status.log],
        }

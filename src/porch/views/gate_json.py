"""What `porch show --json` prints."""

from typing import Any

from porch.project.policy import Ruling
from porch.status.entry import Entry
from porch.views.gate import GateSummary


def gate_json(summary: GateSummary) -> dict[str, Any]:
    status = summary.status
    checks = []
    for check in summary.checks:
        checks.append({"name": check.name, "result": _plain(check.result), "output": check.output})
    return {
        "risk": summary.risk.level,
        "concerns": [concern._asdict() for concern in summary.risk.concerns],
        "id": status.id,
        "title": status.subject or status.title,
        "phase": summary.phase.id,
        "gate": summary.gate,
        "base": summary.base,
        "digest": summary.digest,
        "edited": summary.edited,
        "warnings": summary.warnings,
        "policy": [_ruling(ruling) for ruling in summary.rulings],
        "checks": checks,
        "proofs": _plain(summary.proofs),
        "review": _plain(summary.round),
        "notes": [note._asdict() for note in summary.notes],
        "document_path": summary.document_path,
        "document": summary.document,
        "diff": summary.diff,
        "carried": [carried._asdict() for carried in summary.carried],
        "differences": [difference._asdict() for difference in summary.differences],
    }


def _ruling(ruling: Ruling) -> dict[str, Any]:
    return {
        "name": ruling.name,
        "counts": ruling.ignored_because is None,
        "approves": ruling.approves,
        "failure": ruling.failure,
        "text": str(ruling),
    }


def _plain(entry: Entry | None) -> dict[str, Any] | None:
    if entry is None:
        return None
    return entry.model_dump(exclude={"rule", "signature"})

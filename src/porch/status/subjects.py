"""The subject of a commit that holds only the record."""

from porch.status.model import Status


def latest_move(status: Status) -> str:
    """Codev's words for the latest thing that happened."""
    log = [it for it in status.log if it.event not in ("incident", "turn")]
    last, before = (log[-1], log[-2]) if log[1:] else (None, None)
    if not last or not before:
        return "record updated"
    if last.event == "finished" and before.gate in (None, "verify-approval"):
        return "protocol complete"
    if last.event == "entered" and before.event == "pre-approved":
        return f"skip pre-approved {last.phase}"
    if (
        last.event == "entered"
        and before.phase == last.phase
        and last.plan_phase != before.plan_phase
    ):
        return f"advance plan phase → {last.plan_phase}"
    if last.event == "entered" and before.plan_phase and before.event != "changed":
        return f"all plan phases complete → {last.phase}"
    if last.event == "built" and status.iteration > 1:
        return f"{last.phase} re-iter (iter {status.iteration})"
    return {
        "finished": f"{before.gate} gate-approved",
        "entered": f"{last.phase} phase-transition",
        "built": f"{last.phase} build-complete",
        "reviewed": f"{last.phase} review-recorded",
        "asked": f"{last.gate} gate-requested",
        "approved": f"{last.gate} gate-approved",
        "rejected": f"{last.gate} gate-rejected",
        "sent": "message for the builder",
    }.get(last.event, f"{last.phase} {last.event}")

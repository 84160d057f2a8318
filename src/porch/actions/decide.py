"""A person's other decisions: rejecting, going back, and skipping a verification."""

from porch.actions.caller import Caller, project_action
from porch.actions.results import Decision, tell_host
from porch.engine import events
from porch.errors import Refused
from porch.project import guard, hosts, landing, pushing
from porch.project.content import ProjectState
from porch.project.workspace import Workspace
from porch.run import deciding


@project_action("reject")
def reject(
    caller: Caller,
    workspace: Workspace,
    id: str,
    gate: str | None,
    comment: str,
    *,
    shown: str | None = None,
) -> Decision:
    """Send the work back to the builder. `shown` is the digest of what the person has seen."""
    with hosts.open_for_decision(workspace, id) as project:
        state = deciding.waiting_gate(project, gate, shown)
        comment = deciding.validated_message(comment)
        event = events.Rejected(state.gate_name, workspace.repo.identity(), comment)
        project.record.apply(event, seen=state)
        deciding.save_decision(project, state)
    return tell_host(project, state.gate_name)


@project_action("rollback")
def roll_back(caller: Caller, workspace: Workspace, id: str, phase: str) -> Decision:
    with hosts.open_for_decision(workspace, id) as project:
        guard.clear_up_after_kill(project)
        state = project.state()
        _require_earlier_phase(state, phase)
        if landing.landing_of(project, state).is_final:
            hint = "Start a new project for further work."
            raise Refused(f"Project {project.id} is merged.", hint)
        project.record.apply(events.RolledBack(phase, workspace.repo.identity()))
        if project.private.is_running and project.record.is_held_by_run:
            project.private.ask_run_to("interrupt")
        pushing.commit_and_push(project, f"rollback {state.status.phase} → {phase}")
    return tell_host(project)


@project_action("verify")
def skip_verification(
    caller: Caller, workspace: Workspace, id: str | None, reason: str
) -> Decision:
    """Skip the work of a phase that follows the merge. Its gate still waits for a person."""
    with hosts.open_for_decision(workspace, id) as project:
        guard.wait_until_idle(project)
        landing.record_outside_merge(project)
        state = project.state()
        if not state.phase.after_merge or state.status.finished:
            where = f"Project {project.id} is in {state.status.phase}"
            raise Refused(f"{where}, which is not a verification phase.")
        skipped = events.Skipped(deciding.validated_message(reason), workspace.repo.identity())
        if state.step == "gate":
            project.record.apply(skipped, seen=state)
        elif state.step in ("build", "check"):
            if not state.evidence_holds:
                hint = f"Go on with `porch run {project.id}`."
                raise Refused("The work has changed since it was approved.", hint)
            project.record.apply(skipped, events.Built(), events.Asked(), seen=state)
        pushing.commit_and_push(project, f"verify skipped: {reason}")
    return tell_host(project, state.gate_name)


def _require_earlier_phase(state: ProjectState, phase: str) -> None:
    state.protocol.phase(phase)  # Raises if there is no such phase.
    targets = state.rollback_targets
    if phase in targets:
        return
    hint = "It is in its first phase."
    if targets:
        hint = f"It can go back to: {', '.join(targets)}."
    status = state.status
    raise Refused(f"{phase} is not before {status.phase}, where project {status.id} is.", hint)

"""What a person's decisions share: finding the gate that waits, and making its evidence current."""

from porch import process, secret_scan
from porch.delivery import publishing
from porch.engine import events, policy
from porch.errors import PorchError, Refused, suggestion
from porch.project import guard, landing, pushing, run_lock
from porch.project.content import ProjectState
from porch.project.project import Project
from porch.run.loop import RunLoop
from porch.status.log import LogEvent
from porch.status.model import MAX_MESSAGE
from porch.status.times import parse_time

_DECISIONS = (LogEvent.APPROVED, LogEvent.REJECTED)


def waiting_gate(project: Project, name: str | None, digest: str | None = None) -> ProjectState:
    """Return the project's state, if this gate is the one that waits. None means any gate.

    `digest` is of what the person was shown, and the content must still be that.
    """
    guard.wait_until_idle(project)
    project.location.require_own_branch("nothing is decided")
    state = project.state()
    if name:
        _require_known(state, name)
    if name and digest is not None:
        _refuse_if_decided(state, name, digest)
    if not state.at_gate:
        raise _nothing_waits(state, name)
    if name and name != state.gate_name:
        raise Refused(f"{name} is not waiting: project {project.id} is at {state.gate_name}.")
    if landing.landing_of(project, state).is_final:
        raise Refused(f"Project {project.id} is already merged, without this approval.")
    if digest is not None and digest != state.judged_digest():
        raise changed_since_shown()
    return state


def changed_since_shown() -> Refused:
    message = "The content has changed since it was shown to you, so nothing is decided."
    return Refused(message, "Look at it again.")


def recheck_at_gate(
    project: Project, state: ProjectState, *, take_edit: bool, will_be_shown: bool
) -> ProjectState:
    """Rerun what an edit or a rebase has voided at a gate, and return the state at that gate.

    With `take_edit`, an edited document counts as the person's own version. Any other change of
    the content is refused, unless it `will_be_shown` before anyone approves it.
    """
    if state.evidence_holds:
        return state
    gate = state.gate_name
    stale = state.stale_evidence
    if take_edit and state.can_amend:
        project.record.apply(events.Amended(), seen=state)
        stale = None
    state = rerun_checks(project)
    channel = state.status.gate(gate).channel
    if policy.rule_name(channel):
        raise Refused(
            f"The run that has project {project.id} has just had {gate} approved by {channel}, "
            "so there is nothing left to decide.",
            f"See `porch status {project.id}`.",
        )

    why = "The checks no longer pass"
    if stale:
        why = stale.reason[0].upper() + stale.reason[1:]
    if state.step != "gate":
        raise Refused(f"{why}, so {gate} is not approved.", f"Go on with `porch run {project.id}`.")
    if stale and not (will_be_shown and state.gate_name == gate):
        raise Refused(
            f"{why}, so nothing is approved. "
            f"The checks ran again, and {state.gate_name} is asked again.",
            f"Read it with `porch show {project.id}`, then approve that.",
        )
    if not state.checks_pass:
        raise Refused(
            f"The run that has project {project.id} has not run the checks that the settings "
            f"now ask for, so {gate} is not approved.",
            f"See why with `porch log {project.id}`.",
        )
    return state


def rerun_checks(project: Project) -> ProjectState:
    """Go as far as porch can with no agent. If a run has the project, ask it to."""
    private = project.private
    if private.is_running:
        private.ask_run_to("recheck")
    while private.is_running:
        # An agent takes too long to wait for.
        needs_agent = project.record.position().step in ("build", "answer", "review")
        if needs_agent or not private.is_asked_to("recheck"):
            return project.state()
        process.pause(process.POLL_SECONDS)
    with run_lock.exclusively(project):
        private.forget_request("recheck")
        RunLoop(project, for_person=True).drive()
    return project.state()


def save_decision(project: Project, state: ProjectState) -> None:
    """Commit and push the record and the judged document, and update the pull request."""
    documents = []
    if state.protocol.judges_document(state.phase) and project.location.has_worktree:
        documents.append(state.content.paths[state.phase.id])
    pushing.commit_and_push(project, also=documents)
    if state.phase.opens_pr:
        publishing.refresh(project)


def validated_message(text: str) -> str:
    """Return a person's words as the record can hold them."""
    if not text.strip():
        raise PorchError("The message is empty.", "Say what you want.")
    if len(text) > MAX_MESSAGE:
        message = f"The message is over the limit of {MAX_MESSAGE:,} characters."
        raise PorchError(message, "Shorten it.")
    text = secret_scan.masked(text)
    # A command line can hold bytes that are not UTF-8.
    return text.strip().replace("\r\n", "\n").encode(errors="replace").decode()


def _require_known(state: ProjectState, name: str) -> None:
    known = list(state.status.gates)
    for phase in state.protocol.phases:
        if phase.gate and phase.gate not in known:
            known.append(phase.gate)
    if name not in known and name != state.gate_name:
        message = f"Project {state.status.id} has no gate {name!r}."
        raise PorchError(message, suggestion(name, known))


def _refuse_if_decided(state: ProjectState, name: str, shown: str) -> None:
    """Tell someone who decides late about the decision that came first."""
    is_still_asked = state.at_gate and state.gate_name == name and state.judged_digest() == shown
    decision = state.status.latest(*_DECISIONS, gate=name)
    if is_still_asked or decision is None:
        return
    is_asked_again = state.status.latest(LogEvent.ASKED, *_DECISIONS, gate=name) != decision
    if is_asked_again and decision.digest != shown:
        return
    who = decision.by or "someone"
    channel = decision.channel
    if channel and channel != who:
        who += f" ({channel})"
    when = parse_time(decision.at).astimezone().strftime("%a %H:%M")
    raise Refused(f"{name} was already {decision.event} by {who}, {when}, so nothing is decided.")


def _nothing_waits(state: ProjectState, name: str | None) -> Refused:
    id = state.status.id
    opening = f"{name} is not waiting" if name else "No gate is waiting"
    if state.status.ended:
        hint = "`porch rollback` reopens unmerged work."
        return Refused(f"{opening}: project {id} is over.", hint)
    return Refused(
        f"{opening}: project {id} is in its {state.phase.id} phase.",
        f"Go on with `porch run {id}`, or `porch done {id}`.",
    )

"""A person's decisions. The terminal and every other channel come through here."""

from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Concatenate, ParamSpec, TypeVar

from porch import process
from porch.engine import events
from porch.errors import PorchError, Refused, suggestion
from porch.evidence import signatures
from porch.project import guard
from porch.project.project import Project, ProjectState

MAX_COMMENT = 50_000

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def _pushed_or_void(
    decide: Callable[Concatenate[Project, Arguments], Result],
) -> Callable[Concatenate[Project, Arguments], Result]:
    """On Temporal, a decision that the remote does not have was never made."""

    @wraps(decide)
    def decision(project: Project, /, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        if not (project.found.status.temporal and project.has_worktree):
            return decide(project, *args, **kwargs)
        from porch.project import remote_sync as shared

        with shared.deciding(project):
            return decide(project, *args, **kwargs)

    return decision


def gate_to_decide(project: Project, name: str | None) -> ProjectState:
    """The project, if this gate is the one that waits."""
    guard.wait_until_idle(project)
    now = project.now()
    status = now.status
    known = list(
        dict.fromkeys([*status.gates, *filter(None, (it.gate for it in now.protocol.phases))])
    )
    if name and name not in (*known, now.gate_name):
        raise PorchError(f"Project {project.id} has no gate {name!r}.", suggestion(name, known))
    waiting = now.step == "gate" and not (status.finished or status.abandoned)
    if waiting and name in (None, now.gate_name):
        if project.merged_for_good(now):
            raise Refused(f"Project {project.id} is already merged, without this approval.")
        return now
    where = "is over" if status.finished or status.abandoned else f"is in its {now.phase.id} phase"
    if waiting:
        raise Refused(f"{name} is not waiting: project {project.id} is at {now.gate_name}.")
    raise Refused(
        f"{name + ' is not' if name else 'No gate is'} waiting: project {project.id} {where}.",
        "`porch rollback` reopens unmerged work."
        if where == "is over"
        else f"Go on with `porch run {project.id}`, or `porch done {project.id}`.",
    )


@_pushed_or_void
def already_approved(project: Project, name: str | None) -> str | None:
    """Repeating an approval only finishes what a kill may have cut short."""
    guard.wait_until_idle(project, needed=False)
    now = project.now()
    if not name and (now.step == "approved" or now.status.finished):
        name = now.gate_name
    gate = now.status.gates.get(name or "")
    if not gate or not gate.approved:
        return None
    history = now.status.finished and (project.on_base or project.merged_for_good(now))
    if now.stale_evidence and not history and not project.store.guard:
        bring_up_to_date(project)
        return None
    _conclude(project, None if history else now)
    return name


def bring_up_to_date(project: Project) -> ProjectState:
    """Rerun whatever an edit or a rebase has voided, and ask the gate again if need be."""
    from porch.run.loop import Driver

    if not project.running:
        with guard.exclusively(project):
            Driver(project).recheck()
        return project.now()
    project.ask_run_to("recheck")
    while project.running and project.is_asked_to("recheck"):
        if project.position().step in ("build", "answer", "review"):
            break
        process.pause(0.05)
    return project.now()


@_pushed_or_void
def prepare_approval(
    project: Project, name: str | None, *, as_edited: bool = False, will_show: bool = False
) -> ProjectState:
    """The project with its evidence current. Unless it will be shown, changed content is refused."""
    position = project.position()
    if position.phase.after_merge and position.step == "build" and name == position.gate_name:
        project.note_merge()
        if project.position().past_merge:
            project.apply(events.HandedIn(), events.Built(), events.Asked())
    now = gate_to_decide(project, name)
    if now.evidence_holds:
        return now
    gate, doubt = now.gate_name, now.stale_evidence
    if (as_edited or will_show) and now.can_amend:
        project.apply(events.Amended(), seen=now)
        doubt = None
    now = bring_up_to_date(project)
    why = f"{doubt.reason[0].upper()}{doubt.reason[1:]}" if doubt else "The checks no longer pass"
    if now.step != "gate":
        raise Refused(f"{why}, so {gate} is not approved.", f"Go on with `porch run {project.id}`.")
    if doubt and (not will_show or now.gate_name != gate):
        raise Refused(
            f"{why}, so nothing is approved. The checks ran again, and {now.gate_name} is asked again.",
            f"Read it with `porch show {project.id}`, then approve that.",
        )
    return now


@_pushed_or_void
def approve(
    project: Project,
    gate: str,
    digest: str,
    *,
    channel: str,
    comment: str | None = None,
    key: Path | None = None,
) -> ProjectState:
    """`digest` is of what the person was shown."""
    by = project.repo.identity()
    now = gate_to_decide(project, gate)
    _require_same(now, digest)
    if not now.evidence_holds:
        now = prepare_approval(project, gate)
    signature = None
    if (signers := now.content.signers) is not None or key:
        statement = signatures.statement(project.id, gate, digest)
        signature = signatures.sign(project.repo, key, statement)
        if signers is not None and not signatures.signer(signers, signature, statement):
            raise Refused(
                f"That key is not listed in {signatures.SIGNERS_FILE} on {project.base}.",
                "Use one that is.",
            )
    # The machine measures the content again under the lock, since a passphrase can take a while.
    now = project.apply(
        events.Approved(gate, digest, by, channel, _text(comment) if comment else None, signature)
    )
    _conclude(project, now)
    return now


@_pushed_or_void
def reject(project: Project, gate: str | None, comment: str, digest: str | None = None) -> str:
    by = project.repo.identity()
    now = gate_to_decide(project, gate)
    if digest is not None:
        _require_same(now, digest)
    project.apply(events.Rejected(now.gate_name, by, _text(comment)), seen=now)
    _conclude(project, now)
    return now.gate_name


@_pushed_or_void
def roll_back(project: Project, phase: str) -> None:
    by = project.repo.identity()
    guard.wait_until_idle(project, needed=False)
    now = project.now()
    now.protocol.phase(phase)
    earlier = now.rollback_targets
    if phase not in earlier:
        raise Refused(
            f"{phase} is not before {now.status.phase}, where project {project.id} is.",
            f"It can go back to: {', '.join(earlier)}." if earlier else "It is in its first phase.",
        )
    if project.merged_for_good(now):
        raise Refused(f"Project {project.id} is merged.", "Start a new project for further work.")
    project.apply(events.RolledBack(phase, by))
    if project.running and project.store.guard:
        project.ask_run_to("interrupt")
    project.save(f"rollback {now.status.phase} → {phase}")


@_pushed_or_void
def skip_verification(project: Project, reason: str) -> str:
    """Skips the work, not the person's decision."""
    guard.wait_until_idle(project)
    project.note_merge()
    now = project.now()
    if not now.phase.after_merge or now.status.finished:
        raise Refused(
            f"Project {project.id} is in {now.status.phase}, which is not a verification phase."
        )
    if now.step in ("build", "check"):
        if not now.evidence_holds:
            raise Refused(
                "The work has changed since it was approved.",
                f"Go on with `porch run {project.id}`.",
            )
        project.apply(
            events.Skipped(_text(reason), project.repo.identity()),
            events.Built(),
            events.Asked(),
            seen=now,
        )
    elif now.step == "gate":
        project.apply(events.Skipped(_text(reason), project.repo.identity()), seen=now)
    project.save(f"verify skipped: {reason}")
    return now.gate_name


@_pushed_or_void
def send(project: Project, text: str, *, interrupt: bool = False) -> ProjectState:
    by = project.repo.identity()
    guard.wait_until_idle(project, needed=False)
    status = project.load()
    if status.finished or status.abandoned:
        raise Refused(f"Project {project.id} is over, so no builder would hear this.")
    now = project.apply(events.Sent(_text(text), by))
    if interrupt and project.running and (project.private / "turn.json").exists():
        project.ask_run_to("interrupt")
    project.save()
    return now


def stop(project: Project) -> bool:
    """Ends the run, and anything that a killed one left. Says whether there was something to end."""
    running = project.running
    if running:
        project.ask_run_to("stop")
    patient = process.countdown(10 * process.GRACE_SECONDS)
    while project.running:
        if not patient():
            raise PorchError(
                f"Project {project.id} has been told to stop, and has not yet.",
                "Try again shortly.",
            )
        process.pause(0.05)
    project.forget_request("stop")
    return process.end_orphans(project.registry) or running


def _conclude(project: Project, now: ProjectState | None) -> None:
    from porch.delivery import publishing

    document = now and now.protocol.judges_document(now.phase) and project.has_worktree
    project.save(also=[now.content.paths[now.phase.id]] if now and document else None)
    if now and now.phase.opens_pr:
        publishing.refresh(project)


def _require_same(now: ProjectState, digest: str) -> None:
    if digest != now.judged_digest():
        raise Refused(
            "The content has changed since it was shown to you, so nothing is decided.",
            "Look at it again.",
        )


def _text(text: str) -> str:
    if not text.strip():
        raise PorchError("The message is empty.", "Say what you want.")
    if len(text) > MAX_COMMENT:
        raise PorchError(
            f"The message is over the limit of {MAX_COMMENT:,} characters.", "Shorten it."
        )
    return text.strip().replace("\r\n", "\n").encode(errors="replace").decode()

"""Planner mode: someone else does the work, and tells porch. The same machine decides."""

from porch.agents import review_files
from porch.engine import events
from porch.engine.steps import Need, next_step
from porch.errors import Refused
from porch.files import write_atomic
from porch.project import checking, guard
from porch.project.project import Project, ProjectState
from porch.review.panel import rebuttal_file, review_file
from porch.review.verdict import read_answers
from porch.run import notify
from porch.status.model import PullRecord
from porch.status.times import timestamp

_JUST_ADVANCED = "just-advanced"


def look_ahead(project: Project) -> tuple[ProjectState, Need | None]:
    """`next`: take every step that needs no check and no work. None: refresh the context first."""
    now = _begin(project)
    (project.private / _JUST_ADVANCED).unlink(missing_ok=True)
    if any(not it.acknowledged_at for it in now.status.context_refreshes):
        now = project.apply(events.RefreshAcknowledged(), seen=now)
        project.commit_record("acknowledge context refresh")
    start = now.status
    try:
        while not now.status.finished:
            due = next_step(now)
            if isinstance(due, events.Advanced | events.PreApproved):
                before, now = now, project.apply(due, seen=now)
                if boundary := _boundary(before, now):
                    return project.apply(events.RefreshAsked(boundary), seen=now), None
            elif event := due if isinstance(due, events.Event) else _from_files(project, now, due):
                now = _apply(project, now, event)
            else:
                assert isinstance(due, Need)
                return now, due
        return now, Need.NOTHING
    finally:
        if now.status is not start:
            project.save()
            notify.announce(project)


def done(project: Project, *, asking: bool = False) -> ProjectState:
    """Run the checks, then take one step. `asking` is for `gate`, which never leaves the phase."""
    now = _begin(project)
    if now.status.finished or now.status.abandoned:
        project.save()
        return now
    first = now.status
    try:
        while isinstance(due := next_step(now), events.Changed):
            project.say("warning", f"Back to {due.phase}: {due.reason}.")
            now = project.apply(due, seen=now)
        if asking and not now.phase.gate and now.step != "gate":
            raise Refused(
                f"The {now.phase.id} phase has no gate.",
                f"Finish it with `porch done {project.id}`.",
            )
        handed_in = _hand_in(project, now, asking) if now.step in ("build", "answer") else []
        if handed_in or now.unproven_checks:
            now = _check(project, now, handed_in)
        built = now.step == "check"
        if built:
            now = _apply(project, now, events.Built())
        if now.step == "review" and (asking or not built):
            now = _apply(project, now, _reviews(project, now))
        if now.step == "answer":
            raise Refused(
                "A reviewer requests changes.",
                f"`porch next {project.id}` lists the findings to answer.",
            )
        due = next_step(now)
        leaves = isinstance(due, events.Advanced) and not asking and not now.phase.per_plan_phase
        if isinstance(due, events.Event) and (leaves or not isinstance(due, events.Advanced)):
            now = project.apply(due, seen=now)
            if leaves:
                write_atomic(project.private / _JUST_ADVANCED, now.content.tree)
        return now
    finally:
        project.save() if now.status is not first else project.commit_record()
        notify.announce(project)


def record_pull(project: Project, number: int, branch: str) -> None:
    status = project.load()
    project.apply(
        events.PullOpened(
            PullRecord(phase=status.phase, pr_number=number, branch=branch, created_at=timestamp())
        )
    )
    project.save(f"record PR #{number}")


def record_merge(project: Project, number: int) -> None:
    if number not in [it.pr_number for it in project.load().pr_history]:
        hint = f"Record it first: `porch done {project.id} --pr {number} --branch BRANCH`."
        raise Refused(f"Project {project.id} has no record of PR #{number}.", hint)
    project.apply(events.PullMerged(number))
    project.save(f"PR #{number} merged")


def _begin(project: Project) -> ProjectState:
    guard.wait_until_idle(project)
    project.note_merge()
    return project.now()


def _apply(project: Project, now: ProjectState, event: events.Event) -> ProjectState:
    if isinstance(event, events.Built):
        review_files.discard(project, now)
    return project.apply(event, seen=now)


def _from_files(project: Project, now: ProjectState, need: Need) -> events.Event | None:
    if need is Need.REVIEW and (round := review_files.saved(project, now)[0]):
        return events.Reviewed(round)
    if need is Need.WORK and now.step == "answer" and (answers := _answers(project, now)):
        return answers
    return None


def _answers(project: Project, now: ProjectState) -> events.HandedIn | None:
    objections = now.review_round.objections if now.review_round else []
    answers = read_answers(project.file(rebuttal_file(now)) or "", objections)
    return events.HandedIn(answers) if all(it.id in answers for it in objections) else None


def _hand_in(project: Project, now: ProjectState, asking: bool) -> list[events.Event]:
    if now.step == "answer":
        if answers := _answers(project, now):
            return [answers]
        raise Refused(
            f"Every blocking finding needs an answer in {project.directory}/{rebuttal_file(now)}.",
            f"`porch next {project.id}` lists them.",
        )
    memo = project.private / _JUST_ADVANCED
    would_advance = not now.phase.gate and not now.phase.review
    if (now.unchanged and not asking) or (
        would_advance and memo.exists() and memo.read_text("utf-8") == now.content.tree
    ):
        raise Refused(
            f"Nothing has changed since {now.status.step_name} began or was sent back, so it is not done.",
            f"`porch next {project.id}` says what it needs.",
        )
    return [events.HandedIn(heard=now.status.feedback)]


def _check(project: Project, now: ProjectState, first: list[events.Event]) -> ProjectState:
    reports = checking.run_checks(project, now, now.due_checks)
    if failure := next((it for it in reports if it.failed), None):
        raise Refused(
            f"The check {failure.due.name} failed: {failure.result.detail}.",
            "Put that right and try again.",
        )
    after = project.now()
    if after.content.tree != now.content.tree:
        raise Refused(
            "Files changed while the checks ran, so their results do not count.", "Try again."
        )
    return project.apply(*first, checking.checked(reports), seen=now)


def _reviews(project: Project, now: ProjectState) -> events.Reviewed:
    round, missing = review_files.saved(project, now)
    if round:
        return events.Reviewed(round)
    names = ", ".join(review_file(now, name) for name in missing or ["MODEL"])
    raise Refused(
        f"Reviews are missing from {project.directory}: {names}.",
        f"Run `porch consult {project.id}`.",
    )


def _boundary(before: ProjectState, after: ProjectState) -> str | None:
    rule, status = after.protocol.context_refresh, after.status
    if not rule or status.finished:
        return None
    if before.phase == after.phase:
        boundary = f"plan-phase:{status.current_plan_phase}" if rule.on_plan_phase_advance else None
    else:
        boundary = f"enter:{status.phase}" if status.phase in rule.on_enter else None
    return None if boundary in [it.boundary for it in status.context_refreshes] else boundary

"""Planner mode's `porch done` and `porch gate`: run the checks, then take one step."""

from porch.agents import review_files, thread
from porch.engine import events
from porch.engine.steps import next_step
from porch.errors import Refused
from porch.files import write_atomic
from porch.project import checking, grading, leaks, pushing
from porch.project.commits import commit_record
from porch.project.content import ProjectState
from porch.project.project import Project
from porch.review.panel import rebuttal_file, review_file
from porch.run import notify, planner


class _Steps:
    """The events of one command. They are written together, since writing is the slow part."""

    def __init__(self, project: Project, state: ProjectState) -> None:
        self._project = project
        self._start = state
        self._events: list[events.Event] = []
        self.state = state

    def take(self, *happened: events.Event) -> None:
        for event in happened:
            self.state = self._project.record.preview(self.state, event)
            self._events.append(event)

    def write(self) -> None:
        if self._events:
            grading.apply(self._project, self._start, *self._events)


def hand_in(project: Project, *, only_to_gate: bool = False) -> None:
    """With `only_to_gate`, ask for the phase's gate, and never leave the phase."""
    state = planner.idle_state(project)
    if state.status.ended:
        pushing.commit_and_push(project)
        return
    if leaks.clean_history(project):
        state = project.state()
    thread.mark_own_writing(project, state)
    try:
        _advance(project, _go_back_if_stale(project, state), only_to_gate)
        planner.approve_by_policy(project, project.state())
    finally:
        if project.record.status == state.status:
            commit_record(project)  # A killed command may have left it uncommitted.
        else:
            pushing.commit_and_push(project)
        notify.announce(project)


def _advance(project: Project, state: ProjectState, only_to_gate: bool) -> None:
    if only_to_gate and not state.phase.gate and state.step != "gate":
        message = f"The {state.phase.id} phase has no gate."
        raise Refused(message, f"Finish it with `porch done {project.id}`.")

    leaks.require_clean(project, state)
    steps = _Steps(project, state)
    if state.step == "answer":
        steps.take(_answers(project, state), _check(project, state))
    elif state.step == "build":
        _refuse_no_work(project, state, only_to_gate)
        answers = planner.minor_answers(project, state)
        steps.take(events.HandedIn(answers, heard=state.status.feedback), _check(project, state))
        # From here on they count as heard, though one may have come since the last `next`.
        for item in state.status.feedback:
            if item.kind == "message":
                project.say("warning", f"The work must heed this message: {item.text}")
    elif state.unproven_checks:
        steps.take(_check(project, state))
    try:
        _go_on_after_checks(project, steps, only_to_gate)
    finally:
        steps.write()  # What has passed counts, even if the next step is refused.


def _go_on_after_checks(project: Project, steps: _Steps, only_to_gate: bool) -> None:
    # As in Codev, one `done` hands the work in, and another takes its reviews.
    just_built = steps.state.step == "check"
    if just_built:
        review_files.discard_outdated(project, steps.state)
        steps.take(events.Built())
    if steps.state.step == "review" and (only_to_gate or not just_built):
        steps.take(_saved_reviews(project, steps.state))
    if steps.state.step == "answer":
        hint = f"`porch next {project.id}` lists the findings to answer."
        raise Refused("A reviewer requests changes.", hint)

    due = next_step(steps.state)
    if isinstance(due, events.Advanced):
        # As in Codev, it is `next` that moves on from a phase of the plan.
        if not only_to_gate and not steps.state.phase.per_plan_phase:
            steps.take(due)
            write_atomic(planner.just_advanced_file(project), steps.state.content.tree)
    elif isinstance(due, events.Event):
        steps.take(due)


def _go_back_if_stale(project: Project, state: ProjectState) -> ProjectState:
    due = next_step(state)
    while isinstance(due, events.Changed):
        project.say("warning", f"Back to {due.phase}: {due.reason}.")
        state = project.record.apply(due, seen=state)
        due = next_step(state)
    return state


def _answers(project: Project, state: ProjectState) -> events.HandedIn:
    answers = planner.answers_from_file(project, state)
    if answers is None:
        path = f"{project.location.directory}/{rebuttal_file(state)}"
        raise Refused(
            f"Every blocking finding needs an answer in {path}.",
            f"`porch next {project.id}` lists them.",
        )
    return answers


def _refuse_no_work(project: Project, state: ProjectState, only_to_gate: bool) -> None:
    # After a rejection, `gate` is how a person asks again about the work as it is.
    was_not_reworked = state.unchanged and not only_to_gate
    if was_not_reworked or _is_repeated_done(project, state):
        raise Refused(
            f"Nothing has changed since {state.status.step_name} began or was sent back, "
            "so it is not done.",
            f"`porch next {project.id}` says what it needs.",
        )


def _is_repeated_done(project: Project, state: ProjectState) -> bool:
    """Whether a second `done` in a row would complete a phase that no one has worked on."""
    if state.phase.gate or state.phase.review:
        return False
    path = planner.just_advanced_file(project)
    return path.exists() and path.read_text("utf-8") == state.content.tree


def _check(project: Project, state: ProjectState) -> events.Checked:
    """Run the checks, and raise unless all pass."""
    reports, checked = checking.check_and_prove(project, state, state.due_checks)
    failure = checking.first_failure(reports)
    if failure:
        message = f"The check {failure.due.name} failed: {failure.result.detail}."
        raise Refused(message, "Put that right and try again.")
    after = project.state().content
    if after.snapshot != state.content.snapshot and after.tree != state.content.tree:
        message = "Files changed while the checks ran, so their results do not count."
        raise Refused(message, "Try again.")
    return checked


def _saved_reviews(project: Project, state: ProjectState) -> events.Reviewed:
    saved = review_files.read_saved(project, state)
    if saved.round:
        return events.Reviewed(saved.round)
    files = ", ".join(review_file(state, name) for name in saved.missing or ["MODEL"])
    raise Refused(
        f"Reviews are missing from {project.location.directory}: {files}.",
        f"Run `porch consult {project.id}`.",
    )

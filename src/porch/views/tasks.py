"""Puts what is due into the tasks that `porch next` prints, in Codev's form."""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

from porch.agents import conflict_prompt, findings_prompt, prompts, review_files
from porch.engine.position import DueCheck
from porch.engine.steps import Need
from porch.project.content import ProjectState
from porch.project.project import Project
from porch.review.panel import rebuttal_file, review_file
from porch.status.model import Status


class PlannerTask(NamedTuple):
    subject: str
    active_form: str
    description: str
    sequential: bool = True

    def as_json(self) -> dict[str, Any]:
        data: dict[str, Any] = {
            "subject": self.subject,
            "activeForm": self.active_form,
            "description": self.description,
        }
        if self.sequential:
            data["sequential"] = True
        return data


class NextTasks(NamedTuple):
    outcome: Literal["tasks", "gate_pending", "complete", "error"]
    status: Status
    tasks: Sequence[PlannerTask] = ()
    gate: str | None = None
    summary: str | None = None
    error: str | None = None

    def as_json(self) -> dict[str, Any]:
        data = {
            "status": self.outcome,
            "phase": self.status.phase,
            "iteration": self.status.iteration,
            "plan_phase": self.status.current_plan_phase,
            "error": self.error,
            "summary": self.summary,
            "gate": self.gate,
            "tasks": [task.as_json() for task in self.tasks] or None,
        }
        return {key: value for key, value in data.items() if value is not None}


def describe(project: Project, state: ProjectState, need: Need | None) -> NextTasks:
    """A `need` of None asks the agent to refresh its context."""
    status = state.status
    id = project.id
    if status.abandoned:
        return NextTasks("error", status, error=f"Project {id} was abandoned.")
    if need is Need.HELP:
        return NextTasks("error", status, error=f"Project {id} is blocked: {status.blocked}")
    if need is Need.NOTHING:
        summary = f"Project {id} has completed the {status.protocol} protocol."
        if state.protocol.verifies:
            return NextTasks("complete", status, summary=summary)
        return NextTasks("complete", status, [_merge(project)], summary=summary)
    if need is Need.DECISION:
        return NextTasks("gate_pending", status, [_wait(id, state.gate_name)], state.gate_name)
    return NextTasks("tasks", status, _tasks(project, state, need))


def _tasks(project: Project, state: ProjectState, need: Need | None) -> list[PlannerTask]:
    if need is None:
        return [_refresh(project)]
    if need is Need.REVIEW:
        return [_get_reviews(project, state)]
    if need in (Need.CHECKS, Need.PULL_REQUEST):
        return [_done(project.id)]
    if state.step == "answer":
        return [_answer(project, state), _done(project.id)]
    if need is Need.MERGE:
        return [_merge(project), *_work(project, state)]
    return _work(project, state)


def _work(project: Project, state: ProjectState) -> list[PlannerTask]:
    title = state.phase.title
    paragraphs = [
        *conflict_prompt.paragraphs(project, state),
        *prompts.context(project, state),
        *prompts.instructions(project, state),
        *prompts.news(project, state),
        *prompts.reminders(state),
    ]
    if state.last_round and findings_prompt.suggestions(state):
        name = review_files.answers_file(state.status, state.last_round)
        paragraphs.append(f"Write any answers in {project.location.directory}/{name}.")
    if not state.phase.after_merge:
        paragraphs.append(
            f"Add what you decide to the end of {project.location.thread}. "
            "Later phases, reviewers and the person who approves will read it."
        )
    if state.phase.opens_pr and not project.location.on_base:
        paragraphs.append(
            f"Commit your work, and open the pull request with `porch pr {project.id}`."
        )
    done = _done(project.id)
    # As in Codev, only a phase with a review has a task for each check.
    if not state.phase.review:
        text = "\n\n".join([*paragraphs, done.description])
        return [PlannerTask(f"{title}: do the work", f"Working on {title}", text)]
    build = PlannerTask(f"{title}: build", f"Building {title}", "\n\n".join(paragraphs))
    lines = prompts.check_lines(project, state)
    checks = []
    for due in state.due_checks:
        has_no_linter = due.kind.only_new and due.name not in lines
        if not due.check.skip and not has_no_linter:
            checks.append(_check(project, due, lines.get(due.name)))
    return [build, *checks, done]


def _check(project: Project, due: DueCheck, command: str | None) -> PlannerTask:
    text = f"`porch check {project.id}` must show {due.name} as passed."
    if command:
        text = f"This must pass: {command}"
    return PlannerTask(f"Run check: {due.name}", f"Checking {due.name}", text)


def _done(id: str) -> PlannerTask:
    text = f"Run `porch done {id}`. It runs the checks. Then run `porch next {id}`."
    return PlannerTask("Tell porch that the work is done", "Running porch done", text)


def _wait(id: str, gate: str) -> PlannerTask:
    text = (
        f"Stop here. A person must read `porch show {id}` and decide. "
        f"Never approve a gate yourself. Once they have, run `porch next {id}`."
    )
    return PlannerTask(f"Wait for {gate}", f"Waiting for {gate}", text, sequential=False)


def _refresh(project: Project) -> PlannerTask:
    text = (
        "A stage of the work is over. "
        f"Write what the next stage needs to know in {project.location.thread}, "
        f"have your context cleared, and then run `porch next {project.id}`. "
        "porch cannot clear it for you."
    )
    return PlannerTask("Refresh your context", "Refreshing context", text)


def _get_reviews(project: Project, state: ProjectState) -> PlannerTask:
    reviewers = review_files.panel_of(project, state)
    names = reviewers.names or reviewers.preferred or ["MODEL"]
    directory = project.location.directory
    files = "\n".join(f"- {directory}/{review_file(state, name)}" for name in names)
    text = (
        f"Run `porch consult {project.id}`, which starts the reviewers and records what they say. "
        f"Or save each reviewer's reply, ending in its VERDICT line, as:\n\n{files}\n\n"
        f"Then run `porch next {project.id}`."
    )
    return PlannerTask(f"Have {state.phase.title} reviewed", "Getting reviews", text)


def _answer(project: Project, state: ProjectState) -> PlannerTask:
    where = f"Write your answers in {project.location.directory}/{rebuttal_file(state)}."
    text = "\n\n".join([*prompts.news(project, state), *prompts.reminders(state), where])
    return PlannerTask("Write a rebuttal to the review", "Answering the review", text)


def _merge(project: Project) -> PlannerTask:
    command = project.workspace.config.forge.pr_merge or f"porch merge {project.id}"
    text = f"Merge it with `{command}`."
    if project.location.on_base:
        text = "The work is on the base branch: commit and push it."
    return PlannerTask("Merge the pull request", "Merging", text)

"""Puts what is due into the JSON that `porch next` prints."""

from typing import Any

from porch.agents import prompts, review_files
from porch.checks.runner import command_of
from porch.engine.steps import Need
from porch.project.project import Project, ProjectState
from porch.review.panel import rebuttal_file, review_file

Task = dict[str, Any]


def describe(project: Project, now: ProjectState, need: Need | None) -> dict[str, Any]:
    status, id = now.status, project.id
    answer: dict[str, Any] = {
        "status": "tasks",
        "phase": status.phase,
        "iteration": status.iteration,
    }
    if status.current_plan_phase:
        answer["plan_phase"] = status.current_plan_phase
    if status.abandoned:
        return answer | {"status": "error", "error": f"Project {id} was abandoned."}
    if need is Need.NOTHING:
        answer |= {
            "status": "complete",
            "summary": f"Project {id} has completed the {status.protocol} protocol.",
        }
        verifies = any(phase.after_merge for phase in now.protocol.phases)
        return answer if verifies else answer | {"tasks": [_merge(project)]}
    if need is Need.HELP:
        return answer | {"status": "error", "error": f"Project {id} is blocked: {status.blocked}"}
    if need is Need.DECISION:
        text = (
            f"Stop here. A person must read `porch show {id}` and decide. Never approve a gate yourself. "
            f"Once they have, run `porch next {id}`."
        )
        wait = _task(f"Wait for {now.gate_name}", f"Waiting for {now.gate_name}", text)
        return answer | {"status": "gate_pending", "gate": now.gate_name, "tasks": [wait]}
    return answer | {"tasks": _tasks(project, now, need)}


def _tasks(project: Project, now: ProjectState, need: Need | None) -> list[Task]:
    id, title = project.id, now.phase.title
    finish = f"Run `porch done {id}`. It runs the checks. Then run `porch next {id}`."
    done = _task("Tell porch that the work is done", "Running porch done", finish, sequential=True)
    if need is None:
        text = (
            f"A stage of the work is over. Write what the next stage needs to know in {project.thread}, have "
            f"your context cleared, and then run `porch next {id}`. porch cannot clear it for you."
        )
        return [_task("Refresh your context", "Refreshing context", text, sequential=True)]
    if need is Need.REVIEW:
        who = review_files.panel_of(project, now)
        files = "\n".join(
            f"- {project.directory}/{review_file(now, it)}"
            for it in who.names or who.preferred or ["MODEL"]
        )
        text = (
            f"Run `porch consult {id}`, which starts the reviewers and records what they say. Or save each "
            f"reviewer's reply, ending in its VERDICT line, as:\n\n{files}\n\nThen run `porch next {id}`."
        )
        return [_task(f"Have {title} reviewed", "Getting reviews", text, sequential=True)]
    if need in (Need.CHECKS, Need.PULL_REQUEST):
        return [done]
    if now.step == "answer":
        where = f"Write your answers in {project.directory}/{rebuttal_file(now)}."
        text = "\n\n".join([*prompts.news(project, now), where])
        return [
            _task("Write a rebuttal to the review", "Answering the review", text, sequential=True),
            done,
        ]
    parts = [
        *prompts.context(project, now),
        *prompts.instructions(project, now),
        *prompts.news(project, now),
    ]
    if now.phase.opens_pr and not project.on_base:
        parts.append(f"Commit your work, and open the pull request with `porch pr {id}`.")
    first = [_merge(project)] if need is Need.MERGE else []
    if not now.phase.review:
        return [
            *first,
            _task(
                f"{title}: do the work",
                f"Working on {title}",
                "\n\n".join([*parts, finish]),
                sequential=True,
            ),
        ]
    checks = [
        _task(
            f"Run check: {due.name}",
            f"Checking {due.name}",
            _check_text(project, due.name, command),
            sequential=True,
        )
        for due in now.due_checks
        if not due.check.skip
        for command in [command_of(due.name, due.check, project.repo.main, project.root)]
    ]
    return [
        _task(f"{title}: build", f"Building {title}", "\n\n".join(parts), sequential=True),
        *checks,
        done,
    ]


def _check_text(project: Project, name: str, command: str | None) -> str:
    return (
        f"This must pass: `{command}`"
        if command
        else f"`porch check {project.id}` must show {name} as passed."
    )


def _merge(project: Project) -> Task:
    command = project.config.forge.pr_merge or f"porch merge {project.id}"
    text = (
        "The work is on the base branch: commit and push it."
        if project.on_base
        else f"Merge it with `{command}`."
    )
    return _task("Merge the pull request", "Merging", text, sequential=True)


def _task(subject: str, active: str, description: str, *, sequential: bool = False) -> Task:
    task: Task = {"subject": subject, "activeForm": active, "description": description}
    return task | {"sequential": True} if sequential else task

"""What builders and reviewers share: their launch, retries after passing faults, and the budget."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from itertools import islice, repeat
from pathlib import Path

from porch import process
from porch.checks import python
from porch.engine.situation import Position
from porch.harness import launcher, registry
from porch.harness.base import Action, Agent, Event, Role, Said
from porch.harness.custom import Custom
from porch.harness.transcript import Conversation, Reply, Transcript
from porch.project.project import Project, ProjectState
from porch.status.model import Status, Usage

RETRY_SECONDS = (2.0, 10.0, 30.0)


@dataclass(frozen=True)
class Choice:
    """What this run's command line asks for."""

    harness: str | None = None
    command: str | None = None


def builder(project: Project, position: Position, choice: Choice) -> Agent:
    phase = position.phase
    explicit = choice.harness or choice.command
    name = choice.harness if explicit else phase.harness or position.status.harness
    model = phase.model if phase.harness in (None, name) else None
    return registry.resolve(
        "builder", project.config, harness=name, command=choice.command, model=model
    )


def job(
    project: Project,
    now: ProjectState,
    role: Role,
    folder: Path,
    conversation: Conversation | None = None,
) -> launcher.AgentJob:
    variables = {
        "PORCH_PROJECT_ID": project.id,
        "PORCH_PHASE": now.phase.id,
        "PORCH_ARTIFACT": now.content.paths.get(now.phase.id, ""),
    }
    variables |= python.variables(project.root, project.repo.main)
    reads = (project.private / "reviews/change.diff",) if role == "reviewer" else ()
    sandbox = project.workspace.sandbox
    return launcher.AgentJob(
        role, project.root, project.repo.main, folder, variables, conversation, None, sandbox, reads
    )


def run(
    project: Project,
    agent: Agent,
    job: launcher.AgentJob,
    prompt: str,
    interrupted: Callable[[], bool] = lambda: False,
) -> tuple[Reply, Usage]:
    prefix = f"{agent.name}: " if job.role == "reviewer" else ""

    # A custom builder has no actions to report but the lines that it prints.
    echo = islice(
        repeat(True), 500 if isinstance(agent.harness, Custom) and job.role == "builder" else 0
    )

    def watch(event: Event, transcript: Transcript) -> None:
        if isinstance(event, Action | Said) and (text := " ".join(event.text.split())[:300]):
            spending = Usage(tokens=transcript.tokens or 0, usd=transcript.usd or 0)
            if isinstance(event, Action) or (not text.startswith("COMMIT:") and next(echo, False)):
                project.say("action", prefix + text, spending)

    def should_stop() -> bool:
        project.heed_stop()
        return interrupted()

    started = time.monotonic()
    limits = project.config.porch.agent
    reply = launcher.run_turn(
        agent,
        job,
        prompt,
        limits=limits,
        registry=project.registry,
        watch=watch,
        interrupted=should_stop,
    )
    return reply, usage_of(reply, time.monotonic() - started)


def usage_of(reply: Reply, seconds: float = 0) -> Usage:
    if (
        reply.fault
        and not reply.tokens
        and reply.fault.kind in ("login", "limit", "passing", "stale", "missing")
    ):
        return Usage()
    return Usage(
        turns=1,
        tokens=reply.tokens or 0,
        usd=round(reply.usd or 0, 6),
        seconds=round(seconds, 1),
        turns_without_tokens=reply.tokens is None,
        turns_without_cost=reply.usd is None,
    )


def wait(project: Project, seconds: float) -> None:
    waiting = process.countdown(seconds)
    while waiting():
        project.heed_stop()
        process.pause(min(seconds, 0.1))


def over_budget(project: Project, status: Status) -> str | None:
    spent, budget = status.total_usage, project.config.porch.budget
    if (usd := status.budget_usd or budget.usd) and spent.usd >= usd:
        return f"the budget is spent: ${spent.usd:.2f} of ${usd:.2f}. Raise it with --budget"
    if budget.tokens and spent.tokens >= budget.tokens:
        return f"the budget is spent: {spent.tokens:,} of {budget.tokens:,} tokens. Raise porch.budget.tokens"
    if (usd and spent.turns_without_cost) or (budget.tokens and spent.turns_without_tokens):
        project.say("warning", "Some turns reported no usage, so the budget cannot count them.")
    return None

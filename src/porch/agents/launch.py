"""What builders and reviewers share: the choice of a harness, the launch, and its usage."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from porch import process, secret_scan
from porch.agents import change_script
from porch.checks import venv
from porch.engine.position import Position
from porch.harness import launcher, registry
from porch.harness.base import Action, Agent, Event, Role, Said
from porch.harness.custom import Custom
from porch.harness.transcript import Conversation, Reply, Transcript
from porch.project import task_copies
from porch.project.content import ProjectState
from porch.project.guard import Guarded
from porch.project.project import Project
from porch.status.model import Usage

RETRY_SECONDS = (2.0, 10.0, 30.0)
"""The pauses before a turn is tried again, after faults that pass, such as an overloaded API."""

_LINE_OF_BASE64 = r"[A-Za-z0-9+/=]{60,80}"
_MAX_ECHOED_LINES = 500
# With these faults and no tokens spent, the model never began, so no turn is counted.
_FAULTS_BEFORE_A_TURN = ("login", "limit", "passing", "stale", "missing")


class HarnessChoice(NamedTuple):
    """The builder that this run's command line asks for."""

    harness: str | None = None
    command: str | None = None

    @property
    def is_explicit(self) -> bool:
        return bool(self.harness or self.command)


def choose_builder(project: Project, position: Position, choice: HarnessChoice) -> Agent:
    """The command line beats the phase, which beats what the project remembers."""
    phase = position.phase
    if choice.is_explicit:
        name = choice.harness
    else:
        name = phase.harness or position.status.harness
    model = None
    if phase.harness in (None, name):
        model = phase.model  # A model's name means nothing to another harness.
    config = project.workspace.config
    return registry.resolve("builder", config, harness=name, command=choice.command, model=model)


def job_for(
    project: Project,
    state: ProjectState,
    role: Role,
    folder: Path,
    conversation: Conversation | None = None,
) -> launcher.AgentJob:
    root = project.location.root
    main = project.workspace.repo.main
    variables = {
        "PORCH_PROJECT_ID": project.id,
        "PORCH_PHASE": state.phase.id,
        "PORCH_ARTIFACT": state.content.paths.get(state.phase.id, ""),
        **venv.variables(root, main),
    }
    reads = [task_copies.folder(project), change_script.folder(project)]
    return launcher.AgentJob(
        role,
        root,
        main,
        folder,
        variables,
        conversation,
        sandbox=project.workspace.sandbox,
        reads=tuple(reads),
    )


def large_diff_file(project: Project) -> Path:
    """Where reviewers find a diff that is too large for their prompt."""
    return change_script.folder(project) / "change.diff"


def run_agent(
    guarded: Guarded,
    agent: Agent,
    job: launcher.AgentJob,
    prompt: str,
    interrupted: Callable[[], bool] = lambda: False,
) -> tuple[Reply, Usage]:
    """Run one unattended turn, and tell the listener what the agent does meanwhile."""
    project = guarded.project

    def should_stop() -> bool:
        project.raise_if_stopped()
        return interrupted()

    reply = launcher.run_turn(
        agent,
        job,
        prompt,
        limits=project.workspace.config.porch.agent,
        registry=project.private.processes,
        watch=_Narrator(project, agent, job.role),
        interrupted=should_stop,
    )
    return reply, usage_of(reply)


def usage_of(reply: Reply) -> Usage:
    if reply.fault and reply.fault.kind in _FAULTS_BEFORE_A_TURN and not reply.tokens:
        return Usage()
    estimated_usd = reply.estimated_usd or 0
    return Usage(
        turns=1,
        tokens=reply.tokens or 0,
        usd=round((reply.usd or 0) + estimated_usd, 6),
        seconds=round(reply.seconds, 1),
        turns_without_tokens=reply.tokens is None,
        turns_without_cost=reply.usd is None and reply.estimated_usd is None,
        estimated_usd=round(estimated_usd, 6),
    )


def pause_before_retry(project: Project, seconds: float) -> None:
    has_time = process.countdown(seconds)
    while has_time():
        project.raise_if_stopped()
        process.pause(min(seconds, 0.1))


class _Narrator:
    """Passes an agent's actions on as notices."""

    def __init__(self, project: Project, agent: Agent, role: Role) -> None:
        self._project = project
        self._prefix = ""
        if role == "reviewer":
            self._prefix = f"{agent.name}: "
        # A custom builder has no actions to report but the lines that it prints.
        self._lines_to_echo = 0
        if role == "builder" and isinstance(agent.harness, Custom):
            self._lines_to_echo = _MAX_ECHOED_LINES

    def __call__(self, event: Event, transcript: Transcript) -> None:
        if not isinstance(event, Action | Said):
            return
        text = " ".join(secret_scan.masked(event.text).split())[:300]
        # A private key may come a line at a time, and no line shows what it is part of.
        if not text or re.fullmatch(_LINE_OF_BASE64, text):
            return
        if isinstance(event, Said):
            if self._lines_to_echo == 0 or text.startswith("COMMIT:"):
                return
            self._lines_to_echo -= 1
        so_far = Usage(tokens=transcript.tokens or 0, usd=transcript.usd or 0)
        self._project.say("action", self._prefix + text, so_far)

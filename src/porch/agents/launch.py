"""What builders and reviewers share: the choice of a harness, the launch, and its usage."""

import re
import time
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
from porch.project import refused_hosts, task_copies
from porch.project.content import ProjectState
from porch.project.guard import Guarded
from porch.project.project import Project
from porch.status.usage import Usage

RETRY_SECONDS = (2.0, 10.0, 30.0)
"""The pauses before a turn is tried again, after faults that pass, such as an overloaded API."""

_LINE_OF_BASE64 = r"[A-Za-z0-9+/=]{60,80}"
# A builder that floods its output must not flood the log, or keep porch from watching the clock.
_LINES_AT_ONCE = 2000
_LINES_A_SECOND = 10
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
        sandbox=refused_hosts.sandbox_of(project, state),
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
        watch=_Narrator(project, agent, job),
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

    def __init__(self, project: Project, agent: Agent, job: launcher.AgentJob) -> None:
        self._project = project
        self._output = job.folder / "stdout"
        self._prefix = ""
        if job.role == "reviewer":
            self._prefix = f"{agent.name}: "
        # A custom builder has no actions to report but the lines that it prints.
        self._echoes = job.role == "builder" and isinstance(agent.harness, Custom)
        self._began = time.monotonic()
        self._echoed = 0
        self._has_warned = False

    def __call__(self, event: Event, transcript: Transcript) -> None:
        if isinstance(event, Action):
            self._say(event.text, transcript)
        elif isinstance(event, Said) and self._echoes:
            for line in re.finditer(r"(?m)^(?!COMMIT:).+", event.text):
                if not self._has_room():
                    break
                self._say(line[0], transcript)

    def _say(self, text: str, transcript: Transcript) -> None:
        text = " ".join(secret_scan.masked(text).split())[:300]
        # A private key may come a line at a time, and no line shows what it is part of.
        if not text or re.fullmatch(_LINE_OF_BASE64, text):
            return
        so_far = Usage(tokens=transcript.tokens or 0, usd=transcript.usd or 0)
        self._project.say("action", self._prefix + text, so_far)

    def _has_room(self) -> bool:
        """Count a line, and say whether it can be shown."""
        allowed = _LINES_AT_ONCE + _LINES_A_SECOND * (time.monotonic() - self._began)
        if self._echoed < allowed:
            self._echoed += 1
            return True
        if not self._has_warned:
            self._has_warned = True
            self._project.say(
                "warning",
                f"The builder prints so much that only {_LINES_A_SECOND} lines a second are shown "
                f"from here on. Until its next turn, all are in {self._output}",
            )
        return False

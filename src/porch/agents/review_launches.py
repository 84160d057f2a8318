"""The folders of reviewers' launches, whose replies and usage outlive a stopped or killed run."""

import hashlib
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel, ConfigDict, ValidationError

from porch.agents import launch
from porch.engine import events
from porch.errors import PorchError
from porch.files import write_atomic
from porch.harness import launcher, registry
from porch.project.content import ProjectState
from porch.project.project import Project


class _Launched(BaseModel):
    model_config = ConfigDict(defer_build=True)

    harness: str
    turns_before: int
    """The turns that the record had counted. Once it has more, it has counted this one too."""


def folder_for(project: Project, state: ProjectState, harness: str) -> Path:
    """The same question to the same harness has the same folder."""
    question = f"{harness}\0{state.version}\0{state.judged_digest()}"
    return project.private.reviews / hashlib.sha256(question.encode()).hexdigest()[:16]


def note_launch(state: ProjectState, folder: Path, harness: str) -> None:
    launched = _Launched(harness=harness, turns_before=state.status.total_usage.turns)
    write_atomic(folder.with_suffix(".json"), launched.model_dump_json())


def is_counted(state: ProjectState, folder: Path) -> bool:
    """Whether the record has the usage of the launch in this folder."""
    launched = _read(folder)
    return launched is not None and launched.turns_before != state.status.total_usage.turns


def record_unrecorded_usage(project: Project) -> None:
    """Record what reviewers used in a round that did not reach the record."""
    outputs = list(project.private.reviews.glob("*/stdout"))
    if not outputs:
        return
    state = project.state()
    spent = []
    for output in outputs:
        folder = output.parent
        launched = _read(folder)
        if launched is None or is_counted(state, folder):
            continue
        # The settings may no longer have that harness.
        with suppress(PorchError):
            agent = registry.named(launched.harness, project.workspace.config)
            job = launch.job_for(project, state, "reviewer", folder)
            reply = launcher.finished_reply(agent, job) or launcher.interrupted_reply(agent, job)
            usage = launch.usage_of(reply)
            if usage.turns:
                spent.append(events.Spent(agent.name, usage))
    if spent and not state.status.ended:
        project.record.apply(*spent)


def _read(folder: Path) -> _Launched | None:
    try:
        return _Launched.model_validate_json(folder.with_suffix(".json").read_bytes())
    except (OSError, ValidationError):
        return None

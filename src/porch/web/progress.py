"""How far a project has come, what that took, and what comes next. Read from its record and its log."""

import os
import re
from collections import Counter
from dataclasses import dataclass
from typing import Literal

from porch.engine.situation import Position
from porch.project.project import Project
from porch.protocol.model import Phase
from porch.repo.snapshot import digest
from porch.status.model import Gate, Status, Usage
from porch.views.overview import Standing, milliseconds_since
from porch.visible import uncoloured

LOG_BYTES = 64 * 1024

_STAMP = re.compile(r"(?m)^(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ) ")
_WAIT_BEGINS = ("asked", "blocked")
_WAIT_GOES_ON = ("sent", "amended", "incident", "pull-request", "repinned", "skipped")


@dataclass(frozen=True)
class Stage:
    phase: Phase
    state: Literal["done", "current", "ahead"]
    gate_name: str | None
    gate: Gate
    usage: Usage
    seconds: float
    waited: float
    """Of those seconds, the ones spent at a gate or blocked."""


def stages(position: Position) -> list[Stage]:
    status, passed = position.status, position.passed_phases
    elapsed, waited = _milliseconds(status)
    found = []
    for phase in position.protocol.phases:
        here = phase == position.phase
        at_own_gate = position.step in ("gate", "approved") and position.gate_name == phase.gate
        done = phase in passed or (here and (status.finished or at_own_gate))
        name = (here and status.waiting_gate()) or phase.gate
        found.append(
            Stage(
                phase,
                "done" if done else "current" if here else "ahead",
                name,
                status.gates.get(name or "") or Gate(),
                status.usage.get(phase.id) or Usage(),
                elapsed[phase.id] / 1000,
                waited[phase.id] / 1000,
            )
        )
    return found


def next_command(it: Standing, position: Position) -> str | None:
    """What a person types to go on, where no run will do so by itself."""
    status, project = it.status, it.project
    if it.state == "abandoned" or project.running:
        return None
    if it.state == "finished":
        command = "cleanup" if project.is_merged(status) else "merge"
        return f"porch {command} {project.id}" if project.has_worktree else None
    if (
        position.step == "approved"
        and position.protocol.delivers(position.phase)
        and not project.on_base
    ):
        return f"porch {'run' if project.is_merged(status) else 'merge'} {project.id}"
    planned = not status.turns and (status.start or not status.has_full_log)
    return f"porch {'next' if planned else 'run'} {project.id}"


def question_digest(status: Status) -> str:
    """Identifies what a message answers: the builder's question, or that it has none."""
    return digest([(status.blocked or "").encode(errors="replace")])


def log_tail(project: Project) -> list[tuple[str, str]]:
    """The latest entries, as time and text. One that is cut has no time."""
    try:
        with (project.private / "log.txt").open("rb") as file:
            skipped = file.seek(max(os.fstat(file.fileno()).st_size - LOG_BYTES, 0))
            text = uncoloured(file.read(LOG_BYTES).decode(errors="replace"))
    except FileNotFoundError:
        return []
    cut, *entries = _STAMP.split(text)
    lead = [("", f"(for earlier lines: porch log {project.id})\n…{cut}")] if skipped else []
    return [*lead, *zip(entries[::2], entries[1::2], strict=True)]


def _milliseconds(status: Status) -> tuple[Counter[str], Counter[str]]:
    """By phase: in all, and waiting for a person."""
    elapsed, waited, waiting = Counter[str](), Counter[str](), False
    ends: list[str | None] = [moment.at for moment in status.log[1:]]
    if not (status.finished or status.abandoned):
        ends.append(None)
    for moment, end in zip(status.log, ends, strict=False):
        lasted = max(milliseconds_since(moment.at, end), 0)
        waiting = moment.event in _WAIT_BEGINS or (waiting and moment.event in _WAIT_GOES_ON)
        elapsed[moment.phase] += lasted
        waited[moment.phase] += lasted * waiting
    return elapsed, waited

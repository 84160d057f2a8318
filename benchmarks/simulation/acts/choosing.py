"""Chooses a world's next step.

The user mostly does what porch last suggested, so that projects reach their merge and clean-up.
porch's words steer only this choice, and never the judge.
"""

import re
from dataclasses import dataclass, replace

from benchmarks.simulation.acts import people
from benchmarks.simulation.steps import (
    APP,
    LAST_GATE,
    SECOND_CLONE,
    Command,
    Dice,
    Project,
    Step,
)
from benchmarks.simulation.world import Plan

_PROJECTS_AT_ONCE = 3
_REFUSALS_BEFORE_ABANDONING = 5
_APPROVAL_FLAG = "--a-human-explicitly-approved-this"

_UNPROMPTED_COMMANDS = {
    "run": 2,
    "approve": 2,
    "reject": 3,
    "send": 1.5,
    "rollback": 1.5,
    "check": 1.5,
    "consult": 1.5,
    "merge": 3,
    "cleanup": 2.5,
    "abandon": 1,
    "stop": 0.7,
    "status": 1,
    "audit": 1.5,
}
_SECOND_CLONE_COMMANDS = {"approve": 2, "reject": 2, "rollback": 2}
_COMMANDS_DURING_A_TURN = {"stop": 2, "send": 1, "abandon": 1, "merge": 1}

# About how many changes a command makes. A kill is aimed at one of them.
_CHANGES = {"run": 70, "merge": 30, "cleanup": 16, "consult": 24}
_CHANGES_OF_OTHER_COMMANDS = 12


@dataclass
class _Progress:
    next_command: str = "run"
    gate: str = LAST_GATE
    refusals: int = 0
    untidy_place: str | None = None
    """Where the user clears up before the next command, because the last was refused."""
    is_started: bool = False
    exists: bool = False
    """Whether a `run` has succeeded, so that the next needs no task."""
    is_over: bool = False


class Chooser:
    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self._progress = {project: _Progress() for project in plan.projects}
        self._queued: list[Step] = []

    def next_step(self, dice: Dice) -> Step:
        if self._queued:
            return self._queued.pop(0)
        started = [project for project in self.plan.projects if self._progress[project].is_started]
        active = [project for project in self.plan.projects if not self._progress[project].is_over]
        active = active[:_PROJECTS_AT_ONCE]
        under_way = [project for project in active if project in started]

        kind = dice.pick({"follow": 34, "act": 57, "unprompted": 7, "second clone": 2})
        if active and (kind == "follow" or not started):
            return self._follow(dice, active)
        project = dice.choice(started)
        if under_way and dice.chance(0.8):
            project = dice.choice(under_way)
        if kind == "unprompted":
            return self._disturb(
                dice, self._command(dice, dice.pick(_UNPROMPTED_COMMANDS), project)
            )
        if kind == "second clone" and self.plan.has_remote:
            command = self._command(dice, dice.pick(_SECOND_CLONE_COMMANDS), project)
            self._queued.append(replace(command, clone=SECOND_CLONE))
            return people.fetch_in_second_clone()
        return people.ordinary_act(dice, self.plan, project)

    def observe(self, command: Command, status: int, output: str) -> None:
        """Take from a command's output what to do next with its project."""
        progress = self._progress[command.project]
        if command.name == "run" and status == 0:
            progress.exists = True
        if command.clone != APP or status < 0:
            return
        if command.name == "cleanup" and status == 0:
            progress.is_over = True
            return
        was_prompted = command.name == progress.next_command
        if was_prompted and status != 0 and "content changed" not in output:
            progress.refusals += 1
            progress.untidy_place = "main checkout"
            if command.name != "merge" or ".builders/" in output:
                progress.untidy_place = "worktree"
        elif was_prompted and status == 0 and command.name == "merge":
            progress.refusals = 0

        gate = re.search(r"waiting at ([\w-]+)", output)
        hint = re.search(r"porch (run|approve|merge|cleanup) ", output)
        has_merged = was_prompted and command.name == "merge"
        if gate:
            progress.gate = gate[1]
            progress.next_command = "approve"
        elif status == 0 and (has_merged or "its work is in" in output):
            progress.next_command = "cleanup"
        elif hint and (was_prompted or status == 0):
            progress.next_command = hint[1]
        elif was_prompted and command.name != "merge":
            progress.next_command = "run"

    def _follow(self, dice: Dice, active: list[Project]) -> Step:
        project = dice.choice(active)
        # An approved project often waits, so that its base moves and others catch up with it.
        ready = [other for other in active if self._progress[other].next_command == "merge"]
        if ready == [project]:
            project = dice.choice(active)
        while project.parent and not self._progress[project.parent].is_started:
            project = project.parent
        progress = self._progress[project]
        progress.is_started = True
        if progress.refusals >= _REFUSALS_BEFORE_ABANDONING:
            progress.is_over = True
            return self._disturb(dice, self._command(dice, "abandon", project))

        command = self._command(dice, progress.next_command, project)
        if command.name == "cleanup" and progress.refusals and dice.chance(0.7):
            return self._disturb(dice, self._command(dice, "abandon", project))
        if command.name == "merge":
            command = self._disturb_merge(dice, command, active)
        else:
            command = self._disturb(dice, command)
        if progress.untidy_place is None:
            return command
        place = progress.untidy_place
        progress.untidy_place = None
        self._queued.append(command)
        return people.tidy_up(dice, self.plan, project, place)

    def _command(self, dice: Dice, name: str, project: Project) -> Command:
        if name == "abandon":
            return Command("cleanup", project, ("--abandon",))
        task = ("--task", f"task{project.id}")
        options = {
            "run": (*task, "--protocol", project.protocol, "--base", project.base),
            "approve": (self._progress[project].gate, _APPROVAL_FLAG),
            "reject": ("-m", "Again"),
            "send": ("Hello",),
            "rollback": (
                dice.choice(["implement", "pr" if project.protocol == "air" else "plan"]),
            ),
        }
        if name == "run" and self._progress[project].exists:
            return Command(name, project)
        return Command(name, project, options.get(name, ()))

    def _disturb_merge(self, dice: Dice, command: Command, active: list[Project]) -> Command:
        stop_at = dice.randint(1, _CHANGES["merge"])
        for other in active:
            is_ready = self._progress[other].next_command == "merge"
            if other != command.project and is_ready and dice.chance(0.7):
                return replace(command, stop_at=stop_at, meanwhile=Command("merge", other))
        if dice.chance(0.2):
            act = people.act_during_a_merge(dice, self.plan, command.project)
            return replace(command, stop_at=stop_at, meanwhile=act)
        return self._disturb(dice, command)

    def _disturb(self, dice: Dice, command: Command) -> Command:
        """Sometimes have a command killed, or have something happen during its agent's turn."""
        if command.name in ("status", "audit", "stop"):
            return command
        if dice.chance(0.15):
            changes = _CHANGES.get(command.name, _CHANGES_OF_OTHER_COMMANDS)
            return replace(command, stop_at=dice.randint(1, changes))
        if command.name not in ("run", "consult") or dice.chance(0.8):
            return command

        role = "reviewer"
        if command.name == "run" and dice.chance(0.6):
            role = "builder"
        meanwhile = dice.pick({"kill": 1, "act": 2, "command": 1})
        if meanwhile == "act":
            act = people.act_during_a_turn(dice, self.plan, command.project)
            return replace(command, stop_at=role, meanwhile=act)
        if meanwhile == "command":
            other = self._command(dice, dice.pick(_COMMANDS_DURING_A_TURN), command.project)
            return replace(command, stop_at=role, meanwhile=other)
        return replace(command, stop_at=role)

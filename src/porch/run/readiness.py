"""Finds out that the checks can run, before a builder is paid for code that they must judge.

Beside a planning turn, they are tried in a scratch worktree of the base. Otherwise they are tried
in the project's own, before the turn.
"""

import re
import threading
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import replace

from porch import process
from porch.checks import set_up_note, trial
from porch.checks.baseline import Baseline
from porch.checks.commands import Script
from porch.checks.shell import CommandResult, Shell
from porch.engine import events
from porch.errors import PorchError
from porch.files import write_atomic
from porch.project import guard
from porch.project.check_settings import check_commands
from porch.project.content import ProjectState
from porch.project.project import Project
from porch.project.shell import shell_for, tool_shell, undo_edits
from porch.project.slots import CheckSlot
from porch.status.log import LogEvent
from porch.toolchains.base import Command

_CANNOT_RUN = "the checks cannot run"
_READY = CommandResult(0, "", 0)


def take_turn_if_ready(
    project: Project, state: ProjectState, take_turn: Callable[[], None]
) -> None:
    """Take the builder's turn, unless a check cannot run. Then block the project for a person."""
    if not _is_due(project, state):
        take_turn()
        return
    readiness = _Readiness(project, state)
    if state.protocol.judges_document(state.phase):
        problem = readiness.beside(take_turn)
    else:
        problem = readiness.before(take_turn)
    status = project.record.load()
    if problem and not status.blocked and not status.ended:
        # Whatever the person installs or sets meanwhile must reach the worktree.
        set_up_note.void(project.location.git)
        remedy = (
            "Put that right, or set porch.checks or worktree.postSpawn in .codev/config.json. "
            f"If mending it is part of the task, say so with `porch send {project.id} TEXT`"
        )
        reason = f"{_CANNOT_RUN}: {problem.rstrip('.')}. {remedy}"
        project.record.apply(events.Blocked(reason, fault="checks"))


def _is_due(project: Project, state: ProjectState) -> bool:
    if not project.location.has_worktree or project.private.checks_can_run.exists():
        return False
    protocol = state.protocol
    coding = [phase.id for phase in protocol.phases if not protocol.judges_document(phase)]
    was_told = False
    for moment in state.status.log:
        if moment.event == LogEvent.TURN and moment.phase in coding:
            return False
        if moment.event == LogEvent.BLOCKED and str(moment.text).startswith(_CANNOT_RUN):
            was_told = True
        if moment.event == LogEvent.SENT and was_told:
            return False
    return True


class _Readiness:
    def __init__(self, project: Project, state: ProjectState) -> None:
        self._project = project
        self._state = state
        self._script, self._others = _commands(project, state)
        # This also measures the content, before a turn can change it.
        content = state.content
        self._is_base = not any(content.is_code(file.path) for file in content.files)

    def before(self, take_turn: Callable[[], None]) -> str | None:
        """Try the checks in the project's worktree, and take the turn unless there is a problem."""
        project = self._project
        with tool_shell(project, self._state) as shell:
            problem = self._missing_program(shell) or self._try_here(shell)
        if problem:
            return problem
        write_atomic(project.private.checks_can_run, "")
        take_turn()
        return None

    def beside(self, take_turn: Callable[[], None]) -> str | None:
        """Take the turn, and meanwhile try the checks on the base."""
        turn_ended = threading.Event()
        problems = []

        # The turn's own guard watches what happens outside the worktree.
        with guard.raised(self._project, self._state, for_long=True) as guarded:
            shell = shell_for(guarded)
            problem = self._missing_program(shell)
            if problem:
                return problem

            def turn() -> None:
                try:
                    take_turn()
                finally:
                    turn_ended.set()

            def on_base() -> None:
                # With no answer now, they are tried again before the first turn that writes code.
                with suppress(trial.OutOfTime, PorchError):
                    problems.append(self._try_on_base(shell, lambda: not turn_ended.is_set()))

            process.in_parallel(lambda work: work(), [turn, on_base])
        return next(iter(problems), None)

    def _try_here(self, shell: Shell) -> str | None:
        project = self._project
        shared = self._baseline(shell).shared(self._script, "can run")
        if shared.read() or not self._script.commands:
            return None
        with closing(CheckSlot(project)) as slot:
            slot.take(shell.tick)
            if shared.read():
                return None  # The project that had the slot has found it out.
            project.say("step", "Trying the checks before the first turn.")
            found = trial.run(shell, self._script, lambda: False)
            undo_edits(project, self._state)
            if not found.problem and self._is_base:
                self._keep(self._baseline(shell), found)
                shared.write(_READY)
        return self._unless_in_task(found.problem)

    def _try_on_base(self, shell: Shell, has_spare_time: Callable[[], bool]) -> str | None:
        limited = trial.limited(shell, has_spare_time)
        baseline = self._baseline(limited)
        shared = baseline.shared(self._script, "can run")
        with shared.claimed(limited.tick), closing(CheckSlot(self._project)) as slot:
            if not shared.read() and self._script.commands:
                slot.take(limited.tick)
                with baseline.checkout() as checkout:
                    scratch = replace(checkout, tick=shell.tick)
                    found = trial.run(scratch, self._script, has_spare_time)
                if found.problem:
                    return self._unless_in_task(found.problem)
                self._keep(baseline, found)
                shared.write(_READY)
        write_atomic(self._project.private.checks_can_run, "")
        return None

    def _keep(self, baseline: Baseline, found: trial.Trial) -> None:
        """Spare the proofs a run of their own on the base."""
        if found.result:
            baseline.keep(self._script, found.result)
        if found.cases is not None:
            baseline.keep_cases(self._script, self._state.content.at_fork().code, found.cases)

    def _missing_program(self, shell: Shell) -> str | None:
        for command in self._others:
            problem = self._unless_in_task(trial.missing_program(shell, command))
            if problem:
                return problem
        return None

    def _unless_in_task(self, problem: str | None) -> str | None:
        """A module or a script that is missing may be what the task asks for."""
        if problem is None:
            return None
        task = self._project.record.task()
        for name in re.findall(r"(?:No module named|open(?: file)?) '?([\w./-]+)", problem):
            if re.search(rf"(?<![\w-]){re.escape(name.rpartition('/')[2])}\b", task):
                return None
        return problem

    def _baseline(self, shell: Shell) -> Baseline:
        project = self._project
        config = project.workspace.config
        return Baseline(self._state.content, config, shell, project.private.folder)


def _commands(project: Project, state: ProjectState) -> tuple[Script, list[Command]]:
    """Return what builds and tests, and the commands that the protocol or the settings give.

    Those may do anything, such as deploy a preview, so only their programs are looked for.
    """
    commands = check_commands(project)
    scripts = {"build": Script([], 0), "tests": Script([], 0)}
    own = {}
    for phase in state.protocol.main_path():
        for name, check in phase.checks.items():
            if check.skip or check.optional or check.paths:
                continue
            purpose = check.kind(name).detects
            if purpose in ("build", "tests"):
                scripts[str(purpose)] = commands.script(name, check)
            if check.command:
                [own[name]] = commands.script(name, check).commands
    return scripts["build"].then(scripts["tests"]), list(own.values())

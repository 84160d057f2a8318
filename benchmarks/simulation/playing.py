"""Carries out a world's steps, and calls the judge whenever porch and someone else take turns."""

import signal
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import psutil

from benchmarks.simulation.acts import agent
from benchmarks.simulation.acts.choosing import Chooser
from benchmarks.simulation.forking import Fork
from benchmarks.simulation.judge.git import git
from benchmarks.simulation.judge.verdicts import Failure, Judge
from benchmarks.simulation.steps import APP, Act, Command, Dice, Step
from benchmarks.simulation.world import FUNCTIONS, Plan, World

# A command that passes either limit has hung. Neither is near what a sound one needs.
_SILENT_SECONDS = 120
_TURNS_IN_A_COMMAND = 30

_POLL_SECONDS = 0.05
_IDLE_POLLS = 3


@dataclass
class Played:
    """One step of a world, and what came of it."""

    number: int
    step: Step
    log: list[str] = field(default_factory=list)
    failures: list[Failure] = field(default_factory=list)


@dataclass
class Result:
    history: list[Played]
    steps: Counter[str]
    """How many steps there were of each kind."""
    successes: Counter[str]
    """How many of them exited with 0."""
    counts: Counter[str]


class _Hang(Exception):
    pass


def play_world(plan: Plan, folder: Path) -> Result:
    """Choose and play steps until the world has had its number of them."""
    chooser = Chooser(plan)
    player = Player(World(plan, folder), chooser.observe)
    while player.steps.total() < plan.length and not player.has_hung:
        number = len(player.history) + 1
        player.play(number, chooser.next_step(Dice(plan.seed, str(number))))
    return player.result()


def replay(plan: Plan, folder: Path, selection: list[Played]) -> Result:
    """Play some of a world's steps again, in a new copy of that world."""
    player = Player(World(plan, folder), lambda *_: None)
    for played in selection:
        if not player.has_hung:
            player.play(played.number, played.step)
    return player.result()


class Player:
    def __init__(self, world: World, observe: Callable[[Command, int, str], None]) -> None:
        self.world = world
        self.observe = observe
        self.judge = Judge(world.top, world.scratch)
        self.history: list[Played] = []
        self.steps: Counter[str] = Counter()
        self.successes: Counter[str] = Counter()
        self.counts: Counter[str] = Counter()
        self.has_hung = False
        self._running: list[Fork] = []
        self._turns = 0
        self._is_disturbed = False

    def play(self, number: int, step: Step) -> None:
        played = Played(number, step)
        self.history.append(played)
        self.judge.failures = played.failures
        self._turns = 0
        self._is_disturbed = False
        if isinstance(step, Act):
            self._count(step.kind, self._act(step))
            return
        try:
            fork = self._start(step)
            self._serve(fork)
            # A second command may have been waiting for the first.
            for other in list(self._running):
                self._serve(other)
            self._count(f"porch: {step.kind}", fork.status)
        except _Hang as hang:
            self.judge.fail("hang", str(hang))
            self.has_hung = True
        finally:
            while self._running:
                self._log(self._running.pop().close())

    def result(self) -> Result:
        counts = self.counts + self.judge.counts
        counts["tokens still found at the end"] = len(self.judge.tokens.known)
        git_dir = self.world.top / APP / ".git"
        counts["saves as refs"] = len(
            git(git_dir, "for-each-ref", "refs/porch-salvage").splitlines()
        )
        counts["saves as folders"] = len(list(git_dir.glob("porch-salvage/*")))
        return Result(self.history, self.steps, self.successes, counts)

    def _act(self, act: Act) -> int:
        status = self.world.shell(act.place, act.script).returncode
        self.judge.after_others()
        if status:
            self._log(f"exit {status}")
        return status

    def _start(self, command: Command) -> Fork:
        self.judge.before_command(command)
        fork = Fork(self.world, command)
        self._running.append(fork)
        return fork

    def _serve(self, fork: Fork, *, until_idle: bool = False) -> None:
        """Answer a command and its agents until it ends, or until it waits for another command."""
        deadline = time.monotonic() + _SILENT_SECONDS
        idle_polls = 0
        while not fork.has_ended():
            event = fork.next_event(_POLL_SECONDS)
            if event:
                self._answer(fork, event)
                deadline = time.monotonic() + _SILENT_SECONDS
            elif time.monotonic() > deadline:
                raise _Hang(f"{fork.command} did not end")
            elif until_idle:
                idle_polls = idle_polls + 1 if fork.is_idle() else 0
                if idle_polls == _IDLE_POLLS:
                    return
        self._finish(fork)

    def _answer(self, fork: Fork, event: str) -> None:
        name, *details = event.split("|")
        if name == "ended":
            fork.has_ended(wait=True)
        elif name == "paused":
            self._disturb(fork)
            fork.tell("porch", "go on")
        elif name == "turn":
            self._take_turn(fork, *details)

    def _finish(self, fork: Fork) -> None:
        command = fork.command
        self._running.remove(fork)
        output = fork.close()
        self._log(output)
        self._log(f"porch {command.name} {command.project.id}: exit {fork.status}")
        self.judge.after_command(command, fork.status, output)
        self.observe(command, fork.status, output)
        self.counts["kills that hit"] += fork.status == -signal.SIGKILL
        if command.name == "cleanup":
            self.counts["clean-ups that removed a worktree"] += "Removed " in output

    def _disturb(self, fork: Fork) -> None:
        self._is_disturbed = True
        meanwhile = fork.command.meanwhile
        if meanwhile is None:
            fork.kill()
        self.judge.after_porch()
        if isinstance(meanwhile, Act):
            self.counts["acts in the middle of a command"] += 1
            self._act(meanwhile)
        elif isinstance(meanwhile, Command):
            self.counts["commands in the middle of another"] += 1
            self._serve(self._start(meanwhile), until_idle=fork.command.name == "merge")

    def _take_turn(
        self, fork: Fork, pid: str, role: str, phase: str, document: str, folder: str
    ) -> None:
        command = fork.command
        self._turns += 1
        if self._turns > _TURNS_IN_A_COMMAND:
            raise _Hang(f"{command} launched more than {_TURNS_IN_A_COMMAND} agents")
        self.judge.before_turn(command, Path(folder))

        dice = Dice(self.world.plan.seed, f"{self.history[-1].number}t{self._turns}")
        if role == "builder":
            turn = agent.builder_turn(dice, self.world.plan, command.project, phase, document)
        else:
            turn = agent.reviewer_turn(dice)
        (fork.folder / "turn.sh").write_text(f'. "{FUNCTIONS}"\n{turn.script}\n')
        fork.tell("agent", "act")
        self._wait_for_agent(fork, int(pid))
        self.judge.after_others()
        if turn.script:
            self._log(f"{role}, in {phase}: {turn.script}")
            self._count(f"agent: {role}: {turn.kind}", 0)

        if command.stop_at == role and not self._is_disturbed:
            self._disturb(fork)
        fork.tell("agent", turn.reply)
        if fork.has_ended():
            _wait_for_exit(int(pid))

    def _wait_for_agent(self, fork: Fork, pid: int) -> None:
        deadline = time.monotonic() + _SILENT_SECONDS
        while _is_alive(pid):
            event = fork.next_event(_POLL_SECONDS)
            if event == "acted":
                return
            if event:
                self._answer(fork, event)
            if time.monotonic() > deadline:
                raise _Hang("the agent's script did not end")

    def _count(self, kind: str, status: int | None) -> None:
        self.steps[kind] += 1
        self.successes[kind] += status == 0

    def _log(self, text: str) -> None:
        self.history[-1].log += text.splitlines()


def _is_alive(pid: int) -> bool:
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def _wait_for_exit(pid: int) -> None:
    """Let an agent that outlived porch finish, so that a replay finds the same state."""
    deadline = time.monotonic() + _SILENT_SECONDS
    while _is_alive(pid) and time.monotonic() < deadline:
        time.sleep(0.002)

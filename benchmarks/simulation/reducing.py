"""Cuts a failing world down to the steps that its failure needs."""

import tempfile
from pathlib import Path

from benchmarks.simulation.playing import Played, replay
from benchmarks.simulation.steps import Command
from benchmarks.simulation.world import Plan


def reduce(plan: Plan, history: list[Played], folder: Path) -> list[Played]:
    """Drop steps for as long as the last one still breaks the same rule."""
    last = history[-1]
    rule = last.failures[0].rule

    def try_without(dropped: list[Played]) -> None:
        nonlocal history
        numbers = {played.number for played in dropped}
        selection = [played for played in history if played.number not in numbers]
        if len(selection) == len(history):
            return
        with tempfile.TemporaryDirectory(dir=folder) as temporary:
            replayed = replay(plan, Path(temporary), selection).history
        rules = [failure.rule for failure in replayed[-1].failures]
        if replayed[-1].number == last.number and rule in rules:
            history = replayed

    # Other projects are the largest parts that seldom matter, so they are tried first.
    for project in reversed(plan.projects):
        commands = [played for played in history[:-1] if isinstance(played.step, Command)]
        try_without([played for played in commands if played.step.project == project])

    size = len(history)
    while size > 1:
        size = max(1, size // 3)
        earlier = history[:-1]
        for start in reversed(range(0, len(earlier), size)):
            try_without(earlier[start : start + size])
    return history

"""What every command starts from: the workspace, which prints its notices, and the caller."""

import time
from pathlib import Path

import click

from porch.actions.caller import Caller, Channel, identify
from porch.cli.output import at_terminal, clean, echo_styled, say
from porch.project.notices import Notice
from porch.project.workspace import Workspace
from porch.views.wording import spending

OUTPUT_LINES = 40
"""How much of a failed command's output is shown."""
MARKS = {"step": "»", "action": " ", "good": "✓", "bad": "✗", "warning": "!", "output": " "}
_COLOURS = {"step": "cyan", "good": "green", "bad": "red", "warning": "yellow"}


class Printer:
    """Prints notices. In a run, each line starts with the phase, the time so far and the usage."""

    def __init__(self, *, running: bool = False, err: bool = False) -> None:
        self._running = running
        self._err = err
        self._started = time.monotonic()

    def __call__(self, notice: Notice) -> None:
        if notice.tone == "output":
            lines = notice.text.split("\n")[-OUTPUT_LINES:]
            say("\n".join(f"    {line}" for line in lines), err=self._err)
            return
        text = clean(f"{MARKS[notice.tone]} {notice.text}")
        line = click.style(text, fg=_COLOURS.get(notice.tone))
        if self._running and notice.phase:
            line = click.style(clean(self._lead(notice)), dim=True) + line
        echo_styled(line, err=self._err or not notice.project)

    def _lead(self, notice: Notice) -> str:
        minutes, seconds = divmod(int(time.monotonic() - self._started), 60)
        facts = [notice.phase, f"{minutes}:{seconds:02}"]
        if notice.usage and notice.usage.tokens:
            facts.append(spending(notice.usage))
        return f"[{' · '.join(facts)}] "


def open_workspace(*, running: bool = False, json: bool = False) -> Workspace:
    """With `json`, notices go to standard error, so that standard output holds nothing else."""
    workspace = Workspace(Path.cwd(), Printer(running=running, err=json))
    warn_of_settings(workspace.ignored_settings())
    return workspace


def warn_of_settings(warnings: list[str]) -> None:
    """Print each warning on standard error, once in a command."""
    context = click.get_current_context()
    printed = context.meta.setdefault("porch.warnings", set())
    for warning in warnings:
        if warning not in printed:
            Printer()(Notice("warning", warning))
            printed.add(warning)
        # This is the poll cache, which would repeat the answer without the warning.
        context.obj = None


def this_caller(workspace: Workspace | None) -> Caller:
    channel: Channel = "terminal" if at_terminal() else "script"
    return identify(workspace, channel)

"""Printing. Text from agents, issues and checks passes through `clean`, so it cannot drive the terminal."""

import json
import os
import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING

import click

from porch.errors import PorchError
from porch.visible import uncoloured, visible

if TYPE_CHECKING:
    from porch.project.project import Project
    from porch.project.workspace import Notice, Workspace
    from porch.status.model import Usage

_TONES = {
    "step": ("»", "cyan"),
    "action": (" ", None),
    "good": ("✓", "green"),
    "bad": ("✗", "red"),
    "warning": ("!", "yellow"),
}


def clean(text: str) -> str:
    return visible(uncoloured(text))


def say(
    text: str = "", colour: str | None = None, *, bold: bool = False, err: bool = False
) -> None:
    click.secho(
        clean(text),
        fg=colour,
        bold=bold or None,
        err=err,
        color=False if os.environ.get("NO_COLOR") else None,
    )


def emit(data: object, *, indent: int | None = None, lasting: bool = False) -> None:
    """A `lasting` answer holds until a file changes, and so may be given again without the work."""
    click.echo(text := json.dumps(data, indent=indent, separators=None if indent else (",", ":")))
    if lasting and (memo := click.get_current_context().obj):
        memo.keep(text)


def complain(error: PorchError) -> None:
    say(f"porch: {error.message}", "red", err=True)
    if error.hint:
        say(error.hint, err=True)


def at_terminal() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()


def spending(usage: "Usage") -> str:
    """An unknown cost is never shown as 0."""
    tokens = f"{usage.tokens / 1000:.1f}k" if usage.tokens >= 1000 else str(usage.tokens)
    parts = [f"{tokens}{'+' * bool(usage.turns_without_tokens)} tokens"] if usage.tokens else []
    if usage.usd:
        parts.append(
            f"${usage.usd:.{2 if usage.usd >= 0.1 else 3}f}{'+' * bool(usage.turns_without_cost)}"
        )
    elif usage.turns_without_cost:
        parts.append("cost unknown")
    return ", ".join(parts)


def duration(seconds: float) -> str:
    for unit, size in (("d", 86400), ("h", 3600), ("min", 60)):
        if seconds >= 2 * size:
            return f"{seconds // size:.0f} {unit}"
    return f"{seconds:.0f} s"


class Printer:
    """Prints notices. A run's lines start with its phase, the time so far, and the usage."""

    def __init__(self, *, running: bool = False, err: bool = False) -> None:
        self._running, self._err = running, err
        self._started = time.monotonic()

    def __call__(self, notice: "Notice") -> None:
        if notice.tone == "output":
            say("\n".join(f"    {line}" for line in notice.text.split("\n")[-40:]), err=self._err)
            return
        mark, colour = _TONES[notice.tone]
        lead = ""
        if self._running and notice.phase:
            minutes, seconds = divmod(int(time.monotonic() - self._started), 60)
            facts = [
                notice.phase,
                f"{minutes}:{seconds:02}",
                spending(notice.usage) if notice.usage and notice.usage.tokens else "",
            ]
            lead = click.style(clean(f"[{' · '.join(filter(None, facts))}] "), dim=True)
        line = lead + click.style(clean(f"{mark} {notice.text}"), fg=colour)
        click.echo(
            line,
            err=self._err or not notice.project,
            color=False if os.environ.get("NO_COLOR") else None,
        )


def handed_on(project: "Project") -> bool:
    """After a decision: tell the workers, if the project is theirs."""
    if project.found.status.temporal:
        from porch.cli import working

        working.wake(project)
    return project.found.status.temporal


def open_workspace(
    *, changing: str | None = None, running: bool = False, json: bool = False
) -> "Workspace":
    """`changing` names a command that changes state, which agents may not run and which must be able to commit."""
    from porch.project.workspace import Workspace

    workspace = Workspace(Path.cwd(), Printer(running=running, err=json))
    if changing:
        workspace.refuse_agents(changing)
        workspace.repo.require_commits()
        workspace.repo.identity()
    return workspace

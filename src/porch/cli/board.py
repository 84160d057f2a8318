"""Shows a run of several projects: one live table at a terminal, and plain lines elsewhere."""

import os
import threading
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from porch.cli.output import clean, say, spending
from porch.project.workspace import Notice
from porch.service.local import Row

if TYPE_CHECKING:
    from rich.console import RenderableType

Tell = Callable[[Row, Notice], None]

# In the order in which rows keep their place on a screen that is too short.
_COLOURS = {
    "running": "cyan",
    "waiting": "yellow",
    "failed": "red",
    "blocked": "red",
    "stopped": "red",
    "parked": "yellow",
    "queued": "dim",
    "finished": "green",
}
_MARKS = {"step": "» ", "good": "✓ ", "bad": "✗ ", "warning": "! "}


@contextmanager
def lines(rows: list[Row]) -> Iterator[Tell]:
    mutex = threading.Lock()

    def tell(row: Row, notice: Notice) -> None:
        lead = (
            f"[{' · '.join(filter(None, (row.id, notice.phase)))}] {_MARKS.get(notice.tone, '  ')}"
        )
        with mutex:
            say("\n".join(lead + line for line in notice.text.split("\n")[-40:]))

    yield tell


@contextmanager
def table(rows: list[Row]) -> Iterator[Tell]:
    from rich.console import Console
    from rich.live import Live
    from rich.text import Text

    console = Console(no_color=bool(os.environ.get("NO_COLOR")))
    warned: set[str] = set()

    def tell(row: Row, notice: Notice) -> None:
        """A warning about the repository would be gone from a row before anyone read it."""
        if not notice.project and notice.text not in warned:
            warned.add(notice.text)
            console.print(Text(clean(f"! {notice.text}"), "yellow"))

    with Live(
        console=console,
        get_renderable=lambda: _render(rows, console.width, console.height),
        transient=True,
    ):
        yield tell


def sum_up(rows: list[Row]) -> None:
    width = max(len(row.id) for row in rows)
    for row in rows:
        text = row.text.rstrip().replace("\n", "\n" + " " * (width + 12))
        say(
            f"{row.id:{width}}  {row.state:8}  {text}".rstrip(),
            None if row.state == "queued" else _COLOURS[row.state],
        )
    say(_totals(rows), bold=True)


def _totals(rows: list[Row]) -> str:
    counts = Counter(row.state for row in rows)
    usages = [row.usage for row in rows if row.usage]
    spent = spending(sum(usages[1:], usages[0])) if usages else ""
    return ", ".join(f"{count} {state}" for state, count in sorted(counts.items())) + (
        f" ({spent})" if spent else ""
    )


def _render(rows: list[Row], width: int, height: int) -> "RenderableType":
    from rich.console import Group
    from rich.text import Text

    kept = {
        row.id
        for row in sorted(rows, key=lambda row: list(_COLOURS).index(row.state))[
            : max(1, height - 3)
        ]
    }
    cells = [("ID", "PHASE", "STATE", "USAGE", "LATEST")]
    cells += [
        (it.id, it.phase, it.state, spending(it.usage) if it.usage else "", it.text)
        for it in rows
        if it.id in kept
    ]
    widths = [max(len(line[column]) for line in cells) for column in range(4)]
    shown = []
    for line in cells:
        padded = (
            clean(" ".join(cell.split())).ljust(size)
            for cell, size in zip(line, [*widths, 0], strict=True)
        )
        shown.append(Text("  ".join(padded), _COLOURS.get(line[2], "bold")))
        shown[-1].truncate(width, overflow="ellipsis")
    return Group(*shown, Text(_totals(rows), "bold"))

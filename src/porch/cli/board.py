"""Shows a run of several projects: one live table at a terminal, and plain lines elsewhere."""

import os
import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from porch import lazy
from porch.cli.context import MARKS, OUTPUT_LINES
from porch.cli.output import aligned, clean, say
from porch.project.notices import Notice
from porch.service.jobs import Row, RowListener
from porch.status.usage import Usage
from porch.views.wording import spending

if TYPE_CHECKING:
    from rich.console import Console, Group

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
_HEADER = ("ID", "PHASE", "STATE", "USAGE", "LATEST")
_printing = threading.Lock()


def print_line(id: str, notice: Notice) -> None:
    """Print a notice from any thread, with its project before each of its lines."""
    source = id
    if notice.phase:
        source += f" · {notice.phase}"
    lead = f"[{source}] {MARKS[notice.tone]} "
    lines = notice.text.split("\n")[-OUTPUT_LINES:]
    with _printing:
        say("\n".join(lead + line for line in lines))


@contextmanager
def plain_lines(rows: list[Row]) -> Iterator[RowListener]:
    yield lambda row, notice: print_line(row.id, notice)


@contextmanager
def live_table(rows: list[Row]) -> Iterator[RowListener]:
    console = lazy.rich_console.Console(no_color=bool(os.environ.get("NO_COLOR")))
    warned: set[str] = set()

    def tell(row: Row, notice: Notice) -> None:
        # A warning about the repository would be gone from a row before anyone read it.
        if not notice.project and notice.text not in warned:
            warned.add(notice.text)
            console.print(lazy.rich_text.Text(clean(f"! {notice.text}"), "yellow"))

    with lazy.rich_live.Live(
        console=console, get_renderable=lambda: _table(rows, console), transient=True
    ):
        yield tell


def sum_up(rows: list[Row]) -> None:
    width = max(len(row.id) for row in rows)
    for row in rows:
        lead = f"{row.id:{width}}  {row.state:8}  "
        text = row.text.rstrip().replace("\n", "\n" + " " * len(lead))
        colour = None if row.state == "queued" else _COLOURS[row.state]
        say(f"{lead}{text}".rstrip(), colour)
    say(_totals(rows), bold=True)


def _totals(rows: list[Row]) -> str:
    counts = Counter(row.state for row in rows)
    text = ", ".join(f"{count} {state}" for state, count in sorted(counts.items()))
    spent = spending(sum((row.usage for row in rows if row.usage), Usage()))
    if spent:
        text += f" ({spent})"
    return text


def _table(rows: list[Row], console: "Console") -> "Group":
    by_importance = sorted(rows, key=lambda row: list(_COLOURS).index(row.state))
    room = max(1, console.height - 3)
    fitting = {row.id for row in by_importance[:room]}
    cells = [_HEADER]
    for row in rows:
        if row.id in fitting:
            cells.append((row.id, row.phase, row.state, spending(row.usage or Usage()), row.text))
    lines = []
    for text, (_, _, state, _, _) in zip(aligned(cells), cells, strict=True):
        line = lazy.rich_text.Text(clean(text), _COLOURS.get(state, "bold"))
        line.truncate(console.width, overflow="ellipsis")
        lines.append(line)
    return lazy.rich_console.Group(*lines, lazy.rich_text.Text(_totals(rows), "bold"))

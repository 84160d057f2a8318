"""The text of a memory file. It is free Markdown, so an edit touches only the lines that it understands."""

import re
from dataclasses import dataclass
from datetime import date
from itertools import pairwise

from porch import markdown
from porch.markdown import Section

_STATE = re.compile(r"(current (state|status|focus)|open loops)\b|(state|status)( \d|$)")
_LOG = re.compile(r"\b(log|changelog|history|journal|sessions)\b")
_DATE = r"\W*(?:(?i:session|log|update|checkpoint|entry)\W+)?(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?!\d)"


@dataclass(frozen=True)
class Entry:
    """A dated section, or a dated item of a log."""

    day: str
    lines: range
    level: int
    """Of its heading; 0 for an item."""


class Page:
    def __init__(self, text: str) -> None:
        self._lines = text.split("\n")
        self._sections = markdown.sections(text)
        self._states: list[Section] = []
        self._logs: list[Section] = []
        self._taken: set[int] = set()
        self._state_lines: set[int] = set()
        entries = self._read_sections()
        entries += self._read_items(text)
        self.entries = _oldest_first(entries)

    @property
    def state(self) -> str:
        return self.part(self._state_lines)

    def part(self, lines: range | set[int]) -> str:
        return "\n".join(self._lines[number] for number in sorted(lines)).lstrip("\n").rstrip()

    def without(self, entries: list[Entry]) -> str:
        gone = {number for entry in entries for number in entry.lines}
        return self.part(set(range(len(self._lines))) - gone)

    def with_state(self, state: str) -> tuple["Page", str]:
        """Also gives what was replaced: the old state, and any section whose heading the new one repeats."""
        repeated = {markdown.plain(it.title) for it in markdown.sections(state)}
        gone = set(self._state_lines)
        for section in self._sections:
            lines = range(section.start, section.end)
            if (
                section.level > 1
                and markdown.plain(section.title) in repeated
                and self._taken.isdisjoint(lines)
            ):
                gone.update(lines)
        history = [(it.start, it.level) for it in self._logs] + [
            (it.lines.start, it.level) for it in self.entries
        ]
        at, level = min(
            [(it.start, it.level) for it in self._states] or history, default=(len(self._lines), 2)
        )
        level = max(level, 2)
        kept = set(range(len(self._lines))) - gone
        before, after = (
            self.part({it for it in kept if it < at}),
            self.part({it for it in kept if it >= at}),
        )
        return _joined(
            before, f"{'#' * level} Current state", _beneath(level, state), after
        ), self.part(gone)

    def with_entry(self, text: str) -> "Page":
        """Written after the file's last entry, and in the same form."""
        last = max(self.entries, key=lambda it: it.lines.start, default=None)
        at = last.lines.stop if last else self._logs[-1].end if self._logs else len(self._lines)
        before, after = self.part(range(at)), self.part(range(at, len(self._lines)))
        if last and last.level:
            return _joined(before, f"{'#' * last.level} {date.today()}", f"- {text}", after)
        item = f"- {date.today()}: {text}"
        if last:
            return _joined(f"{before}\n{item}", after)
        return _joined(before, "" if self._logs else "## Log", item, after)

    def _read_sections(self) -> list[Entry]:
        entries = []
        for index, section in enumerate(self._sections):
            if section.start in self._taken:
                continue
            lines = range(section.start, section.end)
            title = markdown.plain(section.title)
            if _STATE.match(title):
                if section.level == 1:  # As the file's title, it would otherwise hold the log too.
                    later = (
                        it.start
                        for it in self._sections[index + 1 :]
                        if _day(it.title) or _is_log(it)
                    )
                    lines = range(section.start, min(section.end, next(later, section.end)))
                self._states.append(section)
                self._state_lines.update(lines)
                self._taken.update(lines)
            elif index == 0 and section.level == 1:
                continue
            elif day := _day(section.title):
                entries.append(Entry(day, lines, section.level))
                self._taken.update(lines)
            elif _is_log(section):
                self._logs.append(section)
        return entries

    def _read_items(self, text: str) -> list[Entry]:
        """An item runs to the next one, or to the next heading."""
        in_log = {number for it in self._logs for number in range(it.start, it.end)} - self._taken
        headings = {it.start for it in self._sections}
        days = {
            number: day
            for number, (line, fence) in enumerate(markdown.scan(text))
            if number in in_log
            and fence is None
            and not line.startswith(("  ", "\t"))
            and (day := _day(line))
        }
        stops = sorted({*days, *headings, len(self._lines)})
        entries = []
        for start, stop in pairwise(stops):
            if start in days:
                length = "\n".join(self._lines[start:stop]).rstrip().count("\n") + 1
                entries.append(Entry(days[start], range(start, start + length), 0))
        return entries


def _is_log(section: Section) -> bool:
    return bool(_LOG.search(markdown.plain(section.title)))


def _day(text: str) -> str | None:
    """A day that has not come counts as today, so that it cannot hide what is saved later."""
    found = re.match(_DATE, text)
    return min(f"{found[1]}-{found[2]:0>2}-{found[3]:0>2}", str(date.today())) if found else None


def _oldest_first(entries: list[Entry]) -> list[Entry]:
    """People write logs in both directions, which decides the order within a day."""
    entries = sorted(entries, key=lambda it: it.lines.start)
    if entries and entries[0].day > entries[-1].day:
        entries.reverse()
    return sorted(entries, key=lambda it: it.day)


def _beneath(level: int, state: str) -> str:
    """The state's own headings move down, so that none of them ends its section."""
    lines, sections = state.split("\n"), markdown.sections(state)
    if sections and sections[0].start == 0 and markdown.plain(sections[0].title) == "current state":
        lines[sections.pop(0).start] = ""
    shift = max(0, level + 1 - min((it.level for it in sections), default=6))
    for section in sections:
        lines[section.start] = f"{'#' * min(6, section.level + shift)} {section.title}"
    return "\n".join(lines).strip("\n")


def _joined(*parts: str) -> Page:
    return Page("\n\n".join(part for part in parts if part.strip()))

"""Reads and edits the text of an architect's memory file.

The file is free Markdown, so an edit touches only the lines that porch understands: the current
state, and the dated entries of a log.
"""

import re
from collections.abc import Iterable
from datetime import date
from itertools import pairwise
from typing import NamedTuple

from porch import markdown
from porch.markdown import Section

_STATE_TITLE = r"(current (state|status|focus)|open loops)\b|(state|status)( \d|$)"
_LOG_TITLE = r"\b(log|changelog|history|journal|sessions)\b"
_LEADING_DATE = (
    r"\W*(?:(?i:session|log|update|checkpoint|entry)\W+)?"
    r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?!\d)"
)


class Entry(NamedTuple):
    """A dated section, or a dated item of a log."""

    day: str
    lines: range
    level: int
    """The level of its heading, or 0 for an item."""


class Page:
    """One version of a memory file. An edit returns a new page."""

    def __init__(self, text: str) -> None:
        self._lines = text.split("\n")
        self._sections = markdown.sections(text)
        self._states: list[Section] = []
        self._logs: list[Section] = []
        self._state_lines: set[int] = set()
        # The lines of the state and of dated sections, in which no other heading counts.
        self._claimed_lines: set[int] = set()
        entries = self._read_sections()
        entries += self._read_log_items(text)
        self.entries = _oldest_first(entries)

    @property
    def state(self) -> str:
        """The text of the sections that hold the current state, with their headings."""
        return self.part(self._state_lines)

    def part(self, lines: Iterable[int]) -> str:
        """Return the text of these lines, without blank lines around it."""
        text = "\n".join(self._lines[number] for number in sorted(lines))
        return text.lstrip("\n").rstrip()

    def without(self, entries: list[Entry]) -> str:
        """Return the page's text, less these entries."""
        kept = set(range(len(self._lines)))
        for entry in entries:
            kept.difference_update(entry.lines)
        return self.part(kept)

    def with_state(self, state: str) -> tuple["Page", str]:
        """Return the page with a new state, and the text that this replaces.

        That is the old state, and any section whose heading the new state repeats.
        """
        replaced = self._state_lines | self._lines_repeated_by(state)
        position, level = self._place_for_state()
        before = self.part(set(range(position)) - replaced)
        after = self.part(set(range(position, len(self._lines))) - replaced)
        page = _page_of(before, _heading(level, "Current state"), _nested(state, level), after)
        return page, self.part(replaced)

    def with_entry(self, text: str) -> "Page":
        """Return the page with an entry for today, after its last entry and in the same form."""
        today = str(date.today())
        item = f"- {today}: {text}"
        if self.entries:
            last = max(self.entries, key=lambda entry: entry.lines.start)
            before, after = self._split_at(last.lines.stop)
            if last.level:
                return _page_of(before, _heading(last.level, today), f"- {text}", after)
            return _page_of(f"{before}\n{item}", after)
        if self._logs:
            before, after = self._split_at(self._logs[-1].end)
            return _page_of(before, item, after)
        return _page_of(self.without([]), "## Log", item)

    def _split_at(self, line: int) -> tuple[str, str]:
        return self.part(range(line)), self.part(range(line, len(self._lines)))

    def _lines_repeated_by(self, state: str) -> set[int]:
        titles = {markdown.plain(section.title) for section in markdown.sections(state)}
        repeated: set[int] = set()
        for section in self._sections:
            if section.level == 1 or markdown.plain(section.title) not in titles:
                continue
            lines = range(section.start, section.end)
            if self._claimed_lines.isdisjoint(lines):
                repeated.update(lines)
        return repeated

    def _place_for_state(self) -> tuple[int, int]:
        """Return the line and heading level: of the old state, else above the log, else last."""
        places = [(state.start, state.level) for state in self._states]
        if not places:
            places += [(log.start, log.level) for log in self._logs]
            places += [(entry.lines.start, entry.level) for entry in self.entries]
        line, level = min(places, default=(len(self._lines), 2))
        return line, max(level, 2)

    def _read_sections(self) -> list[Entry]:
        """Note the state and the logs, and return the dated sections."""
        entries = []
        for index, section in enumerate(self._sections):
            if section.start in self._claimed_lines:
                continue
            is_document_title = index == 0 and section.level == 1
            day = _day(section.title)
            if re.match(_STATE_TITLE, markdown.plain(section.title)):
                lines = range(section.start, self._end_of_state(index))
                self._states.append(section)
                self._state_lines.update(lines)
                self._claimed_lines.update(lines)
            elif is_document_title:
                continue
            elif day:
                lines = range(section.start, section.end)
                entries.append(Entry(day, lines, section.level))
                self._claimed_lines.update(lines)
            elif _is_log(section):
                self._logs.append(section)
        return entries

    def _end_of_state(self, index: int) -> int:
        state = self._sections[index]
        if state.level > 1:
            return state.end
        # As the file's title, the state would otherwise hold the log too.
        for later_index in range(index + 1, len(self._sections)):
            later = self._sections[later_index]
            if later.level == 1 or _day(later.title) or _is_log(later):
                return later.start
        return state.end

    def _read_log_items(self, text: str) -> list[Entry]:
        """Return the dated lines of the logs. Each runs to the next one, or to a heading."""
        log_lines: set[int] = set()
        for log in self._logs:
            log_lines.update(range(log.start, log.end))
        log_lines -= self._claimed_lines

        day_by_line = {}
        for number in log_lines - markdown.fenced_lines(text):
            line = self._lines[number]
            day = _day(line)
            # An indented date is a detail of the item above it.
            if day and not line.startswith(("  ", "\t")):
                day_by_line[number] = day

        heading_lines = [section.start for section in self._sections]
        boundaries = sorted({*day_by_line, *heading_lines, len(self._lines)})
        entries = []
        for start, stop in pairwise(boundaries):
            if start not in day_by_line:
                continue
            while not self._lines[stop - 1].strip():
                stop -= 1
            entries.append(Entry(day_by_line[start], range(start, stop), 0))
        return entries


def _is_log(section: Section) -> bool:
    return bool(re.search(_LOG_TITLE, markdown.plain(section.title)))


def _day(text: str) -> str | None:
    """Return the date with which the text opens, as YYYY-MM-DD."""
    match = re.match(_LEADING_DATE, text)
    if not match:
        return None
    year, month, day = match.groups()
    # A day that has not come counts as today, so that it cannot hide what is saved later.
    return min(f"{year}-{month:0>2}-{day:0>2}", str(date.today()))


def _oldest_first(entries: list[Entry]) -> list[Entry]:
    entries = sorted(entries, key=lambda entry: entry.lines.start)
    # People write logs in both directions, which decides the order within a day.
    if entries and entries[0].day > entries[-1].day:
        entries.reverse()
    return sorted(entries, key=lambda entry: entry.day)


def _nested(state: str, level: int) -> str:
    """Return the state with its headings below `level`, so that none of them ends its section."""
    lines = state.split("\n")
    sections = markdown.sections(state)
    if sections:
        first = sections[0]
        # The page gives the state this heading itself.
        if first.start == 0 and markdown.plain(first.title) == "current state":
            lines[0] = ""
            del sections[0]
    top_level = min((section.level for section in sections), default=6)
    shift = max(0, level + 1 - top_level)
    for section in sections:
        lines[section.start] = _heading(min(6, section.level + shift), section.title)
    return "\n".join(lines).strip("\n")


def _heading(level: int, title: str) -> str:
    return f"{'#' * level} {title}"


def _page_of(*parts: str) -> Page:
    return Page("\n\n".join(part for part in parts if part.strip()))

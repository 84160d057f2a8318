"""The report in words, for a terminal or a notice. The longer the night, the fewer lines each."""

import textwrap
from collections.abc import Iterator
from typing import NamedTuple

from porch.status.times import parse_time
from porch.status.usage import Usage
from porch.views.needs import Need
from porch.views.report import Landed, Report, Waiting
from porch.views.wording import duration, spending

TWO_SCREENS = 48
USUAL_WIDTH = 100
_LEAD = len("  medium risk  ")
_COLOURS = {"high": "red", "medium": "yellow"}


class Line(NamedTuple):
    text: str = ""
    colour: str | None = None
    is_heading: bool = False


def lines(report: Report, width: int = USUAL_WIDTH) -> list[Line]:
    """Return the fullest form that fits on two screens, or else the shortest."""
    for brevity in range(4):
        text = list(_Writer(report, width, brevity).lines())
        if len(text) <= TWO_SCREENS:
            break
    return text


class _Writer:
    """With a `brevity` of 1, projects that need no one are only named.

    With 2, each that needs a person has one line. With 3, those with one reason share their lines.
    """

    def __init__(self, report: Report, width: int, brevity: int) -> None:
        self._report = report
        self._width = width
        self._brevity = brevity

    def lines(self) -> Iterator[Line]:
        report = self._report
        yield Line(self._summary(), is_heading=True)
        for reason in report.service.pauses:
            yield from self._wrapped(f"! Paused, since {reason}", "yellow")
        if report.service.was_cut_off:
            text = "! The service has ended without `porch down`. `porch up` goes on from there."
            yield from self._wrapped(text, "yellow")
        queue = "Queued" if report.service.is_up else "Queued, for `porch up`"
        sections = {
            "Needs you": list(self._needs()),
            "Landed": list(self._landed(report.landed)),
            "Under way": list(self._waiting(report.under_way)),
            queue: list(self._waiting(report.queued)),
            "Cost": [self._cost(name, usage) for name, usage in report.usage.items()],
        }
        for heading, section in sections.items():
            if section:
                yield from (Line(), Line(heading, is_heading=True), *section)

    def _summary(self) -> str:
        report = self._report
        counts = [f"{len(report.landed)} landed", f"{len(report.needs)} for you"]
        if report.under_way:
            counts.append(f"{len(report.under_way)} under way")
        if report.queued:
            counts.append(f"{len(report.queued)} queued")
        since = parse_time(report.since).astimezone().strftime("%a %d %b %H:%M")
        return f"Since {since}: {', '.join(counts)}."

    def _needs(self) -> Iterator[Line]:
        needs = self._report.needs
        if self._brevity == 3:
            yield from self._needs_by_reason(needs)
            return
        name_width = self._width_of_names(needs)
        for need in needs:
            colour = _COLOURS.get(str(need.risk))
            lead = f"  {_label(need):11}  "
            if self._brevity == 2:
                command = need.command or need.id or ""
                yield Line(self._cut(f"{lead}{command}  {need.reason}"), colour)
                continue
            name = self._cut(f"{lead}{need.id or ''}  {need.title}", self._width - name_width)
            yield Line(f"{name:{name_width}}  {need.command or ''}".rstrip(), colour)
            indent = " " * len(lead)
            reason = textwrap.wrap(
                need.reason,
                self._width,
                initial_indent=indent,
                subsequent_indent=indent,
                max_lines=3 if self._brevity == 0 else 1,
                placeholder="…",
            )
            yield from map(Line, reason)

    def _width_of_names(self, needs: list[Need]) -> int:
        """Return the column before which the commands stand, one under the other."""
        longest_name = max((len(f"{need.id}  {need.title}") for need in needs), default=0)
        longest_command = max((len(need.command or "") for need in needs), default=0)
        return min(_LEAD + longest_name, self._width - longest_command - 2)

    def _needs_by_reason(self, needs: list[Need]) -> Iterator[Line]:
        groups: dict[tuple[str, str], list[Need]] = {}
        for need in needs:
            groups.setdefault((_label(need), need.reason), []).append(need)
        for (label, reason), group in groups.items():
            first = group[0]
            colour = _COLOURS.get(str(first.risk))
            command = first.command or first.id or ""
            yield Line(self._cut(f"  {label:11}  {command}  {reason}"), colour)
            if len(group) > 1:
                others = " ".join(str(need.id) for need in group[1:])
                yield from self._wrapped(f"{'':{_LEAD}}and likewise {others}", colour, _LEAD)

    def _landed(self, landed: list[Landed]) -> Iterator[Line]:
        groups: dict[str, list[Landed]] = {}
        for project in landed:
            groups.setdefault(approvers(project), []).append(project)
        for who, group in groups.items():
            colour = None if group[0].approved_by else "red"
            if self._brevity:
                ids = " ".join(project.id for project in group)
                yield from self._wrapped(f"  {who}: {ids}", colour)
            else:
                yield Line(self._cut(f"  {who}:"), colour)
                for project in group:
                    yield Line(self._cut(f"    {project.id}  {project.title}"))

    def _waiting(self, projects: list[Waiting]) -> Iterator[Line]:
        if not self._brevity:
            for project in projects:
                reason = f"  ({project.reason})" if project.reason else ""
                name = self._cut(f"  {project.id}  {project.title}", min(len(reason), 50))
                yield Line(self._cut(name + reason))
            return
        groups: dict[str, list[str]] = {}
        for project in projects:
            groups.setdefault(project.reason or "next", []).append(project.id)
        phrases = [f"{' '.join(ids)} ({reason})" for reason, ids in groups.items()]
        if phrases:
            yield from self._wrapped(f"  {'; '.join(phrases)}")

    def _cost(self, harness: str, usage: Usage) -> Line:
        turns = "1 turn" if usage.turns == 1 else f"{usage.turns} turns"
        figures = [turns, duration(usage.seconds), spending(usage)]
        return Line(self._cut(f"  {harness}: {', '.join(filter(None, figures))}"))

    def _wrapped(self, text: str, colour: str | None = None, indent: int = 4) -> Iterator[Line]:
        rest = " " * indent
        for line in textwrap.wrap(
            text, self._width, subsequent_indent=rest, break_on_hyphens=False
        ):
            yield Line(line, colour)

    def _cut(self, text: str, spare: int = 0) -> str:
        """Return the text on one line, short enough to leave `spare` columns."""
        text = text.replace("\n", " ")
        room = max(20, self._width - spare)
        if len(text) <= room:
            return text
        return f"{text[: room - 1]}…"


def _label(need: Need) -> str:
    if need.risk:
        return f"{need.risk} risk"
    return need.kind


def approvers(landed: Landed) -> str:
    if landed.approved_by is None:
        return "with no approval of the pull request"
    if len(set(landed.approvals.values())) == 1:
        return f"approved by {landed.approved_by}"
    return ", ".join(f"{gate} by {approver}" for gate, approver in landed.approvals.items())

"""`porch report`."""

import re
import shutil
from datetime import datetime, time, timedelta

import click

from porch.cli.arguments import json_flag
from porch.cli.context import open_workspace
from porch.cli.output import print_json, say
from porch.status.times import timestamp
from porch.views import report_text
from porch.views.report import Report, report

_UNITS = {"m": "minutes", "h": "hours", "d": "days", "w": "weeks"}
_NARROWEST = 60


@click.command("report")
@click.option(
    "--since", metavar="TIME", help="Such as 8h, 3d, 22:00 or 2027-01-04. The default is 24h."
)
@json_flag
def command(since: str | None, as_json: bool) -> None:
    """What needs you, what has landed, and what it cost."""
    start = None if since is None else _parse_since(since)
    found = report(open_workspace(json=as_json), start)
    if as_json:
        print_json(found.as_json())
    else:
        show_report(found)


def show_report(found: Report) -> None:
    columns = shutil.get_terminal_size((report_text.USUAL_WIDTH, 0)).columns
    for line in report_text.lines(found, max(columns, _NARROWEST)):
        say(line.text, line.colour, bold=line.is_heading)


def _parse_since(text: str) -> str:
    try:
        return timestamp(_moment(text.strip(), datetime.now().astimezone()))
    except (ValueError, OverflowError):
        hint = "Give an age such as 90m, 8h or 3d, a time such as 22:00, or a date as 2027-01-04."
        raise click.UsageError(f"--since cannot read {text!r}. {hint}") from None


def _moment(text: str, now: datetime) -> datetime:
    """A time with no zone is this machine's, and one with no date is the latest that has been."""
    age = re.fullmatch(r"(?i)(\d+(?:\.\d+)?) ?(m|min|h|d|w)", text)
    if age:
        return now - timedelta(**{_UNITS[age[2][0].lower()]: float(age[1])})
    clock = re.fullmatch(r"(\d\d?):(\d\d)", text)
    if clock:
        today = datetime.combine(now.date(), time(int(clock[1]), int(clock[2]))).astimezone()
        return today if today <= now else today - timedelta(days=1)
    return datetime.fromisoformat(text).astimezone()

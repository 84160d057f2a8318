"""Tells a refused login, a usage limit and a passing fault apart, from what a model API said."""

import re
from datetime import UTC, datetime, timedelta, tzinfo
from zoneinfo import ZoneInfo

from porch.harness.base import Fault

_LIMIT = re.compile(
    r"usage[ _]?limit|hit your [\w ]{0,20}limit|(hour|daily|weekly|monthly|session) limit reached"
    r"|out of (extra usage|credits)|exhausted your (daily quota|capacity)|daily [\w. -]{0,30}quota"
    r"|insufficient[_ ](quota|balance)|quota exceeded\. check|credit balance is too low|spending limit",
    re.IGNORECASE,
)
_LOGIN = re.compile(
    r"unauthori[sz]ed|unauthenticated|authenticat\w+[ _](failed|error|required)|failed to authenticate"
    r"|not (logged|signed) in|run /login|(log|sign) in again|(invalid|incorrect|missing) (x-)?api.key"
    r"|api key (is )?(not valid|missing)",
    re.IGNORECASE,
)
_PASSING = re.compile(
    r"overloaded|rate.?limit|too many requests|high demand|at capacity|timed out|fetch failed"
    r"|connection (error|refused|reset|failed)|(unable to|cannot) connect|stream disconnected"
    r"|error sending request|waiting for network|ECONN(REFUSED|RESET)|ENOTFOUND|EAI_AGAIN",
    re.IGNORECASE,
)
_STATUS = re.compile(r"(?:status|code|API Error|HTTP)\W{1,4}([45]\d\d)\b", re.IGNORECASE)

_EPOCH = re.compile(r"(?:reached\||resets_at\W+)(\d{10})\b")
_AFTER = re.compile(
    r"(?:again|resets?|retry) (?:in|after) ((?:[\d.]+ ?[dhms][a-z]*[ ,]*)+)", re.IGNORECASE
)
_AT = re.compile(
    r"(?:again|resets?)(?: at| on)? "
    r"(?:(?P<month>[a-z]{3})[a-z]* (?P<day>\d\d?)(?:st|nd|rd|th)?,? (?:(?P<year>\d{4}),? )?(?:at )?)?"
    r"(?P<hour>\d\d?)(?::(?P<minute>\d\d))? ?(?P<half>[ap])m(?: \((?P<zone>[\w/+-]+)\))?",
    re.IGNORECASE,
)
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_SECONDS = {"d": 86400, "h": 3600, "m": 60, "s": 1, "ms": 0.001}


def recognise(message: str, status: int | None = None) -> Fault | None:
    """Give it only a CLI's own error text: an agent's reply may well speak of limits and logins."""
    message = message.strip()[-1000:]
    if not status and (named := _STATUS.search(message)):
        status = int(named[1])
    if _LIMIT.search(message) or status == 402:
        now = datetime.now(UTC)
        until = reset_time(message, now)
        # Gemini words a throttle of a few seconds like a spent quota.
        brief = until and now <= until < now + timedelta(minutes=1)
        return Fault("passing", message) if brief else Fault("limit", message, until)
    if status == 401 or _LOGIN.search(message):
        return Fault("login", message)
    if status in (408, 429) or (status or 0) >= 500 or _PASSING.search(message):
        return Fault("passing", message)
    return None


def classify(message: str, status: int | None = None, *, retried: bool = False) -> Fault:
    """An error that is not recognised is a crash, unless the CLI itself finds it worth a retry."""
    return recognise(message, status) or Fault(
        "passing" if retried else "crash", message.strip()[-1000:]
    )


def reset_time(message: str, now: datetime) -> datetime | None:
    try:
        if epoch := _EPOCH.search(message):
            return datetime.fromtimestamp(int(epoch[1]), UTC)
        if after := _AFTER.search(message):
            parts = re.findall(r"([\d.]+) ?(ms|[dhms])", after[1].lower())
            return now + timedelta(
                seconds=sum(float(count) * _SECONDS[unit] for count, unit in parts)
            )
        if at := _AT.search(message):
            return _next_occurrence(at, now).astimezone(UTC)
    except (ValueError, LookupError, OverflowError, OSError):
        pass
    return None


def _next_occurrence(at: re.Match[str], now: datetime) -> datetime:
    zone: tzinfo | None = ZoneInfo(at["zone"]) if at["zone"] else None
    # Without a zone the time is local, and stays naive so that it gets the offset of its own date.
    now = now.astimezone(zone).replace(tzinfo=zone, second=0, microsecond=0)
    hour = int(at["hour"]) % 12 + (12 if at["half"].lower() == "p" else 0)
    time = now.replace(hour=hour, minute=int(at["minute"] or 0))
    if not at["month"]:
        return time if time >= now else time + timedelta(days=1)
    month = _MONTHS.index(at["month"].lower()) + 1
    return time.replace(
        year=int(at["year"] or now.year + (month < now.month)), month=month, day=int(at["day"])
    )

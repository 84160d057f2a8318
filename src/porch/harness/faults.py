"""Tells a refused login, a usage limit and a passing fault apart, from what a model API said."""

import re
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

from porch.harness.base import Fault

# The patterns stay text until they are needed: compiling them would slow every command's start.
_LIMIT_PHRASES = (
    r"(?<!not your )usage[ _]?limit",
    r"(hit|reached) your (?![\w' -]{0,30}rate.?limit)[\w'. -]{0,30}limit",
    r"(hour|daily|weekly|monthly|session) limit reached",
    r"out of (extra usage|(usage )?credits)",
    r"exhausted your (daily quota|capacity)",
    r"daily [\w. -]{0,30}quota",
    r"insufficient[_ ](quota|balance)",
    r"quota exceeded\. check",
    r"credit balance is too low",
    r"exceeded your current quota",
    r"spend(ing)?[ _](limit|cap)",
    r"billing[ _](error|hard limit)",
    r"(insufficient|all available) credits",
)
_LOGIN_PHRASES = (
    r"unauthori[sz]ed",
    r"unauthenticated",
    r"authenticat\w+[ _](failed|error|required)",
    r"failed to authenticate",
    r"not (logged|signed) in",
    r"run /login",
    r"(log|sign) in again",
    r"(invalid|incorrect|missing) (x-)?api.key",
    r"api key (is )?(not valid|missing)",
)
_PASSING_PHRASES = (
    r"overloaded",
    r"rate.?limit",
    r"too many requests",
    r"high demand",
    r"at capacity",
    r"timed out",
    r"fetch failed",
    r"connection (error|refused|reset|failed)",
    r"(unable to|cannot) connect",
    r"stream disconnected",
    r"error sending request",
    r"waiting for network",
    r"ECONN(REFUSED|RESET)",
    r"ENOTFOUND",
    r"EAI_AGAIN",
)
_HTTP_STATUS = r"(?:status|code|API Error|HTTP)\W{1,4}([45]\d\d)\b"

# "usage limit reached|1924992000"
_RESET_TIMESTAMP = r"(?:reached\||resets_at\W+)(\d{10})\b"
# "Try again in 4 days 2 hours", "reset after 2h5m3s"
_RESET_DELAY = r"(?:again|resets?|retry) (?:in|after) ((?:[\d.]+ ?[dhms][a-z]*[ ,]*)+)"
# "resets 1:30am (Asia/Dhaka)", "Try again at Jul 5th, 2031 8:19 PM"
_RESET_CLOCK_TIME = (
    r"(?:again|resets?)(?: at| on)? "
    r"(?:(?P<month>[a-z]{3})[a-z]* (?P<day>\d\d?)(?:st|nd|rd|th)?,? "
    r"(?:(?P<year>\d{4}),? )?(?:at )?)?"
    r"(?P<hour>\d\d?)(?::(?P<minute>\d\d))? ?(?P<half>[ap])m"
    r"(?: \((?P<zone>[\w/+-]+)\))?"
)
# "You will regain access on 2027-01-01 at 00:00 UTC", "resets at 2027-01-01T09:30:00+02:00"
_RESET_DATE = (
    r"(?:again|resets?|access)(?: at| on)? (?P<date>\d{4}-\d\d-\d\d)(?: at | |T)"
    r"(?P<time>\d\d:\d\d(?::\d\d)?)(?:\.\d+)? ?(?P<zone>UTC|Z|[+-]\d\d:\d\d)"
)
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_SECONDS_PER_UNIT = {"d": 86400, "h": 3600, "m": 60, "s": 1, "ms": 0.001}

_UNAUTHORIZED = 401
_PAYMENT_REQUIRED = 402
_REQUEST_TIMEOUT = 408
_TOO_MANY_REQUESTS = 429
_FIRST_SERVER_ERROR = 500


def recognise(message: str, status: int | None = None) -> Fault | None:
    """The fault that an error message and its HTTP status describe, if porch knows it.

    Give it only a CLI's own error text: an agent's reply may well speak of limits and logins.
    """
    message = _shorten(message)
    if not status:
        status = _status_named_in(message)

    # Limits come first, since they arrive with the same status as a brief throttle.
    if status == _PAYMENT_REQUIRED or _mentions(message, _LIMIT_PHRASES):
        return limit(message)
    if status == _UNAUTHORIZED or _mentions(message, _LOGIN_PHRASES):
        return Fault("login", message)
    if status in (_REQUEST_TIMEOUT, _TOO_MANY_REQUESTS) or status >= _FIRST_SERVER_ERROR:
        return Fault("passing", message)
    if _mentions(message, _PASSING_PHRASES):
        return Fault("passing", message)
    return None


def classify(message: str, status: int | None = None, *, retried: bool = False) -> Fault:
    """Like `recognise`, but an unknown error is a crash, or passing if the CLI retries it."""
    fault = recognise(message, status)
    if fault:
        return fault
    if retried:
        return Fault("passing", _shorten(message))
    return Fault("crash", _shorten(message))


def limit(message: str) -> Fault:
    """The fault for a message that is known to be about a usage limit."""
    message = _shorten(message)
    now = datetime.now(UTC)
    until = reset_time(message, now)
    # Gemini words a throttle of a few seconds like a spent quota.
    if until and now <= until < now + timedelta(minutes=1):
        return Fault("passing", message)
    return Fault("limit", message, until)


def reset_time(message: str, now: datetime) -> datetime | None:
    """When a usage limit ends, if its message says so in a way that can be read."""
    try:
        timestamp = re.search(_RESET_TIMESTAMP, message)
        if timestamp:
            return datetime.fromtimestamp(int(timestamp[1]), UTC)
        delay = re.search(_RESET_DELAY, message, re.IGNORECASE)
        if delay:
            return now + _parse_delay(delay[1])
        date = re.search(_RESET_DATE, message)
        if date:
            zone = date["zone"].replace("UTC", "Z")
            return datetime.fromisoformat(f"{date['date']}T{date['time']}{zone}").astimezone(UTC)
        clock_time = re.search(_RESET_CLOCK_TIME, message, re.IGNORECASE)
        if clock_time:
            return _next_occurrence(clock_time, now).astimezone(UTC)
    except (ValueError, LookupError, OverflowError, OSError):
        # With an impossible date or an unknown zone, it is still a limit, of unknown length.
        pass
    return None


def _shorten(message: str) -> str:
    # A CLI prints the error that ends it last, after any warnings.
    return message.strip()[-1000:]


def _mentions(message: str, phrases: tuple[str, ...]) -> bool:
    return re.search("|".join(phrases), message, re.IGNORECASE) is not None


def _status_named_in(message: str) -> int:
    """The HTTP error status that a message names, or 0."""
    named = re.search(_HTTP_STATUS, message, re.IGNORECASE)
    if not named:
        return 0
    return int(named[1])


def _parse_delay(text: str) -> timedelta:
    seconds = 0.0
    for count, unit in re.findall(r"([\d.]+) ?(ms|[dhms])", text.lower()):
        seconds += float(count) * _SECONDS_PER_UNIT[unit]
    return timedelta(seconds=seconds)


def _next_occurrence(named: re.Match[str], now: datetime) -> datetime:
    """The moment that a match of `_RESET_CLOCK_TIME` means, seen from `now`."""
    zone = None
    if named["zone"]:
        zone = ZoneInfo(named["zone"])
    # Without a zone the time is local, and stays naive so that it gets the offset of its own date.
    now = now.astimezone(zone).replace(tzinfo=zone, second=0, microsecond=0)

    hour = int(named["hour"]) % 12
    if named["half"].lower() == "p":
        hour += 12
    moment = now.replace(hour=hour, minute=int(named["minute"] or 0))
    if not named["month"]:
        if moment < now:
            return moment + timedelta(days=1)
        return moment

    month = _MONTHS.index(named["month"].lower()) + 1
    if named["year"]:
        year = int(named["year"])
    elif month < now.month:
        year = now.year + 1
    else:
        year = now.year
    return moment.replace(year=year, month=month, day=int(named["day"]))

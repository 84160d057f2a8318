"""Times as the record writes them: UTC, to the millisecond."""

from datetime import UTC, datetime


def timestamp(moment: datetime | None = None) -> str:
    """Format a moment for the record. The default is now."""
    moment = moment or datetime.now(UTC)
    return moment.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def parse_time(stamp: str | None) -> datetime:
    """Read a time from a record. One that is missing or unreadable counts as now."""
    try:
        moment = datetime.fromisoformat(stamp or "")
    except ValueError:
        return datetime.now(UTC)
    return moment.replace(tzinfo=moment.tzinfo or UTC)


def milliseconds_since(stamp: str | None, until: str | None = None) -> int:
    elapsed = parse_time(until) - parse_time(stamp)
    return round(elapsed.total_seconds() * 1000)

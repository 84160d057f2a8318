"""Short texts that the terminal and the page share."""

from porch.status.log import LogEvent, Moment
from porch.status.model import Status
from porch.status.usage import Usage

_UNITS = (("d", 86400), ("h", 3600), ("min", 60))


def heading(status: Status) -> str:
    return f"{status.protocol.upper()} {status.id}: {title(status)}"


def title(status: Status) -> str:
    return status.subject or status.title


def spending(usage: Usage) -> str:
    """An unknown cost is never shown as 0, and a `+` marks a sum that lacks some turns."""
    parts = []
    if usage.tokens:
        tokens = str(usage.tokens)
        if usage.tokens >= 999_950:
            tokens = f"{usage.tokens / 1_000_000:.1f}M"
        elif usage.tokens >= 1000:
            tokens = f"{usage.tokens / 1000:.1f}k"
        if usage.turns_without_tokens:
            tokens += "+"
        parts.append(f"{tokens} tokens")
    if usage.usd:
        decimals = 2 if usage.usd >= 0.1 else 3
        cost = f"${usage.usd:.{decimals}f}"
        if usage.turns_without_cost:
            cost += "+"
        if usage.estimated_usd >= usage.usd:
            cost += " estimated"
        elif usage.estimated_usd:
            cost += " partly estimated"
        parts.append(cost)
    elif usage.turns_without_cost:
        parts.append("cost unknown")
    return ", ".join(parts)


def builder(status: Status) -> str:
    """Name the harness that does the work, with its model, and say why if it is a stand-in."""
    latest = status.latest(LogEvent.TURN, LogEvent.FALLBACK, LogEvent.FALLBACK_ENDED)
    if latest is None or not latest.by:
        return ""
    text = latest.by
    if latest.model:
        text += f" with {latest.model}"
    if status.fallback:
        text += f", as a fallback: {status.fallback.text}"
    return text


def duration(seconds: float) -> str:
    for unit, size in _UNITS:
        if seconds >= 2 * size:
            return f"{seconds // size:.0f} {unit}"
    return f"{seconds:.0f} s"


def timeline_line(moment: Moment) -> str:
    line = f"{moment.at[:19]}Z  {moment.plan_phase or moment.phase:12} {moment.event}"
    if moment.gate:
        line += f" {moment.gate}"
    if moment.by:
        line += f" by {moment.by}"
    if moment.model:
        line += f" with {moment.model}"
    if moment.text:
        line += f" ({' '.join(moment.text.split())[:200]})"
    return line

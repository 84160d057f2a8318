"""Gives the event that follows from a turn that ended in a fault."""

from porch.engine import events
from porch.harness.base import Agent, Fault


def event_for_fault(agent: Agent, fault: Fault) -> events.Event | None:
    """A fault that no agent can mend blocks the project. Any other costs an attempt."""
    match fault.kind:
        case "interrupted" | "limit":
            return None  # After a limit, `fallback.py` says who goes on, and when.
        case "login":
            return events.Blocked(describe(agent, fault), fault="login")
        case "missing" | "passing":
            return events.Blocked(describe(agent, fault))
    return events.Failed(describe(agent, fault))


def describe(agent: Agent, fault: Fault) -> str:
    """Say on one line what went wrong, with the remedy for a refused login."""
    message = " ".join(fault.message.split())[:500]
    if fault.kind == "login":
        return f"{agent.name} is not logged in ({message}). {agent.harness.login_remedy}"
    return message

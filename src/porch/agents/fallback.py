"""Decides which harness works while another is at a usage limit, and when to park instead."""

from porch.agents import failed_turns, limits
from porch.agents.limits import Limit
from porch.engine import events
from porch.errors import PorchError
from porch.harness import registry
from porch.harness.base import Agent, Fault
from porch.project.content import ProjectState
from porch.project.project import Project
from porch.status.log import LogEvent
from porch.status.model import Status
from porch.status.times import parse_time, timestamp


class Availability:
    """Which harnesses can work, as far as one turn or one round of review has found out.

    A harness that has failed here stays out whatever becomes of its note, so the search ends.
    """

    def __init__(self, project: Project, status: Status) -> None:
        self._project = project
        self._resumed = status.latest(LogEvent.RESUMED)
        self._limits: dict[str, Limit] = {}
        self._doubted: dict[str, Limit] = {}
        self._unusable: dict[str, str] = {}

    def limit_of(self, name: str) -> Limit | None:
        if name not in self._limits:
            noted = limits.current(self._project.workspace, name)
            if noted and noted != self._doubted.get(name):
                self._limits[name] = noted
        return self._limits.get(name)

    def is_out(self, name: str) -> bool:
        return name in self._limits or name in self._unusable

    def stand_in(self, name: str) -> Agent | None:
        """Return a harness of `porch.fallback`, unless it is known to be unable to work."""
        project = self._project
        if name in self._unusable:
            return None
        try:
            agent = registry.stand_in(name, project.workspace.config)
            registry.require(agent, project.location.root)
        except PorchError as error:
            self._pass_over(name, error.message)
            return None
        if self.limit_of(name):
            return None
        return agent

    def builder(self, usual: Agent) -> Agent | None:
        """Return the first that can work of the usual builder and its fallbacks."""
        if not self.limit_of(usual.name):
            return usual
        for name in self._project.workspace.config.porch.fallback:
            agent = self.stand_in(name)
            if agent:
                return agent
        if self.doubt_old_notes():
            return self.builder(usual)
        return None

    def learn(self, agent: Agent, fault: Fault | None, *, is_stand_in: bool) -> None:
        """Take in how a launch has ended."""
        workspace = self._project.workspace
        if fault is None:
            if agent.name in self._doubted:
                limits.remove(workspace, self._doubted[agent.name])
        elif fault.kind == "limit":
            self._limits[agent.name] = limits.note(workspace, agent.name, fault)
            self._project.log(f"{self._limits[agent.name].reason}.")
        elif is_stand_in and fault.kind in ("login", "missing"):
            # To block for this would keep the project from going on by itself after the reset.
            self._pass_over(agent.name, failed_turns.describe(agent, fault))

    def doubt_old_notes(self) -> list[str]:
        """Set aside the limits noted before the project was last resumed, and name their harnesses.

        A person who runs a parked project may have bought credits, or changed the account.
        """
        if self._resumed is None:
            return []
        resumed_at = parse_time(self._resumed.at)
        names = []
        for name, limit in list(self._limits.items()):
            if limit.noted_at < resumed_at and name not in self._doubted:
                self._doubted[name] = self._limits.pop(name)
                names.append(name)
        return names

    def parking(self) -> events.Blocked:
        """Return the event that parks the project until the earliest reset. There must be one."""
        reasons = [limit.reason for limit in self._limits.values()]
        reasons += self._unusable.values()
        earliest = min(limit.until for limit in self._limits.values())
        return events.Blocked("; ".join(reasons), until=timestamp(earliest))

    def _pass_over(self, name: str, why: str) -> None:
        self._unusable[name] = f"{name} cannot take over: {why.strip().rstrip('.')}"
        self._project.say("warning", f"{self._unusable[name]}.")


def park(project: Project, state: ProjectState, parking: events.Blocked) -> None:
    project.record.apply(parking, seen=state)
    project.log(f"It is parked until {parking.until}: {parking.reason}.")


def record_builder(project: Project, status: Status, agent: Agent, limit: Limit | None) -> None:
    """Record a change of the builder. `limit` is the usual one's, if `agent` stands in for it."""
    if limit is None:
        if status.fallback:
            project.record.apply(events.FallbackEnded(agent.name))
            project.say("step", f"{agent.name} is the builder again.")
        return
    if status.fallback and status.fallback.by == agent.name:
        return
    reason = f"{limit.harness} is at its usage limit until {timestamp(limit.until)}"
    project.record.apply(events.FellBack(agent.name, reason))
    project.say("warning", f"{limit.reason}; {agent.name} takes over.")

"""Walks every path of the real machine, with every answer of an agent, a reviewer or a person."""

from collections import deque
from collections.abc import Hashable, Iterator, Sequence
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple

from porch.config.model import PolicyRule
from porch.engine import events, machine
from porch.engine.content import Footprint
from porch.engine.situation import Situation
from porch.engine.steps import Need, event_for_signal, next_step
from porch.errors import PorchError, Refused
from porch.protocol.model import FINISHED, Protocol
from porch.status.log import LogEvent
from porch.status.model import Gate, PlanPhase, Result, Status
from porch.status.proofs import Proofs
from porch.status.reviews import Finding, Opinion, Round

MAX_STATES = 20_000

# Stands for every digest, time, name and text, since none of them decides where a project goes.
_ANY = "-"

_BY_PERSON = (events.Approved, events.Rejected, events.Resumed, events.PullMerged)
_READ_BY_CONDITIONS = (
    LogEvent.STARTED,
    LogEvent.ENTERED,
    LogEvent.SIGNALLED,
    LogEvent.FINISHED,
    LogEvent.MERGED,
)


class _SteadyContent:
    """Content that never changes, with a plan of two phases."""

    tree = _ANY
    code = _ANY
    change = _ANY
    preapproved = ()
    signs_evidence = False

    def __init__(self, protocol: Protocol) -> None:
        self.documents = dict.fromkeys(protocol.ids, _ANY)
        self.plan = [PlanPhase(id="first"), PlanPhase(id="last")]
        self.policy_rules: dict[str, list[PolicyRule]] = {}

    @property
    def footprint(self) -> Footprint:
        raise AssertionError("only a rule's approval is measured, and the walk makes none")

    def footprint_of(self, change: str) -> Footprint:
        return self.footprint

    def is_signed(self, name: str, gate: Gate) -> bool:
        return True

    def is_result_signed(self, phase: str, check: str, result: Result) -> bool:
        return True

    def are_proofs_signed(self, proofs: Proofs) -> bool:
        return True

    def is_review_signed(self, review: Round, earlier: Sequence[Round]) -> bool:
        return True


class Link(NamedTuple):
    """An event that leads from one node of the graph to another."""

    source: Hashable
    dest: Hashable
    event: events.Event

    @property
    def by_person(self) -> bool:
        return isinstance(self.event, _BY_PERSON)


class Graph:
    """Every position that a protocol can reach.

    A node is a position with its counters, so a loop with a limit is a chain and not a cycle.
    """

    def __init__(self, start: Hashable) -> None:
        self.start = start
        self.links: dict[Hashable, list[Link]] = {}
        """The ways out of each node."""
        self.phases: dict[Hashable, str] = {}
        """The phase of each node."""

    def path_to_end(self, avoiding: str | None = None) -> list[Link] | None:
        """Return a shortest way to the end on which this gate is never approved, if any."""
        paths: dict[Hashable, list[Link]] = {self.start: []}
        queue = deque([self.start])
        while queue:
            node = queue.popleft()
            if self.phases[node] == FINISHED:
                return paths[node]
            for link in self.links[node]:
                if isinstance(link.event, events.Approved) and link.event.gate == avoiding:
                    continue
                if link.dest not in paths:
                    paths[link.dest] = [*paths[node], link]
                    queue.append(link.dest)
        return None

    def trail(self, path: Sequence[Link]) -> str:
        """Describe a path by its phases and signals, as in `plan (SKIP) → fix → verified`."""
        text = self.phases[self.start]
        for link in path:
            arrives_in = self.phases[link.dest]
            if isinstance(link.event, events.Signalled):
                text += f" ({link.event.name}) → {arrives_in}"
            elif arrives_in != self.phases[link.source]:
                text += f" → {arrives_in}"
        return text

    def dead_ends(self) -> list[str]:
        """Return the phases that have a state from which the end cannot be reached."""
        sources: dict[Hashable, list[Hashable]] = {node: [] for node in self.links}
        for links in self.links.values():
            for link in links:
                sources[link.dest].append(link.source)

        can_finish = {node for node, phase_id in self.phases.items() if phase_id == FINISHED}
        queue = deque(can_finish)
        while queue:
            for source in sources[queue.popleft()]:
                if source not in can_finish:
                    can_finish.add(source)
                    queue.append(source)
        return self._phases_of([node for node in self.phases if node not in can_finish])

    def endless_loop(self) -> list[str]:
        """Return the phases of a cycle that agents could go round for ever without a person."""
        unattended = {}
        for node, links in self.links.items():
            unattended[node] = [link.dest for link in links if not link.by_person]
        try:
            TopologicalSorter(unattended).prepare()
        except CycleError as error:
            # The sorter takes the links for dependencies, so it lists the cycle backwards.
            cycle = error.args[1]
            return self._phases_of(list(reversed(cycle)))
        return []

    def _phases_of(self, nodes: list[Hashable]) -> list[str]:
        """Return the phases of these nodes, each once."""
        return list(dict.fromkeys(self.phases[node] for node in nodes))


def explore(protocol: Protocol) -> Graph:
    """Return the graph of all that can happen to a project under this protocol."""
    content = _SteadyContent(protocol)
    blank = Status(id=_ANY, protocol=protocol.name, phase=protocol.phases[0].id)
    first = Situation(protocol, machine.start(protocol, blank, content, _ANY), content)
    graph = Graph(_node(first))
    graph.phases[graph.start] = first.status.phase

    queue = deque([first])
    while queue:
        now = queue.popleft()
        source = _node(now)
        graph.links[source] = []
        for event in _possible_events(now):
            try:
                status = machine.apply(protocol, now.status, event, content, _ANY)
            except Refused:
                continue
            after = Situation(protocol, _shortened(status), content)
            dest = _node(after)
            graph.links[source].append(Link(source, dest, event))
            if dest not in graph.phases:
                graph.phases[dest] = status.phase
                queue.append(after)
        if len(graph.phases) > MAX_STATES:
            raise PorchError(
                f"{protocol.name} has over {MAX_STATES:,} states.",
                "Use fewer signals, or lower limits.",
            )
    return graph


def _possible_events(now: Situation) -> Iterator[events.Event]:
    """Yield each way in which what is due could turn out. The machine may refuse some."""
    due = next_step(now)
    if isinstance(due, events.Event):
        yield due
    elif due is Need.WORK:
        yield events.HandedIn()
        # No agent works in a phase after the merge, so no attempt can fail there.
        if not now.phase.after_merge:
            yield events.Failed(_ANY)
        for name in now.phase.signals:
            yield event_for_signal(now, name, "")
    elif due in (Need.CHECKS, Need.PULL_REQUEST):
        yield _all_checks_pass(now)
    elif due is Need.REVIEW:
        yield from _possible_reviews(now)
    elif due is Need.DECISION:
        yield events.Approved(now.gate_name, now.judged_digest(), _ANY, _ANY)
        yield events.Rejected(now.gate_name, _ANY, _ANY)
    elif due is Need.MERGE:
        yield events.PullMerged(None)
    elif due is Need.HELP:
        yield events.Resumed()


def _all_checks_pass(now: Situation) -> events.Checked:
    results = {}
    for due in now.due_checks:
        digest = due.digest(now.content)
        results[due.key] = Result(outcome="passed", digest=digest, rule=due.check.rule, at=_ANY)
    return events.Checked(results)


def _possible_reviews(now: Situation) -> Iterator[events.Reviewed]:
    objection = Finding(severity="blocking", text=_ANY)
    opinions = [
        Opinion(model=_ANY, verdict="APPROVE"),
        Opinion(model=_ANY, verdict="REQUEST_CHANGES", findings=[objection]),
        Opinion(model=_ANY, verdict="DID_NOT_RUN"),
    ]
    for opinion in opinions:
        review_round = Round(
            phase=now.status.phase,
            plan_phase=now.status.current_plan_phase,
            iteration=now.status.iteration,
            digest=now.judged_digest(),
            opinions=[opinion],
        )
        yield events.Reviewed(review_round)


def _node(now: Situation) -> Hashable:
    """Return all that can make a difference to where a project may go next."""
    status = now.status
    signals_sent = frozenset((key, count) for key, count in status.signals.items() if count)
    return (
        machine.state_of(now),
        status.current_plan_phase,
        status.iteration,
        status.attempts,
        bool(status.blocked),
        signals_sent,
        _review_state(now.review_round),
        bool(now.unproven_checks),
        now.past_merge,
        tuple(phase.id for phase in now.passed_phases),
    )


def _review_state(review_round: Round | None) -> Hashable:
    if review_round is None:
        return None
    return (
        review_round.needs_person,
        bool(review_round.objections),
        bool(review_round.answered),
        review_round.iteration,
    )


def _shortened(status: Status) -> Status:
    """Drop the history that no condition reads, which would make each step slower than the last."""
    last_built = {moment.phase: moment for moment in status.log if moment.event == LogEvent.BUILT}
    log = []
    for moment in status.log:
        if moment.event in _READ_BY_CONDITIONS or moment is last_built.get(moment.phase):
            log.append(moment)
    return status.model_copy(update={"log": log, "reviews": status.reviews[-1:], "feedback": []})

"""Walks every path of the real machine, with every outcome that an agent, a reviewer or a person can give."""

from collections import deque
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from graphlib import CycleError, TopologicalSorter

from porch.engine import events, machine
from porch.engine.situation import Situation
from porch.engine.steps import Need, next_step
from porch.errors import PorchError, Refused
from porch.protocol.model import FINISHED, Protocol
from porch.status.model import Finding, Gate, Opinion, PlanPhase, Result, Round, Status

MAX_STATES = 20_000


@dataclass(frozen=True)
class _AnyContent:
    documents: Mapping[str, str]
    tree: str = "x"
    code: str = "x"
    change: str = "x"
    plan: Sequence[PlanPhase] = field(
        default_factory=lambda: [PlanPhase(id="first"), PlanPhase(id="last")]
    )
    preapproved: tuple[str, ...] = ()

    def is_signed(self, name: str, gate: Gate) -> bool:
        return True


@dataclass(frozen=True)
class Move:
    source: Hashable
    dest: Hashable
    event: events.Event

    @property
    def by_person(self) -> bool:
        return isinstance(
            self.event, events.Approved | events.Rejected | events.Resumed | events.PullMerged
        )


@dataclass
class Graph:
    """Nodes are positions with their counters, so a bounded loop is a chain and not a cycle."""

    start: Hashable
    moves: dict[Hashable, list[Move]] = field(default_factory=dict)
    phases: dict[Hashable, str] = field(default_factory=dict)

    def path_to_end(self, avoiding: str | None = None) -> list[Move] | None:
        """A shortest way to the end on which this gate is never approved."""
        paths: dict[Hashable, list[Move]] = {self.start: []}
        queue = deque([self.start])
        while queue:
            node = queue.popleft()
            if self.phases[node] == FINISHED:
                return paths[node]
            for move in self.moves[node]:
                approves = isinstance(move.event, events.Approved) and move.event.gate == avoiding
                if move.dest not in paths and not approves:
                    paths[move.dest] = [*paths[node], move]
                    queue.append(move.dest)
        return None

    def trail(self, moves: Sequence[Move]) -> str:
        text = self.phases[moves[0].source]
        for move in moves:
            signal = f"({move.event.name}) " if isinstance(move.event, events.Signalled) else ""
            if signal or self.phases[move.dest] != self.phases[move.source]:
                text += f" {signal}→ {self.phases[move.dest]}"
        return text

    def dead_ends(self) -> list[str]:
        """Phases with a state from which the end cannot be reached."""
        sources: dict[Hashable, list[Hashable]] = {node: [] for node in self.moves}
        for moves in self.moves.values():
            for move in moves:
                sources[move.dest].append(move.source)
        alive = {node for node, phase in self.phases.items() if phase == FINISHED}
        queue = deque(alive)
        while queue:
            new = set(sources[queue.popleft()]) - alive
            alive |= new
            queue += new
        return list(
            dict.fromkeys(phase for node, phase in self.phases.items() if node not in alive)
        )

    def endless_loop(self) -> list[str]:
        """The phases of a cycle that agents could go round for ever, with no person on it."""
        unattended = {
            node: [it.dest for it in moves if not it.by_person]
            for node, moves in self.moves.items()
        }
        try:
            TopologicalSorter(unattended).prepare()
        except CycleError as error:
            return list(dict.fromkeys(self.phases[node] for node in reversed(error.args[1])))
        return []


def explore(protocol: Protocol) -> Graph:
    content = _AnyContent(dict.fromkeys(protocol.ids, "x"))
    blank = Status(id="0", protocol=protocol.name, phase=protocol.phases[0].id)
    first = Situation(protocol, machine.start(protocol, blank, content, "-"), content)
    graph, queue = Graph(_node(first)), deque([first])
    graph.phases[graph.start] = first.status.phase
    while queue:
        now = queue.popleft()
        moves = graph.moves[source := _node(now)] = []
        for event in _outcomes(now):
            try:
                status = machine.apply(protocol, now.status, event, content, "-")
            except Refused:
                continue
            after = Situation(protocol, _shortened(status), content)
            moves.append(Move(source, dest := _node(after), event))
            if dest not in graph.phases:
                graph.phases[dest] = status.phase
                queue.append(after)
        if len(graph.phases) > MAX_STATES:
            raise PorchError(
                f"{protocol.name} has over {MAX_STATES:,} states.",
                "Use fewer signals, or lower limits.",
            )
    return graph


def _outcomes(now: Situation) -> Iterator[events.Event]:
    due = next_step(now)
    if isinstance(due, events.Event):
        yield due
    elif due is Need.WORK:
        yield events.HandedIn()
        if not now.phase.after_merge:
            yield events.Failed("-")
        for name, signal in now.phase.signals.items():
            within = (
                signal.to and now.status.signals.get(f"{now.phase.id}.{name}", 0) < signal.limit
            )
            yield events.Signalled(name) if within else events.Blocked(name)
    elif due in (Need.CHECKS, Need.PULL_REQUEST):
        results = {
            it.key: Result(
                outcome="passed", digest=it.digest(now.content), rule=it.check.rule, at="-"
            )
            for it in now.due
        }
        yield events.Checked(results)
    elif due is Need.REVIEW:
        objection = [Finding(id="F1", severity="blocking", text="-")]
        for opinion in (
            Opinion(model="-", verdict="APPROVE"),
            Opinion(model="-", verdict="REQUEST_CHANGES", findings=objection),
            Opinion(model="-", verdict="DID_NOT_RUN"),
        ):
            status = now.status
            yield events.Reviewed(
                Round(
                    phase=status.phase,
                    plan_phase=status.current_plan_phase,
                    iteration=status.iteration,
                    digest="x",
                    opinions=[opinion],
                )
            )
    elif due is Need.DECISION:
        yield events.Approved(now.gate_name, now.judged(), "-", "-")
        if not now.phase.after_merge:
            yield events.Rejected(now.gate_name, "-", "-")
    elif due is Need.MERGE:
        yield events.PullMerged(None)
    elif due is Need.HELP:
        yield events.Resumed()


def _node(now: Situation) -> Hashable:
    """All that can make a difference to where a project may go next."""
    status, round = now.status, now.round
    return (
        machine.state_of(now),
        status.current_plan_phase,
        status.iteration,
        status.attempts,
        bool(status.blocked),
        tuple(sorted((name, count) for name, count in status.signals.items() if count)),
        round
        and (round.needs_person, bool(round.objections), bool(round.answered), round.iteration),
        bool(now.unproven),
        now.merged,
        tuple(phase.id for phase in now.passed),
    )


def _shortened(status: Status) -> Status:
    """Less the history that no guard reads, which would make each copy slower than the last."""
    kept = ("started", "entered", "signalled", "finished", "merged")
    built = {it.phase: it for it in status.log if it.event == "built"}
    log = [it for it in status.log if it.event in kept or it is built.get(it.phase)]
    return status.model_copy(update={"log": log, "reviews": status.reviews[-1:], "feedback": []})

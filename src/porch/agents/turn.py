"""One turn of the builder, from its launch until the record says how it ended."""

import re
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime, timedelta

from pydantic import BaseModel, ConfigDict

from porch import markdown
from porch.agents import launch as agents
from porch.agents import prompts
from porch.engine import events
from porch.engine.situation import Position
from porch.engine.steps import event_for_signal
from porch.errors import PorchError, Superseded
from porch.files import write_atomic
from porch.harness import launcher, registry
from porch.harness.base import Agent, Fault
from porch.harness.transcript import Conversation, Reply
from porch.project import guard
from porch.project.project import Project, ProjectState
from porch.repo import snapshot
from porch.review.verdict import read_answers
from porch.status.model import Feedback, Usage
from porch.status.names import is_record

SUMMARY_FILE = "summary.txt"
UNKNOWN_RESET = timedelta(minutes=30)

_SIGNAL = re.compile(
    r"<signal>\s*(\w+)\s*(?::((?:(?!<signal>).)*?))?</signal>[ \t`*.]*$", re.DOTALL | re.MULTILINE
)
_COMMIT = re.compile(r"[\s*`#-]*commit[*`]*:[\s*`]*(.+?)[\s*`]*", re.IGNORECASE)


class Launched(BaseModel):
    """Written before a launch, so that the next porch can pick the turn up."""

    model_config = ConfigDict(defer_build=True)

    number: int
    mark: str
    visit: int
    harness: str
    told: list[Feedback]
    conversation: Conversation | None


class Kept(BaseModel):
    """The conversation of one stay in one phase."""

    model_config = ConfigDict(defer_build=True)

    visit: int
    conversation: Conversation
    briefed: bool
    """Whether a turn has ended in it. A CLI may forget a turn that was cut short, and the task with it."""


def conversation(project: Project, position: Position) -> Conversation | None:
    kept = _kept(project, position.status.visit)
    return kept.conversation if kept else None


def keep(project: Project, visit: int, held: Conversation | None, *, briefed: bool = True) -> None:
    path = project.private / "conversation.json"
    earlier = _kept(project, visit)
    if not held:
        path.unlink(missing_ok=True)
        return
    briefed |= bool(earlier and earlier.briefed and earlier.conversation.id == held.id)
    write_atomic(path, Kept(visit=visit, conversation=held, briefed=briefed).model_dump_json())


def _kept(project: Project, visit: int) -> Kept | None:
    path = project.private / "conversation.json"
    kept = Kept.model_validate_json(path.read_bytes()) if path.exists() else None
    return kept if kept and kept.visit == visit else None


def take_turn(project: Project, now: ProjectState, choice: agents.Choice) -> None:
    """Launch the builder, again after a passing fault or a lost conversation, until a turn counts."""
    agent = agents.builder(project, now, choice)
    registry.require(agent, project.root)
    delays = iter(agents.RETRY_SECONDS)
    mark = now.version
    while now.version == mark:
        if reason := agents.over_budget(project, now.status):
            project.apply(events.Blocked(reason), seen=now)
            return
        launched, reply, usage = _launch(project, now, agent)
        fault = reply.fault
        lost = fault and fault.kind == "stale" and launched.conversation
        delay = next(delays, None) if fault and fault.kind == "passing" else None
        _settle(project, agent, launched, reply, usage, again=bool(lost) or delay is not None)
        if lost:
            project.say(
                "warning",
                f"{agent.name} no longer has this conversation; starting afresh with a recap.",
            )
        elif fault and delay is not None:
            project.say("warning", f"{fault.message}; trying again in {delay:g} s.")
            agents.wait(project, delay)
        else:
            return
        now = project.now()


def recover(project: Project, choice: agents.Choice) -> None:
    """Settle a turn that an earlier porch launched and did not see the end of."""
    path = project.private / "turn.json"
    if not path.exists():
        return
    launched, now = Launched.model_validate_json(path.read_bytes()), project.now()
    if launched.number == now.status.turns + 1 and (project.private / "turn/stdout").exists():
        with suppress(PorchError):
            choice = (
                choice
                if agents.builder(project, now, choice).name == launched.harness
                else agents.Choice()
            )
        agent = agents.builder(project, now, choice)
        if agent.name != launched.harness:
            agent = registry.named(launched.harness, project.config)
        job = agents.job(project, now, "builder", project.private / "turn", launched.conversation)
        reply = launcher.finished(agent, job) or launcher.cut_short(agent, job)
        again = bool(reply.fault and reply.fault.kind != "interrupted")
        if not reply.fault:
            project.say("step", f"{agent.name} had finished its turn; taking it up.")
        _settle(project, agent, launched, reply, agents.usage_of(reply), again=again)
    path.unlink(missing_ok=True)


def _launch(project: Project, now: ProjectState, agent: Agent) -> tuple[Launched, Reply, Usage]:
    held = conversation(project, now)
    job = agents.job(project, now, "builder", project.private / "turn", held)
    resumed = launcher.resumable(agent, job)
    kept = _kept(project, now.status.visit)
    prompt = (prompts.continuation if resumed and kept and kept.briefed else prompts.opening)(
        project, now
    )
    status = now.status
    launched = Launched(
        number=status.turns + 1,
        mark=now.version,
        visit=status.visit,
        harness=agent.name,
        told=status.feedback,
        conversation=resumed,
    )
    guard.protect(project, now)
    launcher.clear(job)
    if all(
        is_record(it.path) for it in snapshot.changes(project.git, "HEAD", now.content.snapshot)
    ):
        (project.private / SUMMARY_FILE).unlink(missing_ok=True)  # Its commit is made.
    write_atomic(project.private / "turn.json", launched.model_dump_json())
    project.say("step", f"{agent.name} {'goes on' if resumed else 'starts'}: {now.phase.title}")

    def interrupted() -> bool:
        return project.is_asked_to("interrupt")

    return launched, *agents.run(project, agent, job, prompt, interrupted)


def _settle(
    project: Project, agent: Agent, launched: Launched, reply: Reply, usage: Usage, *, again: bool
) -> None:
    project.forget_request("interrupt")
    guard.settle(project)
    fault = reply.fault
    if (
        fault
        and fault.kind == "crash"
        and agent.harness.capabilities.resume
        and not reply.conversation
    ):
        # The CLI never got as far as a conversation. That is the machine's fault, and not the work's.
        fault, usage = replace(fault, kind="missing"), Usage()
    keep(
        project,
        launched.visit,
        None if fault and fault.kind == "stale" else reply.conversation,
        briefed=not fault,
    )
    now = project.now()
    ended = events.TurnEnded(agent.name, usage, [] if fault else launched.told)
    outcome: list[events.Event] = []
    if now.version == launched.mark and not again:
        outcome = _after_fault(agent, fault) if fault else _after_reply(now, launched, reply.text)
        if not fault:
            _write_notes(project, now, launched, reply.text)
    try:
        project.apply(ended, *outcome, seen=now)
    except Superseded:
        if not project.load().abandoned:
            project.apply(ended)
    for event in outcome:
        if isinstance(event, events.Failed):
            project.say("bad", event.reason)
    (project.private / "turn.json").unlink()


def _after_fault(agent: Agent, fault: Fault) -> list[events.Event]:
    message = " ".join(fault.message.split())[:500]
    match fault.kind:
        case "interrupted":
            return []
        case "login":
            return [
                events.Blocked(
                    f"{agent.name} is not logged in ({message}). {agent.harness.login_remedy}"
                )
            ]
        case "limit":
            soonest = datetime.now(UTC) + timedelta(seconds=5)
            until = max(fault.until or soonest + UNKNOWN_RESET, soonest).astimezone(UTC)
            stamp = until.isoformat(timespec="milliseconds").replace("+00:00", "Z")
            return [
                events.Blocked(f"{agent.name} has reached its usage limit ({message})", until=stamp)
            ]
        case "missing" | "passing":
            return [events.Blocked(message)]
    return [events.Failed(message)]


def _after_reply(now: ProjectState, launched: Launched, text: str) -> list[events.Event]:
    signals = list(_SIGNAL.finditer("\n".join(markdown.prose(text)[-12:])))
    if signals and (name := signals[-1][1].upper()) != "PHASE_COMPLETE":
        return [event_for_signal(now, name, " ".join((signals[-1][2] or "").split())[:1000])]
    if any(not item.is_among(launched.told) for item in now.status.feedback):
        return []  # A message came during the turn, and the builder hears it before the work is judged.
    if now.unchanged:
        said = " ".join(_without_commit_line(text).split())[-300:]
        return [
            events.Failed(
                "the turn ended with nothing changed" + (said and f", and this reply: {said}")
            )
        ]
    objections = now.review_round.objections if now.step == "answer" and now.review_round else []
    answers = read_answers(_without_commit_line(text), objections)
    if unanswered := [it.id for it in objections if it.id not in answers]:
        return [
            events.Failed(
                f"the reply does not answer {', '.join(unanswered)}; answer every finding again"
            )
        ]
    return [events.HandedIn(answers)]


def _write_notes(project: Project, now: ProjectState, launched: Launched, text: str) -> None:
    """The turn's summary goes to the thread, and its commit subject waits for the commit."""
    subjects = [
        found[1] for line in markdown.prose(text) if (found := _COMMIT.fullmatch(line[:500]))
    ]
    if subjects:
        write_atomic(project.private / SUMMARY_FILE, subjects[-1])
    said = _without_commit_line(text)[-3000:]
    write_atomic(project.private / "reply.txt", said)
    heading = f"## Turn {launched.number}: {now.status.step_name}, by {launched.harness}"
    with project.store.lock():
        thread = (
            project.store.read(project.thread) or f"# {project.id}: the builder's thread\n".encode()
        ).decode()
        if f"\n{heading}\n" not in thread:
            quoted = "\n".join(f"> {line}".rstrip() for line in (said or "(no reply)").split("\n"))
            project.store.write(project.thread, f"{thread}\n{heading}\n\n{quoted}\n".encode())


def _without_commit_line(text: str) -> str:
    return "\n".join(line for line in text.split("\n") if not _COMMIT.fullmatch(line[:500])).strip()

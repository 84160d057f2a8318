"""One turn of the builder, from its launch until the record says how it ended."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from pydantic import BaseModel, ConfigDict

from porch.agents import conversations, failed_turns, fallback, launch, prompts, replies, thread
from porch.agents.budget import why_over_budget
from porch.agents.launch import HarnessChoice
from porch.engine import events
from porch.errors import PorchError, Superseded
from porch.files import write_atomic
from porch.harness import launcher, registry
from porch.harness.base import Agent, Fault
from porch.harness.transcript import Conversation, Reply
from porch.project import content, generated, guard, leaks
from porch.project.content import ProjectState
from porch.project.project import Project
from porch.status.model import Feedback
from porch.status.usage import Usage


class OpenTurn(BaseModel):
    """Written before a launch, so that the next porch can take the turn up after a kill."""

    model_config = ConfigDict(defer_build=True)

    number: int
    mark: str
    """The version of the project's position at the launch."""
    visit: int
    harness: str
    told: list[Feedback]
    conversation: Conversation | None
    tree: str | None = None
    """The content at the launch."""


def take_turn(project: Project, state: ProjectState, choice: HarnessChoice) -> None:
    """Launch the builder until a turn counts.

    A brief fault or a lost conversation means another launch, and a usage limit another harness.
    """
    usual = launch.choose_builder(project, state, choice)
    registry.require(usual, project.location.root)
    availability = fallback.Availability(project, state.status)
    delays = list(launch.RETRY_SECONDS)
    version = state.version
    while state.version == version:
        reason = why_over_budget(project, state.status)
        if reason:
            project.record.apply(events.Blocked(reason), seen=state)
            return
        agent = availability.builder(usual)
        if agent is None:
            fallback.park(project, state, availability.parking())
            return
        is_stand_in = agent is not usual
        limit = None
        if is_stand_in:
            limit = availability.limit_of(usual.name)
        fallback.record_builder(project, state.status, agent, limit)

        turn, reply, usage = _launch(project, state, agent)
        fault = _fault_of(agent, reply)
        availability.learn(agent, fault, is_stand_in=is_stand_in)
        if availability.is_out(agent.name):
            _record_turn(project, agent, turn, reply, usage, will_repeat=True)
        elif fault and fault.kind == "stale" and turn.conversation:
            _record_turn(project, agent, turn, reply, usage, will_repeat=True)
            lost = f"{agent.name} no longer has this conversation; starting afresh with a recap."
            project.say("warning", lost)
        elif fault and fault.kind == "passing" and delays:
            _record_turn(project, agent, turn, reply, usage, will_repeat=True)
            delay = delays.pop(0)
            project.say("warning", f"{fault.message}; trying again in {delay:g} s.")
            launch.pause_before_retry(project, delay)
        else:
            _record_turn(project, agent, turn, reply, usage, will_repeat=False)
            return
        state = project.state()


def recover_turn(project: Project, choice: HarnessChoice) -> None:
    """Record a turn that was stopped, or that an earlier porch did not see the end of."""
    path = project.private.open_turn
    if not path.exists():
        return
    turn = OpenTurn.model_validate_json(path.read_bytes())
    state = project.state()
    is_unrecorded = turn.number == state.status.turns + 1
    if is_unrecorded and (_folder(project) / "stdout").exists():
        agent = _agent_of(project, state, turn, choice)
        job = launch.job_for(project, state, "builder", _folder(project), turn.conversation)
        reply = launcher.finished_reply(agent, job) or launcher.interrupted_reply(agent, job)
        if reply.fault is None:
            project.say("step", f"{agent.name} had finished its turn; taking it up.")
        generated.take_out(project, project.state(), turn.tree)
        guard.undo_tampering(project)
        will_repeat = reply.fault is not None
        _record_turn(project, agent, turn, reply, launch.usage_of(reply), will_repeat=will_repeat)
    path.unlink(missing_ok=True)


def interrupt_if_outdated(project: Project) -> None:
    """Have a run end the turn that is under way, if the project has moved since it began."""
    private = project.private
    if not private.is_running:
        return
    with suppress(FileNotFoundError):
        turn = OpenTurn.model_validate_json(private.open_turn.read_bytes())
        if turn.visit != project.record.status.visit:
            private.ask_run_to("interrupt")


def _folder(project: Project) -> Path:
    return project.private.folder / "turn"


def _agent_of(
    project: Project, state: ProjectState, turn: OpenTurn, choice: HarnessChoice
) -> Agent:
    """Return the agent that took the turn, which need not be the one that this run would choose."""
    for candidate in (choice, HarnessChoice()):
        with suppress(PorchError):
            agent = launch.choose_builder(project, state, candidate)
            if agent.name == turn.harness:
                return agent
    return registry.named(turn.harness, project.workspace.config)


def _launch(project: Project, state: ProjectState, agent: Agent) -> tuple[OpenTurn, Reply, Usage]:
    status = state.status
    stored = conversations.current(project, status.visit)
    job = launch.job_for(project, state, "builder", _folder(project), stored)
    resumed = launcher.resumable(agent, job)
    if resumed and conversations.is_briefed(project, status.visit):
        prompt = prompts.continuation(project, state)
    else:
        prompt = prompts.opening(project, state)
    turn = OpenTurn(
        number=status.turns + 1,
        mark=state.version,
        visit=status.visit,
        harness=agent.name,
        told=status.feedback,
        conversation=resumed,
        tree=state.content.snapshot,
    )

    def interrupted() -> bool:
        return project.private.is_asked_to("interrupt")

    with guard.raised(project, state, turn_of="builder") as guarded:
        launcher.clear(job)
        if not content.uncommitted(project.location, state):
            project.private.commit_subject.unlink(missing_ok=True)  # Its commit is made.
        write_atomic(project.private.open_turn, turn.model_dump_json())
        verb = "goes on" if resumed else "starts"
        project.say("step", f"{agent.name} {verb}: {state.phase.title}")
        reply, usage = launch.run_agent(guarded, agent, job, prompt, interrupted)
        generated.take_out(project, project.state(), turn.tree)
    return turn, reply, usage


def _record_turn(
    project: Project, agent: Agent, turn: OpenTurn, reply: Reply, usage: Usage, *, will_repeat: bool
) -> None:
    """A turn that will be repeated counts towards the usage, and has no other effect."""
    project.private.forget_request("interrupt")
    fault = _fault_of(agent, reply)
    if fault != reply.fault:
        usage = Usage()
    conversation = reply.conversation
    if fault and fault.kind == "stale":
        conversation = None
    stored = conversations.current(project, turn.visit)
    # A harness that was refused at once must not cost another its conversation.
    if usage.turns or stored is None or stored.harness == agent.name:
        conversations.keep(project, turn.visit, conversation, briefed=fault is None)

    state = project.state()
    # The reply may repeat a secret that only its place in a file shows to be one.
    has_finds = bool(leaks.in_work(project, state))
    still_counts = state.version == turn.mark and not will_repeat
    heard = []
    outcome = None
    if fault is None:
        heard = turn.told
        if still_counts:
            outcome = _event_for_reply(state, turn, reply)
            thread.add_turn(project, state, turn.number, turn.harness, reply.text)
    elif still_counts:
        outcome = failed_turns.event_for_fault(agent, fault)
    _apply(project, state, events.TurnEnded(agent.name, usage, heard, reply.model), outcome)
    project.private.open_turn.unlink()
    if has_finds:
        leaks.mask_logs(project)
    if usage.turns and reply.model:
        project.log(f"The turn was taken by {agent.name}, with the model {reply.model}.")


def _fault_of(agent: Agent, reply: Reply) -> Fault | None:
    fault = reply.fault
    if fault is None or fault.kind != "crash":
        return fault
    if agent.harness.capabilities.resume and not reply.conversation:
        # The CLI never got as far as a conversation. That is the machine's fault, not the work's.
        return replace(fault, kind="missing")
    return fault


def _event_for_reply(state: ProjectState, turn: OpenTurn, reply: Reply) -> events.Event | None:
    """A signal counts at the end of any of the answers, though the CLI went on after it."""
    for answer in reversed(reply.answers[:-1]):
        event = replies.event_for_reply(state, turn.told, answer)
        if isinstance(event, events.Blocked | events.Signalled):
            return event
    return replies.event_for_reply(state, turn.told, reply.text)


def _apply(
    project: Project, state: ProjectState, ended: events.TurnEnded, outcome: events.Event | None
) -> None:
    happened: list[events.Event] = [ended]
    if outcome:
        happened.append(outcome)
    try:
        project.record.apply(*happened, seen=state)
    except Superseded:
        # The project has moved on, so the outcome is dropped. The turn was still paid for.
        if not project.record.load().abandoned:
            project.record.apply(ended)
    if isinstance(outcome, events.Failed):
        project.say("bad", outcome.reason)

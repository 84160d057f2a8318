"""Has the work reviewed by agents that porch launches."""

import hashlib
import shutil
from functools import partial
from typing import NamedTuple

from porch import process
from porch.agents import launch, prompts
from porch.agents.launch import HarnessChoice
from porch.agents.review_files import panel_of
from porch.engine import events
from porch.errors import PorchError, first_few
from porch.harness import launcher, registry
from porch.harness.base import Agent
from porch.project import content, guard
from porch.project.content import ProjectState
from porch.project.guard import Guarded
from porch.project.project import Project
from porch.repo.discard import Restore, discard
from porch.review import wording
from porch.review.panel import Panel, make_round, review_file
from porch.review.prompt import review_prompt
from porch.review.verdict import did_not_run, read_cut_short, read_opinion
from porch.status.model import LogEvent, Opinion, Round, Usage


class _Review(NamedTuple):
    opinion: Opinion
    reply: str
    usage: Usage


class _Consultation(NamedTuple):
    round: Round
    replies: dict[str, str]
    usage: Usage


def review(project: Project, state: ProjectState, choice: HarnessChoice) -> Round:
    """Hold the round that is due, and record it with the reviewers' replies."""
    consultation = _consult(project, state, choice)
    store = project.record.store
    with store.lock():
        for opinion in consultation.round.opinions:
            if opinion.verdict != "DID_NOT_RUN" or opinion.findings:
                opinion.file = f"{project.location.directory}/{review_file(state, opinion.model)}"
                store.write(opinion.file, f"{consultation.replies[opinion.model]}\n".encode())
    usage = consultation.usage if consultation.usage.turns else None
    project.record.apply(events.Reviewed(consultation.round, usage), seen=state)
    shutil.rmtree(project.private.reviews, ignore_errors=True)
    return consultation.round


def advise(project: Project, state: ProjectState) -> Round:
    """Hold a round that is not due. Only its cost is recorded."""
    consultation = _consult(project, state, HarnessChoice())
    shutil.rmtree(project.private.reviews, ignore_errors=True)
    if consultation.usage.turns and not state.status.ended:
        project.record.apply(events.Spent(consultation.usage))
    return consultation.round


def _consult(project: Project, state: ProjectState, choice: HarnessChoice) -> _Consultation:
    """Ask every reviewer at once, each in a fresh conversation."""
    reviewers = panel_of(project, state)
    if reviewers.mode != "agents":
        return _Consultation(make_round(state, reviewers, []), {}, Usage())
    builder = _builder_if_any(project, state, choice, reviewers)
    installed = registry.installed(project.workspace.config)
    names = reviewers.choose(installed, _author(state, builder))
    if not names:
        return _Consultation(make_round(state, reviewers, []), {}, Usage())

    project.say("step", f"Review by {', '.join(names)}")
    context = prompts.context(project, state)
    prompt = review_prompt(state, state.content, context, launch.large_diff_file(project))
    with guard.raised(project, state, turn_of="reviewer") as guarded:
        reviews = process.in_parallel(partial(_ask, guarded, builder, prompt), names)
    opinions = [one.opinion for one in reviews]
    if _undo_edits(project, state):
        reason = "files changed during the review, so it does not count"
        opinions = [did_not_run(name, reason) for name in names]

    review_round = make_round(state, reviewers, opinions)
    for opinion in review_round.opinions:
        _announce(project, opinion)
    replies = {one.opinion.model: one.reply for one in reviews}
    return _Consultation(review_round, replies, sum((one.usage for one in reviews), Usage()))


def _builder_if_any(
    project: Project, state: ProjectState, choice: HarnessChoice, reviewers: Panel
) -> Agent | None:
    """Planner mode needs no builder, unless it would be the only one who could review."""
    try:
        return launch.choose_builder(project, state, choice)
    except PorchError:
        if not reviewers.names and not registry.installed(project.workspace.config):
            raise
        return None


def _author(state: ProjectState, builder: Agent | None) -> str | None:
    """Return the harness that did the work, so that others are preferred for its review."""
    last_turn = state.status.latest(LogEvent.TURN)
    if last_turn:
        return last_turn.by
    if builder:
        return builder.name
    return None


def _ask(guarded: Guarded, builder: Agent | None, prompt: str, name: str) -> _Review:
    project, state = guarded.project, guarded.state
    try:
        if builder and builder.name == name:
            agent = builder  # With the user's own flags.
        else:
            agent = registry.named(name, project.workspace.config)
        registry.require(agent, project.location.root)
    except PorchError as error:
        return _Review(did_not_run(name, error.message), "", Usage())

    # The same question has the same folder, where a reply outlives a killed porch.
    question = f"{name}\0{state.version}\0{state.judged_digest()}"
    folder = project.private.reviews / hashlib.sha256(question.encode()).hexdigest()[:16]
    job = launch.job_for(project, state, "reviewer", folder)
    reply = launcher.finished_reply(agent, job)
    if reply:
        usage = launch.usage_of(reply)
    else:
        reply, usage = launch.run_agent(guarded, agent, job, prompt)
    for delay in launch.RETRY_SECONDS[:2]:
        if reply.fault is None or reply.fault.kind != "passing":
            break
        launch.pause_before_retry(project, delay)
        reply, more = launch.run_agent(guarded, agent, job, prompt)
        usage += more

    if reply.fault is None:
        return _Review(read_opinion(name, reply.text), reply.text, usage)
    reason = reply.fault.message[:200]
    if reply.fault.kind == "login":
        reason += f" {agent.harness.login_remedy}"
    return _Review(read_cut_short(name, reason, reply.text), reply.text, usage)


def _announce(project: Project, opinion: Opinion) -> None:
    text = wording.opinion_line(opinion)
    if opinion.verdict in ("APPROVE", "COMMENT"):
        project.say("good", text)
    else:
        project.say("warning", text)


def _undo_edits(project: Project, state: ProjectState) -> bool:
    """Undo what changed during the review, after saving it. Say whether anything had.

    Not every harness can be made read-only.
    """
    location = project.location
    before = state.content.snapshot
    after = content.take_snapshot(location, state)
    edited = content.changed_between(location, before, after)
    if not edited:
        return False
    names = first_few(edited)
    if location.has_worktree:
        incident = "edits made during the review were undone"
        with location.git.locked() as git:
            save = discard(git, project.private.folder.name, incident, Restore(edited, before))
        if save:
            incident += f", and kept in {save.ref} (see `porch salvage`)"
        incident += f": {names}"
    else:
        # In the user's own checkout, the edits may be the user's.
        incident = f"files changed during the review: {names}"
    project.record.store.report(incident)
    guard.undo_tampering(project)
    return True

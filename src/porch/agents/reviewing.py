"""Has the work reviewed by agents that porch launches."""

import shutil
from typing import NamedTuple

from porch.agents import fallback, launch, prompts, review_launches
from porch.agents.launch import HarnessChoice
from porch.agents.review_files import panel_of
from porch.agents.reviewers import Reviewers
from porch.engine import events
from porch.errors import PorchError, Superseded, first_few
from porch.harness import registry
from porch.harness.base import Agent
from porch.project import content, guard, signing
from porch.project.content import ProjectState
from porch.project.grading import Grading
from porch.project.project import Project
from porch.repo.discard import Restore, discard
from porch.review import measurements, wording
from porch.review.panel import Panel, make_round, review_file
from porch.review.prompt import review_prompt
from porch.review.verdict import did_not_run
from porch.status.log import LogEvent
from porch.status.reviews import Opinion, Round


class _Consultation(NamedTuple):
    round: Round
    replies: dict[str, str]
    spent: list[events.Spent]
    parking: events.Blocked | None = None
    """Set if the round is to be held again after a usage limit."""


def review(project: Project, state: ProjectState, choice: HarnessChoice) -> Round:
    """Hold the round that is due, and record it with the reviewers' replies; or park."""
    signing.require_key(state.content)
    consultation = _consult(project, state, choice)
    if consultation.parking:
        # The replies stay in their folders, so the reviewers who gave one are not asked again.
        if consultation.spent:
            project.record.apply(*consultation.spent)
        fallback.park(project, state, consultation.parking)
        return consultation.round
    store = project.record.store
    with store.lock():
        for opinion in consultation.round.opinions:
            if opinion.verdict != "DID_NOT_RUN" or opinion.findings:
                opinion.file = f"{project.location.directory}/{review_file(state, opinion.model)}"
                store.write(opinion.file, f"{consultation.replies[opinion.model]}\n".encode())
    try:
        project.record.apply(*consultation.spent, events.Reviewed(consultation.round), seen=state)
    except Superseded:
        review_launches.record_unrecorded_usage(project)
        raise
    shutil.rmtree(project.private.reviews, ignore_errors=True)
    return consultation.round


def advise(project: Project, state: ProjectState) -> Round:
    """Hold a round that is not due. Only its cost is recorded."""
    consultation = _consult(project, state, HarnessChoice())
    shutil.rmtree(project.private.reviews, ignore_errors=True)
    if consultation.spent and not state.status.ended:
        project.record.apply(*consultation.spent)
    return consultation.round


def _consult(project: Project, state: ProjectState, choice: HarnessChoice) -> _Consultation:
    """Ask every reviewer at once, each in a fresh conversation."""
    reviewers = panel_of(project, state)
    if reviewers.mode != "agents":
        return _Consultation(make_round(state, reviewers, []), {}, [])
    builder = _builder_if_any(project, state, choice, reviewers)
    installed = registry.installed(project.workspace.config)
    author = _author(state, builder)
    names = reviewers.choose(installed, author)
    if not names:
        return _Consultation(make_round(state, reviewers, []), {}, [])

    project.say("step", f"Review by {', '.join(names)}")
    context = prompts.context(project, state)
    diff_file = launch.large_diff_file(project)
    prompt = review_prompt(state, state.content, context, diff_file, _measured(project, state))
    with guard.raised(project, state, turn_of="reviewer") as guarded:
        asked = Reviewers(guarded, builder, prompt, reviewers.quorum)
        asked.ask(names, author)
    reviews = list(asked.reviews.values())
    parking = asked.parking()
    opinions = [one.opinion for one in reviews]
    if _undo_edits(project, state):
        reason = "files changed during the review, so it does not count"
        opinions = [did_not_run(name, reason) for name in asked.reviews]
        for opinion, one in zip(opinions, reviews, strict=True):
            opinion.model_id = one.opinion.model_id
            opinion.replaces = one.opinion.replaces
        parking = None  # A later round would take the replies up again.

    review_round = make_round(state, reviewers, opinions)
    for opinion in review_round.opinions:
        _announce(project, opinion)
    replies = {one.opinion.model: one.reply for one in reviews}
    spent = [one for one in asked.spent if one.usage.turns]
    return _Consultation(review_round, replies, spent, parking)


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


def _measured(project: Project, state: ProjectState) -> list[str]:
    grading = Grading(project, state)
    lines = measurements.lines(grading.proofs)
    for concern in grading.risk.concerns:
        # The review is yet to come, and the builder's words are given apart, as its notes.
        if concern.kind not in ("unreviewed", "open-finding", "old-tests-fail"):
            lines.append(f"{concern.level} risk: {concern.text}")
    return lines


def _author(state: ProjectState, builder: Agent | None) -> str | None:
    """Return the harness that did the work, so that others are preferred for its review."""
    last_turn = state.status.latest(LogEvent.TURN)
    if last_turn:
        return last_turn.by
    if builder:
        return builder.name
    return None


def _announce(project: Project, opinion: Opinion) -> None:
    text = wording.opinion_line(opinion)
    if opinion.verdict in ("APPROVE", "COMMENT"):
        project.say("good", text)
    else:
        project.say("warning", text)
    if opinion.model_id:
        project.log(f"{opinion.model} was asked with the model {opinion.model_id}.")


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

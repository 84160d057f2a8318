"""Reviews that are saved beside the record, under Codev's names."""

from typing import NamedTuple

from porch.project.content import ProjectState
from porch.project.project import Project
from porch.protocol.model import Review
from porch.review.panel import Panel, file_prefix, make_round, panel, review_file
from porch.review.verdict import read_opinion
from porch.status.log import LogEvent
from porch.status.model import Status
from porch.status.reviews import Round


class SavedReviews(NamedTuple):
    round: Round | None
    """None until there are enough of them."""
    missing: list[str]
    """The reviewers that are expected by name, and have no file."""


def panel_of(project: Project, state: ProjectState) -> Panel:
    review = state.phase.review or Review.model_validate({})
    return panel(project.workspace.config, state.protocol.name, review)


def read_saved(project: Project, state: ProjectState) -> SavedReviews:
    reviewers = panel_of(project, state)
    if reviewers.mode != "agents":
        return SavedReviews(make_round(state, reviewers, []), [])
    directory = project.location.directory
    prefix = f"{directory}/{file_prefix(state)}"
    paths = [
        path
        for path in project.record.store.files()
        if path.startswith(prefix) and path.endswith(".txt")
    ]
    # Code in the sandbox can write these files, and must not get a review signed that way.
    if paths and project.workspace.sandbox and state.content.signs_evidence:
        project.workspace.warn_once(
            "Saved reviews do not count, since reviews are signed and there is a sandbox. "
            f"Run `porch consult {project.id}`."
        )
        paths = []
    expected = reviewers.names or reviewers.preferred
    missing = [name for name in expected if f"{directory}/{review_file(state, name)}" not in paths]
    if missing or (not expected and len(paths) < reviewers.quorum):
        return SavedReviews(None, missing)
    opinions = []
    for path in paths:
        model = path.removeprefix(prefix).removesuffix(".txt")
        reply = project.record.read_file(path.removeprefix(f"{directory}/"))
        opinion = read_opinion(model, reply or "")
        opinion.file = path
        opinions.append(opinion)
    return SavedReviews(make_round(state, reviewers, opinions), [])


def answers_file(status: Status, review: Round) -> str:
    """Return the name of the file in which planner mode answers this round's minor findings."""
    return f"{status.id}-{review.plan_phase or review.phase}-iter{review.iteration}-rebuttals.md"


def discard_outdated(project: Project, state: ProjectState) -> None:
    """Remove the files about earlier content, before they can pass for reviews of this.

    They stay in git's history, or else in a save.
    """
    if not state.phase.review or not _may_have_been_reviewed(state):
        return
    status = state.status
    first_outdated = status.iteration
    review = state.review_round
    if review and review.objections and not review.answered:
        first_outdated += 1  # The round that is being answered keeps its files.
    store = project.record.store
    stem = f"{project.location.directory}/{status.id}-{status.step_name}-iter"
    with store.lock():
        outdated = []
        for path in store.files():
            iteration = path.removeprefix(stem).partition("-")[0]
            if not path.startswith(stem) or not iteration.isdigit():
                continue
            if int(iteration) >= first_outdated and not state.review_holds:
                outdated.append(path)
        if outdated:
            store.remove(outdated, "reviews of earlier content were removed")


def _may_have_been_reviewed(state: ProjectState) -> bool:
    """Before a phase's work is first handed in, any review files are about that work."""
    status = state.status
    for moment in status.log:
        if moment.event in (LogEvent.ROLLED_BACK, LogEvent.TASK_CHANGED):
            return True
        if moment.event in (LogEvent.BUILT, LogEvent.ADOPTED) and moment.phase == status.phase:
            return True
    return False

"""What the buttons that carry no text do. Each calls the same action as its command."""

from collections.abc import Callable
from typing import NamedTuple

from porch import process
from porch.actions import add, clean_up, detach, merge, steer, train
from porch.actions.caller import Caller
from porch.errors import PorchError, Refused, first_few
from porch.project.workspace import Workspace
from porch.run.options import RunOptions
from porch.views import inbox, projects, salvage
from porch.web.activity import Link, Outcome, Tone

AT_A_TIME = 4

_TONES: dict[str, Tone] = {"landed": "good", "refused": "bad"}


def go_on(caller: Caller, workspace: Workspace, ids: list[str]) -> Outcome:
    """The run ends at the next gate, so that no later decision launches an agent by itself."""
    detach.detach(caller, workspace, ids[0], RunOptions(), wait=False)
    return Outcome("good", f"Project {ids[0]} goes on, until it next needs you.")


def _accept_offer(caller: Caller, workspace: Workspace, ids: list[str]) -> Outcome:
    offer = projects.standing(workspace, ids[0]).status.offer
    if offer is None:
        raise Refused(f"Project {ids[0]} has moved on since it was shown to you.")
    detach.detach(caller, workspace, ids[0], RunOptions(offer), wait=False)
    return Outcome("good", f"Project {ids[0]} goes on under {offer}.")


def _go_on_with_all(caller: Caller, workspace: Workspace, ids: list[str]) -> Outcome:
    """Launch a few at a time, and only those that the page listed and that still can go on."""
    launched: list[str] = []
    failures = []
    for id in ids:
        while sum(workspace.private(other).is_running for other in launched) >= AT_A_TIME:
            process.pause(0.5)
        try:
            if inbox.can_go_on(projects.standing(workspace, id, ask_remote=False)):
                go_on(caller, workspace, [id])
                launched.append(id)
                workspace.announce(f"Project {id} goes on.")
        except PorchError as error:
            failures.append(Link(id, f"{error.message} {error.hint}", "bad"))
    tone: Tone = "warning" if failures else "good"
    return Outcome(tone, f"Launched {len(launched)} of {len(ids)}.", projects=failures)


def _stop(caller: Caller, workspace: Workspace, ids: list[str]) -> Outcome:
    halt = steer.stop(caller, workspace, ids[0])
    return Outcome("good", f"Project {halt.id} is stopped.", "Nothing is lost.")


def _stop_waiting(caller: Caller, workspace: Workspace, ids: list[str]) -> Outcome:
    add.add(caller, workspace, ids[:1], RunOptions(), forget_earlier=True)
    return Outcome("good", f"Project {ids[0]} no longer waits for another.")


def _merge_one(caller: Caller, workspace: Workspace, ids: list[str]) -> Outcome:
    merged = merge.merge(caller, workspace, ids[0], merge.CI_SECONDS)
    standing = merged.standing
    if merged.pull is None:
        return Outcome("good", f"Project {standing.id} is merged into {standing.landed_in}.")
    return Outcome("good", f"Merged project {standing.id} into {merged.pull.base}.")


def _merge_all(caller: Caller, workspace: Workspace, ids: list[str]) -> Outcome:
    """Only those that the page listed, and none that has been approved since."""
    outcomes = train.land(caller, workspace, ids, merge.CI_SECONDS).outcomes
    landed = [outcome.id for outcome in outcomes if outcome.result == "landed"]
    others = []
    for outcome in outcomes:
        if outcome.result != "landed" or outcome.reason:
            text = f"{outcome.result}. {outcome.reason} {outcome.hint}"
            others.append(Link(outcome.id, text, _TONES.get(outcome.result, "warning")))
    tone: Tone = "good" if len(landed) == len(outcomes) else "warning"
    more = f"Landed: {first_few(landed, 50)}." if landed else ""
    return Outcome(tone, f"{len(landed)} of {len(outcomes)} landed.", more, others)


def _clean_up(caller: Caller, workspace: Workspace, ids: list[str]) -> Outcome:
    notes = []
    for id in ids:
        try:
            notes += _saves(clean_up.clean_up(caller, workspace, id))
        except PorchError as error:
            notes.append(Link(id, f"{error.message} {error.hint}", "bad"))
    cleaned = len(ids) - sum(note.tone == "bad" for note in notes)
    tone: Tone = "warning" if notes else "good"
    return Outcome(tone, f"Cleaned up {cleaned} of {len(ids)}.", projects=notes)


def _abandon(caller: Caller, workspace: Workspace, ids: list[str]) -> Outcome:
    if projects.standing(workspace, ids[0]).is_looked_after:
        steer.stop(caller, workspace, ids[0])
    result = clean_up.clean_up(caller, workspace, ids[0], abandon=True)
    more = f"Its work is kept on {result.branch}." if result.outcome == "branch kept" else ""
    return Outcome("good", f"Project {result.id} is ended.", more, _saves(result))


def _saves(result: clean_up.CleanUp) -> list[Link]:
    how = f"`porch salvage {result.id}` says how to get it back."
    summaries = [salvage.summary(save) for save in result.saves]
    return [Link(result.id, f"Saved what no branch has: {text}. {how}") for text in summaries]


class Command(NamedTuple):
    title: str
    """What the page says while it runs, before the ids."""
    do: Callable[[Caller, Workspace, list[str]], Outcome]
    is_long: bool = True


COMMANDS = {
    "go-on": Command("Launching an agent for", go_on, is_long=False),
    "accept-offer": Command("Launching an agent for", _accept_offer, is_long=False),
    "go-on-with-all": Command("Launching agents for", _go_on_with_all),
    "stop": Command("Stopping", _stop, is_long=False),
    "stop-waiting": Command("Releasing", _stop_waiting, is_long=False),
    "merge": Command("Merging", _merge_one),
    "merge-all": Command("Merging", _merge_all),
    "clean-up": Command("Cleaning up", _clean_up),
    "abandon": Command("Abandoning", _abandon, is_long=False),
}

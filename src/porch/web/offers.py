"""Which buttons a project has, apart from those that decide its gate."""

from typing import NamedTuple

from porch.project.standing import Standing
from porch.views.needs import Need


class Offer(NamedTuple):
    command: str
    """A key of `commands.COMMANDS`."""
    label: str


_STOP = Offer("stop", "Stop")


def offers(standing: Standing, need: Need | None) -> list[Offer]:
    """The likeliest comes first. One that launches an agent says so."""
    status = standing.status
    if standing.state in ("waiting", "abandoned"):
        return []
    if standing.hold:
        return [Offer("stop-waiting", "Do not wait")]
    if standing.state == "running":
        return [_STOP]
    if standing.next_command == "cleanup":
        return [Offer("clean-up", "Clean up")]
    if need is None and standing.on_workers and standing.next_command == "run":
        return [_STOP, _launch(standing)]  # Its workflow may have ended.
    if need is None and standing.is_looked_after and standing.next_command in ("run", "merge"):
        return [_STOP]
    if standing.next_command == "merge":
        return [Offer("merge", "Merge")]
    if standing.next_command != "run":
        return []
    found = [_launch(standing)]
    if status.offer:
        found.insert(0, Offer("accept-offer", f"Move to {status.offer} and launch the builder"))
    if need and need.kind == "dead":
        found.append(_STOP)
    return found


def _launch(standing: Standing) -> Offer:
    if standing.on_workers:
        return Offer("go-on", "Have the workers launch an agent")
    if standing.status.step == "review":
        return Offer("go-on", "Launch the reviewers")
    if standing.state == "blocked":
        return Offer("go-on", "Launch the builder again")
    return Offer("go-on", "Launch the builder")


def can_be_abandoned(standing: Standing) -> bool:
    """Of a project that is over, that is whatever keeps its worktree from being cleaned up."""
    return not standing.is_over or standing.next_command == "cleanup"


def state_word(standing: Standing, need: Need | None) -> str:
    """Return the state, in a word that also says why the project needs a person."""
    if need is None and standing.state == "finished" and standing.is_unmerged:
        return "merging"
    if need is None or need.kind == "gate":
        return standing.state
    if need.kind == "stopped" and not standing.is_halted:
        return "stalled"
    if need.kind == "merge":
        return "approved"
    return need.kind

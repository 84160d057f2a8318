"""Merging several approved projects, which are tested together."""

from contextlib import ExitStack
from typing import NamedTuple

from porch.actions.caller import Caller, project_action
from porch.actions.clean_up import clean_up
from porch.actions.merge import Merge, merge
from porch.delivery import base_branch
from porch.delivery.merge_queue import DroppedFromQueue
from porch.errors import Busy
from porch.locks import locked
from porch.project import hosts, landing
from porch.project.project import Project, find_project
from porch.project.standing import Standing
from porch.project.workspace import Workspace
from porch.train import boarding, scratch
from porch.train.outcomes import Outcome, Outcomes
from porch.train.rounds import RedBase, Rounds
from porch.train.runs import Runs, train_folder

__all__ = ["Outcome", "Train", "land"]


class Train(NamedTuple):
    outcomes: list[Outcome]
    """One for each project, in the order in which they were named."""
    red_base: str | None
    """Why the base fails its checks alone, if it does. No project is then blamed."""


@project_action("merge")
def land(
    caller: Caller,
    workspace: Workspace,
    ids: list[str],
    ci_seconds: float,
    *,
    skip_unready: bool = False,
) -> Train:
    """Land these projects in order, and clean up each that has landed.

    With `skip_unready`, CI that is already running is not waited for, nor is a forge's queue.
    """
    with ExitStack() as stack:
        try:
            stack.enter_context(locked(train_folder(workspace.repo) / "train.lock", wait=False))
        except BlockingIOError:
            reason = "Another merge of several projects is under way."
            waiting = [Outcome(id, "waiting", reason, "Try later.") for id in dict.fromkeys(ids)]
            return Train(waiting, None)
        return _Landing(caller, workspace, ci_seconds, skip_unready).run(ids)


class _Landing:
    def __init__(
        self, caller: Caller, workspace: Workspace, ci_seconds: float, skip_unready: bool
    ) -> None:
        self._caller = caller
        self._workspace = workspace
        self._ci_seconds = ci_seconds
        self._skip_unready = skip_unready
        self._outcomes = Outcomes(workspace)
        self._by_base: dict[str | None, list[Project]] = {}
        self._red_bases: dict[str | None, RedBase] = {}

    def run(self, words: list[str]) -> Train:
        outcomes = self._outcomes
        ids = self._open(words)
        for base, projects in self._by_base.items():
            rounds = Rounds(outcomes, self._ci_seconds, skip_unready=self._skip_unready)
            rounds.run(projects)
            if rounds.red_base:
                self._red_bases[base] = rounds.red_base
        Runs(self._workspace.repo).forget_failures()
        scratch.remove_leftovers(self._workspace)

        for project in self._in_order(outcomes.alone, ids):
            with outcomes.catching(project.id):
                outcomes.add(self._merge_alone(project))
        # Last, since a project that builds on another needs its branch until it has followed.
        for id in ids:
            if outcomes.by_id[id].result == "landed":
                self._clean_up(id)
        reasons = [red.reason for red in self._red_bases.values()]
        return Train([outcomes.by_id[id] for id in ids], "; ".join(reasons) or None)

    def _open(self, words: list[str]) -> list[str]:
        """Sort the projects by their base, and return their ids, each once."""
        ids = []
        for word in words:
            id = word
            try:
                project = find_project(self._workspace, word)
                id = project.id
                if id not in ids:
                    self._outcomes.begin(project)
                    self._sort(project)
            except Exception as error:
                self._outcomes.add_error(id, error)
            ids.append(id)
        return list(dict.fromkeys(ids))

    def _sort(self, project: Project) -> None:
        if not boarding.can_ride(project):
            self._outcomes.alone.append(project)
            return
        project = hosts.open_project(self._workspace, project.id)
        self._by_base.setdefault(landing.final_base(project), []).append(project)

    def _in_order(self, projects: list[Project], ids: list[str]) -> list[Project]:
        """Keep the order of `ids`, but put a project after the one that it builds on."""
        by_branch = {project.location.pull_branch: project for project in projects}

        def place(project: Project) -> tuple[int, int]:
            beneath = []
            base = project.location.base
            while base in by_branch and base not in beneath:
                beneath.append(base)
                base = by_branch[base].location.base
            return len(beneath), ids.index(project.id)

        return sorted(projects, key=place)

    def _merge_alone(self, project: Project) -> Outcome:
        self._refuse_on_red_base(project)
        try:
            merged = self._merge(project)
        except DroppedFromQueue:
            base_branch.fetch(project)
            if base_branch.has_base(project):
                raise
            # Tested here with the base, it shows its builder what the queue has found.
            merged = self._merge(project)
        if merged.outcome == "merged":
            self._red_bases.pop(project.location.base, None)  # It has passed with this work.
        if merged.standing.status.finished:
            return Outcome(project.id, "landed")
        reason = f"The work of project {project.id} is merged, and is yet to be verified."
        return Outcome(project.id, "landed", reason, f"See `porch status {project.id}`.")

    def _merge(self, project: Project) -> Merge:
        waits_in_queue = not self._skip_unready
        arguments = (self._caller, self._workspace, project.id, self._ci_seconds)
        return merge(*arguments, waits_in_queue=waits_in_queue)

    def _refuse_on_red_base(self, project: Project) -> None:
        """Its builder would be blamed. Only work that has passed with that base can mend it."""
        red = self._red_bases.get(project.location.base)
        if red is None or not landing.awaits_merge(project.record.position()):
            return
        if landing.is_work_in_base(project, project.record.status):
            return
        if not project.location.git.contains(project.location.ref or "HEAD", red.commit):
            hint = f"Mend {project.location.base}, and merge again."
            raise Busy(f"Project {project.id} is not merged: {red.reason}.", hint)

    def _clean_up(self, id: str) -> None:
        try:
            if Standing(find_project(self._workspace, id)).next_command == "cleanup":
                clean_up(self._caller, self._workspace, id)
        except Exception as error:
            self._workspace.warn(f"Project {id} has landed, and is not cleaned up. {error}")

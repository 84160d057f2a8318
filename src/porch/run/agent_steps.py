"""The steps of a run that launch agents."""

from functools import partial

from porch.agents import review_launches, reviewing, turn
from porch.agents.budget import why_over_budget
from porch.agents.launch import HarnessChoice
from porch.delivery import base_branch, followup
from porch.engine import events
from porch.project import guard, outside, worktree
from porch.project.content import ProjectState
from porch.project.project import Project
from porch.project.shell import set_up_worktree
from porch.run import readiness


class AgentSteps:
    def __init__(self, project: Project, choice: HarnessChoice) -> None:
        self._project = project
        self._choice = choice

    def recover(self) -> None:
        outside.report_after_kill(self._project)
        self.record_unfinished()

    def record_unfinished(self) -> None:
        """Record the turn or the reviews that a stop or a kill has cut short."""
        turn.recover_turn(self._project, self._choice)
        review_launches.record_unrecorded_usage(self._project)

    def work(self, state: ProjectState) -> None:
        project = self._project
        if state.phase.after_merge:
            project.record.apply(events.HandedIn(), seen=state)  # Verifying is a person's work.
            return
        self._ask_the_service(state)
        if project.location.has_worktree:
            base_branch.begin_merge_if_asked(project, state)
            if project.location.git.merging():
                state = project.state()
        guard.hold_for_run(project, state)
        if _remove_outdated_description(project, state):
            state = project.state()
        set_up_worktree(project, state)
        take_turn = partial(turn.take_turn, project, state, self._choice)
        readiness.take_turn_if_ready(project, state, take_turn)
        worktree.unstage_linked_files(project)
        followup.keep_answer_to_comments(project, state)

    def review(self, state: ProjectState) -> None:
        project = self._project
        self._ask_the_service(state)
        reason = why_over_budget(project, state.status)
        if reason:
            project.record.apply(events.Blocked(reason), seen=state)
            return
        guard.hold_for_run(project, state)
        reviewing.review(project, state, self._choice)

    def _ask_the_service(self, state: ProjectState) -> None:
        before_launch = self._project.workspace.before_launch
        if before_launch:
            before_launch(state.status)


def _remove_outdated_description(project: Project, state: ProjectState) -> bool:
    """Remove the pull request's prose if it is about an earlier task, and say whether it was.

    Left in place, it would pass the phase's checks whether or not the builder rewrote it.
    """
    phase = state.phase
    if not phase.opens_pr or not state.returns_for_new_task or not project.location.has_worktree:
        return False
    if not state.content.text(phase):
        return False
    reason = "a document about the earlier task was removed"
    project.record.store.replace_files({state.content.paths[phase.id]: None}, reason)
    return True

"""A run: ask the engine what is due, do it, and go round again until a person is needed."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Protocol

from porch.agents import review_files
from porch.delivery import archiving, base_branch, deferred, followup, forge_gate, publishing
from porch.engine import events, policy
from porch.engine.position import Position
from porch.engine.steps import Need, next_step
from porch.errors import PorchError, Superseded
from porch.project import checking, forge_watch, grading, guard, landing, leaks, pushing, signing
from porch.project.commits import commit_record
from porch.project.content import ProjectState
from porch.project.hooks import CommitRefused
from porch.project.policy import GatePolicy
from porch.project.project import Project
from porch.run import by_policy, committing, forge_news, notify, pre_commit
from porch.run.check_steps import CheckSteps
from porch.run.progress import ProgressLimit

_NEED_A_COMMIT = (Need.REVIEW, Need.PULL_REQUEST, Need.DECISION)


class Agents(Protocol):
    """The steps that take an agent. `agent_steps.py` has them."""

    def recover(self) -> None: ...

    def work(self, state: ProjectState) -> None: ...

    def review(self, state: ProjectState) -> None: ...


class RunLoop:
    """The caller holds the project's run lock.

    Without `agents` the loop cannot launch one, and stops where one is needed. That is how
    `approve` and `merge` bring the checks up to date. With `for_person`, someone is about to
    decide the gate, so no rule does.
    """

    def __init__(
        self, project: Project, agents: Agents | None = None, *, for_person: bool = False
    ) -> None:
        self.project = project
        self._for_person = for_person
        self._agents = agents
        self._checks = CheckSteps(project, has_builder=agents is not None)
        self._has_tried_hooks = False
        self._limit = ProgressLimit(project)
        # After a step that touched nothing but the record, the content is not measured again.
        self._known_state: ProjectState | None = None

    def resume(self, *, unblock: bool = True) -> None:
        """Take up what has happened since the last run: a kill, a block, or news from the forge."""
        project = self.project
        guard.clear_up_after_kill(project)
        was_blocked = project.record.load().blocked
        if self._agents:
            self._agents.recover()
            position = project.record.position()
            if not landing.awaits_merge(position) and not landing.is_over(project, position):
                self._require_own_checkout(position)
        if not project.record.is_held_by_run:
            try:
                base_branch.fetch_and_catch_up(project)
            except PorchError as error:
                project.workspace.warn(error.message)
        landing.record_outside_merge(project)
        if unblock and was_blocked and not project.record.load().abandoned:
            project.record.apply(events.Resumed())
        self.reopen_for_news()

    def reopen_for_news(self) -> bool:
        """Take up a new rule, or news from the pull request. Say whether the project has moved."""
        # The rule comes first, so that the forge is not asked for a decision that no one need make.
        is_approved = self._approve_by_policy()
        return forge_news.take_up(self.project) or is_approved

    def reopen_if_changed(self) -> bool:
        """Do the same for one who polls. The forge is asked only if there is a reason to."""
        project = self.project
        state = project.state()
        has_news = forge_watch.with_news(project.workspace, [state.status])
        if has_news or GatePolicy(project, state).is_worth_a_run:
            return self.reopen_for_news()
        return forge_news.take_up_if_changed(project)

    def drive(self) -> Need:
        """Go as far as porch can alone, and return what is needed then."""
        self._checks.start_again()
        self._has_tried_hooks = False
        while True:
            need = self.step()
            if need is not None:
                return need

    def step(self) -> Need | None:
        """Do the one thing that is due. If that is for someone else to do, return it."""
        project = self.project
        project.raise_if_stopped()
        state = self._known_state or project.state()
        self._known_state = None
        due: Need | events.Event = Need.NOTHING
        if not landing.is_over(project, state):
            due = next_step(state)
        if due is Need.DECISION and self._agents and checking.lacks_proofs(project, state):
            due = Need.CHECKS
        is_turn = due is Need.WORK and self._agents is not None
        if due not in (Need.NOTHING, Need.MERGE):
            self._require_own_checkout(state)
        if is_turn or due is Need.CHECKS:
            signing.require_key(state.content)
        no_progress = self._limit.count_step(state, is_turn=is_turn)
        if no_progress:
            project.record.apply(events.Blocked(no_progress))
            return None
        # Checked work is committed before a reviewer or a person looks at it.
        needs_commit = due in _NEED_A_COMMIT or isinstance(due, events.Advanced)
        needs_hook = needs_commit or isinstance(due, events.Built)
        # If a person moves the project meanwhile, this step is dropped and the next starts there.
        with suppress(Superseded):
            finds = []
            if needs_hook or due is Need.CHECKS:
                finds = leaks.in_work(project, state)
            if finds:
                self._checks.hand_back_leaks(state, finds)
            elif needs_hook and pre_commit.is_due(project, state):
                with self._blocking_if_refused():
                    self._checks.run_pre_commit(state)
            elif needs_commit and committing.has_work_to_commit(project, state):
                with self._blocking_if_refused():
                    committing.commit_work(project, state)
            elif isinstance(due, events.Event):
                self._apply(state, due)
            elif due is Need.WORK and self._agents:
                with self._blocking_if_refused():
                    self._work(self._agents, state)
            elif due is Need.CHECKS:
                self._checks.run_checks(state)
            elif due is Need.REVIEW and self._agents:
                self._agents.review(state)
            elif due is Need.PULL_REQUEST:
                self._open_pull_request(state)
            else:
                if not self._stop(state, due):
                    return None
                if due is Need.HELP and state.status.parked_until is None:
                    self._limit.start_again()
                return due
        return None

    def _require_own_checkout(self, position: Position) -> None:
        project = self.project
        if position.phase.after_merge and position.past_merge:
            return  # The branch may be gone by now, and no agent works in such a phase.
        if project.record.is_held_by_run and project.location.has_worktree:
            return  # If the branch was left, it was by the agent, and the guard returns to it.
        if self._agents:
            project.location.require_own_checkout()
        else:
            project.location.require_own_branch("porch does not go on")

    @contextmanager
    def _blocking_if_refused(self) -> Iterator[None]:
        """Stop for a person, at no cost to the builder, if no commit can be made."""
        try:
            yield
        except CommitRefused as refusal:
            cause, _, output = refusal.message.partition("\n")
            if output:
                self.project.say("output", output)
            self.project.record.apply(events.Blocked(f"{cause} {refusal.hint}"))

    def _work(self, agents: Agents, state: ProjectState) -> None:
        self._checks.start_again()
        if not self._has_tried_hooks and not state.phase.after_merge:
            had_hooks = committing.try_hooks(self.project, state)
            self._has_tried_hooks = True
            if had_hooks:
                version = state.version
                state = self.project.state()
                if state.version != version:
                    return  # A person has moved the project meanwhile.
        agents.work(state)
        leaks.clean_history(self.project)  # The agent may have made commits of its own.

    def _apply(self, state: ProjectState, event: events.Event) -> None:
        project = self.project
        if isinstance(event, events.Built):
            review_files.discard_outdated(project, state)
        elif isinstance(event, events.Changed):
            project.say("warning", f"Back to {event.phase}: {event.reason}.")
        elif isinstance(event, events.PreApproved):
            document = state.content.paths[state.phase.id]
            project.say("good", f"{document} is approved on the base branch.")
        elif isinstance(event, events.Advanced):
            self._checks.start_again()
            if policy.rule_name(state.gate.channel):
                commit_record(project)  # A kill may have left the approval uncommitted.
        self._known_state = grading.apply(project, state, event)

    def _open_pull_request(self, state: ProjectState) -> None:
        project = self.project
        guard.release(project)
        try:
            if not project.location.on_base:
                publishing.publish(project, state)
        except pushing.HookRefusedPush as refusal:
            if not self._checks.hand_back_push(state, refusal.message):
                raise
            return
        reports = checking.run_checks(project, state, state.unproven_checks)
        happened: list[events.Event] = [checking.checked_event(reports)]
        failure = checking.first_failure(reports)
        if failure:
            happened.append(events.Blocked(str(failure.result.detail)))
        project.record.apply(*happened, seen=state)

    def _approve_by_policy(self) -> bool:
        """Say whether a rule has now approved the gate. Only committed work is judged."""
        project = self.project
        state = project.state()
        if self._for_person or not state.at_gate or project.record.is_held_by_run:
            return False
        if not by_policy.has_rules(project, state) or landing.is_over(project, state):
            return False
        if project.location.has_left_its_branch or committing.has_work_to_commit(project, state):
            return False
        try:
            if by_policy.approve(project, state) is None:
                return False
        except Superseded:
            return True  # A person has decided meanwhile.
        pushing.commit_and_push(project)
        return True

    def _stop(self, state: ProjectState, need: Need) -> bool:
        """Leave the project committed, pushed and described, and tell whoever is needed.

        Return False if no one is, since a rule has approved the gate.
        """
        project = self.project
        guard.release(project)
        # After the merge, a push would bring back a branch that the forge has deleted.
        if need is Need.NOTHING and landing.landing_of(project, state) is landing.Landing.LANDED:
            archiving.archive(project)
            deferred.file_issues(project)
            return True
        try:
            if not project.workspace.repo.push_remote:
                pushing.clean_history(project)  # Else the push sees to that.
            pushing.commit_and_push(project)
        except CommitRefused:
            # The block says why, and the record is committed once a person has seen to it.
            if need is not Need.HELP:
                raise
        if need is Need.DECISION and self._approve_by_policy():
            return False
        if need in (Need.DECISION, Need.MERGE, Need.NOTHING) and not state.status.abandoned:
            publishing.refresh(project)
            with suppress(PorchError):  # The answer is kept, and posted at the next stop.
                followup.post_answer(project)
            forge_gate.ask(project)
        notify.announce(project)
        return True

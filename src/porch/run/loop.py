"""A run: ask the engine what is due, do it, and go round again until a person is needed."""

from contextlib import suppress
from typing import Protocol

from porch.agents import review_files
from porch.checks.prepare import ManifestRefused
from porch.checks.runner import CheckReport
from porch.delivery import archiving, base_branch, followup, publishing
from porch.engine import events
from porch.engine.position import Position
from porch.engine.steps import Need, next_step
from porch.errors import PorchError, Superseded, first_few
from porch.files import write_atomic
from porch.project import checking, content, guard, landing, pushing
from porch.project.commits import commit_record
from porch.project.content import ProjectState
from porch.project.hooks import CommitRefused
from porch.project.project import Project
from porch.project.shell import set_up_worktree
from porch.run import committing, notify, pre_commit
from porch.run.progress import ProgressLimit

MAX_CHECK_RUNS = 3
"""In a row, with no work between them."""

MAX_HOOK_FIXES = 2
"""How often in a row a hook may change files and fail, before that counts as its refusal."""

_HOOK_REFUSED = (
    "the pre-commit hook refused the work. Mend the work; leave the hook and its settings as they "
    "are, and send BLOCKED if the work is not at fault"
)
_NEED_A_COMMIT = (Need.REVIEW, Need.PULL_REQUEST, Need.DECISION)


class Agents(Protocol):
    """The steps that take an agent. `agent_steps.py` has them."""

    def recover(self) -> None: ...

    def work(self, state: ProjectState) -> None: ...

    def review(self, state: ProjectState) -> None: ...


class RunLoop:
    """The caller holds the project's run lock.

    Without `agents` the loop cannot launch one, and stops where one is needed. That is how
    `approve` and `merge` bring the checks up to date.
    """

    def __init__(self, project: Project, agents: Agents | None = None) -> None:
        self.project = project
        self._agents = agents
        self._check_runs = 0
        self._hook_fixes = 0
        self._has_tried_hooks = False
        self._limit = ProgressLimit(project)
        # After a step that touched nothing but the record, the content is not measured again.
        self._known_state: ProjectState | None = None

    def resume(self) -> None:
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
        if was_blocked and not project.record.load().abandoned:
            project.record.apply(events.Resumed())
        self.reopen_for_news()

    def reopen_for_news(self) -> bool:
        """Reopen the work if its pull request has news for the builder. Say whether it had."""
        project = self.project
        state = project.state()
        if not self._listens_to_forge(state):
            return False
        try:
            news = followup.news_for_builder(project, state)
        except PorchError as error:
            warning = f"Cannot look at the pull request. {error.message} {error.hint}"
            project.workspace.warn(warning.rstrip())
            return False
        if not news:
            return False
        ids = ", ".join(item.id for item in news)
        project.say("step", f"The pull request has news for the builder: {ids}")
        project.record.apply(events.Reopened(news), seen=state)
        commit_record(project)
        return True

    def drive(self) -> Need:
        """Go as far as porch can alone, and return what is needed then."""
        self._check_runs = 0
        self._hook_fixes = 0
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
        is_turn = due is Need.WORK and self._agents is not None
        if due not in (Need.NOTHING, Need.MERGE):
            self._require_own_checkout(state)
        no_progress = self._limit.count_step(state, is_turn=is_turn)
        if no_progress:
            project.record.apply(events.Blocked(no_progress))
            return None
        # If a person moves the project meanwhile, this step is dropped and the next starts there.
        with suppress(Superseded):
            if self._prepare_for(state, due):
                return None
            if isinstance(due, events.Event):
                self._apply(state, due)
            elif due is Need.WORK and self._agents:
                self._check_runs = 0
                self._hook_fixes = 0
                self._agents.work(state)
            elif due is Need.CHECKS:
                self._check(state)
            elif due is Need.REVIEW and self._agents:
                self._agents.review(state)
            elif due is Need.PULL_REQUEST:
                self._open_pull_request(state)
            else:
                self._stop(state, due)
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

    def _listens_to_forge(self, state: ProjectState) -> bool:
        project = self.project
        if not project.location.has_worktree or project.record.is_held_by_run:
            return False
        if state.status.blocked or landing.is_over(project, state):
            return False
        at_last_gate = state.at_gate and state.protocol.delivers(state.phase)
        return at_last_gate or landing.awaits_merge(state)

    def _prepare_for(self, state: ProjectState, due: Need | events.Event) -> bool:
        """Run a hook or make a commit, if that comes before what is due. Say whether it did."""
        project = self.project
        # Checked work is committed before a reviewer or a person looks at it.
        needs_commit = due in _NEED_A_COMMIT or isinstance(due, events.Advanced)
        needs_hook = needs_commit or isinstance(due, events.Built)
        is_turn = due is Need.WORK and self._agents and not state.phase.after_merge
        try:
            if is_turn and not self._has_tried_hooks:
                had_hooks = committing.try_hooks(project, state)
                self._has_tried_hooks = True
                return had_hooks
            if needs_hook and pre_commit.is_due(project, state):
                self._run_pre_commit(state)
                return True
            if needs_commit and committing.has_work_to_commit(project, state):
                committing.commit_work(project, state)
                return True
        except CommitRefused as refusal:
            cause, _, output = refusal.message.partition("\n")
            if output:
                project.say("output", output)
            project.record.apply(events.Blocked(f"{cause} {refusal.hint}"))
            return True
        return False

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
            self._check_runs = 0
        self._known_state = project.record.apply(event, seen=state)

    def _check(self, state: ProjectState) -> None:
        project = self.project
        self._check_runs += 1
        if self._check_runs > MAX_CHECK_RUNS:
            names = first_few(content.uncommitted(project.location, state))
            reason = f"a check or a hook changes tracked files each time it runs ({names})"
            project.record.apply(events.Blocked(f"{reason}; untrack them"), seen=state)
            return
        guard.hold_for_run(project, state)
        set_up_worktree(project, state)
        unresolved = []
        if self._agents or project.location.git.merging():
            unresolved = base_branch.unresolved_conflicts(project)
        if unresolved:
            self._fail(state, f"conflict markers are left in {', '.join(unresolved)}", "")
            return
        checks = [check for check in state.due_checks if not check.kind.needs_pull_request]
        try:
            reports = checking.run_checks(project, state, checks)
        except ManifestRefused as error:
            self._fail(state, "the packages cannot be installed as now listed", error.message)
            return
        failure = checking.first_failure(reports)
        if failure is None:
            project.record.apply(checking.checked_event(reports), seen=state)
        elif failure.missing_tool:
            last_line = failure.output.rpartition("\n")[2]
            project.record.apply(events.Blocked(f"{_reason(failure)}: {last_line}"), seen=state)
        elif _judges_the_record(project, state, failure.output):
            remedy = "it judges porch's own files, which no agent may edit; have it ignore codev/"
            project.record.apply(events.Blocked(f"{_reason(failure)}: {remedy}"), seen=state)
        else:
            self._fail(state, _reason(failure), failure.output, checking.checked_event(reports))

    def _run_pre_commit(self, state: ProjectState) -> None:
        project = self.project
        refusal, mended = pre_commit.run(project, state)
        if mended and refusal:
            self._hook_fixes += 1
        if mended and (refusal is None or self._hook_fixes <= MAX_HOOK_FIXES):
            project.say("step", f"The pre-commit hook changed {first_few(mended)}.")
            if refusal:
                self._check_runs = 0
        elif refusal:
            project.say("bad", "The pre-commit hook refused the work.")
            project.say("output", refusal.tail)
            self._fail(state, _HOOK_REFUSED, refusal.tail)

    def _fail(self, state: ProjectState, reason: str, output: str, *first: events.Event) -> None:
        """Hand a failure back to the builder, after recording the events in `first`."""
        write_atomic(self.project.private.last_failure, f"{reason}\n{output}")
        happened = list(first)
        if state.phase.after_merge:
            # That phase has no builder, so the work goes back to the one before it.
            happened.append(events.Changed(state.passed_phases[-1].id, reason))
        self.project.record.apply(*happened, events.Failed(reason), seen=state)

    def _open_pull_request(self, state: ProjectState) -> None:
        project = self.project
        guard.release(project)
        if not project.location.on_base:
            publishing.publish(project, state)
        reports = checking.run_checks(project, state, state.unproven_checks)
        happened: list[events.Event] = [checking.checked_event(reports)]
        failure = checking.first_failure(reports)
        if failure:
            happened.append(events.Blocked(str(failure.result.detail)))
        project.record.apply(*happened, seen=state)

    def _stop(self, state: ProjectState, need: Need) -> None:
        """Leave the project committed, pushed and described, and tell whoever is needed."""
        project = self.project
        guard.release(project)
        # After the merge, a push would bring back a branch that the forge has deleted.
        if need is Need.NOTHING and landing.landing_of(project, state) is landing.Landing.LANDED:
            archiving.archive(project)
            return
        try:
            pushing.commit_and_push(project)
        except CommitRefused:
            # The block says why, and the record is committed once a person has seen to it.
            if need is not Need.HELP:
                raise
        if need in (Need.DECISION, Need.MERGE, Need.NOTHING) and not state.status.abandoned:
            publishing.refresh(project)
            with suppress(PorchError):  # The answer is kept, and posted at the next stop.
                followup.post_answer(project)
        notify.announce(project)


def _judges_the_record(project: Project, state: ProjectState, output: str) -> bool:
    """Say whether a check complains of the record and not of the work, as a linter may."""
    if any(changed.path in output for changed in state.content.files):
        return False
    return any(path in output for path in project.record.paths())


def _reason(failure: CheckReport) -> str:
    check = failure.due.name
    if failure.result.command:
        check += f" (`{failure.result.command}`)"
    return f"the check {check} failed: {failure.result.detail}"

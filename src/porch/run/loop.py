"""A run: ask the engine what is due, do it, and go round again until a person is needed."""

from contextlib import suppress
from dataclasses import dataclass, field

from porch.agents import launch as agents
from porch.agents import review_files, reviewing, turn
from porch.agents.prompts import FAILURE_FILE
from porch.delivery import followup, publishing
from porch.engine import events
from porch.engine.steps import Need, next_step
from porch.errors import PorchError, Superseded
from porch.files import write_atomic
from porch.project import checking, guard
from porch.project.project import Project, ProjectState
from porch.run import committing, notify

MAX_RECHECKS = 3
STOPS = (Need.DECISION, Need.MERGE, Need.HELP, Need.NOTHING)


@dataclass
class Driver:
    """The caller holds `guard.exclusively`."""

    project: Project
    choice: agents.Choice = field(default_factory=agents.Choice)
    _rechecks: int = 0
    _just_now: ProjectState | None = None
    """After a step that touched nothing but the record, the content need not be measured again."""

    def resume(self) -> None:
        """Pick up after whatever happened since the last run: a kill, a block, or news from the forge."""
        project = self.project
        checking.sweep(project)
        was_blocked = project.load().blocked
        turn.recover(project, self.choice)
        if not project.store.guard:
            try:
                followup.sync(project)
            except PorchError as error:
                project.workspace.warn(error.message)
        project.note_merge()
        if was_blocked and not project.load().abandoned:
            project.apply(events.Resumed())
        self.follow_up()

    def follow_up(self) -> bool:
        """Reopen the work if its pull request has news. Says whether it had."""
        project, now = self.project, self.project.now()
        delivered = now.step in ("gate", "approved") and now.protocol.delivers(now.phase)
        if not project.has_worktree or self._is_over(now) or now.past_merge or now.status.blocked:
            return False
        if not (delivered or now.status.finished or now.phase.after_merge) or project.store.guard:
            return False
        try:
            news = followup.news(project, now)
        except PorchError as error:
            project.workspace.warn(
                f"Cannot look at the pull request. {error.message} {error.hint}".rstrip()
            )
            return False
        if news:
            project.say("step", f"The pull request has news for the builder: {', '.join(news)}")
            project.apply(followup.reopening(news), seen=now)
            project.commit_record()
        return bool(news)

    def drive(self) -> Need:
        """Go as far as porch can alone."""
        self._rechecks = 0
        while (need := self.step()) is None:
            pass
        return need

    def recheck(self) -> Need:
        """Go as far as porch can without launching an agent."""
        while (need := self.step(with_agents=False)) is None:
            pass
        return need

    def step(self, *, with_agents: bool = True) -> Need | None:
        """Do one thing. Returns what a person must do, if that is all that is left."""
        project = self.project
        project.heed_stop()
        now, self._just_now = self._just_now or project.now(), None
        due = Need.NOTHING if self._is_over(now) else next_step(now)
        with suppress(Superseded):
            if self._commit_comes_first(now, due):
                self._commit(now)
            elif isinstance(due, events.Event):
                self._apply(now, due)
            elif due in STOPS or (due in (Need.WORK, Need.REVIEW) and not with_agents):
                return self._stop(now, due)
            elif due is Need.WORK:
                self._work(now)
            elif due is Need.CHECKS:
                self._check(now)
            elif due is Need.REVIEW and (reason := agents.over_budget(project, now.status)):
                project.apply(events.Blocked(reason), seen=now)
            elif due is Need.REVIEW:
                reviewing.review(project, now, self.choice)
            else:
                self._open_pull_request(now)
        return None

    def _is_over(self, now: ProjectState) -> bool:
        status = now.status
        if status.abandoned or (status.finished and (self.project.on_base or now.past_merge)):
            return True
        return (status.finished or now.step == "gate") and self.project.merged_for_good(now)

    def _commit_comes_first(self, now: ProjectState, due: Need | events.Event) -> bool:
        """Checked work is committed before anyone else looks at it. A gate's request rides along."""
        looks = due in (Need.REVIEW, Need.PULL_REQUEST, Need.DECISION) or isinstance(
            due, events.Advanced
        )
        return looks and committing.is_due(self.project, now)

    def _apply(self, now: ProjectState, event: events.Event) -> None:
        if isinstance(event, events.Built):
            review_files.discard(self.project, now)
        elif isinstance(event, events.Changed):
            self.project.say("warning", f"Back to {event.phase}: {event.reason}.")
        elif isinstance(event, events.PreApproved):
            self.project.say(
                "good", f"{now.content.paths[now.phase.id]} is approved on the base branch."
            )
        elif isinstance(event, events.Advanced):
            self._rechecks = 0
        self._just_now = self.project.apply(event, seen=now)

    def _work(self, now: ProjectState) -> None:
        project = self.project
        self._rechecks = 0
        if now.phase.after_merge:
            project.apply(events.HandedIn(), seen=now)
            return
        if project.has_worktree:
            followup.begin_merge(project, now)
            self._prepare(now := project.now() if project.git.merging() else now)
        turn.take_turn(project, now, self.choice)
        committing.unlink_committed_links(project)
        if any(item.kind == "forge" for item in now.status.feedback):
            followup.note_reply(project, project.now(), now)

    def _prepare(self, now: ProjectState) -> None:
        guard.protect(self.project, now)
        if checking.make_runnable(self.project, now):
            guard.settle(self.project)

    def _check(self, now: ProjectState) -> None:
        project = self.project
        self._rechecks += 1
        if self._rechecks > MAX_RECHECKS:
            changing = ", ".join(committing.uncommitted(project, now)[:5])
            reason = f"a check or a hook changes tracked files each time it runs ({changing}); untrack them"
            project.apply(events.Blocked(reason), seen=now)
            return
        self._prepare(now)
        if marked := committing.unresolved(project):
            self._fail(now, f"conflict markers are left in {', '.join(marked)}", "")
            return
        reports = checking.run_checks(
            project, now, [due for due in now.due_checks if due.name != "pr_exists"]
        )
        guard.settle(project)
        failure = next((report for report in reports if report.failed), None)
        if not failure:
            project.apply(checking.checked(reports), seen=now)
            return
        command = f" (`{failure.result.command}`)" if failure.result.command else ""
        reason = f"the check {failure.due.name}{command} failed: {failure.result.detail}"
        if failure.obstacle:
            project.apply(
                events.Blocked(f"{reason}: {failure.output.rpartition(chr(10))[2]}"), seen=now
            )
        else:
            self._fail(now, reason, failure.output, checking.checked(reports))

    def _commit(self, now: ProjectState) -> None:
        if refusal := committing.commit_work(self.project, now):
            self.project.say("bad", "git refused the commit")
            self.project.say("output", refusal.tail)
            self._fail(now, "git or one of its hooks refused the commit", refusal.tail)

    def _fail(self, now: ProjectState, reason: str, output: str, *first: events.Event) -> None:
        write_atomic(self.project.private / FAILURE_FILE, f"{reason}\n{output}")
        back = [events.Changed(now.passed_phases[-1].id, reason)] if now.phase.after_merge else []
        self.project.apply(*first, *back, events.Failed(reason), seen=now)

    def _open_pull_request(self, now: ProjectState) -> None:
        project = self.project
        guard.release(project)
        if not project.on_base:
            publishing.publish(project, now)
        reports = checking.run_checks(project, now, now.unproven_checks)
        outcome = [events.Blocked(str(report.result.detail)) for report in reports if report.failed]
        project.apply(checking.checked(reports), *outcome, seen=now)

    def _stop(self, now: ProjectState, need: Need) -> Need:
        project = self.project
        guard.release(project)
        if need is Need.NOTHING and not now.past_merge and project.merged_for_good(now):
            return need
        project.save()
        if need in (Need.DECISION, Need.MERGE, Need.NOTHING) and not now.status.abandoned:
            publishing.refresh(project)
            with suppress(PorchError):
                followup.post_reply(project)
        notify.announce(project)
        return need

"""The train to one base: form a batch, test it, land what passes, and go round with the rest."""

from contextlib import ExitStack
from typing import NamedTuple

from porch.delivery import archiving, base_branch, deferred, merging
from porch.errors import Busy
from porch.project import guard, run_lock
from porch.project.project import Project
from porch.repo.base_move import MAX_ROUNDS, Overtaken
from porch.train import arriving, boarding, culprits, forge_queue, halving, recording
from porch.train.arriving import MergeRefused
from porch.train.boarding import CiWait
from porch.train.members import Link, Member, MemberFailed, chain_of, on_behalf_of
from porch.train.outcomes import Outcome, Outcomes
from porch.train.runs import Failure, Run
from porch.train.trial import Trial

_MAX_REFUSALS = 2
"""A rule such as "must be up to date" refuses one member in every batch, however it is formed."""


class RedBase(NamedTuple):
    commit: str
    reason: str


class Rounds:
    """Each project ends with an outcome, or among those that are left to be merged alone."""

    def __init__(self, outcomes: Outcomes, ci_seconds: float, *, skip_unready: bool) -> None:
        self._outcomes = outcomes
        self._ci_seconds = ci_seconds
        self._skip_unready = skip_unready
        self._members: list[Member] = []
        self._locks: dict[str, ExitStack] = {}
        self._restarts = 0
        self._refusals = 0
        self.red_base: RedBase | None = None

    def run(self, projects: list[Project]) -> None:
        try:
            self._board(self._take_locks(projects))
            while self._members:
                self._try_round()
        except Exception as error:
            for member in self._members:
                self._outcomes.add_error(member.id, error)
        finally:
            for lock in self._locks.values():
                lock.close()

    # Getting on and off

    def _take_locks(self, projects: list[Project]) -> list[Project]:
        taken = []
        for project in projects:
            with self._outcomes.catching(project.id), ExitStack() as lock:
                lock.enter_context(run_lock.exclusively(project))
                guard.release(project)
                self._locks[project.id] = lock.pop_all()
                taken.append(project)
        return taken

    def _board(self, projects: list[Project]) -> None:
        wait = CiWait(0 if self._skip_unready else self._ci_seconds)
        self._members = []
        for project in projects:
            member = None
            with self._outcomes.catching(project.id):
                member = boarding.board(project, wait, skip_unready=self._skip_unready)
                if member is None:
                    self._outcomes.alone.append(project)
            if member:
                self._members.append(member)
            else:
                self._locks[project.id].close()

    def _leave(self, member: Member) -> None:
        self._members.remove(member)
        self._locks[member.id].close()

    def _leave_alone(self, members: list[Member]) -> None:
        for member in list(members):
            self._outcomes.alone.append(member.project)
            self._leave(member)

    def _leave_with(self, member: Member, error: Exception) -> None:
        self._outcomes.add_error(member.id, error)
        self._leave(member)

    # A round. Each ends with fewer members, or counts as a restart.

    def _try_round(self) -> None:
        try:
            self._round()
        except MemberFailed as failed:
            if not isinstance(failed.error, MergeRefused):
                self._leave_with(failed.member, failed.error)
                return
            failed.member.project.say("warning", failed.error.message)
            self._leave_alone([failed.member])
            self._refusals += 1
            if self._refusals >= _MAX_REFUSALS:
                self._leave_alone(self._members)
        except Overtaken:
            self._restarts += 1
            if self._restarts >= MAX_ROUNDS:
                raise
            self._board([member.project for member in self._members])

    def _round(self) -> None:
        lead = self._members[0]
        with on_behalf_of(lead):
            merging.fetch_if_possible(lead.project)
            base_branch.require_movable(lead.project)
            base = lead.project.location.git("rev-parse", base_branch.merge_target(lead.project))
            base_branch.require_current_checks(lead.project, base)
            has_queue = lead.project.workspace.forge.has_queue(lead.pull)
        if has_queue:
            self._enqueue_all()
            return
        chain = self._recorded_chain(base) or self._new_chain(base)
        if not chain or self._waits_for_ci(chain):
            return

        with Trial(base, chain, list(self._members)) as trial:
            verdict = halving.search(len(chain), trial.passes)
        if verdict.blame == "base":
            self._stop_at_red_base(base, trial.failure(0))
            return
        if verdict.passing:
            has_landed = self._land(base, chain[: verdict.passing], trial.runs[verdict.passing])
            if not has_landed:
                return  # Without them in the base, the next member may be at no fault.
        if verdict.blame:
            culprit = chain[verdict.passing].member
            with on_behalf_of(culprit):
                self._outcomes.add(culprits.send_back(culprit, trial.failure(verdict.passing + 1)))
            self._leave(culprit)

    def _recorded_chain(self, base: str) -> list[Link]:
        """Return the rest of a batch that a kill or a wait has cut short, if it can still land."""
        by_id = {member.id: member for member in self._members}
        tried = set()
        for member in self._members:
            batch = member.state.status.batch
            if batch is None or batch.digest in tried:
                continue
            tried.add(batch.digest)
            chain = chain_of([by_id[id] for id in dict.fromkeys(batch.ids) if id in by_id], base)
            if chain and chain[-1].digest == batch.digest:
                return chain
        return []

    def _new_chain(self, base: str) -> list[Link]:
        """A member that fits the base, and not those ahead of it, stays for the next round."""
        for member in list(self._members):
            if not chain_of([member], base):
                self._leave_alone([member])
            elif member.pending_ci:
                self._leave_with(member, member.pending_ci)
        if len(self._members) == 1 and base_branch.has_base(self._members[0].project):
            self._leave_alone(self._members)  # Its own checks have passed on these very files.
        return chain_of(self._members, base)

    def _waits_for_ci(self, chain: list[Link]) -> bool:
        """If one member's CI is still running, all wait, since a part was not what passed."""
        late = [link.member for link in chain if link.member.pending_ci]
        if not late:
            return False
        for link in chain:
            member = link.member
            reason = f"its batch waits for the CI of project {late[0].id}"
            behind = Busy(f"Project {member.id} is not merged: {reason}.", "Try later.")
            self._leave_with(member, member.pending_ci or behind)
        return True

    def _land(self, base: str, chain: list[Link], run: Run) -> bool:
        for link in chain:
            with on_behalf_of(link.member):
                recording.record_batch(link.member, base, chain, run)
        wait = CiWait(self._ci_seconds)
        for link in chain:
            with on_behalf_of(link.member):
                link.member.project.raise_if_stopped()
                try:
                    wait.require_no_objection(link.member)
                except Busy as pending:
                    link.member.pending_ci = pending
        if self._waits_for_ci(chain):
            return False

        landed = []
        try:
            for member in arriving.land(base, chain):
                landed.append(member)
        finally:
            # Only now, so that the base is between two tested states for as short as can be.
            for member in landed:
                self._settle(member)
        return True

    def _settle(self, member: Member) -> None:
        project = member.project
        self._outcomes.add(Outcome(member.id, "landed"))
        try:
            project.log(f"Merged into {member.pull.base} with its batch.")
            archiving.archive(project)
            deferred.file_issues(project)
        except Exception as error:
            # The work has landed all the same, and the clean-up tries this again.
            project.workspace.warn(f"Project {member.id} has landed, but: {error}")
        self._leave(member)

    def _enqueue_all(self) -> None:
        """The merge of a project alone then waits for the queue, and sees what came of it."""
        for member in list(self._members):
            if member.pending_ci:
                self._leave_with(member, member.pending_ci)
                continue
            with on_behalf_of(member):
                forge_queue.enqueue(member)
            self._leave_alone([member])

    def _stop_at_red_base(self, base: str, failure: Failure) -> None:
        lead = self._members[0]
        self.red_base = RedBase(base, f"{lead.pull.base} fails by itself: {failure.reason}")
        if failure.output:
            lead.project.say("output", failure.output)
        self._leave_alone(self._members)

"""Runs the members' checks on a batch, or on its first few members."""

from contextlib import ExitStack, closing
from typing import Self

from porch import secret_scan
from porch.checks.commands import CheckCommands
from porch.checks.runner import CheckReport, Runner, applies
from porch.config.model import Config
from porch.engine.position import DueCheck
from porch.errors import PorchError, first_few
from porch.evidence.batches import files_digest, is_run_on_batch
from porch.project import checking, content
from porch.project.content import ProjectState
from porch.project.notices import Notice, Tone
from porch.project.slots import CheckSlot
from porch.status.model import Outcome
from porch.train import scratch
from porch.train.members import Link, Member
from porch.train.runs import Failure, Run, Runs, key_of
from porch.train.scratch import Scratch


class Trial(ExitStack):
    """The tests of one chain on the commit `base`. The records of all `riders` are guarded."""

    def __init__(self, base: str, chain: list[Link], riders: list[Member]) -> None:
        super().__init__()
        self._base = base
        self._chain = chain
        self._riders = riders
        self._lead = chain[0].member
        self._workspace = self._lead.project.workspace
        self._kept = Runs(self._workspace.repo)
        self._scratch: Scratch | None = None
        self.runs: dict[int, Run] = {}
        """The latest run for each number of members."""

    def __enter__(self) -> Self:
        self._slot = self.enter_context(closing(CheckSlot(self._lead.project)))
        return self

    def passes(self, count: int, is_retry: bool) -> bool:
        """Say whether the base passes with the first `count` members."""
        if count:
            link = self._chain[count - 1]
            state = self._state_at(link.commit)
            digest = link.digest
            checks = self._checks_of(count, state)
        else:
            state, checks = self._base_and_failed_check()
            digest = files_digest(state.content.git, self._base)

        run = self._kept.find(digest, checks, is_retry=is_retry)
        if run is None:
            self._announce(count, is_retry)
            run = self._run(state, checks)
            run.is_retry = is_retry
            self._kept.keep(digest, checks, run)
            if run.failure:
                self._tell("bad", f"{run.failure.reason[0].upper()}{run.failure.reason[1:]}")
        self.runs[count] = run
        return run.failure is None

    def failure(self, count: int) -> Failure:
        failure = self.runs[count].failure
        assert failure
        return failure

    def _state_at(self, commit: str) -> ProjectState:
        state = content.state_at(self._lead.project.location, self._lead.state, commit)
        state.content.fork = self._base
        return state

    def _checks_of(self, count: int, state: ProjectState) -> list[DueCheck]:
        """Return each check that one of the members has, if one of them touches its `paths`."""
        checks: dict[str, DueCheck] = {}
        for link in self._chain[:count]:
            for due in link.member.state.due_checks:
                if is_run_on_batch(due) and applies(due.check, state.content):
                    checks.setdefault(key_of(due), due)
        return list(checks.values())

    def _base_and_failed_check(self) -> tuple[ProjectState, list[DueCheck]]:
        """Return the base alone, with the check that the first member fails and the build."""
        first = self._state_at(self._chain[0].commit)
        failed = self.failure(1).check
        checks = []
        for due in self._checks_of(1, first):
            # A linter has failed only for what the base does not have.
            if due.kind.detects == "build" or (
                failed in (None, due.name) and not due.kind.only_new
            ):
                checks.append(due)
        base = self._state_at(self._base)
        base.content.files = first.content.files  # So that the same `paths` apply.
        return base, checks

    def _run(self, state: ProjectState, checks: list[DueCheck]) -> Run:
        if not checks:
            return Run()
        try:
            place = self._open_scratch()
            place.check_out(state.content.tip)
            reports = self._runner(state, place).run(checks)
        except PorchError as error:
            # Such as packages that two members ask for, and that cannot be installed together.
            cause, _, output = secret_scan.masked(error.message).partition("\n")
            reason = f"the checks cannot run: {cause.rstrip('.')}"
            return Run(failure=Failure(check=None, reason=reason, output=output))
        failed = checking.first_failure(reports)
        if failed:
            reason = secret_scan.masked(checking.why_it_failed(failed))
            output = secret_scan.masked(failed.output)
            return Run(failure=Failure(check=failed.due.name, reason=reason, output=output))
        return Run(results={key_of(report.due): report.result for report in reports})

    def _open_scratch(self) -> Scratch:
        if self._scratch is None:
            with ExitStack() as stack:
                shell = stack.enter_context(scratch.guarded_shell(self._riders))
                self._slot.take(shell.tick)
                base = self._state_at(self._base).content
                self._scratch = stack.enter_context(scratch.opened(self._workspace, shell, base))
                self.push(stack.pop_all())
        return self._scratch

    def _runner(self, state: ProjectState, place: Scratch) -> Runner:
        workspace = self._workspace

        def pull_request() -> tuple[Outcome, str]:
            return "not applicable", "a batch has no pull request"

        def finished(report: CheckReport) -> None:
            if report.result.command and not report.failed:
                self._tell("good", f"{report.due.name} {report.result.outcome}")

        return Runner(
            state,
            state.content,
            _without_proofs(workspace.config),
            CheckCommands(workspace.repo.main, place.shell.root, workspace.config),
            place.shell,
            scratch.checks_folder(workspace),
            pull_request,
            lambda due, command: None,
            finished,
            place.undo_edits,
            fresh=True,
            asks_base=False,
        )

    def _announce(self, count: int, is_retry: bool) -> None:
        what = f"{self._lead.pull.base} alone"
        if count:
            ids = [link.member.id for link in self._chain[:count]]
            what = f"{self._lead.pull.base} with {first_few(ids, 10)}"
        again = " again" if is_retry else ""
        self._tell("step", f"Testing {what}{again}")

    def _tell(self, tone: Tone, text: str) -> None:
        self._workspace.tell(Notice(tone, text))


def _without_proofs(config: Config) -> Config:
    """No gate follows, so the tests need not be slowed down to see which lines they run."""
    evidence = config.porch.evidence.model_copy(update={"seconds": 0})
    porch = config.porch.model_copy(update={"evidence": evidence})
    return config.model_copy(update={"porch": porch})

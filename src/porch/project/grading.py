"""Gathers a project's evidence for `engine/risk.py`, and keeps a waiting gate's grade current."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property

from porch.checks import suite
from porch.checks.proofs import names, prover
from porch.checks.proofs.roles import is_manifest
from porch.checks.proofs.sides import Sides
from porch.engine import events, risk
from porch.engine.risk import CheckOutcome, Concern, Evidence, Risk
from porch.errors import PorchError, first_few
from porch.files import well_formed
from porch.project import concerns, dependencies, reasons
from porch.project.check_settings import check_commands
from porch.project.content import ProjectState
from porch.project.project import Project
from porch.repo import hook_folders
from porch.status.proofs import Proofs
from porch.status.reviews import Round

MAX_CONCERN = 1000

_LINTER_SETTING = r"""(?x)
    \[+tool\.(ruff|mypy|pyright) | \b(extend-)?ignore(_errors)? \s* = | "(lint|type-?check)" \s* :
    | fail_under
"""


def apply(project: Project, state: ProjectState, *happened: events.Event) -> ProjectState:
    """Record events that are about `state`. If a gate then waits, record its risk with them."""
    after = state
    if state.at_gate or any(isinstance(event, events.Asked) for event in happened):
        for event in happened:
            after = project.record.preview(after, event)
    if after.at_gate:
        graded = Grading(project, after).risk
        happened = (*happened, events.Graded(graded.level, graded.first_concern))
    return project.record.apply(*happened, seen=state)


class Grading:
    """The evidence for a project's content as it is now. Nothing is run for it."""

    def __init__(self, project: Project, state: ProjectState) -> None:
        self._project = project
        self._state = state
        self._judges_code = not state.protocol.judges_document(state.phase)

    @cached_property
    def risk(self) -> Risk:
        level, found = risk.grade(self._evidence())
        return Risk(level, [_printable(concern) for concern in found])

    @cached_property
    def proofs(self) -> Proofs | None:
        """None at a document's gate."""
        state = self._state
        if not self._judges_code:
            return None
        recorded = state.proofs
        if recorded and recorded.digest == prover.digest(state, state.content):
            return recorded
        # The base moves on under approved work, which is then only tested again.
        if recorded and state.is_decided and state.stale_evidence is None:
            return recorded
        return prover.not_measured(self._sides, self._why_not_proven())

    @cached_property
    def warnings(self) -> list[str]:
        """All that a gate points out, apart from the concerns of its risk."""
        graded = {concern.text for concern in self.risk.concerns}
        return [one.text for one in self._noticed if one.text not in graded]

    @cached_property
    def _noticed(self) -> list[concerns.Noticed]:
        return concerns.noticed(self._project, self._state)

    @cached_property
    def _sides(self) -> Sides:
        commands = []
        with suppress(PorchError):  # The checks say what is wrong with a manifest.
            commands = suite.commands_of(self._state, check_commands(self._project))
        return Sides(self._state.content, commands)

    def _why_not_proven(self) -> str:
        state = self._state
        for due in filter(suite.runs_tests, state.due_checks):
            result = state.result(due)
            if result and result.command and result.outcome != "failed":
                return f"`porch run {state.status.id}` measures that"
        return "no check has passed the tests on this content"

    def _evidence(self) -> Evidence:
        state = self._state
        seen = []
        for one in self._noticed:
            if one.level:
                seen.append(Concern(one.kind, one.level, one.text, one.path))
        evidence = Evidence(
            checks=list(self._checks()),
            needs_review=self._judges_code or state.phase.review is not None,
            review=state.review_round,
            digest=state.judged_digest(),
            rules=dict(self._rules()),
            seen=seen,
        )
        if not self._judges_code:
            return evidence
        if state.review_round is None:
            evidence = evidence._replace(review=self._earlier_review())
        sides = self._sides
        edited_tests = []
        failing = []
        if self.proofs and self.proofs.old_tests and self.proofs.old_tests.outcome != "passed":
            edited_tests = sides.touched_tests or sides.changed_tests
            failing = self.proofs.old_tests.failed.names or edited_tests[:1]
        code = sides.with_role("code", "doubtful")
        return evidence._replace(
            proofs=self.proofs,
            reasons=reasons.for_tests(self._project, state, failing),
            edited_tests=edited_tests,
            manifests=self._manifests(),
            lines=sum(len(sides.edits[path].lines) for path in code),
            files=len(code),
            seen=[*seen, *self._linter_settings(), *self._check_scripts()],
        )

    def _checks(self) -> Iterator[CheckOutcome]:
        state = self._state
        due_keys = {due.key for due in state.due_checks}
        for phase in state.passed_phases:
            for name, result in state.status.checks.get(phase.id, {}).items():
                if (phase.id, name) not in due_keys and result.outcome == "skipped":
                    yield CheckOutcome(name, result)
        for due in state.due_checks:
            current = state.result(due)
            if state.is_decided:
                current = current or state.recorded_result(due)
            # The description is written before the pull request exists.
            if current or not due.kind.needs_pull_request:
                yield CheckOutcome(due.name, current, due.kind.only_new)

    def _earlier_review(self) -> Round | None:
        """Return the latest review of code, for a phase that has none of its own."""
        state = self._state
        review = state.last_round
        if review is None or review.phase not in state.protocol.ids:
            return None
        if state.protocol.judges_document(state.protocol.phase(review.phase)):
            return None
        return review

    def _rules(self) -> Iterator[tuple[str, str]]:
        repo = self._project.workspace.repo
        hooks = repo.settings.get(hook_folders.HOOKS_PATH, "").removeprefix("./").rstrip("/")
        for changed in self._state.content.files:
            path = changed.path
            if names.is_porch_rule(path):
                yield path, "porch's rules are edited, with no effect on this project"
            elif names.is_ci(path):
                yield path, "CI is edited"
            elif names.is_hook(path) or (hooks and path.startswith(f"{hooks}/")):
                yield path, "git hooks are edited"

    def _manifests(self) -> list[str]:
        content = self._state.content
        found = []
        for path, edit in self._sides.edits.items():
            if dependencies.are_changed(content, path, edit):
                found.append(path)
        return found

    def _check_scripts(self) -> Iterator[Concern]:
        """An edit to a check's own script can switch it off, unless the proofs show otherwise."""
        proofs = self.proofs
        notices = proofs and proofs.new_tests and proofs.new_tests.outcome == "failed"
        has_shown_tests = notices or (proofs and proofs.added is not None)
        for due in self._state.due_checks:
            if suite.runs_tests(due) and has_shown_tests:
                continue
            for changed in self._state.content.files:
                if names.is_script_of(due.check.command or "", changed.path, due.check.cwd or ""):
                    text = f"a file that a check's command names is edited: {changed.path}"
                    yield Concern("check-script", "medium", text, changed.path)

    def _linter_settings(self) -> Iterator[Concern]:
        edited = []
        for path, edit in self._sides.edits.items():
            sets_linter = any(re.search(_LINTER_SETTING, line) for line in edit.lines)
            if names.is_linter_setting(path) or (sets_linter and is_manifest(path)):
                edited.append(path)
        if edited:
            text = f"settings of linters or other tools are edited: {first_few(edited)}"
            yield Concern("tool-settings", "medium", text, edited[0])


def _printable(concern: Concern) -> Concern:
    """A file's name need not be UTF-8, and a record must be."""
    path = concern.path and well_formed(concern.path)
    return concern._replace(text=well_formed(concern.text)[:MAX_CONCERN], path=path)

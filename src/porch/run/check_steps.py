"""The steps of a run that judge the work by running it: the checks, and the `pre-commit` hook.

A failure goes back to the builder if it can mend it, and else blocks the project for a person.
"""

from collections.abc import Sequence

from porch.checks.prepare import ManifestRefused
from porch.checks.runner import FAILS_ON_BASE
from porch.delivery import base_branch
from porch.engine import events
from porch.errors import first_few
from porch.files import write_atomic
from porch.project import checking, content, grading, guard, leaks
from porch.project.content import ProjectState
from porch.project.leak_scan import Find
from porch.project.project import Project
from porch.project.shell import set_up_worktree
from porch.run import pre_commit

MAX_CHECK_RUNS = 3
"""In a row, with no work between them."""

MAX_HOOK_FIXES = 2
"""How often in a row a hook may change files and fail, before that counts as its refusal."""

_HOOK_REFUSED = (
    "the {} hook refused the work. Mend the work; leave the hook and its settings as they are, "
    "and send BLOCKED if the work is not at fault"
)

_MAX_LISTED_FINDS = 50
_LEAK_ADVICE = (
    "Read a secret from the environment, and make a test's token or large file when the test runs. "
    "Do not disguise it, and do not repeat it in your reply. Change only the files: porch cleans "
    "the commits. If it is no secret, or the file is needed, send BLOCKED and say so."
)


class CheckSteps:
    def __init__(self, project: Project, *, has_builder: bool) -> None:
        self._project = project
        self._has_builder = has_builder
        self._check_runs = 0
        self._hook_fixes = 0

    def start_again(self) -> None:
        """Forget how often each has run, since there is new work to judge."""
        self._check_runs = 0
        self._hook_fixes = 0

    def run_checks(self, state: ProjectState) -> None:
        project = self._project
        self._check_runs += 1
        if self._check_runs > MAX_CHECK_RUNS:
            names = first_few(content.uncommitted(project.location, state))
            reason = f"a check or a hook changes tracked files each time it runs ({names})"
            project.record.apply(events.Blocked(f"{reason}; untrack them"), seen=state)
            return
        guard.hold_for_run(project, state)
        set_up_worktree(project, state)
        unresolved = []
        if self._has_builder or project.location.git.merging():
            unresolved = base_branch.unresolved_conflicts(project)
        if unresolved:
            self._fail(state, f"conflict markers are left in {', '.join(unresolved)}", "")
            return
        checks = [check for check in state.due_checks if not check.kind.needs_pull_request]
        try:
            reports, checked = checking.check_and_prove(project, state, checks)
        except ManifestRefused as error:
            self._fail(state, "the packages cannot be installed as now listed", error.message)
            return
        failure = checking.first_failure(reports)
        if failure is None:
            grading.apply(project, state, checked)
            return
        reason = checking.why_it_failed(failure)
        if failure.missing_tool:
            last_line = failure.output.rpartition("\n")[2]
            blocked = events.Blocked(f"{reason}: {last_line}", fault="checks")
            project.record.apply(blocked, seen=state)
        elif _judges_the_record(project, state, failure.output):
            remedy = "it judges porch's own files, which no agent may edit; have it ignore codev/"
            project.record.apply(events.Blocked(f"{reason}: {remedy}"), seen=state)
        else:
            self._fail(state, reason, failure.output, checked)

    def run_pre_commit(self, state: ProjectState) -> None:
        project = self._project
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
            self._fail(state, _HOOK_REFUSED.format("pre-commit"), refusal.tail)

    def hand_back_leaks(self, state: ProjectState, finds: Sequence[Find]) -> None:
        """Have the builder take secrets or large files out of the work."""
        project = self._project
        project.say("bad", f"The work holds {leaks.summary(finds)}.")
        listing = "\n".join(find.description for find in finds[:_MAX_LISTED_FINDS])
        reason = leaks.failure_reason(project, finds)
        self._fail(state, reason, f"{listing}\n{_LEAK_ADVICE}", leaks.noted(finds, "found"))

    def hand_back_push(self, state: ProjectState, output: str) -> bool:
        """Give the builder a refusal by `pre-push`, if it names a file of the work. Say whether."""
        names_the_work = any(changed.path in output for changed in state.content.files)
        if not self._has_builder or not names_the_work:
            return False
        self._project.say("bad", "The pre-push hook refused the work.")
        self._project.say("output", output)
        self._fail(state, _HOOK_REFUSED.format("pre-push"), output)
        return True

    def _fail(self, state: ProjectState, reason: str, output: str, *first: events.Event) -> None:
        """Hand a failure back to the builder, after recording the events in `first`."""
        write_atomic(self._project.private.last_failure, f"{reason}\n{output}")
        happened = list(first)
        if state.phase.after_merge:
            # That phase has no builder, so the work goes back to the one before it.
            happened.append(events.Changed(state.passed_phases[-1].id, reason))
        failed = events.Failed(reason, "base" if reason.endswith(FAILS_ON_BASE) else None)
        self._project.record.apply(*happened, failed, seen=state)


def _judges_the_record(project: Project, state: ProjectState, output: str) -> bool:
    """Say whether a check complains of the record and not of the work, as a linter may."""
    if any(changed.path in output for changed in state.content.files):
        return False
    return any(path in output for path in project.record.paths())

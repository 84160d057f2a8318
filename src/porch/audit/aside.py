"""Verifies what was delivered for a record that is kept aside: the approved change, and no more.

The rest of the audit judges the project's own branch. This ties the pull request, and the commits
that landed, to that branch.
"""

from porch.audit import batches
from porch.audit.delivered import was_made_on_base
from porch.audit.findings import add_once
from porch.audit.report import AuditReport
from porch.errors import first_few
from porch.project import archived, aside
from porch.project.arrival import archived_work
from porch.project.aside_arrival import DeliveredWork, claims_since
from porch.project.content import ProjectState
from porch.project.project import Project
from porch.repo import diffs
from porch.repo.commits import PROJECT_TRAILER
from porch.repo.git import Git
from porch.status.names import RECORDS_BRANCH

_COMMITS_SEARCHED = 100


def verify(project: Project, state: ProjectState, report: AuditReport, *, is_done: bool) -> None:
    """`is_done` says whether the work has passed its last gate."""
    repo = project.workspace.repo
    git = project.location.git
    content = state.content
    base_tips = content.base_tips
    has_landed = False
    for tip in dict.fromkeys(base_tips.values()):
        work = DeliveredWork(content, content.tip, tip)
        arrival = _arrival(git, state, work)
        if arrival:
            has_landed = True
            _verify_arrival(git, state, work, arrival, report)
    if has_landed and not is_done:
        report.gaps.append(f"its work is in {content.base}, and its last gate is not approved")

    if not has_landed and archived_work(project, state.status):
        report.notes.append(f"it was merged, but {content.base} here does not have its work")

    pulls = {}
    # In CI, the checkout is the pull request, or the forge's trial merge of it.
    here = Git(repo.here)("rev-parse", "HEAD")
    fork = git.attempt("merge-base", here, *base_tips)
    is_own_branch = git.has(here, project.record.store.status_path)
    if fork and not is_own_branch and claims_since(git, project.id, fork, here):
        pulls["this checkout"] = here
    if not has_landed:
        name = str(state.status.pull_branch)
        pulls[name] = _last(repo.base_tips(name))
    for name, commit in pulls.items():
        if commit and is_done:
            _verify_pull(git, state, name, commit, report)
    _verify_archive(project, state, report)


def _last(tips: dict[str, str]) -> str:
    """Return the remote's commit if there is one, and else the local branch's."""
    return next(reversed(tips.values()), "")


def _arrival(git: Git, state: ProjectState, work: DeliveredWork) -> str | None:
    """Return the commit that is to be held against the approval, if the work has landed."""
    status = state.status
    # A pull can put the merge on a side line, and a later pull request can repeat its commits.
    marks = [f"--grep=^{PROJECT_TRAILER}: {status.id}$"]
    marks += [f"--grep=#{pull.pr_number}\\b" for pull in status.pr_history]
    for commit in git("rev-list", "--topo-order", *marks, f"{work.fork}..{work.tip}", "--").split():
        brings_the_work = work.is_in(commit) and not work.is_in(f"{commit}^")
        if brings_the_work and was_made_on_base(git, status, commit):
            return commit
    claim = next(iter(work.claims), None)
    # A rebase may end in a colleague's commit, which has no trailer.
    if claim is None or (work.arrival and git.contains(work.arrival, claim)):
        return work.arrival
    return claim


def _verify_arrival(
    git: Git, state: ProjectState, work: DeliveredWork, arrival: str, report: AuditReport
) -> None:
    """One merge or squash, or a rebase's run of commits, must add exactly the change."""
    landed = git("rev-parse", f"{arrival}^{{tree}}")
    options = ("--first-parent", "--skip=1", f"--max-count={_COMMITS_SEARCHED}")
    closest: list[str] | None = None
    start = None
    for before in git("rev-list", *options, arrival, "--").split():
        expected, is_clean = work.applied_to(before)
        adds_something = expected != git("rev-parse", f"{before}^{{tree}}")
        if is_clean and adds_something and expected == landed:
            start = before  # In a rebase, an earlier commit may have been part of the work too.
        differing = [entry.path for entry in diffs.entries(git, expected, landed)]
        if differing and (closest is None or len(differing) < len(closest)):
            closest = differing
        if git.contains(work.fork, before):
            break
    if start:
        if not batches.verify_landing(state, arrival, report):
            _note_untested(git, state, work, start, arrival, report)
        _report_earlier_claims(git, work, start, report)
        return
    where = f", in {first_few(closest)}" if closest else ""
    add_once(report.gaps, f"the commit {arrival[:10]} is not the change that was approved{where}")


def _note_untested(
    git: Git,
    state: ProjectState,
    work: DeliveredWork,
    before: str,
    arrival: str,
    report: AuditReport,
) -> None:
    changed = [entry.path for entry in diffs.entries(git, work.fork, before)]
    untested = [path for path in changed if state.content.is_code(path)]
    if untested:
        others = f"changes that it was not tested with, in {first_few(untested)}"
        add_once(report.notes, f"the commit {arrival[:10]} joined the work to {others}")


def _report_earlier_claims(git: Git, work: DeliveredWork, before: str, report: AuditReport) -> None:
    for commit in work.claims:
        if git.contains(before, commit):
            add_once(
                report.gaps, f"the commit {commit[:10]} names the project, and is not its work"
            )


def _verify_pull(
    git: Git, state: ProjectState, name: str, commit: str, report: AuditReport
) -> None:
    content = state.content
    before = git("merge-base", commit, *content.base_tips)
    expected, _ = DeliveredWork(content, content.tip, content.fork).applied_to(before)
    differing = [entry.path for entry in diffs.entries(git, expected, commit)]
    if differing:
        add_once(
            report.gaps, f"{name} is not the change that was approved, in {first_few(differing)}"
        )


def _verify_archive(project: Project, state: ProjectState, report: AuditReport) -> None:
    """What people read on `porch/records` must be what the project's last commit had."""
    git = project.location.git
    content = state.content
    for ref in archived.refs(project.workspace.repo):
        work = archived.work_commit(git, ref, project.location.directory)
        if work is None or work != git.commit_of(content.tip):
            continue
        own = [entry.path for entry in aside.own_files(content, project.location.thread)]
        edited = [path for path in own if git.blob(ref, path) != git.blob(work, path)]
        if edited:
            add_once(report.gaps, f"{RECORDS_BRANCH} has been edited, in {first_few(edited)}")

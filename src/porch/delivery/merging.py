"""The end of a project: merging exactly what was approved, and clearing up."""

import shutil
from dataclasses import replace

from porch import process
from porch.delivery import followup, publishing
from porch.engine import events
from porch.engine.steps import Need
from porch.errors import PorchError, Refused
from porch.forge.base import PullRequest
from porch.project import checking, guard
from porch.project.project import Project, ProjectState
from porch.repo import branches, snapshot
from porch.repo.commits import commit_onto, commit_tree
from porch.repo.forward import fast_forward
from porch.run import committing
from porch.run.loop import Driver

CI_POLL_SECONDS = (5, 5, 10, 10, 15, 15, 30)
"""Each look counts against the forge's rate limit."""
CI_START_SECONDS = 60.0
_WORKFLOWS = (".github/workflows", ".gitea/workflows", ".forgejo/workflows")


def merge(project: Project, ci_seconds: float) -> str:
    """Returns what happened, in a sentence."""
    if (
        project.on_base
        and not project.found.status.finished
        and not project.is_merged(project.found.status)
    ):
        raise Refused(
            f"Project {project.id} works on the base branch, so there is nothing to merge."
        )
    if project.on_base:
        return f"Project {project.id} is already in {project.base}."
    with guard.exclusively(project):
        checking.sweep(project)
        guard.release(project)
        if project.workspace.forge.name != "local":
            followup.sync(project)
        project.note_merge()
        now = project.now()
        if now.past_merge and not now.status.finished:
            return f"The work is merged. {now.gate_name} is next: `porch run {project.id}`."
        if _has_landed(project, now):
            return f"Project {project.id} is already merged into {project.base}."
        pull = _land(
            project, (_record_alone if now.past_merge else _approved_work)(project, now), ci_seconds
        )
        if not now.status.finished:
            project.apply(
                events.PullMerged(pull.number), events.HandedIn(), events.Built(), events.Asked()
            )
            project.save(f"PR #{pull.number} merged" if pull.number else "merged")
    return f"Merged {f'#{pull.number}' if pull.number else pull.branch} into {pull.base}."


def _approved_work(project: Project, now: ProjectState) -> ProjectState:
    """The project, if its committed content is what was checked and approved."""
    approved = now.step == "approved" and now.protocol.delivers(now.phase)
    if now.status.abandoned or not (now.status.finished or now.phase.after_merge or approved):
        waits = (
            f"{now.gate_name} is not approved"
            if now.step == "gate"
            else f"it is in its {now.phase.id} phase"
        )
        raise Refused(
            f"Project {project.id} cannot be merged: {waits}.", f"See `porch status {project.id}`."
        )
    doubt = now.stale_evidence
    if not doubt and project.workspace.forge.name == "local":
        _take_in_base(project, now)
    need = Driver(project).recheck()
    now = project.now()
    if need not in (Need.NOTHING, Need.MERGE) or not now.evidence_holds:
        why = doubt.reason if doubt else now.status.blocked or "its checks no longer pass"
        raise Refused(
            f"Project {project.id} is not merged: {why}.", f"Go on with `porch run {project.id}`."
        )
    if loose := committing.uncommitted(project, now):
        raise Refused(
            f"Part of the approved work is not committed: {', '.join(loose[:5])}.",
            "Commit it, and merge again.",
        )
    return now


def _take_in_base(project: Project, now: ProjectState) -> None:
    """With no CI to try the merge, the checks must: two changes that each pass can fail together."""
    base = followup.target(project)
    if (
        not project.has_worktree
        or project.git.contains("HEAD", base)
        or committing.uncommitted(project, now)
    ):
        return
    project.commit_record()
    if tree := branches.merged_tree(project.git, "HEAD", base):
        project.say("step", f"{project.base} has moved on; checking the two together.")
        _level(project, tree, base)


def _level(project: Project, tree: str, base: str) -> None:
    merge = commit_tree(
        project.git, tree, ["HEAD", base], f"chore(porch): {project.id} level with {project.base}"
    )
    with project.git.changing() as git:
        fast_forward(git, merge)


def _record_alone(project: Project, now: ProjectState) -> ProjectState:
    """After a verification: make the branch differ from the base only in the project's record."""
    if project.holds_unmerged(now) or committing.uncommitted(project, now):
        raise Refused(
            f"{project.branch} has changes made after its work was merged, and no gate has approved them.",
            "Move them to another project; only the finished record is merged now.",
        )
    project.commit_record()
    base = project.git("rev-parse", followup.target(project))
    if not project.git.contains("HEAD", base):
        records = {path: data for path in project.records() if (data := project.store.read(path))}
        _level(project, commit_onto(project.git, base, records, "-") + "^{tree}", base)
    return project.now()


def _land(project: Project, now: ProjectState, ci_seconds: float) -> PullRequest:
    forge = project.workspace.forge
    if conflict := followup.conflict(project, now):
        _reopen(project, now, conflict, f"it conflicts with {project.base}")
    project.commit_record()
    head = project.git("rev-parse", "HEAD")
    if not now.past_merge and project.measure(now, head).change != now.content.change:
        raise Refused("The branch changed during the merge.", "Try again.")
    pull = replace(publishing.publish(project, now, record_only=now.past_merge), head=head)
    if pull.state != "merged":
        _await_ci(project, now, pull, ci_seconds)
        forge.merge(pull)
    if pull.number and project.workspace.base_remote:
        branches.fetch(project.repo, project.workspace.base_remote, pull.base)
    return pull


def _await_ci(project: Project, now: ProjectState, pull: PullRequest, seconds: float) -> None:
    waiting = process.countdown(seconds)
    # CI takes a moment to notice a push. Until then, no results does not mean no CI.
    has_ci = pull.number and any(
        any((project.root / folder).glob("*.y*ml")) for folder in _WORKFLOWS
    )
    starting = process.countdown(min(seconds, CI_START_SECONDS) if has_ci else 0)
    said: list[str] = []
    pauses = process.backoff(CI_POLL_SECONDS)
    while True:
        jobs = followup.jobs(project, pull)
        if failed := ", ".join(job.name for job in jobs if job.state == "failed"):
            if not now.past_merge and (news := followup.failed_jobs(now, jobs)):
                _reopen(project, now, news, f"CI failed ({failed})")
            raise Refused(
                f"Project {project.id} is not merged: CI failed ({failed}).", f"See {pull.url}"
            )
        pending = [job.name for job in jobs if job.state == "pending"]
        if not pending and (jobs or not starting()):
            return
        if not waiting():
            raise Refused(
                f"Project {project.id} is not merged: CI is still running ({', '.join(pending)}).",
                "Try later.",
            )
        if pending != said:
            project.say("step", f"Waiting for CI: {', '.join(said := pending)}")
        project.heed_stop()
        process.pause(min(next(pauses), seconds))


def _reopen(project: Project, now: ProjectState, news: dict[str, str], why: str) -> None:
    project.apply(followup.reopening(news), seen=now)
    project.save()
    raise Refused(
        f"Project {project.id} is not merged: {why}.",
        f"It is reopened. `porch run {project.id}` gives that to the builder.",
    )


def _has_landed(project: Project, now: ProjectState) -> bool:
    """Whether the base has the work and, after a verification, the finished record too."""
    if not now.past_merge:
        return project.merged_for_good(now)
    record = project.store.read(project.store.status_path)
    return any(
        project.git.blob(ref, project.store.status_path) == record
        for ref in project.repo.base_refs(str(project.base))
    )


def clean_up(project: Project, *, abandon: bool) -> str:
    status = project.found.status
    if not project.has_worktree:
        if abandon and not (
            status.finished or status.abandoned or project.merged_for_good(project.position())
        ):
            project.apply(events.Abandoned(project.repo.identity()))
            project.save("abandoned")
            return f"Project {project.id} is abandoned. Its files stay where they are."
        return f"Project {project.id} has no worktree."
    if project.repo.here == project.root:
        raise Refused(
            "You are inside the worktree that would be removed.",
            f"Run this from {project.repo.main}.",
        )
    with guard.exclusively(project):
        checking.sweep(project)
        guard.release(project)
        if unseen := project.unseen():
            raise Refused(
                f"{project.root / unseen[0]} is a repository with work of its own.",
                "Save or delete it first.",
            )
        try:
            if project.base and project.workspace.base_remote:
                branches.fetch(project.repo, project.workspace.base_remote, project.base)
        except PorchError as error:
            project.workspace.warn(error.message)
        now = project.now()
        loose = committing.uncommitted(project, now)
        merged = not loose and _is_all_merged(project, now)
        if not merged and not abandon and (loose or not now.status.abandoned):
            what = (
                f"uncommitted work ({', '.join(loose[:5])})"
                if loose
                else f"work that is not in {project.base}"
            )
            hint = f"Merge it, or use --abandon, which ends the project and keeps everything on {project.branch}."
            raise Refused(f"Project {project.id} has {what}.", hint)
        if not merged:
            _abandon(project, now)
        branch = project.branch
        branches.remove_worktree(project.repo, project.root)
        if merged and branch:
            with project.repo.git.changing() as git:
                git("branch", "--quiet", "-D", branch)
        for name in ("turn", "copy", "reviews", "baseline", "shown"):
            shutil.rmtree(project.private / name, ignore_errors=True)
    return f"Removed {project.root}. " + (
        f"{branch} is merged and deleted." if merged else f"The work is kept on {branch}."
    )


def _is_all_merged(project: Project, now: ProjectState) -> bool:
    if any(project.git.contains(ref, "HEAD") for ref in project.repo.base_refs(str(project.base))):
        return True
    over = now.status.finished or not now.past_merge
    return over and _has_landed(project, now) and not project.holds_unmerged(now)


def _abandon(project: Project, now: ProjectState) -> None:
    if not now.status.abandoned:
        project.apply(events.Abandoned(project.repo.identity()))
    with project.git.changing() as git:
        snapshot.stage(
            git,
            leaving=project.litter(),
            including=[*now.content.paths.values(), *project.records()],
        )
        if git.merging() or git.attempt("diff-index", "--cached", "--quiet", "HEAD") is None:
            git("commit", "--quiet", "-m", f"chore(porch): {project.id} abandoned")
    project.push()

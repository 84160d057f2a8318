"""Commits the builder's work, with the record."""

from porch import secret_scan
from porch.files import write_atomic
from porch.project import commits, content, conventions, guard, hooks, leaks, worktree
from porch.project.commits import Draft
from porch.project.content import ProjectState
from porch.project.conventions import Summary
from porch.project.hooks import CommitRefused
from porch.project.project import Project
from porch.repo.commits import PROJECT_TRAILER
from porch.repo.git import HOOK_SECONDS, GitError
from porch.run import pre_commit
from porch.status.log import LogEvent

_MAX_SUBJECT = 100


def has_work_to_commit(project: Project, state: ProjectState) -> bool:
    location = project.location
    if not location.has_worktree:
        return False
    return location.git.merging() or bool(content.uncommitted(location, state))


def try_hooks(project: Project, state: ProjectState) -> bool:
    """Raise CommitRefused if no work could be committed. Say whether there were hooks to try."""
    if not project.location.has_worktree:
        return False
    is_new = state.status.turns == 0
    commits.reword_first_commit(project)
    commits.message_for(project, _draft(project, state), afresh=is_new)
    if is_new:
        pre_commit.try_it(project, state)
    return hooks.has_any(project, ("pre-commit", *hooks.MESSAGE_HOOKS))


def commit_work(project: Project, state: ProjectState) -> None:
    """Commit all that is in the worktree, which has passed `pre-commit`."""
    finds = leaks.in_work(project, state)
    if finds:
        hint = f"Take it out, or allow it: {leaks.allow_command(project, finds)}"
        raise CommitRefused(f"The work holds {leaks.summary(finds)}.", hint)
    guard.hold_for_run(project, state)
    guard.undo_tampering(project)  # The record rides in this commit.
    draft = _draft(project, state)
    changes_code = _changes_code(project, state)
    with hooks.opened(project, state) as opened:
        git = opened.git
        message = commits.accepted(project, opened, draft)
        worktree.stage_everything(project, state, git)
        # With nothing to commit, git would print a status, for which it enters submodules.
        if not worktree.has_staged_changes(git):
            return
        try:
            options = ("--quiet", "--cleanup=whitespace", "--file=-")
            git("commit", *options, stdin=message.encode(), timeout=HOOK_SECONDS)
        except GitError as error:
            raise commits.refusal_by_git(error) from None
        opened.post_commit()
    if changes_code and not project.private.commit_type.exists():
        write_atomic(project.private.commit_type, draft.summaries[0].type)
    project.private.commit_subject.unlink(missing_ok=True)
    last = git("log", "-1", "--no-show-signature", "--format=%h %s")
    project.say("good", f"Committed {last}")


def commit_unchecked_work(project: Project, state: ProjectState) -> bool:
    """Commit work as it stands, and say whether the hooks allowed that."""
    try:
        if pre_commit.is_due(project, state) and pre_commit.run(project, state).refusal:
            return False
        commit_work(project, project.state())
    except CommitRefused:
        return False
    return True


def _draft(project: Project, state: ProjectState) -> Draft:
    status = state.status
    last_turn = status.latest(LogEvent.TURN)
    trailers = [
        f"{PROJECT_TRAILER}: {status.id}",
        f"Porch-Phase: {state.phase.id}",
        f"Porch-Harness: {last_turn.by if last_turn else 'none'}",
    ]
    usual = _usual_summary(project, state)
    summaries = [usual]
    path = project.private.commit_subject
    if path.exists():
        said = secret_scan.masked(path.read_text("utf-8"))
        words = "".join(filter(str.isprintable, said))[:_MAX_SUBJECT].strip()
        if words:
            summaries.insert(0, conventions.parse_summary(words) or usual._replace(subject=words))
    return Draft("commit", summaries, trailers)


def _usual_summary(project: Project, state: ProjectState) -> Summary:
    """Return what the commit says if the builder gave no words for it."""
    summary = conventions.summary_of_task(state.protocol, state.status)
    if has_work_to_commit(project, state) and not _changes_code(project, state):
        return Summary("docs", f'{state.phase.title.lower()} for "{summary.subject}"')
    plan_phase = state.status.plan_phase
    if plan_phase and plan_phase.title:
        summary = summary._replace(subject=" ".join(plan_phase.title.split()))
    return conventions.in_lower_case(summary)


def _changes_code(project: Project, state: ProjectState) -> bool:
    return any(map(state.content.is_code, content.uncommitted(project.location, state)))

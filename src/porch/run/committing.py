"""Commits the builder's work, through the user's hooks."""

import os
import re
from dataclasses import replace
from pathlib import Path

from porch.checks.shell import CommandResult, Shell
from porch.files import write_atomic
from porch.project import content, guard, worktree
from porch.project.content import ProjectState
from porch.project.project import Project
from porch.project.shell import tool_shell
from porch.repo.git import Git, GitError
from porch.repo.identity import has_trusted_identity
from porch.sandbox import hooks
from porch.status.model import LogEvent

HOOK_SECONDS = 1800
_COMMIT = ("commit", "--quiet", "--cleanup=whitespace", "-F")
_CONVENTIONAL_TYPE = r"[a-z]+(\([^)]*\))?!?: "


def has_work_to_commit(project: Project, state: ProjectState) -> bool:
    location = project.location
    if not location.has_worktree:
        return False
    return location.git.merging() or bool(content.uncommitted(location, state))


def commit_work(project: Project, state: ProjectState) -> CommandResult | None:
    """Commit all that is in the worktree. If git or a hook refuses, return what it said."""
    guard.hold_for_run(project, state)
    guard.undo_tampering(project)  # The record rides in this commit.
    message = _message(project, state)
    with tool_shell(project, state) as shell, project.location.git.locked() as git:
        worktree.stage_everything(project, state, git)
        if shell.sandbox:
            result = _commit_beside_sandbox(project, git, shell, message)
        else:
            result = _commit_in_shell(project, git, shell, message)
    if result.status != 0:
        return result
    project.private.commit_subject.unlink(missing_ok=True)
    project.say("good", f"Committed {project.location.git('log', '-1', '--format=%h %s')}")
    return None


def _commit_in_shell(project: Project, git: Git, shell: Shell, message: str) -> CommandResult:
    file = project.private.folder / "message.txt"
    write_atomic(file, message)
    # With git's mark, so that the locks of a commit that is killed are cleared.
    marked = replace(shell, variables={**shell.variables, **git.env})
    # With the first, git would overlook later edits. The second can name a file that only the
    # main checkout has, and git would then refuse to commit.
    options = ["-c", "core.ignoreStat=false", "-c", f"diff.orderFile={os.devnull}"]
    # Hooks inherit these options, so they are given only where they are needed.
    if not has_trusted_identity(git):
        options += git.identity_options()
    return marked.run(["git", *options, *_COMMIT, str(file)], timeout=HOOK_SECONDS)


def _commit_beside_sandbox(project: Project, git: Git, shell: Shell, message: str) -> CommandResult:
    """Run the hooks inside the sandbox, where git is only a copy, and commit outside it."""

    def run_inside(argv: list[str], reads: list[Path], exchange: Path) -> CommandResult:
        hook_shell = replace(shell, tooling=True, reads=reads, exchange=exchange)
        return hook_shell.run(argv, timeout=HOOK_SECONDS)

    def commit_outside(final_message: bytes) -> CommandResult:
        # With nothing to commit, git would print a status, for which it enters submodules.
        if not worktree.has_staged_changes(git):
            return CommandResult(1, "nothing is left to commit", 0)
        try:
            output = git(*_COMMIT, "-", stdin=final_message, timeout=HOOK_SECONDS)
        except GitError as error:
            return CommandResult(1, error.message, 0)
        return CommandResult(0, output, 0)

    return hooks.commit(git, project.workspace.repo.common, message, run_inside, commit_outside)


def _message(project: Project, state: ProjectState) -> str:
    status = state.status
    phase = state.phase.id
    last_turn = status.latest(LogEvent.TURN)
    harness = last_turn.by if last_turn else "none"
    return (
        f"[{status.protocol.upper()} {status.id}][Phase: {phase}] {_subject(project, state)}\n"
        "\n"
        f"Porch-Project: {status.id}\n"
        f"Porch-Phase: {phase}\n"
        f"Porch-Harness: {harness}\n"
    )


def _subject(project: Project, state: ProjectState) -> str:
    """Return `TYPE: SUBJECT`, in the builder's words if it gave any."""
    kind, subject = _usual_type_and_subject(project, state)
    subject = " ".join(subject.split())
    path = project.private.commit_subject
    if path.exists():
        printable = "".join(filter(str.isprintable, path.read_text("utf-8")))
        subject = printable[:100] or subject
    if re.match(_CONVENTIONAL_TYPE, subject):
        return subject
    return f"{kind}: {subject}"


def _usual_type_and_subject(project: Project, state: ProjectState) -> tuple[str, str]:
    phase = state.phase
    task = state.status.subject or state.status.title
    changed = content.uncommitted(project.location, state)
    if not any(state.content.is_code(path) for path in changed):
        return "docs", f'{phase.title.lower()} for "{task}"'
    plan_phase = state.status.plan_phase
    if plan_phase and plan_phase.title:
        task = plan_phase.title
    subject = task[:1].lower() + task[1:]
    if any(check.kind(name).proves_fix for name, check in phase.checks.items()):
        return "fix", subject
    return "feat", subject

"""Commits the builder's work, through the user's hooks."""

import re
from dataclasses import replace
from pathlib import Path

from porch.agents.turn import SUMMARY_FILE
from porch.checks.prepare import linked
from porch.checks.shell import CommandResult, Shell
from porch.files import write_atomic
from porch.project import checking, guard
from porch.project.project import Project, ProjectState
from porch.repo import snapshot
from porch.repo.git import NOT_INTO_SUBMODULES, Git, GitError, literal
from porch.status.model import LogEvent
from porch.status.names import is_record

HOOK_SECONDS = 1800
_COMMIT = ("commit", "--quiet", "--cleanup=whitespace", "-F")


def uncommitted(project: Project, now: ProjectState) -> list[str]:
    changes = snapshot.changes(project.git, "HEAD", now.content.snapshot)
    return [it.path for it in changes if not is_record(it.path)]


def is_due(project: Project, now: ProjectState) -> bool:
    return project.has_worktree and bool(uncommitted(project, now) or project.git.merging())


def unlink_committed_links(project: Project) -> None:
    """An agent can force a linked file such as `.env` into git. It comes out again before it is judged."""
    links = [
        it for it in linked(project.repo.main, project.config) if (project.root / it).is_symlink()
    ]
    ours = [it for it in links if (project.root / it).readlink() == project.repo.main / it]
    if (
        project.has_worktree
        and ours
        and project.git.fields("ls-files", "-z", "--", *map(literal, ours))
    ):
        with project.git.changing() as git:
            git("update-index", "--force-remove", "--", *ours)


def unresolved(project: Project) -> list[str]:
    """Conflicted files that still have their markers."""
    if not project.git.merging():
        return []
    both = project.git.fields("diff", NOT_INTO_SUBMODULES, "-z", "--name-only", "MERGE_HEAD")
    files = (project.root / path for path in both)
    marked = (
        it for it in files if it.is_file() and re.search(rb"(?m)^<{7} HEAD\r?$", it.read_bytes())
    )
    return [str(path.relative_to(project.root)) for path in marked]


def commit_work(project: Project, now: ProjectState) -> CommandResult | None:
    """Returns what git said, if it or a hook refuses."""
    guard.protect(project, now)
    guard.settle(project)
    message = _message(project, now)
    with project.git.changing() as git, checking.littering(project):
        snapshot.stage(
            git,
            leaving=project.litter(),
            including=[*now.content.paths.values(), *project.records()],
        )
        shell = checking.shell(project, now)
        if shell.sandbox:
            ran = _commit_beside_sandbox(project, git, shell, message)
        else:
            write_atomic(file := project.private / "message.txt", message)
            shell = replace(shell, variables={**shell.variables, **git.env})
            ran = shell.run(["git", *_COMMIT, str(file)], timeout=HOOK_SECONDS)
    guard.settle(project)
    if ran.status != 0:
        return ran
    (project.private / SUMMARY_FILE).unlink(missing_ok=True)
    project.say("good", f"Committed {project.git('log', '-1', '--format=%h %s')}")
    return None


def _commit_beside_sandbox(project: Project, git: Git, shell: Shell, message: str) -> CommandResult:
    from porch.sandbox import hooks

    def inside(argv: list[str], reads: list[Path], exchange: Path) -> CommandResult:
        return replace(shell, tooling=True, reads=reads, exchange=exchange).run(
            argv, timeout=HOOK_SECONDS
        )

    def outside(final: bytes) -> CommandResult:
        # With nothing to commit, git would print a status, for which it enters submodules.
        if (
            not git.merging()
            and git.attempt("diff-index", "--cached", "--quiet", "HEAD") is not None
        ):
            return CommandResult(1, "nothing is left to commit", 0)
        try:
            return CommandResult(0, git(*_COMMIT, "-", stdin=final, timeout=HOOK_SECONDS), 0)
        except GitError as error:
            return CommandResult(1, error.message, 0)

    return hooks.commit(git, project.repo.common, message, inside, outside)


def _message(project: Project, now: ProjectState) -> str:
    status, phase = now.status, now.phase
    path = project.private / SUMMARY_FILE
    summary = (
        "".join(filter(str.isprintable, path.read_text("utf-8")))[:100] if path.exists() else ""
    )
    subject = status.subject or status.title
    if not any(map(now.content.is_code, uncommitted(project, now))):
        kind, usual = "docs", f'{phase.title.lower()} for "{subject}"'
    else:
        title = (
            next((it.title for it in status.plan_phases if it.id == status.current_plan_phase), "")
            or subject
        )
        kind, usual = (
            "fix" if "regression_test" in phase.checks else "feat",
            f"{title[:1].lower()}{title[1:]}",
        )
    summary = summary or " ".join(usual.split())
    if not re.match(r"[a-z]+(\([^)]*\))?!?: ", summary):
        summary = f"{kind}: {summary}"
    turn = status.latest(LogEvent.TURN)
    trailers = {"Project": status.id, "Phase": phase.id, "Harness": turn.by if turn else "none"}
    lines = "".join(f"Porch-{key}: {value}\n" for key, value in trailers.items())
    return f"[{status.protocol.upper()} {status.id}][Phase: {phase.id}] {summary}\n\n{lines}"

"""Keeps the record true while an agent, its tests or a hook runs in the worktree."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from porch import process
from porch.engine import events
from porch.errors import PorchError, Refused
from porch.files import write_atomic
from porch.locks import locked
from porch.project import checking
from porch.project.project import Project, ProjectState
from porch.repo import snapshot
from porch.repo.git import NOT_INTO_SUBMODULES
from porch.status.names import PROJECTS, is_record

SETTLING_SECONDS = 10


@contextmanager
def exclusively(project: Project) -> Iterator[None]:
    """Be the one porch that works on this project, and end whatever a killed one left running."""
    path = project.private / "run.lock"
    with ExitStack() as stack:
        for last in (False, False, True):  # A reader holds the lock for an instant to test it.
            try:
                file = stack.enter_context(locked(path, wait=False))
                break
            except BlockingIOError:
                if last:
                    raise Refused(
                        f"Project {project.id} is already being run, by process {path.read_text('utf-8').strip()}.",
                        f"Follow it with `porch log {project.id} -f`, or end it with `porch stop {project.id}`.",
                    ) from None
                process.pause(0.05)
        file.truncate(0)
        print(os.getpid(), file=file, flush=True)
        project.forget_request("stop")
        if process.end_orphans(project.registry):
            project.say("warning", "Ended what an earlier, killed porch had left running.")
        yield


def protect(project: Project, now: ProjectState) -> None:
    project.store.raise_guard(now.content.snapshot, [project.thread])


def settle(project: Project) -> None:
    """Undo what untrusted code did to any record, and note it."""
    store = project.store
    if not (guard := store.guard):
        return
    if project.has_worktree:
        _return_to_branch(project)
    store.restore([project.thread])
    if project.has_worktree:
        _restore_other_projects(project, guard.tree)
        _unhide(project)
    if incidents := store.incidents():
        project.apply(events.Noted(list(incidents.values())))
        for path, incident in incidents.items():
            project.say("warning", incident[0].upper() + incident[1:] + ".")
            path.unlink()


def release(project: Project) -> None:
    settle(project)
    project.store.lower_guard()


def wait_until_idle(project: Project, *, needed: bool = True) -> None:
    """Before a person's command: clear up after a killed run, or give a live one a moment to settle."""
    if project.store.guard and not project.running:
        with exclusively(project):
            checking.sweep(project)
            release(project)
    patient = process.countdown(SETTLING_SECONDS)
    while needed and project.store.guard:
        if not patient() or project.position().step not in ("gate", "approved"):
            raise Refused(
                f"porch is working on project {project.id}, and no gate is waiting.",
                f"Wait for it, or end it with `porch stop {project.id}`.",
            )
        process.pause(0.05)


def _return_to_branch(project: Project) -> None:
    git, branch = project.git, project.found.status.branch
    if not branch or git.branch() == branch:
        return
    if not git.contains("HEAD", f"refs/heads/{branch}"):
        raise PorchError(
            f"{project.root} is no longer on {branch}.",
            f"Check it out there, then `porch run {project.id}`.",
        )
    with git.changing() as git:
        git("checkout", "--quiet", "-B", branch)
    project.store.report(f"the agent left the branch; its work was brought back to {branch}")


def _unhide(project: Project) -> None:
    """git can be told to overlook a file's edits, and what is tested would then not be what is committed."""
    entries = [it for it in project.git.fields("ls-files", "-v", "-z") if it[0] in "hsS"]
    if hidden := b"".join(
        os.fsencode(it[2:]) + b"\0" for it in entries if (project.root / it[2:]).exists()
    ):
        with project.git.changing() as git:
            for flag in ("--no-assume-unchanged", "--no-skip-worktree"):
                git("update-index", flag, "-z", "--stdin", stdin=hidden)


def _restore_other_projects(project: Project, before: str) -> None:
    git = project.git
    folders = ("--", PROJECTS, "codev/state")
    touched = git.fields("diff-index", NOT_INTO_SUBMODULES, "-z", "--name-only", before, *folders)
    touched += git.fields("ls-files", "-z", "--others", *folders)
    for path in touched:
        if (
            not is_record(path)
            or path.startswith(f"{project.directory}/")
            or path == project.thread
        ):
            continue
        file = project.root / path
        present = file.read_bytes() if file.is_file() else None
        true = git.blob(before, path)
        if present == true or not file.parent.resolve().is_relative_to(project.root):
            continue
        # An agent that merges the base brings in other projects' records as they are there.
        fork = snapshot.fork_point(git, "HEAD", project.repo.base_refs(project.base or ""), None)
        if fork and present == git.blob(fork, path) and present is not None:
            continue
        file.unlink() if true is None else write_atomic(file, true)
        project.store.report(f"an edit to {path} was undone")

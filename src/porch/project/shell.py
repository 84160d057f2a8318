"""Runs commands in a project's checkout: checks, set-up, hooks and the dev server."""

from collections.abc import Iterator
from contextlib import contextmanager

from porch.checks.prepare import is_prepared, prepare
from porch.checks.shell import Shell
from porch.errors import first_few
from porch.project import content, guard
from porch.project.content import ProjectState
from porch.project.guard import Guarded
from porch.project.project import Project
from porch.repo.check_artifacts import CheckArtifacts


def shell_for(guarded: Guarded) -> Shell:
    project = guarded.project
    variables = {
        "PROJECT_ID": project.id,
        "PROJECT_TITLE": _codev_title(project, guarded.state),
        "PORCH_PROJECT_ID": project.id,
    }
    return Shell(
        project.location.root,
        project.workspace.repo.main,
        project.private.processes,
        variables,
        project.raise_if_stopped,
        project.workspace.sandbox,
    )


@contextmanager
def tool_shell(project: Project, state: ProjectState) -> Iterator[Shell]:
    """Raise the guard, and give a shell for commands whose new files are not the builder's work."""
    with guard.raised(project, state) as guarded:
        # During a run no person writes here, so files that appear after a kill are a tool's too.
        across_kills = project.record.is_held_by_run
        with CheckArtifacts(project.location.git).watching(across_kills=across_kills):
            yield shell_for(guarded)


def set_up_worktree(project: Project, state: ProjectState) -> None:
    """Link files and install packages, the first time that the worktree is used."""
    location = project.location
    if not location.has_worktree or is_prepared(location.git):
        return

    def announce(command: str) -> None:
        project.say("step", f"Setting up: {command}")

    with guard.raised(project, state):
        with tool_shell(project, state) as shell:
            prepare(location.repo, project.workspace.config, shell, announce)
        after = content.take_snapshot(location, state)
        edited = content.changed_between(location, state.content.snapshot, after)
        if edited:
            names = first_few(edited)
            project.record.store.report(
                f"the worktree's set-up, and not the builder, changed {names}"
            )


def _codev_title(project: Project, state: ProjectState) -> str:
    """Codev's checks find a project's documents by the name of its spec, or else of its folder."""
    path = project.location.directory
    for document in state.content.paths.values():
        if document.startswith("codev/specs/"):
            path = document
            break
    return path.rpartition("/")[2].removesuffix(".md")

"""Runs commands in a project's checkout: checks, set-up, hooks and the dev server."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

from porch.checks import crossing, hook_files, hook_warnings, set_up_note
from porch.checks.prepare import Listener, ManifestRefused, is_prepared, prepare
from porch.checks.shell import Shell
from porch.errors import PorchError, first_few
from porch.project import content, guard, refused_hosts
from porch.project.content import ProjectState
from porch.project.guard import Guarded
from porch.project.project import Project
from porch.repo import diffs, provided_files, submodule_checkouts
from porch.repo.check_artifacts import CheckArtifacts
from porch.repo.discard import Files, Restore, Submodules, discard
from porch.status.names import is_record


def shell_for(guarded: Guarded, root: Path | None = None) -> Shell:
    """Return a shell in the project's checkout, or in the scratch worktree `root`."""
    project = guarded.project
    variables = {
        "PROJECT_ID": project.id,
        "PROJECT_TITLE": _codev_title(project, guarded.state),
        "PORCH_PROJECT_ID": project.id,
    }
    return Shell(
        root or project.location.root,
        project.workspace.repo.main,
        project.private.processes,
        variables,
        project.raise_if_stopped,
        refused_hosts.sandbox_of(project, guarded.state),
    )


@contextmanager
def tool_shell(project: Project, state: ProjectState) -> Iterator[Shell]:
    """Raise the guard, and give a shell for commands whose new files are not the builder's work."""
    with guard.raised(project, state) as guarded:
        # During a run no person writes here, so files that appear after a kill are a tool's too.
        across_kills = project.record.is_held_by_run
        with CheckArtifacts(project.location.git).watching(across_kills=across_kills):
            yield shell_for(guarded)


def undo_edits(project: Project, state: ProjectState) -> None:
    """Put back the files that a command has rewritten since `state`, which it was only to read."""
    # Outside a run, an edit in that time may be a person's.
    if not project.record.is_held_by_run:
        return
    git = project.location.git
    tree = state.content.snapshot
    changes = diffs.changes(git, tree, content.take_snapshot(project.location, state))
    paths = [file.path for file in changes if file.kind != "A" and not is_record(file.path)]
    if paths:
        reason = "what a check had rewritten was put back"
        with git.locked():
            discard(git, project.private.folder.name, reason, Restore(paths, tree))
        project.say("step", f"Put back what a check had rewritten: {first_few(paths)}")


def set_up_worktree(project: Project, state: ProjectState) -> None:
    """Provide files, hooks and packages, unless that is done and nothing of it has been lost."""
    # The checks will fail for it, and meanwhile the builder needs the worktree to mend it.
    with suppress(ManifestRefused):
        _set_up(project, state)


def set_up_for_checks(project: Project, state: ProjectState) -> None:
    """Restore what the set-up made, and note anything of the main checkout's that is in reach."""
    location = project.location
    if not location.has_worktree:
        return
    # A person who has not run porch in their own worktree sets it up themselves.
    if set_up_note.exists(location.git):
        _set_up(project, state)
        _remove_outdated_artifacts(project, state)
    # A sandbox does not show the main checkout.
    if project.workspace.sandbox and not (location.root / "node_modules").is_symlink():
        return
    _report_once(project, state, crossing.within_reach(location.root, location.repo.main))


def _report_once(project: Project, state: ProjectState, warning: str | None) -> None:
    if warning and not any(moment.text == warning for moment in state.status.log):
        project.record.store.report(warning)


def _remove_outdated_artifacts(project: Project, state: ProjectState) -> None:
    """What checks made from earlier code is in no clone, and could let broken code pass."""
    git = project.location.git
    note = set_up_note.read(git)
    if note is None:
        return
    artifacts = CheckArtifacts(git)
    outdated = artifacts.from_other_code(state.content.code) - provided_files.read(git)
    paths = sorted(path for path in outdated if not note.has_made(path))
    if paths:
        reason = "files that a check made from earlier code were removed"
        discard(git, project.private.folder.name, reason, Files(dict.fromkeys(paths)))
        project.say("step", f"Saved and removed what earlier checks made: {first_few(paths)}")
    artifacts.note_code(state.content.code)


def _set_up(project: Project, state: ProjectState) -> None:
    location = project.location
    if not location.has_worktree:
        return
    # The first set-up fetches the submodules itself.
    if set_up_note.exists(location.git):
        _update_submodules(project, state)
    # First, so that the loss of these files alone does not bring a new install.
    _provide_hook_files(project, state)
    if not is_prepared(location.git, project.workspace.config):
        _prepare(project, state)
        # An installer may have rewritten them.
        _provide_hook_files(project, state)
    submodule_checkouts.note(location.git)
    _report_once(project, state, hook_warnings.not_in_worktree(location.repo, location.git))


def _provide_hook_files(project: Project, state: ProjectState) -> None:
    location = project.location
    owner = project.private.folder.name
    config = project.workspace.config
    save = hook_files.provide(
        location.repo, config, location.git, owner, lambda: state.content.fork
    )
    if save and save.files:
        names = first_few(save.files)
        project.say("step", f"Saved these, and made them as the main checkout has them: {names}")


def _update_submodules(project: Project, state: ProjectState) -> None:
    git = project.location.git
    paths = submodule_checkouts.left_behind(git)
    # With a sandbox, porch runs git in no submodule, since an agent controls its settings.
    if project.workspace.sandbox and paths:
        raise PorchError(
            f"The branch has moved on from the commit that is checked out in {first_few(paths)}.",
            f"Run `git submodule update` in {git.root}, and try again.",
        )
    if project.workspace.sandbox:
        return
    paths += submodule_checkouts.newly_added(git)
    if paths:
        project.say("step", f"Setting up: git submodule update {first_few(paths)}")
        with guard.raised(project, state):
            reason = "a submodule followed its pointer"
            if discard(git, project.private.folder.name, reason, Submodules(paths)):
                hint = f"To get them back: porch salvage {project.id}"
                project.say("warning", f"A submodule has left unpushed commits behind. {hint}")


def _prepare(project: Project, state: ProjectState) -> None:
    location = project.location

    def hook_failed(warning: str, output: str) -> None:
        project.record.store.report(warning)
        if output:
            project.say("output", output)

    listener = Listener(partial(project.say, "step"), hook_failed)
    owner = project.private.folder.name
    with guard.raised(project, state):
        with tool_shell(project, state) as shell:
            prepare(location.repo, project.workspace.config, shell, owner, listener)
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

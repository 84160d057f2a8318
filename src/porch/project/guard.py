"""The one way to run code that an agent could have written.

Agents, checks, set-up commands, git hooks and dev servers can all edit the record in the worktree.
So each of them starts from a `Guarded`, and only `raised` gives one. While the guard is up,
porch's private copy of the record is the truth. Afterwards every edit is undone and noted.

Several commands can need the guard at once, such as a dev server and a check. Each holds
`guard.lock`, shared, and the last to leave lowers it. A kill leaves it up for the next command.
"""

import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext

from porch import process
from porch.engine import events
from porch.errors import Refused
from porch.evidence.signing_key import KEY_VARIABLE, POLICY_KEY_VARIABLE
from porch.locks import locked
from porch.project import outside, refused_hosts, run_lock, tampering
from porch.project.content import ProjectState
from porch.project.project import Project
from porch.repo.git import Git

SETTLING_SECONDS = 10


class Guarded:
    """Proof that the guard is up. Whatever starts untrusted code asks for it."""

    def __init__(self, project: Project, state: ProjectState) -> None:
        self.project = project
        self.state = state

    @contextmanager
    def git_with_hooks(self) -> Iterator[Git]:
        """Give a Git that runs the repository's hooks. Any other runs none."""
        git = self.project.location.git
        # By the mark, porch knows a command that a hook gives for an agent's.
        with process.marked(self.project.private.processes) as mark:
            try:
                no_keys = {KEY_VARIABLE: "", POLICY_KEY_VARIABLE: ""}
                variables = {"PORCH_ROLE": "check", **no_keys, mark: "1"}
                yield git.with_hooks().with_env(**variables)
            finally:
                # What a hook leaves running could edit the record once the guard is down.
                process.end_tree(mark)


@contextmanager
def raised(
    project: Project, state: ProjectState, *, for_long: bool = False, turn_of: str | None = None
) -> Iterator[Guarded]:
    """Keep the record true while the block runs untrusted code, which ends with the block.

    Beside code that runs `for_long`, a planner goes on working, and may write reviews and notes.
    `turn_of` is `builder` or `reviewer`, if the code is an agent's turn.
    """
    watching: AbstractContextManager[None] = outside.watching(project, turn_of)
    if for_long:
        watching = nullcontext()  # In that time, a person changes much.
    try:
        with _lock(project, shared=True):
            _put_up(project, state, run=None)
            with watching:
                yield Guarded(project, state)
            guard = project.record.store.guard
            if guard and guard.run == os.getpid():
                undo_tampering(project)
    finally:
        _leave(project, notes_too=not for_long)


@contextmanager
def raised_for_scratch(project: Project, state: ProjectState) -> Iterator[Guarded]:
    """Like `raised`, for code that runs in a scratch worktree, of a project in any state.

    A project that no checkout has is only in commits, and so has no files of a record to guard.
    """
    if project.location.is_checked_out:
        with raised(project, project.state()) as guarded:
            yield guarded
    else:
        process.end_orphans(project.private.processes)
        yield Guarded(project, state)


def hold_for_run(project: Project, state: ProjectState) -> None:
    """Keep the guard up until `release`, so that a step which is cut short can be taken up again.

    The caller holds the run lock. Meanwhile no one decides a gate, or commits the record alone.
    """
    with project.private.commit_lock(), _lock(project, shared=True):
        _put_up(project, state, run=os.getpid())


def release(project: Project) -> None:
    """End a run's hold on the guard, or that of a killed run. The caller holds the run lock."""
    record = project.record
    if record.is_held_by_run and not record.is_guarded_on_other_branch:
        _lower_if_unused(project, for_run=True)
        record.store.end_run()
    else:
        record.store.end_run()
        _leave(project)


def undo_tampering(project: Project, *, notes_too: bool = False) -> bool:
    """Undo what untrusted code has done to any record, and note it. Say whether there was any."""
    store = project.record.store
    guard = store.guard
    if guard is None:
        return False
    project.record.settle_with_checkout()
    tampering.undo(project, guard, notes_too=notes_too)
    refused_hosts.report_new(project)
    incidents = store.incidents()
    if not incidents:
        return False
    if not project.record.load().abandoned:
        project.record.apply(events.Noted(list(incidents.values())))
    for path, incident in incidents.items():
        project.say("warning", f"{incident[0].upper()}{incident[1:]}.")
        path.unlink(missing_ok=True)
    return True


def is_in_use(project: Project) -> bool:
    """Whether some living porch is running untrusted code in the project."""
    try:
        with _lock(project, shared=False):
            return False
    except BlockingIOError:
        return True


def clear_up_after_kill(project: Project) -> None:
    """Lower a guard that a killed porch has left up."""
    if not project.record.is_held_by_run:
        _leave(project)
    elif not project.private.is_running:
        with run_lock.exclusively(project):
            release(project)


def wait_until_idle(project: Project) -> None:
    """Return once no run is at work. One that has reached a gate is given a moment to commit."""
    clear_up_after_kill(project)
    has_time = process.countdown(SETTLING_SECONDS)
    while project.record.is_held_by_run:
        if not has_time() or project.record.position().step not in ("gate", "approved"):
            raise Refused(
                f"porch is working on project {project.id}, and no gate is waiting.",
                f"Wait for it, or end it with `porch stop {project.id}`.",
            )
        process.pause(process.POLL_SECONDS)


def _put_up(project: Project, state: ProjectState, run: int | None) -> None:
    location = project.location
    project.record.settle_with_checkout()
    tree = state.content.snapshot
    store = project.record.store
    head = None
    if not store.guard:
        head = location.git.commit_of("HEAD")
    store.raise_guard(tree, location.git.branch(), location.thread, run, head)


def _leave(project: Project, *, notes_too: bool = False) -> None:
    """End the guard of a person's command, and commit the note of any tampering."""
    record = project.record
    if not record.is_guarded_on_other_branch:
        if _lower_if_unused(project, notes_too=notes_too):
            record.commit()  # With no hook, since it may be one that has tampered.
    # The checkout's files are another branch's, so none is touched. The copies stay the truth
    # until their branch is back, unless they are no longer wanted.
    elif _are_copies_obsolete(project) and not is_in_use(project):
        record.store.lower_guard()


def _are_copies_obsolete(project: Project) -> bool:
    """Whether the guard went up away from the project's branch, or that branch is deleted.

    A check can switch or rename the branch too, and must not keep an edit of the record that way.
    """
    location, store = project.location, project.record.store
    guard = store.guard
    if guard is None:
        return True
    if guard.branch is None or guard.branch != project.record.status.branch:
        return _record_is_unedited_or_as_on(project, ["HEAD"])
    if location.git.commit_of(f"refs/heads/{guard.branch}"):
        return False
    return _record_is_unedited_or_as_on(project, location.repo.base_refs(str(location.base)))


def _record_is_unedited_or_as_on(project: Project, refs: list[str]) -> bool:
    location, store = project.location, project.record.store
    file = location.root / store.status_path
    if not file.is_file() or not store.differs_from_copy(store.status_path):
        return True
    return any(location.git.blob(ref, store.status_path) == file.read_bytes() for ref in refs)


def _lower_if_unused(project: Project, *, for_run: bool = False, notes_too: bool = False) -> bool:
    """Undo any tampering, and say whether there was some. The guard stays if another needs it."""
    if not project.record.store.guard:
        return False
    with ExitStack() as stack:
        try:
            stack.enter_context(_lock(project, shared=False))
            others_need_it = False
        except BlockingIOError:
            others_need_it = True
        # A run that holds the guard does all this itself, once its own agent has ended. One can
        # take hold until the lock is taken, so this is not asked earlier.
        if project.record.is_held_by_run and not for_run:
            return False
        if others_need_it:
            return undo_tampering(project, notes_too=notes_too)
        # A command that shared the guard may have been killed, and left its children running.
        process.end_orphans(project.private.processes)
        outside.report_after_kill(project)
        tampered = undo_tampering(project, notes_too=notes_too)
        project.record.store.lower_guard()
        return tampered


def _lock(project: Project, *, shared: bool) -> AbstractContextManager[object]:
    # Only a sharer waits, and only for the moment that lowering the guard takes.
    return locked(project.private.folder / "guard.lock", shared=shared, wait=shared)

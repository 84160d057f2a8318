"""Notices what changes outside a project's worktree while untrusted code runs. The guard calls it.

porch cannot tell an agent's edit there from a person's, so it undoes nothing and says only what
changed. The exception is what a hook installer did: see `repo/shared_hooks.py`.
What it saw beforehand is kept in a file, which the next porch compares after a kill.
"""

import json
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property, partial
from itertools import count
from pathlib import Path
from typing import NotRequired, TypedDict

from porch.errors import first_few
from porch.files import write_atomic
from porch.locks import locked
from porch.project import catalog
from porch.project.linked_files import LinkedFile, linked_changes, note_linked
from porch.project.project import Project
from porch.repo import shared_hooks
from porch.repo.checkout_edits import Edits, edited_since, note_edits
from porch.repo.git_setup import Setup, note_setup, setup_changes
from porch.repo.hooks_copy import SharedHooks
from porch.repo.lease import read_lease
from porch.repo.ref_moves import Refs, note_refs, ref_changes
from porch.repo.settings import read_if_any
from porch.repo.trusted_identity import TrustedIdentity
from porch.status.model import BRANCH_PREFIX
from porch.status.names import RECORDS_BRANCH, is_record
from porch.status.store import GUARD_FILE

_DURING_COMMAND = "while a check, a hook or another command ran"


class _Before(TypedDict):
    when: str
    setup: Setup
    linked: dict[str, LinkedFile]
    # These take git calls, and so are noted only for an agent's turn.
    refs: NotRequired[Refs]
    edits: NotRequired[Edits | None]


@contextmanager
def watching(project: Project, turn_of: str | None) -> Iterator[None]:
    """Report what changes during the block. `turn_of` names the agent, if it runs one."""
    with _free_slot(project) as file:
        if file.exists():
            _report(project, file, after_kill=True)
        _identity(project).begin_untrusted(
            _name(project, file), project.private.folder / GUARD_FILE
        )
        # Only its owner may read it, since it holds copies of the linked files.
        write_atomic(file, json.dumps(_look(project, turn_of)), mode=0o600)
        try:
            yield
        finally:
            _report(project, file, after_kill=False)


def is_report(incident: str) -> bool:
    """Say whether an incident in the record is one that `watching` reported."""
    return incident.startswith((_DURING_COMMAND, "during the builder's", "during the reviewer's"))


def report_after_kill(project: Project) -> None:
    """Finish each watch that a kill cut short. The caller has ended what was left running."""
    for file in sorted(_folder(project).glob("*.json")):
        with suppress(BlockingIOError), locked(file.with_suffix(".lock"), wait=False):
            if file.exists():
                _report(project, file, after_kill=True)


def put_back_hooks(project: Project) -> SharedHooks:
    """Undo what installers in worktrees did to the shared hooks, and return the user's own."""
    say = partial(project.say, "step")
    return shared_hooks.put_back(project.workspace.repo, project.private.folder.name, say)


def _folder(project: Project) -> Path:
    return project.private.folder / "outside"


@contextmanager
def _free_slot(project: Project) -> Iterator[Path]:
    """Give a file that no living porch uses. Several can run code in one project at once."""
    with ExitStack() as stack:
        for number in count():
            with suppress(BlockingIOError):
                stack.enter_context(locked(_folder(project) / f"{number}.lock", wait=False))
                break
        yield _folder(project) / f"{number}.json"


def _identity(project: Project) -> TrustedIdentity:
    return TrustedIdentity(project.workspace.repo.common)


def _name(project: Project, file: Path) -> str:
    return f"{project.private.folder.name}.{file.stem}"


def _look(project: Project, turn_of: str | None) -> _Before:
    repo = project.workspace.repo
    before = _Before(
        when=_DURING_COMMAND,
        setup=note_setup(repo, project.location.git, put_back_hooks(project)),
        linked=note_linked(project),
    )
    if turn_of:
        before["when"] = f"during the {turn_of}'s turn"
        before["refs"], before["edits"] = _refs_and_edits(project)
    return before


def _refs_and_edits(project: Project) -> tuple[Refs, Edits | None]:
    git = project.workspace.repo.git
    # Another project's merge must not be seen half done.
    with git.between_changes():
        if project.location.root == git.root:
            return note_refs(git), None
        # With a sandbox, porch runs git in no submodule.
        with_submodules = project.workspace.sandbox is None
        return note_refs(git), note_edits(git, with_submodules=with_submodules)


def _report(project: Project, file: Path, *, after_kill: bool) -> None:
    _identity(project).end_untrusted(_name(project, file))
    before: _Before = json.loads(read_if_any(file) or b"null")
    if before:
        when = before["when"]
        if after_kill:
            when += ", or before porch went on after it"
        for change in _changes(project, before):
            project.record.store.report(f"{when}, {change}")
    file.unlink(missing_ok=True)


def _changes(project: Project, before: _Before) -> Iterator[str]:
    repo = project.workspace.repo
    yield from linked_changes(project, before["linked"], before["when"])
    git = project.location.git
    if not (git.root / ".git").exists():
        git = repo.git
    hooks = put_back_hooks(project)
    yield from setup_changes(before["setup"], note_setup(repo, git, hooks))
    if "refs" not in before:
        return
    refs, edits = _refs_and_edits(project)
    branches = _ProjectBranches(project)
    yield from ref_changes(repo, before["refs"], refs, branches.includes, branches.own())
    earlier_edits = before["edits"]
    if earlier_edits is None:
        return
    if edits is None:
        yield "git became unable to read the main checkout"
        return
    if edits["head"] != earlier_edits["head"]:
        yield f"the main checkout went from {earlier_edits['head']} to {edits['head']}"
    edited = []
    for path in edited_since(repo.main, earlier_edits, edits):
        # These were compared above. A set-up beside the turn may rewrite a hook for a moment.
        is_compared = path in before["linked"] or repo.main / path in hooks.files
        if not is_compared and not _is_written_by_porch(project, path):
            edited.append(path)
    if edited:
        names = first_few(edited)
        yield f"files in the main checkout changed, and are no part of this work: {names}"


def _is_written_by_porch(project: Project, path: str) -> bool:
    """Say whether this is an architect's memory, or a record as some project's porch wrote it."""
    if path.startswith("codev/state/"):
        return True
    if not is_record(path):
        return False
    present = read_if_any(project.workspace.repo.main / path)
    if present is None:
        return False
    folders = project.private.folder.parent.iterdir()
    return any(read_if_any(folder / "copy" / path) == present for folder in folders)


class _ProjectBranches:
    """The branches on which projects work, this one's included."""

    def __init__(self, project: Project) -> None:
        self._project = project

    def includes(self, branch: str) -> bool:
        location = self._project.location
        if branch in (location.branch, location.pull_branch, RECORDS_BRANCH):
            return True
        # The usual names spare a look at every record.
        if branch.startswith(BRANCH_PREFIX):
            return True
        return branch != location.base and branch in self._recorded

    def own(self) -> list[str]:
        """Return this project's branch, unless workers in other clones push it."""
        location = self._project.location
        if not location.branch or not (location.root / ".git").exists():
            return []
        if read_lease(location.git):
            return []
        return [location.branch]

    @cached_property
    def _recorded(self) -> set[str | None]:
        statuses = [copy.status for copy in catalog.find_all(self._project.workspace).copies]
        branches = {status.branch for status in statuses if status.branch != status.base}
        return branches | {status.pull_branch for status in statuses}

"""Finds projects. Every worktree holds copies of many records; only the owner's copy counts."""

import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from porch.errors import PorchError
from porch.files import MAX_BYTES
from porch.project.workspace import Workspace
from porch.repo.branches import is_half_made
from porch.repo.repository import BUILDERS, Checkout
from porch.status.index import Index
from porch.status.model import LogEvent, Status
from porch.status.names import (
    PROJECTS,
    STATUS_FILE,
    builder_name,
    canonical,
    may_belong_to,
    names_project,
)
from porch.status.store import Store, read_guard
from porch.status.text import parse_status

Wanted = Callable[[str], bool]


@dataclass(frozen=True)
class Found:
    directory: str
    status: Status
    root: Path | None
    """The checkout that holds it, if any does."""
    ref: str | None = None
    owned: bool = False
    """Whether this is the copy on the project's own branch, or in its own worktree."""


class UnknownProject(PorchError):
    pass


def find(workspace: Workspace, id: str | None) -> Found:
    if id is None:
        return _implied(workspace)
    if found := _guarded(workspace.private(id)):
        return found

    def wanted(name: str) -> bool:
        return may_belong_to(name, id)

    broken: dict[str, PorchError] = {}
    copies = [
        it
        for it in _in_checkouts(workspace, wanted, broken)
        if canonical(it.status.id) == canonical(id)
    ]
    if not broken and not any(it.owned for it in copies):
        on_branches = _on_branches(
            workspace, wanted, broken, lambda branch: id.lstrip("0") in branch
        )
        copies += [it for it in on_branches if canonical(it.status.id) == canonical(id)]
    sound = [it for it in copies if it.directory not in broken]
    if sound:
        return _truest(workspace, [it for it in sound if it.status.id == id] or sound)
    raise next(iter(broken.values()), None) or UnknownProject(
        f"There is no project {id!r} in {workspace.repo.main}.",
        'See `porch list`, or start it with `porch run ID --task "..."`.',
    )


def everything(workspace: Workspace) -> tuple[list[Found], list[PorchError]]:
    """Every project, and what is wrong with those that cannot be read."""
    broken: dict[str, PorchError] = {}
    copies: dict[str, list[Found]] = {}
    index = Index(workspace.repo.private)
    for copy in _in_checkouts(workspace, lambda _: True, broken, index.parse):
        copies.setdefault(copy.directory, []).append(copy)
    index.save()
    settled = {
        it.directory: it.status
        for them in copies.values()
        for it in them
        if it.owned or it.status.finished
    }
    spared = {it.branch or f"builder/{builder_name(it.protocol, it.id)}" for it in settled.values()}

    def unsettled(name: str) -> bool:
        return f"{PROJECTS}/{name}" not in settled

    for copy in _on_branches(
        workspace, unsettled, broken, lambda branch: f"builder/{branch}" not in spared
    ):
        copies.setdefault(copy.directory, []).append(copy)
    for private in workspace.repo.private.glob("projects/*"):
        if guarded := _guarded(private):
            copies[guarded.directory] = [guarded]
            broken.pop(guarded.directory, None)
    found = [
        _truest(workspace, them) for name, them in sorted(copies.items()) if name not in broken
    ]
    return found, list(broken.values())


def is_merged(workspace: Workspace, directory: str, status: Status) -> bool:
    """Whether the base branch has the work: by porch, by the forge's page, squashed or not."""
    if status.base in (None, status.branch) or status.start or not status.has_full_log:
        return False
    # The last time that the work itself moved. Requests, approvals and verification may be recorded later.
    moves = [
        it for it in status.log if it.event in ("built", "reopened", "rejected", "rolled-back")
    ]
    verified = (
        moves[1:]
        and moves[-1].digest
        and moves[-1].digest == moves[-2].digest
        and status.latest(LogEvent.MERGED)
    )
    since = (
        moves[-2 if verified and moves[-1].phase != moves[-2].phase else -1]
        if moves
        else status.log[-1]
    )
    for ref in workspace.repo.base_refs(status.base):
        data = workspace.repo.git.blob(ref, f"{directory}/{STATUS_FILE}")
        if data and since in parse_status(data, ref).log:
            return True
    return False


def _guarded(private: Path) -> Found | None:
    guard = read_guard(private)
    if not guard or not Path(guard.root, ".git").exists():
        return None
    return Found(
        guard.directory,
        Store(Path(guard.root), guard.directory, private).load(),
        Path(guard.root),
        owned=True,
    )


def _implied(workspace: Workspace) -> Found:
    """The project of the worktree that we are in, or else the only unfinished one."""
    if id := os.environ.get("PORCH_PROJECT_ID"):
        return find(workspace, id)
    projects, broken = everything(workspace)
    here = [
        it for it in projects if it.owned and it.root == workspace.repo.here != workspace.repo.main
    ]
    for candidates in (here, projects):
        active = [
            it for it in candidates if not (it.status.finished or it.status.abandoned)
        ] or candidates
        if len(active) == 1 and (candidates is here or not broken):
            return active[0]
    if broken:
        raise broken[0]
    if not projects:
        raise UnknownProject(
            "There is no project here yet.", 'Start one with `porch run "what to do"`.'
        )
    ids = ", ".join(it.status.id for it in active[:10])
    raise PorchError(f"There are {len(active)} projects here.", f"Name one, such as: {ids}.")


def _truest(workspace: Workspace, copies: list[Found]) -> Found:
    def rank(copy: Found) -> tuple[object, ...]:
        in_main = copy.root == workspace.repo.main
        dated = copy.status.updated_at or ""
        return (
            bool(copy.owned and copy.root),
            in_main or not copy.root,
            dated,
            bool(copy.root),
            not copy.owned,
        )

    return max(copies, key=rank)


def _in_checkouts(
    workspace: Workspace,
    wanted: Wanted,
    broken: dict[str, PorchError],
    parse: Callable[[bytes, str], Status] = parse_status,
) -> Iterator[Found]:
    main = workspace.repo.main
    for checkout in workspace.repo.checkouts():
        if is_half_made(workspace.repo, checkout.root) or not (checkout.root / PROJECTS).is_dir():
            continue
        for name in filter(wanted, os.listdir(checkout.root / PROJECTS)):  # noqa: PTH208 - thousands of entries
            path, directory = (
                f"{checkout.root}/{PROJECTS}/{name}/{STATUS_FILE}",
                f"{PROJECTS}/{name}",
            )
            try:
                with open(path, "rb") as file:  # noqa: PTH123
                    data = file.read(min(os.fstat(file.fileno()).st_size, MAX_BYTES + 1))
                status = parse(data, path)
            except (FileNotFoundError, NotADirectoryError):
                continue
            except PorchError as error:
                if checkout.root == main or _named_after(checkout.root.name, name):
                    broken[directory] = error
                continue
            owned = _owns(checkout, status, main)
            if owned:
                broken.pop(directory, None)
            yield Found(directory, status, checkout.root, owned=owned)


def _owns(checkout: Checkout, status: Status, main: Path) -> bool:
    if status.branch and checkout.branch == status.branch:
        return True
    if checkout.root == main or status.start:
        return False
    return checkout.root.parent.name == BUILDERS and names_project(checkout.root.name, status.id)


def _named_after(builder: str, folder: str) -> bool:
    """Whether a worktree or branch may be that of the project in this folder."""
    words = folder.split("-")
    return any(
        names_project(builder, "-".join(words[:count])) for count in range(1, len(words) + 1)
    )


def _on_branches(
    workspace: Workspace, wanted: Wanted, broken: dict[str, PorchError], worth: Wanted
) -> Iterator[Found]:
    """Copies that no checkout has: on a project's branch, or on a base branch that has moved on."""
    repo = workspace.repo
    own = repo.refs("refs/heads/builder", "refs/remotes/*/builder/*")
    own = [ref for ref in own if worth(ref.rpartition("/")[2])]
    bases = [
        ref
        for name in {repo.default_base(), repo.git.branch()}
        if name
        for ref in repo.base_refs(name)
    ]
    for ref in [*own, *bases]:
        changed = (
            "diff-tree",
            "-r",
            "-z",
            "--name-only",
            "--diff-filter=AM",
            "HEAD",
            ref,
            "--",
            PROJECTS,
        )
        paths: list[str] = []
        with suppress(PorchError):
            paths = repo.git.fields(*changed)
        for directory, _, file in (path.rpartition("/") for path in paths):
            name = directory.removeprefix(f"{PROJECTS}/")
            ours = ref in bases or _named_after(ref.rpartition("/")[2], name)
            if file == STATUS_FILE and wanted(name) and ours:
                try:
                    status = parse_status(
                        repo.git.blob(ref, f"{directory}/{file}") or b"",
                        f"{ref}:{directory}/{file}",
                    )
                except PorchError as error:
                    broken.setdefault(directory, error)
                    continue
                yield Found(directory, status, None, ref, owned=ref in own)

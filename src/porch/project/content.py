"""A project's files: as digests for the engine, and as changes that are not committed yet."""

import re
from dataclasses import dataclass
from functools import partial

from porch.engine.situation import Position, Situation
from porch.evidence.digests import ContentDigests
from porch.evidence.documents import usual_paths
from porch.project.location import Location
from porch.repo import diffs, provided_files, snapshot, unsaved
from porch.repo.check_artifacts import CheckArtifacts
from porch.status.names import is_record

# In `git status --porcelain=v2`: a submodule that has modified or untracked files.
_DIRTY_SUBMODULE = r"1 .. S.(M.|.U)"


@dataclass(frozen=True)
class ProjectState(Situation):
    """A project's protocol, record and content at one moment."""

    content: ContentDigests


def state_at(location: Location, position: Position, commit: str | None = None) -> ProjectState:
    """Join a position with the content of the checkout, or with that of a commit."""
    protocol, status = position.protocol, position.status
    tip = commit or location.ref
    snapshot_checkout = None
    if tip is None:
        tip = "HEAD"
        snapshot_checkout = partial(take_snapshot, location, position)
    content = ContentDigests(
        location.repo,
        location.git,
        protocol,
        status,
        location.directory,
        location.base,
        tip,
        snapshot_checkout,
    )
    return ProjectState(protocol, status, content)


def take_snapshot(location: Location, position: Position) -> str:
    """Return the checkout's files as a git tree, less what checks have made."""
    documents = usual_paths(position.protocol, position.status, location.directory).values()

    # The project's own records change at every step, and count for nothing.
    def is_own_record(path: str) -> bool:
        if path == location.thread:
            return True
        return path.startswith(f"{location.directory}/") and is_record(path)

    artifacts = CheckArtifacts(location.git).paths()
    # With this setting, git marks each file that the user adds as one that never changes.
    ignores_edits = location.repo.settings.get("core.ignorestat", "false") != "false"
    return snapshot.snapshot(
        location.git,
        exclude=artifacts,
        including=documents,
        skip=is_own_record,
        recheck_all=ignores_edits,
    )


def changed_between(location: Location, old: str, new: str) -> list[str]:
    """List the paths that differ between two trees, less records."""
    changes = diffs.changes(location.git, old, new)
    return [change.path for change in changes if not is_record(change.path)]


def uncommitted(location: Location, state: ProjectState) -> list[str]:
    return changed_between(location, "HEAD", state.content.snapshot)


def left_out(location: Location) -> list[str]:
    """List the ignored files and empty folders, which a check can read and no commit will hold.

    Caches, links, the user's hook files and the repositories inside are not listed.
    """
    git = location.git
    known = snapshot.untracked(git) | provided_files.read(git)
    found = []
    for entry in git.fields("ls-files", "-z", "--others", "--directory"):
        path = location.root / entry
        if path.is_symlink() or unsaved.is_cache(location.root, path) or (path / ".git").exists():
            continue
        holds_content = entry.endswith("/") and any(file.startswith(entry) for file in known)
        if entry not in known and not holds_content:
            found.append(entry)
    return found


def nested_repositories(location: Location, *, sandboxed: bool) -> list[str]:
    """List the repositories inside the checkout that hold work which no snapshot takes in."""
    git = location.git
    untracked = git.fields(
        "ls-files", "-z", "--others", "--exclude-standard", "-x.venv", "-xnode_modules"
    )
    found = [path.rstrip("/") for path in untracked if path.endswith("/")]
    # Looking into a submodule runs git by its settings, which a sandboxed agent controls.
    if sandboxed or not (location.root / ".gitmodules").exists():
        return found
    options = ("--porcelain=v2", "-z", "--no-renames", "--ignore-submodules=none")
    for entry in git.fields("status", *options):
        if re.match(_DIRTY_SUBMODULE, entry):
            found.append(entry.split(" ", 8)[8])
    return found

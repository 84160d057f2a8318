"""Looks for secrets and large files in a project's work, and in its commits."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from porch import __version__, globs, secret_scan
from porch.errors import PorchError
from porch.files import write_atomic
from porch.project.content import ProjectState
from porch.project.project import Project
from porch.repo import diffs, new_objects
from porch.repo.new_objects import GitObject
from porch.repo.operands import literal
from porch.repo.settings import read_if_any
from porch.secret_scan import Secret
from porch.status.model import LeakKind
from porch.status.names import is_record

MESSAGE = "(commit message)"
"""Stands for the path of a find in a commit's message."""
MEGABYTE = 1_000_000
# A larger file is a find for its size, and too much to hold in memory.
_MAX_SCANNED_BYTES = 100 * MEGABYTE

# By their ids, the objects that hold no secret, with their sizes. An object never changes.
_clean: dict[str, int] = {}


class Find(NamedTuple):
    source: GitObject
    secret: Secret | None
    """None for a large file."""

    @property
    def kind(self) -> LeakKind:
        return "secret" if self.secret else "large-file"

    @property
    def path(self) -> str:
        return MESSAGE if self.source.kind == "commit" else self.source.path

    @property
    def fingerprint(self) -> str:
        return self.secret.fingerprint if self.secret else self.source.id[:16]

    @property
    def description(self) -> str:
        """Such as `a secret (github-pat) in config.py:3`."""
        if self.secret is None:
            return f"a large file ({self.source.size / MEGABYTE:,.2f} MB) at {self.path}"
        if self.source.kind == "commit":
            return f"a secret ({self.secret.rule}) in the message of {self.source.id[:10]}"
        if self.secret.line == 0:
            return f"a secret ({self.secret.rule}) in the name of {self.path}"
        return f"a secret ({self.secret.rule}) in {self.path}:{self.secret.line}"


def in_work(project: Project, state: ProjectState) -> list[Find]:
    """Return the finds in the change as it stands, committed or not, less the record."""
    paths = {}
    for entry in state.content.entries:
        if entry.new_mode not in (diffs.ABSENT, diffs.SUBMODULE) and not is_record(entry.path):
            paths[entry.new_id] = entry.path
    return _finds(project, paths) + _in_names(state.content.entries)


def in_commits(project: Project, tip: str, *, unpushed_only: bool) -> list[Find]:
    """Return the finds in the commits that `tip` has and the base has not."""
    known = published(project) if unpushed_only else _bases(project)
    git = project.location.git
    in_objects = _finds(project, new_objects.added_by(git, tip, known))
    return in_objects + _in_names(diffs.additions(git, tip, known))


def _in_names(entries: Sequence[diffs.Entry]) -> list[Find]:
    """Return the secrets in the paths of added files. Such a find is on line 0."""
    added = [entry for entry in entries if entry.kind == "A"]
    finds = []
    for secret in secret_scan.find("\n".join(entry.path for entry in added)):
        for entry in added:
            if secret.value in entry.path:
                path = entry.path.replace(secret.value, secret_scan.MASK)
                finds.append(
                    Find(GitObject(entry.new_id, "blob", 0, path), secret._replace(line=0))
                )
    return finds


def published(project: Project) -> list[str]:
    """Return the revisions whose history is the base's or the remote's."""
    remote = project.workspace.repo.push_remote
    if remote:
        return [*_bases(project), f"--remotes={remote}"]
    return _bases(project)


def _bases(project: Project) -> list[str]:
    location = project.location
    tips = []
    if location.base and not location.on_base:
        tips = list(location.repo.base_tips(location.base).values())
    return tips or [project.state().content.fork]


def _finds(project: Project, paths: Mapping[str, str]) -> list[Find]:
    """Return what the objects with these ids hold, less what the settings or the base allow."""
    limit = _size_limit(project)
    unknown = {id: path for id, path in paths.items() if id not in _clean or _clean[id] > limit}
    if not unknown:
        return []
    objects = new_objects.described(project.location.git, unknown)
    allowed_paths = project.workspace.config.porch.leaks.allow_paths
    if allowed_paths:
        objects = [item for item in objects if not _is_at(item, allowed_paths)]
    finds = _secrets_in(project, objects)
    for item in objects:
        if item.kind == "blob" and item.size > limit and not is_record(item.path):
            finds.append(Find(item, None))
    if not finds:
        return []
    bases = list(dict.fromkeys(_bases(project)))
    finds = [find for find in finds if not _is_in_base(project, find, bases)]
    allowed = project.record.status.allowed_leaks
    for find in finds:
        if find.secret and find.fingerprint not in allowed:
            secret_scan.remember(find.secret)
    return finds


def _is_at(item: GitObject, patterns: Sequence[str]) -> bool:
    return item.kind == "blob" and globs.matches(item.path, patterns)


def _secrets_in(project: Project, objects: Sequence[GitObject]) -> list[Find]:
    # What only the scanner could clear is kept on disk, so that the next command need not load it.
    file = project.private.folder / f"scanned-{__version__}.txt"
    cleared = set((read_if_any(file) or b"").decode(errors="replace").split())
    count_before = len(cleared)
    unread = []
    for item in objects:
        if item.kind == "tree" or item.id in cleared:
            _clean[item.id] = item.size
        elif item.id not in _clean and item.size <= _MAX_SCANNED_BYTES:
            unread.append(item)

    finds = []
    for item, data in new_objects.contents(project.location.git, unread):
        text = secret_scan.as_text(data)
        if secret_scan.may_hold_secret(text):
            secrets = secret_scan.find(text)
            if secrets:
                finds += [Find(item, secret) for secret in secrets]
                continue
            cleared.add(item.id)
        _clean[item.id] = item.size
    if len(cleared) > count_before:
        with suppress(PorchError, OSError):  # A view may be reading a read-only repository.
            write_atomic(file, "\n".join(sorted(cleared)))
    return finds


def _is_in_base(project: Project, find: Find, bases: Sequence[str]) -> bool:
    git = project.location.git
    for base in bases:
        if find.secret is None:
            if _is_large_in(project, find, base):
                return True
            continue
        parts = find.secret.parts
        # git searches the whole tree, and porch the one file, which may be in UTF-16.
        before = secret_scan.as_text(git.blob(base, find.path) or b"")
        if all(part in before for part in parts):
            return True
        # Keys of one type begin alike, so a line from the middle stands for the whole.
        middle = parts[len(parts) // 2].encode(errors="replace")
        with suppress(PorchError):
            git("grep", "--quiet", "--fixed-strings", "-f", "-", base, "--", stdin=middle)
            return True
    return False


def _is_large_in(project: Project, find: Find, base: str) -> bool:
    """Say whether the base has this very file anywhere, or a large one at its path."""
    git = project.location.git
    if any(id == find.source.id for _, id in new_objects.files_of(git, base).values()):
        return True
    size = git("ls-tree", "--format=%(objectsize)", base, "--", literal(find.path))
    return size.isdigit() and int(size) > _size_limit(project)


def _size_limit(project: Project) -> int:
    return int(project.workspace.config.porch.leaks.max_file_megabytes * MEGABYTE)

"""Saves: what porch keeps of anything that it removes or undoes, and how to get it back.

A save is a commit under `refs/porch-salvage/`. Its tree has the saved files, its parents keep the
saved commits, and its message lists both. Ignored files often hold secrets, and another
repository's objects do not belong in this one, so those are copied to `.git/porch-salvage/`.
"""

import json
import os
import shutil
import tempfile
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import NamedTuple

from porch.errors import PorchError, Refused
from porch.files import write_atomic
from porch.repo.git import Git

KEPT_DAYS = 90
MAX_BYTES = 1024**3

_REFS = "refs/porch-salvage"
_FOLDER = "porch-salvage"
_TIME_IN_NAME = "%Y%m%d-%H%M%S"
_PATHS_PER_CALL = 200
# Saving must not fail for want of a name, and no person makes this commit.
_AUTHOR = {
    "GIT_AUTHOR_NAME": "porch",
    "GIT_AUTHOR_EMAIL": "",
    "GIT_COMMITTER_NAME": "porch",
    "GIT_COMMITTER_EMAIL": "",
}


@dataclass
class Unsaved:
    """What exists only in a place that is about to go. Paths are relative to one checkout."""

    head: str | None = None
    """The commit that the checkout is at."""
    files: set[str] = field(default_factory=set)
    """Edited and untracked files. Any that is as `head` has it needs no saving."""
    staged: dict[str, str] = field(default_factory=dict)
    """`MODE ID` of each version that only the index has."""
    commits: list[str] = field(default_factory=list)
    copies: dict[str, Path | bytes] = field(default_factory=dict)
    """What is kept as plain files."""
    repositories: dict[str, Path] = field(default_factory=dict)
    """The git directory of each repository inside the checkout that has commits of its own."""


class Save(NamedTuple):
    project: str
    name: str
    reason: str
    root: Path
    """The checkout that it came from."""
    files: list[str]
    commits: list[str]
    copies: list[str]
    repositories: list[str]
    folder: Path
    """Holds the copies under `files/`, and the repositories under `repositories/`."""

    @property
    def ref(self) -> str:
        return f"{_REFS}/{self.project}/{self.name}"

    @property
    def made_at(self) -> datetime:
        time = self.name.rpartition("-")[0]
        return datetime.strptime(time, _TIME_IN_NAME).replace(tzinfo=UTC)

    @property
    def expires_at(self) -> datetime:
        return self.made_at + timedelta(days=KEPT_DAYS)

    def repository(self, path: str) -> Path:
        return self.folder / "repositories" / f"{path}.git"


def save(git: Git, project: str, reason: str, root: Path, unsaved: Unsaved) -> Save | None:
    """Keep all that is `unsaved` in `root`, or raise Refused. Return None if there is nothing.

    `project` is the name of the project's private folder.
    """
    if unsaved == Unsaved(unsaved.head):
        return None
    # The random part keeps apart two saves that are made in one second.
    name = f"{datetime.now(UTC):{_TIME_IN_NAME}}-{os.urandom(3).hex()}"
    folder = _common(git) / _FOLDER / project / name
    git = git.with_env(**_AUTHOR)
    try:
        _refuse_too_much(root, unsaved)
        tree, files = _tree_of_files(git, root, unsaved)
        commits = [*unsaved.commits, *_commit_of_index(git, unsaved)]
        copies, repositories = sorted(unsaved.copies), sorted(unsaved.repositories)
        if not (files or commits or copies or repositories):
            return None
        made = Save(project, name, reason, root, files, commits, copies, repositories, folder)
        _copy(git, made, unsaved)
        _write_ref(git, made, tree, unsaved.head)
    except (OSError, PorchError) as error:
        shutil.rmtree(folder, ignore_errors=True)
        cause = error.message if isinstance(error, PorchError) else str(error)
        raise Refused(
            f"Nothing is removed from {root}, since what is only there cannot be saved: {cause}",
            "Move or delete that yourself, and try again.",
        ) from None
    _expire(git)
    return made


def keep_copies(git: Git, project: str, reason: str, contents: Mapping[str, bytes]) -> Save | None:
    """Keep what some files of the checkout held before someone else overwrote them."""
    return save(git, project, reason, git.root, Unsaved(copies=dict(contents)))


def saves(git: Git, project: str | None = None) -> list[Save]:
    """Return the saves of one project, or of all, oldest first."""
    refs = f"{_REFS}/{project}/" if project else f"{_REFS}/"
    listing = git("for-each-ref", "--format=%(refname)%00%(contents:body)%00", refs)
    fields = listing.split("\0")[:-1]
    common = _common(git)
    found = []
    for ref, body in zip(fields[::2], fields[1::2], strict=True):
        owner, name = ref.split("/")[-2:]
        facts = json.loads(body)
        # Relative to the git directory, so that it holds after the repository is moved.
        root = Path(os.path.normpath(common / facts.pop("root")))
        folder = common / _FOLDER / owner / name
        order = facts.pop("at")
        found.append((order, Save(owner, name, root=root, folder=folder, **facts)))
    return [one for _, one in sorted(found)]


def _common(git: Git) -> Path:
    return git.common_directory.resolve()


def _refuse_too_much(root: Path, unsaved: Unsaved) -> None:
    sizes: dict[str, int] = {}
    sources: list[tuple[str, Path]] = [(path, root / path) for path in unsaved.files]
    sources += [(path, file) for path, file in unsaved.copies.items() if isinstance(file, Path)]
    for path, git_directory in unsaved.repositories.items():
        sources += [(path, file) for file in git_directory.rglob("*")]
    for path, file in sources:
        top = path.partition("/")[0]
        sizes[top] = sizes.get(top, 0) + file.lstat().st_size
    if sum(sizes.values()) > MAX_BYTES:
        largest = max(sizes, key=lambda top: sizes[top])
        raise PorchError(f"it is over the limit of {MAX_BYTES >> 30} GiB, most of all {largest}.")


def _tree_of_files(git: Git, root: Path, unsaved: Unsaved) -> tuple[str, list[str]]:
    """Return the tree of `head` with the files laid over it, and those that made a difference."""
    start = unsaved.head or git("mktree")
    if not unsaved.files:
        return f"{start}^{{tree}}", []
    tree = _tree_with(git, start, _store_files(git, root, unsaved.files))
    options = ("-r", "-z", "--name-only", "--no-renames", "--diff-filter=d")
    return tree, git.fields("diff-tree", *options, start, tree)


def _store_files(git: Git, root: Path, paths: Iterable[str]) -> dict[str, str]:
    """Store each file byte for byte, since a filter may drop some. Return `MODE ID` by path."""
    entries = {}
    regular = []
    for path in sorted(paths):
        file = root / path
        if file.is_symlink():
            target = os.fsencode(file.readlink())
            entries[path] = "120000 " + git("hash-object", "-w", "--stdin", stdin=target)
        else:
            regular.append(path)
    for start in range(0, len(regular), _PATHS_PER_CALL):
        batch = regular[start : start + _PATHS_PER_CALL]
        files = [str(root / path) for path in batch]
        blobs = git("hash-object", "-w", "--no-filters", "--", *files).split()
        for path, blob in zip(batch, blobs, strict=True):
            is_executable = (root / path).stat().st_mode & 0o100
            entries[path] = f"100755 {blob}" if is_executable else f"100644 {blob}"
    return entries


def _tree_with(git: Git, start: str, entries: Mapping[str, str]) -> str:
    lines = "".join(f"{entry}\t{path}\0" for path, entry in entries.items())
    with tempfile.TemporaryDirectory(prefix="porch-") as folder:
        scratch = git.with_env(GIT_INDEX_FILE=f"{folder}/index")
        scratch("read-tree", start)
        scratch("update-index", "--replace", "-z", "--index-info", stdin=os.fsencode(lines))
        # git passes over a name that it thinks unsafe, such as `git~1`, and reports no failure.
        left_out = entries.keys() - set(scratch.fields("ls-files", "-z"))
        if left_out:
            raise PorchError(f"git does not accept the name {min(left_out)}.")
        return scratch("write-tree")


def _commit_of_index(git: Git, unsaved: Unsaved) -> list[str]:
    if not unsaved.staged or not unsaved.head:
        return []
    tree = _tree_with(git, unsaved.head, unsaved.staged)
    return [git("commit-tree", "-p", unsaved.head, "-m", "What was staged", tree)]


def _copy(git: Git, made: Save, unsaved: Unsaved) -> None:
    if unsaved.copies or unsaved.repositories:
        made.folder.mkdir(mode=0o700, parents=True)
    for path, source in unsaved.copies.items():
        copy = made.folder / "files" / path
        copy.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(source, bytes):
            write_atomic(copy, source, mode=0o600)
        else:
            shutil.copy2(source, copy, follow_symlinks=False)
    for path, git_directory in unsaved.repositories.items():
        copy = made.repository(path)
        shutil.copytree(git_directory, copy, symlinks=True, ignore=_special_files)
        config = copy / "config"
        if not config.is_symlink():
            # It names the folder that is about to go, and git would refuse to work without that.
            git.attempt("config", "--file", str(config), "--unset", "core.worktree")
            git("config", "--file", str(config), "core.bare", "true")


def _special_files(folder: str, names: list[str]) -> list[str]:
    """Return the sockets and pipes among these, which hold no data and cannot be copied."""
    paths = [Path(folder, name) for name in names]
    return [path.name for path in paths if path.is_socket() or path.is_fifo()]


def _write_ref(git: Git, made: Save, tree: str, head: str | None) -> None:
    facts = {
        "at": datetime.now(UTC).timestamp(),
        "reason": made.reason,
        "root": os.path.relpath(made.root, _common(git)),
        "files": made.files,
        "commits": made.commits,
        "copies": made.copies,
        "repositories": made.repositories,
    }
    message = f"Saved by porch\n\n{json.dumps(facts)}\n"
    parents = [f"-p{commit}" for commit in dict.fromkeys([head, *made.commits]) if commit]
    commit = git("commit-tree", *parents, tree, stdin=message.encode())
    # With an empty old value, git makes the ref only if there is none of that name.
    git("update-ref", made.ref, commit, "")


def _expire(git: Git) -> None:
    now = datetime.now(UTC)
    for old in saves(git):
        if old.expires_at < now:
            shutil.rmtree(old.folder, ignore_errors=True)
            git.attempt("update-ref", "-d", old.ref)

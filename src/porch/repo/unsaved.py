"""Finds the files and commits that exist only in one checkout, or only on one branch."""

import hashlib
import os
import re
import tempfile
from collections.abc import Iterator
from pathlib import Path

from porch.errors import Refused
from porch.repo import git_crypt, node_modules
from porch.repo.git import Git
from porch.repo.salvage import Unsaved

# Tools fill these, and fill them again. So they do any folder that has one of the marks.
_CACHE_NAMES = (
    "node_modules",
    "__pycache__",
    "*.egg-info",
    ".venv",
    ".tox",
    ".nox",
    ".gradle",
    ".porch-build",
    ".next",
    ".hypothesis",
    ".mypy_cache",
    ".pytest_cache",
    ".ruff_cache",
    ".DS_Store",
    "*.porch-tmp",
)
_CACHE_MARKS = ("CACHEDIR.TAG", "pyvenv.cfg")

# Where a checkout's own git directory names commits: stopped operations and the stashes that they
# made, the reflog, and the refs that each worktree has for itself.
_FILES_THAT_NAME_COMMITS = (
    "*HEAD",
    "MERGE_AUTOSTASH",
    "rebase-*/autostash",
    "rebase-*/orig-head",
    "logs/HEAD",
    "refs/**/*",
)
_OBJECT_ID = rb"\b[0-9a-f]{40}(?:[0-9a-f]{24})?\b"


def add_edits(git: Git, unsaved: Unsaved) -> set[str]:
    """Add the checkout's edited and untracked files, and return the paths that git has seen."""
    caches = [f"-x{name}" for name in _CACHE_NAMES]
    # With a fresh index, git compares every file, even those that it was told to overlook.
    with tempfile.TemporaryDirectory(prefix="porch-") as folder:
        fresh = git.with_env(GIT_INDEX_FILE=f"{folder}/index")
        fresh("read-tree", unsaved.head or "--empty")
        tracked = fresh.fields("ls-files", "-z")
        changed = fresh.fields("ls-files", "-z", "-m", "-o", "--exclude-standard", *caches)
    files = {path for path in changed if is_file_in(git.root, path)}
    # A save stores files unfiltered, and these must not be in git in the clear.
    for path in git_crypt.protected(git, files):
        files.remove(path)
        unsaved.copies[path] = git.root / path
    unsaved.files.update(files)
    return {*tracked, *changed}


def add_staged(git: Git, unsaved: Unsaved) -> None:
    """Add each version that was staged, and then edited or deleted."""
    if unsaved.head is None:
        return
    fields = git.fields("diff-index", "--cached", "-z", "--diff-filter=AMT", unsaved.head)
    for description, path in zip(fields[::2], fields[1::2], strict=True):
        _, mode, _, blob, _ = description.split(" ")
        if mode != "160000" and not _holds(git.root / path, blob):
            unsaved.staged[path] = f"{mode} {blob}"


def add_other_files(
    root: Path, git_directory: Path | None, seen: set[str], unsaved: Unsaved
) -> None:
    """Add what git has not `seen`: ignored files, and all of the repositories inside."""
    if root.is_dir():
        for folder in _repositories_in(root):
            _add_repository(root, folder, git_directory, seen, unsaved)
        for file in _files_outside_caches(root):
            path = str(file.relative_to(root))
            if path not in seen:
                unsaved.copies[path] = file
    if git_directory:
        _add_deinitialized_submodules(git_directory, unsaved)


def add_detached_submodule(root: Path, path: str, unsaved: Unsaved) -> None:
    """Add a submodule's repository, if only its HEAD keeps the commit that is checked out."""
    if not (root / path / ".git").exists():
        return
    git_directory = Git(root / path).directory.resolve()
    only_in_head = ("HEAD", "--not", "--branches", "--remotes", "--tags")
    if _reader(git_directory).attempt("rev-list", "--max-count=1", *only_in_head):
        unsaved.repositories[path] = git_directory


def commits_named_in(git_directory: Path) -> set[str]:
    """Return the commits that only a linked worktree's own git directory may keep."""
    found = set()
    for pattern in _FILES_THAT_NAME_COMMITS:
        for file in git_directory.glob(pattern):
            if file.is_file() and file.name != "FETCH_HEAD":
                found.update(re.findall(_OBJECT_ID, file.read_bytes()))
    return {commit.decode() for commit in found}


def past_commits(git: Git, ref: str) -> set[str]:
    """Return the commit that a ref is at, and those in its reflog."""
    tip = git.commit_of(ref)
    if tip is None:
        return set()
    return {tip, *(git.attempt("rev-list", "--walk-reflogs", ref, "--") or "").split()}


def on_no_branch(git: Git, commits: set[str], leaving: list[str]) -> list[str]:
    """Return the newest of these commits that no tag or branch has, but for those `leaving`."""
    if not commits:
        return []
    others = [*(f"--exclude={branch}" for branch in leaving), "--branches"]
    # A forge deletes its copy of a branch too, sooner or later.
    others += [*(f"--exclude=*/{branch}" for branch in leaving), "--remotes", "--tags"]
    options = ("--ignore-missing", "--parents", "--stdin", "--not")
    listing = git("rev-list", *options, *others, stdin="\n".join(sorted(commits)).encode())
    return _newest(listing)


def off_branches_in(git_directory: Path) -> list[str]:
    """Return the newest commits that only a repository's stash, reflog or detached HEAD has."""
    own = ("--all", "--reflog", "--not", "--branches", "--remotes", "--tags")
    return _newest(_reader(git_directory).attempt("rev-list", "--parents", *own) or "")


def _newest(listing: str) -> list[str]:
    """Return the commits of `rev-list --parents` that are no parent of another."""
    rows = [line.split() for line in listing.splitlines()]
    parents = {parent for row in rows for parent in row[1:]}
    return [row[0] for row in rows if row[0] not in parents]


def is_file_in(root: Path, path: str) -> bool:
    """Whether a file or a link is at this path, and not behind a link to somewhere else."""
    file = root / path
    if not (file.is_symlink() or file.is_file()):
        return False
    return file.parent.resolve() == (root.resolve() / path).parent


def _repositories_in(top: Path) -> Iterator[Path]:
    for folder, folders, files in os.walk(top, onerror=_raise):
        if ".git" in (*folders, *files) and Path(folder) != top:
            yield Path(folder)
        if ".git" in folders:
            folders.remove(".git")


def _files_outside_caches(top: Path) -> Iterator[Path]:
    for folder, folders, files in os.walk(top, onerror=_raise):
        folders[:] = [name for name in folders if not is_cache(top, Path(folder, name))]
        for name in files:
            file = Path(folder, name)
            if file.is_file() and not file.is_symlink() and not is_cache(top, file):
                yield file


def _raise(error: OSError) -> None:
    raise error


def is_cache(top: Path, path: Path) -> bool:
    """Whether tools fill this file or folder of the checkout at `top`, and fill it again."""
    if path.name == "node_modules":
        return node_modules.is_installed(top, path)
    if path.name == ".git" or any(path.match(name) for name in _CACHE_NAMES):
        return True
    return path.is_dir() and any((path / mark).is_file() for mark in _CACHE_MARKS)


def _add_repository(
    root: Path, folder: Path, own_directory: Path | None, seen: set[str], unsaved: Unsaved
) -> None:
    """Add a repository's own commits. Its files that are as committed count as `seen`."""
    git_directory = Git(folder).directory.resolve()
    if (git_directory / "commondir").exists():
        raise Refused(
            f"{folder} is a worktree that porch did not make, so {root} is not removed.",
            "Move it with `git worktree move`, or remove it, and try again.",
        )
    path = str(folder.relative_to(root))
    doomed = [place.resolve() for place in (root, own_directory) if place]
    goes_too = any(git_directory.is_relative_to(place) for place in doomed)
    if goes_too and _has_own_commits(git_directory):
        unsaved.repositories[path] = git_directory

    listing = _reader(git_directory).attempt("ls-tree", "-r", "-z", "HEAD") or ""
    for entry in listing.split("\0")[:-1]:
        description, name = entry.split("\t", 1)
        if _holds(folder / name, description.split(" ")[2]):
            seen.add(f"{path}/{name}")


def _add_deinitialized_submodules(git_directory: Path, unsaved: Unsaved) -> None:
    """A submodule's commits stay in the git directory when its folder is emptied or deleted."""
    modules = git_directory / "modules"
    for objects in modules.glob("**/objects"):
        module = objects.parent.resolve()
        is_kept = any(module.is_relative_to(kept) for kept in unsaved.repositories.values())
        if not is_kept and (module / "HEAD").is_file() and _has_own_commits(module):
            unsaved.repositories[f"modules/{objects.parent.relative_to(modules)}"] = module


def _has_own_commits(git_directory: Path) -> bool:
    """Whether a repository has commits or staged files that none of its remotes has."""
    git = _reader(git_directory)
    # Tags that were fetched need not be on any branch.
    own = ("--exclude=refs/tags/*", "--all", "--reflog", "--not", "--remotes")
    if git.attempt("rev-list", "--max-count=1", *own) != "":
        return True
    return git.attempt("diff-index", "--cached", "--quiet", "HEAD") is None


def _reader(git_directory: Path) -> Git:
    """Return a Git for a repository whose settings an agent may have written.

    It is for calls that read no file of the checkout, and so run no filter. It reaches no remote.
    """
    place = str(git_directory)
    return Git(Path("/"), {"GIT_DIR": place, "GIT_WORK_TREE": "/", "GIT_ALLOW_PROTOCOL": "none"})


def _holds(file: Path, blob: str) -> bool:
    """Whether a file has exactly the bytes of the blob with this id."""
    if file.is_symlink() or not file.is_file():
        return False
    algorithm = "sha1" if len(blob) == 40 else "sha256"
    header = hashlib.new(algorithm, f"blob {file.stat().st_size}\0".encode())
    with file.open("rb") as content:
        return hashlib.file_digest(content, lambda: header).hexdigest() == blob

"""A checkout's files as a git tree, uncommitted work included, and the digest of a tree."""

import fnmatch
import hashlib
import os
import re
import shutil
import stat
import tempfile
from collections.abc import Callable, Collection, Iterable
from pathlib import Path

from porch.repo import git_crypt, node_modules, submodule_checkouts
from porch.repo.diffs import parse_name_status
from porch.repo.git import NOT_INTO_SUBMODULES, Git
from porch.repo.operands import nul_separated

# No one means to commit these, even where .gitignore forgets them.
_JUNK = (
    "__pycache__/",
    "*.pyc",
    ".pytest_cache/",
    ".mypy_cache/",
    ".ruff_cache/",
    "*.egg-info/",
    ".venv",
    "node_modules",
    ".DS_Store",
    "*.porch-tmp",
)
_IGNORE_JUNK = [f"-x{pattern}" for pattern in _JUNK]
_JUNK_NAME = "|".join(fnmatch.translate(pattern.rstrip("/")) for pattern in _JUNK)
# A name does not tell whether a `node_modules` below the top is junk, so git lists those.
_IGNORE_SURE_JUNK = [option.replace("node_modules", "/node_modules") for option in _IGNORE_JUNK]
_LIST_UNTRACKED = ("ls-files", "-z", "--others", "--exclude-standard", *_IGNORE_SURE_JUNK)
_LIST_EDITED = ("diff-files", NOT_INTO_SUBMODULES, "-z", "--name-status")
_FOLDER_MODE = "040000"


def untracked(git: Git) -> set[str]:
    """Return the files that are neither tracked nor ignored."""
    return _only_own_files(git, git.fields(*_LIST_UNTRACKED))


def generated_part(path: str) -> str | None:
    """Return the generated folder that a path is in, or the path if it is generated itself."""
    names = path.split("/")
    for count, name in enumerate(names, 1):
        if re.match(_JUNK_NAME, name):
            return "/".join(names[:count])
    return None


def tracked_generated(git: Git) -> dict[str, str]:
    """Return the `generated_part` of each generated file in the index, by path."""
    paths = git.fields("ls-files", "-z", "--cached", "--ignored", *_IGNORE_JUNK)
    generated = {}
    for path in paths:
        part = generated_part(path) or path
        if Path(part).name != "node_modules" or node_modules.has_installed(git.root, part):
            generated[path] = part
    return generated


def _only_own_files(git: Git, paths: list[str]) -> set[str]:
    # A path that ends in a slash is another repository inside this one.
    files = [path for path in paths if not path.endswith("/")]
    return {path for path in files if not node_modules.has_installed(git.root, path)}


def stage(
    git: Git,
    *,
    exclude: Collection[str] = (),
    including: Iterable[str] = (),
    skip: Callable[[str], bool] | None = None,
    is_for_commit: bool = False,
) -> None:
    """Make the index match the files.

    Untracked files in `exclude` are not added. Files in `including` are, even if they are ignored.
    Paths for which `skip` holds stay as the index has them. If it `is_for_commit`, a file that
    git-crypt should encrypt, and cannot, is refused.
    """
    modes = _mode_options(git)
    edited, others = git.fields_of_each((*modes, *_LIST_EDITED), _LIST_UNTRACKED)
    edits = parse_name_status(edited)
    deleted = {edit.path for edit in edits if edit.kind == "D"}

    present = _only_own_files(git, others) - set(exclude)
    present.update(edit.path for edit in edits)
    present.update(path for path in including if (git.root / path).is_file())
    present -= deleted
    present -= set(submodule_checkouts.left_behind(git))

    if skip:
        deleted = {path for path in deleted if not skip(path)}
        present = {path for path in present if not skip(path)}
    if is_for_commit:
        git_crypt.require_keys(git, present)
    # git will not look at a path whose folder has become a link, so deletions are stated outright.
    _update_index(git, deleted, "update-index", "--force-remove")
    _update_index(git, present, *modes, "update-index", "--add", "--remove", "--replace")


def _mode_options(git: Git) -> list[str]:
    """Return the options with which git sees the executable bits that the checks see.

    In the main checkout, `core.fileMode` holds: people turn it off where the bits are all wrong.
    """
    if git.directory == git.common_directory:
        return []
    if not _keeps_executable_bits(git.root):
        return []
    return ["-c", "core.fileMode=true"]


def _keeps_executable_bits(folder: Path) -> bool:
    try:
        with tempfile.TemporaryFile(dir=folder, suffix=".porch-tmp") as file:
            before = os.fstat(file.fileno()).st_mode
            os.fchmod(file.fileno(), before | stat.S_IXUSR)
            return os.fstat(file.fileno()).st_mode != before
    except OSError:
        return False


def _update_index(git: Git, paths: set[str], *command: str) -> None:
    if paths:
        git(*command, "-z", "--stdin", stdin=nul_separated(sorted(paths)))


def snapshot(
    git: Git,
    *,
    exclude: Collection[str] = (),
    including: Iterable[str] = (),
    skip: Callable[[str], bool] | None = None,
    recheck_all: bool = False,
) -> str:
    """Return the id of the tree that `stage` would give. The real index is not touched.

    With `recheck_all`, files that git assumes to be unchanged are looked at too.
    """
    real_index = git.directory / "index"
    with tempfile.TemporaryDirectory(prefix="porch-") as folder:
        index = Path(folder, "index")
        if real_index.exists():
            # The copy keeps the index's time, by which git spots a file edited in the same instant.
            shutil.copy2(real_index, index)
        scratch = git.with_env(GIT_INDEX_FILE=str(index))
        if recheck_all:
            # It fails if it finds an edit.
            scratch.attempt("update-index", "--ignore-submodules", "--unmerged", "--really-refresh")
        stage(scratch, exclude=exclude, including=including, skip=skip)
        return scratch("write-tree")


def listing(git: Git, tree: str, opened: Collection[str]) -> dict[str, str]:
    """Return `MODE TYPE ID` by path: a tree's top level, and all under the folders in `opened`.

    Any other folder is one entry, whose id stands for all that it holds. So a large repository
    takes no longer to list than a small one.
    """
    top_level, nested = git.fields_of_each(
        ("ls-tree", "-z", tree), ("ls-tree", "-z", "-r", tree, "--", *opened)
    )
    entries = _parse_tree(top_level)
    for name in opened:
        if entries.get(name, "").startswith(_FOLDER_MODE):
            del entries[name]
    entries.update(_parse_tree(nested))
    return entries


def _parse_tree(lines: list[str]) -> dict[str, str]:
    entries = {}
    for line in lines:
        description, path = line.split("\t", 1)
        entries[path] = description
    return entries


def listing_digest(entries: dict[str, str], exclude: Callable[[str], bool]) -> str:
    """Return the digest of a `listing`, less the paths for which `exclude` holds."""
    paths = [path for path in sorted(entries) if not exclude(path)]
    return digest(os.fsencode(f"{entries[path]} {path}\0") for path in paths)


def digest(chunks: Iterable[bytes]) -> str:
    """Return `sha256:HEX` for these bytes, the form in which the record keeps every digest."""
    hashed = hashlib.sha256()
    for chunk in chunks:
        hashed.update(chunk)
    return f"sha256:{hashed.hexdigest()}"

"""The copy of the git directory that a sandbox sees in place of the real one.

It has the history and the index, but no remote, no credential and none of porch's private files.
"""

import os
import shutil
from contextlib import suppress
from pathlib import Path

from porch import process
from porch.repo.git import Git, GitError
from porch.sandbox.base import GIT_OBJECTS, Mount

# Copied, since git replaces these files, and a mount would go on showing the old ones.
_COPIED = (
    "HEAD",
    # Loose refs come before packed ones, so that a ref which git packs meanwhile is not missed.
    "refs",
    "packed-refs",
    "reftable",
    "shallow",
    "info",
    "index",
    "sharedindex.*",
    "commondir",
    "gitdir",
    # A builder may be asked to resolve a merge.
    "ORIG_HEAD",
    "MERGE_HEAD",
    "MERGE_MSG",
    "MERGE_MODE",
)
# Any other setting may hold a token, in a URL or a header.
_COPIED_SETTINGS = (
    "core.repositoryformatversion",
    "core.bare",
    "core.worktree",
    "core.filemode",
    "core.ignorecase",
    "core.symlinks",
    "core.precomposeunicode",
    "core.autocrlf",
    "core.eol",
    "core.whitespace",
    "core.sparsecheckout",
    "core.sparsecheckoutcone",
    "core.hookspath",
    "extensions.objectformat",
    "extensions.refstorage",
    "extensions.relativeworktrees",
    "user.name",
    "user.email",
)


def build(common: Path, root: Path, copy: Path) -> list[Mount]:
    """Fill `copy`, which is to be mounted in place of `common` for the checkout `root`.

    Returns the mounts of the object stores that the copy refers to.
    """
    own_directory = Git(root).directory.resolve()
    mounts: list[Mount] = []
    _copy_files(common, copy)
    _write_config(copy, settings(root))
    mounts += _borrow_objects(common, copy, number=len(mounts))

    # A linked worktree keeps its HEAD and its index in a folder of its own.
    if own_directory != common:
        _copy_files(own_directory, copy / own_directory.relative_to(common))

    for submodule in _submodule_directories(own_directory / "modules"):
        submodule_copy = copy / submodule.relative_to(common)
        _copy_files(submodule, submodule_copy)
        _write_config(submodule_copy, settings(root, submodule / "config"))
        mounts += _borrow_objects(submodule, submodule_copy, number=len(mounts))
    return mounts


def settings(root: Path, file: Path | None = None) -> dict[str, str]:
    """The user's git settings in a checkout, or those of one file. The keys are in lower case."""
    argv = ["git", "config", "--list", "-z"]
    if file:
        argv.append(f"--file={file}")
    # Not through `Git`, which would list the settings that porch adds to its own calls.
    listing = process.run(argv, cwd=root)
    if listing.returncode != 0:
        raise GitError(f"git config failed: {listing.stderr.decode(errors='replace').strip()}")

    found = {}
    for entry in os.fsdecode(listing.stdout).split("\0")[:-1]:
        key, separator, value = entry.partition("\n")
        # To git, a key with no value at all is true, and one with an empty value is false.
        if not separator:
            value = "true"
        found[key] = value
    return found


def _write_config(copy: Path, real_settings: dict[str, str]) -> None:
    text = ""
    for name in _COPIED_SETTINGS:
        if name not in real_settings:
            continue
        value = real_settings[name]
        if name == "core.hookspath":
            # `~` is another folder inside. Path.expanduser would also rewrite the rest.
            value = os.path.expanduser(value)  # noqa: PTH111
        escaped = value.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n")
        section, key = name.split(".")
        text += f'[{section}]\n{key} = "{escaped}"\n'
    (copy / "config").write_bytes(os.fsencode(text))


def _borrow_objects(real: Path, copy: Path, *, number: int) -> list[Mount]:
    """Make the real objects an alternate of the copy's, and return the mounts that show them.

    As an alternate they stay read-only, while a hook can add objects to a writable copy.
    """
    store = real / "objects"
    # The store's own path is covered by the copy, so it is mounted elsewhere.
    target = GIT_OBJECTS / str(number)
    (copy / "objects/info").mkdir(parents=True)
    (copy / "objects/info/alternates").write_text(f"{target}\n")

    stores = [store]
    _add_alternates(store, stores)
    return [Mount(target, store), *(Mount(alternate, alternate) for alternate in stores[1:])]


def _add_alternates(store: Path, stores: list[Path]) -> None:
    """Add to `stores` all that `store` borrows objects from, directly or not."""
    listing = store / "info/alternates"
    if not listing.is_file():
        return
    for line in listing.read_text("utf-8").splitlines():
        alternate = Path(os.path.normpath(store / line))
        # Two stores may name each other.
        if alternate.is_dir() and alternate not in stores:
            stores.append(alternate)
            _add_alternates(alternate, stores)


def _submodule_directories(folder: Path) -> list[Path]:
    """The git directories of the submodules under `folder`, nested ones included."""
    if (folder / "HEAD").is_file():
        return [folder, *_submodule_directories(folder / "modules")]
    # A submodule's name may have slashes, and its directory then lies deeper.
    found = []
    for child in folder.glob("*/"):
        found += _submodule_directories(child)
    return found


def _copy_files(real: Path, copy: Path) -> None:
    copy.mkdir(parents=True, exist_ok=True)
    # A lock that another git holds just now would never be released in the copy.
    locks = shutil.ignore_patterns("*.lock")
    for pattern in _COPIED:
        for path in real.glob(pattern):
            if path.is_dir():
                shutil.copytree(path, copy / path.name, ignore=locks, copy_function=_copy_file)
            else:
                _copy_file(path, copy / path.name)


def _copy_file(source: str | Path, target: str | Path) -> None:
    # Another project's ref may be deleted meanwhile.
    with suppress(FileNotFoundError):
        # copy2 keeps the time, by which git spots index entries that may be out of date.
        shutil.copy2(source, target)

"""A stand-in for the git directory: history and the index, with no remote, credential or porch record."""

import os
import shutil
from contextlib import suppress
from pathlib import Path

from porch import process
from porch.repo.git import Git, GitError
from porch.sandbox.base import OBJECTS, Mount

# Copied, as git replaces these files and a mount would go on showing the old ones. Loose refs come before
# packed ones, the order in which git moves them.
_COPIED = (
    *(
        "HEAD",
        "refs",
        "packed-refs",
        "reftable",
        "shallow",
        "info",
        "index",
        "sharedindex.*",
        "commondir",
        "gitdir",
    ),
    *("ORIG_HEAD", "MERGE_HEAD", "MERGE_MSG", "MERGE_MODE"),
)
_SETTINGS = {
    "core": (
        *(
            "repositoryformatversion",
            "bare",
            "worktree",
            "filemode",
            "ignorecase",
            "symlinks",
            "precomposeunicode",
        ),
        *("autocrlf", "eol", "whitespace", "sparsecheckout", "sparsecheckoutcone", "hookspath"),
    ),
    "extensions": ("objectformat", "refstorage", "relativeworktrees"),
    "user": ("name", "email"),
}


def build(common: Path, root: Path, view: Path) -> list[Mount]:
    """Fill `view`, which is to be mounted in the place of `common`. Returns the mounts that it refers to."""
    own = Git(root).directory.resolve()
    mounts: list[Mount] = []
    _repository(common, view, settings(root), mounts)
    if own != common:
        _copy(own, view / own.relative_to(common))
    for module in _modules(own / "modules"):
        _repository(
            module, view / module.relative_to(common), settings(root, module / "config"), mounts
        )
    return mounts


def settings(root: Path, file: Path | None = None) -> dict[str, str]:
    """The user's own settings: without those that porch forces on its calls."""
    listed = process.run(
        ["git", "config", "--list", "-z", *([f"--file={file}"] if file else [])], cwd=root
    )
    if listed.returncode:
        raise GitError(f"git config failed: {listed.stderr.decode(errors='replace').strip()}")
    entries = (entry.partition("\n") for entry in os.fsdecode(listed.stdout).split("\0")[:-1])
    return {key: value if separator else "true" for key, separator, value in entries}


def _repository(real: Path, view: Path, known: dict[str, str], mounts: list[Mount]) -> None:
    _copy(real, view)
    lines = []
    for section, keys in _SETTINGS.items():
        for key in keys:
            if (value := known.get(f"{section}.{key}")) is not None:
                value = os.path.expanduser(value) if key == "hookspath" else value  # noqa: PTH111 - it stays text
                quoted = value.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n")
                lines.append(f'[{section}]\n{key} = "{quoted}"\n')
    (view / "config").write_bytes(os.fsencode("".join(lines)))
    # The objects are borrowed, so that a hook can add its own to a writable view.
    first = len(mounts)
    for store in _stores(real / "objects", []):
        mounts.append(
            Mount(OBJECTS / str(len(mounts)) if store == real / "objects" else store, store)
        )
    (view / "objects/info").mkdir(parents=True)
    (view / "objects/info/alternates").write_text(f"{mounts[first].target}\n")


def _stores(objects: Path, seen: list[Path]) -> list[Path]:
    """An object store, and those that it borrows from."""
    seen.append(objects)
    alternates = objects / "info/alternates"
    for line in alternates.read_text("utf-8").splitlines() if alternates.is_file() else []:
        other = Path(os.path.normpath(objects / line))
        if other.is_dir() and other not in seen:
            _stores(other, seen)
    return seen


def _modules(folder: Path) -> list[Path]:
    """Submodules' git directories. A name may have slashes."""
    if (folder / "HEAD").is_file():
        return [folder, *_modules(folder / "modules")]
    return [module for child in folder.glob("*/") for module in _modules(child)]


def _copy(real: Path, view: Path) -> None:
    view.mkdir(parents=True, exist_ok=True)
    for path in (path for pattern in _COPIED for path in real.glob(pattern)):
        if path.is_dir():
            ignore = shutil.ignore_patterns("*.lock")
            shutil.copytree(path, view / path.name, ignore=ignore, copy_function=_copy_file)
        else:
            _copy_file(path, view / path.name)


def _copy_file(source: str | Path, target: str | Path) -> None:
    """With its time, by which git spots racy index entries. Another project's ref may go meanwhile."""
    with suppress(FileNotFoundError):
        shutil.copy2(source, target)

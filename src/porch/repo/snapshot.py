"""A checkout's content as a git tree, and what a change between two trees amounts to."""

import hashlib
import os
import shutil
import tempfile
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from pathlib import Path

from porch.repo.git import NOT_INTO_SUBMODULES, Git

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
_STABLE_DIFF = ("diff-tree", "-r", "--no-renames", "--no-ext-diff", "--no-textconv")


@dataclass(frozen=True)
class Changed:
    path: str
    kind: str
    """A (added), D (deleted), M (modified) or T (of another type)."""


def digest(chunks: Iterable[bytes]) -> str:
    hashed = hashlib.sha256()
    for chunk in chunks:
        hashed.update(chunk)
    return f"sha256:{hashed.hexdigest()}"


def untracked(git: Git) -> set[str]:
    found = git.fields(
        "ls-files", "-z", "--others", "--exclude-standard", *(f"-x{it}" for it in _JUNK)
    )
    return {path for path in found if not path.endswith("/")}


def stage(
    git: Git,
    *,
    leaving: Collection[str] = (),
    including: Iterable[str] = (),
    but: Callable[[str], bool] | None = None,
) -> None:
    """Make the index match the files. `leaving` names untracked files; `including`, ignored ones.

    Paths for which `but` holds stay as the index has them.
    """
    edited = git.fields("diff-files", NOT_INTO_SUBMODULES, "-z", "--name-status")
    present = {path for path in including if (git.root / path).is_file()} | (
        untracked(git) - set(leaving)
    )
    present |= set(edited[1::2])
    # git will not look at a path whose folder has become a link, so deletions are stated outright.
    gone = {path for kind, path in zip(edited[::2], edited[1::2], strict=True) if kind == "D"}
    for paths, options in (
        (gone, ["--force-remove"]),
        (present - gone, ["--add", "--remove", "--replace"]),
    ):
        if listing := b"".join(
            os.fsencode(path) + b"\0" for path in sorted(paths) if not (but and but(path))
        ):
            git("update-index", *options, "-z", "--stdin", stdin=listing)


def snapshot(
    git: Git,
    *,
    leaving: Collection[str] = (),
    including: Iterable[str] = (),
    but: Callable[[str], bool] | None = None,
) -> str:
    """The tree that `stage` would give. The real index is not touched."""
    with tempfile.TemporaryDirectory(prefix="porch-") as folder:
        index = Path(folder, "index")
        if (git.directory / "index").exists():
            shutil.copy2(
                git.directory / "index", index
            )  # With its time, by which git spots racy entries.
        scratch = git.with_env(GIT_INDEX_FILE=str(index))
        stage(scratch, leaving=leaving, including=including, but=but)
        return scratch("write-tree")


def listing(git: Git, tree: str, opened: Collection[str]) -> dict[str, str]:
    """Mode and object by path: the top level, with the folders in `opened` listed to the bottom."""
    entries = git.fields("ls-tree", "-z", tree) + git.fields(
        "ls-tree", "-z", "-r", tree, "--", *opened
    )
    pairs = (entry.split("\t", 1) for entry in entries)
    return {
        path: what for what, path in pairs if not (path in opened and what.startswith("040000"))
    }


def listing_digest(entries: dict[str, str], leaving: Callable[[str], bool]) -> str:
    return digest(
        os.fsencode(f"{entries[path]} {path}\0") for path in sorted(entries) if not leaving(path)
    )


def changes(git: Git, old: str, new: str) -> list[Changed]:
    fields = git.fields(*_STABLE_DIFF, "-z", "--name-status", old, new)
    return [Changed(path, kind) for kind, path in zip(fields[::2], fields[1::2], strict=True)]


def excluding(paths: Iterable[str]) -> list[str]:
    return ["--", *(f":(top,literal,exclude){path}" for path in paths)]


def change_digest(git: Git, old: str, new: str, leaving: Iterable[str]) -> str:
    """Identifies a diff whatever its line numbers and line ends.

    One line of context pins each hunk to its place. A clean rebase cannot alter that line, since git
    treats changes to adjacent lines as a conflict.
    """
    options = (
        "-p",
        "-U1",
        "--text",
        "--ignore-cr-at-eol",
        "--diff-algorithm=myers",
        "--indent-heuristic",
    )
    with tempfile.NamedTemporaryFile(prefix="porch-") as patch:
        git(*_STABLE_DIFF, *options, f"--output={patch.name}", old, new, *excluding(leaving))
        lines = (line for line in patch if not line.startswith((b"@@", b"index ")))
        return digest(line.removesuffix(b"\n").removesuffix(b"\r") + b"\n" for line in lines)


def fork_point(git: Git, tip: str, bases: list[str], record: str | None) -> str | None:
    """Where the work at `tip` left the base.

    Once the work is merged, the merge base is the work itself. The project's `record` gives that
    away, and the base is then taken as it was just before the record arrived.
    """
    fork = git.attempt("merge-base", tip, *bases) if bases else None
    if not fork or not record or not git.has(fork, record):
        return fork
    for base in bases:
        if arrivals := git(
            "rev-list", "--first-parent", base, "--", f":(top,literal){record}"
        ).split():
            return git.attempt("merge-base", tip, f"{arrivals[-1]}^1") or arrivals[-1]
    return fork

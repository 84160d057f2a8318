"""The tracked files that a sparse checkout leaves out."""

from pathlib import Path

from porch.repo.git import Git
from porch.repo.layout import git_directory_of
from porch.repo.operands import literal


def may_be_sparse(root: Path) -> bool:
    """Say, without running git, whether a checkout has ever been made sparse."""
    git_directory = git_directory_of(root)
    return git_directory is not None and (git_directory / "info/sparse-checkout").exists()


def left_out(root: Path, *paths: str) -> list[str]:
    """Return the files at or under these paths that the checkout tracks, and leaves out."""
    if not may_be_sparse(root):
        return []
    files = []
    for entry in Git(root).fields("ls-files", "-z", "-t", "--", *map(literal, paths)):
        tag, _, path = entry.partition(" ")
        if tag == "S" and not (root / path).exists():
            files.append(path)
    return files


def read_left_out(root: Path, path: str) -> bytes | None:
    """Return the content of a file that the checkout leaves out, or None for any other."""
    if (root / path).exists() or not left_out(root, path):
        return None
    # To git, the index is the tree with no name.
    return Git(root).blob("", path)

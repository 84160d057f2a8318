"""porch's own commits of its records. They run no hook and take in nothing else."""

import tempfile
from collections.abc import Mapping, Sequence

from porch.repo.git import Git, literal


def commit_paths(git: Git, paths: Sequence[str], message: str) -> bool:
    """Commit these paths alone, if they differ. Whatever else is staged stays staged."""
    if git.merging():
        return False
    with git.changing() as git:
        listing = "".join(f"{path}\0" for path in paths).encode()
        git("update-index", "--add", "--remove", "-z", "--stdin", stdin=listing)
        differing = git.fields(
            "diff-index", "--cached", "-z", "--name-only", "HEAD", "--", *map(literal, paths)
        )
        if differing:
            git(
                "commit",
                "-q",
                "--only",
                "-F",
                "-",
                "--",
                *map(literal, differing),
                stdin=message.encode(),
            )
        return bool(differing)


def commit_onto(git: Git, parent: str, files: Mapping[str, bytes], message: str) -> str:
    """A commit that adds files to `parent`, made without a checkout."""
    with tempfile.TemporaryDirectory(prefix="porch-") as folder:
        scratch = git.with_env(GIT_INDEX_FILE=f"{folder}/index")
        scratch("read-tree", parent)
        for path, data in files.items():
            blob = git("hash-object", "-w", "--stdin", stdin=data)
            scratch("update-index", "--add", "--cacheinfo", "100644", blob, path)
        return commit_tree(git, scratch("write-tree"), [parent], message)


def commit_tree(git: Git, tree: str, parents: Sequence[str], message: str) -> str:
    sign = ["-S"] if git.attempt("config", "--bool", "commit.gpgSign") == "true" else []
    return git(
        "commit-tree", *sign, *(f"-p{parent}" for parent in parents), tree, stdin=message.encode()
    )

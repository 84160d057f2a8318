"""Lists the files that porch has copied into a worktree, and that are no part of its change.

`info/exclude` cannot hide them, since it would hide the user's originals in the main checkout too.
"""

import json
from collections.abc import Iterable

from porch.files import write_atomic
from porch.repo.discard import Files, discard
from porch.repo.git import Git
from porch.repo.settings import read_if_any

# It lies in the worktree's own git directory, so it is removed with the worktree.
_FILE = "porch-provided.json"


def read(git: Git) -> set[str]:
    return set(json.loads(read_if_any(git.directory / _FILE) or b"[]"))


def write(git: Git, paths: Iterable[str]) -> None:
    write_atomic(git.directory / _FILE, json.dumps(sorted(paths)))


def make_way(git: Git, commit: str, project: str) -> None:
    """Save and remove the copies that would stop a merge, since `commit` has these files too."""
    provided = read(git)
    committed = {path for path in provided if git.has(commit, path)}
    if not committed:
        return
    # One that an agent has committed is the branch's own, which git can merge.
    in_the_way = sorted(path for path in committed if not git.has("HEAD", path))
    reason = "a merge brought hook files of which the worktree had copies"
    discard(git, project, reason, Files(dict.fromkeys(in_the_way)))
    write(git, provided.difference(in_the_way))

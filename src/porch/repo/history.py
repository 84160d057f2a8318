"""Reads commits as objects, for pull requests and audits."""

from dataclasses import dataclass
from pathlib import Path

import git


@dataclass(frozen=True)
class Commit:
    id: str
    subject: str
    tree: str


def commits(root: Path, revisions: str, *paths: str, merges: bool = False) -> list[Commit]:
    """Oldest first."""
    with git.Repo(root) as repo:
        repo.git.update_environment(GIT_DIR=str(repo.git_dir), GIT_WORK_TREE=str(root))
        found = repo.iter_commits(revisions, list(paths), reverse=True, no_merges=not merges)
        return [Commit(it.hexsha, str(it.summary), it.tree.hexsha) for it in found]

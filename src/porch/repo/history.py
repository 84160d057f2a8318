"""Lists commits, for pull requests and audits."""

from dataclasses import dataclass
from pathlib import Path

import git


@dataclass(frozen=True)
class Commit:
    id: str
    tree: str
    subject: str


def commits(root: Path, revisions: str, *, merges: bool = False) -> list[Commit]:
    """Oldest first."""
    with git.Repo(root) as repo:
        repo.git.update_environment(GIT_DIR=str(repo.git_dir), GIT_WORK_TREE=str(root))
        # GitPython's commit objects know only SHA-1.
        form = ("--no-commit-header", "--encoding=UTF-8", "--format=%H %T %s")
        listed = repo.git.rev_list(
            *form, revisions, "--", reverse=True, no_merges=not merges, stdout_as_string=False
        )
    rows = (line.split(" ", 2) for line in listed.decode(errors="replace").split("\n") if line)
    return [Commit(*row) for row in rows]

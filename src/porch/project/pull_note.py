"""What this clone knows of the pull request's branch, where the record is kept aside.

Without the note, porch tells its own commits there by their content.
"""

import json
from pathlib import Path
from typing import NamedTuple

from porch.files import write_atomic
from porch.project.project import Project
from porch.repo.settings import read_if_any


class PullNote(NamedTuple):
    tip: str | None = None
    """The last commit of the branch that porch made or took in."""
    work: str | None = None
    """The commit of the project's own branch that it was made from."""
    replaced: str | None = None
    """The tip before the branch was last made anew. A push may replace that."""

    def write(self, project: Project) -> None:
        write_atomic(_file(project), json.dumps(self._asdict()))


def read_note(project: Project) -> PullNote:
    return PullNote(**json.loads(read_if_any(_file(project)) or b"{}"))


def _file(project: Project) -> Path:
    return project.private.folder / "pull-branch.json"

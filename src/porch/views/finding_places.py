"""Where the lines that a review's findings name are now, after the edits that followed it."""

import re
from typing import NamedTuple

from porch.project.content import ProjectState
from porch.project.project import Project
from porch.repo import diffs
from porch.repo.operands import literal
from porch.status.reviews import Finding, Round
from porch.views.differences import tree_shown

_HUNK = re.compile(r"(?m)^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@")


class Place(NamedTuple):
    path: str
    line: int | None
    """None if the finding names no line, or if the reviewed version is no longer here."""
    is_rewritten: bool = False
    """Whether the line itself has been changed or removed. `line` is then where that was."""


def places(project: Project, state: ProjectState, review: Round) -> dict[str, Place]:
    """Return the place of each finding that names a file or a document's line, by its id."""
    files = state.content
    phase = state.protocol.phase(review.phase)
    reviewed: str | None = files.snapshot
    if review.findings and review.digest != state.judged_digest(phase):
        reviewed = tree_shown(project, review.digest)
    document = files.paths.get(phase.id, "")
    renames = {}
    if reviewed and reviewed != files.snapshot:
        renames = _renames(state, reviewed)
    found = {}
    for finding in review.findings:
        path = _path_of(finding, document, state.protocol.judges_document(phase))
        if path and reviewed:
            found[finding.id] = _follow(
                state, reviewed, path, renames.get(path, path), finding.line
            )
        elif path:
            found[finding.id] = Place(path, None)
    return found


def _path_of(finding: Finding, document: str, judges_document: bool) -> str | None:
    """A reviewer of one document may give only its name, or no file at all."""
    path = (finding.file or "").removeprefix("./")
    if judges_document and (not path or f"/{document}".endswith(f"/{path}")):
        return document
    return path or None


def _follow(
    state: ProjectState, reviewed: str, path: str, new_path: str, line: int | None
) -> Place:
    files = state.content
    if reviewed == files.snapshot or line is None:
        return Place(new_path, line)
    both = [literal(path), literal(new_path)]
    patch = diffs.readable(files.git, reviewed, files.snapshot, ["-p", "-U0"], both)
    shift = 0
    for hunk in _HUNK.finditer(patch):
        old_start, removed = int(hunk[1]), int(hunk[2] or 1)
        new_start, added = int(hunk[3]), int(hunk[4] or 1)
        # Of lines that are only added, git gives the line after which they come.
        if line < old_start or (not removed and line == old_start):
            break
        if line < old_start + removed:
            within = min(line - old_start, max(added - 1, 0))
            return Place(new_path, max(new_start + within, 1), is_rewritten=True)
        shift += added - removed
    return Place(new_path, line + shift)


def _renames(state: ProjectState, reviewed: str) -> dict[str, str]:
    files = state.content
    options = ["--name-status", "-z", "--diff-filter=R"]
    fields = diffs.readable(files.git, reviewed, files.snapshot, options, []).split("\0")
    return dict(zip(fields[1::3], fields[2::3], strict=True))

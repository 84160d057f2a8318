"""With `porch.record: aside`: which files stay out of the pull request, and what is left."""

from porch.evidence.digests import ContentDigests
from porch.repo import diffs
from porch.repo.commits import tree_with
from porch.status.names import is_record

WORK_BRANCH_SUFFIX = "-porch"
"""Tells the branch on which a project works from that of its pull request."""


def is_kept_aside(content: ContentDigests, path: str) -> bool:
    """Say whether this is a record or a phase's document. Knowledge files are content."""
    if path.startswith("codev/resources/"):
        return False
    return is_record(path) or content.is_document(path)


def delivered_tree(content: ContentDigests, fork: str, work: str) -> str:
    """Return the tree of `work`, with all that is kept aside as the commit `fork` has it."""
    put_back = {}
    for entry in diffs.entries(content.git, fork, work):
        if is_kept_aside(content, entry.path):
            put_back[entry.path] = f"{entry.old_mode} {entry.old_id}"
    return tree_with(content.git, work, put_back)

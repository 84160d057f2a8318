"""With `porch.record: aside`: which files stay out of the pull request, and what is left."""

from porch.evidence.digests import ContentDigests
from porch.evidence.documents import is_in_document_folder
from porch.repo import diffs
from porch.repo.commits import tree_with
from porch.repo.diffs import Entry
from porch.status.names import is_record

WORK_BRANCH_SUFFIX = "-porch"
"""Tells the branch on which a project works from that of its pull request."""


def is_kept_aside(content: ContentDigests, path: str) -> bool:
    """Say whether this is a record, or a document of this project's. Any other file is content."""
    if is_record(path):
        return True
    if path in content.paths.values():
        return not path.startswith("codev/resources/")
    # A protocol that the project has left may have asked for it.
    name = path.rpartition("/")[2].removesuffix(".md")
    return is_in_document_folder(path) and name == content.directory.rpartition("/")[2]


def own_files(content: ContentDigests, thread: str) -> list[Entry]:
    """Return the project's record and documents, as far as its change has written them."""
    entries = []
    for entry in content.entries:
        is_own_record = entry.path.startswith(f"{content.directory}/") or entry.path == thread
        if entry.kind == "D" or (is_record(entry.path) and not is_own_record):
            continue
        if is_kept_aside(content, entry.path):
            entries.append(entry)
    return entries


def delivered_tree(content: ContentDigests, fork: str, work: str) -> str:
    """Return the tree of `work`, with all that is kept aside as the commit `fork` has it."""
    put_back = {}
    for entry in diffs.entries(content.git, fork, work):
        if is_kept_aside(content, entry.path):
            put_back[entry.path] = f"{entry.old_mode} {entry.old_id}"
    return tree_with(content.git, work, put_back)

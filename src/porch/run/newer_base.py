"""Brings a newer base into a project whose work is not finished."""

from porch.errors import Refused
from porch.project.commits import commit_record, merge_message, signed_commit
from porch.project.project import Project
from porch.repo import branches
from porch.repo.forward import fast_forward


def take_in(project: Project, tip: str) -> None:
    """Merge this commit of the base. Uncommitted work stays, and raises if it is in the way."""
    location = project.location
    if location.git.contains("HEAD", tip):
        return
    commit_record(project)
    tree = branches.merged_tree(location.git, "HEAD", tip)
    if tree is None:
        raise Refused(
            f"{location.branch} conflicts with {location.base}.",
            f"Merge {location.base} in {location.root}, then `porch run {project.id}`.",
        )
    merge = signed_commit(project, tree, ["HEAD", tip], merge_message(project, str(location.base)))
    with location.git.locked() as git:
        fast_forward(git, merge)

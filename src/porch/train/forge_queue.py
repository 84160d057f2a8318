"""Hands a member to the forge's own merge queue, which tests it with those ahead of it."""

from dataclasses import replace

from porch.delivery import base_branch, merging
from porch.delivery.merge_queue import DroppedFromQueue
from porch.files import write_atomic
from porch.repo.settings import read_if_any
from porch.train.members import Member


def enqueue(member: Member) -> None:
    """Add the member to the queue, unless the queue has already dropped this very commit.

    That would only fail again. It is then left to be merged alone, which tests it here with the
    base, and so has a failure to show to its builder.
    """
    project = member.project
    pull = member.pull
    note = project.private.folder / "enqueued"
    if read_if_any(note) != pull.head.encode():
        merging.enqueue(project, member.state, replace(pull, tested_with=member.state.content.fork))
        write_atomic(note, pull.head)
    elif base_branch.has_base(project):
        note.unlink()  # A person who asks again has seen this.
        message = f"Project {project.id} is not merged: the merge queue has dropped #{pull.number}."
        raise DroppedFromQueue(message, f"See why at {pull.url}.")

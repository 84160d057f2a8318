"""Keeps copies of a task's files where the agents can read them, and git cannot commit them.

They are private files, so they stay on this machine.
"""

import os
import shutil
from collections.abc import Sequence
from pathlib import Path

from pydantic import BaseModel, ConfigDict

from porch.errors import first_few
from porch.files import write_atomic
from porch.project.project import Project
from porch.project.task import Task, text_digest
from porch.project.task_files import Survey
from porch.repo.snapshot import digest

# A file is first written under a longer name, which must fit too.
_MAX_NAME_BYTES = 200
_FROM_AN_ISSUE = "it is not committed, and an issue cannot ask for a file of this machine"
_FROM_ELSEWHERE = "it is not committed, and porch has no copy on this machine"


class Listing(BaseModel):
    """What became of the things that a task names. Each key is a name as the task has it."""

    model_config = ConfigDict(defer_build=True)

    task_digest: str
    in_checkout: dict[str, str] = {}
    copies: dict[str, str] = {}
    """The path of each in `folder`. It begins with a digest of the content."""
    left_out: dict[str, str] = {}


def folder(project: Project) -> Path:
    return project.private.folder / "task-files/copies"


def survey(project: Project, task: Task, folders: Sequence[Path]) -> Survey:
    """Read the files that a person's own task names. An issue is a stranger's text."""
    if task.issue:
        return Survey(project, task.text, [], _FROM_AN_ISSUE)
    return Survey(project, task.text, folders, refusal=None)


def keep(project: Project, task: Task, found: Survey) -> None:
    """Replace the copies, and tell the person what the agents get and what they do not."""
    listing = _listing(task.text, found)
    _listing_file(project).unlink(missing_ok=True)
    shutil.rmtree(folder(project), ignore_errors=True)
    for file in found.to_copy:
        mode = 0o500 if file.is_executable else 0o400
        write_atomic(folder(project) / listing.copies[file.name], file.data, mode)
    write_atomic(_listing_file(project), listing.model_dump_json())

    if listing.copies:
        names = ", ".join(listing.copies)
        project.say("step", f"The agents get a copy, which is not committed, of: {names}")
    names_by_reason: dict[str, list[str]] = {}
    for name, reason in listing.left_out.items():
        names_by_reason.setdefault(reason, []).append(name)
    for reason, names_left_out in names_by_reason.items():
        project.say("warning", f"The agents do not get {first_few(names_left_out)}: {reason}.")


def kept(project: Project, text: str) -> Listing | None:
    """Return the listing that was made for this task on this machine, if one was."""
    path = _listing_file(project)
    if not path.exists():
        return None
    listing = Listing.model_validate_json(path.read_bytes())
    if listing.task_digest != text_digest(text):
        return None
    return listing


def for_agents(project: Project, text: str) -> Listing:
    """Return what agents are told. In another clone, they have only what is committed."""
    listing = kept(project, text)
    if listing:
        return listing
    return _listing(text, Survey(project, text, [], _FROM_ELSEWHERE))


def has_new_files(project: Project, task: Task, found: Survey) -> bool:
    """Whether the same words now name a file, or a version of one, that the agents have not had."""
    listing = kept(project, task.text)
    if listing is None:
        return False
    wanted = _listing(task.text, found)
    return not set(wanted.copies.values()) <= set(listing.copies.values())


def warn_that_workers_lack_them(project: Project) -> None:
    listing = kept(project, project.record.task())
    if listing and listing.copies:
        project.say(
            "warning",
            f"Workers in other clones do not get {first_few(list(listing.copies))}. "
            f"Commit what they need, or use `porch run {project.id} --temporal off`.",
        )


def _listing(text: str, found: Survey) -> Listing:
    copies = {}
    for file in found.to_copy:
        version = digest([file.data])[-12:]
        name = os.fsencode(file.source.name)[-_MAX_NAME_BYTES:].decode(errors="ignore")
        copies[file.name] = f"{version}/{name}"
    return Listing(
        task_digest=text_digest(text),
        in_checkout=found.in_checkout,
        copies=copies,
        left_out=found.left_out,
    )


def _listing_file(project: Project) -> Path:
    return project.private.folder / "task-files/listing.json"

"""The inbox's form for a new task."""

import re
from typing import NamedTuple, Self

from werkzeug.datastructures import MultiDict

from porch.actions import add
from porch.actions.caller import Caller
from porch.errors import PorchError
from porch.project.workspace import Workspace
from porch.run.options import DEFAULT_PROTOCOL, RunOptions
from porch.views.wording import heading
from porch.web import commands
from porch.web.activity import Link, Outcome

_ISSUES = r"#?[0-9]+([\s,]+#?[0-9]+)*"


class NewTask(NamedTuple):
    text: str = ""
    """A task, or the numbers of issues."""
    protocol: str = DEFAULT_PROTOCOL
    harness: str = ""
    after: str = ""

    @classmethod
    def from_form(cls, form: MultiDict[str, str]) -> Self:
        return cls(*(form.get(name, "") for name in cls._fields))


def queue(caller: Caller, workspace: Workspace, task: NewTask, *, launch: bool) -> Outcome:
    text = task.text.strip().replace("\r\n", "\n")
    if not text:
        raise PorchError("The task is empty.", "Say what to do, or give an issue's number.")
    options = RunOptions(task.protocol or None, text, harness=task.harness.strip() or None)
    targets: list[str | None] = [None]
    if re.fullmatch(_ISSUES, text):
        targets = [*re.findall("[0-9]+", text)]
        options = options._replace(task=None)
    after = task.after.replace(",", " ").split()

    added = add.add(caller, workspace, targets, options, after)
    links = [_launch_or_describe(caller, workspace, one, launch) for one in added]
    if all(link.tone == "good" for link in links):
        return Outcome("good", "Added.", projects=links)
    return Outcome("warning", "Not all went as you asked.", projects=links)


def _launch_or_describe(
    caller: Caller, workspace: Workspace, added: add.Added, launch: bool
) -> Link:
    standing = added.standing
    name = heading(standing.status)
    if added.outcome == "already started":
        return Link(standing.id, f"{name} exists, and is {standing.state}.", "warning")
    if not launch or standing.hold:
        return Link(standing.id, f"{name} is queued {standing.reason or ''}".rstrip() + ".")
    try:
        commands.go_on(caller, workspace, [standing.id])
    except PorchError as error:
        return Link(standing.id, f"{name} is queued, and did not start. {error}", "bad")
    return Link(standing.id, f"{name} has started.")

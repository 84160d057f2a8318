"""Who asks for an action, through which channel, and what each kind of caller may do.

| Caller | May |
|---|---|
| A person | Do everything |
| An architect | Do the same for a person. The record says that its approvals were relayed. |
| An agent: a builder, a reviewer, or a check or hook that one may have written | Run the checks |
"""

import os
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Concatenate, Literal, NamedTuple, ParamSpec, TypeVar

from porch import process
from porch.architect.names import is_name
from porch.errors import Refused
from porch.project.workspace import Workspace
from porch.repo.identity import has_trusted_identity
from porch.repo.trusted_identity import TrustedIdentity
from porch.status.store import read_guard, report_incident

Role = Literal["person", "architect", "agent"]
Channel = Literal["terminal", "flag", "script", "web", "demo, with no person"]
"""`flag` is a command line that states a person's approval; `script`, one with no terminal."""

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


class Caller(NamedTuple):
    role: Role
    channel: Channel
    name: str = ""
    """An architect's name."""
    private: Path | None = None
    """The private folder of the project for which porch started this agent."""

    @property
    def recorded_channel(self) -> str:
        if self.role == "architect":
            return f"relayed by architect {self.name}".strip()
        return self.channel


def identify(workspace: Workspace | None, channel: Channel) -> Caller:
    """Work out who started this process."""
    if workspace:
        # An agent can clear its environment, but not that of its ancestors.
        for registry in workspace.repo.private.glob("projects/*/running"):
            marks = {path.name for path in registry.iterdir()}
            if marks and process.descends_from(marks):
                return Caller("agent", channel, private=registry.parent)
    role = os.environ.get("PORCH_ROLE")
    if not role:
        return Caller("person", channel)
    if role == "architect":
        return Caller("architect", channel, os.environ.get("PORCH_ARCHITECT_NAME", ""))
    id = os.environ.get("PORCH_PROJECT_ID")
    if workspace and id:
        return Caller("agent", channel, private=workspace.private(id).folder)
    return Caller("agent", channel)


def refuse_agents(caller: Caller, command: str) -> None:
    if caller.role != "agent":
        return
    if caller.private and read_guard(caller.private):
        report_incident(caller.private, f"an agent ran `porch {command}` and was refused")
    raise Refused(
        f"`porch {command}` is not for a builder, a reviewer or a check.",
        "Finish your work and end your turn; porch and a person do the rest.",
    )


def authorize(caller: Caller, workspace: Workspace, command: str) -> None:
    """Raise unless this caller may change projects here, and porch can commit for them."""
    refuse_agents(caller, command)
    if caller.role == "architect" and is_name(caller.name):
        workspace.architect = caller.name
    workspace.repo.require_commits()
    identity = workspace.repo.identity()
    if not has_trusted_identity(workspace.repo.git):
        notes = TrustedIdentity(workspace.repo.common).file
        workspace.warn(
            "git's user name or address was changed while an agent or a check ran, so porch "
            f"goes on recording you as {identity}. Put git's settings right; or, if the change "
            f"is yours, delete {notes}."
        )


def action(
    command: str,
) -> Callable[
    [Callable[Concatenate[Caller, Arguments], Result]],
    Callable[Concatenate[Caller, Arguments], Result],
]:
    """Make a function an action that agents are refused. `command` names it in the refusal."""

    def decorate(
        function: Callable[Concatenate[Caller, Arguments], Result],
    ) -> Callable[Concatenate[Caller, Arguments], Result]:
        @wraps(function)
        def checked(caller: Caller, /, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
            refuse_agents(caller, command)
            return function(caller, *args, **kwargs)

        return checked

    return decorate


def project_action(
    command: str,
) -> Callable[
    [Callable[Concatenate[Caller, Workspace, Arguments], Result]],
    Callable[Concatenate[Caller, Workspace, Arguments], Result],
]:
    """Like `action`, for one that may commit to a project's record."""

    def decorate(
        function: Callable[Concatenate[Caller, Workspace, Arguments], Result],
    ) -> Callable[Concatenate[Caller, Workspace, Arguments], Result]:
        @wraps(function)
        def checked(
            caller: Caller,
            workspace: Workspace,
            /,
            *args: Arguments.args,
            **kwargs: Arguments.kwargs,
        ) -> Result:
            authorize(caller, workspace, command)
            return function(caller, workspace, *args, **kwargs)

        return checked

    return decorate

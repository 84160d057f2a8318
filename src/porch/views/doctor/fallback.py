"""Whether the harnesses of `porch.fallback` could take over, and which are at a usage limit."""

import os
import re
import sys
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path

from porch.agents import limits
from porch.errors import NotInstalled, PorchError
from porch.harness import registry
from porch.harness.base import Agent
from porch.project.workspace import Workspace
from porch.status.times import timestamp
from porch.views.doctor.findings import Diagnosis

_HOLDS_A_LOGIN = r"(KEY|TOKEN)$"


def fallbacks(workspace: Workspace) -> Iterator[Diagnosis]:
    usable = []
    for name in workspace.config.porch.fallback:
        try:
            agent = registry.stand_in(name, workspace.config)
            registry.require(agent, workspace.repo.main)
        except NotInstalled as error:
            hint = "It is passed over until it is installed."
            yield Diagnosis("fallback", "warning", error.message, hint)
            continue
        except PorchError as error:
            yield Diagnosis("fallback", "error", f"porch.fallback: {error.message}", error.hint)
            continue
        usable.append(name)
        if not _may_be_logged_in(workspace, agent):
            text = f"porch finds no login or key for {name}; without one it is passed over"
            yield Diagnosis("fallback", "warning", text, agent.harness.login_remedy)
    if usable:
        yield Diagnosis("fallback", "ok", ", then ".join(usable))


def noted_limits(workspace: Workspace) -> Iterator[Diagnosis]:
    for name in dict.fromkeys([*registry.known(), *workspace.config.harness]):
        limit = limits.current(workspace, name)
        if limit:
            text = f"{limit.reason}, until {timestamp(limit.until)}"
            hint = f"If it has ended early, delete {limits.folder(workspace)}."
            yield Diagnosis("usage limit", "warning", text, hint)


def _may_be_logged_in(workspace: Workspace, agent: Agent) -> bool:
    """Only a launch can prove a login, so this looks for the signs of one."""
    footprint = agent.harness.capabilities.footprint
    if footprint is None:
        return True
    if sys.platform == "darwin" and not workspace.sandbox:
        return True  # It may be in the Keychain.

    for name in os.environ:
        if name in footprint.switched_variables:
            return True
        is_its_own = any(fnmatchcase(name, glob) for glob in footprint.variables)
        if is_its_own and re.search(_HOLDS_A_LOGIN, name):
            return True

    files = []
    for login in map(Path, footprint.logins):
        files.append(Path.home() / login)
        if login.is_relative_to(footprint.config):
            files.append(footprint.users_config() / login.relative_to(footprint.config))
        if workspace.sandbox:
            files.append(workspace.sandbox.home(agent) / login)
    return any(file.is_file() for file in files)

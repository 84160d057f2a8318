"""Writing a new protocol, and changing the one that a project follows."""

from pathlib import Path

from porch.actions.caller import Caller, action, project_action
from porch.errors import Refused
from porch.project import guard, hosts, protocol_change
from porch.project.standing import Standing
from porch.project.workspace import Workspace
from porch.protocol.model import Protocol
from porch.validation import validate

_FROM_NOTHING = """\
name: {name}
description: Plan, then build.

phases:
  - id: plan
    document: codev/plans/{{{{artifact_name}}}}.md
    instructions: |
      Read the code, and write a short plan to {{{{document}}}}. Change nothing else.
    gate: plan-approval

  - id: implement
    instructions: |
      Carry out the plan, with tests.
    checks:
      real_change:
      build:
      tests:
      pr_exists:
    gate: pr
"""
_EXTENDING = """\
name: {name}
extends: {parent}

# Phases merge with those of {parent} by id, so list only what differs:
# phases:
#   - id: {phase}
#     checks:
#       lint: make lint
"""


@action("protocol new")
def create_protocol(caller: Caller, workspace: Workspace, name: str, parent: str | None) -> Path:
    """Write a protocol to start from, and return its file."""
    validate(Protocol, {"name": name, "phases": [{"id": "a"}]}, "the name")
    folder = workspace.repo.main / ".codev/protocols" / name
    if any(folder.glob("protocol.*")):
        raise Refused(f"{folder} already has a protocol.", "Edit it, or choose another name.")
    if parent:
        phase = _phase_that_tests(workspace.library.load(parent))
        text = _EXTENDING.format(name=name, parent=parent, phase=phase)
    else:
        text = _FROM_NOTHING.format(name=name)
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / "protocol.yaml"
    path.write_text(text, "utf-8")
    return path


@project_action("protocol refresh")
def refresh_protocol(caller: Caller, workspace: Workspace, id: str) -> Standing:
    """Move a running project onto its protocol's current definition."""
    project = hosts.open_project(workspace, id)
    guard.wait_until_idle(project)
    protocol_change.refresh_protocol(project)
    return Standing(project)


@project_action("run")
def accept_offer(caller: Caller, workspace: Workspace, id: str) -> Standing:
    """Move a project to the protocol that its builder has asked for, keeping the work."""
    project = hosts.open_project(workspace, id)
    guard.wait_until_idle(project)
    offer = project.record.load().offer
    if offer is None:
        raise Refused(f"The builder of project {project.id} has asked for no other protocol.")
    protocol_change.move_to_protocol(project, offer)
    return Standing(project)


def _phase_that_tests(protocol: Protocol) -> str:
    for phase in protocol.phases:
        if any(check.kind(name).detects == "tests" for name, check in phase.checks.items()):
            return phase.id
    return protocol.phases[0].id

"""The checks that a protocol and the settings ask for, and those that would never run."""

from collections.abc import Iterator
from contextlib import suppress

from porch import globs
from porch.checks.commands import CheckCommands
from porch.errors import PorchError
from porch.project.project import Project
from porch.project.workspace import Workspace
from porch.protocol.model import Check, Protocol
from porch.protocol.settings import configured, unused_checks


def check_commands(project: Project) -> CheckCommands:
    """Detect the commands anew, since the main checkout moves on during a run."""
    workspace = project.workspace
    root = workspace.repo.main
    if project.location.is_checked_out:
        root = project.location.root
    return CheckCommands(workspace.repo.main, root, workspace.config)


def warn_of_idle_checks(workspace: Workspace, protocol: Protocol) -> None:
    """Point out settings that make a check run never, though they seem to ask for it."""
    for name in unused_checks(protocol, workspace.config):
        workspace.warn(
            f"porch.checks.{name} is not a check of {protocol.name}. "
            "To add it, give it a `phase` and a `command`."
        )
    for text in unknown_phases(workspace, protocol):
        workspace.warn(f"{text[0].upper()}{text[1:]}.")
    limited = {
        name: check.paths for name, check in active_checks(workspace, protocol) if check.paths
    }
    if not limited:
        return
    tracked = workspace.repo.git.fields("ls-files", "-z")
    for name, patterns in limited.items():
        for pattern in globs.unmatched(patterns, tracked):
            text = unmatched_pattern(name, pattern)
            workspace.warn(f"{text[0].upper()}{text[1:]}.")


def unknown_phases(workspace: Workspace, protocol: Protocol) -> Iterator[str]:
    """Name each check's `phase` that is neither this protocol's nor any other's."""
    checks = workspace.config.porch.checks
    unknown = {phase for setting in checks.values() for phase in setting.phase}
    unknown -= set(protocol.ids)
    if not unknown:
        return
    for name in workspace.library.names():
        with suppress(PorchError):  # A broken protocol is named when it is used.
            unknown -= set(workspace.library.load(name).ids)
    for name, setting in checks.items():
        for phase in sorted(unknown.intersection(setting.phase)):
            yield f"the check {name} is set for the phase `{phase}`, which no protocol has"


def active_checks(workspace: Workspace, protocol: Protocol) -> Iterator[tuple[str, Check]]:
    for phase in configured(protocol, workspace.config).phases:
        for name, check in phase.checks.items():
            if not check.skip:
                yield name, check


def unmatched_pattern(check: str, pattern: str) -> str:
    return f"the check {check} is limited to `{pattern}`, which matches no tracked file"

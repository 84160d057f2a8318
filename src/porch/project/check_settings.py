"""The checks that a protocol and the settings ask for, and those that would never run."""

from collections.abc import Iterator

from porch import globs
from porch.project.workspace import Workspace
from porch.protocol.model import Check, Protocol
from porch.protocol.settings import configured, unused_checks


def warn_of_idle_checks(workspace: Workspace, protocol: Protocol) -> None:
    """Point out settings that make a check run never, though they seem to ask for it."""
    for name in unused_checks(protocol, workspace.config):
        workspace.warn(
            f"porch.checks.{name} is not a check of {protocol.name}. "
            "To add it, give it a `phase` and a `command`."
        )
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


def active_checks(workspace: Workspace, protocol: Protocol) -> Iterator[tuple[str, Check]]:
    for phase in configured(protocol, workspace.config).phases:
        for name, check in phase.checks.items():
            if not check.skip:
                yield name, check


def unmatched_pattern(check: str, pattern: str) -> str:
    return f"the check {check} is limited to `{pattern}`, which matches no tracked file"

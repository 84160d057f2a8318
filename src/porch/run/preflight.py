"""Finds out what would stop a run later, before any agent is paid."""

import shutil
from collections.abc import Iterator

from porch import globs
from porch.agents.launch import HarnessChoice
from porch.checks.detect import detect
from porch.checks.runner import NO_TEST_COMMAND, command_of
from porch.errors import NotInstalled
from porch.harness import registry
from porch.project.concerns import unmatched_pattern
from porch.project.workspace import Workspace
from porch.protocol.model import Check, Protocol
from porch.protocol.settings import configured, unused_checks
from porch.review.panel import panel


def require_all(workspace: Workspace, protocol: Protocol, choice: HarnessChoice) -> None:
    """Raise unless the checks, the forge, the reviewers' settings and the builder can be used."""
    require_checks(workspace, protocol)
    workspace.forge  # noqa: B018 - raises for one that is not supported
    config = workspace.config
    for phase in protocol.phases:
        if phase.document:
            workspace.require_local_documents()
        if phase.review:
            panel(config, protocol.name, phase.review)
        name = choice.harness if choice.is_explicit else phase.harness
        agent = registry.resolve("builder", config, harness=name, command=choice.command)
        registry.require(agent, workspace.repo.main)


def require_checks(workspace: Workspace, protocol: Protocol) -> None:
    """Raise unless there is a way to test, and its tools are here."""
    warn_of_idle_checks(workspace, protocol)
    if workspace.sandbox:
        workspace.sandbox.require()
    for name, check in _checks(workspace, protocol):
        if check.kind(name).detects == "tests" and not check.command:
            _require_detected_tests(workspace, name, check)


def warn_of_idle_checks(workspace: Workspace, protocol: Protocol) -> None:
    """Point out settings that make a check run never, though they seem to ask for it."""
    for name in unused_checks(protocol, workspace.config):
        workspace.warn(
            f"porch.checks.{name} is not a check of {protocol.name}. "
            "To add it, give it a `phase` and a `command`."
        )
    limited = {name: check.paths for name, check in _checks(workspace, protocol) if check.paths}
    if not limited:
        return
    tracked = workspace.repo.git.fields("ls-files", "-z")
    for name, patterns in limited.items():
        for pattern in globs.unmatched(patterns, tracked):
            text = unmatched_pattern(name, pattern)
            workspace.warn(f"{text[0].upper()}{text[1:]}.")


def _checks(workspace: Workspace, protocol: Protocol) -> Iterator[tuple[str, Check]]:
    for phase in configured(protocol, workspace.config).phases:
        for name, check in phase.checks.items():
            if not check.skip:
                yield name, check


def _require_detected_tests(workspace: Workspace, name: str, check: Check) -> None:
    main = workspace.repo.main
    if not command_of(name, check, main, main):
        raise NO_TEST_COMMAND
    if workspace.sandbox and not workspace.sandbox.provider.has_host_tools:
        return  # A container brings its own tools.
    for ecosystem in detect(main / (check.cwd or "")):
        if ecosystem.tests and ecosystem.tool and not shutil.which(ecosystem.tool):
            raise NotInstalled(
                f"This repository's tests need {ecosystem.tool}, which is not installed.",
                "Install it, or set porch.checks.tests.command in .codev/config.json.",
            )

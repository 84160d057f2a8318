"""Finds out what would stop a run later, before any agent is paid."""

import shutil

from porch.agents.launch import HarnessChoice
from porch.checks.detect import detect
from porch.checks.runner import NO_TEST_COMMAND, command_of
from porch.errors import NotInstalled
from porch.harness import registry
from porch.project.check_settings import active_checks, warn_of_idle_checks
from porch.project.workspace import Workspace
from porch.protocol.model import Check, Protocol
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
    for name, check in active_checks(workspace, protocol):
        if check.kind(name).detects == "tests" and not check.command:
            _require_detected_tests(workspace, name, check)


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

"""Finds out what would stop a run later, before any agent is paid."""

import json
import shutil

from porch.agents.launch import HarnessChoice
from porch.checks.commands import NO_TEST_COMMAND, CheckCommands
from porch.config.layers import refuse_slip_in_sandbox
from porch.errors import NotInstalled, PorchError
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
    # An unknown name is a mistake. One that is not installed may be meant for a colleague.
    for fallback in config.porch.fallback:
        try:
            registry.stand_in(fallback, config)
        except NotInstalled:
            continue
        except PorchError as error:
            raise PorchError(f"porch.fallback: {error.message}", error.hint) from None
    for phase in protocol.phases:
        if phase.document:
            workspace.require_local_documents()
        if phase.review:
            panel(config, protocol.name, phase.review)
        name = choice.harness if choice.is_explicit else phase.harness
        agent = registry.resolve("builder", config, harness=name, command=choice.command)
        registry.require(agent, workspace.repo.main)
        if workspace.sandbox:
            for need in workspace.sandbox.out_of_reach(agent):
                workspace.warn_once(f"{need.message}. {need.hint}")


def require_checks(workspace: Workspace, protocol: Protocol) -> None:
    """Raise unless there is a way to test, and its tools are here."""
    warn_of_idle_checks(workspace, protocol)
    refuse_slip_in_sandbox(workspace.repo.main)
    if workspace.sandbox:
        workspace.sandbox.require()
    for name, check in active_checks(workspace, protocol):
        if check.kind(name).detects == "tests" and not check.command:
            _require_detected_tests(workspace, name, check)


def _require_detected_tests(workspace: Workspace, name: str, check: Check) -> None:
    main = workspace.repo.main
    commands = CheckCommands(main, main, workspace.config)
    if not commands.script(name, check).commands:
        raise NO_TEST_COMMAND
    if workspace.sandbox and not workspace.sandbox.provider.has_host_tools:
        return  # A container brings its own tools.
    for part in commands.parts(check.cwd):
        if not part.commands_for("tests") or not part.tool or shutil.which(part.tool):
            continue
        if part.folder:
            raise NotInstalled(
                f"The tests in {part.folder} need {part.tool}, which is not installed.",
                "Install it. To go without them, list the folder in .codev/config.json: "
                + json.dumps({"porch": {"skipFolders": [part.folder]}}),
            )
        raise NotInstalled(
            f"This repository's tests need {part.tool}, which is not installed.",
            "Install it, or set porch.checks.tests.command in .codev/config.json.",
        )

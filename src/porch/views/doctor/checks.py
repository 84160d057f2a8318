"""The commands that a project would run, where each came from, and what none of them covers."""

from collections.abc import Iterator
from contextlib import suppress

from porch.checks import install, pip_install
from porch.checks.commands import CheckCommands
from porch.errors import PorchError
from porch.project import unrun_tests
from porch.project.notices import Notice
from porch.project.workspace import Workspace
from porch.protocol.model import Check, Protocol
from porch.protocol.settings import configured
from porch.run import preflight
from porch.toolchains.base import CONFIGURED, Command
from porch.views.doctor import workflows
from porch.views.doctor.findings import Diagnosis


def commands(workspace: Workspace, protocol: Protocol) -> Iterator[Diagnosis]:
    main = workspace.repo.main
    detected = CheckCommands(main, main, workspace.config)
    rules = configured(protocol, workspace.config)
    set_up = _set_up(workspace, detected)
    for command in set_up:
        yield Diagnosis("set-up", "ok", _with_source(command))

    checks: dict[str, Check] = {}
    for phase in rules.phases:
        checks.update(phase.checks)
    for name, check in checks.items():
        if check.skip:
            yield Diagnosis(f"check {name}", "warning", "skipped; every gate will say so")
            continue
        for command in detected.script(name, check).commands:
            yield Diagnosis(f"check {name}", "ok", _with_source(command))

    warning = unrun_tests.warning(detected, rules, detected.top)
    if warning:
        hint = "To run them, add a check with a `command`, a `cwd` and a `phase` to porch.checks."
        yield Diagnosis("checks", "warning", warning, hint)

    running = unrun_tests.running(detected, rules) + set_up
    yield from workflows.not_run(detected.top, running, _coding_phases(workspace))
    if workspace.config.worktree.post_spawn is None:
        yield from workflows.not_set_up(detected.top, detected.parts())

    # What a run would warn of at its start.
    notices: list[Notice] = []
    workspace.tell = notices.append
    preflight.require_checks(workspace, protocol)
    for notice in notices:
        yield Diagnosis("checks", "warning", notice.text)


def _coding_phases(workspace: Workspace) -> list[str]:
    """Return the phases in which any of the protocols runs the tests."""
    found = set()
    for protocol in workspace.library.names():
        with suppress(PorchError):  # It is named with the protocols.
            for phase in workspace.library.load(protocol).phases:
                if "tests" in phase.checks:
                    found.add(phase.id)
    return sorted(found)


def _set_up(workspace: Workspace, detected: CheckCommands) -> list[Command]:
    own = workspace.config.worktree.post_spawn
    if own is not None:
        return [Command("setup", text, CONFIGURED) for text in own]
    found = []
    for part in detected.parts():
        found += part.commands_for("setup")
        if install.needs_venv(part, workspace.repo.main):
            text = pip_install.summary(detected.top.below(part.folder), part)
            found.append(Command("setup", text, "", part.folder))
    return found


def _with_source(command: Command) -> str:
    text = command.text
    if command.takes_files:
        text += " CHANGED..."
    if command.source == CONFIGURED:
        text += " (configured)"
    else:
        text += " (detected)"
    if command.folder:
        text += f" in {command.folder}"
    if command.source not in ("", CONFIGURED):
        text += f", from {command.source}"
    return text

"""Running projects in a background process, which waits at their gates."""

import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from porch import process
from porch.actions.caller import Caller, project_action
from porch.errors import PorchError
from porch.project import run_lock
from porch.project.project import find_project
from porch.project.workspace import Workspace
from porch.run.options import RunOptions


class Detached(NamedTuple):
    pid: int
    output: Path


@project_action("run")
def detach(caller: Caller, workspace: Workspace, id: str, options: RunOptions) -> Detached:
    """Continue a project that exists, and return once the background run has it."""
    project = find_project(workspace, id)
    with run_lock.exclusively(project):
        pass  # Refuses here, in front of the person, if the project is already being run.
    path = project.private.folder / "detached.txt"
    argv = _waiting_run([project.id], _builder_flags(options))
    with path.open("wb") as output:
        child = process.detach(argv, cwd=workspace.repo.main, output=output)
    while child.poll() is None and not project.private.is_running:
        process.pause(0.02)
    if child.poll():
        raise PorchError(f"The background run ended at once:\n{path.read_text(errors='replace')}")
    return Detached(child.pid, path)


@project_action("run")
def detach_several(
    caller: Caller, workspace: Workspace, ids: list[str], options: RunOptions, jobs: int
) -> Detached:
    """Start or continue several projects. One that fails says so in the output."""
    flags = {
        **_builder_flags(options),
        "--jobs": jobs,
        "--protocol": options.protocol,
        "--base": options.base,
    }
    folder = workspace.repo.private
    folder.mkdir(exist_ok=True)
    with tempfile.NamedTemporaryFile(
        prefix="run-", suffix=".txt", dir=folder, delete=False
    ) as file:
        child = process.detach(_waiting_run(ids, flags), cwd=workspace.repo.main, output=file)
    return Detached(child.pid, Path(file.name))


def _builder_flags(options: RunOptions) -> dict[str, object]:
    return {
        "--harness": options.harness,
        "--builder-cmd": options.builder_command,
        "--budget": options.budget_usd,
    }


def _waiting_run(ids: list[str], flags: dict[str, object]) -> list[str]:
    given = [f"{flag}={value}" for flag, value in flags.items() if value]
    # -P keeps the repository's own files off Python's path.
    return [sys.executable, "-P", "-m", "porch", "run", *ids, "--wait", *given]

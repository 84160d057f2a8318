"""Running projects in a background process."""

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
def detach(
    caller: Caller, workspace: Workspace, id: str, options: RunOptions, *, wait: bool = True
) -> Detached:
    """Continue a project that exists, and return once the background run has it.

    Unless it is to `wait`, the run ends at the next gate.
    """
    project = find_project(workspace, id)
    with run_lock.exclusively(project):
        pass  # Refuses here, in front of the person, if the project is already being run.
    path = project.private.folder / "detached.txt"
    argv = _run_command([project.id], options, wait=wait)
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
    argv = [*_run_command(ids, options, wait=True), f"--jobs={jobs}"]
    folder = workspace.repo.private
    folder.mkdir(exist_ok=True)
    with tempfile.NamedTemporaryFile(
        prefix="run-", suffix=".txt", dir=folder, delete=False
    ) as file:
        child = process.detach(argv, cwd=workspace.repo.main, output=file)
    return Detached(child.pid, Path(file.name))


def _run_command(ids: list[str], options: RunOptions, *, wait: bool) -> list[str]:
    flags = {
        "--harness": options.harness,
        "--builder-cmd": options.builder_command,
        "--budget": options.budget_usd,
        "--protocol": options.protocol,
        "--base": options.base,
    }
    given = [f"{flag}={value}" for flag, value in flags.items() if value]
    if wait:
        given.append("--wait")
    # -P keeps the repository's own files off Python's path.
    return [sys.executable, "-P", "-m", "porch", "run", *ids, *given]

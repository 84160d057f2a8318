"""`porch check` and `porch audit`."""

from typing import TYPE_CHECKING

import click

from porch.cli.arguments import json_flag, project_id
from porch.cli.output import emit, open_workspace, say
from porch.errors import PorchError

if TYPE_CHECKING:
    from porch.project.project import Project
    from porch.project.workspace import Workspace


@click.command()
@project_id()
@click.option(
    "--fresh", is_flag=True, help="Run every check, even if it has passed on this content."
)
@json_flag()
def check(id: str | None, fresh: bool, as_json: bool) -> int:
    """Run the phase's checks. The record does not change."""
    from porch.project import checking
    from porch.project.project import Project

    workspace = open_workspace(json=as_json)
    project = Project.open(workspace, id)
    now = project.now()
    checking.warn_of_unused(workspace, now.protocol)
    reports = checking.run_checks(
        project, now, now.due_checks, fresh=fresh, remember=not workspace.launched_by_porch()
    )
    passed = not any(report.failed for report in reports)
    if as_json:
        checks = [
            {
                "name": it.due.name,
                **it.result.model_dump(exclude={"rule"}),
                "reused": it.reused,
                "output": it.output,
            }
            for it in reports
        ]
        emit({"id": project.id, "phase": now.status.phase, "passed": passed, "checks": checks})
    elif not reports:
        say(f"The {now.phase.id} phase has no checks.")
    return 0 if passed else 1


@click.command()
@project_id()
@click.option(
    "--base", metavar="B", help="The trusted branch. The default is the one that the record names."
)
@click.option(
    "--partial", is_flag=True, help="Do not count it as a gap that the project is still under way."
)
@json_flag()
def audit(id: str | None, base: str | None, partial: bool, as_json: bool) -> int:
    """Verify a record against the content. Exits 1 on a gap."""
    from porch.audit import audit as auditing
    from porch.cli.looking import timeline_line

    reports = [
        auditing.audit(it, base, partial=partial)
        for it in _projects(open_workspace(json=as_json), id, base)
    ]
    ok = not any(report.gaps for report in reports)
    if as_json:
        emit({"ok": ok, "projects": [report.as_json() for report in reports]})
        return 0 if ok else 1
    for it in reports:
        say(
            f"{it.status.protocol.upper()} {it.status.id}: {it.status.subject or it.status.title}\n",
            bold=True,
        )
        for moment in it.status.log:
            say(timeline_line(moment))
        say()
        for gate, kind in it.approvals.items():
            say(f"{gate}: {kind}")
        for note in it.notes:
            say(f"note: {note}", "yellow")
        for gap in it.gaps:
            say(f"GAP: {gap}", "red")
        say(
            f"The record of {it.status.id} {'does not hold' if it.gaps else 'holds'}.",
            "red" if it.gaps else "green",
        )
    return 0 if ok else 1


def _projects(workspace: "Workspace", id: str | None, base: str | None) -> "list[Project]":
    """With no id: the projects whose record this branch changes."""
    from porch.project import catalog
    from porch.project.project import Project
    from porch.repo.git import Git
    from porch.status.names import PROJECTS, STATUS_FILE

    repo, git = workspace.repo, Git(workspace.repo.here)
    base = base or repo.default_base()
    if id or not base or git.contains(repo.newest(base), "HEAD"):
        return [Project.read(workspace, id)]
    changed = git.fields("diff", "-z", "--name-only", f"{repo.newest(base)}...HEAD", "--", PROJECTS)
    found, errors = catalog.everything(workspace)
    if errors:
        raise errors[0]
    projects = [
        Project(workspace, it) for it in found if f"{it.directory}/{STATUS_FILE}" in changed
    ]
    if not projects:
        raise PorchError(
            f"This branch has no porch record that {base} lacks.",
            "Name a project to audit it anyway.",
        )
    return projects

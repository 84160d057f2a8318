"""Whether records hold."""

from porch.audit.report import AuditReport
from porch.audit.verify import audit
from porch.errors import PorchError
from porch.project import catalog
from porch.project.project import Project, find_project
from porch.project.workspace import Workspace
from porch.repo.git import Git
from porch.repo.history import History
from porch.status.names import STATUS_FILE


def audit_project(workspace: Workspace, id: str, base: str | None = None) -> AuditReport:
    return audit(find_project(workspace, id), base)


def audit_projects(
    workspace: Workspace, id: str | None, base: str | None = None, *, partial: bool = False
) -> list[AuditReport]:
    """Audit one project; or, with no id, each one whose record the current branch changes."""
    return [audit(project, base, partial=partial) for project in _projects(workspace, id, base)]


def _projects(workspace: Workspace, id: str | None, base: str | None) -> list[Project]:
    repo = workspace.repo
    git = Git(repo.here)
    base = base or repo.default_base()
    if id or base is None or git.contains(repo.newest_base_ref(base), "HEAD"):
        return [find_project(workspace, id)]
    with History(repo.here) as history:
        changed = history.changed_paths(
            git("merge-base", repo.newest_base_ref(base), "HEAD"), "HEAD"
        )
    listing = catalog.find_all(workspace)
    if listing.errors:
        raise listing.errors[0]
    copies = [copy for copy in listing.copies if f"{copy.directory}/{STATUS_FILE}" in changed]
    if not copies:
        message = f"This branch has no porch record that {base} lacks."
        raise PorchError(message, "Name a project to audit it anyway.")
    return [Project(workspace, copy) for copy in copies]

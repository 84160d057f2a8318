"""Whether records hold."""

from porch.audit.report import AuditReport
from porch.audit.verify import audit
from porch.errors import PorchError
from porch.project import catalog
from porch.project.project import Project, find_project
from porch.project.workspace import Workspace
from porch.repo.commits import PROJECT_TRAILER, trailer_values
from porch.repo.git import Git
from porch.repo.history import History
from porch.status.names import STATUS_FILE


def audit_project(workspace: Workspace, id: str, base: str | None = None) -> AuditReport:
    return audit(find_project(workspace, id), base)


def audit_projects(
    workspace: Workspace,
    id: str | None,
    base: str | None = None,
    *,
    partial: bool = False,
    rerun: bool = False,
) -> list[AuditReport]:
    """Audit one project; or, with no id, each one whose record the current branch changes."""
    projects = _projects(workspace, id, base)
    return [audit(project, base, partial=partial, rerun=rerun) for project in projects]


def _projects(workspace: Workspace, id: str | None, base: str | None) -> list[Project]:
    repo = workspace.repo
    git = Git(repo.here)
    base = base or repo.default_base()
    if id or base is None or git.contains(repo.newest_base_ref(base), "HEAD"):
        return [find_project(workspace, id)]
    fork = git("merge-base", repo.newest_base_ref(base), "HEAD")
    with History(repo.here) as history:
        changed = history.changed_paths(fork, "HEAD")
    trailers = trailer_values(git, [f"{fork}..HEAD"], PROJECT_TRAILER)
    named = {id for ids in trailers.values() for id in ids}
    listing = catalog.find_all(workspace)
    if listing.errors:
        raise listing.errors[0]
    copies = [copy for copy in listing.copies if f"{copy.directory}/{STATUS_FILE}" in changed]
    # A record that is kept aside is on another branch, and the commits name its project.
    for copy in listing.copies:
        if copy.status.pull_branch and copy.status.id in named and copy not in copies:
            copies.append(copy)
    missing = named - {copy.status.id for copy in listing.copies}
    if missing and workspace.config.porch.record == "aside":
        raise PorchError(
            f"This branch has commits of project {min(missing)}, whose record is not here.",
            "Fetch all branches, with their whole history.",
        )
    if not copies:
        message = f"This branch has no porch record that {base} lacks."
        raise PorchError(message, "Name a project to audit it anyway.")
    return [Project(workspace, copy) for copy in copies]

"""A branch's changes to the records of other projects, which no digest covers."""

from porch.errors import Refused, first_few
from porch.project.content import ProjectState
from porch.project.project import Project
from porch.repo.operands import literal
from porch.status.log import LogEvent
from porch.status.names import is_record
from porch.status.text import parse_status


def changed(project: Project, state: ProjectState) -> list[str]:
    """Return the paths of those that the branch changes."""
    location = project.location
    # On the base branch, the other projects' own commands write them.
    if location.on_base:
        return []
    paths = []
    for entry in state.content.entries:
        is_own = entry.path.startswith(f"{location.directory}/") or entry.path == location.thread
        if is_record(entry.path) and not is_own:
            paths.append(entry.path)
    return paths


def require_approved(project: Project, state: ProjectState) -> None:
    """Refuse any such change that was made after the last gate, which shows them, was approved."""
    paths = changed(project, state)
    if not paths:
        return
    git = project.location.git
    approved = _commit_of_last_approval(project, state)
    later = [path for path in paths if git.blob(approved, path) != state.content.data(path)]
    if later:
        raise Refused(
            f"Project {project.id} is not merged: after the approval, its branch changed the "
            f"records of other projects: {first_few(later)}.",
            f"Undo that, or be asked again with `porch rollback {project.id} {state.phase.id}`.",
        )


def _commit_of_last_approval(project: Project, state: ProjectState) -> str:
    git = project.location.git
    path = project.record.store.status_path
    approval = state.status.latest(LogEvent.APPROVED)
    found = state.content.tip
    for commit in git("rev-list", "--topo-order", found, "--", literal(path)).split():
        data = git.blob(commit, path)
        if data is None or approval not in parse_status(data, f"{commit}:{path}").log:
            break
        found = commit
    return found

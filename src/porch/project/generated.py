"""Takes generated files, such as `node_modules`, out of git after an agent has added them."""

from porch.errors import first_few
from porch.project.content import ProjectState
from porch.project.project import Project
from porch.repo import snapshot
from porch.repo.operands import literal, nul_separated


def take_out(project: Project, state: ProjectState, tree_before: str | None) -> None:
    """Unstage those that are new since `tree_before`. The files stay in the worktree.

    A folder that the base tracks, or that a person added earlier, is meant to be in git.
    """
    location = project.location
    if not location.has_worktree:
        return
    git = location.git
    tracked = snapshot.tracked_generated(git)
    if not tracked:
        return
    wanted = [state.content.fork]
    if tree_before:
        wanted.append(tree_before)
    unwanted = set(tracked.values())
    for tree in wanted:
        unwanted -= _present(project, tree, unwanted)
    if not unwanted:
        return

    incident = "generated files that the builder added to git were taken out"
    project.record.store.report(f"{incident}: {first_few(sorted(unwanted))}")
    paths = [path for path, folder in tracked.items() if folder in unwanted]
    with git.locked() as git:
        git("update-index", "--force-remove", "-z", "--stdin", stdin=nul_separated(paths))


def _present(project: Project, tree: str, paths: set[str]) -> set[str]:
    """Return those of these files and folders that a tree has."""
    top_level = {literal(path.split("/")[0]) for path in paths}
    if not top_level:
        return set()
    options = ("-r", "-t", "-z", "--name-only")
    return paths.intersection(project.location.git.fields("ls-tree", *options, tree, *top_level))

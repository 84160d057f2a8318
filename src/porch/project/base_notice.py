"""Says which commit a new project starts from, and how its base stands to the remote."""

import shlex

from porch.project.notices import Notice
from porch.project.workspace import Workspace
from porch.repo import marks
from porch.repo.git import Git


def tell(workspace: Workspace, base: str, tips: dict[str, str], ref: str) -> None:
    """`tips` has the commit of each copy of the base, and `ref` is the copy that is taken."""
    name = ref.removeprefix("refs/heads/").removeprefix("refs/remotes/")
    if tips[ref] == tips.get(f"refs/heads/{base}"):
        name = base
    text = f"Base: {name} at {tips[ref][:10]}."
    if workspace.base_remote:
        text += f" {_relation(workspace.repo.git, base, workspace.base_remote, tips)}"
    workspace.tell_once(Notice("step", text))
    _warn_if_elsewhere(workspace, base)


def _relation(git: Git, base: str, remote: str, tips: dict[str, str]) -> str:
    ours = tips.get(f"refs/heads/{base}")
    theirs = tips.get(f"refs/remotes/{remote}/{base}")
    if theirs is None:
        return f"porch has not found {base} on {remote}."
    if ours is None:
        return f"There is no local branch {base}."
    if ours == theirs:
        return f"{base} is level with {remote}/{base}."
    ahead, behind = git("rev-list", "--left-right", "--count", f"{ours}...{theirs}", "--").split()
    if behind == "0":
        return f"{base} is {_commits(ahead)} ahead of {remote}/{base}."
    if ahead == "0":
        return f"{base} is {_commits(behind)} behind {remote}/{base}."
    return f"{base} is {_commits(ahead)} ahead of {remote}/{base}, and {behind} behind it."


def _commits(count: str) -> str:
    if count == "1":
        return "1 commit"
    return f"{count} commits"


def _warn_if_elsewhere(workspace: Workspace, base: str) -> None:
    """A person in their own worktree may expect its branch to be the base."""
    repo = workspace.repo
    here = Git(repo.here)
    branch = here.branch()
    if branch in (None, base) or base != repo.git.branch() or marks.read(here.directory):
        return
    workspace.warn_once(
        f"You are on {branch}, and the base is {base}, the branch of {repo.main}. "
        f"To start a project from {branch}, add `--base {shlex.quote(str(branch))}`."
    )

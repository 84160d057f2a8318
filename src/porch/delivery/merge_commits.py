"""The commits that a merge adds to the base, by `forge.mergeMethod`, and their messages."""

from dataclasses import replace

from porch.delivery import description
from porch.forge.base import PullRequest
from porch.project import commits, conventions
from porch.project.commits import Draft
from porch.project.content import ProjectState
from porch.project.project import Project
from porch.repo import branches
from porch.repo.base_move import BASE_TRAILER
from porch.repo.commits import PROJECT_TRAILER, author_of, message_of


def prepared(project: Project, state: ProjectState, pull: PullRequest) -> PullRequest:
    """Return the pull request with what its forge needs to merge it. Hooks may run, and signing."""
    workspace = project.workspace
    method = workspace.config.forge.merge_method
    if not workspace.has_hosted_forge:
        tree = project.location.git("rev-parse", f"{pull.head}^{{tree}}")
        return replace(pull, new_base=new_base(project, state, pull, tree))
    # The forge's own words could drop the trailer, which is all that leads to the record.
    if state.status.pull_branch and method in (None, "squash"):
        title = f"{pull.title} (#{pull.number})"
        return replace(pull, squash_message=_squash_message(project, state, pull, title))
    return pull


def new_base(project: Project, state: ProjectState, pull: PullRequest, tree: str) -> str:
    """Return the commit that lands the work on `pull.tested_with`. `tree` is the two merged."""
    git = project.location.git
    method = project.workspace.config.forge.merge_method
    if tree == git("rev-parse", f"{pull.tested_with}^{{tree}}"):
        return pull.tested_with  # All that the project has is kept aside.
    if method == "rebase":
        rebased = _rebased(project, pull, tree)
        if rebased:
            return rebased
        project.say("warning", f"Its commits do not rebase onto {pull.base}, so they are squashed.")
    if method in ("rebase", "squash"):
        message = _squash_message(project, state, pull, pull.title)
        return commits.signed_commit(project, tree, [pull.tested_with], message)
    text = f"Merge {pull.branch}: {pull.title}"
    trailers = [f"{BASE_TRAILER}: {pull.base}"]
    if state.status.pull_branch:
        trailers.append(f"{PROJECT_TRAILER}: {project.id}")
    message = _message(project, state, text, trailers)
    return commits.signed_commit(project, tree, [pull.tested_with, pull.head], message)


def _rebased(project: Project, pull: PullRequest, merged_tree: str) -> str | None:
    """Return the branch's commits in a line on the base, unless that gives another tree."""
    git = project.location.git
    own = ("--reverse", "--topo-order", "--no-merges", f"{pull.tested_with}..{pull.head}", "--")
    tip = pull.tested_with
    for commit in git("rev-list", *own).split():
        if git.commit_of(f"{commit}^") == tip:
            tip = commit
            continue
        tree, is_clean = branches.applied_tree(git, f"{commit}^", commit, tip)
        if not is_clean:
            return None
        if tree != git("rev-parse", f"{tip}^{{tree}}"):
            message = message_of(git, commit)
            tip = commits.signed_commit(project, tree, [tip], message, author_of(git, commit))
    if git("rev-parse", f"{tip}^{{tree}}") != merged_tree:
        return None
    return tip


def _squash_message(project: Project, state: ProjectState, pull: PullRequest, title: str) -> str:
    git = project.location.git
    own = ("--no-merges", "--no-commit-header", f"{pull.tested_with}..{pull.head}", "--")
    authors = git("rev-list", "--reverse", "--format=%an <%ae>", *own).splitlines()
    user = project.workspace.repo.identity()
    trailers = [f"Co-authored-by: {author}" for author in dict.fromkeys(authors) if author != user]
    if pull.number is None:
        trailers.append(f"{BASE_TRAILER}: {pull.base}")
    trailers.append(f"{PROJECT_TRAILER}: {project.id}")
    return _message(project, state, title, trailers)


def _message(project: Project, state: ProjectState, text: str, trailers: list[str]) -> str:
    """Return this text if the hooks accept it, and else the task in the form of a commit."""
    summary = conventions.in_lower_case(description.summary(project, state))
    return commits.message_for(project, Draft("commit", [summary], trailers, text))

"""A project's branch and its base: fetching them, and the conflicts between them."""

from collections.abc import Mapping
from functools import partial

from porch.config.layers import CONFIG_FILE, load_config, parse_shared_config
from porch.delivery import pull_branch, stacking
from porch.engine.events import ForgeNews
from porch.errors import Refused
from porch.project import commits, landing
from porch.project.content import ProjectState
from porch.project.project import Project
from porch.repo import branches, operations, own_branches, provided_files
from porch.repo.bases import USUAL_NAMES
from porch.repo.git import NOT_INTO_SUBMODULES, Git
from porch.repo.lease import read_lease
from porch.repo.operands import literal
from porch.status.text import parse_status


def merge_target(project: Project) -> str:
    """Return the ref of the base that the pull request would be merged into."""
    repo = project.workspace.repo
    base = str(project.location.base)
    if project.workspace.has_hosted_forge:
        for ref in repo.base_refs(base):
            if ref.startswith("refs/remotes/"):
                return ref
    return repo.newest_base_ref(base)


def has_base(project: Project) -> bool:
    """Say whether the project's branch has all of its base, as last fetched."""
    return project.location.git.contains("HEAD", merge_target(project))


def require_movable(project: Project) -> None:
    """Refuse to merge into a base that a person must see to first."""
    stacking.require_open_base(project)
    workspace = project.workspace
    if workspace.has_hosted_forge:
        return
    repo = workspace.repo
    base = str(project.location.base)
    operations.require_none_on(repo, base)
    theirs = repo.git.commit_of(f"refs/remotes/{workspace.base_remote}/{base}")
    if theirs and not repo.git.contains(merge_target(project), theirs):
        raise Refused(
            f"Nothing is merged: {base} and {workspace.base_remote}/{base} have diverged, "
            "so the work cannot be tested with both.",
            f"Pull into {base}, and merge again.",
        )


def require_current_checks(project: Project, base: str) -> None:
    """Refuse to test by settings that are older than those of `base`, the commit to merge onto.

    The settings in use were read from the main checkout when the command began.
    """
    workspace = project.workspace
    main = workspace.repo.main
    not_merged = f"Project {project.id} is not merged"
    if load_config(main).porch.checks != workspace.config.porch.checks:
        raise Refused(f"{not_merged}: porch.checks changed during the merge.", "Merge again.")
    if landing.parent_of(project):
        return  # Another project's settings count only once it has landed.

    git = workspace.repo.git
    taken_in = git.attempt("merge-base", "HEAD", base) or base
    if taken_in == base:
        return
    if _checks_at(git, base) in (_checks_at(git, taken_in), _checks_at(git, "HEAD")):
        return
    name = project.location.base
    raise Refused(
        f"{not_merged}: {name} has changed porch.checks, and {main} has the older settings.",
        f"Bring that checkout up to date with {name}, as with `git pull`, and merge again.",
    )


def _checks_at(git: Git, commit: str) -> Mapping[str, object]:
    settings = git.blob(commit, CONFIG_FILE)
    return parse_shared_config(settings, f"{commit}:{CONFIG_FILE}").porch.checks


def fetch(project: Project) -> None:
    """Fetch the base and the project's branch."""
    location = project.location
    remote = location.repo.push_remote
    branch = location.branch
    if location.on_base or branch is None or remote is None:
        return
    if location.base:
        _fetch_bases(project)
    for name in dict.fromkeys([branch, str(location.pull_branch)]):
        own_branches.fetch_or_forget(location.repo, remote, name)


def catch_up(project: Project) -> None:
    """Take in what others have pushed to the project's branch, as last fetched."""
    location = project.location
    remote = location.repo.push_remote
    if location.on_base or location.branch is None:
        return
    # A shared project was synced when it was opened.
    if remote and not read_lease(location.git):
        _refuse_other_work(project, remote, location.branch)
        message = partial(commits.merge_message, project, f"{remote}/{location.branch}")
        branches.catch_up(location.git, remote, location.branch, message)
        project.record.settle_with_checkout()
    pull_branch.take_in(project)


def fetch_and_catch_up(project: Project) -> None:
    fetch(project)
    catch_up(project)
    stacking.follow(project)


def conflict_news(project: Project, state: ProjectState) -> list[ForgeNews]:
    """Return the work for the builder, if the branch conflicts with its base."""
    location = project.location
    target = merge_target(project)
    if not location.has_worktree or location.git.merging():
        return []
    if branches.merged_tree(location.git, target, "HEAD"):
        return []
    commit = location.git("rev-parse", "--short=12", target)
    text = (
        f"The branch conflicts with {location.base}. porch has begun the merge in this worktree. "
        "Resolve the conflicts, which `git status` lists, so that both sides' intent survives. "
        "Leave the commit to porch."
    )
    return [ForgeNews(f"conflict-{commit}-{len(state.status.handled)}", "conflict", text)]


def begin_merge_if_asked(project: Project, state: ProjectState) -> None:
    """Merge the base in, if the builder is about to be told of a conflict or a clash with it."""
    location = project.location
    if not any(item.topic in ("conflict", "clash") for item in state.status.feedback):
        return
    target = merge_target(project)
    if location.git.merging() or has_base(project):
        return
    records = project.record.paths()
    with location.git.locked() as git:
        provided_files.make_way(git, target, project.private.folder.name)
        git.attempt("merge", "--no-commit", "--no-ff", "--strategy=ort", target)
        # The base may hold an earlier copy of the record, which is never the builder's to mend.
        # It may also have lost the record, by a revert.
        either = ("-z", "--name-only", "--no-renames", "--cached", "--diff-filter=UD")
        damaged = git.fields("diff", NOT_INTO_SUBMODULES, *either)
        pathspecs = [literal(path) for path in damaged if path in records]
        if pathspecs:
            git("checkout", "HEAD", "--", *pathspecs)


def unresolved_conflicts(project: Project) -> list[str]:
    """List the files that still have the conflict markers of a merge, a pick or a stash."""
    location = project.location
    compared = "--diff-filter=U"
    if location.git.merging():
        compared = "MERGE_HEAD"
    unresolved = []
    for path in location.git.fields("diff", NOT_INTO_SUBMODULES, "-z", "--name-only", compared):
        if operations.has_conflict_markers(location.root / path):
            unresolved.append(path)
    return unresolved


def _refuse_other_work(project: Project, remote: str, branch: str) -> None:
    """Two clones can each start a project with one id, and so with one name for its branch."""
    git = project.location.git
    status = project.record.status
    if not landing.has_own_branch(status) or not branches.has_news(git, remote, branch):
        return
    name = f"{remote}/{branch}"
    data = git.blob(f"refs/remotes/{name}", project.record.store.status_path)
    if data is None or parse_status(data, name).started_at != status.started_at:
        raise Refused(
            f"{name} is other work: it does not have the record of this project {project.id}.",
            "Have that branch renamed, or start this work again under another id.",
        )


def _fetch_bases(project: Project) -> None:
    """Fetch the base, and the branches into which it may have gone."""
    repo = project.workspace.repo
    remote = str(project.workspace.base_remote)
    base = str(project.location.base)
    is_on_remote = branches.fetch(repo, remote, base)
    if base in USUAL_NAMES and is_on_remote:
        return
    usual = repo.default_base()
    parent = landing.parent_of(project)
    for name in {usual, parent.location.base if parent else None} - {None, base}:
        branches.fetch(repo, remote, str(name))
    # A forge deletes a branch that it has merged, and the copy here would keep it alive.
    copy = f"refs/remotes/{remote}/{base}"
    if is_on_remote or usual in (None, base) or not repo.git.commit_of(copy):
        return
    if any(branches.has_merged(repo.git, ref, copy) for ref in repo.base_refs(str(usual))):
        repo.git("update-ref", "-d", copy)

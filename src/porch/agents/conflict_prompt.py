"""What the builder is told of a conflict with the base."""

from porch import markdown
from porch.delivery import base_branch
from porch.project.content import ProjectState
from porch.project.project import Project
from porch.repo.commits import OF_RECORDS
from porch.repo.git import NOT_INTO_SUBMODULES, Git
from porch.repo.history import History
from porch.repo.operands import literal

_MAX_LINES = 20
_MAX_SUBJECT = 200


def paragraphs(project: Project, state: ProjectState) -> list[str]:
    """Say what to resolve and what has landed, from the conflict until its merge is committed."""
    location = project.location
    git = location.git
    if not location.has_worktree:
        return []
    is_news = any(item.topic == "conflict" for item in state.status.feedback)
    base = location.base
    files = []
    if git.merging():
        theirs = git("rev-parse", "MERGE_HEAD")
        if not is_news and theirs != state.content.fork:
            return []  # It is not the base that is being merged.
        files = git.fields("diff", NOT_INTO_SUBMODULES, "-z", "--name-only", "--diff-filter=U")
        if not files and any(item.topic == "clash" for item in state.status.feedback):
            return []  # The merge is clean, and the news of the clash says what to do.
        what_to_do = (
            "porch has begun the merge in this worktree. Edit the files so that both sides' "
            "intent survives, and run the tests. Leave `git add` and the commit to porch."
        )
    elif is_news:
        theirs = git("rev-parse", base_branch.merge_target(project))
        if git.contains("HEAD", theirs):
            return []
        what_to_do = (
            f"Run `git merge {theirs}`, resolve the conflicts so that both sides' intent "
            "survives, and commit the merge."
        )
    else:
        return []

    found = ["## First, resolve a conflict", f"The branch conflicts with {base}. {what_to_do}"]
    if files:
        found += ["In conflict:", _listed(files)]
    landed = _landed(git, theirs, files)
    if landed:
        found += [f"What has landed on {base} (`git show ID` gives each):", _listed(landed)]
    return found


def _landed(git: Git, theirs: str, files: list[str]) -> list[str]:
    """Describe the base's new commits of work. Those that change one of the files come first."""
    revisions = f"HEAD..{theirs}"
    with History(git.root) as history:
        commits = history.commits(revisions)
    of_records = set(git("rev-list", *OF_RECORDS, revisions, "--").split())
    causes = set()
    if files:
        causes = set(git("rev-list", revisions, "--", *map(literal, files)).split())

    first = []
    others = []
    for commit in reversed(commits):
        line = f"{commit.id[:10]} {commit.subject[:_MAX_SUBJECT]}"
        if commit.id in causes:
            first.append(f"{line} (changes a file in conflict)")
        elif commit.id not in of_records:
            others.append(line)
    return first + others


def _listed(lines: list[str]) -> str:
    shown = lines[:_MAX_LINES]
    if len(lines) > _MAX_LINES:
        shown.append(f"and {len(lines) - _MAX_LINES} more")
    return markdown.quoted("\n".join(shown))

"""Notes a repository's refs, and says later which were moved or pushed by anyone but porch."""

from collections.abc import Callable, Collection

from porch.errors import first_few
from porch.repo.git import REFLOG_MARK, Git
from porch.repo.repository import Repository

Refs = dict[str, str]

_BRANCHES = "refs/heads/"
_REMOTES = "refs/remotes/"
_TAGS = "refs/tags/"
_WATCHED = (_BRANCHES, _REMOTES, _TAGS, "refs/replace/", "refs/stash")
_PUSH_IN_REFLOG = "update by push"
_REFLOG_ENTRIES = 1000


def note_refs(git: Git) -> Refs:
    """Return the object that each ref names, less symbolic refs such as `origin/HEAD`."""
    listing = git("for-each-ref", "--format=%(refname) %(objectname) %(symref)", *_WATCHED)
    refs = {}
    for line in listing.split("\n"):
        if line.endswith(" "):
            ref, id, _ = line.split(" ")
            refs[ref] = id
    return refs


def ref_changes(
    repo: Repository,
    before: Refs,
    after: Refs,
    is_project_branch: Callable[[str], bool],
    unpushed_by_porch: Collection[str],
) -> list[str]:
    """Describe the moves and pushes between two notes.

    Projects move and push their own branches all the time, so those are left out. The exception
    is a push of a branch in `unpushed_by_porch`, which porch cannot have pushed meanwhile.
    """
    git = repo.git
    changes = []
    moved = []
    pushed = []
    for ref in sorted({*before, *after}):
        old = before.get(ref)
        new = after.get(ref)
        if old == new:
            continue
        if ref.startswith(_REMOTES):
            name = ref.removeprefix(_REMOTES)
            branch = name.partition("/")[2]
            is_news = branch in unpushed_by_porch or not is_project_branch(branch)
            if is_news and new is None:
                moved.append(f"{name} (deleted)")
            elif is_news and new and _was_pushed(git, ref, old, new):
                pushed.append(name)
        elif ref.startswith(_BRANCHES):
            branch = ref.removeprefix(_BRANCHES)
            if is_project_branch(branch) or _was_moved_by_porch(git, ref, old, new):
                continue
            if branch == git.branch() and old and new:
                changes.append(f"the main checkout's branch, {branch}, moved")
            else:
                moved.append(_with_kind(branch, old, new))
        elif not _is_fetched_tag(git, ref, old):
            moved.append(_with_kind(ref.removeprefix("refs/"), old, new))
    if moved:
        changes.append(f"branches or other refs changed: {first_few(moved)}")
    if pushed:
        changes.append(f"something other than porch pushed to {first_few(pushed)}")
    return changes


def _with_kind(name: str, old: str | None, new: str | None) -> str:
    if old is None:
        return f"{name} (new)"
    if new is None:
        return f"{name} (deleted)"
    return f"{name} (moved)"


def _was_pushed(git: Git, ref: str, old: str | None, new: str) -> bool:
    """A fetch moves the same ref, and only the reflog tells the two apart."""
    reasons = _reasons(git, ref, old, new)
    return not reasons or _PUSH_IN_REFLOG in reasons


def _was_moved_by_porch(git: Git, ref: str, old: str | None, new: str | None) -> bool:
    if new is None:
        return False
    reasons = _reasons(git, ref, old, new)
    return bool(reasons) and all(reason.startswith(REFLOG_MARK) for reason in reasons)


def _reasons(git: Git, ref: str, old: str | None, new: str) -> list[str]:
    """Return the reflog's reason for each move from `old` to `new`, or none if it lacks them."""
    options = (f"--max-count={_REFLOG_ENTRIES}", "--no-show-signature", "--format=%H %gs")
    listing = git.attempt("log", "--walk-reflogs", *options, ref, "--") or ""
    reasons: list[str] = []
    for line in listing.split("\n"):
        commit, _, reason = line.partition(" ")
        if reasons and commit == old:
            break
        # The ref may have moved on since it was read.
        if reasons or commit == new:
            reasons.append(reason)
    return reasons


def _is_fetched_tag(git: Git, ref: str, old: str | None) -> bool:
    """A fetch brings tags along. Those from porch's fetches are the only ones with a reflog."""
    if old is not None or not ref.startswith(_TAGS):
        return False
    return git.attempt("reflog", "exists", ref) is not None

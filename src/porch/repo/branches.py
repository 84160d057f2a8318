"""Fetches, pushes and merges a project's branch."""

import re
from collections.abc import Callable
from contextlib import suppress
from itertools import combinations
from urllib.parse import quote

from porch.errors import PorchError, Refused
from porch.locks import locked
from porch.repo import shallow
from porch.repo.commits import commit_tree
from porch.repo.discard import Reset, discard
from porch.repo.forward import NO_PROJECT, fast_forward, refuse_overlap
from porch.repo.git import HOOK_SECONDS, NETWORK_SECONDS, Git, GitError
from porch.repo.lease import Lease, RemoteMoved, read_lease
from porch.repo.repository import Repository
from porch.repo.worktrees import worktrees_lock

_FETCH_ATTEMPTS = 3
# Each is tried if the one before it did not reach far enough.
_DEEPER = ("--deepen=50", "--deepen=500", "--unshallow")

# What git says when another fetch, such as the user's, moves the same ref at the same time.
_LOST_A_RACE = ("cannot lock ref", "incorrect old value", "reference already exists")
# How git's reflog begins the entry of a new commit. It is never translated.
_MAKES_A_COMMIT = "^(commit|cherry-pick|revert|am)[: ]|: Merge made by "
_NO_ONE = {
    "GIT_AUTHOR_NAME": "porch",
    "GIT_AUTHOR_EMAIL": "",
    "GIT_COMMITTER_NAME": "porch",
    "GIT_COMMITTER_EMAIL": "",
}


def fetch(repo: Repository, remote: str, branch: str, *options: str) -> bool:
    """Update the remote-tracking ref of a branch, and say whether the remote has the branch.

    `branch` may be a pattern with `*`. The refs of branches that are gone are then deleted.
    """
    attempts_left = _FETCH_ATTEMPTS
    while True:
        attempts_left -= 1
        try:
            _fetch_once(repo, remote, branch, list(options))
            return True
        except GitError as error:
            if "couldn't find remote ref" in error.message:
                return False
            lost_a_race = any(words in error.message for words in _LOST_A_RACE)
            if not lost_a_race or not attempts_left:
                raise without_credentials(error) from None


def _fetch_once(repo: Repository, remote: str, branch: str, options: list[str]) -> None:
    # Without `--refmap`, a mirror's own refspec would overwrite its local branch too.
    options += ["--quiet", "--no-write-fetch-head", "--refmap="]
    if "*" in branch:
        options += ["--prune", "--no-prune-tags"]
    refspec = f"+refs/heads/{branch}:refs/remotes/{remote}/{branch}"
    # A branch's name can be too long for a file's.
    lock_name = quote(branch, safe="")[-200:]
    with locked(repo.private / "fetching" / lock_name), worktrees_lock(repo, shared=True):
        repo.git("fetch", *options, remote, refspec, timeout=NETWORK_SECONDS)


def deepen(repo: Repository, remote: str, base: str, branch: str | None = None) -> None:
    """In a shallow clone, fetch history until all copies of the base and of a branch meet."""
    if not shallow.boundary(repo.git):
        return
    names = [base]
    if branch:
        names.append(branch)
    for option in _DEEPER:
        for name in names:
            if not _is_cut(repo, names):
                return
            fetch(repo, remote, name, option)


def _is_cut(repo: Repository, names: list[str]) -> bool:
    tips = {tip for name in names for tip in repo.base_tips(name).values()}
    return any(shallow.is_cut_between(repo.git, *pair) for pair in combinations(tips, 2))


def tracks_every_branch(git: Git, remote: str) -> bool:
    """Say whether git keeps a remote-tracking ref for each of a remote's branches.

    It does not in a bare, a shallow or a single-branch clone.
    """
    usual = f"refs/heads/*:refs/remotes/{remote}/*"
    for _, key, value in git.scoped_settings():
        if key == f"remote.{remote}.fetch" and value.removeprefix("+") == usual:
            return True
    return False


def remote_tip(git: Git, remote: str, branch: str) -> str:
    """Ask the remote for a branch's commit. Returns empty text if it has no such branch."""
    try:
        listing = git("ls-remote", remote, f"refs/heads/{branch}", timeout=NETWORK_SECONDS)
    except GitError as error:
        raise without_credentials(error) from None
    return listing.partition("\t")[0]


def remote_tips(git: Git, remote: str) -> dict[str, str]:
    """Ask the remote for the commit of each of its branches, by name."""
    try:
        listing = git("ls-remote", "--heads", remote, timeout=NETWORK_SECONDS)
    except GitError as error:
        raise without_credentials(error) from None
    tips = {}
    for line in listing.splitlines():
        commit, _, name = line.partition("\trefs/heads/")
        tips[name] = commit
    return tips


def push(git: Git, remote: str, branch: str) -> None:
    """Push a branch. May replace commits that were rebased here, but none that were never here.

    The pre-push hook runs only if `git` is one with hooks.
    """
    lease = read_lease(git)
    if lease:
        _push_under_lease(git, remote, branch, lease)
        return
    ours = f"refs/heads/{branch}"
    theirs = f"refs/remotes/{remote}/{branch}"
    tips = git.tips(ours, theirs)
    if tips.get(ours) == tips.get(theirs):
        return
    force = []
    if tracks_every_branch(git, remote):
        force = [f"--force-with-lease={branch}", "--force-if-includes"]
    elif theirs in tips and not has_news(git, remote, branch):
        # git finds no remote-tracking ref by itself here.
        force = [f"--force-with-lease={ours}:{tips[theirs]}"]
    try:
        run_push(git, remote, f"{ours}:{ours}", *force)
    except GitError as error:
        is_gone = theirs in tips and "stale info" in error.message
        if not is_gone or remote_tip(git, remote, branch):
            raise without_credentials(error) from None
        # A forge may delete a branch when it merges it.
        git("update-ref", "-d", theirs)
        push(git, remote, branch)
        return
    _note_push(git, remote, branch, tips[ours])


def _push_under_lease(git: Git, remote: str, branch: str, lease: Lease) -> None:
    """Push only if the remote branch is where the lease says, and else raise RemoteMoved.

    Asks the remote even with nothing new to send, so that whoever is overtaken stops here.
    """
    ref = f"refs/heads/{branch}"
    head = git("rev-parse", ref)
    expected = lease.commit
    if lease.gone:
        # A branch that the remote has deleted comes back only for new work.
        if head == lease.commit:
            return
        expected = ""
    try:
        run_push(git, remote, f"{head}:{ref}", f"--force-with-lease={ref}:{expected}")
    except PorchError as error:
        actual = expected
        with suppress(PorchError):
            actual = remote_tip(git, remote, branch)
        if actual == expected:
            raise without_credentials(error) from None
        # If the remote is at our commit, the push went through and only its answer was lost.
        if actual != head:
            raise RemoteMoved(f"{remote}/{branch} has moved on.") from None
    lease._replace(commit=head, gone=False).write(git)
    _note_push(git, remote, branch, head)


def _note_push(git: Git, remote: str, branch: str, commit: str) -> None:
    """Move the remote-tracking ref where git does not."""
    if not tracks_every_branch(git, remote):
        git("update-ref", "-m", "push", f"refs/remotes/{remote}/{branch}", commit)


def run_push(git: Git, remote: str, refspec: str, *options: str) -> None:
    """Run `git push`, with time for a hook if `git` is one with hooks."""
    seconds = NETWORK_SECONDS
    if git.runs_hooks:
        seconds += HOOK_SECONDS  # A pre-push hook often runs the whole test suite.
    with git.locked() as changing:
        changing("push", "--quiet", *options, remote, refspec, timeout=seconds)


class _ResetKeepingEdits(Reset):
    """The files follow the branch, apart from those that are edited."""

    def carry_out(self, git: Git) -> None:
        git("reset", "--quiet", "--keep", self.commit)


def has_news(git: Git, remote: str, branch: str) -> bool:
    """Say whether others have pushed commits that the checkout's branch lacks, as last fetched."""
    theirs = git.commit_of(f"refs/remotes/{remote}/{branch}")
    if not theirs or git.contains("HEAD", theirs):
        return False
    # A commit that the branch was once at is nothing new: the branch has been rebased since.
    earlier_tips = git.attempt("rev-list", "--walk-reflogs", f"refs/heads/{branch}") or ""
    return theirs not in earlier_tips.split()


def catch_up(git: Git, remote: str, branch: str, message: Callable[[], str]) -> None:
    """Merge into the checkout what others have pushed to its branch, as last fetched.

    The merge is made aside, so one that fails has touched no file. `message` gives its message.
    """
    if git.merging() or not has_news(git, remote, branch):
        return
    name = f"{remote}/{branch}"
    theirs = git("rev-parse", f"refs/remotes/{name}")
    with git.locked() as changing:
        if git.contains(theirs, "HEAD"):
            fast_forward(changing, theirs)
            return
        if not git("rev-list", "--cherry-pick", "--left-only", f"HEAD...{theirs}"):
            # They have all of our changes, as rebased commits.
            refuse_overlap(git, theirs)
            reset = _ResetKeepingEdits(branch, theirs, files_too=False)
            discard(changing, NO_PROJECT, f"{name} was rebased", reset)
            return
    head = git("rev-parse", "HEAD")
    tree = merged_tree(git, head, theirs)
    if tree is None:
        raise Refused(
            f"{name} has commits that do not merge into {git.root}.",
            f"Read them with `git log HEAD..{name}` there, merge them by hand, and try again.",
        )
    # Not under the lock, since the message may come from hooks.
    merge = commit_tree(git, tree, [head, theirs], message())
    with git.locked() as changing:
        fast_forward(changing, merge)


def merged_tree(git: Git, one: str, other: str) -> str | None:
    """Return the tree that merging two commits would give, or None if they conflict."""
    tree, is_clean = _merge_aside(git, one, other)
    if is_clean:
        return tree
    return None


def applied_tree(git: Git, old: str, new: str, onto: str) -> tuple[str, bool]:
    """Return the tree `onto` with the change from `old` to `new`, and whether that is clean.

    If it is not, the tree has conflict markers.
    """
    # git before 2.40 takes the merge base only from the history, so one is made up for it.
    scratch = git.with_env(**_NO_ONE)
    root = scratch("commit-tree", "-m", "-", f"{old}^{{tree}}")
    ours = scratch("commit-tree", "-m", "-", "-p", root, f"{onto}^{{tree}}")
    theirs = scratch("commit-tree", "-m", "-", "-p", root, f"{new}^{{tree}}")
    return _merge_aside(git, ours, theirs)


def has_merged(git: Git, tip: str, other: str) -> bool:
    """Say whether `tip` has the commit `other`, or all of its changes, as after a squash."""
    if git.contains(tip, other):
        return True
    if git.attempt("merge-base", tip, other) is None:
        return False
    return merged_tree(git, tip, other) == git("rev-parse", f"{tip}^{{tree}}")


def is_first_parent(git: Git, tip: str, other: str) -> bool:
    """Say whether `other` is `tip`, or is reached from it through first parents alone."""
    later = git("rev-list", "--first-parent", f"{other}..{tip}", "--").split()
    reached = f"{later[-1]}^" if later else tip
    return git.commit_of(reached) == git.commit_of(other)


def commits_made_on(git: Git, branch: str) -> list[str]:
    """Return the commits that were made on a local branch, newest first, as its reflog has them."""
    made_here = ("--walk-reflogs", "--extended-regexp", f"--grep-reflog={_MAKES_A_COMMIT}")
    ref = f"refs/heads/{branch}"
    listing = git.attempt("log", "--format=%H", "--no-show-signature", *made_here, ref, "--")
    return (listing or "").split()


def commits_made_in(git: Git) -> set[str]:
    """Return the commits that were made in a checkout, on any branch, as its reflog has them."""
    pattern = f"{_MAKES_A_COMMIT}|^rebase.* \\((pick|reword|edit|squash|fixup|continue)\\)"
    made_here = ("--walk-reflogs", "--extended-regexp", f"--grep-reflog={pattern}")
    listing = git.attempt("log", "--format=%H", "--no-show-signature", *made_here, "HEAD", "--")
    return set((listing or "").split())


def was_renamed_from(git: Git, old_name: str) -> bool:
    """Say whether the branch that is checked out once had this name."""
    branch = git.branch()
    if branch is None:
        return False
    options = ("--walk-reflogs", "--no-show-signature", "--format=%gs")
    reasons = git.attempt("log", *options, f"refs/heads/{branch}", "--") or ""
    return f"renamed refs/heads/{old_name} to " in reasons


def _merge_aside(git: Git, one: str, other: str) -> tuple[str, bool]:
    try:
        output = git("merge-tree", "--write-tree", "--no-messages", one, other)
    except GitError as error:
        # At a conflict git fails too, but still prints a tree.
        if re.match("[0-9a-f]{40}", error.output):
            return error.output.split("\n")[0], False
        raise PorchError(error.message, "porch needs git 2.38 or later.") from None
    return output.split("\n")[0], True


def without_credentials(error: PorchError) -> GitError:
    """Return the error less the user names and passwords of any URL in it."""
    return GitError(re.sub(r"//[^/@\s]+@", "//", error.message))

"""Fast-forwards a person's own checkout.

git writes the files one by one and then moves the branch, so a failure can leave half of them
written. They are taken back, at once or at the next attempt.
"""

from contextlib import suppress
from pathlib import Path

from porch.errors import PorchError, Refused
from porch.files import write_atomic
from porch.repo import diffs, provided_files
from porch.repo.discard import Restore, discard
from porch.repo.git import Git
from porch.repo.history import History

NO_PROJECT = "merge"
"""The name under which `porch salvage` lists what was saved from a checkout's merge."""


def fast_forward(git: Git, commit: str) -> None:
    """Move the checkout and its branch to `commit`. The caller holds `git.locked()`.

    Refuses if uncommitted files are in the way.
    """
    _undo_unfinished(git)
    provided_files.make_way(git, commit, NO_PROJECT)
    refuse_overlap(git, commit)
    head = git("rev-parse", "HEAD")
    write_atomic(_journal(git), f"{head} {commit}")
    try:
        _merge_whatever_the_settings(git, commit)
    except PorchError as error:
        # git refused before it touched anything, so there is nothing to take back.
        if "would be overwritten" in error.message:
            _journal(git).unlink()
        with suppress(PorchError):
            _undo_unfinished(git)
        raise Refused(
            f"Nothing is merged into {git.root}: {error.message}", "Put that right and merge again."
        ) from None
    _journal(git).unlink()


def _merge_whatever_the_settings(git: Git, commit: str) -> None:
    """A branch's options and the default strategy can each turn a fast-forward into a merge."""
    # Unlike `-c`, this allows `=` in a branch's name.
    no_options = f"--config-env=branch.{git.branch()}.mergeOptions=PORCH_EMPTY"
    options = ("--quiet", "--ff-only", "--strategy=ort", "--no-autostash", "--no-overwrite-ignore")
    git.with_env(PORCH_EMPTY="")(no_options, "merge", *options, commit)


def _journal(git: Git) -> Path:
    """Return the file that names the old and the new commit while the checkout is moving."""
    return git.directory / "porch-forward"


def refuse_overlap(git: Git, commit: str) -> None:
    """Refuse if moving the checkout to `commit` would touch an uncommitted or ignored file."""
    with History(git.root) as history:
        incoming = set(history.changed_paths("HEAD", commit))
    every_file = ["--no-renames", "--untracked-files=all", "--ignored=matching"]
    entries = git.fields("status", "--porcelain", "-z", *every_file)
    # Each entry is two letters, a space and the path.
    uncommitted = {entry[3:] for entry in entries}
    overlap = sorted(incoming & uncommitted)
    if overlap:
        raise Refused(
            f"Nothing is merged: {git.root} has uncommitted changes to {', '.join(overlap[:10])}.",
            "Commit, stash or move them, then merge again.",
        )


def _undo_unfinished(git: Git) -> None:
    """Take back the files that an unfinished attempt wrote. Any edited since then stay."""
    journal = _journal(git)
    if not journal.exists():
        return
    old, new = journal.read_text("utf-8").split()
    # If HEAD has moved, the attempt finished or the person has gone on from it.
    if git("rev-parse", "HEAD") == old:
        changes = diffs.changes(git, old, new)
        written = [change.path for change in changes if not _was_edited(git, change, new)]
        if written:
            discard(git, NO_PROJECT, "a merge that was cut short", Restore(written, old))
    journal.unlink()


def _was_edited(git: Git, change: diffs.Changed, commit: str) -> bool:
    """Say whether a path holds anything but all or the start of what git was writing there."""
    file = git.root / change.path
    intended = b""
    if change.kind != "D":
        intended = git.raw("cat-file", "--filters", f"{commit}:{change.path}")
    if file.is_file():
        return not intended.startswith(file.read_bytes())
    return file.is_dir()

"""Moves a person's own checkout forward. git does not do that in one step, so a failure is cleared up here."""

from contextlib import suppress

from porch.errors import PorchError, Refused
from porch.files import write_atomic
from porch.repo import snapshot
from porch.repo.git import Git, literal


def fast_forward(git: Git, commit: str) -> None:
    """Refuses if uncommitted files are in the way. The caller holds `git.changing()`."""
    _undo_unfinished(git)
    paths = {it.path for it in snapshot.changes(git, "HEAD", commit)}
    status = git.fields(
        "status", "--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignored=matching"
    )
    if overlap := sorted(paths & {entry[3:] for entry in status}):
        raise Refused(
            f"Nothing is merged: {git.root} has uncommitted changes to {', '.join(overlap[:10])}.",
            "Commit, stash or move them, then merge again.",
        )
    memo = git.directory / "porch-forward"
    write_atomic(memo, f"{git('rev-parse', 'HEAD')} {commit}")
    try:
        git(
            "merge",
            "--quiet",
            "--ff-only",
            "--no-autostash",
            "--no-overwrite-ignore",
            commit,
        )
    except PorchError as error:
        if "would be overwritten" in error.message:
            memo.unlink()  # git refused before it touched anything.
        with suppress(PorchError):
            _undo_unfinished(git)
        raise Refused(
            f"Nothing is merged into {git.root}: {error.message}", "Put that right and merge again."
        ) from None
    memo.unlink()


def _undo_unfinished(git: Git) -> None:
    """Take back the files that an earlier attempt wrote, whole or in part. Any edited since then stay."""
    memo = git.directory / "porch-forward"
    if not memo.exists():
        return
    before, target = memo.read_text("utf-8").split()
    for changed in (
        snapshot.changes(git, before, target) if git("rev-parse", "HEAD") == before else []
    ):
        file = git.root / changed.path
        written = (
            git.raw("cat-file", "--filters", f"{target}:{changed.path}")
            if changed.kind != "D"
            else b""
        )
        if file.is_dir() or (file.is_file() and not written.startswith(file.read_bytes())):
            continue
        git("reset", "--quiet", "--", literal(changed.path))
        file.unlink(missing_ok=True) if changed.kind == "A" else git(
            "checkout-index", "-f", "-u", "--", changed.path
        )
    memo.unlink()

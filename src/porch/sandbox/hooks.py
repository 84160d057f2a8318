"""A commit whose hooks run inside the sandbox, where git is only a copy. The commit itself is made outside."""

import os
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Protocol, TypeVar

from porch.repo.git import Git
from porch.sandbox.folder import Folder
from porch.sandbox.gitview import settings

_BEFORE = {
    "pre-commit": "",
    "prepare-commit-msg": '"$0/message" message',
    "commit-msg": '"$0/message"',
}
_AS_GIT_DOES = (
    'export GIT_EDITOR=: GIT_INDEX_FILE="$(git rev-parse --path-format=absolute --git-path index)"'
)


class Ended(Protocol):
    @property
    def status(self) -> int | None: ...


Result = TypeVar("Result", bound=Ended)


def commit(
    git: Git,
    common: Path,
    message: str,
    inside: Callable[[list[str], list[Path], Path], Result],
    outside: Callable[[bytes], Result],
) -> Result:
    """`inside` runs an argv, given paths to read and a folder to write. `outside` commits with a message."""
    folder = (
        git.root / Path(settings(git.root).get("core.hookspath") or common / "hooks").expanduser()
    )
    # A hook is looked for out here, so that one which cannot be seen inside fails instead of being passed over.
    present = [name for name in (*_BEFORE, "post-commit") if os.access(folder / name, os.X_OK)]
    reads = _reads(folder, git.root, common, present)
    with tempfile.TemporaryDirectory(prefix="porch-", ignore_cleanup_errors=True) as name:
        exchange = Folder(Path(name).resolve())
        exchange.write("message", message.encode())

        def run(*lines: str) -> Result:
            return inside(
                ["/bin/sh", "-ec", "\n".join([_AS_GIT_DOES, *lines]), str(exchange.top)],
                reads,
                exchange.top,
            )

        if before := [
            f"git hook run {hook} -- {words}" for hook, words in _BEFORE.items() if hook in present
        ]:
            staged = f'git diff-index --cached -z --name-only {git("write-tree")} >"$0/staged"'
            if (ran := run(*before, staged)).status != 0:
                return ran
            _restage(git, exchange.read("staged") or b"")
        ran = outside(exchange.read("message") or b"")
        if ran.status == 0 and "post-commit" in present:
            run("git hook run post-commit")
        return ran


def _reads(folder: Path, root: Path, common: Path, present: list[str]) -> list[Path]:
    """The hooks' folder and what its links lead to, unless an agent could have made those links."""
    folder = Path(os.path.normpath(folder))
    if common not in folder.parents and (
        folder.is_relative_to(root) or folder.resolve().is_relative_to(root)
    ):
        return []
    links = [folder / name for name in present if (folder / name).is_symlink()]
    return [folder, *(Path(os.path.normpath(folder / it.readlink())) for it in links)]


def _restage(git: Git, listing: bytes) -> None:
    """Stage here what the hooks staged in their copy. Never a folder, which may be a repository of the agent's."""
    paths = (
        path
        for path in listing.split(b"\0")
        if path and not (git.root / os.fsdecode(path)).is_dir()
    )
    git(
        "update-index",
        "--add",
        "--remove",
        "--replace",
        "-z",
        "--stdin",
        stdin=b"".join(it + b"\0" for it in paths),
    )

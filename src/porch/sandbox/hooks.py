"""Makes a commit whose hooks run inside the sandbox.

The git directory in there is only a copy. So the hooks are run one by one, what they staged and
their message are brought out, and the commit itself is made outside.
"""

import os
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Protocol, TypeVar

from porch.repo.git import Git
from porch.sandbox.untrusted_folder import UntrustedFolder

# In git's order, with the arguments that git gives each. $0 is the exchange folder.
_HOOKS_BEFORE_COMMIT = {
    "pre-commit": "",
    "prepare-commit-msg": '"$0/message" message',
    "commit-msg": '"$0/message"',
}
# `git commit` sets these for its hooks, and `git hook run` does not.
_HOOK_VARIABLES = (
    'export GIT_EDITOR=: GIT_INDEX_FILE="$(git rev-parse --path-format=absolute --git-path index)"'
)


class HasStatus(Protocol):
    @property
    def status(self) -> int | None: ...


Result = TypeVar("Result", bound=HasStatus)


def commit(
    git: Git,
    common: Path,
    message: str,
    inside: Callable[[list[str], list[Path], Path], Result],
    outside: Callable[[bytes], Result],
) -> Result:
    """Commit what is staged. Returns the result of the hooks if they fail, or else the commit's.

    `inside` runs an argv in the sandbox, given paths to read and a folder to write.
    `outside` commits with a message, and runs no hook.
    """
    folder = _hooks_folder(git, common)
    # Hooks are looked for out here, so that one which cannot be seen inside fails, and is not
    # passed over.
    present = []
    for hook in (*_HOOKS_BEFORE_COMMIT, "post-commit"):
        if os.access(folder / hook, os.X_OK):
            present.append(hook)
    reads = _paths_to_show(folder, git.root, common, present)

    with tempfile.TemporaryDirectory(prefix="porch-", ignore_cleanup_errors=True) as temporary:
        exchange = UntrustedFolder(Path(temporary).resolve())
        exchange.write("message", message.encode())

        def run_inside(lines: list[str]) -> Result:
            script = "\n".join([_HOOK_VARIABLES, *lines])
            return inside(["/bin/sh", "-ec", script, str(exchange.top)], reads, exchange.top)

        lines = []
        for hook, arguments in _HOOKS_BEFORE_COMMIT.items():
            if hook in present:
                lines.append(f"git hook run {hook} -- {arguments}")
        if lines:
            # A formatter stages its changes, and they belong in the commit.
            tree_before = git("write-tree")
            lines.append(f'git diff-index --cached -z --name-only {tree_before} >"$0/staged"')
            result = run_inside(lines)
            if result.status != 0:
                return result
            _stage(git, exchange.read("staged") or b"")

        result = outside(exchange.read("message") or b"")
        # As in git, this hook cannot fail a commit that has been made.
        if result.status == 0 and "post-commit" in present:
            run_inside(["git hook run post-commit"])
        return result


def _hooks_folder(git: Git, common: Path) -> Path:
    configured = git.settings().get("core.hookspath")
    if configured:
        return git.root / Path(configured).expanduser()
    return common / "hooks"


def _paths_to_show(folder: Path, root: Path, common: Path, present: list[str]) -> list[Path]:
    """What the sandbox must show for the hooks to run: their folder, and where its links lead."""
    folder = Path(os.path.normpath(folder))
    is_in_checkout = folder.is_relative_to(root) or folder.resolve().is_relative_to(root)
    # The checkout is shown already, and an agent could have made the links in it.
    if is_in_checkout and common not in folder.parents:
        return []

    paths = [folder]
    for hook in present:
        if (folder / hook).is_symlink():
            target = folder / (folder / hook).readlink()
            paths.append(Path(os.path.normpath(target)))
    return paths


def _stage(git: Git, listing: bytes) -> None:
    """Stage in the real index the paths that the hooks staged in their copy."""
    paths = b""
    for path in listing.split(b"\0"):
        if not path:
            continue
        # A folder may be a repository that the agent made, and git would read its settings.
        if not (git.root / os.fsdecode(path)).is_dir():
            paths += path + b"\0"
    git("update-index", "--add", "--remove", "--replace", "-z", "--stdin", stdin=paths)

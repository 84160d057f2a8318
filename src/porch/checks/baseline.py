"""Runs commands on the base code, in a scratch worktree, to see what the change really did."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from porch.checks import hook_files
from porch.checks.prepare import Listener, prepare
from porch.checks.shell import Shell
from porch.config.model import Config
from porch.errors import PorchError
from porch.evidence.digests import ContentDigests
from porch.files import write_atomic
from porch.locks import locked
from porch.protocol.model import Check
from porch.repo import places, shared_hooks, worktrees
from porch.repo.git import Git

# What a shell returns for a program that it cannot run, or cannot find.
MISSING_PROGRAM_STATUSES = (126, 127)
# The set-up of the project's own worktree has said all that there is to say.
_QUIET = Listener(step=lambda text: None, hook_failed=lambda text, output: None)


class Baseline:
    """The commit from which a project's change starts."""

    def __init__(
        self, content: ContentDigests, config: Config, shell: Shell, private: Path
    ) -> None:
        self._content = content
        self._config = config
        self._shell = shell
        self._private = private

    def status(self, checks: list[Check], checkout: Shell | None = None) -> int | None:
        """Return the exit status of these checks on the base, or None if it cannot be told.

        A caller that is already inside `self.checkout()` passes it on.
        """
        key = "-".join([self._content.fork, *(check.rule for check in checks)])
        cache_file = self._private / "baseline" / key
        if cache_file.exists():
            return int(cache_file.read_text("utf-8"))
        try:
            if checkout:
                status = run_until_failure(checkout, checks)
            else:
                with self.checkout() as fresh_checkout:
                    status = run_until_failure(fresh_checkout, checks)
        except PorchError:
            return None
        # A timeout or a missing program may be mended with no change to the base.
        if status is not None and status not in MISSING_PROGRAM_STATUSES:
            write_atomic(cache_file, str(status))
        return status

    @contextmanager
    def checkout(self) -> Iterator[Shell]:
        """Give a shell in a runnable worktree of the base, which is removed afterwards."""
        repo = self._content.repo
        root = places.scratch_root(repo, self._config.worktree.root, self._private.name)
        with locked(self._private / "baseline.lock"):
            # A run that was killed may have left its worktree behind.
            self._remove(root)
            try:
                worktrees.add_worktree(
                    repo, root, self._private.name, "--detach", self._content.fork
                )
                shell = replace(self._shell, root=root)
                name = self._private.name
                hook_files.provide(repo, self._config, Git(root), name, lambda: "HEAD")
                prepare(repo, self._config, shell, name, _QUIET)
                yield shell
            finally:
                self._remove(root)

    def _remove(self, root: Path) -> None:
        repo = self._content.repo
        shared_hooks.put_back(repo, self._private.name, _QUIET.step)
        worktrees.remove_scratch_worktree(repo, root)


def run_until_failure(shell: Shell, checks: list[Check]) -> int | None:
    """Run the checks' commands in turn. Return 0, the first other status, or None on a timeout."""
    for check in checks:
        result = shell.run(str(check.command), timeout=check.timeout, cwd=check.cwd)
        if result.status != 0:
            return result.status
    return 0

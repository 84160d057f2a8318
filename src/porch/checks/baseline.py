"""Runs commands on the base code, in a scratch worktree, to see what the change really did."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from porch.checks import hook_files, symptoms
from porch.checks.base_results import BaseResult
from porch.checks.commands import Script
from porch.checks.prepare import Listener, prepare
from porch.checks.shell import CommandResult, Shell
from porch.config.model import Config
from porch.errors import PorchError
from porch.evidence.digests import ContentDigests
from porch.locks import locked
from porch.repo import places, shared_hooks, worktrees
from porch.repo.git import Git, nul_separated

# The set-up of the project's own worktree has said all that there is to say.
_QUIET = Listener(step=lambda text: None, hook_failed=lambda text, output: None)


class Baseline:
    """The commit from which a project's change starts. With `fresh`, no result is reused."""

    def __init__(
        self,
        content: ContentDigests,
        config: Config,
        shell: Shell,
        private: Path,
        *,
        fresh: bool = False,
    ) -> None:
        self._content = content
        self._config = config
        self._shell = shell
        self._private = private
        self._fresh = fresh

    def compare(self, script: Script, failure: CommandResult) -> CommandResult | None:
        """Return what a script that has failed gives on the base, or None if that is unknown."""
        shared = self.shared(script)
        with shared.claimed(self._shell.tick):
            known = self._known(shared)
            # A failure of another kind may have been the machine's, and have passed since.
            if known and known.status in (0, failure.status):
                return known
            try:
                with self.checkout() as checkout:
                    result = script.run(checkout)
            except PorchError:
                return None
            self.keep(script, result)
            return result

    def passes(self, script: Script, checkout: Shell) -> bool:
        """Say whether a script passes on the base, for a caller inside `self.checkout()`."""
        known = self._known(self.shared(script))
        if known and known.status == 0:
            return True
        result = script.run(checkout)
        self.keep(script, result)
        return result.status == 0

    def keep(self, script: Script, result: CommandResult) -> None:
        # A timeout or a missing program may be mended with no change to the base.
        if result.status is not None and not symptoms.why_not_started(script.text, result):
            self.shared(script).write(result)

    def shared(self, script: Script, topic: str = "result") -> BaseResult:
        """Return the place of what all projects on this base know of a script."""
        facts = [topic, self._content.fork, *(command.from_the_top for command in script.commands)]
        if "PROJECT_" in script.text:
            facts.append(self._private.name)
        return BaseResult(self._content.repo, self._config, facts)

    @contextmanager
    def checkout(self, *, with_change: bool = False) -> Iterator[Shell]:
        """Give a shell in a runnable worktree of the base, which is removed afterwards.

        `with_change`, it has the change's code too, and none of its records or documents.
        """
        repo = self._content.repo
        root = places.scratch_root(repo, self._config.worktree.root, self._private.name)
        with locked(self._private / "baseline.lock"):
            # A run that was killed may have left its worktree behind.
            self._remove(root)
            try:
                worktrees.add_worktree(
                    repo, root, self._private.name, "--detach", self._content.fork
                )
                if with_change:
                    files = self._content.files
                    code = [file.path for file in files if self._content.is_code(file.path)]
                    self.copy_from_change(root, code)
                shell = replace(self._shell, root=root)
                name = self._private.name
                hook_files.provide(repo, self._config, Git(root), name, lambda: "HEAD")
                prepare(repo, self._config, shell, name, _QUIET)
                yield shell
            finally:
                self._remove(root)

    def copy_from_change(self, root: Path, paths: list[str]) -> None:
        """Make these files of the scratch worktree as the change has them, or remove them."""
        if not paths:
            return
        git = Git(root).with_env(GIT_LITERAL_PATHSPECS="1")
        options = ("--no-overlay", "--pathspec-from-file=-", "--pathspec-file-nul")
        git("checkout", *options, self._content.snapshot, stdin=nul_separated(paths))

    def _known(self, shared: BaseResult) -> CommandResult | None:
        if self._fresh:
            return None
        return shared.read()

    def _remove(self, root: Path) -> None:
        repo = self._content.repo
        shared_hooks.put_back(repo, self._private.name, _QUIET.step)
        worktrees.remove_scratch_worktree(repo, root)

"""Runs commands on the base code, in a scratch worktree, to see what the change really did."""

from collections.abc import Callable, Iterator, Sequence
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
from porch.repo import diffs, places, shared_hooks, worktrees
from porch.repo.git import Git
from porch.repo.operands import nul_separated
from porch.runners.base import Case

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

    @property
    def commit(self) -> str:
        return self._content.fork

    def compare(self, script: Script, failure: CommandResult) -> CommandResult | None:
        """Return what a script that has failed gives on the base, or None if that is unknown."""
        shared = self.shared(script)
        with shared.claimed(self._shell.tick):
            known = self._known(shared)
            # A failure of another kind may have been the machine's, and have passed since.
            is_alike = known and known.status in (0, failure.status)
            # And a program that the base's run found may have gone since.
            if is_alike and not symptoms.lacks_program(script.text, failure):
                return known
            try:
                with self.checkout() as checkout:
                    result = script.run(checkout)
            except PorchError:
                return None
            self.keep(script, result)
            return result

    def passes(self, script: Script, checkout: Callable[[], Shell]) -> bool:
        """Say whether a script passes on the base. `checkout` gives a worktree of that."""
        known = self._known(self.shared(script))
        if known and known.status == 0:
            return True
        result = script.run(checkout())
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

    def keep_cases(self, script: Script, code: str, cases: Sequence[Case]) -> None:
        """Keep how each test ended on the code with this digest, for projects that start there."""
        self._cases(script, code).write_cases(cases)

    def known_cases(self, script: Script) -> list[Case] | None:
        """Return how each of the base's tests ends on the base, if that was ever seen."""
        if self._fresh:
            return None
        return self._cases(script, self._content.at_fork().code).read_cases()

    def _cases(self, script: Script, code: str) -> BaseResult:
        commands = [one.from_the_top for one in script.commands if one.purpose == "tests"]
        return BaseResult(self._content.repo, self._config, ["cases", code, *commands])

    @contextmanager
    def checkout(
        self, *, with_change: bool = False, tick: Callable[[], None] = lambda: None
    ) -> Iterator[Shell]:
        """Give a shell in a runnable worktree of the base, which is removed afterwards.

        `with_change`, it has the change's code too, and none of its records or documents.
        `tick` is called while a command runs there, and may raise to end it.
        """

        def both_ticks() -> None:
            self._shell.tick()
            tick()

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
                    _copy(root, self._content.snapshot, code)
                shell = replace(self._shell, root=root, tick=both_ticks)
                name = self._private.name
                hook_files.provide(repo, self._config, Git(root), name, lambda: "HEAD")
                prepare(repo, self._config, shell, name, _QUIET)
                yield shell
            finally:
                self._remove(root)

    def switch(self, checkout: Shell, old: str, new: str) -> None:
        """Give a `checkout` that holds the tree `old` the code of `new`, and its packages."""
        changes = diffs.changes(self._content.git, old, new)
        paths = [changed.path for changed in changes if self._content.is_code(changed.path)]
        _copy(checkout.root, new, paths)
        prepare(self._content.repo, self._config, checkout, self._private.name, _QUIET)

    def _known(self, shared: BaseResult) -> CommandResult | None:
        if self._fresh:
            return None
        return shared.read()

    def _remove(self, root: Path) -> None:
        repo = self._content.repo
        shared_hooks.put_back(repo, self._private.name, _QUIET.step)
        worktrees.remove_scratch_worktree(repo, root)


def _copy(root: Path, tree: str, paths: list[str]) -> None:
    """Make these files of the scratch worktree as the tree has them, or remove them."""
    if not paths:
        return
    git = Git(root).with_env(GIT_LITERAL_PATHSPECS="1")
    options = ("--no-overlay", "--pathspec-from-file=-", "--pathspec-file-nul")
    git("checkout", *options, tree, stdin=nul_separated(paths))

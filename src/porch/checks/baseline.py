"""Runs a command on the base code, in a scratch worktree, to see what the change really did."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace
from pathlib import Path

from porch import markdown
from porch.checks.prepare import prepare
from porch.checks.shell import CommandResult, Shell
from porch.checks.weakening import adds_inline_test, is_test
from porch.config.model import Config
from porch.errors import PorchError
from porch.evidence.digests import ContentDigests
from porch.files import write_atomic
from porch.locks import locked
from porch.protocol.model import Check
from porch.repo import branches
from porch.repo.git import Git, literal
from porch.repo.repository import BUILDERS
from porch.status.model import Outcome
from porch.status.names import private_name

EXCEPTION_HEADING = "No Regression Test"


@dataclass(frozen=True)
class Baseline:
    content: ContentDigests
    config: Config
    shell: Shell
    private: Path

    def status(self, commands: list[Check], shell: Shell | None = None) -> int | None:
        """How these commands end on the base alone. None if that cannot be told."""
        memo = (
            self.private / "baseline" / "-".join([self.content.fork, *(it.rule for it in commands)])
        )
        if memo.exists():
            return int(memo.read_text("utf-8"))
        try:
            with nullcontext(shell) if shell else self._checkout() as ready:
                status = _run_all(ready, commands).status
        except PorchError:
            return None
        if status not in (None, 126, 127):
            write_atomic(memo, str(status))
        return status

    def regression(self, commands: list[Check]) -> tuple[Outcome, str]:
        """Whether the change's tests fail without the rest of it. The caller has seen them pass with it."""
        content = self.content
        code = [it for it in content.files if content.is_code(it.path)]
        tests = [it.path for it in code if is_test(it.path) and it.kind != "D"]
        excuse = self._excuse()
        if not tests and adds_inline_test(content):
            return (
                "not proven",
                "the new tests are inside source files, so they cannot run without the fix",
            )
        if not tests:
            return excuse or ("failed", f"no test was added. {self._advice()}")
        try:
            with self._checkout() as shell:
                alone = self.status(commands, shell)
                git = Git(shell.root)
                git("checkout", content.snapshot, "--", *map(literal, tests))
                ran = _run_all(shell, commands)
        except PorchError as error:
            return "not proven", f"the base could not be set up: {error.message.splitlines()[0]}"
        names = ", ".join(tests[:5]) + (" and others" if tests[5:] else "")
        if ran.status == 0:
            return excuse or (
                "failed",
                f"the tests in {names} pass without the fix. {self._advice()}",
            )
        if alone != 0:
            return "not proven", "the tests already fail on the base, without the new ones"
        how = "hang" if ran.status is None else "fail"
        return "passed", f"with {names}, the tests {how} on the base code and pass with the fix"

    def _excuse(self) -> tuple[Outcome, str] | None:
        for phase in self.content.protocol.phases:
            found = markdown.section(self.content.text(phase), EXCEPTION_HEADING)
            if found and found.body:
                return (
                    "not proven",
                    f"the builder claims an exception: {' '.join(found.body.split())[:500]}",
                )
        return None

    def _advice(self) -> str:
        where = next(iter(self.content.paths.values()), None)
        return "Add a test that fails without the fix" + (
            f"; if none is possible, say why under `## {EXCEPTION_HEADING}` in {where}"
            if where
            else ""
        )

    @contextmanager
    def _checkout(self) -> Iterator[Shell]:
        repo = self.content.repo
        root = repo.main / BUILDERS / f".base-{private_name(self.content.status.id)}"
        with locked(self.private / "baseline.lock"):
            branches.remove_worktree(repo, root)
            try:
                branches.add_worktree(repo, root, "--detach", self.content.fork)
                shell = replace(self.shell, root=root)
                prepare(repo, self.config, shell, lambda _: None)
                yield shell
            finally:
                branches.remove_worktree(repo, root)


def _run_all(shell: Shell, commands: list[Check]) -> CommandResult:
    for check in commands:
        ran = shell.run(str(check.command), timeout=check.timeout, cwd=check.cwd)
        if ran.status != 0:
            break
    return ran

"""Runs the repository's commit hooks, one by one, in the project's checkout.

porch then makes the commit itself, with no hook. So it knows which hook refused, a hook can run
in a sandbox, and no hook gets the key that signs the commit.
"""

import os
import re
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from porch.checks.shell import CommandResult, Shell
from porch.errors import PorchError
from porch.project.content import ProjectState
from porch.project.project import Project
from porch.project.shell import set_up_worktree, tool_shell
from porch.repo import marks, snapshot
from porch.repo.check_artifacts import CheckArtifacts
from porch.repo.git import HOOK_SECONDS, Git
from porch.repo.identity import has_trusted_identity
from porch.repo.operands import nul_separated
from porch.repo.settings import expand_home
from porch.sandbox.untrusted_folder import UntrustedFolder

MESSAGE_HOOKS = ("prepare-commit-msg", "commit-msg")

_CANNOT_START = (126, 127)
# lefthook's script says this, and lets the commit pass.
_NO_LEFTHOOK = "Can't find lefthook"
# What shells, npx, lint-staged and pre-commit say when the machine lacks something.
_LACKS_A_TOOL = (
    r"command not found|: not found$|could not determine executable|npx canceled|spawn \S+ ENOENT"
    r"|Executable `.+` not found|`pre-commit` not found"
    r"|An unexpected error has occurred|^(fatal|error): cannot (run|exec)"
)
# `git commit` sets these for its hooks, and `git hook run` does not. $0 is the exchange folder.
_HOOK_VARIABLES = (
    'export GIT_EDITOR=: GIT_INDEX_FILE="$(git rev-parse --path-format=absolute --git-path index)"'
)


class CommitRefused(PorchError):
    """A commit cannot be made, for a reason that no agent can mend.

    The first line of the message is the cause. The rest is what git or the hook printed.
    """


class Hooks:
    """The hooks of one checkout, while the guard is up."""

    def __init__(self, project: Project, git: Git, shell: Shell, exchange: UntrustedFolder) -> None:
        self._project = project
        self.git = git
        """Holds the checkout's lock, and runs no hook."""
        self._shell = shell
        self._exchange = exchange
        self._has_index_for_messages = False

    def pre_commit(self, timeout: float = HOOK_SECONDS) -> CommandResult:
        """Run `pre-commit` on what is staged. What it stages stays staged."""
        if not self._shell.sandbox:
            return self._run(['git "$@" hook run pre-commit'], timeout)
        # The git directory in there is a copy, so what was staged has to be brought out.
        before = self.git("write-tree")
        lines = [
            'status=0; git "$@" hook run pre-commit || status=$?',
            f'git diff-index --cached -z --name-only {before} >"$0/staged"',
            'exit "$status"',
        ]
        result = self._run(lines, timeout)
        self._stage(os.fsdecode(self._exchange.read("staged") or b"").split("\0")[:-1])
        return result

    def judge_message(self, message: str) -> tuple[str | None, CommandResult]:
        """Return the message as the hooks leave it, or None if they refuse it; and their result."""
        self._make_index_for_messages()
        self._exchange.write("COMMIT_EDITMSG", message.encode(errors="replace"))
        lines = ['export GIT_INDEX_FILE="$0/index"']
        if self.git.has_hook("prepare-commit-msg"):
            lines.append('git "$@" hook run prepare-commit-msg -- "$0/COMMIT_EDITMSG" message')
        if self.git.has_hook("commit-msg"):
            lines.append('git "$@" hook run commit-msg -- "$0/COMMIT_EDITMSG"')
        result = self._run(lines, HOOK_SECONDS)
        final = (self._exchange.read("COMMIT_EDITMSG") or b"").decode(errors="replace")
        if result.status != 0 or not final.strip():
            return None, result
        return final, result

    def post_commit(self) -> None:
        """As in git, this hook cannot fail a commit that has been made."""
        if self.git.has_hook("post-commit"):
            self._run(['git "$@" hook run post-commit'], HOOK_SECONDS)

    def _run(self, lines: list[str], timeout: float) -> CommandResult:
        # Hooks inherit these options, so they are given only where they are needed.
        options = []
        if not has_trusted_identity(self.git):
            options = self.git.identity_options()
        script = "\n".join([_HOOK_VARIABLES, *lines])
        argv = ["/bin/sh", "-ec", script, str(self._exchange.top), *options]
        result = self._shell.run(argv, timeout=timeout)
        if _NO_LEFTHOOK in result.output and result.status == 0:
            self._report_once("the hooks did not run, since lefthook is not installed")
        return result

    def _report_once(self, warning: str) -> None:
        record = self._project.record
        if all(moment.text != warning for moment in record.status.log):
            record.store.report(warning)

    def _make_index_for_messages(self) -> None:
        """Give the hooks an index that has every edit, since pre-commit stashes any other."""
        if self._has_index_for_messages:
            return
        index = self._exchange.top / "index"
        with tempfile.TemporaryDirectory(prefix="porch-") as folder:
            copy = Path(shutil.copy2(self.git.directory / "index", folder))
            scratch = self.git.with_env(GIT_INDEX_FILE=str(copy))
            snapshot.stage(scratch, exclude=CheckArtifacts(self.git).paths())
            self._exchange.write(index.name, copy.read_bytes())
        self._has_index_for_messages = True

    def _stage(self, paths: list[str]) -> None:
        # A folder may be a repository that the agent made, and git would read its settings.
        files = [path for path in paths if not (self.git.root / path).is_dir()]
        options = ("--add", "--remove", "--replace", "-z", "--stdin")
        self.git("update-index", *options, stdin=nul_separated(files))


def has_any(project: Project, names: Sequence[str]) -> bool:
    """Say whether one of these hooks would run. A new worktree gets them with its set-up."""
    checkouts = [project.location.git, project.workspace.repo.git]
    return any(git.has_hook(name) for git in checkouts for name in names)


def set_up(project: Project, state: ProjectState) -> None:
    """Give the hooks their tools. A worktree that a person made is theirs to set up."""
    if marks.read(project.location.git.directory):
        set_up_worktree(project, state)


@contextmanager
def opened(project: Project, state: ProjectState) -> Iterator[Hooks]:
    """Raise the guard and lock the checkout, for running hooks and committing."""
    name, _, email = project.workspace.repo.identity().removesuffix(">").partition(" <")
    with (
        tool_shell(project, state) as shell,
        project.location.git.locked() as git,
        tempfile.TemporaryDirectory(prefix="porch-", ignore_cleanup_errors=True) as folder,
    ):
        exchange = UntrustedFolder(Path(folder).resolve())
        # With git's mark, so that the locks of a hook that is killed are cleared.
        variables = {**shell.variables, **git.env}
        variables.update(GIT_AUTHOR_NAME=name, GIT_AUTHOR_EMAIL=email)
        shell = replace(shell, variables=variables, exchange=exchange.top)
        shell = replace(shell, tooling=True, sets_ci=False)
        if shell.sandbox:
            shell = replace(shell, reads=_paths_to_show(git, project.workspace.repo.common))
        yield Hooks(project, git, shell, exchange)


def why_it_cannot_run(result: CommandResult) -> str | None:
    """Return the reason, if a hook failed without judging anything."""
    if result.status is None:
        return "it does not come to an end"
    if result.status == 0:
        return None
    if result.status in _CANNOT_START or re.search(_LACKS_A_TOOL, result.tail, re.MULTILINE):
        return "a tool that it needs is missing"
    return None


def cannot_run(name: str, why: str, output: str) -> CommitRefused:
    return CommitRefused(
        f"The {name} hook cannot run: {why}.\n{output}",
        "Install what it needs, or have worktree.postSpawn do that in each worktree.",
    )


def _paths_to_show(git: Git, common: Path) -> list[Path]:
    """What a sandbox must show for the hooks to run: their folder, and where its links lead."""
    folder = common / "hooks"
    configured = git.settings().get("core.hookspath")
    if configured:
        folder = Path(os.path.normpath(git.root / expand_home(configured)))
    is_in_checkout = folder.is_relative_to(git.root) or folder.resolve().is_relative_to(git.root)
    # The checkout is shown already, and an agent could have made the links in it.
    if is_in_checkout and common not in folder.parents:
        return []
    paths = [folder]
    for name in ("pre-commit", *MESSAGE_HOOKS, "post-commit"):
        if (folder / name).is_symlink():
            paths.append(Path(os.path.normpath(folder / (folder / name).readlink())))
    return paths

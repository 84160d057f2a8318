"""A scratch worktree of the audited content, set up by the settings of the base."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from porch import lazy
from porch.audit.delivered import Delivered
from porch.checks import hook_files
from porch.checks.commands import CheckCommands
from porch.checks.links import symlinked_files
from porch.checks.prepare import Listener, prepare
from porch.checks.shell import Shell
from porch.config.layers import CONFIG_FILE, parse_config, read_layers
from porch.config.model import Config
from porch.evidence.digests import ContentDigests
from porch.files import decode
from porch.locks import locked
from porch.project import guard
from porch.project.project import Project
from porch.project.shell import shell_for
from porch.repo import places, shared_hooks, worktrees
from porch.repo.git import Git
from porch.repo.repository import Repository


class Scratch(NamedTuple):
    shell: Shell
    config: Config
    commands: CheckCommands
    private: Path
    """For logs. It is not the project's own folder, whose logs and results stay as they are."""


@contextmanager
def checkout(project: Project, delivered: Delivered, trusted: str) -> Iterator[Scratch]:
    """Give a runnable worktree, which is removed afterwards. `trusted` is the base's ref."""
    repo = project.workspace.repo
    content = delivered.state.content
    config = _settings(repo, delivered.settings_from)
    _use_sandbox_of_base(project, _settings(repo, trusted), config)
    owner = f"audit-{project.private.folder.name}"
    private = repo.private / "audits" / owner
    say = partial(project.say, "step")
    listener = Listener(say, lambda warning, output: project.say("warning", warning))
    root = places.scratch_root(repo, config.worktree.root, owner)
    base_root = places.scratch_root(repo, config.worktree.root, f"base-of-{owner}")
    with (
        locked(private / "audit.lock"),
        guard.raised_for_scratch(project, delivered.state) as guarded,
        _worktree(repo, base_root, owner, delivered.settings_from),
        _worktree(repo, root, owner, project.location.git("rev-parse", content.tip)),
    ):
        # In CI the main checkout is the branch under audit, so commands are detected in the base.
        commands = CheckCommands(base_root, root, config)
        shell = shell_for(guarded, root)
        restore(root, content)
        hook_files.provide(repo, config, Git(root), owner, lambda: content.fork)
        prepare(repo, config, shell, owner, listener)
        yield Scratch(shell, config, commands, private)


def restore(root: Path, content: ContentDigests) -> None:
    """Make the scratch worktree's files those of the content, which may be uncommitted."""
    Git(root)("read-tree", "--reset", "-u", "--no-recurse-submodules", content.snapshot)


@contextmanager
def _worktree(repo: Repository, root: Path, owner: str, commit: str) -> Iterator[None]:
    had_folder = root.parent.exists()
    # An audit that was killed may have left its worktree behind.
    worktrees.remove_scratch_worktree(repo, root)
    try:
        worktrees.add_worktree(repo, root, owner, "--detach", commit)
        yield
    finally:
        shared_hooks.put_back(repo, owner, lambda text: None)
        worktrees.remove_scratch_worktree(repo, root)
        if not had_folder:
            with suppress(OSError):  # Another command may have put a worktree there meanwhile.
                root.parent.rmdir()


def _settings(repo: Repository, commit: str) -> Config:
    """Return the repository's settings in this commit, between the user's own layers."""
    weaker = {}
    stronger = {}
    for source, text in read_layers(repo.main).items():
        path = Path(source)
        if path.parent != (repo.main / CONFIG_FILE).parent:
            weaker[source] = text
        # A local file that is committed may be the audited branch's, and not the user's.
        elif path != repo.main / CONFIG_FILE and not repo.git("ls-files", "--", source):
            stronger[source] = text
    source = f"{commit}:{CONFIG_FILE}"
    shared = decode(repo.git.blob(commit, CONFIG_FILE) or b"", source)
    return parse_config({**weaker, source: shared, **stronger})


def _use_sandbox_of_base(project: Project, on_base: Config, config: Config) -> None:
    """A branch that is checked out cannot switch the base's sandbox off, or widen it."""
    workspace = project.workspace
    if on_base.sandbox.kind != "none":
        open_sandbox = lazy.load("porch.sandbox.sandbox:open_sandbox")
        linked_files = partial(symlinked_files, workspace.repo.main, config)
        workspace.sandbox = open_sandbox(on_base.sandbox, workspace.repo, linked_files)
    if workspace.sandbox:
        workspace.sandbox.require()

"""Calls git in one directory."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from porch import process
from porch.errors import PorchError
from porch.files import joined
from porch.locks import locked
from porch.repo import call_settings, ref_files, relative_urls, remembered
from porch.repo.operands import is_object_id, literal
from porch.repo.settings import Setting, read_settings
from porch.repo.trusted_identity import TrustedIdentity

NETWORK_SECONDS = 120
HOOK_SECONDS = 1800

NOT_INTO_SUBMODULES = "--ignore-submodules=dirty"
"""For a diff against the files. Without it git runs in each submodule, by that one's settings."""

REFTABLE_HEAD = "ref: refs/heads/.invalid"
"""What the file HEAD says in a reftable repository, which keeps the real HEAD elsewhere."""

REFLOG_MARK = "porch"
"""Begins the reflog's entry for each move of a branch by porch, which tells it from an agent's."""

_COMMITTING = ("commit", "commit-tree", "merge")
_MOVING_REFS = ("commit", "merge", "update-ref")
_REACHING_A_REMOTE = ("fetch", "ls-remote", "push")


class GitError(PorchError):
    """git ended with an error."""

    output = ""
    """What git printed, without porch's words around it."""


def failure(command: str, output: bytes) -> GitError:
    """Return the error for a git command that failed with this output."""
    reason = output.decode(errors="replace").strip().removeprefix("fatal: ")
    error = GitError(f"git {command} failed: {reason}")
    error.output = reason
    return error


class Git:
    """Runs git in `root`. No call runs a hook, unless it is made through `with_hooks()`."""

    def __init__(
        self, root: Path, env: Mapping[str, str] | None = None, *, runs_hooks: bool = False
    ) -> None:
        self.root = root
        self.env: Mapping[str, str] = env or {}
        self.runs_hooks = runs_hooks

    def with_env(self, **env: str) -> "Git":
        """Return a Git whose calls also get these environment variables."""
        return Git(self.root, {**self.env, **env}, runs_hooks=self.runs_hooks)

    def with_hooks(self) -> "Git":
        """Return a Git whose calls run the repository's hooks, which an agent may have written."""
        return Git(self.root, self.env, runs_hooks=True)

    # Running a command

    def __call__(self, *args: str, stdin: bytes = b"", timeout: float | None = None) -> str:
        """Run a command and return its output as text, without the final newline."""
        output = self.raw(*args, stdin=stdin, timeout=timeout)
        return os.fsdecode(output).rstrip("\n")

    def raw(self, *args: str, stdin: bytes = b"", timeout: float | None = None) -> bytes:
        """Run a command and return its output as it is. Raises GitError if it fails."""
        question = self._fixed_question(args)
        if question is None:
            return self._run(self.options(), args, stdin, timeout)
        output = remembered.outputs.get((self.root, question))
        if output is None:
            output = self._run(self.options(), args, stdin, timeout)
            # A ref may have moved while git ran.
            if question == args or question == self._fixed_question(args):
                remembered.keep_output(self.root, question, output)
        return output

    def attempt(self, *args: str) -> str | None:
        """Run a command and return its output, or None if it fails."""
        try:
            return self(*args)
        except GitError:
            return None

    def fields(self, *args: str) -> list[str]:
        """Run a command that was given `-z`, and return its output split into fields."""
        return os.fsdecode(self.raw(*args)).split("\0")[:-1]

    def fields_of_each(self, *commands: Sequence[str]) -> list[list[str]]:
        """Do as `fields` does for several commands that only read, all at the same time."""
        return process.in_parallel(lambda command: self.fields(*command), commands)

    def options(self) -> list[str]:
        """Return the `-c` options that stand between `git` and the command in every call."""
        return call_settings.options(self.root, runs_hooks=self.runs_hooks)

    def identity_options(self) -> list[str]:
        """Return the options with which a commit is the person's, whatever an agent has set."""
        if not (self.root / ".git").exists():
            return []
        return TrustedIdentity(self.common_directory).options()

    def _run(
        self,
        options: list[str],
        args: tuple[str, ...],
        stdin: bytes = b"",
        timeout: float | None = None,
    ) -> bytes:
        words = [arg for arg in args if not arg.startswith("-") and "=" not in arg]
        command = next(iter(words), args[0])
        variables = dict(call_settings.FIXED_VARIABLES)
        if command in _COMMITTING:
            variables["GIT_REFLOG_ACTION"] = REFLOG_MARK
            options = [*options, *self.identity_options()]
        if command == "fetch":
            # Tags too get a reflog, which tells those that porch fetched from an agent's.
            options = [*options, "-c", "core.logAllRefUpdates=always"]
        elif command in _MOVING_REFS:
            options = [*options, "-c", "core.logAllRefUpdates=true"]
        if command in _REACHING_A_REMOTE and (self.root / ".git").is_file():
            for number, (key, value) in enumerate(self._url_rewrites(words).items()):
                # Unlike `-c`, this allows `=` in a key.
                options = [*options, f"--config-env={key}=PORCH_URL_{number}"]
                variables[f"PORCH_URL_{number}"] = value
        if command == "push":
            options = [*options, *self._not_as_mirror(words)]
        if command == "update-ref":
            args = _with_reflog_mark(args)
        env = process.environment(**{**variables, **self.env})
        argv = ["git", *options, *args]
        done = process.run(argv, cwd=self.root, env=env, stdin=stdin, timeout=timeout)
        if done.returncode and command == "push":
            # A pre-push hook gives its reasons on either stream.
            raise failure(command, done.stdout + done.stderr)
        if done.returncode:
            raise failure(command, done.stderr or done.stdout)
        return done.stdout

    def _fixed_question(self, args: tuple[str, ...]) -> tuple[str, ...] | None:
        """Return all that a command's answer depends on, or None if that is not known."""
        ids: dict[str, str] = {}
        if refs := remembered.refs_named(args):
            ids = self._in_ref_files(*refs) or {}
        if not all(is_object_id(stored) for stored in ids.values()):
            return None
        by_id = tuple(ids.get(arg, arg) for arg in args)
        if remembered.reads_only_objects(by_id) or self._walks_fixed_history(by_id):
            return (*args, *ids.values())
        return None

    def _walks_fixed_history(self, args: tuple[str, ...]) -> bool:
        """Say whether a command only walks a history that cannot change, as a shallow one can."""
        if not remembered.walks_from_ids(args):
            return False
        try:
            return not (self.common_directory / "shallow").exists()
        except OSError:
            return False  # This is not the top of a checkout.

    def _in_ref_files(self, *names: str) -> dict[str, str] | None:
        """Return what the files say of those refs that exist, or None if only git can tell."""
        if self.env:
            return None  # A variable may lead git to another repository.
        try:
            return ref_files.read(self.directory, self.common_directory, names)
        except (OSError, ValueError):
            return None

    def _not_as_mirror(self, remotes: list[str]) -> list[str]:
        """Return the options with which a clone made by `--mirror` can push a single branch."""
        options = []
        for remote in remotes:
            if f"remote.{remote}.mirror" in self.settings():
                options += ["-c", f"remote.{remote}.mirror=false"]
        return options

    def _url_rewrites(self, remotes: list[str]) -> dict[str, str]:
        common = self.common_directory.resolve()
        return relative_urls.rewrites(self.root, common, self.scoped_settings(), remotes)

    # The user's own configuration. These calls run no hook, so they need no `options`.

    def settings(self) -> dict[str, str]:
        """Return the configuration as the user has it, without what porch sets for its calls."""
        return {setting.key: setting.value for setting in self.scoped_settings()}

    def scoped_settings(self) -> list[Setting]:
        """Return the same with each value's scope, and with the values that later ones replace."""
        return read_settings(self.root, self.directory, self.common_directory.resolve())

    def has_hook(self, name: str) -> bool:
        """Say whether the user's own git would run a hook of this name in this checkout."""
        settings = self.settings()
        folder = self.common_directory / "hooks"
        if "core.hookspath" in settings:
            output = self._run([], ("rev-parse", "--git-path", "hooks"))
            folder = self.root / os.fsdecode(output).removesuffix("\n")
        hook = folder / name
        # husky installs every hook, and each does nothing unless the folder above has a script.
        is_idle = folder.name == "_" and not (folder.parent / name).exists()
        if os.access(hook, os.X_OK) and hook.is_file() and not is_idle:
            return True
        if not any(key.startswith("hook.") for key in settings):
            return False
        # This fails if none is configured for this event, and in a git too old to have such hooks.
        try:
            self._run([], ("hook", "list", name))
        except GitError:
            return False
        return True

    # Common questions

    def commit_of(self, revision: str) -> str | None:
        """Return the id of the commit that a revision names, or None if it names none."""
        last = remembered.commits.get((self.root, revision))
        if last and self._in_ref_files(revision) == {revision: last}:
            return last
        peeled = f"{revision}^{{commit}}"
        commit = self.attempt("rev-parse", "--quiet", "--verify", "--end-of-options", peeled)
        if commit:
            remembered.keep(remembered.commits, (self.root, revision), commit)
        return commit

    def tips(self, *refs: str) -> dict[str, str]:
        """Return the commit of each of these refs that exists, by its full name, in this order."""
        last = remembered.tips.get((self.root, refs))
        if last is not None and self._in_ref_files(*refs) == last:
            return dict(last)
        listing = self("for-each-ref", "--format=%(refname) %(objectname)", *refs)
        existing = dict(line.split(" ") for line in listing.split("\n") if line)
        # git also lists what is under a name, such as refs/heads/a/b for refs/heads/a.
        tips = {ref: existing[ref] for ref in refs if ref in existing}
        remembered.keep(remembered.tips, (self.root, refs), tips)
        return dict(tips)

    def contains(self, descendant: str, ancestor: str) -> bool:
        """Say whether `ancestor` is `descendant` or is in its history."""
        return self.attempt("merge-base", "--is-ancestor", ancestor, descendant) is not None

    def blob(self, treeish: str, path: str) -> bytes | None:
        """Return a file's content in a commit or tree, or None if it is not there."""
        # No failure is remembered, but `has` may have found that the path is not there.
        if remembered.outputs.get((self.root, _listing_of(treeish, path))) == b"":
            return None
        try:
            return self.raw("cat-file", "blob", f"{treeish}:{path}")
        except GitError:
            return None

    def has(self, treeish: str, path: str) -> bool:
        """Say whether a commit or tree has this path."""
        return bool(self.raw(*_listing_of(treeish, path)))

    def branch(self) -> str | None:
        """Return the name of the branch that is checked out, or None if HEAD is detached."""
        head = joined(self.directory, "HEAD").read_text("utf-8").strip()
        if head == REFTABLE_HEAD:
            return self.attempt("symbolic-ref", "--quiet", "--short", "HEAD")
        if head.startswith("ref: "):
            return head.removeprefix("ref: refs/heads/")
        return None

    def merging(self) -> bool:
        """Say whether a merge has been started here and not yet committed."""
        return (self.directory / "MERGE_HEAD").exists()

    @property
    def directory(self) -> Path:
        """This checkout's own git directory."""
        dot_git = joined(self.root, ".git")
        if dot_git.is_dir():
            return dot_git
        return joined(self.root, dot_git.read_text("utf-8").removeprefix("gitdir: ").rstrip("\n"))

    @property
    def common_directory(self) -> Path:
        """The git directory that all of the repository's checkouts share."""
        directory = self.directory
        pointer = joined(directory, "commondir")
        if pointer.exists():
            return joined(directory, pointer.read_text("utf-8").rstrip("\n"))
        return directory

    # Calls that take git's locks

    @contextmanager
    def locked(self) -> Iterator["Git"]:
        """Yield a Git for calls that take git's locks, to one porch at a time.

        First ends any git that a killed porch left running, and removes the locks that it left.
        """
        registry = self.directory / "porch-git"
        with locked(registry / "lock"):
            start_times = [mark.stat().st_mtime for mark in registry.glob("PORCH_TREE_*")]
            if process.end_orphans(registry):
                self._remove_stale_locks(since=min(start_times, default=0))
            with process.marked(registry) as mark:
                yield self.with_env(**{mark: "1"})

    def between_changes(self) -> AbstractContextManager[object]:
        """Return a lock under which no porch is in the middle of changing this checkout."""
        return locked(self.directory / "porch-git/lock", shared=True)

    def _remove_stale_locks(self, since: float) -> None:
        # The locks may then be those of the user's own git.
        if process.is_running("git", self.root):
            return
        for lock in self._lock_files():
            if lock.exists() and lock.stat().st_mtime >= since:
                lock.unlink()

    def _lock_files(self) -> list[Path]:
        """Return the lock files that a git in this checkout may have taken."""
        common = self.common_directory
        own = list(self.directory.glob("*.lock"))
        shared = [*common.glob("*.lock"), *common.glob("refs/**/*.lock")]
        if self.directory == common:
            return shared
        # Of what all checkouts share, a linked worktree locks only its own branch.
        branch = self.branch() or "HEAD"
        return own + [lock for lock in shared if str(lock).endswith(f"{branch}.lock")]


def _with_reflog_mark(args: tuple[str, ...]) -> tuple[str, ...]:
    """Return the arguments of `update-ref` with a reason that begins with porch's mark."""
    if "-m" not in args:
        after_command = args.index("update-ref") + 1
        return (*args[:after_command], "-m", REFLOG_MARK, *args[after_command:])
    position = args.index("-m") + 1
    reason = args[position].removeprefix(f"{REFLOG_MARK}: ")
    return (*args[:position], f"{REFLOG_MARK}: {reason}", *args[position + 1 :])


def _listing_of(treeish: str, path: str) -> tuple[str, ...]:
    return ("ls-tree", treeish, "--", literal(path))

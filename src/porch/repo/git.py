"""Calls git in one directory."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from itertools import takewhile
from pathlib import Path

from porch import process
from porch.errors import PorchError
from porch.locks import locked

NETWORK_SECONDS = 120
NO_HOOKS = ("-c", "core.hooksPath=/dev/null")

forced_settings: dict[Path, Mapping[str, str]] = {}
"""Settings for every call in or under a checkout."""

NOT_INTO_SUBMODULES = "--ignore-submodules=dirty"
"""For a diff against the files. Without it git runs in each submodule, with whatever settings it finds there."""


class GitError(PorchError):
    pass


def literal(path: str) -> str:
    """A pathspec that matches this path and nothing else."""
    return f":(top,literal){path}"


_OBJECT = re.compile(r"[0-9a-f]{40,64}(:.*)?")
_answers: dict[tuple[Path, tuple[str, ...]], bytes] = {}


def _is_lasting(args: tuple[str, ...]) -> bool:
    """Whether a question is only about objects, by their ids. Those never change, so neither does its answer."""
    if args[0] != "ls-tree" and args[:2] != ("cat-file", "blob") and "--name-status" not in args:
        return False
    named = [
        it for it in takewhile("--".__ne__, args[1:]) if not it.startswith("-") and it != "blob"
    ]
    return (
        bool(named)
        and all(map(_OBJECT.fullmatch, named))
        and args[0] in ("ls-tree", "cat-file", "diff-tree")
    )


@dataclass(frozen=True)
class Git:
    root: Path
    env: Mapping[str, str] = field(default_factory=dict)

    def raw(self, *args: str, stdin: bytes = b"", timeout: float | None = None) -> bytes:
        lasting = _is_lasting(args)
        if lasting and (known := _answers.get((self.root, args))) is not None:
            return known
        output = self._run(args, stdin, timeout)
        if lasting and len(output) < 1 << 18:
            if len(_answers) >= 100:
                _answers.clear()
            _answers[self.root, args] = output
        return output

    def _run(self, args: tuple[str, ...], stdin: bytes, timeout: float | None) -> bytes:
        # Some failures can be told apart only by their words.
        env = process.environment(
            GIT_TERMINAL_PROMPT="0", GIT_OPTIONAL_LOCKS="0", LANGUAGE="en", **self.env
        )
        forced = next(
            (it for top, it in list(forced_settings.items()) if self.root.is_relative_to(top)), {}
        )
        options = (word for key, value in forced.items() for word in ("-c", f"{key}={value}"))
        argv = ["git", "-c", "core.quotePath=false", *options, *args]
        done = process.run(argv, cwd=self.root, env=env, stdin=stdin, timeout=timeout)
        if done.returncode:
            command = next(arg for arg in args if arg != "-c" and "=" not in arg)
            said = (done.stderr or done.stdout).decode(errors="replace").strip()
            raise GitError(f"git {command} failed: {said.removeprefix('fatal: ')}")
        return done.stdout

    def __call__(self, *args: str, stdin: bytes = b"", timeout: float | None = None) -> str:
        return os.fsdecode(self.raw(*args, stdin=stdin, timeout=timeout)).rstrip("\n")

    def attempt(self, *args: str) -> str | None:
        try:
            return self(*args)
        except GitError:
            return None

    def fields(self, *args: str) -> list[str]:
        """The output of a command that was given `-z`."""
        return os.fsdecode(self.raw(*args)).split("\0")[:-1]

    def commit_of(self, revision: str) -> str | None:
        return self.attempt(
            "rev-parse", "--quiet", "--verify", "--end-of-options", f"{revision}^{{commit}}"
        )

    def contains(self, descendant: str, ancestor: str) -> bool:
        return self.attempt("merge-base", "--is-ancestor", ancestor, descendant) is not None

    def blob(self, treeish: str, path: str) -> bytes | None:
        try:
            return self.raw("cat-file", "blob", f"{treeish}:{path}")
        except GitError:
            return None

    def has(self, treeish: str, path: str) -> bool:
        return bool(self.raw("ls-tree", treeish, "--", literal(path)))

    def branch(self) -> str | None:
        head = (self.directory / "HEAD").read_text("utf-8").strip()
        if head != "ref: refs/heads/.invalid":  # The reftable format keeps HEAD elsewhere.
            return head.removeprefix("ref: refs/heads/") if head.startswith("ref: ") else None
        return self.attempt("symbolic-ref", "--quiet", "--short", "HEAD")

    @property
    def directory(self) -> Path:
        """This checkout's own git directory."""
        pointer = self.root / ".git"
        if pointer.is_dir():
            return pointer
        return self.root / pointer.read_text("utf-8").removeprefix("gitdir: ").rstrip("\n")

    def merging(self) -> bool:
        return (self.directory / "MERGE_HEAD").exists()

    def with_env(self, **env: str) -> "Git":
        return replace(self, env={**self.env, **env})

    @contextmanager
    def changing(self) -> Iterator["Git"]:
        """For calls that take git's locks: one porch at a time, after clearing up behind a killed one."""
        registry = self.directory / "porch-git"
        with locked(registry / "lock"):
            since = min((path.stat().st_mtime for path in registry.glob("PORCH_TREE_*")), default=0)
            if process.end_orphans(registry):
                self._remove_locks(since)
            with process.marked(registry) as mark:
                yield self.with_env(**{mark: "1"})

    def _remove_locks(self, since: float) -> None:
        if process.is_running("git", self.root):
            return
        common = self.root / self("rev-parse", "--git-common-dir")
        locks = [
            *self.directory.glob("*.lock"),
            *common.glob("*.lock"),
            *common.glob("refs/**/*.lock"),
        ]
        own = (self.branch() or "HEAD") + ".lock"
        for path in locks:
            ours = (
                self.directory == common or path.parent == self.directory or str(path).endswith(own)
            )
            if ours and path.exists() and path.stat().st_mtime >= since:
                path.unlink()

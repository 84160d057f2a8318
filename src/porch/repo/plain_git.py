"""Runs git on a repository's objects alone, with no one's settings, attributes or refs.

Options cannot do that: git has none to leave out `info/attributes`, and each release brings new
settings. So the command runs in an empty repository that borrows the objects.
"""

import os
import tempfile
from pathlib import Path

from porch import process
from porch.repo.git import Git, failure

_CONFIG = """\
[core]
repositoryFormatVersion = 1
bare = true
quotePath = false
abbrev = 7
attributesFile = {nothing}
[extensions]
objectFormat = {object_format}
"""
_SHA1_LENGTH = 40
# These say where git's programs and more objects are, and not how to treat them.
_KEPT_VARIABLES = ("GIT_EXEC_PATH", "GIT_ALTERNATE_OBJECT_DIRECTORIES")


def diff_tree(git: Git, options: list[str], old: str, new: str, pathspecs: list[str]) -> bytes:
    """Return the output of `git diff-tree` for two commits or trees, given by their ids."""
    arguments = ["diff-tree", *options, old, new, "--", *pathspecs]
    object_format = "sha256"
    if len(old) == _SHA1_LENGTH:
        object_format = "sha1"
    with tempfile.TemporaryDirectory(prefix="porch-") as name:
        folder = Path(name)
        (folder / "refs").mkdir()
        (folder / "HEAD").write_text("ref: refs/heads/none\n")
        config = _CONFIG.format(nothing=os.devnull, object_format=object_format)
        (folder / "config").write_text(config)
        env = _environment(folder, git.common_directory / "objects")

        done = process.run(["git", *arguments], cwd=folder, env=env)
        if done.returncode:
            # A partial clone lacks some objects, and only the real repository can fetch them.
            git.raw("diff-tree", "-r", "--shortstat", "--no-textconv", old, new)
            done = process.run(["git", *arguments], cwd=folder, env=env)
    if done.returncode:
        raise failure("diff-tree", done.stderr)
    return done.stdout


def _environment(git_directory: Path, objects: Path) -> dict[str, str]:
    env = {}
    for name, value in os.environ.items():
        if not name.startswith("GIT_") or name in _KEPT_VARIABLES:
            env[name] = value
    env.update(
        GIT_DIR=str(git_directory),
        GIT_OBJECT_DIRECTORY=str(objects.absolute()),
        GIT_CONFIG_GLOBAL=os.devnull,
        GIT_CONFIG_NOSYSTEM="1",
        GIT_ATTR_NOSYSTEM="1",
        LANGUAGE="en",
    )
    return env

"""Which of git's answers can be used again, and where they are kept."""

import re
from pathlib import Path
from typing import TypeVar

from porch.repo.operands import is_object_id, literal

Key = TypeVar("Key")
Value = TypeVar("Value")

_MAX_ENTRIES = 100
_MAX_OUTPUT_BYTES = 256 * 1024

# With these, a walk of history depends on no setting and no ref.
_PLAIN_WALK_OPTIONS = {
    "--is-ancestor",
    "--first-parent",
    "--max-count=1",
    "--merges",
    "--parents",
    "--topo-order",
}

_COMMANDS_ON_COMMITS = ("diff-tree", "ls-tree", "merge-base", "rev-list")
# No character here has a meaning of its own in a revision.
_PLAIN_REF = r"HEAD|refs/(heads|remotes)/[\w/-]+"

outputs: dict[tuple[Path, tuple[str, ...]], bytes] = {}
"""What commands whose answer cannot change have printed, by checkout and arguments.

If the arguments name refs, the ids that those had follow them.
"""

# What git last said, by checkout and name. It is used again only while the ref's files say so too.
commits: dict[tuple[Path, str], str] = {}
tips: dict[tuple[Path, tuple[str, ...]], dict[str, str]] = {}


def refs_named(args: tuple[str, ...]) -> list[str]:
    """Return the refs in a command whose answer might be fixed if they were ids."""
    if args[0] not in _COMMANDS_ON_COMMITS:
        return []
    if "--" in args:
        args = args[: args.index("--")]
    return [arg for arg in args if re.fullmatch(_PLAIN_REF, arg)]


def reads_only_objects(args: tuple[str, ...]) -> bool:
    """Say whether a command reads nothing but objects that it names by id, which never change."""
    if args[:2] == ("cat-file", "blob"):
        operands = args[2:]
    elif args[0] == "ls-tree" or (args[0] == "diff-tree" and "--raw" in args):
        operands = args[1:]
    else:
        return False
    if "--" in operands:
        operands = operands[: operands.index("--")]
    names = [operand.partition(":")[0] for operand in operands if not operand.startswith("-")]
    return bool(names) and all(is_object_id(name) for name in names)


def walks_from_ids(args: tuple[str, ...]) -> bool:
    """Say whether a command is a plain walk of history, from commits that it names by id."""
    if args[0] not in ("merge-base", "rev-list"):
        return False
    operands = args[1:]
    if "--" in operands:
        position = operands.index("--")
        paths = operands[position + 1 :]
        operands = operands[:position]
        # Another kind of pathspec may depend on attributes.
        if not all(path.startswith(literal("")) for path in paths):
            return False
    names = []
    for operand in operands:
        if operand not in _PLAIN_WALK_OPTIONS:
            names += operand.split("..")
    return bool(names) and all(is_object_id(name) for name in names)


def keep_output(root: Path, args: tuple[str, ...], output: bytes) -> None:
    if len(output) < _MAX_OUTPUT_BYTES:
        keep(outputs, (root, args), output)


def keep(cache: dict[Key, Value], key: Key, value: Value) -> None:
    if len(cache) >= _MAX_ENTRIES:
        cache.clear()
    cache[key] = value

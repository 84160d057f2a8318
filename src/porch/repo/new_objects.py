"""Reads what some commits add to a history, and makes them again."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from porch.repo.git import Git

_BATCH_BYTES = 32 * 1024 * 1024


class GitObject(NamedTuple):
    id: str
    kind: str
    """`blob`, `tree` or `commit`."""
    size: int
    path: str
    """One of a blob's paths."""


def added_by(git: Git, tip: str, known: Sequence[str]) -> dict[str, str]:
    """Return the objects in the history of `tip` that the revisions in `known` lack.

    They are given as paths by id. A commit's path is empty.
    """
    listing = git.raw("rev-list", "--objects", tip, "--not", *known, "--")
    paths = {}
    for line in listing.decode(errors="replace").split("\n")[:-1]:
        id, _, path = line.partition(" ")
        paths[id] = path
    return paths


def described(git: Git, paths: Mapping[str, str]) -> list[GitObject]:
    """Return the kind and the size of these objects, which are given as paths by id."""
    if not paths:
        return []
    objects = []
    for line in git("cat-file", "--batch-check", stdin=_lines(list(paths))).split("\n"):
        id, kind, size = line.split(" ")
        objects.append(GitObject(id, kind, int(size), paths[id]))
    return objects


def contents(git: Git, objects: Sequence[GitObject]) -> Iterator[tuple[GitObject, bytes]]:
    """Yield each blob with its content, and each commit with its message."""
    for batch in _batches(objects):
        output = git.raw("cat-file", "--batch", stdin=_lines([item.id for item in batch]))
        position = 0
        for item in batch:
            start = output.index(b"\n", position) + 1
            data = output[start : start + item.size]
            position = start + item.size + 1
            if item.kind == "commit":
                data = data.partition(b"\n\n")[2]
            yield item, data


def files_of(git: Git, commit: str) -> dict[str, tuple[str, str]]:
    """Return the mode and the id of each of a commit's files, by path."""
    files = {}
    for entry in git.fields("ls-tree", "-r", "-z", "--full-tree", commit):
        description, _, path = entry.partition("\t")
        mode, _, id = description.split(" ")
        files[path] = (mode, id)
    return files


def remade(
    git: Git, tip: str, known: Sequence[str], remake: Callable[[str, list[str], bool], str]
) -> str:
    """Pass each commit that `known` lacks through `remake`, oldest first, and return the new tip.

    It is given the commit, its parents as they are by then, and whether any of those is new.
    """
    oldest_first = ("--reverse", "--topo-order", "--parents")
    replaced: dict[str, str] = {}
    for line in git("rev-list", *oldest_first, tip, "--not", *known, "--").splitlines():
        commit, *old_parents = line.split(" ")
        parents = [replaced.get(parent, parent) for parent in old_parents]
        replaced[commit] = remake(commit, parents, parents != old_parents)
    return replaced.get(tip, tip)


def _batches(objects: Sequence[GitObject]) -> Iterator[list[GitObject]]:
    batch: list[GitObject] = []
    size = 0
    for item in objects:
        if batch and size + item.size > _BATCH_BYTES:
            yield batch
            batch = []
            size = 0
        batch.append(item)
        size += item.size
    if batch:
        yield batch


def _lines(ids: Sequence[str]) -> bytes:
    return "".join(f"{id}\n" for id in ids).encode()

"""Copies the shipped skills to where the agent CLIs look, and tells an old copy from an edited one."""

import hashlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from porch.config.model import Config
from porch.errors import PorchError
from porch.files import BUNDLED, read_text, write_atomic
from porch.harness import registry

# Beside the copy and committed with it, so that any clone can tell whether the copy was edited.
_STAMP = ".porch-digest"

State = Literal["absent", "current", "outdated", "edited", "linked"]


@dataclass(frozen=True)
class Copy:
    source: Path
    path: Path
    state: State
    """`linked` is behind a link that is not porch's to write through."""


def copies(main: Path, config: Config) -> Iterator[Copy]:
    """For every harness, installed or not, since a team shares the repository and not its CLIs."""
    folders = set()
    for name in registry.known():
        with suppress(PorchError):  # `doctor` reports a plug-in that does not load.
            folders.add(registry.named(name, config).harness.capabilities.skills_folder)
    for source in sorted(BUNDLED.glob("codev/skills/*/SKILL.md")):
        for folder in sorted(filter(None, folders)):
            path = main / folder / source.parent.name / source.name
            yield Copy(source, path, _state(source, path, main))


def adopt(main: Path, config: Config) -> Iterator[Copy]:
    """Each copy, in the state in which it was found."""
    for copy in copies(main, config):
        if copy.state in ("absent", "outdated"):
            write_atomic(copy.path, read_text(copy.source))
        unstamped = copy.state == "current" and _stamp(copy.path) != _digest(copy.source)
        if copy.state in ("absent", "outdated") or unstamped:
            write_atomic(copy.path.with_name(_STAMP), f"{_digest(copy.source)}\n")
        yield copy


def _state(source: Path, path: Path, main: Path) -> State:
    if path.is_symlink() or not path.resolve().is_relative_to(main.resolve()):
        return "linked"
    if not path.exists():
        return "absent"
    digest = _digest(path)
    return (
        "current"
        if digest == _digest(source)
        else "outdated"
        if digest == _stamp(path)
        else "edited"
    )


def _digest(path: Path) -> str:
    """git may change line ends on checkout, which is no edit."""
    return hashlib.sha256(path.read_bytes().replace(b"\r\n", b"\n")).hexdigest()


def _stamp(path: Path) -> str | None:
    stamp = path.with_name(_STAMP)
    return stamp.read_text("utf-8", "replace").strip() if stamp.is_file() else None

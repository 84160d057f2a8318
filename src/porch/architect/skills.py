"""Copies the shipped skills to where agent CLIs look, and tells an old copy from an edited one."""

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

# Holds the digest of a copy as porch wrote it. It lies beside the copy and is committed with it,
# so that any clone can tell whether the copy was edited.
_DIGEST_FILE = ".porch-digest"

State = Literal["absent", "current", "outdated", "edited", "linked"]


@dataclass(frozen=True)
class Copy:
    """One shipped skill's place in a repository, and what is there now."""

    source: Path
    path: Path
    state: State
    """`linked` is behind a link that is not porch's to write through."""


def copies(main: Path, config: Config) -> Iterator[Copy]:
    """Yield each shipped skill's copy in each harness's folder, whether or not it exists."""
    folders = _skill_folders(config)
    for source in sorted(BUNDLED.glob("codev/skills/*/SKILL.md")):
        for folder in folders:
            path = main / folder / source.parent.name / source.name
            yield Copy(source, path, _state(source, path, main))


def adopt(main: Path, config: Config) -> Iterator[Copy]:
    """Write the copies that are absent or outdated. Yield every copy, as it was found."""
    for copy in copies(main, config):
        if copy.state in ("absent", "outdated"):
            write_atomic(copy.path, read_text(copy.source))
            _record_digest(copy)
        # A kill between the two writes above leaves a current copy with the wrong digest.
        elif copy.state == "current" and _recorded_digest(copy.path) != _digest(copy.source):
            _record_digest(copy)
        yield copy


def _skill_folders(config: Config) -> list[str]:
    folders = set()
    # Every harness, installed or not, since a team shares the repository and not its CLIs.
    for name in registry.known():
        # `doctor` reports a plug-in that does not load.
        with suppress(PorchError):
            folder = registry.named(name, config).harness.capabilities.skills_folder
            if folder:
                folders.add(folder)
    return sorted(folders)


def _state(source: Path, path: Path, main: Path) -> State:
    # Resolving a link that loops would fail, so the link itself is looked at first.
    if path.is_symlink():
        return "linked"
    if not path.resolve().is_relative_to(main.resolve()):
        return "linked"
    if not path.exists():
        return "absent"
    digest = _digest(path)
    if digest == _digest(source):
        return "current"
    if digest == _recorded_digest(path):
        return "outdated"
    return "edited"


def _digest(path: Path) -> str:
    # git may change line ends on checkout, which is no edit.
    content = path.read_bytes().replace(b"\r\n", b"\n")
    return hashlib.sha256(content).hexdigest()


def _record_digest(copy: Copy) -> None:
    write_atomic(copy.path.with_name(_DIGEST_FILE), f"{_digest(copy.source)}\n")


def _recorded_digest(path: Path) -> str | None:
    digest_file = path.with_name(_DIGEST_FILE)
    if not digest_file.is_file():
        return None
    return digest_file.read_text("utf-8", "replace").strip()

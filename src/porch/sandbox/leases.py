"""A folder for each running sandbox, locked by its porch. One that is not locked is a leftover."""

import json
import os
import re
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from porch import process
from porch.errors import PorchError
from porch.files import write_atomic
from porch.locks import is_held, locked
from porch.sandbox.base import Provider, state

_REMOVAL_SECONDS = 60


@dataclass(frozen=True)
class Lease:
    folder: Path
    mark: str


def _new_name(holder: str) -> str:
    return f"porch-{re.sub(r'[^A-Za-z0-9]', '-', holder)}-{os.urandom(6).hex()}"


@contextmanager
def lease(provider: Provider, holder: str) -> Iterator[Lease]:
    sweep()
    folder = state() / "running" / _new_name(holder)
    state().mkdir(mode=0o700, parents=True, exist_ok=True)
    # It gets its name only when it is locked, so that no sweep takes it for a leftover.
    early = folder.with_name(f".{folder.name}")
    with locked(early / "lock"):
        write_atomic(early / "remover.json", json.dumps(provider.remover(folder.name)))
        early.rename(folder)
        try:
            with process.marked(folder) as mark:
                yield Lease(folder, mark)
        finally:
            _end(folder)


def sweep() -> None:
    """End what killed porches left running, and drop the caches of checkouts that are gone."""
    for folder in state().glob("running/porch-*"):
        if not is_held(folder / "lock"):
            process.end_orphans(folder)
            _end(folder)
    for note in state().glob("caches/*/checkout"):
        with suppress(FileNotFoundError):
            if not Path(os.fsdecode(note.read_bytes())).exists():
                _remove(note.parent)


def removers(holder: str) -> list[list[str]]:
    """The commands that end one harness's containers."""
    return list(filter(None, map(_remover, state().glob(f"running/porch-{holder}-" + "?" * 12))))


def stop(commands: list[list[str]]) -> None:
    for argv in commands:
        if problem := _remove_container(argv):
            raise PorchError(f"A container could not be removed: {problem}", "Try again.")
    sweep()


def _end(folder: Path) -> None:
    """While the engine does not answer, the folder stays for a later sweep."""
    if not _remove_container(_remover(folder)):
        _remove(folder)


def _remover(folder: Path) -> list[str]:
    try:
        return list(json.loads((folder / "remover.json").read_bytes()))
    except FileNotFoundError:
        return []


def _remove_container(argv: list[str]) -> str | None:
    """What went wrong, if anything."""
    if not argv or not shutil.which(argv[0]):
        return None
    # Detached, so that a second Ctrl-C does not leave the container running.
    with tempfile.TemporaryFile() as output:
        child, patient = (
            process.detach(argv, cwd=Path("/"), output=output),
            process.countdown(_REMOVAL_SECONDS),
        )
        while child.poll() is None and patient():
            time.sleep(0.01)
        output.seek(0)
        said = output.read().decode(errors="replace").strip()
    gone = child.returncode == 0 or re.search("no such container|already in progress", said.lower())
    return None if gone else said or "no answer"


def _remove(folder: Path) -> None:
    """Some tools, such as Go, leave read-only folders."""
    for parent, names, _ in os.walk(folder):
        for path in (Path(parent, name) for name in names):
            if not path.is_symlink():
                with suppress(OSError):
                    path.chmod(0o700)
    shutil.rmtree(folder, ignore_errors=True)

"""Keeps track of running sandboxes, so that none outlives the porch that started it.

Each has a folder under `running/`, which its porch keeps locked: that is its lease. A folder that
is not locked was left by a porch that was killed, and `sweep` cleans up after it.
"""

import json
import os
import re
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from porch import process
from porch.errors import PorchError
from porch.files import write_atomic
from porch.locks import is_held, locked
from porch.sandbox.base import Provider, state_directory

_REMOVAL_FILE = "remover.json"
_REMOVAL_SECONDS = 60
_ID_BYTES = 6


class Lease(NamedTuple):
    folder: Path
    """For the sandbox's temporary files."""
    mark: str
    """The variable to set in the sandbox's processes, by which a sweep finds them."""


@contextmanager
def lease(provider: Provider, holder: str) -> Iterator[Lease]:
    """Note a sandbox as running, and remove it afterwards. `holder` says what runs in it."""
    sweep()
    # Only the user may look in here, since the homes hold logins.
    state_directory().mkdir(mode=0o700, parents=True, exist_ok=True)
    folder = state_directory() / "running" / _new_name(holder)

    # It gets its name only when it is locked, so that no sweep takes it for a leftover.
    unnamed = folder.with_name(f".{folder.name}")
    with locked(unnamed / "lock"):
        # The porch that sweeps may be another repository's, with another kind of sandbox.
        write_atomic(unnamed / _REMOVAL_FILE, json.dumps(provider.removal_command(folder.name)))
        unnamed.rename(folder)
        try:
            with process.marked(folder) as mark:
                yield Lease(folder, mark)
        finally:
            _end(folder)


def sweep() -> None:
    """End what killed porches left running, and drop the caches of checkouts that are gone."""
    for folder in state_directory().glob("running/porch-*"):
        if not is_held(folder / "lock"):
            process.end_orphans(folder)
            _end(folder)

    for note in state_directory().glob("caches/*/checkout"):
        # Another porch may be sweeping too.
        with suppress(FileNotFoundError):
            checkout = Path(os.fsdecode(note.read_bytes()))
            if not checkout.exists():
                _remove_folder(note.parent)


def removal_commands(holder: str) -> list[list[str]]:
    """The commands that end one harness's running containers."""
    # With `*`, the harness `codex` would also match `codex-mini`.
    any_id = "??" * _ID_BYTES
    commands = []
    for folder in state_directory().glob(f"running/porch-{holder}-{any_id}"):
        command = _removal_command(folder)
        if command:
            commands.append(command)
    return commands


def stop(commands: list[list[str]]) -> None:
    """Run commands from `removers`. Raises if a container stays."""
    for argv in commands:
        problem = _remove_container(argv)
        if problem:
            raise PorchError(f"A container could not be removed: {problem}", "Try again.")
    sweep()


def _new_name(holder: str) -> str:
    # This is also the container's name, in which engines allow few characters.
    plain_holder = re.sub(r"[^A-Za-z0-9]", "-", holder)
    return f"porch-{plain_holder}-{os.urandom(_ID_BYTES).hex()}"


def _end(folder: Path) -> None:
    """Remove a lease's container, and then its folder."""
    problem = _remove_container(_removal_command(folder))
    # While the engine does not answer, the folder stays for a later sweep.
    if not problem:
        _remove_folder(folder)


def _removal_command(folder: Path) -> list[str]:
    try:
        return list(json.loads((folder / _REMOVAL_FILE).read_bytes()))
    except FileNotFoundError:
        return []


def _remove_container(argv: list[str]) -> str | None:
    """Run a removal command, if there is one. Returns what went wrong, or None."""
    # An engine that has been uninstalled runs no containers.
    if not argv or not shutil.which(argv[0]):
        return None

    with tempfile.TemporaryFile() as output_file:
        # Detached, so that a second Ctrl-C does not leave the container running.
        child = process.detach(argv, cwd=Path("/"), output=output_file)
        in_time = process.countdown(_REMOVAL_SECONDS)
        while child.poll() is None and in_time():
            time.sleep(0.01)
        output_file.seek(0)
        output = output_file.read().decode(errors="replace").strip()

    if child.returncode == 0:
        return None
    # A container that has ended removes itself, and Docker tells that only in words.
    if re.search("no such container|already in progress", output.lower()):
        return None
    return output or "no answer"


def _remove_folder(folder: Path) -> None:
    # Some tools, such as Go, leave read-only folders, from which nothing can be deleted.
    for parent, subfolders, _ in os.walk(folder):
        for name in subfolders:
            path = Path(parent, name)
            # chmod would follow a link, and an agent chooses where it leads.
            if not path.is_symlink():
                with suppress(OSError):
                    path.chmod(0o700)
    shutil.rmtree(folder, ignore_errors=True)

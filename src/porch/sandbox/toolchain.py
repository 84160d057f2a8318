"""The folders that this machine's programs need, without the rest of the home directory."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

SYSTEM = (
    Path("/usr"),
    Path("/etc"),
    Path("/opt"),
    Path("/sys"),
    Path("/bin"),
    Path("/sbin"),
    Path("/lib"),
    Path("/lib32"),
    Path("/lib64"),
    Path("/nix/store"),
)

# What is shown beside a `bin` folder. Its whole parent is too much: ~/.cargo has a registry's
# token, and a clone has its .git/config.
_CODE_NAMES = (
    "bin",
    "lib",
    "lib64",
    "libexec",
    "include",
    "pyvenv.cfg",
    "versions",
    "version",
    "plugins",
    "pyenv.d",
)
# An installation has these too, but under ~/.local they are every application's data.
_DATA_NAMES = ("share", "ssl", "conf", "pkg", "Cellar", "opt")


def needed_by_path(entries: Iterable[Path]) -> set[Path]:
    """The files and folders that the programs in these PATH entries need. Some may not exist."""
    found: set[Path] = set()
    for entry in entries:
        if not os.access(entry, os.R_OK) or not entry.is_dir():
            continue
        found.add(entry)
        found.update(_installation(entry))
        # These hold very many links, which lead into the system's folders.
        if entry.resolve() in (Path("/usr/bin"), Path("/usr/sbin")):
            continue
        # Installers such as pipx and npm put only a link on the PATH.
        for program in entry.iterdir():
            if program.is_symlink():
                found.update(needed_by_program(program))
    return found


def needed_by_program(program: Path) -> Iterator[Path]:
    """The program and its installation, and likewise for each link on the way to the real file."""
    current = program
    while os.access(current, os.X_OK) and current.is_file():
        # The folder may be a link as well, and the program must be there by both names.
        real_folder = current.parent.resolve()
        for file in {current, real_folder / current.name}:
            yield file
            yield from _installation(file.parent)
        if not current.is_symlink():
            return
        current = Path(os.path.normpath(real_folder / current.readlink()))


def _installation(folder: Path) -> list[Path]:
    """What belongs with the programs in a folder."""
    # A Node.js package finds its dependencies anywhere in the outermost node_modules.
    if "node_modules" in folder.parts:
        depth = folder.parts.index("node_modules") + 1
        return [Path(*folder.parts[:depth])]
    if folder.name not in ("bin", "shims"):
        return []

    prefix = folder.parent
    # Such a manifest marks a folder that holds one program's release and nothing else.
    if any(prefix.glob("*-package.json")):
        return [prefix]
    # What lies beside ~/bin is the user's own.
    if prefix == Path.home():
        return [folder]
    if prefix.parent == Path.home() and prefix.name.startswith("."):
        return [prefix / name for name in _CODE_NAMES]
    return [prefix / name for name in (*_CODE_NAMES, *_DATA_NAMES)]

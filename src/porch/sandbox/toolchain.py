"""The folders that this machine's programs need, without the rest of the home directory."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

SYSTEM = tuple(
    map(
        Path,
        ("/usr", "/etc", "/opt", "/sys", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/nix/store"),
    )
)

# Beside a `bin` folder. Not the whole parent: ~/.cargo has a registry's token, and a clone has its .git/config.
_BESIDE = (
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
_DATA = ("share", "ssl", "conf", "pkg", "Cellar", "opt")


def folders(path: Iterable[Path]) -> set[Path]:
    """What the programs in these PATH entries need."""
    found: set[Path] = set()
    for entry in path:
        if not os.access(entry, os.R_OK) or not entry.is_dir():
            continue
        found |= {entry, *_installation(entry)}
        if entry.resolve() not in (Path("/usr/bin"), Path("/usr/sbin")):
            found.update(
                it for program in entry.iterdir() if program.is_symlink() for it in needs(program)
            )
    return found


def needs(program: Path) -> Iterator[Path]:
    """The program and its installation, and likewise for each link on the way to the real file."""
    hop = program
    while os.access(hop, os.X_OK) and hop.is_file():
        for file in {hop, hop.parent.resolve() / hop.name}:
            yield file
            yield from _installation(file.parent)
        if not hop.is_symlink():
            return
        hop = Path(os.path.normpath(hop.parent.resolve() / hop.readlink()))


def _installation(folder: Path) -> list[Path]:
    if "node_modules" in folder.parts:
        return [Path(*folder.parts[: folder.parts.index("node_modules") + 1])]
    if folder.name not in ("bin", "shims"):
        return []
    prefix = folder.parent
    if any(prefix.glob("*-package.json")):
        return [prefix]
    names = (
        _BESIDE
        if Path.home() in (prefix, prefix.parent) and prefix.name[:1] == "."
        else _BESIDE + _DATA
    )
    return [folder] if prefix == Path.home() else [prefix / name for name in names]

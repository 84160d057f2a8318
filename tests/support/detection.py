"""Detects the commands of a checkout that is given as its files."""

from porch.toolchains.folder import Folder
from porch.toolchains.parts import commands_for, find_parts


def folder_of(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    return Folder(root, root, sorted(files))


def detected(root, files, purpose="tests"):
    """Each command of this purpose, as a person would type it at the top."""
    parts = find_parts(folder_of(root, files))
    return [command.from_the_top for command in commands_for(parts, purpose)]

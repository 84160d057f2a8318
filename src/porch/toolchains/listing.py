"""Asks git for a checkout's files, so that detectors pass over what it ignores."""

from pathlib import Path

from porch.repo.git import Git
from porch.toolchains.folder import Folder


def top_folder(checkout: Path, main: Path, *, untracked_too: bool) -> Folder:
    options = ["-z", "--cached"]
    if untracked_too:
        options += ["--others", "--exclude-standard", "-x.venv", "-xnode_modules"]
    files = sorted(set(Git(checkout).fields("ls-files", *options)))
    return Folder(checkout, main, files)

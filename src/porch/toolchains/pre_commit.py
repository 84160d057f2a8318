"""The hooks of pre-commit, as a linter of any language."""

from porch.toolchains.base import Command, Ecosystem, Part
from porch.toolchains.folder import Folder

CONFIG = ".pre-commit-config.yaml"


def detect(folder: Folder) -> Part | None:
    if not folder.is_top or not folder.first(CONFIG):
        return None
    # `--all-files` would miss new files, which git does not track yet, and take in the record.
    text = "pre-commit run --files"
    return Part([Command("lint", text, CONFIG, probe="command -v pre-commit", takes_files=True)])


ECOSYSTEM = Ecosystem("pre-commit", detect)

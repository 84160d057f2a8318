"""Relates the paths in a report to the checkout's files."""

import os
from collections.abc import Sequence
from pathlib import Path

from porch.runners.base import Request


class ReportPaths:
    """A relative path starts from the first of several folders that has such a file.

    They are the `sources` that the report names, the command's folder, and those above the report.
    """

    def __init__(self, request: Request, report: Path, sources: Sequence[str] = ()) -> None:
        self._root = request.root
        self._tops = [request.root_inside or request.root, request.root.resolve()]
        working_folder = request.root / request.cwd
        folders = [working_folder / self._on_this_machine(source) for source in sources]
        folders += [working_folder, *report.parents]
        normalised = dict.fromkeys(Path(os.path.normpath(folder)) for folder in folders)
        self._folders = [folder for folder in normalised if folder.is_relative_to(request.root)]

    def file_named(self, name: str) -> str:
        """Return the file that the report means, from the top of the checkout. Empty if none."""
        for folder in self._folders:
            path = Path(os.path.normpath(folder / self._on_this_machine(name)))
            # Unlike Path.is_file, this takes a name of any length.
            if path.is_relative_to(self._root) and os.path.isfile(path):  # noqa: PTH113
                return str(path.relative_to(self._root))
        return ""

    def names_for(self, file: str) -> list[str]:
        """Return each name by which the report may mean a file."""
        names = [str(top / file) for top in self._tops]
        for folder in self._folders:
            name = os.path.relpath(self._root / file, folder)
            if self.file_named(name) == file:
                names.append(name)
        return list(dict.fromkeys(names))

    def without_checkout(self, text: str) -> str:
        """Return a text with a dot for the checkout's path, which differs from run to run."""
        for top in self._tops:
            text = text.replace(str(top), ".")
        return text

    def _on_this_machine(self, name: str) -> Path:
        path = Path(name)
        for top in self._tops:
            if path.is_relative_to(top):
                return self._root / path.relative_to(top)
        return path

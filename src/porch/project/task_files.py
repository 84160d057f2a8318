"""Works out which of the files that a task names the agents have, and which need a copy."""

import filecmp
import os
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from porch.project import task_links
from porch.project.project import Project
from porch.project.task_links import Mention

MAX_FILES = 20
MAX_FILE_BYTES = 10 << 20
MAX_TOTAL_BYTES = 50 << 20

# A missing file with one of these endings was meant to be looked at. Any other may be the work.
_ATTACHMENT_ENDINGS = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".pdf", ".mp4", ".mov", ".log")
# A pasted traceback or script is full of these, and they are not the person's files.
_PROGRAM_FOLDERS = ("/usr/", "/bin/", "/sbin/", "/lib/", "/System/", "/nix/")
# What these hold depends on who reads them, such as porch's own environment.
_KERNEL_FOLDERS = ("/proc/", "/sys/", "/dev/")


class TaskFile(NamedTuple):
    """A file that the agents get a copy of."""

    name: str
    """As the task has it."""
    source: Path
    data: bytes
    is_executable: bool


class Survey:
    """Sorts what a task names. Each key is a name as the task has it.

    A relative path is looked for in `folders`, and then at the top of the repository. With a
    `refusal`, that is the reason why nothing is copied, and no file outside is even looked for.
    """

    def __init__(
        self, project: Project, text: str, folders: Sequence[Path], refusal: str | None
    ) -> None:
        self._project = project
        self._refusal = refusal
        repo = project.workspace.repo
        # A queued project has no checkout yet.
        self._root = project.location.root if project.location.is_checked_out else repo.main
        self._checkouts = [self._root, repo.here, repo.main]
        self._folders = [*folders, repo.here, self._root]

        self.in_checkout: dict[str, str] = {}
        """The path in the project's checkout, where the task names a file in another way."""
        self.to_copy: list[TaskFile] = []
        self.left_out: dict[str, str] = {}
        """Why each does not reach the agents."""

        links = task_links.find(text)
        for mention in links.mentions:
            self._sort(mention)
        for address in links.addresses:
            self.left_out[address] = "porch fetches no address"

    def _sort(self, mention: Mention) -> None:
        name = mention.path
        if not mention.is_link and _is_not_for_reading(name):
            return
        path = self._find(mention)
        if path is None:
            if mention.is_link or name.lower().endswith(_ATTACHMENT_ENDINGS):
                self.left_out[name] = self._refusal or "there is no such file"
            return

        relative = self._relative(path)
        if relative is not None and self._checkout_has(path, relative):
            if PurePosixPath(name) != PurePosixPath(relative):
                self.in_checkout[name] = relative
            return
        if not mention.is_link and not path.is_file() and "/" not in name:
            return  # A common word, which some folder happens to be called.
        if any(file.source == path for file in self.to_copy):
            return

        reason = self._refusal or self._why_not_copied(mention, path)
        if reason:
            self.left_out[name] = reason
            return
        with path.open("rb") as file:
            data = file.read(MAX_FILE_BYTES)
        self.to_copy.append(TaskFile(name, path, data, os.access(path, os.X_OK)))

    def _find(self, mention: Mention) -> Path | None:
        # Path.expanduser raises for a word such as `~5`.
        name = os.path.expanduser(mention.path)  # noqa: PTH111
        candidates = [folder / name for folder in self._folders]
        if mention.is_link:
            # On a forge, a link that begins with a slash is from the top of the repository.
            candidates.append(self._root / name.lstrip("/"))
        for candidate in candidates:
            path = Path(os.path.normpath(candidate))
            if self._refusal and self._relative(path) is None:
                continue
            # Path.exists raises for a word that is too long to be a file's name.
            if os.path.exists(path):  # noqa: PTH110
                return path
        return None

    def _relative(self, path: Path) -> str | None:
        """Return a file's path from the top of its checkout, or None if it lies outside."""
        for checkout in self._checkouts:
            if path.is_relative_to(checkout):
                return path.relative_to(checkout).as_posix()
        return None

    def _checkout_has(self, path: Path, relative: str) -> bool:
        """Whether the project has this very version, or had it before the builder changed it."""
        location = self._project.location
        git = location.git
        ours = self._root / relative
        if path == ours and location.is_checked_out:
            return True
        if not path.is_file():
            return ours.is_dir() and (location.is_checked_out or git.has(self._fork, relative))
        if not os.access(path, os.R_OK):
            return False
        if location.is_checked_out and ours.is_file() and filecmp.cmp(path, ours, shallow=False):
            return True
        if path.stat().st_size > MAX_FILE_BYTES:
            return False
        return git.blob(self._fork, relative) == path.read_bytes()

    @cached_property
    def _fork(self) -> str:
        return self._project.state().content.fork

    def _why_not_copied(self, mention: Mention, path: Path) -> str | None:
        if path.is_dir():
            return "it is a folder; name the files in it"
        if not path.is_file() or str(path.resolve()).startswith(_KERNEL_FOLDERS):
            return "it is not an ordinary file"
        # To write "leave .env alone" is not to hand its secrets over.
        if not mention.is_link and _is_hidden(mention.path):
            return "a hidden file is copied only if a Markdown link names it"
        if not os.access(path, os.R_OK):
            return "it cannot be read"

        size = path.stat().st_size
        if size > MAX_FILE_BYTES:
            return f"it is over the limit of {MAX_FILE_BYTES >> 20} MiB"
        if len(self.to_copy) >= MAX_FILES:
            return f"the limit is {MAX_FILES} files"
        if size + sum(len(file.data) for file in self.to_copy) > MAX_TOTAL_BYTES:
            return f"the limit is {MAX_TOTAL_BYTES >> 20} MiB in all"
        return None


def _is_not_for_reading(name: str) -> bool:
    """Whether a word that looks like a path is part of the system, or as general as `/tmp`."""
    if name.startswith((*_PROGRAM_FOLDERS, *_KERNEL_FOLDERS)):
        return True
    if not name.strip("./~ "):
        return True
    return name.startswith("/") and "." not in name and len(PurePosixPath(name).parts) <= 2


def _is_hidden(name: str) -> bool:
    return any(part.startswith(".") and part != ".." for part in PurePosixPath(name).parts)

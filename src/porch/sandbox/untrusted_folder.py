"""Reads and writes in a folder that sandboxed code can write too, even at the same time.

A link in there could lead porch to any of the user's files, so none is ever followed. Each step
goes from an open folder's descriptor, which a swap of names cannot redirect.
"""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from porch.errors import PorchError

_OPEN_FOLDER = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW
# Without O_NONBLOCK, opening a named pipe would wait for ever.
_OPEN_FILE = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK
_CREATE_FILE = os.O_WRONLY | os.O_CREAT | os.O_EXCL


class UntrustedFolder:
    """Each `path` is relative to `top`."""

    def __init__(self, top: Path) -> None:
        self.top = top

    def read(self, path: str) -> bytes | None:
        """A file's content. None for anything but a plain file."""
        with self._open_folder(Path(path).parent) as parent:
            try:
                descriptor = os.open(Path(path).name, _OPEN_FILE, dir_fd=parent)
            except OSError:
                return None
        if not stat.S_ISREG(os.fstat(descriptor).st_mode):
            os.close(descriptor)
            return None
        with os.fdopen(descriptor, "rb") as file:
            return file.read()

    def write(self, path: str, data: bytes, *, executable: bool = False) -> None:
        """Make or replace a file, which only the user can read."""
        mode = 0o600
        if executable:
            mode = 0o700
        # Renaming a new file replaces a link, where opening the name would write through it.
        temporary = f".{os.urandom(8).hex()}.porch-tmp"
        with self._open_folder(Path(path).parent) as parent:
            descriptor = os.open(temporary, _CREATE_FILE, mode, dir_fd=parent)
            with os.fdopen(descriptor, "wb") as file:
                file.write(data)
            try:
                os.rename(temporary, Path(path).name, src_dir_fd=parent, dst_dir_fd=parent)
            except IsADirectoryError:
                os.unlink(temporary, dir_fd=parent)
                raise PorchError(
                    f"{self.top / path} is a folder, where a file belongs.", "Delete it."
                ) from None

    def remove(self, path: str) -> None:
        """Remove a file, if there is one."""
        with self._open_folder(Path(path).parent) as parent, suppress(OSError):
            os.unlink(Path(path).name, dir_fd=parent)

    def make_mount_point(self, path: str) -> None:
        """Make a folder on which a writable tmpfs can be mounted."""
        with self._open_folder(Path(path)) as folder:
            # A container's tmpfs belongs to root, and takes its mode from the folder beneath it.
            os.fchmod(folder, 0o1777)

    @contextmanager
    def _open_folder(self, path: Path) -> Iterator[int]:
        """The descriptor of a folder, made if need be. A link or a file on the way is replaced."""
        current = os.open(self.top, _OPEN_FOLDER)
        try:
            for name in path.parts:
                with suppress(FileNotFoundError):
                    if not stat.S_ISDIR(os.lstat(name, dir_fd=current).st_mode):
                        os.unlink(name, dir_fd=current)
                with suppress(FileExistsError):
                    os.mkdir(name, dir_fd=current)
                parent = current
                current = os.open(name, _OPEN_FOLDER, dir_fd=parent)
                os.close(parent)
            yield current
        finally:
            os.close(current)

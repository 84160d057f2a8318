"""Reads and writes in a folder that sandboxed code can write too, even meanwhile. No link is ever followed."""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from porch.errors import PorchError

_DIRECTORY = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW


@dataclass(frozen=True)
class Folder:
    top: Path

    def read(self, path: str) -> bytes | None:
        """None for anything but a plain file."""
        with self._opened(Path(path).parent) as parent:
            try:
                number = os.open(
                    Path(path).name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=parent
                )
            except OSError:
                return None
        if not stat.S_ISREG(os.fstat(number).st_mode):
            os.close(number)
            return None
        with os.fdopen(number, "rb") as file:
            return file.read()

    def write(self, path: str, data: bytes, *, executable: bool = False) -> None:
        temporary = f".{os.urandom(8).hex()}.porch-tmp"
        with self._opened(Path(path).parent) as parent:
            flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL
            with os.fdopen(
                os.open(temporary, flags, 0o700 if executable else 0o600, dir_fd=parent), "wb"
            ) as file:
                file.write(data)
            try:
                os.rename(temporary, Path(path).name, src_dir_fd=parent, dst_dir_fd=parent)
            except IsADirectoryError:
                os.unlink(temporary, dir_fd=parent)
                raise PorchError(
                    f"{self.top / path} is a folder, where a file belongs.", "Delete it."
                ) from None

    def remove(self, path: str) -> None:
        with self._opened(Path(path).parent) as parent, suppress(OSError):
            os.unlink(Path(path).name, dir_fd=parent)

    def make_mount_point(self, path: str) -> None:
        """A container's tmpfs belongs to root and takes its mode from the folder beneath it."""
        with self._opened(Path(path)) as folder:
            os.fchmod(folder, 0o1777)

    @contextmanager
    def _opened(self, path: Path) -> Iterator[int]:
        """A folder inside, made if need be. A link or a file on the way is replaced."""
        current = os.open(self.top, _DIRECTORY)
        try:
            for name in path.parts:
                with suppress(FileNotFoundError):
                    if not stat.S_ISDIR(os.lstat(name, dir_fd=current).st_mode):
                        os.unlink(name, dir_fd=current)
                with suppress(FileExistsError):
                    os.mkdir(name, dir_fd=current)
                previous, current = current, os.open(name, _DIRECTORY, dir_fd=current)
                os.close(previous)
            yield current
        finally:
            os.close(current)

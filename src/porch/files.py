"""Reads files as text, with errors that name the place; and writes files whole."""

import io
import os
from functools import lru_cache
from pathlib import Path

from porch.errors import PorchError

MAX_BYTES = 2 * 1024 * 1024


def _bundled_folder() -> Path:
    package = Path(__file__).parent
    if (package / "bundled").is_dir():
        return package / "bundled"
    return package.parent.parent


BUNDLED = _bundled_folder()
"""Holds `protocols/` and `codev/`: inside the wheel, or at the top of a source checkout."""


@lru_cache(maxsize=1024)
def joined(folder: Path, name: str) -> Path:
    """Return `folder / name`, for a file that is looked at very often.

    Making a path takes longer than asking the system about it.
    """
    return folder / name


def decode(data: bytes, source: object) -> str:
    """Return UTF-8 data as text, less a byte order mark, with any line ends read as newlines."""
    if len(data) > MAX_BYTES:
        message = f"{source} is larger than the limit of {MAX_BYTES >> 20} MiB."
        raise PorchError(message, "Make it smaller.")
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        message = f"{source}:{line}: this is not UTF-8 text."
        raise PorchError(message, "Save the file as UTF-8.") from None
    return io.StringIO(text, newline=None).read()


def well_formed(text: str) -> str:
    """Return text that can be encoded. An escape such as `\\ud83d` gives half of a character."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def read_text(path: Path) -> str:
    """Return a file's text, as `decode` reads it."""
    with path.open("rb") as file:
        # One byte over the limit is enough to refuse a file, however large it is.
        return decode(file.read(MAX_BYTES + 1), path)


def write_atomic(path: Path, content: str | bytes, mode: int | None = None) -> None:
    """Write a file. After a kill or a full disk, it holds all the old content or all the new."""
    if isinstance(content, str):
        content = content.encode()
    path.parent.mkdir(parents=True, exist_ok=True)
    # Beside the target, since a rename is atomic only within one file system.
    temporary = path.with_name(f".{path.name}.{os.urandom(4).hex()}.porch-tmp")
    try:
        with temporary.open("xb") as file:
            # Before the content, which may be a secret.
            if mode is not None:
                os.fchmod(file.fileno(), mode)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        temporary.replace(path)
    except OSError as error:
        message = f"Cannot write {path}: {error.strerror}."
        raise PorchError(message, "Put that right and try again.") from None
    finally:
        temporary.unlink(missing_ok=True)

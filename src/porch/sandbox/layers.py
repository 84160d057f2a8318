"""The three places that a sandboxed harness's settings, skills and commands come from.

They are the repository, the user's home directory, and a folder that an organisation shares.
Each is laid out like a home directory.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from porch.config.sandbox import SandboxSetting
from porch.errors import PorchError


@dataclass(frozen=True)
class Layer:
    top: Path
    follows_links: bool = True

    def files(self, folder: str | Path, left_out: tuple[str, ...] = ()) -> dict[str, Path]:
        """The files under one of the layer's folders, by their path in that folder.

        `left_out` are globs for the folder's own entries, and not for those deeper down.
        """
        start = self.top / folder
        if not start.is_dir():
            return {}
        # The folder itself, or one on the way to it, may be a link.
        if not self.follows_links and start.resolve() != self.top.resolve() / folder:
            return {}

        files = {}
        for entry in start.iterdir():
            if any(fnmatchcase(entry.name, glob) for glob in left_out):
                continue
            for file in self._walk(entry, {start.resolve()}):
                files[str(file.relative_to(start))] = file
        return files

    def _walk(self, path: Path, ancestors: set[Path]) -> Iterator[Path]:
        # A clone's .git/config may hold a forge's token.
        if path.name == ".git":
            return
        if path.is_symlink() and not self.follows_links:
            return
        if path.is_file():
            yield path
        elif path.is_dir():
            real = path.resolve()
            # A link to a folder above would be walked for ever.
            if real in ancestors:
                return
            for child in path.iterdir():
                yield from self._walk(child, ancestors | {real})


@dataclass(frozen=True)
class Layers:
    repository: Layer
    user: Layer
    organisation: Layer | None

    @classmethod
    def of(cls, main: Path, setting: SandboxSetting) -> "Layers":
        """The layers for a main checkout. Raises if the organisation's folder is missing."""
        organisation = None
        if setting.organisation:
            folder = main / Path(setting.organisation).expanduser()
            if not folder.is_dir():
                raise PorchError(f"sandbox.organisation: {folder} is not a folder.", "Correct it.")
            organisation = Layer(folder)
        # An agent may have written the repository's links, to bring in the user's files.
        repository = Layer(main, follows_links=False)
        return cls(repository, Layer(Path.home()), organisation)

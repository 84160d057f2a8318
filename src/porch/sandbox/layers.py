"""The three places that a sandboxed harness's settings come from. Each is laid out like a home directory."""

from collections.abc import Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from porch.config.model import SandboxSetting
from porch.errors import PorchError


@dataclass(frozen=True)
class Layer:
    top: Path
    follows_links: bool = True

    def files(self, folder: str | Path, left_out: tuple[str, ...] = ()) -> dict[str, Path]:
        """By their path in `folder`. `left_out` are globs for its own entries."""
        start = self.top / folder
        if not start.is_dir() or not (
            self.follows_links or start.resolve() == self.top.resolve() / folder
        ):
            return {}
        wanted = (
            it for it in start.iterdir() if not any(fnmatchcase(it.name, glob) for glob in left_out)
        )
        return {
            str(file.relative_to(start)): file
            for it in wanted
            for file in self._walk(it, {start.resolve()})
        }

    def _walk(self, path: Path, above: set[Path]) -> Iterator[Path]:
        # A clone's .git/config may hold a forge's token.
        if path.name == ".git" or (path.is_symlink() and not self.follows_links):
            return
        if path.is_file():
            yield path
        elif path.is_dir() and (real := path.resolve()) not in above:
            for child in path.iterdir():
                yield from self._walk(child, above | {real})


@dataclass(frozen=True)
class Layers:
    repository: Layer
    user: Layer
    organisation: Layer | None

    @classmethod
    def of(cls, main: Path, setting: SandboxSetting) -> "Layers":
        shared = main / Path(setting.organisation).expanduser() if setting.organisation else None
        if shared and not shared.is_dir():
            raise PorchError(f"sandbox.organisation: {shared} is not a folder.", "Correct it.")
        # An agent may have written the repository's links, to bring the user's files into the sandbox.
        return cls(
            Layer(main, follows_links=False), Layer(Path.home()), Layer(shared) if shared else None
        )

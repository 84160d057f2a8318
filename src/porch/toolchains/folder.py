"""A folder of a checkout, as a detector sees it."""

import fnmatch
import posixpath
import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from porch import globs, lazy
from porch.errors import PorchError
from porch.files import MAX_BYTES, read_text
from porch.parsing import parse_json, parse_yaml

MAX_DEPTH = 4
"""How many folders down a project is looked for."""

# What these hold is someone else's code, a sample, or the data of a test.
_NOT_OWN_CODE = r"""(?xi) (^|/) (
    \.[^/]+ | _(?!tests/)[^/]*[^_/] | node_modules | site-packages | venv | vendor(ed)? | deps
    | extern(al)? | (third|3rd)[-_]?party
    | (example|sample|demo|template|playground|tutorial|benchmark)s?
    | (example|sample|demo)_\w+ | bench(es)? | fuzz(ing)? | docs?([-_]src)? | documentation
    | (__)?fixtures?(__)? | test[-_]?data | test-(crates|projects|packages)
    | [^/]* \{\{ [^/]*
) /
"""
# A manifest in one of these belongs to the tests of the project above, or to its tooling.
BESIDE_THE_PRODUCT = r"""(?xi) (^|/) (
    (tests?|testing|testsuite|__tests__|spec|e2e|hack|website) /
    | (integration|ui|browser|smoke)[-_]?tests? /
    | [^/]*[-_.]tests? / . | tests?[-_]?(projects|resources|cases|apps) /
    | src/(it|\w+/resources) /
)
"""
_CI_FILES = r"""(?x) ^\. (
    (github|gitea|forgejo)/workflows/[^/]+\.ya?ml | gitlab-ci\.yml | circleci/config\.yml
) $
"""


@dataclass(frozen=True)
class Folder:
    checkout: Path
    main: Path
    """The main checkout, where the user's own environment is."""
    all_files: Sequence[str]
    """The checkout's files, as git lists them, sorted."""
    name: str = ""
    """Its path from the top of the checkout."""

    @property
    def path(self) -> Path:
        return self.checkout / self.name

    @property
    def is_top(self) -> bool:
        return not self.name

    @property
    def top(self) -> "Folder":
        return Folder(self.checkout, self.main, self.all_files)

    @cached_property
    def files(self) -> Sequence[str]:
        """The files in and below this folder, relative to it."""
        if self.is_top:
            return self.all_files
        start = bisect_left(self.all_files, f"{self.name}/")
        end = bisect_left(self.all_files, f"{self.name}0")  # The character after the slash.
        return [path[len(self.name) + 1 :] for path in self.all_files[start:end]]

    def below(self, name: str) -> "Folder":
        joined = normalised(posixpath.join(self.name, name))
        return Folder(self.checkout, self.main, self.all_files, joined)

    def above(self) -> Iterator["Folder"]:
        """Yield the folders that hold this one, nearest first."""
        name = self.name
        while name:
            name = posixpath.dirname(name)
            yield Folder(self.checkout, self.main, self.all_files, name)

    def first(self, *patterns: str) -> str | None:
        """Return the name of the first of these files that is here. Each may be a glob."""
        for pattern in patterns:
            for path in sorted(self.path.glob(pattern)):
                if path.is_file():
                    return str(path.relative_to(self.path))
        return None

    def find(self, pattern: str) -> list[str]:
        """Return the project's own files, at any depth, whose path has this regular expression."""
        matching = filter(re.compile(pattern).search, self.files)
        return list(filter(is_own_code, matching))

    def folders_with(self, markers: Sequence[str]) -> list[str]:
        """Return the folders below that have one of these files, each before those inside it."""
        found = set()
        for marker in markers:
            for name in fnmatch.filter(self._folders_by_file_name, marker):
                found.update(self._folders_by_file_name[name])
        return sorted(found)

    def projects(self, markers: Sequence[str]) -> list[str]:
        """Return those of `folders_with` that hold a part of the product."""
        own = [name for name in self.folders_with(markers) if is_own_code(f"{name}/")]
        return [name for name in own if not re.search(BESIDE_THE_PRODUCT, f"{name}/")]

    def text(self, *names: str) -> str:
        """Return the text of these files, to search in. One that is missing has none."""
        texts = []
        for name in names:
            path = self.path / name
            if path.is_file():
                with path.open(encoding="utf-8-sig", errors="replace") as file:
                    texts.append(file.read(MAX_BYTES))
        return "\n".join(texts)

    def ci_text(self) -> str:
        """Return the text of the repository's CI workflows, to see which tools they name."""
        return self._ci_text

    @cached_property
    def _ci_text(self) -> str:
        return self.text(*(str(self.checkout / name) for name in self.ci_files()))

    def ci_files(self) -> list[str]:
        """Return the repository's CI workflows, relative to the top of the checkout."""
        hidden = [path for path in self.all_files if path.startswith(".")]
        found = [path for path in hidden if re.search(_CI_FILES, path)]
        # Beside another service's files, Travis's is mostly a leftover.
        return found or [path for path in hidden if path == ".travis.yml"]

    def json(self, name: str) -> dict[str, Any]:
        """Return a file's keys, or none if it is missing. Like the next two, raise if broken."""
        path = self.path / name
        if not path.is_file():
            return {}
        return table(parse_json(read_text(path), path))

    def yaml(self, name: str) -> dict[str, Any]:
        path = self.path / name
        if not path.is_file():
            return {}
        return table(parse_yaml(read_text(path), path))

    def toml(self, name: str) -> dict[str, Any]:
        path = self.path / name
        if not path.is_file():
            return {}
        try:
            return lazy.tomllib.loads(read_text(path))
        except lazy.tomllib.TOMLDecodeError as error:
            message = f"{path}: not valid TOML: {error}."
            raise PorchError(message, "Correct it and try again.") from None

    @cached_property
    def _folders_by_file_name(self) -> dict[str, list[str]]:
        folders: dict[str, list[str]] = {}
        for path in self.files:
            if 1 <= path.count("/") <= MAX_DEPTH:
                folder, _, name = path.rpartition("/")
                folders.setdefault(name, []).append(folder)
        return folders


def table(data: object, *keys: str) -> dict[str, Any]:
    """Return the mapping under these keys of a manifest. Anything else there counts as empty."""
    for key in keys:
        data = table(data).get(key)
    if isinstance(data, dict):
        return data
    return {}


def strings(value: object) -> list[str]:
    """Return the texts in a manifest's list. One text alone counts as a list of one."""
    if isinstance(value, str):
        return [value]
    if isinstance(value, list):
        return [item for item in value if isinstance(item, str)]
    return []


def is_own_code(path: str) -> bool:
    # The folders of a Java package, such as com/example/demo, say nothing about it.
    outside_packages = re.sub(r"(src/\w+/(java|kotlin|groovy|scala)/).*", r"\1", path)
    return not re.search(_NOT_OWN_CODE, outside_packages)


def normalised(folder: str) -> str:
    """Return the one way to write a relative folder: `web` for `./web/`, and "" for the top."""
    name = posixpath.normpath(folder)
    if name == ".":
        return ""
    return name


def is_inside(path: str, folder: str) -> bool:
    """Say whether a path is this folder or lies in it. The top of the checkout is ""."""
    return not folder or f"{path}/".startswith(f"{folder}/")


def is_member(folder: str, patterns: Sequence[str]) -> bool:
    """Say whether a workspace's globs select a folder. One that starts with `!` leaves it out."""
    is_selected = False
    for pattern in patterns:
        glob = posixpath.normpath(pattern.removeprefix("!").strip("/"))
        if globs.matches_exactly(folder, glob):
            if pattern.startswith("!"):
                return False
            is_selected = True
    return is_selected

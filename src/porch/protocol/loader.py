"""Finds a protocol and resolves it: `extends` merged, prompts inlined."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from porch.errors import PorchError, suggestion
from porch.files import BUNDLED, Location, parse_json, parse_yaml, place_of, read_text, validate
from porch.protocol import template
from porch.protocol.lint import mistakes
from porch.protocol.model import Phase, Protocol

_FILES = ("protocol.yaml", "protocol.yml", "protocol.json")
MAX_EXTENDS = 10


@dataclass(frozen=True)
class Layer:
    """One file in a chain of `extends`."""

    path: Path
    text: str
    data: dict[str, Any]

    @property
    def from_codev(self) -> bool:
        return self.path.suffix == ".json"


class Library:
    """The protocols that a checkout can use: its own, then the shipped ones."""

    def __init__(self, main: Path | None) -> None:
        self.roots = [main / ".codev", main / "codev", BUNDLED] if main else [BUNDLED]

    def names(self) -> list[str]:
        found = (root.glob(f"protocols/*/{file}") for root in self.roots for file in _FILES)
        return sorted({path.parent.name for paths in found for path in paths})

    def path(self, name: str, excluding: tuple[Path, ...] = ()) -> Path:
        names = self.names()
        if name in names and (
            found := [path for path in self._files(name) if path not in excluding]
        ):
            return found[0]
        for other in names:
            for path in self._files(other):
                if path not in excluding and name in _aliases(path):
                    return next(it for it in self._files(other) if it not in excluding)
        if name in names:
            raise PorchError(
                f"{excluding[-1]}: `extends: {name}` leads back here.", "Extend another one."
            )
        raise PorchError(f"There is no protocol named {name!r}.", suggestion(name, names))

    def load(self, name: str) -> Protocol:
        return self.load_file(self.path(name))

    def load_file(self, path: Path) -> Protocol:
        return Source(self, path).resolve()

    def _files(self, name: str) -> Iterator[Path]:
        paths = (root / "protocols" / name / file for root in self.roots for file in _FILES)
        return (path for path in paths if path.is_file())


class Source:
    """A protocol's files, which know where each of its parts was written."""

    def __init__(self, library: Library, path: Path) -> None:
        self._library = library
        self.layers = [_read(path)]
        while parent := self.layers[-1].data.get("extends"):
            last = self.layers[-1]
            place = place_of(last.path, last.text, ["extends"])
            if len(self.layers) > MAX_EXTENDS:
                raise PorchError(
                    f"{place}: more than {MAX_EXTENDS} levels of `extends`.", "Use fewer."
                )
            try:
                found = library.path(str(parent), tuple(layer.path for layer in self.layers))
            except PorchError as error:
                raise PorchError(f"{place}: {error.message}", error.hint) from None
            self.layers.append(_read(found))
        self._merged: dict[str, Any] = {}
        for layer in reversed(self.layers):
            self._merged = _extend(self._merged, layer)
        self.files: dict[Path, list[str]] = {}
        """The prompts and templates that `resolve` has read, with the variables that each may use."""

    def resolve(self) -> Protocol:
        protocol = validate(Protocol, self._merged, self.place)
        if found := [f"{self.place(location)}: {text}" for location, text in mistakes(protocol)]:
            raise PorchError("\n".join(found))
        phases = [self._with_prompt(phase, index) for index, phase in enumerate(protocol.phases)]
        name = protocol.pr_template or "pull-request.md"
        path = self._find(name) or (
            None if protocol.pr_template else self._find("shared/pull-request.md")
        )
        if not path:
            raise PorchError(
                f"{self.place(['pr_template'])}: there is no file {name}.", "Create it."
            )
        text = self._expand(protocol.pr_text, path, template.PR_VARIABLES, ["pr_text"])
        return protocol.model_copy(update={"phases": phases, "pr_text": text, "pr_template": None})

    def place(self, location: Location) -> str:
        """`file:line` in the nearest layer that writes this part."""
        for layer in self.layers:
            local = list(location)
            if local[:1] == ["phases"] and len(local) > 1 and len(self.layers) > 1:
                ids = [phase.get("id") for phase in layer.data.get("phases", [])]
                if (id := self._merged["phases"][local[1]].get("id")) not in ids:
                    continue
                local[1] = ids.index(id)
            return place_of(layer.path, layer.text, local)
        return str(self.layers[0].path)

    def _with_prompt(self, phase: Phase, index: int) -> Phase:
        name = phase.prompt or f"{phase.id}.md"
        lenient = self.layers[-1].from_codev
        path = self._find(f"prompts/{name}")
        if not path and not (phase.instructions and (lenient or not phase.prompt)):
            known = sorted(
                {it.name for folder in self._folders() for it in folder.glob("prompts/*.md")}
            )
            place = self.place(["phases", index, "prompt"])
            hint = f"Create it, or write `instructions` in the phase. {suggestion(name, known)}"
            raise PorchError(f"{place}: there is no prompt file prompts/{name}.", hint)
        inline = "" if path and (lenient or phase.prompt) else phase.instructions
        text = self._expand(
            inline, path, template.PROMPT_VARIABLES, ["phases", index, "instructions"]
        )
        return phase.model_copy(update={"instructions": text, "prompt": None})

    def _expand(
        self, inline: str, path: Path | None, variables: list[str], location: Location
    ) -> str:
        def read(name: str, place: str) -> tuple[str, str]:
            found = self._find(name) or self._find(f"prompts/{name}")
            if not found:
                raise PorchError(
                    f"{place}: there is no file {name} to include.", "Correct its path."
                )
            self.files[found] = variables
            return read_text(found), str(found)

        if inline or not path:
            return (
                template.expand(inline, self.place(location), read) if "{{>" in inline else inline
            )
        self.files[path] = variables
        return template.expand(read_text(path), str(path), read)

    def _folders(self) -> list[Path]:
        """Where files are looked for. Any one file can be overridden by a copy in an earlier root."""
        folders = []
        for layer in self.layers:
            named = [root / "protocols" / layer.path.parent.name for root in self._library.roots]
            if layer.from_codev:
                named.pop()  # Shipped prompts ask for documents that a Codev protocol does not have.
            folders += named if layer.path.parent in named else [layer.path.parent]
        return folders

    def _find(self, name: str) -> Path | None:
        if name.startswith("/") or ".." in Path(name).parts:
            return None
        roots = self._library.roots
        folders = [*self._folders(), *(root / "protocols" for root in roots), *roots]
        return next((folder / name for folder in folders if (folder / name).is_file()), None)


def _aliases(path: Path) -> list[Any]:
    try:
        return list(_read(path).data.get("aliases") or [])
    except PorchError:
        return []


def _read(path: Path) -> Layer:
    text = read_text(path)
    if path.suffix == ".json":
        from porch.protocol.codev import convert

        return Layer(path, text, convert(parse_json(text, path), str(path), text))
    data = parse_yaml(text, path)
    if not isinstance(data, dict):
        raise PorchError(
            f"{path}:1: expected keys such as `name` and `phases`.", "See `porch protocol new`."
        )
    phases = data.get("phases", [])
    if not isinstance(phases, list) or not all(isinstance(phase, dict) for phase in phases):
        place = place_of(path, text, ["phases"])
        raise PorchError(f"{place}: phases must be a list.", "Start each phase with `- id: NAME`.")
    return Layer(path, text, data)


def _extend(parent: dict[str, Any], layer: Layer) -> dict[str, Any]:
    """Phases merge by id. A new one goes before its `next`, or else last."""
    if not parent:
        return layer.data
    phases = list(parent.get("phases", []))
    for phase in layer.data.get("phases", []):
        ids = [it.get("id") for it in phases]
        if phase.get("id") in ids:
            index = ids.index(phase.get("id"))
            inherited = dict(phases[index])
            if "prompt" in phase or "instructions" in phase:
                inherited.pop("prompt", None), inherited.pop("instructions", None)
            phases[index] = _overlay(inherited, phase)
        else:
            phases.insert(
                ids.index(phase["next"]) if phase.get("next") in ids else len(phases), phase
            )
    inherited = {key: value for key, value in parent.items() if key not in ("name", "aliases")}
    return _overlay(inherited, layer.data) | {"phases": phases}


def _overlay(parent: dict[str, Any], child: dict[str, Any]) -> dict[str, Any]:
    merged = dict(parent)
    for key, value in child.items():
        both = isinstance(value, dict) and isinstance(parent.get(key), dict)
        merged[key] = _overlay(parent[key], value) if both else value
    return merged

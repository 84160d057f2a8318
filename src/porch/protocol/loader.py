"""Finds a protocol and resolves it: `extends` merged, prompts inlined."""

from functools import partial
from pathlib import Path
from typing import Any

from porch.errors import PorchError, suggestion
from porch.files import BUNDLED, read_text
from porch.protocol import template
from porch.protocol.extends import Data, ProtocolFile, extend, read_protocol_file
from porch.protocol.lint import mistakes
from porch.protocol.model import Phase, Protocol
from porch.validation import Location, place_of, validate

_FILE_NAMES = ("protocol.yaml", "protocol.yml", "protocol.json")
MAX_EXTENDS = 10


class Library:
    """The protocols that a checkout can use: its own, then the shipped ones."""

    def __init__(self, main: Path | None) -> None:
        self.roots = [BUNDLED]
        """The folders that hold a `protocols/`. An earlier one overrides a later one."""
        if main:
            self.roots = [main / ".codev", main / "codev", BUNDLED]

    def names(self) -> list[str]:
        """Return the name of every protocol, sorted, without aliases."""
        names = set()
        for root in self.roots:
            for file_name in _FILE_NAMES:
                for path in root.glob(f"protocols/*/{file_name}"):
                    names.add(path.parent.name)
        return sorted(names)

    def path(self, name: str, excluding: tuple[Path, ...] = ()) -> Path:
        """Return the file of the protocol with this name or alias.

        `excluding` holds the files of a chain of `extends` so far, so that a repository's own
        `pir` can extend the shipped `pir`.
        """
        names = self.names()
        # Only a listed name goes into a path, so that none can lead out of the roots.
        if name in names:
            paths = self._files_named(name, excluding)
            if paths:
                return paths[0]

        for other_name in names:
            paths = self._files_named(other_name, excluding)
            # An override also answers to the aliases of the file that it hides.
            if any(name in _aliases(path) for path in paths):
                return paths[0]

        if name in names:
            message = f"{excluding[-1]}: `extends: {name}` leads back here."
            raise PorchError(message, "Extend another one.")
        raise PorchError(f"There is no protocol named {name!r}.", suggestion(name, names))

    def load(self, name: str) -> Protocol:
        """Return the resolved protocol with this name or alias."""
        return self.load_file(self.path(name))

    def load_file(self, path: Path) -> Protocol:
        """Return the resolved protocol that this file defines."""
        return Source(self, path).resolve()

    def _files_named(self, name: str, excluding: tuple[Path, ...]) -> list[Path]:
        """Return the files that define a protocol of this name, strongest first."""
        paths = []
        for root in self.roots:
            for file_name in _FILE_NAMES:
                path = root / "protocols" / name / file_name
                if path.is_file() and path not in excluding:
                    paths.append(path)
        return paths


class Source:
    """A protocol's files, which know where each of its parts was written."""

    def __init__(self, library: Library, path: Path) -> None:
        self._library = library
        self._chain = _read_chain(library, path)
        self._merged: Data = {}
        for file in reversed(self._chain):
            self._merged = extend(self._merged, file.data)
        self.files: dict[Path, list[str]] = {}
        """The prompts and templates that `resolve` has read, with the variables each may use."""

    def resolve(self) -> Protocol:
        """Return the protocol with all of its texts inlined, or raise with its mistakes."""
        protocol = validate(Protocol, self._merged, self.place)
        problems = [f"{self.place(location)}: {text}" for location, text in mistakes(protocol)]
        if problems:
            raise PorchError("\n".join(problems))

        phases = []
        for index, phase in enumerate(protocol.phases):
            instructions = self._prompt_text(phase, index)
            phases.append(phase.model_copy(update={"instructions": instructions, "prompt": None}))
        pr_text = self._pull_request_text(protocol)
        return protocol.model_copy(
            update={"phases": phases, "pr_text": pr_text, "pr_template": None}
        )

    def place(self, location: Location) -> str:
        """Return `file:line` for a part of the merged protocol, in the nearest file that has it."""
        nearest = self._chain[0]
        is_in_phase = len(location) > 1 and location[0] == "phases"
        if not is_in_phase or len(self._chain) == 1:
            return place_of(nearest.path, nearest.text, location)

        # A phase's index in the merged protocol is not its index in any one file.
        phase_id = self._merged["phases"][location[1]].get("id")
        for file in self._chain:
            ids = [phase.get("id") for phase in file.data.get("phases", [])]
            if phase_id in ids:
                location_in_file = ["phases", ids.index(phase_id), *location[2:]]
                return place_of(file.path, file.text, location_in_file)
        return str(nearest.path)

    def _prompt_text(self, phase: Phase, index: int) -> str:
        """Return a phase's prompt, from its `instructions` or its file."""
        variables = template.PROMPT_VARIABLES
        name = phase.prompt or f"{phase.id}.md"
        path = self._find(f"prompts/{name}")

        if self._chain[-1].from_codev:
            # Each converted phase has instructions, but they only stand in for a missing file.
            use_instructions = path is None
        else:
            use_instructions = not phase.prompt
        if phase.instructions and use_instructions:
            location: Location = ["phases", index, "instructions"]
            return self._expand_inline(phase.instructions, location, variables)

        if path is None:
            raise self._missing_prompt_error(name, index)
        return self._expand_file(path, variables)

    def _missing_prompt_error(self, name: str, index: int) -> PorchError:
        known = set()
        for folder in self._protocol_folders():
            for path in folder.glob("prompts/*.md"):
                known.add(path.name)
        place = self.place(["phases", index, "prompt"])
        return PorchError(
            f"{place}: there is no prompt file prompts/{name}.",
            f"Create it, or write `instructions` in the phase. {suggestion(name, sorted(known))}",
        )

    def _pull_request_text(self, protocol: Protocol) -> str:
        """Return the template of the pull request's description."""
        if protocol.pr_template:
            name = protocol.pr_template
            path = self._find(name)
        else:
            name = "pull-request.md"
            path = self._find(name, f"shared/{name}")
        if path is None:
            message = f"{self.place(['pr_template'])}: there is no file {name}."
            raise PorchError(message, "Create it.")

        if protocol.pr_text:
            return self._expand_inline(protocol.pr_text, ["pr_text"], template.PR_VARIABLES)
        return self._expand_file(path, template.PR_VARIABLES)

    def _expand_inline(self, text: str, location: Location, variables: list[str]) -> str:
        # Finding a place means parsing the file again, and only an include has any use for one.
        if "{{>" not in text:
            return text
        read = partial(self._read_include, variables)
        return template.expand_includes(text, self.place(location), read)

    def _expand_file(self, path: Path, variables: list[str]) -> str:
        self.files[path] = variables
        read = partial(self._read_include, variables)
        return template.expand_includes(read_text(path), str(path), read)

    def _read_include(self, variables: list[str], name: str, place: str) -> tuple[str, str]:
        path = self._find(name, f"prompts/{name}")
        if path is None:
            raise PorchError(f"{place}: there is no file {name} to include.", "Correct its path.")
        self.files[path] = variables
        return read_text(path), str(path)

    def _find(self, *names: str) -> Path | None:
        """Return the file for the first of these relative names that has one."""
        roots = self._library.roots
        folders = self._protocol_folders()
        folders += [root / "protocols" for root in roots]
        folders += roots
        for name in names:
            # A prompt is committed and sent to an agent, so it must not quote any file it likes.
            if name.startswith("/") or ".." in Path(name).parts:
                continue
            for folder in folders:
                if (folder / name).is_file():
                    return folder / name
        return None

    def _protocol_folders(self) -> list[Path]:
        """Return the folders of this protocol and of those that it extends, strongest first."""
        folders = []
        for file in self._chain:
            own_folder = file.path.parent
            # Any one file can be overridden by a copy in an earlier root.
            namesakes = [root / "protocols" / own_folder.name for root in self._library.roots]
            # The shipped prompts ask for documents that a Codev protocol does not have.
            if file.from_codev:
                namesakes.pop()
            if own_folder in namesakes:
                folders += namesakes
            else:
                folders.append(own_folder)
        return folders


def _read_chain(library: Library, path: Path) -> list[ProtocolFile]:
    """Read a protocol's file, then the one that it extends, and so on."""
    chain = [read_protocol_file(path)]
    while chain[-1].data.get("extends"):
        try:
            parent_path = _parent_path(library, chain)
        except PorchError as error:
            place = place_of(chain[-1].path, chain[-1].text, ["extends"])
            raise PorchError(f"{place}: {error.message}", error.hint) from None
        chain.append(read_protocol_file(parent_path))
    return chain


def _parent_path(library: Library, chain: list[ProtocolFile]) -> Path:
    if len(chain) > MAX_EXTENDS:
        raise PorchError(f"more than {MAX_EXTENDS} levels of `extends`.", "Use fewer.")
    parent_name = str(chain[-1].data["extends"])
    return library.path(parent_name, excluding=tuple(file.path for file in chain))


def _aliases(path: Path) -> list[Any]:
    try:
        aliases = read_protocol_file(path).data.get("aliases")
    except PorchError:
        # One broken protocol must not stop the search for another.
        return []
    if not isinstance(aliases, list):
        return []
    return aliases

"""The protocols that a repository can use, and the proof that one is sound."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from porch.config.model import Config
from porch.engine.explore import Graph, explore
from porch.errors import PorchError
from porch.files import read_text
from porch.protocol import template
from porch.protocol.lint import unknown_variables
from porch.protocol.loader import Library, Source
from porch.protocol.model import Protocol
from porch.protocol.pin import dump_protocol
from porch.protocol.settings import configured
from porch.repo.repository import Repository
from porch.validation import Location


class ListedProtocol(NamedTuple):
    name: str
    protocol: Protocol
    is_shipped: bool


class Proof(NamedTuple):
    protocol: Protocol
    states: int
    problems: list[str]
    gates: dict[str, str | None]
    """For each gate, a path to the end that avoids it; None if it lies on every path."""


def list_protocols(directory: Path) -> Iterator[ListedProtocol | PorchError]:
    """Yield each protocol, or what is wrong with it."""
    library = _library(directory)
    shipped = library.roots[-1] / "protocols"
    for name in library.names():
        try:
            protocol = library.load(name)
        except PorchError as error:
            yield error
        else:
            yield ListedProtocol(name, protocol, library.path(name).is_relative_to(shipped))


def load_protocol(directory: Path, name_or_file: str) -> Protocol:
    library = _library(directory)
    return library.load_file(_path(library, name_or_file))


def pinned_text(directory: Path, name_or_file: str) -> str:
    """Return a protocol as a project would pin it."""
    return dump_protocol(load_protocol(directory, name_or_file))


def prove(directory: Path, name_or_file: str) -> Proof:
    """Find a protocol's mistakes, and explore every path of its machine."""
    library = _library(directory)
    source = Source(library, _path(library, name_or_file))
    protocol = source.resolve()
    graph = explore(configured(protocol, Config()))
    problems = [*_unknown_variables(source, protocol), *_faults_of_graph(source, protocol, graph)]
    gates: dict[str, str | None] = {}
    for phase in protocol.phases:
        if phase.gate:
            way_round = graph.path_to_end(avoiding=phase.gate)
            gates[phase.gate] = graph.trail(way_round) if way_round else None
    return Proof(protocol, len(graph.phases), problems, gates)


def _library(directory: Path) -> Library:
    try:
        return Library(Repository(directory).main)
    except PorchError:
        return Library(None)  # Outside a repository there are still the shipped ones.


def _path(library: Library, name_or_file: str) -> Path:
    path = Path(name_or_file)
    if "/" not in name_or_file and path.suffix not in (".yaml", ".yml", ".json"):
        return library.path(name_or_file)
    if path.is_dir():
        path = next(path.glob("protocol.*"), path)
    return path.resolve()


def _unknown_variables(source: Source, protocol: Protocol) -> Iterator[str]:
    reported = set()
    for file, known in source.files.items():
        for line, problem in unknown_variables(read_text(file), known):
            reported.add(problem)
            yield f"{file}:{line}: {problem}"

    # The resolved texts hold those files too, so only what is new was written inline.
    texts: list[tuple[Location, str, list[str]]] = []
    for index, phase in enumerate(protocol.phases):
        location: Location = ["phases", index, "instructions"]
        texts.append((location, phase.instructions, template.PROMPT_VARIABLES))
    texts.append((["pr_text"], protocol.pr_text, template.PR_VARIABLES))
    for location, text, known in texts:
        for _, problem in unknown_variables(text, known):
            if problem not in reported:
                yield f"{source.place(location)}: {problem}"


def _faults_of_graph(source: Source, protocol: Protocol, graph: Graph) -> Iterator[str]:
    def place(id: str) -> str:
        return source.place(["phases", protocol.ids.index(id), "next"])

    for id in protocol.ids:
        if id not in graph.phases.values():
            yield (
                f"{place(id)}: no path leads to {id}. "
                "Name it in a `next` or a signal, or remove it."
            )
    loop = graph.endless_loop()
    if loop:
        trail = " → ".join([*loop, loop[0]])
        yield (
            f"{place(loop[-1])}: agents could go round {trail} for ever. "
            "Use a signal with a limit, or add a gate."
        )
    stuck = graph.dead_ends()
    if stuck:
        yield (
            f"{place(stuck[-1])}: a dead end: nothing finishes from {', '.join(stuck)}. "
            "Add `next: verified`."
        )

"""Finds the mistakes in a protocol that no single value shows."""

from collections.abc import Iterator

from porch.errors import suggestion
from porch.protocol.model import BUILT_IN, FINISHED, Check, Phase, Protocol
from porch.protocol.template import PATH_VARIABLES, VARIABLE
from porch.validation import Location

Mistake = tuple[Location, str]

# A record at either of these phases is finished. `complete` is Codev's older word.
_RESERVED_IDS = (FINISHED, "complete")


def mistakes(protocol: Protocol) -> Iterator[Mistake]:
    """Yield the place of each mistake, and what to say about it."""
    for index, phase in enumerate(protocol.phases):
        earlier = protocol.phases[:index]
        for location, text in _in_phase(protocol, phase, earlier):
            yield ["phases", index, *location], text

    if protocol.context_refresh:
        for phase_id in protocol.context_refresh.on_enter:
            if phase_id not in protocol.ids:
                yield ["context_refresh", "on_enter"], _no_such_phase(protocol, phase_id)


def unknown_variables(text: str, known: list[str]) -> Iterator[tuple[int, str]]:
    """Yield the line of each `{{variable}}` that is not known, and what to say about it."""
    for found in VARIABLE.finditer(text):
        name = found[1]
        if name not in known:
            line = text.count("\n", 0, found.start()) + 1
            yield line, f"there is no variable {name!r}. {suggestion(name, known)}"


def _in_phase(protocol: Protocol, phase: Phase, earlier: list[Phase]) -> Iterator[Mistake]:
    earlier_ids = [other.id for other in earlier]
    if phase.id in _RESERVED_IDS or phase.id in earlier_ids:
        yield ["id"], f"the id {phase.id!r} is taken. Choose another."

    earlier_gates = [other.gate for other in earlier]
    if phase.gate and phase.gate in earlier_gates:
        text = f"an earlier phase has the gate {phase.gate!r}. Give each gate its own name."
        yield ["gate"], text

    if phase.next and phase.next not in (*protocol.ids, FINISHED):
        yield ["next"], _no_such_phase(protocol, phase.next)

    for name, signal in phase.signals.items():
        if name == "BLOCKED":
            yield ["signals", name], "BLOCKED is built in. Choose another name."
        if signal.to and signal.to not in protocol.ids:
            yield ["signals", name, "to"], _no_such_phase(protocol, signal.to)

    if phase.document:
        for _, text in unknown_variables(phase.document, PATH_VARIABLES):
            yield ["document"], text

    if phase.after_merge:
        has_work = phase.review or phase.document or phase.checks
        if has_work or not phase.gate:
            text = "a phase after the merge has a gate, and no document, checks or review."
            yield ["after_merge"], text

    for name, check in phase.checks.items():
        problem = _problem_with_check(phase, name, check)
        if problem:
            yield ["checks", name], problem


def _problem_with_check(phase: Phase, name: str, check: Check) -> str | None:
    if check.command and check.headings:
        return "a check has either a command or headings. Make it two checks."
    is_defined = check.command or check.headings or name in BUILT_IN
    if not is_defined:
        return f"{name!r} has no command and is not built in. {suggestion(name, list(BUILT_IN))}"
    if check.kind(name).needs_document and not phase.document:
        return f"{name!r} reads the phase's document. Give the phase a `document`."
    return None


def _no_such_phase(protocol: Protocol, phase_id: str) -> str:
    return f"there is no phase {phase_id!r}. {suggestion(phase_id, protocol.ids)}"

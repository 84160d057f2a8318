"""Mistakes in a protocol that no single value shows."""

from collections.abc import Iterator

from porch.errors import suggestion
from porch.files import Location
from porch.protocol.model import BUILT_IN, FINISHED, Phase, Protocol
from porch.protocol.template import PATH_VARIABLES, VARIABLE

Mistake = tuple[Location, str]


def mistakes(protocol: Protocol) -> Iterator[Mistake]:
    for index, phase in enumerate(protocol.phases):
        for location, text in _in_phase(protocol, phase, protocol.phases[:index]):
            yield ["phases", index, *location], text
    for id in protocol.context_refresh.on_enter if protocol.context_refresh else []:
        if id not in protocol.ids:
            yield (
                ["context_refresh", "on_enter"],
                f"there is no phase {id!r}. {suggestion(id, protocol.ids)}",
            )


def unknown_variables(text: str, known: list[str]) -> Iterator[tuple[int, str]]:
    """The line of each, and what to say."""
    for found in VARIABLE.finditer(text):
        if found[1] not in known:
            line = text.count("\n", 0, found.start()) + 1
            yield line, f"there is no variable {found[1]!r}. {suggestion(found[1], known)}"


def _in_phase(protocol: Protocol, phase: Phase, earlier: list[Phase]) -> Iterator[Mistake]:
    if phase.id in (FINISHED, "complete", *(it.id for it in earlier)):
        yield ["id"], f"the id {phase.id!r} is taken. Choose another."
    if phase.gate and phase.gate in [it.gate for it in earlier]:
        yield (
            ["gate"],
            f"an earlier phase has the gate {phase.gate!r}. Give each gate its own name.",
        )
    if phase.next and phase.next not in (*protocol.ids, FINISHED):
        yield ["next"], f"there is no phase {phase.next!r}. {suggestion(phase.next, protocol.ids)}"
    for name, signal in phase.signals.items():
        if name == "BLOCKED":
            yield ["signals", name], "BLOCKED is built in. Choose another name."
        if signal.to and signal.to not in protocol.ids:
            hint = suggestion(signal.to, protocol.ids)
            yield ["signals", name, "to"], f"there is no phase {signal.to!r}. {hint}"
    for _, text in unknown_variables(phase.document or "", PATH_VARIABLES):
        yield ["document"], text
    if phase.after_merge and (not phase.gate or phase.review or phase.document or phase.checks):
        yield (
            ["after_merge"],
            "a phase after the merge has a gate, and no document, checks or review.",
        )
    for name, check in phase.checks.items():
        if check.command and check.headings:
            yield ["checks", name], "a check has either a command or headings. Make it two checks."
        elif not (check.command or check.headings or name in BUILT_IN):
            hint = suggestion(name, list(BUILT_IN))
            yield ["checks", name], f"{name!r} has no command and is not built in. {hint}"
        elif check.kind(name) in ("document", "headings", "plan_phases") and not phase.document:
            yield (
                ["checks", name],
                f"{name!r} reads the phase's document. Give the phase a `document`.",
            )

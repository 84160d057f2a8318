"""Draws a protocol from its machine's own edges, as a Mermaid diagram."""

from porch.engine import machine
from porch.protocol.model import FINISHED, Phase, Protocol

_GATE_TRIGGERS = ("asked", "approved", "rejected")


def mermaid(protocol: Protocol) -> str:
    """Each phase's steps are folded into two nodes: its work, and its gate."""
    lines = ["stateDiagram-v2", "    direction LR"]
    for index, phase in enumerate(protocol.phases):
        lines.append(f'    state "{phase.id}" as phase{index}')
        if phase.gate:
            lines.append(f'    state "gate: {phase.gate}" as gate{index}')
    lines.append("    [*] --> phase0")
    for phase in protocol.phases:
        for edge in machine.edges(protocol, phase):
            arrow = _arrow(protocol, phase, edge)
            if arrow and arrow not in lines:
                lines.append(arrow)
    return "\n".join(lines)


def _arrow(protocol: Protocol, phase: Phase, edge: machine.Edge) -> str | None:
    label = _label(phase, edge)
    if label is None:
        return None
    source = _node(protocol, edge.source)
    destination = _node(protocol, edge.dest)
    if source == destination and edge.trigger in _GATE_TRIGGERS:
        return None
    if label:
        return f"    {source} --> {destination}: {label}"
    return f"    {source} --> {destination}"


def _node(protocol: Protocol, state: str) -> str:
    if state == FINISHED:
        return "[*]"
    id, _, step = state.partition(":")
    index = protocol.ids.index(id)
    if step in ("gate", "approved") and protocol.phase(id).gate:
        return f"gate{index}"
    return f"phase{index}"


def _label(phase: Phase, edge: machine.Edge) -> str | None:
    """Return None for the edges that every protocol has, such as a retry or a rollback."""
    if edge.trigger == "signalled":
        return f"{edge.label}, at most {phase.signals[edge.label].limit}"
    if edge.trigger == "reviewed" and phase.review and "has_objections" in edge.when:
        if phase.review.rounds == 1:
            return "objections, 1 round"
        return f"objections, {phase.review.rounds} rounds"
    if "plan_goes_on" in edge.when:
        # The machine has this edge from several steps, and one is enough to draw.
        return "next phase of the plan" if "needs_no_gate" in edge.when else None
    if edge.trigger in ("advanced", "approved"):
        return "approve" if phase.gate else ""
    return {"asked": "", "rejected": "reject"}.get(edge.trigger)

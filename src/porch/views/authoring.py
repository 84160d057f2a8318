"""For those who write protocols: checking one, drawing it, and starting a new one."""

from dataclasses import dataclass, field
from pathlib import Path

from porch.config.model import Config
from porch.engine import machine
from porch.engine.explore import explore
from porch.errors import Refused
from porch.files import read_text, validate
from porch.protocol import template
from porch.protocol.lint import unknown_variables
from porch.protocol.loader import Library, Source
from porch.protocol.model import FINISHED, Phase, Protocol
from porch.protocol.settings import configured

_FROM_NOTHING = """\
name: {name}
description: Plan, then build.

phases:
  - id: plan
    document: codev/plans/{{{{artifact_name}}}}.md
    instructions: |
      Read the code, and write a short plan to {{{{document}}}}. Change nothing else.
    gate: plan-approval

  - id: implement
    instructions: |
      Carry out the plan, with tests.
    checks:
      real_change:
      build:
      tests:
      pr_exists:
    gate: pr
"""
_EXTENDING = """\
name: {name}
extends: {parent}

# Phases merge with those of {parent} by id, so list only what differs:
# phases:
#   - id: {phase}
#     checks:
#       lint: make lint
"""


@dataclass
class Proof:
    protocol: Protocol
    states: int
    problems: list[str] = field(default_factory=list)
    gates: dict[str, str | None] = field(default_factory=dict)
    """For each gate, a path to the end that avoids it; None if it lies on every path."""


def prove(library: Library, path: Path) -> Proof:
    source = Source(library, path)
    protocol = source.resolve()
    graph = explore(configured(protocol, Config()))
    proof = Proof(protocol, len(graph.phases))
    texts = [(str(file), read_text(file), known) for file, known in source.files.items()]
    proof.problems += [
        f"{file}:{line}: {it}"
        for file, text, known in texts
        for line, it in unknown_variables(text, known)
    ]
    reported = {it.partition(": ")[2] for it in proof.problems}
    inline = [
        (["phases", index, "instructions"], it.instructions, template.PROMPT_VARIABLES)
        for index, it in enumerate(protocol.phases)
    ]
    for location, text, known in (*inline, (["pr_text"], protocol.pr_text, template.PR_VARIABLES)):
        unknown = (it for _, it in unknown_variables(text, known) if it not in reported)
        proof.problems += [f"{source.place(location)}: {it}" for it in unknown]  # type: ignore[arg-type]

    def at(id: str) -> str:
        return source.place(["phases", protocol.ids.index(id), "next"])

    for id in protocol.ids:
        if id not in graph.phases.values():
            proof.problems.append(
                f"{at(id)}: no path leads to {id}. Name it in a `next` or a signal, or remove it."
            )
    if loop := graph.endless_loop():
        trail = " → ".join([*loop, loop[0]])
        proof.problems.append(
            f"{at(loop[-1])}: agents could go round {trail} for ever. Use a signal with a limit, or add a gate."
        )
    if stuck := graph.dead_ends():
        proof.problems.append(
            f"{at(stuck[-1])}: a dead end: nothing finishes from {', '.join(stuck)}. Add `next: verified`."
        )
    for gate in filter(None, (phase.gate for phase in protocol.phases)):
        around = graph.path_to_end(avoiding=gate)
        proof.gates[gate] = graph.trail(around) if around else None
    return proof


def mermaid(protocol: Protocol) -> str:
    """The machine's own edges, with each phase's steps folded into two nodes: its work and its gate."""

    def node(state: str) -> str:
        id, _, step = state.partition(":")
        if state == FINISHED:
            return "[*]"
        gated = step in ("gate", "approved") and protocol.phase(id).gate
        return f"{'gate' if gated else 'phase'}{protocol.ids.index(id)}"

    lines = ["stateDiagram-v2", "    direction LR"]
    for index, phase in enumerate(protocol.phases):
        lines.append(f'    state "{phase.id}" as phase{index}')
        lines += [f'    state "gate: {phase.gate}" as gate{index}'] if phase.gate else []
    lines.append("    [*] --> phase0")
    for phase in protocol.phases:
        for edge in machine.edges(protocol, phase):
            label = _label(phase, edge)
            at_gate = edge.trigger in ("asked", "approved", "rejected")
            if label is not None and not (at_gate and node(edge.source) == node(edge.dest)):
                lines.append(
                    f"    {node(edge.source)} --> {node(edge.dest)}"
                    + (f": {label}" if label else "")
                )
    return "\n".join(dict.fromkeys(lines))


def _label(phase: Phase, edge: machine.Edge) -> str | None:
    """None for the edges that every protocol has, such as a retry or a rollback."""
    if edge.trigger == "signalled":
        return f"{edge.label}, at most {phase.signals[edge.label].limit}"
    if edge.trigger == "reviewed" and phase.review and "has_objections" in edge.when:
        return f"objections, {phase.review.rounds} round{'s' * (phase.review.rounds > 1)}"
    if "plan_goes_on" in edge.when:
        return "next phase of the plan" if "needs_no_gate" in edge.when else None
    if edge.trigger in ("advanced", "approved"):
        return "approve" if phase.gate else ""
    return {"asked": "", "rejected": "reject"}.get(edge.trigger)


def create(library: Library, name: str, parent: str | None) -> Path:
    validate(Protocol, {"name": name, "phases": [{"id": "a"}]}, "the name")
    folder = library.roots[0] / "protocols" / name
    if any(folder.glob("protocol.*")):
        raise Refused(f"{folder} already has a protocol.", "Edit it, or choose another name.")
    text = _FROM_NOTHING.format(name=name)
    if parent:
        phases = library.load(parent).phases
        example = next((it for it in phases if "tests" in it.checks), phases[0])
        text = _EXTENDING.format(name=name, parent=parent, phase=example.id)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "protocol.yaml").write_text(text)
    return folder / "protocol.yaml"

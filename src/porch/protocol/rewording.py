"""Passages of shipped prompts that pins still hold, and the words that stand for them today."""

from porch.protocol.model import Protocol

_KNOWLEDGE = (
    "If the repository keeps knowledge in `codev/resources/`, put each update there, "
    "and say in the document\n"
    "where it went. `arch-critical.md` and `lessons-critical.md` are in every agent's prompt: "
    "they are only for\n"
    "what would change a decision, and hold at most 10 entries and 35 lines each, "
    "so adding one may mean moving\n"
    "one down. All else goes in `arch.md` or `lessons-learned.md`. "
    "Do not create these files if there are none.\n"
)
_NOTHING_TO_KEEP = "Where there is nothing worth keeping, say why in one line."

_REWORDED = {
    "`git diff {{base}}...`": "`{{diff_command}}`",
    _KNOWLEDGE + _NOTHING_TO_KEEP: _NOTHING_TO_KEEP + "\n\n{{knowledge}}",
}


def reworded(instructions: str) -> str:
    """Return a phase's instructions in today's words."""
    for old, new in _REWORDED.items():
        instructions = instructions.replace(old, new)
    return instructions


def with_reworded_prompts(protocol: Protocol) -> Protocol:
    """Return the protocol with the prompts that a builder would get from it."""
    phases = []
    for phase in protocol.phases:
        phases.append(phase.model_copy(update={"instructions": reworded(phase.instructions)}))
    return protocol.model_copy(update={"phases": phases})

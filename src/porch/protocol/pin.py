"""A *pin* is the resolved protocol that a project keeps beside its record."""

import io
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.representer import SafeRepresenter

from porch.errors import PorchError
from porch.parsing import parse_yaml
from porch.protocol.lint import mistakes
from porch.protocol.model import Protocol
from porch.validation import place_of, validate


class _BlockTextRepresenter(SafeRepresenter):
    """Writes text of several lines as a `|` block, so that prompts can be read and diffed."""

    def represent_str(self, data: str) -> Any:
        style = None
        if "\n" in data:
            style = "|"
        return self.represent_scalar("tag:yaml.org,2002:str", data, style=style)


_BlockTextRepresenter.add_representer(str, _BlockTextRepresenter.represent_str)


def dump_protocol(protocol: Protocol) -> str:
    """Return a resolved protocol as YAML that stands by itself."""
    yaml = YAML(typ="safe")
    yaml.Representer = _BlockTextRepresenter
    yaml.default_flow_style = False
    # Wide enough that no command is folded.
    yaml.width = 4096
    yaml.representer.sort_base_mapping_type_on_output = False

    # What it extends is already merged in, and must not be looked up again.
    data = protocol.model_dump(exclude_defaults=True, exclude={"extends"})
    text = io.StringIO()
    yaml.dump(data, text)
    return text.getvalue()


def parse_pin(text: str, source: object) -> Protocol:
    """Return the protocol in a pin's text, or raise at its first mistake."""
    protocol = validate(Protocol, parse_yaml(text, source), source, text)
    # A pin is a file on a branch, and may have been edited by hand.
    first_mistake = next(mistakes(protocol), None)
    if first_mistake:
        location, message = first_mistake
        raise PorchError(f"{place_of(source, text, location)}: {message}")
    return protocol


def as_in_edition(protocol: Protocol, edition: int) -> Protocol:
    """Return the protocol as it was for a project of that edition. The first had no linters."""
    if edition > 1:
        return protocol
    phases = []
    for phase in protocol.phases:
        checks = {}
        for name, check in phase.checks.items():
            if not check.is_detected_linter(name):
                checks[name] = check
        phases.append(phase.model_copy(update={"checks": checks}))
    return protocol.model_copy(update={"phases": phases})


def rules(protocol: Protocol) -> list[dict[str, Any]]:
    """Return the phases without their titles and prompts, to compare what two protocols demand."""
    return [phase.model_dump(exclude={"name", "instructions"}) for phase in protocol.phases]

"""The resolved protocol that a project keeps beside its record."""

import io
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.representer import SafeRepresenter

from porch.errors import PorchError
from porch.files import parse_yaml, place_of, validate
from porch.protocol.lint import mistakes
from porch.protocol.model import Protocol


class _Readable(SafeRepresenter):
    def represent_str(self, data: str) -> Any:
        return self.represent_scalar(
            "tag:yaml.org,2002:str", data, style="|" if "\n" in data else None
        )


_Readable.add_representer(str, _Readable.represent_str)


def dump_protocol(protocol: Protocol) -> str:
    yaml = YAML(typ="safe")
    yaml.Representer = _Readable
    yaml.default_flow_style = False
    yaml.width = 4096
    yaml.representer.sort_base_mapping_type_on_output = False
    text = io.StringIO()
    yaml.dump(protocol.model_dump(exclude_defaults=True, exclude={"extends"}), text)
    return text.getvalue()


def parse_pin(text: str, source: object) -> Protocol:
    protocol = validate(Protocol, parse_yaml(text, source), source, text)
    for location, mistake in mistakes(protocol):
        raise PorchError(f"{place_of(source, text, location)}: {mistake}")
    return protocol


def rules(protocol: Protocol) -> list[dict[str, Any]]:
    """The protocol less its wording."""
    return [phase.model_dump(exclude={"name", "instructions"}) for phase in protocol.phases]

"""What all sections of the settings are made from."""

from typing import Annotated

from pydantic import BaseModel, BeforeValidator, ConfigDict
from pydantic.alias_generators import to_camel


def _as_list(value: object) -> object:
    if isinstance(value, str):
        return [value]
    return value


ONE_OR_MORE = BeforeValidator(_as_list, json_schema_input_type=list[str] | str)
Names = Annotated[list[str], ONE_OR_MORE]
"""A list of strings, of which one alone may be written without the brackets."""


class Section(BaseModel):
    """Other Codev tools share the file, so keys that porch does not know are left alone."""

    # Validators are built on first use, so that importing these classes stays quick.
    model_config = ConfigDict(alias_generator=to_camel, frozen=True, defer_build=True)


class OwnSection(Section):
    """Only porch reads these, so an unknown key is a mistake."""

    model_config = ConfigDict(extra="forbid")

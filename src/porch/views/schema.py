"""JSON Schemas of the files that people edit."""

from typing import Any

from pydantic import BaseModel

from porch.config.model import Config
from porch.protocol.model import Protocol
from porch.status.model import Status

MODELS: dict[str, type[BaseModel]] = {"protocol": Protocol, "status": Status, "config": Config}


def schema_of(kind: str) -> dict[str, Any]:
    schema = MODELS[kind].model_json_schema()
    if kind == "protocol":
        # A file that extends another may leave its phases out.
        schema["required"] = ["name"]
        schema["anyOf"] = [{"required": ["phases"]}, {"required": ["extends"]}]
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema}

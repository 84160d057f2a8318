"""Reads, merges and writes the JSON and TOML files in which agent CLIs keep their settings."""

import json
import re
import tomllib
from typing import Any

import tomli_w

from porch.harness.servers_toml import without_block

Settings = dict[str, Any]

SUFFIXES = (".json", ".jsonc", ".toml")

# Each pattern matches a whole string first, so that nothing inside a string is taken for syntax.
_STRING = r'("(?:\\.|[^"\\])*")'
_COMMENT = _STRING + r"|//[^\n]*|/\*.*?\*/"
_TRAILING_COMMA = _STRING + r"|,(?=\s*[]}])"


def parse(name: str, data: bytes) -> Settings:
    """The settings in a file of this name and content. Raises ValueError if it is malformed."""
    text = data.decode("utf-8-sig")
    if name.endswith(".toml"):
        # porch's own MCP servers must not pass for the user's, which would win over newer ones.
        return tomllib.loads(without_block(text))

    # Gemini and OpenCode allow both in their JSON.
    for pattern in (_COMMENT, _TRAILING_COMMA):
        text = re.sub(pattern, r"\1", text, flags=re.DOTALL)
    text = text.strip()
    if not text:
        return {}
    parsed = json.loads(text)
    if not isinstance(parsed, dict):
        raise ValueError("it is not an object")
    return parsed


def dump(name: str, settings: Settings) -> str:
    """The content of a file of this name that holds these settings."""
    if name.endswith(".toml"):
        return tomli_w.dumps(settings)
    return json.dumps(settings, indent=2) + "\n"


def merge(weaker: Settings, stronger: Settings) -> Settings:
    """Both settings together. Tables merge by key; any other value, a list too, is replaced."""
    merged = dict(weaker)
    for key, value in stronger.items():
        if isinstance(value, dict) and isinstance(weaker.get(key), dict):
            merged[key] = merge(weaker[key], value)
        else:
            merged[key] = value
    return merged


def subtract(settings: Settings, removed: Settings) -> Settings:
    """`settings` without the keys that `removed` has, at any depth, whatever their values."""
    rest = {}
    for key, value in settings.items():
        if key not in removed:
            rest[key] = value
        elif isinstance(value, dict) and isinstance(removed[key], dict):
            rest_of_table = subtract(value, removed[key])
            if rest_of_table:
                rest[key] = rest_of_table
    return rest

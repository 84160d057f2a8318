"""Merges the configuration files: objects merge, arrays replace, and null removes a key."""

from pathlib import Path
from typing import Any

from porch.config.model import Config
from porch.errors import PorchError
from porch.files import parse_json, read_text, validate

CONFIG_FILE = ".codev/config.json"


def config_paths(main: Path) -> list[Path]:
    """Weakest first."""
    return [Path.home() / CONFIG_FILE, main / CONFIG_FILE, main / ".codev/config.local.json"]


def load_config(main: Path) -> Config:
    if (main / "af-config.json").exists():
        raise PorchError(
            f"{main / 'af-config.json'} is not read.", f"Move its settings to {CONFIG_FILE}."
        )
    return parse_config(
        {str(path): read_text(path) for path in config_paths(main) if path.is_file()}
    )


def parse_config(layers: dict[str, str]) -> Config:
    """Settings from texts, keyed by where they came from."""
    merged: Any = {}
    config = Config()
    for source, text in layers.items():
        if text.strip():
            merged = merge(merged, parse_json(text, source))
            config = validate(Config, merged, source, text)
    return config


def merge(weaker: Any, stronger: Any) -> Any:
    if not isinstance(stronger, dict):
        return stronger
    merged = dict(weaker) if isinstance(weaker, dict) else {}
    for key, value in stronger.items():
        if value is None:
            merged.pop(key, None)
        else:
            merged[key] = merge(merged.get(key), value)
    return merged

"""Merges the configuration files: objects merge, arrays replace, and null removes a key."""

from pathlib import Path
from typing import Any

from porch.config.ignored_keys import KnownNames, ignored_keys
from porch.config.model import Config
from porch.errors import PorchError
from porch.files import decode, read_text
from porch.parsing import parse_json
from porch.repo import sparse
from porch.validation import refuse_odd_characters, validate

CONFIG_FILE = ".codev/config.json"
_CONFINING = ("sandbox", "sandbox.kind", "sandbox.allowHosts", "sandbox.denyHosts")


def config_paths(main: Path) -> list[Path]:
    """Return the files that can hold settings for this main checkout, weakest first."""
    return [Path.home() / CONFIG_FILE, main / CONFIG_FILE, main / ".codev/config.local.json"]


def load_config(main: Path) -> Config:
    """Read and merge the settings that apply in this main checkout."""
    # Codev's older file. To pass over it in silence would drop the user's settings.
    old_file = main / "af-config.json"
    if old_file.exists():
        raise PorchError(f"{old_file} is not read.", f"Move its settings to {CONFIG_FILE}.")

    return parse_config(read_layers(main))


def ignored_settings(main: Path, names: KnownNames) -> list[str]:
    """Return a warning for each setting that has no effect, though it seems meant to have one."""
    warnings = []
    for source, text in read_layers(main).items():
        if not text.strip():
            continue
        repeated_keys: list[str] = []
        data = parse_json(text, source, repeated_keys)
        # JSON has no comments, so people write them under keys such as "//".
        for key in dict.fromkeys(filter(_is_word, repeated_keys)):
            warnings.append(f"{source}: {key!r} is given twice, and only the last has any effect.")
        warnings += [f"{source}: {slip}" for slip in ignored_keys(data, names)]
        if source != str(main / CONFIG_FILE) and _sets_policy(data):
            warnings.append(
                f"{source}: 'porch.policy' here neither approves a gate nor stops a rule. "
                f"Only what is committed in {CONFIG_FILE} on the base branch counts."
            )
    return warnings


def refuse_slip_in_sandbox(main: Path) -> None:
    """A warning would scroll by, and the agents would work all night unconfined."""
    for source, text in read_layers(main).items():
        if not text.strip():
            continue
        for slip in ignored_keys(parse_json(text, source), {}):
            if slip.meant in _CONFINING:
                raise PorchError(
                    f"{source}: {slip}", "Correct it. Until then, porch launches nothing."
                )


def parse_config(layers: dict[str, str]) -> Config:
    """Merge JSON texts into settings. They are given weakest first, keyed by their source."""
    merged: Any = {}
    config = Config()
    for source, text in layers.items():
        if not text.strip():
            continue
        merged = merge(merged, parse_json(text, source))
        # Validated after each layer, so that an error names the file that brought it.
        config = validate(Config, merged, source, text)
        if "\\u" in text:
            refuse_odd_characters(config.model_dump(by_alias=True), source)
    return config


def parse_shared_config(data: bytes | None, source: str) -> Config:
    """Return the settings in one version of the repository's own file, which may be absent."""
    return parse_config({source: decode(data or b"", source)})


def merge(weaker: Any, stronger: Any) -> Any:
    """Return one JSON value laid over another. Neither is changed."""
    if not isinstance(stronger, dict):
        return stronger

    merged = {}
    if isinstance(weaker, dict):
        merged.update(weaker)
    for key, value in stronger.items():
        if value is None:
            merged.pop(key, None)
        else:
            merged[key] = merge(merged.get(key), value)
    return merged


def read_layers(main: Path) -> dict[str, str]:
    """Return the text of each file of settings, weakest first, by its path."""
    layers = {}
    for path in config_paths(main):
        if path.is_file():
            layers[str(path)] = read_text(path)
        elif path == main / CONFIG_FILE:
            left_out = sparse.read_left_out(main, CONFIG_FILE)
            if left_out:
                layers[str(path)] = decode(left_out, str(path))
    return layers


def _sets_policy(data: Any) -> bool:
    return isinstance(data, dict) and "policy" in (data.get("porch") or {})


def _is_word(key: str) -> bool:
    return key[:1].isalpha()

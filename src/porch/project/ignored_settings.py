"""The settings that have no effect, given the harnesses and protocols that a repository has."""

from functools import partial
from pathlib import Path

from porch.config.ignored_keys import KnownNames
from porch.config.layers import ignored_settings
from porch.config.model import Config
from porch.harness.markers import MARKERS
from porch.protocol.loader import Library


def warnings(main: Path, config: Config) -> list[str]:
    """Return a warning for each setting that is misspelt, misplaced or given twice."""
    names: KnownNames = {
        "harness": partial(_harness_names, config),
        "byProtocol": Library(main).names,
    }
    return ignored_settings(main, names)


def _harness_names(config: Config) -> list[str]:
    """Return the built-in harnesses, and those that the settings define."""
    names = list(MARKERS)
    for name, setting in config.harness.items():
        # Codev's own harnesses have no command, and must have `roleArgs`.
        if setting.model_fields_set & {"command", "role_args", "role_env"}:
            names.append(name)
    return names

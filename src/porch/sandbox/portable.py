"""Skills and commands from the `.agents/` layers, arranged as one harness expects them."""

import re
import shutil
from pathlib import Path

import tomli_w

from porch.harness.base import Footprint
from porch.sandbox.layers import Layers


def arrange(footprint: Footprint, layers: Layers, staging: Path) -> None:
    """Lay them out under `staging` as they will be under the home. A later layer's replaces its namesake."""
    staging.mkdir()
    for kind, place in (("skills", footprint.skills), ("commands", footprint.commands)):
        if not place:
            continue
        chosen: dict[str, dict[str, Path]] = {}
        for layer in filter(None, (layers.user, layers.organisation, layers.repository)):
            # The tmpfs covers the harness's own place, so what a layer keeps there comes this way too.
            for folder in dict.fromkeys((place, f".agents/{kind}")):
                units: dict[str, dict[str, Path]] = {}
                for name, file in layer.files(folder).items():
                    unit = (
                        Path(name).parts[0] if kind == "skills" else str(Path(name).with_suffix(""))
                    )
                    units.setdefault(unit, {})[name] = file
                chosen |= units
        for name, file in (entry for unit in chosen.values() for entry in unit.items()):
            target = staging / place / name
            target.parent.mkdir(parents=True, exist_ok=True)
            if kind == "commands" and footprint.commands_in_toml and file.suffix == ".md":
                target.with_suffix(".toml").write_text(_as_toml(file.read_text("utf-8", "replace")))
            else:
                shutil.copy(file, target)


def _as_toml(markdown: str) -> str:
    front = re.match(r"---\n(.*?)\n---\n", markdown, re.DOTALL)
    description = front and re.search(r"(?m)^description:[ \t]*(.+)", front[1])
    command = {"prompt": markdown[front.end() if front else 0 :].replace("$ARGUMENTS", "{{args}}")}
    return tomli_w.dumps(
        command | ({"description": description[1].strip("\"' ")} if description else {})
    )

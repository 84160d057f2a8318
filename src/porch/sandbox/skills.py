"""Collects skills and slash commands from the layers, in the form that one harness expects.

A layer keeps them in `.agents/skills` and `.agents/commands`, for every harness alike.
"""

import re
import shutil
from collections.abc import Callable
from pathlib import Path

import tomli_w

from porch.harness.base import Footprint
from porch.sandbox.layers import Layers


def stage(footprint: Footprint, layers: Layers, staging: Path) -> None:
    """Copy the skills and commands to `staging`, laid out as they will be in the home."""
    staging.mkdir()
    # A tmpfs covers the harness's own folders, so what a layer keeps there must come this way too.
    if footprint.skills:
        folders = [footprint.skills, ".agents/skills"]
        for name, file in _collect(layers, folders, _skill_of).items():
            _copy(file, staging / footprint.skills / name)

    if footprint.commands:
        folders = [footprint.commands, ".agents/commands"]
        for name, file in _collect(layers, folders, _command_of).items():
            target = staging / footprint.commands / name
            if footprint.commands_in_toml and file.suffix == ".md":
                _convert_to_toml(file, target.with_suffix(".toml"))
            else:
                _copy(file, target)


def _collect(layers: Layers, folders: list[str], owner_of: Callable[[str], str]) -> dict[str, Path]:
    """The files in these folders of all layers, by their path in the folder.

    `owner_of` names the skill or command that a file belongs to. A stronger layer replaces one of
    the same name whole, so that the files of two versions never mix.
    """
    chosen: dict[str, dict[str, Path]] = {}
    # Unlike settings, the repository's win: they are the most particular to the work.
    for layer in (layers.user, layers.organisation, layers.repository):
        if layer is None:
            continue
        for folder in folders:
            by_owner: dict[str, dict[str, Path]] = {}
            for name, file in layer.files(folder).items():
                by_owner.setdefault(owner_of(name), {})[name] = file
            chosen.update(by_owner)

    files = {}
    for owned in chosen.values():
        files.update(owned)
    return files


def _skill_of(name: str) -> str:
    """A skill is a folder."""
    return Path(name).parts[0]


def _command_of(name: str) -> str:
    """A command is one file, in Markdown or in TOML."""
    return str(Path(name).with_suffix(""))


def _copy(file: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(file, target)


def _convert_to_toml(file: Path, target: Path) -> None:
    """Write a Markdown command in the form that Gemini reads."""
    prompt = file.read_text("utf-8", "replace")
    description = None
    front_matter = re.match(r"---\n(.*?)\n---\n", prompt, re.DOTALL)
    if front_matter:
        description = re.search(r"(?m)^description:[ \t]*(.+)", front_matter[1])
        prompt = prompt[front_matter.end() :]

    command = {"prompt": prompt.replace("$ARGUMENTS", "{{args}}")}
    if description:
        command["description"] = description[1].strip("\"' ")
    target.parent.mkdir(parents=True, exist_ok=True)
    target.write_text(tomli_w.dumps(command))

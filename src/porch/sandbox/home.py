"""A harness's lasting home, and the configuration that is merged into it before each launch."""

import json
import os
import re
import tomllib
from contextlib import suppress
from pathlib import Path
from typing import Any

import tomli_w

from porch.errors import PorchError
from porch.files import write_atomic
from porch.harness.base import Agent, Footprint, KeepsServers
from porch.harness.servers import updated_content
from porch.harness.servers_toml import without_block
from porch.locks import locked
from porch.sandbox.folder import Folder
from porch.sandbox.layers import Layers

Settings = dict[str, Any]
_COMMENTS = r'("(?:\\.|[^"\\])*")|//[^\n]*|/\*.*?\*/'
_TRAILING_COMMAS = r'("(?:\\.|[^"\\])*")|,(?=\s*[]}])'


def furnish(path: Path, agent: Agent, layers: Layers) -> None:
    """What the CLI saved stays. What an earlier launch's layers brought, and these do not, goes."""
    path.mkdir(parents=True, exist_ok=True)
    if not (footprint := agent.harness.capabilities.footprint):
        return
    home = Folder(path)
    with locked(path.with_name("lock")):
        _merge_layers(
            home, _sources(footprint, layers), footprint.config, path.with_name("layers.json")
        )
        for login in footprint.logins:
            _seed(home, footprint, login)
        if isinstance(agent.harness, KeepsServers):
            file = f"{footprint.config}/{agent.harness.servers_file}"
            text = updated_content(agent, home.read(file) or b"", path / file)
            home.write(file, text) if text else home.remove(file)
        for place in filter(None, (footprint.skills, footprint.commands)):
            home.make_mount_point(place)


def _sources(footprint: Footprint, layers: Layers) -> dict[str, list[Path]]:
    """For each file in the home, where it comes from: the least trusted first."""
    places = [
        (layers.repository, Path(footprint.config)),
        (layers.user, footprint.users_config()),
        (layers.organisation, Path(footprint.config)),
    ]
    elsewhere = [it for it in (*footprint.logins, footprint.skills, footprint.commands) if it]
    found: dict[str, list[Path]] = {}
    for layer, folder in places:
        for name, file in layer.files(folder, footprint.left_out).items() if layer else ():
            if not any(map(Path(footprint.config, name).is_relative_to, elsewhere)):
                found.setdefault(f"{footprint.config}/{name}", []).append(file)
    return found


def _merge_layers(home: Folder, sources: dict[str, list[Path]], config: str, ledger: Path) -> None:
    """The ledger has each file that layers brought: its settings as text, or null if it was copied whole."""
    before: dict[str, str | None] = json.loads(ledger.read_bytes()) if ledger.exists() else {}
    wanted = {name: _merged(name, files, config) for name, files in sources.items()}
    for name in sorted({*before, *sources}):
        present, settings = home.read(name), wanted.get(name)
        if name in sources and settings is None:
            if (data := sources[name][-1].read_bytes()) != present:
                home.write(name, data, executable=os.access(sources[name][-1], os.X_OK))
            continue
        own: Settings = {}
        if settings is not None or before[name] is not None:
            with suppress(
                ValueError
            ):  # A file that the agent broke must not stop every later launch.
                own = _less(
                    _parse(name, present or b""), _parse(name, (before.get(name) or "").encode())
                )
        if own or settings is not None:
            home.write(name, _dump(name, _merge(own, settings or {})).encode())
        else:
            home.remove(name)
    after = {name: None if it is None else _dump(name, it) for name, it in wanted.items()}
    write_atomic(ledger, json.dumps(after), mode=0o600)


def _merged(name: str, files: list[Path], config: str) -> Settings | None:
    """None for a file that is copied whole. In a subfolder, one that a single layer has is data, not settings."""
    if not name.endswith((".json", ".jsonc", ".toml")) or (
        len(files) == 1 and str(Path(name).parent) != config
    ):
        return None
    merged: Settings = {}
    for file in files:
        try:
            merged = _merge(merged, _parse(name, file.read_bytes()))
        except ValueError as error:
            if len(files) == 1:
                return None
            raise PorchError(
                f"{file} cannot be merged with the other layers: {error}.", "Correct it."
            ) from None
    return merged


def _seed(home: Folder, footprint: Footprint, login: str) -> None:
    """The user's login serves until the home has its own."""
    inside = Path(login).is_relative_to(footprint.config)
    theirs = (
        footprint.users_config() / Path(login).relative_to(footprint.config)
        if inside
        else Path.home() / login
    )
    if theirs.is_file() and home.read(login) is None:
        home.write(login, theirs.read_bytes())


def _parse(name: str, data: bytes) -> Settings:
    text = data.decode("utf-8-sig")
    if name.endswith(".toml"):
        return tomllib.loads(without_block(text))
    # Gemini and OpenCode allow both in their JSON.
    for extra in (_COMMENTS, _TRAILING_COMMAS):
        text = re.sub(extra, lambda it: it[1] or "", text, flags=re.DOTALL)
    if isinstance(parsed := json.loads(text.strip() or "{}"), dict):
        return parsed
    raise ValueError("it is not an object")


def _dump(name: str, settings: Settings) -> str:
    return (
        tomli_w.dumps(settings) if name.endswith(".toml") else json.dumps(settings, indent=2) + "\n"
    )


def _merge(weaker: Settings, stronger: Settings) -> Settings:
    both = {
        key
        for key, it in stronger.items()
        if isinstance(it, dict) and isinstance(weaker.get(key), dict)
    }
    return weaker | {
        key: _merge(weaker[key], it) if key in both else it for key, it in stronger.items()
    }


def _less(settings: Settings, brought: Settings) -> Settings:
    """Without the keys that layers brought."""
    own = {}
    for key, value in settings.items():
        if key not in brought:
            own[key] = value
        elif (
            isinstance(value, dict)
            and isinstance(brought[key], dict)
            and (rest := _less(value, brought[key]))
        ):
            own[key] = rest
    return own

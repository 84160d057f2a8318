"""A harness's home directory in the sandbox, and the settings that are merged into it.

The home lasts from launch to launch, and all repositories share it. So what the CLI saved there
stays, while what the layers of an earlier launch brought, and the present ones do not, goes.
"""

import json
import os
from pathlib import Path

from porch.errors import PorchError
from porch.files import write_atomic
from porch.harness import servers
from porch.harness.base import Agent, Footprint, KeepsServers
from porch.locks import locked
from porch.sandbox import settings_files
from porch.sandbox.layers import Layers
from porch.sandbox.settings_files import Settings
from porch.sandbox.untrusted_folder import UntrustedFolder


def prepare(path: Path, agent: Agent, layers: Layers) -> None:
    """Bring the home at `path` up to date for a launch: settings, logins and MCP servers."""
    path.mkdir(parents=True, exist_ok=True)
    footprint = agent.harness.capabilities.footprint
    if not footprint:
        return

    home = UntrustedFolder(path)
    # The lock and the manifest lie beside the home, where no agent can change them.
    with locked(path.with_name("lock")):
        _apply_layers(home, footprint, layers, path.with_name("layers.json"))
        for login in footprint.logins:
            _copy_login(home, footprint, login)
        if isinstance(agent.harness, KeepsServers):
            _update_servers(home, agent, f"{footprint.config}/{agent.harness.servers_file}")
        for folder in (footprint.skills, footprint.commands):
            if folder:
                home.make_mount_point(folder)


def _apply_layers(
    home: UntrustedFolder, footprint: Footprint, layers: Layers, manifest: Path
) -> None:
    """Put the layers' files into the home, and take out what only earlier layers had.

    The manifest names each file that layers brought, with the settings that they brought as text,
    or null if the file was copied whole.
    """
    brought_before: dict[str, str | None] = {}
    if manifest.exists():
        brought_before = json.loads(manifest.read_bytes())

    origins = sources(footprint, layers)
    # All is merged before anything is written, so that a malformed layer leaves the home as it is.
    merged = {name: _merge_files(name, files, footprint.config) for name, files in origins.items()}

    brought_now: dict[str, str | None] = dict.fromkeys(origins)
    for name in sorted({*brought_before, *origins}):
        if name not in origins:
            _withdraw(home, name, brought_before[name])
            continue
        settings = merged[name]
        if settings is None:
            _copy_whole(home, name, origins[name][-1])
            continue
        saved = _saved_by_cli(home, name, brought_before.get(name))
        _write_settings(home, name, settings_files.merge(saved, settings))
        brought_now[name] = settings_files.dump(name, settings)
    # Settings may hold keys.
    write_atomic(manifest, json.dumps(brought_now), mode=0o600)


def sources(footprint: Footprint, layers: Layers) -> dict[str, list[Path]]:
    """For each file in the home, the layers' files that it comes from, the weakest first."""
    config = Path(footprint.config)
    weakest_first = [(layers.repository, config), (layers.user, footprint.users_config())]
    if layers.organisation:
        weakest_first.append((layers.organisation, config))

    found: dict[str, list[Path]] = {}
    for layer, folder in weakest_first:
        for name, file in layer.files(folder, footprint.left_out).items():
            if not _arrives_another_way(config / name, footprint):
                found.setdefault(f"{footprint.config}/{name}", []).append(file)
    return found


def _arrives_another_way(path: Path, footprint: Footprint) -> bool:
    """Whether a path in the home is a login, a skill or a command. Those have their own rules."""
    others = (*footprint.logins, footprint.skills, footprint.commands)
    return any(path.is_relative_to(other) for other in others if other)


def _merge_files(name: str, files: list[Path], config: str) -> Settings | None:
    """The settings of these layers' files together. None if the strongest is to be copied whole."""
    if not name.endswith(settings_files.SUFFIXES):
        return None
    # In a subfolder, a file that a single layer has is data, such as a plug-in's package.json.
    if len(files) == 1 and str(Path(name).parent) != config:
        return None

    merged: Settings = {}
    for file in files:
        try:
            settings = settings_files.parse(name, file.read_bytes())
        except ValueError as error:
            # With nothing to merge, the CLI can judge the file for itself.
            if len(files) == 1:
                return None
            raise PorchError(
                f"{file} cannot be merged with the other layers: {error}.", "Correct it."
            ) from None
        merged = settings_files.merge(merged, settings)
    return merged


def _saved_by_cli(home: UntrustedFolder, name: str, brought: str | None) -> Settings:
    """The settings in a file of the home that no layer brought."""
    content = home.read(name)
    if content is None:
        return {}
    try:
        settings = settings_files.parse(name, content)
        if brought is None:
            return settings
        return settings_files.subtract(settings, settings_files.parse(name, brought.encode()))
    except ValueError:
        # A file that the agent broke must not stop every later launch.
        return {}


def _withdraw(home: UntrustedFolder, name: str, brought: str | None) -> None:
    """Take what earlier layers brought out of a file that no layer has any more."""
    if brought is not None:
        saved = _saved_by_cli(home, name, brought)
        if saved:
            _write_settings(home, name, saved)
            return
    home.remove(name)


def _write_settings(home: UntrustedFolder, name: str, settings: Settings) -> None:
    home.write(name, settings_files.dump(name, settings).encode())


def _copy_whole(home: UntrustedFolder, name: str, source: Path) -> None:
    content = source.read_bytes()
    if content != home.read(name):
        home.write(name, content, executable=os.access(source, os.X_OK))


def _copy_login(home: UntrustedFolder, footprint: Footprint, login: str) -> None:
    """Copy one of the user's login files, unless the home has its own."""
    if Path(login).is_relative_to(footprint.config):
        # The user may have moved the CLI's folder with a variable.
        users_login = footprint.users_config() / Path(login).relative_to(footprint.config)
    else:
        users_login = Path.home() / login
    # The CLI renews its tokens in the home, so the user's copy may be the older one.
    if users_login.is_file() and home.read(login) is None:
        home.write(login, users_login.read_bytes())


def _update_servers(home: UntrustedFolder, agent: Agent, name: str) -> None:
    content = servers.updated_content(agent, home.read(name) or b"", home.top / name)
    if content:
        home.write(name, content)
    else:
        home.remove(name)

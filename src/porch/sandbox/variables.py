"""The environment variables that a sandboxed command gets."""

import os
from fnmatch import fnmatchcase
from pathlib import Path

from porch.config.sandbox import SandboxSetting
from porch.harness import clouds
from porch.harness.base import Footprint
from porch.harness.environment import unprivileged
from porch.sandbox.base import CACHE, HOME, TMP, SandboxRequest

_HARMLESS = ("LANG", "LANGUAGE", "LC_*", "TZ", "TERM", "COLORTERM", "NO_COLOR", "CI")
_PROXIES = ("HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "no_proxy")
_SWITCHED_ON = ("1", "true", "yes", "on")
# Agents and checks have different homes, and share what either has downloaded.
_CACHE_FOLDERS = {
    "XDG_CACHE_HOME": ".cache",
    "npm_config_cache": ".npm",
    "CARGO_HOME": ".cargo",
    "GOPATH": "go",
    "GRADLE_USER_HOME": ".gradle",
}
# These name paths in the checkout, which a container shows elsewhere.
_NAMING_THE_CHECKOUT = (
    "PYTHONPATH",
    "NODE_PATH",
    "VIRTUAL_ENV",
    "UV_PROJECT_ENVIRONMENT",
    "HATCH_DATA_DIR",
)


def inherited(setting: SandboxSetting, footprint: Footprint | None) -> dict[str, str]:
    """Those of porch's own variables that are let in. Any other may be a credential."""
    allowed = list(_HARMLESS)
    # A sandbox with a network of its own has porch's proxy, and needs no login to another.
    if not setting.has_own_network:
        allowed += _PROXIES
    if footprint:
        allowed += footprint.variables
        # A cloud's credentials open far more than its models, so only its switch lets them in.
        for switch, needed in footprint.switched_variables.items():
            if os.environ.get(switch, "").lower() in _SWITCHED_ON:
                allowed += needed

    found = {}
    # Not even `sandbox.env` lets in what an unconfined agent is denied.
    for name, value in unprivileged().items():
        is_asked_for = _matches(name, setting.env) and name not in setting.held_by_sidecars
        if is_asked_for or _matches(name, allowed):
            found[name] = value
    return found


def _matches(name: str, globs: list[str]) -> bool:
    return any(fnmatchcase(name, glob) for glob in globs)


def credential_files(setting: SandboxSetting, footprint: Footprint | None) -> list[Path]:
    """The files that are named by the cloud variables which an agent inherits."""
    files = []
    for name, value in inherited(setting, footprint).items():
        if name in clouds.FILE_VARIABLES and Path(value).is_absolute() and Path(value).is_file():
            files.append(Path(value))
    return files


def for_paths(request: SandboxRequest, root_inside: Path) -> dict[str, str]:
    """The variables, other than PATH, that name paths in the sandbox."""
    env = {}
    for name, value in request.variables.items():
        if name in _NAMING_THE_CHECKOUT:
            env[name] = os.pathsep.join(_entries_inside(value, request.root, root_inside))
    for name, folder in _CACHE_FOLDERS.items():
        env[name] = str(CACHE / folder)

    if request.agent:
        env["HOME"] = str(HOME)
    else:
        # A check must not see the agent's home, which holds its login.
        env["HOME"] = str(CACHE)
    env["TMPDIR"] = str(TMP)
    env["PWD"] = str(root_inside / request.cwd)
    return env


def added_to_path(request: SandboxRequest, root_inside: Path) -> list[str]:
    """The entries of the request's PATH that porch's own PATH lacks, as they are called inside."""
    if "PATH" not in request.variables:
        return []
    entries = _entries_inside(request.variables["PATH"], request.root, root_inside)
    usual = os.environ.get("PATH", os.defpath).split(os.pathsep)
    return [entry for entry in entries if entry not in usual]


def dropped_from_path(request: SandboxRequest) -> list[str]:
    """The entries of porch's own PATH that the request's PATH lacks."""
    if "PATH" not in request.variables:
        return []
    entries = request.variables["PATH"].split(os.pathsep)
    usual = os.environ.get("PATH", os.defpath).split(os.pathsep)
    return [entry for entry in usual if entry not in entries]


def _entries_inside(path_list: str, root: Path, root_inside: Path) -> list[str]:
    """Split a list of paths, and move those in the checkout to where it appears inside."""
    entries = []
    for entry in path_list.split(os.pathsep):
        if Path(entry).is_relative_to(root):
            entries.append(str(root_inside / Path(entry).relative_to(root)))
        else:
            entries.append(entry)
    return entries

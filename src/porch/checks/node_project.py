"""Reads a Node project's files: its package manager, and the commands of its scripts."""

import re
from pathlib import Path
from typing import Any

from porch.errors import PorchError
from porch.files import read_text
from porch.parsing import parse_json, parse_yaml
from porch.validation import refuse_odd_characters

# Where there are several lock files, the first one here decides.
_MANAGER_BY_LOCK_FILE = {
    "pnpm-lock.yaml": "pnpm",
    "yarn.lock": "yarn",
    "bun.lock": "bun",
    "bun.lockb": "bun",
    "package-lock.json": "npm",
    "npm-shrinkwrap.json": "npm",
}
MANIFESTS = ("package.json", "pnpm-workspace.yaml", *_MANAGER_BY_LOCK_FILE)
"""The files that decide what an install brings."""


class Package:
    """A folder with a package.json."""

    def __init__(self, root: Path, manifest: dict[str, Any]) -> None:
        self._root = root
        self._manifest = manifest
        self._pnpm_workspace = root / "pnpm-workspace.yaml"
        self._locked_managers = []
        for lock_file, manager in _MANAGER_BY_LOCK_FILE.items():
            if (root / lock_file).is_file():
                self._locked_managers.append(manager)

    @property
    def manager(self) -> str:
        """The package manager that package.json names, else that of a lock file, else npm."""
        declared = str(self._manifest.get("packageManager", "")).partition("@")[0]
        if declared in _MANAGER_BY_LOCK_FILE.values():
            return declared
        if self._locked_managers:
            return self._locked_managers[0]
        return "npm"

    def install_command(self) -> str | None:
        """Return the command that installs the dependencies, or None if there are none."""
        keys = ("dependencies", "devDependencies", "workspaces")
        has_dependencies = any(self._manifest.get(key) for key in keys)
        if not has_dependencies and not self._pnpm_workspace.is_file():
            return None
        is_locked = self.manager in self._locked_managers
        if self.manager == "npm":
            # A new lock file would become part of the change.
            action = "ci" if is_locked else "install --no-package-lock"
            return f"npm {action} --no-audit --no-fund"
        if is_locked:
            return f"{self.manager} install --frozen-lockfile"
        return f"{self.manager} install"

    def script_command(self, name: str) -> str | None:
        """Return the command that runs the package's script, or else those of its workspace."""
        action = f"run {name}"
        # `bun test` is bun's own test runner, and not the script.
        if name == "test" and self.manager != "bun":
            action = "test"
        script = self._script(name)
        # `npm init` writes a test script that only says so and fails.
        if script and "no test specified" not in script:
            return f"{self.manager} {action}"
        if not self._a_member_has_script(name):
            return None
        if self.manager == "npm":
            return f"npm {action} --workspaces --if-present"
        return f"pnpm --recursive {action}"

    def has_member(self, folder: Path) -> bool:
        """Say whether this package's install also brings the packages of the one in a folder."""
        patterns = self._member_patterns()
        if self.manager in ("yarn", "bun"):
            patterns = _patterns(self._manifest.get("workspaces"), self._root / "package.json")
        manifest = folder / "package.json"
        return any(manifest in self._root.glob(f"{pattern}/package.json") for pattern in patterns)

    def _script(self, name: str) -> str | None:
        scripts = self._manifest.get("scripts") or {}
        if isinstance(scripts, dict) and isinstance(scripts.get(name) or "", str):
            return scripts.get(name)
        message = f"{self._root / 'package.json'}: scripts: expected names, each with a command."
        raise PorchError(message, "Correct the file and try again.")

    def _a_member_has_script(self, name: str) -> bool:
        for pattern in self._member_patterns():
            for manifest in self._root.glob(f"{pattern}/package.json"):
                if "node_modules" in manifest.parts:
                    continue
                # A script that starts with `echo` is a placeholder.
                if re.search(rf'"{name}"\s*:\s*"(?!echo)', read_text(manifest)):
                    return True
        return False

    def _member_patterns(self) -> list[str]:
        """Return the globs of the workspace's members, if npm or pnpm manages one."""
        if self.manager == "npm":
            return _patterns(self._manifest.get("workspaces"), self._root / "package.json")
        if self.manager == "pnpm" and self._pnpm_workspace.is_file():
            workspace = parse_yaml(read_text(self._pnpm_workspace), self._pnpm_workspace)
            return _patterns(workspace, self._pnpm_workspace)
        return []


def _patterns(listed: object, source: Path) -> list[str]:
    """Return the globs in a list, or under the key `packages`, in the form that pathlib takes."""
    if isinstance(listed, dict):
        listed = listed.get("packages")
    if not listed:
        return []
    if not isinstance(listed, list) or not all(isinstance(item, str) for item in listed):
        message = f"{source}: expected the workspace's packages as a list of globs."
        raise PorchError(message, "Correct the file and try again.")
    refuse_odd_characters(listed, source, "packages")
    # To a package manager, `**` within a name is the same as `*`.
    patterns = [re.sub(r"(?<=[^/])\*\*+|\*\*+(?=[^/])", "*", item) for item in listed]
    return [pattern.strip("/") or "." for pattern in patterns]


def read(root: Path) -> Package | None:
    """Return the package in this folder, if there is one."""
    path = root / "package.json"
    if not path.is_file():
        return None
    manifest = parse_json(read_text(path), path)
    if not isinstance(manifest, dict):
        return None
    return Package(root, manifest)

"""Says whether an edit to a manifest or a lock file changes a project's dependencies."""

import json
import posixpath
import re
from typing import Any

from porch import lazy
from porch.checks.proofs.edits import Edit
from porch.evidence.digests import ContentDigests

_LOCK_FILE = r"[.-]lock(\.\w+|b)?$|^go\.sum$|shrinkwrap\.json$"
_LISTS_PACKAGES = r"""(?x)
    ^(requirements|constraints).*\.(txt|in)$ | ^(Pipfile|Gemfile|go\.mod|\.gitmodules)$
    | ^libs\.versions\.toml$ | ^Directory\.Packages\.props$
"""
_HAS_OTHER_SETTINGS = r"^(setup\.(py|cfg)|pom\.xml|build\.gradle.*|mix\.exs)$|\.(gemspec|\w\wproj)$"
_STRUCTURED = ("package.json", "composer.json", "deno.json", "pyproject.toml", "Cargo.toml")
_DEPENDENCY_KEY = (
    r"(?i)dependenc|^requires?(-dev)?$|^(overrides|resolutions|imports|sources|patch)$"
)
_DEPENDENCY_LINE = r"""(?ix)
    depend | require | <(artifactId|version)> | implementation | PackageReference | \{:\w+,
    | \w\ *(>=|==|~=|~>|<=)\ *\d | ^\s+["']?[\w.\[\]-]+["']?,?$
"""


def is_lock_file(path: str) -> bool:
    return re.search(_LOCK_FILE, posixpath.basename(path)) is not None


def are_changed(content: ContentDigests, path: str, edit: Edit) -> bool:
    name = posixpath.basename(path)
    is_in_list_folder = posixpath.basename(posixpath.dirname(path)) == "requirements"
    if is_lock_file(path) or re.search(_LISTS_PACKAGES, name) or is_in_list_folder:
        return True
    if re.search(_HAS_OTHER_SETTINGS, name):
        return any(re.search(_DEPENDENCY_LINE, line) for line in edit.lines)
    if name not in _STRUCTURED:
        return False
    try:
        before = _parsed(name, content.git.blob(content.fork, path))
        after = _parsed(name, content.data(path))
    except (ValueError, RecursionError):
        return True
    return _dependencies(before) != _dependencies(after)


def _parsed(name: str, data: bytes | None) -> Any:
    if data is None:
        return {}
    if name.endswith(".json"):
        return json.loads(data)
    return lazy.tomllib.loads(data.decode("utf-8-sig"))


def _dependencies(table: Any, place: str = "") -> dict[str, Any]:
    """Return each value, at any depth, whose key says that it lists packages."""
    found: dict[str, Any] = {}
    if not isinstance(table, dict):
        return found
    for key, value in table.items():
        if re.search(_DEPENDENCY_KEY, key):
            found[f"{place}.{key}"] = value
        else:
            found |= _dependencies(value, f"{place}.{key}")
    return found

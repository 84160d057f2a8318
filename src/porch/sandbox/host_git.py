"""Restricts porch's own git calls while a sandbox is configured.

They run outside the sandbox, so they must run nothing that an agent could have written.
"""

import os
import re

from porch.repo import call_settings
from porch.repo.repository import Repository
from porch.sandbox import git_copy

_FORCED_SETTINGS = {
    "core.hooksPath": "/dev/null",
    "core.fsmonitor": "false",
    # A submodule's .git is a file in the worktree, and may name a git directory that an agent made.
    "submodule.recurse": "false",
    "fetch.recurseSubmodules": "no",
    "push.recurseSubmodules": "no",
    "diff.ignoreSubmodules": "dirty",
    "status.submoduleSummary": "false",
}
# Drivers run in the worktree, where .gitattributes chooses them and any script that they name
# may be the agent's.
_DRIVER_KEY = re.compile(
    r"(filter\..+\.(clean|smudge|process)|merge\..+\.driver|diff\..+\.(textconv|command))",
    re.DOTALL,
)
# These two programs run nothing from the worktree.
_SAFE_DRIVER = re.compile(r'"?(/\S*/)?git-(lfs|crypt)"? [\w %-]*')
_REFUSING_DRIVER = (
    "echo 'porch does not run git filters or drivers while a sandbox is configured' >&2; false"
)


def restrict_git(repo: Repository) -> None:
    """Turn off hooks, drivers and submodules for all later git calls of this process."""
    _drop_relative_path_entries()

    forced = dict(_FORCED_SETTINGS)
    for key, command in git_copy.settings(repo.main).items():
        if not _DRIVER_KEY.fullmatch(key) or _SAFE_DRIVER.fullmatch(command):
            continue
        forced[key] = _REFUSING_DRIVER
        if key.startswith("filter."):
            # Going on without a filter could commit in the clear what it encrypts.
            section, _, _ = key.rpartition(".")
            forced[f"{section}.required"] = "true"

    for checkout in repo.checkouts():
        call_settings.forced_settings[checkout.root] = forced


def _drop_relative_path_entries() -> None:
    if "PATH" not in os.environ:
        return
    # With an entry such as node_modules/.bin, a call in a worktree would find the agent's `git`.
    entries = os.environ["PATH"].split(os.pathsep)
    os.environ["PATH"] = os.pathsep.join(entry for entry in entries if entry.startswith("/"))

"""What porch sets for each of its git calls, over the user's own configuration."""

import os
from collections.abc import Mapping
from pathlib import Path

forced_settings: dict[Path, Mapping[str, str]] = {}
"""Settings for every call in or under a checkout. They win over all others."""

_FIXED_SETTINGS = {
    "core.quotePath": "false",
    # History is what a clone would get.
    "core.useReplaceRefs": "false",
    # Each of these can be set so that git overlooks an edit or a new file.
    "core.ignoreStat": "false",
    "core.trustCtime": "true",
    "core.checkStat": "default",
    "status.showUntrackedFiles": "normal",
    "diff.orderFile": os.devnull,
}
"""Settings for every call, so that what porch sees does not depend on the user's."""

FIXED_VARIABLES = {
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_OPTIONAL_LOCKS": "0",
    # In English, since some failures can be told apart only by git's words.
    "LANGUAGE": "en",
    # No file can have this name.
    "GIT_GRAFT_FILE": f"{os.devnull}/none",
    "GIT_LITERAL_PATHSPECS": "0",
    "GIT_GLOB_PATHSPECS": "0",
    "GIT_NOGLOB_PATHSPECS": "0",
    "GIT_ICASE_PATHSPECS": "0",
}
"""Environment variables for every call."""

# Either setting may name a file in the worktree, which an agent may have written.
_HOOKS_OFF = {"core.hooksPath": os.devnull, "core.fsmonitor": "false"}

# A recent git also takes hooks from its configuration, and those are switched off one event at a
# time. These are the events of the commands that porch runs.
_HOOK_EVENTS = (
    "pre-commit",
    "pre-merge-commit",
    "prepare-commit-msg",
    "commit-msg",
    "post-commit",
    "post-checkout",
    "post-merge",
    "post-index-change",
    "post-rewrite",
    "pre-rebase",
    "pre-push",
    "pre-auto-gc",
    "reference-transaction",
)


def options(root: Path, *, runs_hooks: bool) -> list[str]:
    """Return the `-c` options for a call in this checkout."""
    settings = dict(_FIXED_SETTINGS)
    if not runs_hooks:
        settings.update(_HOOKS_OFF)
    # A copy, since another thread may add a checkout meanwhile.
    for checkout, forced in list(forced_settings.items()):
        if root.is_relative_to(checkout):
            settings.update(forced)
            break
    if settings.get("core.hooksPath") == os.devnull:
        for event in _HOOK_EVENTS:
            settings[f"hook.{event}.enabled"] = "false"
    options = []
    for key, value in settings.items():
        options += ["-c", f"{key}={value}"]
    return options

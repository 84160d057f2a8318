"""Where git looks for a checkout's hooks, and which of them it would run."""

import os
from pathlib import Path

from porch.repo.git import Git
from porch.repo.repository import Repository
from porch.repo.settings import Setting, expand_home

HOOKS_PATH = "core.hookspath"
HOOK_NAMES = (
    "applypatch-msg",
    "commit-msg",
    "post-applypatch",
    "post-checkout",
    "post-commit",
    "post-index-change",
    "post-merge",
    "post-rewrite",
    "pre-applypatch",
    "pre-auto-gc",
    "pre-commit",
    "pre-merge-commit",
    "pre-push",
    "pre-rebase",
    "prepare-commit-msg",
    "reference-transaction",
)


def settings_in(repo: Repository, checkout: Git) -> list[Setting]:
    """Return a checkout's settings. git is asked only if they can differ from the main one's."""
    settings = repo.git.scoped_settings()
    # They can differ only by a checkout's own file, or by one that is included on its branch.
    for directory in (checkout.directory, repo.git.directory):
        if (directory / "config.worktree").exists():
            return checkout.scoped_settings()
    if any(setting.key.startswith("includeif.") for setting in settings):
        return checkout.scoped_settings()
    return settings


def configured_path(settings: list[Setting]) -> str | None:
    """Return the value of `core.hooksPath` that counts among these settings."""
    values = [setting.value for setting in settings if setting.key == HOOKS_PATH]
    if not values:
        return None
    return values[-1]


def folder_of(repo: Repository, checkout: Git) -> Path:
    """Return the folder in which git looks for this checkout's hooks."""
    configured = configured_path(settings_in(repo, checkout))
    if configured is None:
        return repo.common / "hooks"
    # With an empty value, git looks at the top of the file system.
    return Path(os.path.normpath(checkout.root / expand_home(configured or "/")))


def scripts_folder(folder: Path) -> Path:
    """Return the folder of the hooks that people write. husky's `_` only passes each call up."""
    if folder.name == "_":
        return folder.parent
    return folder


def active_hooks(folder: Path) -> list[str]:
    """Return the names of the hooks in this folder that git would run, and that do something."""
    scripts = scripts_folder(folder)
    names = []
    for name in HOOK_NAMES:
        if os.access(folder / name, os.X_OK) and (scripts / name).is_file():
            names.append(name)
    return names

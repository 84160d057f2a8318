"""Notes git's settings, hooks and rule files, and says later which of them have changed."""

import hashlib
import os
import re
import stat
from pathlib import Path

from porch.errors import first_few
from porch.repo.git import Git
from porch.repo.hook_folders import HOOKS_PATH, settings_in
from porch.repo.hooks_copy import SharedHooks, describe
from porch.repo.repository import Repository
from porch.repo.settings import Setting, expand_home, read_if_any, user_folder

Setup = dict[str, dict[str, str]]
"""For each place, the digest of each thing in it. No value is kept, since some are secrets."""

_EXCLUDE = "info/exclude"
_SCOPES = {
    "local": "git's settings for the repository",
    "worktree": "git's settings for a worktree",
    "global": "git's global settings",
    "system": "git's system settings",
}
# git writes these by itself when it makes a branch, and git-lfs when it first runs.
_BOOKKEEPING = r"branch\..*\.(remote|merge|rebase|vscode-merge-base)|lfs\.repositoryformatversion"
# The set-up of any project's worktree adds these.
_SUBMODULE_INIT = r"submodule\..*\.(url|active|update)"


def note_setup(repo: Repository, worktree: Git, hooks: SharedHooks) -> Setup:
    """Return the set-up of the repository, as the main checkout and a worktree have it.

    `hooks` are the user's. Those in the folder may be an installer's, which will be undone.
    """
    settings = repo.git.scoped_settings()
    own = [setting for setting in settings_in(repo, worktree) if setting not in settings]
    settings = _with_hooks_path(settings + own, hooks.hooks_path)
    setup = _settings_by_scope(settings)

    values = {setting.key: setting.value for setting in settings}
    setup["git's hooks"] = _hooks(repo, worktree.root, values.get(HOOKS_PATH), hooks)
    ignore = values.get("core.excludesfile") or str(user_folder() / "ignore")
    attributes = values.get("core.attributesfile") or str(user_folder() / "attributes")
    setup["git's own files"] = {
        _EXCLUDE: _digest(_own_excludes(repo)),
        "info/attributes": _digest(read_if_any(repo.common / "info/attributes")),
        "info/grafts": _digest(read_if_any(repo.common / "info/grafts")),
        "the global ignore file": _digest(read_if_any(repo.main / expand_home(ignore))),
        "the global attributes file": _digest(read_if_any(repo.main / expand_home(attributes))),
    }
    return setup


def setup_changes(before: Setup, after: Setup) -> list[str]:
    """Describe each place that has changed, in words that hold no value and no absolute path."""
    changes = []
    for place in {**before, **after}:
        old = before.get(place, {})
        new = after.get(place, {})
        changed = {name for name in {*old, *new} if old.get(name) != new.get(name)}
        if place in _SCOPES.values():
            changed = {_without_subsection(key) for key in changed if _is_news(key, old)}
        if changed:
            changes.append(f"{place} changed: {first_few(sorted(changed), most=10)}")
    return changes


def _settings_by_scope(settings: list[Setting]) -> Setup:
    setup: Setup = {}
    for scope, key, value in settings:
        if scope == "command":
            continue
        digests = setup.setdefault(_SCOPES.get(scope, _SCOPES["system"]), {})
        # A key can have several values.
        digests[key] = _digest(os.fsencode(digests.get(key, "") + value))
    return setup


def _is_news(key: str, old: dict[str, str]) -> bool:
    if re.fullmatch(_BOOKKEEPING, key):
        return False
    return key in old or not re.fullmatch(_SUBMODULE_INIT, key)


def _without_subsection(key: str) -> str:
    """The middle of a key can be a path, or a URL with a token in it."""
    parts = key.split(".")
    if len(parts) == 2:
        return key
    return f"{parts[0]}.*.{parts[-1]}"


def _with_hooks_path(settings: list[Setting], value: str | None) -> list[Setting]:
    """Return the settings with this as the repository's own `core.hooksPath`."""
    others = [setting for setting in settings if setting[:2] != ("local", HOOKS_PATH)]
    if value is None:
        return others
    stronger = [setting for setting in others if setting.scope in ("worktree", "command")]
    weaker = [setting for setting in others if setting not in stronger]
    return [*weaker, Setting("local", HOOKS_PATH, value), *stronger]


def _hooks(
    repo: Repository, worktree: Path, hooks_path: str | None, shared: SharedHooks
) -> dict[str, str]:
    folders = [repo.common / "hooks"]
    if hooks_path:
        folder = repo.main / expand_home(hooks_path)
        # Hooks among the project's own files are part of its change, and a merge may bring others.
        is_inside = folder.is_relative_to(repo.main) or folder.is_relative_to(worktree)
        if not is_inside or folder.is_relative_to(repo.common):
            folders.append(folder)
    hooks: dict[str, str] = {}
    for folder in folders:
        files = shared.files
        if folder not in shared.folders:
            files = describe(set(folder.glob("*")))
        for path, file in files.items():
            if path.parent == folder and path.suffix != ".sample":
                is_on = bool(file.mode & stat.S_IXUSR)
                hooks[path.name] = f"{hooks.get(path.name, '')}{is_on}{file.digest[:16]}"
    return hooks


def _own_excludes(repo: Repository) -> bytes:
    """Return the lines of `info/exclude` that porch did not put there."""
    lines = (read_if_any(repo.common / _EXCLUDE) or b"").splitlines()
    # Second, since porch notes a line before it adds it.
    from_porch = set((read_if_any(repo.excluded_by_porch) or b"").splitlines())
    return b"\n".join(line for line in lines if line and line not in from_porch)


def _digest(data: bytes | None) -> str:
    return hashlib.sha256(data or b"").hexdigest()[:16]

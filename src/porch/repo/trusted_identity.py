"""Keeps the name and address that a person gave git apart from any that an agent set.

Every checkout shares git's settings, and agents often set an identity before they commit. So porch
notes the settings that name someone. A change to one counts only if it is made while no untrusted
code runs in any project. Otherwise the earlier value stands, until that setting changes again.
"""

import json
import os
import pwd
from collections.abc import Mapping
from pathlib import Path

from porch.files import write_atomic
from porch.locks import locked
from porch.repo.settings import read_if_any, read_settings

_ROLES = ("author", "committer")
KEYS = tuple(f"{who}.{what}" for who in ("user", *_ROLES) for what in ("name", "email"))

Values = dict[str, dict[str, str]]
"""The settings among `KEYS` in each scope, from the weakest scope to the strongest."""


class TrustedIdentity:
    """The identity in a repository's main checkout. `common` is its git directory."""

    def __init__(self, common: Path) -> None:
        self._common = common.resolve()
        self.file = self._common / "porch/identity.json"
        self._lock = self._common / "porch/identity.lock"
        self._untrusted = self._common / "porch/untrusted"

    def begin_untrusted(self, name: str, while_exists: Path) -> None:
        """Trust no change until `end_untrusted`. After a kill, until a file is gone."""
        with locked(self._lock):
            self._update()
            self._untrusted.mkdir(exist_ok=True)
            link = self._untrusted / name
            link.unlink(missing_ok=True)
            link.symlink_to(os.path.relpath(while_exists, self._untrusted))

    def end_untrusted(self, name: str) -> None:
        with locked(self._lock):
            self._update()
            (self._untrusted / name).unlink(missing_ok=True)

    def values(self) -> dict[str, str]:
        """Return the settings among `KEYS` as the person left them."""
        if not self.file.exists():
            return _strongest(self._present())
        with locked(self._lock):
            return _strongest(self._update())

    def options(self) -> list[str]:
        """Return the options with which git commits as the person, in any checkout."""
        if not self.file.exists():
            return []
        values = self.values()
        name = values.get("user.name") or _account_name()
        email = values.get("user.email") or os.environ.get("EMAIL", "")
        options = ["-c", f"user.email={email}"]
        for role in _ROLES:
            options += ["-c", f"{role}.name={values.get(f'{role}.name') or name}"]
            options += ["-c", f"{role}.email={values.get(f'{role}.email') or email}"]
        return options

    def _update(self) -> Values:
        """Note the present settings, and return the trusted ones. The caller holds the lock."""
        stored = self._load()
        seen = dict(stored.get("seen", {}))
        trusted = dict(stored.get("trusted", {}))
        links = list(self._untrusted.glob("*"))
        present = self._present()
        # Settings from the environment are this command's own.
        from_command = present.pop("command")
        for scope, values in present.items():
            if scope not in seen or scope not in trusted:
                trusted[scope] = values
            elif not links:
                trusted[scope] = _with_changes(trusted[scope], seen[scope], values)
            seen[scope] = values
        notes = {"seen": seen, "trusted": trusted}
        if notes != stored:
            write_atomic(self.file, json.dumps(notes))
        for link in links:
            if not link.exists():
                link.unlink()
        return {scope: trusted[scope] for scope in present} | {"command": from_command}

    def _load(self) -> dict[str, Values]:
        try:
            return dict(json.loads(read_if_any(self.file) or b"{}"))
        except (ValueError, TypeError):
            return {}

    def _present(self) -> Values:
        root = self._common
        if root.name == ".git":
            root = root.parent
        # People who share a clone have different global settings.
        home = os.environ.get("GIT_CONFIG_GLOBAL") or os.environ.get("HOME")
        names = {"global": f"global in {home}", "unknown": "system"}
        scopes = ("system", names["global"], "local", "worktree", "command")
        present: Values = {scope: {} for scope in scopes}
        for scope, key, value in read_settings(root, self._common, self._common):
            if key in KEYS:
                present[names.get(scope, scope)][key] = value
        return present


def _with_changes(
    trusted: Mapping[str, str], before: Mapping[str, str], after: Mapping[str, str]
) -> dict[str, str]:
    changed = {}
    for key in KEYS:
        source = trusted
        if before.get(key) != after.get(key):
            source = after
        if key in source:
            changed[key] = source[key]
    return changed


def _strongest(scopes: Values) -> dict[str, str]:
    values = {}
    for scope in scopes.values():
        values.update(scope)
    return values


def _account_name() -> str:
    """Return the name that git takes when no setting gives one."""
    try:
        account = pwd.getpwuid(os.getuid())
    except KeyError:
        return "Unknown"
    return account.pw_gecos.partition(",")[0] or account.pw_name

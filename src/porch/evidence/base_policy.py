"""Reads the rules of `porch.policy` that are committed on a base branch."""

from collections.abc import Mapping
from typing import NamedTuple

from porch.config.layers import CONFIG_FILE, parse_config
from porch.config.model import PolicyRule
from porch.errors import PorchError
from porch.files import decode
from porch.repo.bases import BaseBranches
from porch.repo.git import Git
from porch.status.model import BRANCH_PREFIX


class BasePolicy(NamedTuple):
    rules: Mapping[str, list[PolicyRule]]
    """By name, each version of the rules that every place has."""
    lacking: Mapping[str, str]
    """For each rule that only some places have, the first that has not."""
    errors: list[str]
    """What is wrong with the settings of any place. Such a place has no rules."""


def in_force(git: Git, branches: BaseBranches, base: str | None) -> BasePolicy:
    """Return the policy for a project with this base.

    The record names the base, and could name a branch that an agent wrote. So a rule counts only
    if the default branch has it too.
    """
    default = branches.default()
    if default and default.startswith(BRANCH_PREFIX):
        return common_to(git, {})
    places: dict[str, str] = {}
    for name in dict.fromkeys([base, default]):
        if name:
            places |= _copies(git, branches, name)
    return common_to(git, places)


def common_to(git: Git, places: Mapping[str, str]) -> BasePolicy:
    """Return the policy that these commits share. Each is given under its name for a message."""
    versions: dict[str, list[PolicyRule]] = {}
    names_by_place = {}
    errors = []
    for place, commit in places.items():
        try:
            rules = _rules_at(git, commit, place)
        except PorchError as error:
            errors.append(error.message)
            rules = []
        names_by_place[place] = [rule.name for rule in rules]
        for rule in rules:
            versions.setdefault(rule.name, []).append(rule)

    lacking: dict[str, str] = {}
    for place, names in names_by_place.items():
        for name in versions.keys() - names:
            lacking.setdefault(name, place)
    shared = {name: found for name, found in versions.items() if name not in lacking}
    return BasePolicy(shared, lacking, errors)


def _copies(git: Git, branches: BaseBranches, name: str) -> dict[str, str]:
    """Return the commit of the remote's copy of a branch, and of the local one unless it is behind.

    What is not pushed can take a rule away at once. It cannot add one, since others audit by the
    remote's copy.
    """
    tips = dict(branches.tips(name))
    local = tips.pop(f"refs/heads/{name}", None)
    copies = {}
    if tips:
        ref, remote = next(iter(tips.items()))
        copies[ref.removeprefix("refs/remotes/")] = remote
        if local is None or local == remote or git.contains(remote, local):
            return copies
    if local:
        copies[name] = local
    return copies


def _rules_at(git: Git, commit: str, place: str) -> list[PolicyRule]:
    source = f"{place}:{CONFIG_FILE}"
    text = decode(git.blob(commit, CONFIG_FILE) or b"", source)
    if "policy" not in text:
        return []  # Most repositories have none, and need not hear of it.
    return parse_config({source: text}).porch.policy

"""Where a repository's remotes really are, and to which of them pull requests go."""

import re
from collections.abc import Mapping
from contextlib import suppress
from functools import cache

from porch import process
from porch.errors import PorchError
from porch.repo.address import Address, parse_remote, parse_server

_SSH_SECONDS = 10


def addresses(url: str, settings: Mapping[str, str]) -> list[Address]:
    """Return where a remote is: as its URL is written, then as git and ssh understand it."""
    found = []
    rewritten = _as_git_rewrites(url, settings)
    for spelling in (url, rewritten):
        address = parse_remote(spelling)
        if address:
            found.append(address)
    if address and not re.match("https?://", rewritten):
        server = parse_server(f"ssh://{_ssh_host(address.server.hostname)}")
        if server:
            found.append(address._replace(server=server))
    return list(dict.fromkeys(found))


def base_remote(
    remotes: Mapping[str, str], push_remote: str | None, settings: Mapping[str, str]
) -> str | None:
    """Return the remote that pull requests go to. In a fork, it is not the one pushed to."""
    if push_remote is None or push_remote not in remotes or len(remotes) == 1:
        return push_remote
    for name in (chosen_with_gh(remotes, settings), "upstream", "origin"):
        if name == push_remote:
            break
        if name is None or name not in remotes:
            continue
        # A pull request cannot go from one server to another.
        if _hosts(remotes[name], settings) & _hosts(remotes[push_remote], settings):
            return name
    return push_remote


def gh_default(remotes: Mapping[str, str], settings: Mapping[str, str]) -> tuple[str, str] | None:
    """Return the remote on which `gh repo set-default` has left its note, and that note.

    It says `base` for the remote's own repository, and else gives another as OWNER/NAME.
    """
    for name in remotes:
        note = settings.get(f"remote.{name}.gh-resolved")
        if note:
            return name, note
    return None


def chosen_with_gh(remotes: Mapping[str, str], settings: Mapping[str, str]) -> str | None:
    """Return the remote of gh's default repository, if it has one."""
    default = gh_default(remotes, settings)
    if default is None:
        return None
    name, note = default
    if note == "base":
        return name
    for other, url in remotes.items():
        for address in addresses(url, settings):
            if f"/{note}".lower().endswith(f"/{address.slug}".lower()):
                return other
    return None


def _hosts(url: str, settings: Mapping[str, str]) -> set[str]:
    return {address.server.hostname for address in addresses(url, settings)}


def _as_git_rewrites(url: str, settings: Mapping[str, str]) -> str:
    """Apply the longest `url.BASE.insteadOf` that matches."""
    rewritten = url
    longest = 0
    for key, prefix in settings.items():
        rule = re.fullmatch(r"url\.(.+)\.insteadof", key)
        if rule and url.startswith(prefix) and len(prefix) > longest:
            rewritten = rule[1] + url.removeprefix(prefix)
            longest = len(prefix)
    return rewritten


@cache
def _ssh_host(alias: str) -> str:
    """Return the host that ssh's settings put for a name. `ssh -G` connects to nothing."""
    if alias == "github.com":
        return alias
    with suppress(PorchError):
        done = process.run(["ssh", "-G", "--", alias], timeout=_SSH_SECONDS)
        found = re.search(r"(?m)^hostname (\S+)", done.stdout.decode(errors="replace"))
        if found:
            return found[1]
    return alias

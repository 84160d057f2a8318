"""Which forge a repository uses, decided without touching the network."""

import os
from dataclasses import replace
from pathlib import Path
from pkgutil import resolve_name

from porch.config.model import ForgeSetting
from porch.errors import PorchError
from porch.forge.address import Address, Server, parse_remote, parse_server
from porch.forge.base import Forge

# Imported on use, since httpx is slow to load.
PROVIDERS = {
    "github": "porch.forge.github:GitHub",
    "gitea": "porch.forge.gitea:Gitea",
    "forgejo": "porch.forge.gitea:Forgejo",
}


def hosted_forge(
    setting: ForgeSetting, remotes: dict[str, str], push_remote: str | None
) -> Forge | None:
    """None means the local forge. `remotes` maps names to URLs as configured, before `insteadOf`."""
    if setting.provider not in {None, "local", *PROVIDERS}:
        raise PorchError(
            f"porch does not support the forge {setting.provider!r}.",
            f"Set forge.provider in .codev/config.json to one of: {', '.join(PROVIDERS)}, local.",
        )
    if setting.provider == "local" or push_remote is None or push_remote not in remotes:
        return None
    head = parse_remote(remotes[push_remote])
    base = parse_remote(remotes[base_remote(remotes, push_remote) or push_remote])
    if head is None or base is None:
        if setting.provider is None:
            return None
        raise PorchError(
            f"forge.provider is {setting.provider}, but the remote {push_remote} is not on a server.",
            "Give it a URL that ends in OWNER/NAME, or set forge.provider to local.",
        )
    server = _server(setting, head, base)
    provider = setting.provider or _recognise(server)
    if provider is None:
        if setting.url is None:
            return None
        raise PorchError(
            f"porch cannot tell which forge runs at {server.url}.",
            f"Set forge.provider in .codev/config.json to one of: {', '.join(PROVIDERS)}.",
        )
    forge: Forge = resolve_name(PROVIDERS[provider])(
        replace(base, server=server), replace(head, server=server), setting.merge_method
    )
    return forge


def base_remote(remotes: dict[str, str], push_remote: str | None) -> str | None:
    """The remote that pull requests go to: `upstream` if it is on the push remote's host."""
    head = parse_remote(remotes.get(push_remote or "", ""))
    upstream = parse_remote(remotes.get("upstream", ""))
    if head and upstream and head.server.hostname == upstream.server.hostname:
        return "upstream"
    return push_remote


def _server(setting: ForgeSetting, head: Address, base: Address) -> Server:
    """The forge's web address, with a remote's login only if that was meant for the same server."""
    server = base.server if setting.url is None else parse_server(setting.url)
    if server is None:
        raise PorchError(
            "forge.url is not a web address.",
            "Set it to the forge's root, such as https://git.example.com.",
        )
    logins = (each.login for each in (server, head.server, base.server) if each == server)
    return replace(server, login=next(filter(any, logins), ("", "")))


def _recognise(server: Server) -> str | None:
    name = server.hostname
    if name == "github.com" or name.endswith(".ghe.com"):
        return "github"
    if name == "codeberg.org" or name.startswith("forgejo."):
        return "forgejo"
    if name.startswith("gitea."):
        return "gitea"
    return "github" if server.host in _gh_hosts() else None


def _gh_hosts() -> set[str]:
    """GH_HOST and the hosts that gh is logged in to, which are the top-level keys of its hosts.yml."""
    config = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
    file = Path(os.environ.get("GH_CONFIG_DIR") or config / "gh") / "hosts.yml"
    # Read by line, because a YAML parser's error would quote the tokens in this file.
    lines = file.read_text("utf-8", "replace").splitlines() if file.is_file() else []
    keys = {
        line.rstrip().removesuffix(":").strip("\"'") for line in lines if not line.startswith(" ")
    }
    return {host.lower() for host in (*keys, os.environ.get("GH_HOST", ""))}

"""Which forge a repository uses, decided without touching the network."""

import os
from dataclasses import replace
from pathlib import Path

from porch import lazy
from porch.config.model import ForgeSetting
from porch.errors import PorchError
from porch.forge.address import Address, Server, parse_remote, parse_server
from porch.forge.base import Forge

# Loaded on use, so that a command that asks no forge anything does not pay for them.
PROVIDERS = {
    "github": "porch.forge.github:GitHub",
    "gitea": "porch.forge.gitea:Gitea",
    "forgejo": "porch.forge.gitea:Forgejo",
}
_CHOOSE_PROVIDER = f"Set forge.provider in .codev/config.json to one of: {', '.join(PROVIDERS)}"


def hosted_forge(
    setting: ForgeSetting, remotes: dict[str, str], push_remote: str | None
) -> Forge | None:
    """Return the provider for a repository's forge, or None if it uses the local forge.

    `remotes` maps names to URLs as they are configured, before git applies `insteadOf`.
    """
    if setting.provider not in {None, "local", *PROVIDERS}:
        message = f"porch does not support the forge {setting.provider!r}."
        raise PorchError(message, f"{_CHOOSE_PROVIDER}, local.")
    if setting.provider == "local":
        return None
    if push_remote is None or push_remote not in remotes:
        return None

    head = parse_remote(remotes[push_remote])
    base = _upstream(remotes, head) or head
    # From here on, falling back to the local forge would ignore what the user has configured.
    if head is None or base is None:
        if setting.provider is None:
            return None
        raise PorchError(
            f"forge.provider is {setting.provider}, "
            f"but the remote {push_remote} is not on a server.",
            "Give it a URL that ends in OWNER/NAME, or set forge.provider to local.",
        )

    server = _web_server(setting, head, base)
    provider = setting.provider or _recognise_provider(server)
    if provider is None:
        if setting.url is None:
            return None
        message = f"porch cannot tell which forge runs at {server.url}."
        raise PorchError(message, f"{_CHOOSE_PROVIDER}.")

    provider_class = lazy.load(PROVIDERS[provider])
    forge: Forge = provider_class(
        base._replace(server=server), head._replace(server=server), setting.merge_method
    )
    return forge


def base_remote(remotes: dict[str, str], push_remote: str | None) -> str | None:
    """Return the remote that pull requests go to: `upstream` for a fork, else the push remote."""
    if push_remote is None or push_remote not in remotes:
        return push_remote
    if _upstream(remotes, parse_remote(remotes[push_remote])):
        return "upstream"
    return push_remote


def _upstream(remotes: dict[str, str], head: Address | None) -> Address | None:
    """Return the remote named `upstream`, if `head` could be a fork of it."""
    if head is None or "upstream" not in remotes:
        return None
    upstream = parse_remote(remotes["upstream"])
    # A pull request cannot go from one server to another.
    if upstream is None or upstream.server.hostname != head.server.hostname:
        return None
    return upstream


def _web_server(setting: ForgeSetting, head: Address, base: Address) -> Server:
    """Return the forge's web address, with the first login that is meant for it."""
    server: Server | None = base.server
    if setting.url is not None:
        server = parse_server(setting.url)
    if server is None:
        raise PorchError(
            "forge.url is not a web address.",
            "Set it to the forge's root, such as https://git.example.com.",
        )

    for candidate in (server, head.server, base.server):
        # A remote's token must never go to a server other than its own.
        if candidate == server and any(candidate.login):
            return replace(server, login=candidate.login)
    return server


def _recognise_provider(server: Server) -> str | None:
    name = server.hostname
    if name == "github.com" or name.endswith(".ghe.com"):
        return "github"
    if name == "codeberg.org" or name.startswith("forgejo."):
        return "forgejo"
    if name.startswith("gitea."):
        return "gitea"
    # GitHub Enterprise can have any name, but its users have told gh about it.
    if server.host in _gh_hosts():
        return "github"
    return None


def _gh_hosts() -> set[str]:
    """Return GH_HOST and the hosts that gh is logged in to."""
    hosts = {os.environ.get("GH_HOST", "").lower()}
    hosts_file = _gh_config_folder() / "hosts.yml"
    if not hosts_file.is_file():
        return hosts

    # Read by line, because a YAML parser's error would quote the tokens in this file.
    for line in hosts_file.read_text("utf-8", "replace").splitlines():
        # The hosts are the top-level keys.
        if not line.startswith(" "):
            key = line.rstrip().removesuffix(":").strip("\"'")
            hosts.add(key.lower())
    return hosts


def _gh_config_folder() -> Path:
    if os.environ.get("GH_CONFIG_DIR"):
        return Path(os.environ["GH_CONFIG_DIR"])
    if os.environ.get("XDG_CONFIG_HOME"):
        return Path(os.environ["XDG_CONFIG_HOME"]) / "gh"
    return Path.home() / ".config" / "gh"

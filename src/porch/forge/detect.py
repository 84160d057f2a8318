"""Which forge a repository uses, decided without touching the network."""

import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from porch import lazy
from porch.config.model import ForgeSetting
from porch.errors import PorchError
from porch.forge.base import Forge
from porch.repo.address import Address, Server, parse_server
from porch.repo.remotes import addresses, base_remote, chosen_with_gh, gh_default

# Loaded on use, so that a command that asks no forge anything does not pay for them.
PROVIDERS = {
    "github": "porch.forge.github:GitHub",
    "gitea": "porch.forge.gitea:Gitea",
    "forgejo": "porch.forge.gitea:Forgejo",
}
_CHOOSE_PROVIDER = f"Set forge.provider in .codev/config.json to one of: {', '.join(PROVIDERS)}"


def hosted_forge(
    setting: ForgeSetting,
    remotes: dict[str, str],
    push_remote: str | None,
    git_settings: Mapping[str, str],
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

    head = _address(remotes[push_remote], git_settings)
    base = _address(remotes[str(base_remote(remotes, push_remote, git_settings))], git_settings)
    # From here on, falling back to the local forge would ignore what the user has configured.
    if head is None or base is None:
        if setting.provider is None:
            return None
        raise PorchError(
            f"forge.provider is {setting.provider}, "
            f"but the remote {push_remote} is not on a server.",
            "Give it a URL that ends in OWNER/NAME, or set forge.provider to local.",
        )
    default = gh_default(remotes, git_settings)
    if default and not chosen_with_gh(remotes, git_settings):
        raise PorchError(
            f"gh's default repository here is {default[1]}, which no remote leads to.",
            "Add it with `git remote add upstream URL`, or run `gh repo set-default` again.",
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


def unrecognised_host(
    setting: ForgeSetting, url: str | None, git_settings: Mapping[str, str]
) -> str | None:
    """Return a warning, if the local forge is used only because a remote's host is unknown."""
    if url is None or setting.provider or setting.url:
        return None
    address = _address(url, git_settings)
    if address is None or _recognise_provider(address.server):
        return None
    return (
        f"porch does not know which forge runs at {address.server.host}, so it opens no pull "
        f"request there, and merges on this machine. {_CHOOSE_PROVIDER}, local."
    )


def _address(url: str, git_settings: Mapping[str, str]) -> Address | None:
    """Return a remote's address, under a name by which its forge is known if there is one."""
    found = addresses(url, git_settings)
    for address in found:
        if _recognise_provider(address.server):
            return address
    # A name without a dot is an alias, and no web server's.
    for address in found:
        if "." in address.server.hostname:
            return address
    return next(iter(found), None)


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

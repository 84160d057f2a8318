"""The entries of `sandbox.allowHosts` and `sandbox.denyHosts`, and the hosts that they match."""

import ipaddress
import re
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import urlsplit

from porch.errors import suggestion

MODEL = "model"
"""Stands for the API of whichever harness is launched."""
LOCALHOST = "localhost"
ECOSYSTEMS = {
    "python": ("pypi.org", "files.pythonhosted.org"),
    "node": ("registry.npmjs.org", "registry.yarnpkg.com", "repo.yarnpkg.com", "nodejs.org"),
    "deno": ("jsr.io", "npm.jsr.io", "deno.land", "registry.npmjs.org"),
    "go": ("proxy.golang.org", "sum.golang.org"),
    "rust": ("index.crates.io", "static.crates.io", "static.rust-lang.org"),
    "ruby": ("rubygems.org", "index.rubygems.org"),
    "java": (
        "repo.maven.apache.org",
        "repo1.maven.org",
        "plugins.gradle.org",
        "plugins-artifacts.gradle.org",
        "services.gradle.org",
    ),
    "dotnet": ("api.nuget.org",),
    "php": ("repo.packagist.org", "packagist.org"),
    "elixir": ("repo.hex.pm", "builds.hex.pm"),
}

_OTHER_NAMES = {"npm": "node", "yarn": "node", "pip": "python", "pypi": "python", "cargo": "rust"}
_HOST_NAME = r"[a-z0-9_-]{1,63}(\.[a-z0-9_-]{1,63})*"
_USUAL_PORTS = {"http": 80, "https": 443}


class HostRule(NamedTuple):
    host: str
    """A name, an address, `*.` and a domain, or `*`."""
    port: int | None = None
    """None stands for any."""

    @property
    def is_wildcard(self) -> bool:
        return self.host.startswith("*")

    def matches(self, host: str, port: int) -> bool:
        """`host` is as `normal_host` gives it."""
        if self.port not in (None, port):
            return False
        if not self.is_wildcard:
            return host == self.host
        # This machine's own services are reached only by those who name them.
        if is_local(host):
            return False
        return host.endswith(self.host.removeprefix("*"))

    def __str__(self) -> str:
        host = self.host
        if ":" in host:
            host = f"[{host}]"
        if self.port is None:
            return host
        return f"{host}:{self.port}"


def normal_host(host: str) -> str:
    """Return the one spelling of a host that rules use. Raises ValueError if it is no host."""
    host = host.lower().removesuffix(".")
    if host in ("127.0.0.1", "::1"):
        return LOCALHOST
    with suppress(ValueError):
        return str(ipaddress.ip_address(host))
    with suppress(UnicodeError):
        host = host.encode("idna").decode()
    if not re.fullmatch(_HOST_NAME, host):
        raise ValueError(f"{host!r} is not a host's name")
    return host


def is_local(host: str) -> bool:
    """Whether a host is this machine's loopback, or link-local, as a cloud's metadata server is."""
    if host == LOCALHOST:
        return True
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return False
    if address.version == 6 and address.ipv4_mapped:
        address = address.ipv4_mapped
    return address.is_loopback or address.is_link_local or address.is_unspecified


def rules_for(entries: Iterable[str]) -> list[HostRule]:
    """Return what the entries stand for, apart from `model`. Raises ValueError for a wrong one."""
    rules = []
    for entry in entries:
        if entry in ECOSYSTEMS:
            rules += [HostRule(host) for host in ECOSYSTEMS[entry]]
        elif entry != MODEL:
            rules.append(_parse(entry))
    return rules


def entry_for(target: str) -> str:
    """Return what a user would list to allow HOST:PORT."""
    host = target.removesuffix(":443").removesuffix(":80")
    for name, hosts in ECOSYSTEMS.items():
        if host in hosts:
            return name
    return host


def rule_for_url(url: str) -> HostRule | None:
    """Return the rule that allows a web address's host and port, or None if it is no such thing."""
    try:
        parts = urlsplit(url)
        port = parts.port or _USUAL_PORTS[parts.scheme]
        return HostRule(normal_host(parts.hostname or ""), port)
    except (ValueError, KeyError):
        return None


def _parse(entry: str) -> HostRule:
    if "/" in entry:
        raise ValueError(f"{entry!r} is not a host; leave out the scheme, and any path or range")
    parts = re.fullmatch(r"\[(?P<address>.+)\](:(?P<port>[0-9]+))?", entry)
    if parts is None:
        parts = re.fullmatch(r"(?P<address>[^:\s,]+)(:(?P<port>[0-9]+))?", entry)
    if parts is None:
        raise ValueError(f"{entry!r} is not a host; write one, as NAME, *.DOMAIN or NAME:PORT")

    port = None
    if parts["port"]:
        port = int(parts["port"])
        if not 0 < port < 2**16:
            raise ValueError(f"{entry!r} has a port that does not exist")

    host = parts["address"]
    if host == "*":
        return HostRule(host, port)
    if host.startswith("."):
        raise ValueError(f"{entry!r} is not a host; for all in that domain, write *{entry}")
    if host.startswith("*."):
        return HostRule("*." + normal_host(host.removeprefix("*.")), port)
    # A single word is far more often a misspelt ecosystem than a host.
    if re.fullmatch(r"[\w-]+", entry) and entry.lower() != LOCALHOST:
        hint = suggestion(_OTHER_NAMES.get(entry.lower(), entry.lower()), [MODEL, *ECOSYSTEMS])
        raise ValueError(f"{entry!r} is no name of a group of hosts. {hint} A host is {entry}:PORT")
    return HostRule(normal_host(host), port)

"""The keys under `sandbox` in the settings."""

import re
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, ConfigDict, Field, PositiveInt, model_validator

from porch.config import hosts
from porch.config.sections import ONE_OR_MORE, Names, OwnSection

PROXY_PORT = 23128
"""Where the proxy is, on the loopback of a sandbox that has a network of its own."""
REFERENCE = r"\$\{(\w+)\}"
"""In a sidecar's `env`, this stands for a variable of porch's own environment."""


def _checked_host(entry: str) -> str:
    hosts.rules_for([entry])
    return entry


def _checked_network(network: str) -> str:
    if network == "host":
        raise ValueError("on the host's network, projects would share the sidecar's port")
    return network


def _checked_size(size: str) -> str:
    number, unit = size[:-1], size[-1:]
    if not number.isascii() or not number.isdigit() or not int(number) or unit not in "mgMG":
        raise ValueError("write whole megabytes or gigabytes, such as 512m or 4g")
    return size.lower()


_Hosts = Annotated[list[Annotated[str, AfterValidator(_checked_host)]], ONE_OR_MORE]
_Variables = dict[Annotated[str, Field(pattern=r"^[A-Za-z_][\w.]*$")], str]
# An image's name goes into a build and a command line, so only plain words are allowed.
_IMAGE = r"^\w[\w./:@-]*$"


class Sidecar(OwnSection):
    # People write a port among the variables without quotes.
    model_config = ConfigDict(coerce_numbers_to_str=True)

    image: str = Field(pattern=_IMAGE)
    port: int = Field(gt=0, lt=2**16)
    env: _Variables = {}
    # The path of its URL, if it is an MCP server.
    mcp: str | None = Field(default=None, pattern=r"^/\S*$")
    # The arguments that follow the image's name.
    command: list[str] = []
    # A command that succeeds in the container once it can be used.
    ready: list[str] = []
    network: Annotated[str, AfterValidator(_checked_network)] | None = None


class SandboxSetting(OwnSection):
    kind: Literal["none", "bwrap", "container"] = "none"
    env: Names = []
    read: Names = []
    offline_checks: bool = False
    organisation: str | None = None
    engine: Literal["docker", "podman"] | None = None
    image: str = Field(default="node:22-bookworm", pattern=_IMAGE)
    network: str | None = None
    # Left out, it allows all hosts. An empty list allows none.
    allow_hosts: _Hosts | None = None
    # Refused in any case, and with no concern at the gate.
    deny_hosts: _Hosts = []
    sidecars: dict[Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]+$")], Sidecar] = {}
    # For each container.
    memory: Annotated[str, AfterValidator(_checked_size)] | None = None
    processes: PositiveInt | None = None

    @property
    def has_own_network(self) -> bool:
        """Whether sandboxed commands get a network that leads only to the proxy and sidecars."""
        return self.allow_hosts is not None or bool(self.deny_hosts or self.sidecars)

    @property
    def memory_bytes(self) -> int | None:
        if self.memory is None:
            return None
        unit = 2**30 if self.memory.endswith("g") else 2**20
        return int(self.memory[:-1]) * unit

    @property
    def mcp_sidecars(self) -> dict[str, Sidecar]:
        return {name: sidecar for name, sidecar in self.sidecars.items() if sidecar.mcp}

    @property
    def service_sidecars(self) -> dict[str, Sidecar]:
        return {name: sidecar for name, sidecar in self.sidecars.items() if not sidecar.mcp}

    @property
    def held_by_sidecars(self) -> set[str]:
        """The names of porch's own variables that MCP sidecars get, and agents must not."""
        names = set()
        for sidecar in self.mcp_sidecars.values():
            for value in sidecar.env.values():
                names.update(re.findall(REFERENCE, value))
        return names

    @model_validator(mode="after")
    def _can_be_enforced(self) -> Self:
        if self.kind == "none" and self.has_own_network:
            raise ValueError(
                "allowHosts, denyHosts and sidecars hold only in a sandbox; "
                "set sandbox.kind to bwrap or container"
            )
        return self

    @model_validator(mode="after")
    def _ports_are_distinct(self) -> Self:
        owners = {PROXY_PORT: "porch's proxy"}
        for rule in hosts.rules_for(self.allow_hosts or []):
            if rule.host == hosts.LOCALHOST and rule.port:
                owners.setdefault(rule.port, f"{rule} in allowHosts")
        for name, sidecar in self.sidecars.items():
            if sidecar.port in owners:
                owner = owners[sidecar.port]
                raise ValueError(f"the sidecar {name} has the port of {owner}, {sidecar.port}")
            owners[sidecar.port] = f"the sidecar {name}"
        return self

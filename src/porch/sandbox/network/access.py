"""Works out which hosts one sandboxed command may reach, and the variables that lead it there."""

import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

from porch.config import hosts
from porch.config.hosts import LOCALHOST, MODEL, HostRule
from porch.config.sandbox import PROXY_PORT, SandboxSetting
from porch.harness.base import Agent, Footprint
from porch.sandbox import home, settings_files, variables
from porch.sandbox.base import SandboxRequest
from porch.sandbox.layers import Layer, Layers
from porch.sandbox.network.plan import Access

_PROXY_VARIABLES = ("HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy")
# Yarn 2 and later read only their own.
_YARN_VARIABLES = ("YARN_HTTP_PROXY", "YARN_HTTPS_PROXY")
_JAVA_OPTIONS = (
    f"-Dhttp.proxyHost=127.0.0.1 -Dhttp.proxyPort={PROXY_PORT} "
    f"-Dhttps.proxyHost=127.0.0.1 -Dhttps.proxyPort={PROXY_PORT} "
    "-Daether.connector.http.useSystemProperties=true"
)


class Need(NamedTuple):
    message: str
    hint: str


def access_for(setting: SandboxSetting, request: SandboxRequest, layers: Layers) -> Access:
    if request.network == "none":
        # To be offline is what the settings ask for, and so no refusal is a concern.
        return Access(allowed=[], denied=[], expected=[HostRule("*")])
    return _access_of(setting, request.agent, layers)


def unmet_needs(setting: SandboxSetting, agent: Agent, layers: Layers) -> list[Need]:
    if not setting.has_own_network:
        return []
    access = _access_of(setting, agent, layers)
    needs = []
    model = _model_hosts(setting, agent, layers)
    if model and not any(access.allows(host) for host in model):
        message = f"{agent.name} cannot reach its model at any host that porch knows of"
        needs.append(Need(message, f'Add "{MODEL}" to sandbox.allowHosts.'))
    for name, host in _server_hosts(agent).items():
        if not access.allows(host):
            message = f"{agent.name} cannot reach the MCP server {name}"
            needs.append(Need(message, f'Add "{host}" to sandbox.allowHosts.'))
    return needs


def _access_of(setting: SandboxSetting, agent: Agent | None, layers: Layers) -> Access:
    """With None, that of a check, a hook or a set-up command."""
    entries = setting.allow_hosts
    if entries is None:
        entries = ["*", MODEL]
    allowed = hosts.rules_for(entries)
    expected = []
    if agent and setting.allow_hosts is None:
        # These may be on the loopback, which `*` leaves out.
        allowed += _server_hosts(agent).values()
    if agent and MODEL in entries:
        allowed += _model_hosts(setting, agent, layers)
    if agent and agent.harness.capabilities.footprint:
        expected = hosts.rules_for(agent.harness.capabilities.footprint.unneeded_hosts)
    return Access(allowed, hosts.rules_for(setting.deny_hosts), expected)


def _model_hosts(setting: SandboxSetting, agent: Agent, layers: Layers) -> list[HostRule]:
    """Return the hosts of the agent's vendor, and those to which the user has pointed its CLI."""
    footprint = agent.harness.capabilities.footprint
    if footprint is None:
        return []
    found = hosts.rules_for(footprint.hosts)
    settings = [*variables.inherited(setting, footprint).items(), *_settings(footprint, layers)]
    for key, value in settings:
        if any(fnmatchcase(key, glob) for glob in footprint.url_settings):
            rule = hosts.rule_for_url(value)
            if rule:
                found.append(rule)
    return list(dict.fromkeys(found))


def _server_hosts(agent: Agent) -> dict[str, HostRule]:
    """Return the host of each of the agent's MCP servers that has a URL, and is no sidecar."""
    sidecars = agent.sandbox.sidecars if agent.sandbox else {}
    found = {}
    for name, server in agent.servers.items():
        rule = hosts.rule_for_url(server.url or "")
        if rule and name not in sidecars:
            found[name] = rule
    return found


def proxy_variables(setting: SandboxSetting, access: Access) -> dict[str, str]:
    proxy = f"http://127.0.0.1:{PROXY_PORT}"
    env = dict.fromkeys([*_PROXY_VARIABLES, *_YARN_VARIABLES], proxy)
    # A test's own servers, the sidecars and the forwarded ports are all on the loopback inside.
    direct = "localhost,127.0.0.1,::1,0.0.0.0"
    if HostRule(LOCALHOST) in access.allowed:
        direct = ""  # Every port cannot be forwarded, so the proxy must be asked.
    env["NO_PROXY"] = env["no_proxy"] = direct
    env["NODE_USE_ENV_PROXY"] = "1"
    # Every Java program announces this variable, so only those who need it get it.
    if "java" in (setting.allow_hosts or ["java"]):
        env["JAVA_TOOL_OPTIONS"] = _JAVA_OPTIONS
    return env


def _settings(footprint: Footprint, layers: Layers) -> Iterator[tuple[str, str]]:
    """Yield the texts in the user's settings files, each under its key, such as `env.NAME`.

    An agent can write any address into its home in the sandbox, or into the repository.
    """
    trusted = replace(layers, repository=Layer(Path(os.devnull)))
    for name, files in home.sources(footprint, trusted).items():
        is_at_top = name.rpartition("/")[0] == footprint.config
        if not is_at_top or not name.endswith(settings_files.SUFFIXES):
            continue
        merged: settings_files.Settings = {}
        for file in files:
            with suppress(ValueError):  # The launch says what is wrong with the file.
                merged = settings_files.merge(merged, settings_files.parse(name, file.read_bytes()))
        yield from _texts_in(merged, "")


def _texts_in(settings: Mapping[str, object], path: str) -> Iterator[tuple[str, str]]:
    for key, value in settings.items():
        if isinstance(value, str):
            yield path + key, value
        elif isinstance(value, dict):
            yield from _texts_in(value, f"{path}{key}.")

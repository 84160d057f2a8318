"""Gives an agent the MCP servers in porch's configuration.

A CLI either takes them for one launch (`TakesServers`) or reads them from a file among its
settings (`KeepsServers`).
"""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from porch.config.model import McpServer
from porch.errors import PorchError
from porch.files import write_atomic
from porch.harness.base import Agent, KeepsServers, Launch, TakesServers

Servers = Mapping[str, McpServer]


def as_json(servers: Servers) -> dict[str, Any]:
    """The servers in the form of `.mcp.json`."""
    entries: dict[str, Any] = {}
    for name, server in servers.items():
        if server.url:
            entries[name] = {"type": "http", "url": server.url, "headers": server.headers}
        else:
            entries[name] = {"command": server.command, "args": server.args, "env": server.env}
    return {"mcpServers": entries}


def add_to_launch(agent: Agent, launch: Launch, folder: Path) -> Launch:
    """The launch with the agent's servers, if its CLI takes them that way."""
    if agent.servers and isinstance(agent.harness, TakesServers):
        return agent.harness.with_servers(launch, agent.servers, folder)
    return launch


def update_users_file(agent: Agent) -> None:
    """Bring the servers in the user's own settings up to date, if the CLI reads them there."""
    footprint = agent.harness.capabilities.footprint
    if not footprint or not isinstance(agent.harness, KeepsServers):
        return
    # The file may be a link into the user's dotfiles, and must stay one.
    path = (footprint.users_config() / agent.harness.servers_file).resolve()
    old = b""
    if path.is_file():
        old = path.read_bytes()

    new = updated_content(agent, old, path)
    if new == old:
        return
    if not new:
        path.unlink(missing_ok=True)
        # The folder goes too, unless something else is in it.
        with suppress(OSError):
            path.parent.rmdir()
    elif old:
        write_atomic(path, new, mode=path.stat().st_mode)
    else:
        # A server's headers and variables may hold tokens.
        write_atomic(path, new, mode=0o600)


def updated_content(agent: Agent, content: bytes, source: Path) -> bytes:
    """The content of the CLI's servers file, with the agent's servers in it. Empty means no file.

    `source` names the file in an error.
    """
    assert isinstance(agent.harness, KeepsServers)
    # Bytes that are not UTF-8 are the user's, and go back as they came.
    old_text = content.decode(errors="surrogateescape")
    try:
        new_text = agent.harness.servers_text(old_text, agent.servers)
    except (ValueError, TypeError) as error:
        raise PorchError(
            f"porch cannot add its MCP servers to {source}: {error}.",
            "Correct it. Your own servers must be `[mcp_servers.NAME]` tables.",
        ) from None
    return new_text.encode(errors="surrogateescape")

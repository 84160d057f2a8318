"""The MCP servers in porch's configuration, in the forms that agent CLIs read."""

import json
import re
import tomllib
from collections.abc import Mapping
from typing import Any

from porch.config.model import McpServer

Servers = Mapping[str, McpServer]

_BEGIN = "# BEGIN porch: MCP servers from .codev/config.json, rewritten at each run"
_END = "# END porch"
_OURS = " # porch"
_BLOCK = re.compile(rf"\n?^{re.escape(_BEGIN)}\n(.*?)^{_END}$\n?", re.DOTALL | re.MULTILINE)


def as_json(servers: Servers) -> dict[str, Any]:
    """The `mcpServers` object, as in `.mcp.json`."""
    return {
        "mcpServers": {
            name: {"type": "http", "url": it.url, "headers": it.headers}
            if it.url
            else {"command": it.command, "args": it.args, "env": it.env}
            for name, it in servers.items()
        }
    }


def in_toml(text: str, servers: Servers, headers_key: str) -> str:
    """`text` with porch's block of `[mcp_servers.NAME]` tables made current. ValueError if it cannot hold one."""
    text = without_block(text)
    if not servers:
        return text
    theirs = tomllib.loads(text).get("mcp_servers", {})
    lines = []
    for name, it in servers.items():
        if name not in theirs:
            keys = {
                "url": it.url,
                headers_key: it.headers,
                "command": it.command,
                "args": it.args,
                "env": it.env,
            }
            lines.append(f"[mcp_servers.{name}]{_OURS}")
            lines += [f"{key} = {toml_value(value)}" for key, value in keys.items() if value]
    if lines:
        text += ("\n" if text else "") + "\n".join([_BEGIN, *lines, _END, ""])
        tomllib.loads(text)
    return text


def without_block(text: str) -> str:
    """A CLI that saves a setting appends its table before the file's last comment, so inside the block."""

    def foreign(block: re.Match[str]) -> str:
        ours = tuple(re.findall(rf"(?m)^(\[mcp_servers\.[\w-]+)\]{_OURS}$", block[1]))
        headers = tuple(name + end for name in ours for end in "].")
        kept = "".join(
            table for table in re.split(r"(?m)^(?=\[)", block[1]) if not table.startswith(headers)
        )
        joins_lines = block.start() and text[block.start() - 1] != "\n" and block.end() < len(text)
        return f"\n{kept}" if kept.strip() or joins_lines else ""

    return _BLOCK.sub(foreign, text)


def toml_value(value: object) -> str:
    """JSON's strings and their arrays are TOML's, but for surrogate pairs and a bare DEL."""
    if isinstance(value, dict):
        return (
            "{"
            + ", ".join(f"{toml_value(key)} = {toml_value(it)}" for key, it in value.items())
            + "}"
        )
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")

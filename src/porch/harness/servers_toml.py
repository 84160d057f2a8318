"""Keeps porch's MCP servers in a marked block of a CLI's `config.toml`.

The file is the user's, so it is edited as text: all that is outside the block stays byte for byte.
"""

import json
import re

from porch import lazy
from porch.config.model import McpServer
from porch.harness.servers import Servers

_BEGIN = "# BEGIN porch: MCP servers from .codev/config.json, rewritten at each run"
_END = "# END porch"
_OUR_TABLE = " # porch"
"""Ends the header of each table that porch writes."""


def with_block(text: str, servers: Servers, headers_key: str) -> str:
    """`text` with porch's block of `[mcp_servers.NAME]` tables made current.

    `headers_key` is the CLI's name for HTTP headers. Raises ValueError if the block does not fit.
    """
    text = without_block(text)
    if not servers:
        return text

    users_servers = lazy.tomllib.loads(text).get("mcp_servers", {})
    lines = []
    for name, server in servers.items():
        # TOML allows a table only once, and the user's own wins.
        if name not in users_servers:
            lines += _table(name, server, headers_key)
    if not lines:
        return text

    if text:
        text += "\n"
    text += "\n".join([_BEGIN, *lines, _END]) + "\n"
    # This fails if the user wrote `mcp_servers` as an inline table, which cannot be extended.
    lazy.tomllib.loads(text)
    return text


def without_block(text: str) -> str:
    """`text` without porch's block. Tables that the CLI has put into the block stay."""

    def replacement(block: re.Match[str]) -> str:
        kept = _tables_of_others(block[1])
        if kept.strip() or _is_between_two_lines(block):
            return f"\n{kept}"
        return ""

    pattern = rf"\n?^{re.escape(_BEGIN)}\n(.*?)^{_END}$\n?"
    return re.sub(pattern, replacement, text, flags=re.DOTALL | re.MULTILINE)


def toml_value(value: object) -> str:
    """A string, a list of strings or a dictionary of strings, as TOML on one line."""
    if isinstance(value, dict):
        pairs = [f"{toml_value(key)} = {toml_value(entry)}" for key, entry in value.items()]
        return "{" + ", ".join(pairs) + "}"
    # JSON's strings and arrays are TOML's, but for escaped surrogate pairs and a bare DEL.
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")


def _table(name: str, server: McpServer, headers_key: str) -> list[str]:
    values = {
        "url": server.url,
        headers_key: server.headers,
        "command": server.command,
        "args": server.args,
        "env": server.env,
    }
    lines = [f"[mcp_servers.{name}]{_OUR_TABLE}"]
    for key, value in values.items():
        if value:
            lines.append(f"{key} = {toml_value(value)}")
    return lines


def _tables_of_others(block: str) -> str:
    """The tables in the block that are neither porch's servers nor their sub-tables."""
    # A CLI that saves a setting adds its table before the file's last comment, so in the block.
    our_headers = []
    for name in re.findall(rf"(?m)^\[(mcp_servers\.[\w-]+)\]{_OUR_TABLE}$", block):
        our_headers += [f"[{name}]", f"[{name}."]

    kept = ""
    for table in re.split(r"(?m)^(?=\[)", block):
        if not table.startswith(tuple(our_headers)):
            kept += table
    return kept


def _is_between_two_lines(block: re.Match[str]) -> bool:
    """Whether removing the block, with its line ends, would join two of the user's lines."""
    before = block.string[: block.start()]
    after = block.string[block.end() :]
    if not before or not after:
        return False
    return not before.endswith("\n")

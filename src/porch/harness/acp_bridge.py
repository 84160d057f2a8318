"""Runs one turn of an ACP agent.

It takes the prompt on stdin, and prints the JSON lines that `acp_agent` reads.
"""

import argparse
import asyncio
import json
import os
import sys
from pathlib import Path
from typing import Any, cast

import acp
from acp import schema
from acp.connection import StreamEvent

from porch.harness.environment import SERVERS_VARIABLE
from porch.harness.transcript import MAX_LINE

_READING_TOOL_KINDS = ("read", "search", "think")
_AUTHENTICATION_REQUIRED = -32000
"""The JSON-RPC error code that ACP gives to a missing login."""


def _emit(**event: object) -> None:
    # porch follows the output as it grows, and ends an agent that seems idle.
    print(json.dumps(event), flush=True)


class _Client:
    """Offers no files and no terminal, so the agent uses its own tools."""

    def __init__(self, read_only: bool) -> None:
        self._read_only = read_only
        self._tool_kinds: dict[str, str | None] = {}
        self.turn_has_begun = False
        """False while a loaded session replays its history."""

    async def request_permission(
        self, tool_call: schema.ToolCallUpdate, options: list[schema.PermissionOption], **_: Any
    ) -> schema.RequestPermissionResponse:
        self._note_tool_call(tool_call)
        # Only ever once: an agent may save an "always" in the user's settings.
        wanted = "allow_once"
        if self._read_only and self._tool_kinds[tool_call.tool_call_id] not in _READING_TOOL_KINDS:
            wanted = "reject_once"
        for option in options:
            if option.kind == wanted:
                chosen = schema.AllowedOutcome(outcome="selected", option_id=option.option_id)
                return schema.RequestPermissionResponse(outcome=chosen)
        return schema.RequestPermissionResponse(outcome=schema.DeniedOutcome(outcome="cancelled"))

    async def session_update(self, update: object, **_: Any) -> None:
        if not self.turn_has_begun:
            return
        match update:
            case schema.AgentMessageChunk(content=schema.TextContentBlock(text=text)):
                _emit(text=text)
            case schema.ToolCallStart():
                self._note_tool_call(update)
            case schema.UsageUpdate(cost=schema.Cost(currency="USD", amount=amount)) if amount:
                _emit(usd=amount)
            case _:
                _emit()  # Any output shows that the agent is not idle.

    def _note_tool_call(self, call: schema.ToolCallStart | schema.ToolCallUpdate) -> None:
        # A call may be announced, or ask for permission, or both. It is reported once.
        if call.tool_call_id not in self._tool_kinds:
            _emit(tool=call.title or call.kind or "tool")
            self._tool_kinds[call.tool_call_id] = None
        # An update leaves out what has not changed.
        if call.kind:
            self._tool_kinds[call.tool_call_id] = call.kind


def _report_tokens(event: StreamEvent) -> None:
    # Agents put a turn's usage in their answer, but the library's model of that leaves it out.
    match event.message:
        case {"result": {"stopReason": _, "usage": {"totalTokens": int(tokens)}}}:
            _emit(tokens=tokens)


def _servers() -> list[Any]:
    """The MCP servers that porch has listed for this launch, in ACP's form."""
    file = os.environ.get(SERVERS_VARIABLE)
    if not file:
        return []
    entries = json.loads(Path(file).read_bytes())["mcpServers"]
    return [_server(name, entry) for name, entry in entries.items()]


def _server(name: str, entry: dict[str, Any]) -> schema.HttpMcpServer | schema.McpServerStdio:
    if "url" in entry:
        headers = [
            schema.HttpHeader(name=key, value=value) for key, value in entry["headers"].items()
        ]
        return schema.HttpMcpServer(type="http", name=name, url=entry["url"], headers=headers)
    env = [schema.EnvVariable(name=key, value=value) for key, value in entry["env"].items()]
    return schema.McpServerStdio(name=name, command=entry["command"], args=entry["args"], env=env)


def _model_option_id(session: schema.NewSessionResponse | schema.LoadSessionResponse) -> str | None:
    """The id of the setting by which this agent's model is chosen, if it has one."""
    if not session.config_options:
        return None
    for option in session.config_options:
        if option.category == "model":
            return option.id
    return None


async def _run_turn(options: argparse.Namespace, prompt: str) -> None:
    client = _Client(options.read_only)
    cwd = str(Path.cwd())
    # The agent keeps the bridge's stderr, where porch looks for the cause of a crash.
    transport = {"stderr": None, "limit": MAX_LINE}
    async with acp.spawn_agent_process(
        cast(acp.Client, client),
        *options.command,
        env=os.environ,
        transport_kwargs=transport,
        observers=[_report_tokens],
    ) as (agent, _):
        await agent.initialize(protocol_version=acp.PROTOCOL_VERSION)

        session: schema.NewSessionResponse | schema.LoadSessionResponse
        if options.resume:
            session_id = options.resume
            try:
                session = await agent.load_session(
                    cwd=cwd, session_id=session_id, mcp_servers=_servers()
                )
            except acp.RequestError as error:
                # A fresh conversation mends anything but a missing login.
                if error.code == _AUTHENTICATION_REQUIRED:
                    raise
                _emit(fault="stale", message=f"the agent cannot load its session: {error}")
                return
        else:
            session = await agent.new_session(cwd=cwd, mcp_servers=_servers())
            session_id = session.session_id
        _emit(session=session_id)

        if options.model:
            option_id = _model_option_id(session)
            if option_id is None:
                message = "the agent offers no choice of model; name it in the command"
                _emit(fault="crash", message=message)
                return
            await agent.set_config_option(
                config_id=option_id, session_id=session_id, value=options.model
            )

        client.turn_has_begun = True
        text = schema.TextContentBlock(type="text", text=prompt)
        answer = await agent.prompt(session_id=session_id, prompt=[text])
        if answer.stop_reason != "end_turn":
            _emit(fault="crash", message=f"the agent stopped early: {answer.stop_reason}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--read-only", action="store_true")
    parser.add_argument("--resume")
    parser.add_argument("--model")
    parser.add_argument("command", nargs="+")
    options = parser.parse_args()
    prompt = sys.stdin.buffer.read().decode()
    try:
        asyncio.run(_run_turn(options, prompt))
    except acp.RequestError as error:
        message = str(error)
        # The message is often only "Internal error", and the data has the cause.
        if error.data:
            message += f" {json.dumps(error.data)}"
        if error.code == _AUTHENTICATION_REQUIRED:
            _emit(fault="login", message=message)
        else:
            _emit(error=message, code=error.code)
    except (FileNotFoundError, PermissionError) as error:
        _emit(fault="missing", message=f"{options.command[0]} cannot be run: {error.strerror}")
    except ConnectionError:
        sys.exit(f"{options.command[0]} ended before the turn did. Does it speak ACP?")


if __name__ == "__main__":
    main()

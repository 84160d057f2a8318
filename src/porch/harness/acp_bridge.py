"""One turn of an ACP agent: the prompt on stdin, and on stdout the JSON lines that `acp_agent` reads."""

import argparse
import asyncio
import json
import os
import sys
from pathlib import Path
from typing import Any, cast

import acp
from acp import schema

from porch.harness.custom import SERVERS_VARIABLE
from porch.harness.transcript import MAX_LINE

_READING = ("read", "search", "think")
_AUTHENTICATION_REQUIRED = -32000


def _emit(**event: object) -> None:
    print(json.dumps(event), flush=True)


class _Client:
    """Offers no files and no terminal, so the agent uses its own tools."""

    def __init__(self, read_only: bool) -> None:
        self._read_only = read_only
        self._kinds: dict[str, str | None] = {}
        self.live = False
        """False while a loaded session replays its history."""

    async def request_permission(
        self, tool_call: schema.ToolCallUpdate, options: list[schema.PermissionOption], **_: Any
    ) -> schema.RequestPermissionResponse:
        self._note(tool_call)
        allowed = not self._read_only or self._kinds[tool_call.tool_call_id] in _READING
        # Only ever once: an agent may save an "always" in the user's settings.
        wanted = "allow_once" if allowed else "reject_once"
        for option in options:
            if option.kind == wanted:
                chosen = schema.AllowedOutcome(outcome="selected", option_id=option.option_id)
                return schema.RequestPermissionResponse(outcome=chosen)
        return schema.RequestPermissionResponse(outcome=schema.DeniedOutcome(outcome="cancelled"))

    async def session_update(self, update: object, **_: Any) -> None:
        if not self.live:
            return
        match update:
            case schema.AgentMessageChunk(content=schema.TextContentBlock(text=text)):
                _emit(text=text)
            case schema.ToolCallStart():
                self._note(update)
            case schema.UsageUpdate(cost=schema.Cost(currency="USD", amount=amount)) if amount:
                _emit(usd=amount)
            case _:
                _emit()  # Any output shows that the agent is not idle.

    def _note(self, call: schema.ToolCallStart | schema.ToolCallUpdate) -> None:
        if call.tool_call_id not in self._kinds:
            _emit(tool=call.title or call.kind or "tool")
        self._kinds[call.tool_call_id] = call.kind or self._kinds.get(call.tool_call_id)


def _servers() -> list[Any]:
    file = os.environ.get(SERVERS_VARIABLE)
    return [
        schema.HttpMcpServer(
            type="http",
            name=name,
            url=it["url"],
            headers=[
                schema.HttpHeader(name=key, value=value) for key, value in it["headers"].items()
            ],
        )
        if "url" in it
        else schema.McpServerStdio(
            name=name,
            command=it["command"],
            args=it["args"],
            env=[schema.EnvVariable(name=key, value=value) for key, value in it["env"].items()],
        )
        for name, it in (json.loads(Path(file).read_bytes())["mcpServers"] if file else {}).items()
    ]


async def _turn(options: argparse.Namespace, prompt: str) -> None:
    client, cwd = _Client(options.read_only), str(Path.cwd())
    transport = {"stderr": None, "limit": MAX_LINE}
    async with acp.spawn_agent_process(
        cast(acp.Client, client), *options.command, env=os.environ, transport_kwargs=transport
    ) as (agent, _):
        await agent.initialize(protocol_version=acp.PROTOCOL_VERSION)
        opened: schema.NewSessionResponse | schema.LoadSessionResponse
        if session := options.resume:
            try:
                opened = await agent.load_session(
                    cwd=cwd, session_id=session, mcp_servers=_servers()
                )
            except acp.RequestError as error:
                if error.code == _AUTHENTICATION_REQUIRED:
                    raise
                return _emit(fault="stale", message=f"the agent cannot load its session: {error}")
        else:
            opened = await agent.new_session(cwd=cwd, mcp_servers=_servers())
            session = opened.session_id
        _emit(session=session)
        if options.model:
            choice = next(
                (item for item in opened.config_options or () if item.category == "model"), None
            )
            if not choice:
                return _emit(
                    fault="crash",
                    message="the agent offers no choice of model; name it in the command",
                )
            await agent.set_config_option(
                config_id=choice.id, session_id=session, value=options.model
            )
        client.live = True
        answer = await agent.prompt(
            session_id=session, prompt=[schema.TextContentBlock(type="text", text=prompt)]
        )
        if answer.usage:
            _emit(tokens=answer.usage.total_tokens)
        if answer.stop_reason != "end_turn":
            _emit(fault="crash", message=f"the agent stopped early: {answer.stop_reason}")
        return None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--read-only", action="store_true")
    parser.add_argument("--resume")
    parser.add_argument("--model")
    parser.add_argument("command", nargs="+")
    options = parser.parse_args()
    try:
        asyncio.run(_turn(options, sys.stdin.buffer.read().decode()))
    except acp.RequestError as error:
        message = f"{error} {json.dumps(error.data)}" if error.data else str(error)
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

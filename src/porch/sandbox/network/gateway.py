"""A program that is one sandboxed command's only way out: its proxy, and its forwarded ports.

It is a process of its own, so that whatever the command sends or floods cannot harm porch. Its
standard input is a Unix socket, on which the `Plan` arrives. The HTTP proxy's protocol is pproxy's.
"""

import asyncio
import json
import socket
import time
import urllib.request
from collections.abc import Awaitable, Callable
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from urllib.parse import unquote, urlsplit

from pproxy.proto import HTTP

from porch import lazy
from porch.config.hosts import LOCALHOST, HostRule, is_local, normal_host
from porch.sandbox.network import refusals
from porch.sandbox.network.namespace import new_socket
from porch.sandbox.network.plan import MAX_PLAN_BYTES, Forward, Plan

Streams = tuple[asyncio.StreamReader, asyncio.StreamWriter]

_MAX_LOGGED = 200
_CONNECT_SECONDS = 60
_REFUSED = "403 Refused by porch's sandbox.allowHosts"
_UNREACHABLE = "502 The host cannot be reached"


class _OneRequest(HTTP):  # type: ignore[misc]
    """Has the server close after a plain request, since the next may be for another host."""

    async def http_accept(self, *request: str, **options: object) -> object:
        user, method, path, authority, version, headers, *rest = request
        kept = [line for line in headers.split("\r\n") if line[:11].lower() != "connection:"]
        headers = "\r\n".join(filter(None, [*kept, "Connection: close"]))
        changed = (user, method, path, authority, version, headers, *rest)
        return await super().http_accept(*changed, **options)


_PROTOCOL = _OneRequest(None)


class _Refused(Exception):
    pass


class Gateway:
    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._channels = {number: socket.socket(fileno=number) for number in plan.channels}
        self._logged: set[tuple[HostRule, bool]] = set()
        self._servers: list[asyncio.Server] = []
        # The event loop holds a task only weakly.
        self._tasks: set[object] = set()

    async def start(self) -> None:
        await self._listen(self._plan.proxy, self._serve_proxy)
        for forward in self._plan.forwards:
            await self._listen(forward.listener, partial(self._serve_port, forward))

    async def _listen(self, listener: int, serve: Callable[[Streams], Awaitable[None]]) -> None:
        async def handle(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
            self._tasks.add(asyncio.current_task())
            # Whatever goes wrong with one connection only closes it.
            with suppress(Exception), closing(writer):
                await serve((reader, writer))
            self._tasks.discard(asyncio.current_task())

        listening = socket.socket(fileno=listener)
        self._servers.append(await asyncio.start_server(handle, sock=listening, backlog=1024))

    async def _serve_port(self, forward: Forward, client: Streams) -> None:
        if forward.channel is None:
            server = await asyncio.open_connection(_address_of(forward.host), forward.port)
        else:
            server = await self._connect_in(forward.channel, forward.port)
        await _join(client, server)

    async def _serve_proxy(self, client: Streams) -> None:
        reader, writer = client
        _, host, port, begin = await _PROTOCOL.accept(
            reader, None, writer=writer, authtable=None, users=None
        )
        if port is None:
            return  # A tunnel has no usual port.
        target = HostRule(normal_host(host), port)
        try:
            server = await asyncio.wait_for(self._connect(target.host, port), _CONNECT_SECONDS)
        except _Refused:
            self._log(target)
            await _answer(client, _REFUSED, f"porch's sandbox does not let {target} through.")
        except OSError:
            await _answer(client, _UNREACHABLE, f"{target} cannot be reached.")
        else:
            await begin(server[1])
            await _join(client, server)

    async def _connect(self, host: str, port: int) -> Streams:
        # Some programs ask the proxy even for the sandbox's own servers.
        if host == LOCALHOST:
            with suppress(ConnectionRefusedError):
                return await self._connect_in(self._plan.inside, port)

        access = self._plan.access
        if not access.allows(HostRule(host, port)):
            raise _Refused
        upstream = _upstream_proxy(host, port)
        if upstream:
            return await _connect_through(upstream, host, port)
        if all(rule.is_wildcard for rule in access.allowed if rule.matches(host, port)):
            return await _connect_unless_local(host, port)
        return await asyncio.open_connection(_address_of(host), port)

    async def _connect_in(self, channel: int, port: int) -> Streams:
        """Connect to a port on the loopback of another namespace."""
        connection = new_socket(self._channels[channel])
        connection.setblocking(False)
        try:
            await asyncio.get_running_loop().sock_connect(connection, ("127.0.0.1", port))
        except BaseException:
            connection.close()
            raise
        return await asyncio.open_connection(sock=connection)

    def _log(self, target: HostRule) -> None:
        assert target.port is not None
        expected = [*self._plan.access.denied, *self._plan.access.expected]
        is_expected = any(rule.matches(target.host, target.port) for rule in expected)
        # Each kind has its own limit, so that a flood of expected hosts hides no other.
        of_this_kind = [logged for logged, kind in self._logged if kind == is_expected]
        if target not in of_this_kind and len(of_this_kind) < _MAX_LOGGED:
            self._logged.add((target, is_expected))
            log = Path(self._plan.log)
            refusals.append(log, self._plan.who, str(target), is_expected=is_expected)


def _address_of(host: str) -> str | None:
    """With None, the system tries each of its loopback addresses."""
    if host == LOCALHOST:
        return None
    return host


async def _connect_unless_local(host: str, port: int) -> Streams:
    """Whoever owns a name chooses its address, and must not choose one of this machine's."""
    found = await asyncio.get_running_loop().getaddrinfo(host, port, type=socket.SOCK_STREAM)
    addresses = [str(address[0]) for *_, address in found]
    if any(is_local(address) for address in addresses):
        raise _Refused
    for address in addresses[:-1]:
        with suppress(OSError):
            return await asyncio.open_connection(address, port)
    return await asyncio.open_connection(addresses[-1], port)


def _upstream_proxy(host: str, port: int) -> str | None:
    """Return the URL of the proxy that this machine's own variables name for a host."""
    if is_local(host) or urllib.request.proxy_bypass(f"{host}:{port}"):
        return None
    scheme = "http" if port == 80 else "https"
    return urllib.request.getproxies().get(scheme)


async def _connect_through(proxy_url: str, host: str, port: int) -> Streams:
    if "://" not in proxy_url:
        proxy_url = f"http://{proxy_url}"
    proxy = urlsplit(proxy_url)
    is_secure = proxy.scheme == "https"
    proxy_port = proxy.port or (443 if is_secure else 80)
    login = b""
    if proxy.username:
        login = f"{unquote(proxy.username)}:{unquote(proxy.password or '')}".encode()
    reader, writer = await asyncio.open_connection(proxy.hostname, proxy_port, ssl=is_secure)
    await _PROTOCOL.connect(reader, writer, login, str(HostRule(host)), port)
    return reader, writer


async def _join(client: Streams, server: Streams) -> None:
    """Pass bytes both ways, until both sides have ended."""

    async def pass_on(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        while data := await reader.read(2**16):
            writer.write(data)
            await writer.drain()
        # A client may close its half, and still wait for the answer.
        if writer.can_write_eof():
            writer.write_eof()
        else:
            writer.close()

    with closing(server[1]):
        async with asyncio.TaskGroup() as both_ways:
            both_ways.create_task(pass_on(client[0], server[1]))
            both_ways.create_task(pass_on(server[0], client[1]))


async def _answer(client: Streams, status: str, text: str) -> None:
    reader, writer = client
    headers = f"Content-Length: {len(text) + 1}\r\nConnection: close"
    writer.write(f"HTTP/1.1 {status}\r\n{headers}\r\n\r\n{text}\n".encode())
    writer.write_eof()
    # To close with a request's body unread would reset the connection, and lose the answer.
    while await reader.read(2**16):
        pass


async def _serve_until_closed(channel: socket.socket) -> None:
    gateway = Gateway(Plan.from_json(json.loads(channel.recv(MAX_PLAN_BYTES))))
    await gateway.start()
    channel.setblocking(False)
    await asyncio.get_running_loop().sock_recv(channel, 1)


def main() -> None:
    """porch kills this program when the command ends, so it returns only if porch has died."""
    asyncio.run(_serve_until_closed(socket.socket(fileno=0)))
    # A sidecar would run on, with its credential. The dying porch may still hold its locks.
    time.sleep(0.2)
    lazy.load("porch.sandbox.running:sweep")()


if __name__ == "__main__":
    main()

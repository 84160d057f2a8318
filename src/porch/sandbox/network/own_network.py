"""Sets up one command's network: a namespace, its sidecars, and the gateway that joins them."""

import json
import socket
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from porch import process
from porch.config.hosts import LOCALHOST, HostRule
from porch.config.sandbox import PROXY_PORT, SandboxSetting
from porch.errors import PorchError
from porch.sandbox.base import Provider, SandboxRequest, SandboxSpec
from porch.sandbox.network.access import proxy_variables
from porch.sandbox.network.namespace import Namespace, new_socket, open_namespace
from porch.sandbox.network.plan import Access, Forward, Plan
from porch.sandbox.sidecars import SidecarContainer

# -P keeps the checkout's files off Python's path.
_GATEWAY = (sys.executable, "-P", "-m", "porch.sandbox.network.gateway")


class OwnNetwork(NamedTuple):
    pid: int
    """Of a process that is in it."""
    variables: dict[str, str]
    """These lead a program to the proxy."""

    def joined_by(self, spec: SandboxSpec) -> SandboxSpec:
        env = {**spec.env, **self.variables}
        secrets = {name: value for name, value in spec.secrets.items() if name not in env}
        return replace(spec, network_of=str(self.pid), env=env, secrets=secrets)


@contextmanager
def own_network(
    setting: SandboxSetting, provider: Provider, request: SandboxRequest, access: Access, log: Path
) -> Iterator[OwnNetwork]:
    """Start the request's sidecars and its gateway. What that refuses goes into `log`."""
    with ExitStack() as stack:
        sidecars = {}
        for name in request.sidecars:
            started = SidecarContainer(setting, name).started()
            sidecars[setting.sidecars[name].port] = stack.enter_context(started)
        inside = stack.enter_context(open_namespace(provider.namespace_command()))

        # The listeners are then the gateway's alone. If it dies, connections fail and do not hang.
        with ExitStack() as listeners:

            def listen(address: HostRule) -> int:
                return listeners.enter_context(_listener(inside, address)).fileno()

            proxy = listen(HostRule(LOCALHOST, PROXY_PORT))
            forwards = []
            for port, sidecar in sidecars.items():
                listener = listen(HostRule(LOCALHOST, port))
                forwards.append(Forward(listener, LOCALHOST, port, sidecar.channel.fileno()))
            for rule in access.local_ports:
                assert rule.port
                forwards.append(Forward(listen(rule), rule.host, rule.port, None))
            plan = Plan(proxy, inside.channel.fileno(), forwards, access, str(log), request.who)
            stack.enter_context(_gateway(plan))
        yield OwnNetwork(inside.pid, proxy_variables(setting, access))


def _listener(inside: Namespace, address: HostRule) -> socket.socket:
    host = "127.0.0.1" if address.host == LOCALHOST else address.host
    listener = new_socket(inside.channel)
    try:
        listener.bind((host, address.port))
    except OSError as error:
        listener.close()
        raise PorchError(
            f"The sandbox cannot have {address}: {error.strerror}.",
            "A sidecar, the model and each entry of sandbox.allowHosts need ports of their own.",
        ) from None
    listener.listen(socket.SOMAXCONN)
    return listener


@contextmanager
def _gateway(plan: Plan) -> Iterator[None]:
    """The command need not wait for it to start, since its listeners queue what comes."""
    with process.helper(_GATEWAY, descriptors=plan.descriptors) as gateway:
        gateway.channel.send(json.dumps(plan).encode())
        try:
            yield
            has_died = gateway.child.poll() is not None
        finally:
            # To find its input closed would tell it that porch has died.
            gateway.child.kill()
        # The command has had no network, and must not be blamed for what came of that.
        if has_died:
            problem = gateway.errors() or "it was killed"
            raise PorchError(f"The sandbox's proxy ended too early: {problem}", "Try again.")

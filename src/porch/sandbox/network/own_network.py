"""Sets up one command's network: a namespace, its sidecars, and the gateway that joins them."""

import json
import socket
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from porch import process
from porch.config.hosts import LOCALHOST, HostRule
from porch.config.sandbox import PROXY_PORT
from porch.errors import PorchError
from porch.sandbox.network.access import Access
from porch.sandbox.network.namespace import Namespace, new_socket, open_namespace
from porch.sandbox.network.plan import Forward, Plan

# -P keeps the checkout's files off Python's path.
_GATEWAY = (sys.executable, "-P", "-m", "porch.sandbox.network.gateway")


@contextmanager
def own_network(
    prefix: Sequence[str], access: Access, sidecars: Mapping[int, Namespace], log: Path, who: str
) -> Iterator[int]:
    """Yield the id of a process whose network the command is to join.

    The command `prefix` makes the namespace. `sidecars` are by their ports. What is refused goes
    into `log`, as asked for by `who`.
    """
    with open_namespace(prefix) as inside, ExitStack() as stack:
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
            plan = Plan(proxy, inside.channel.fileno(), forwards, *access, str(log), who)
            stack.enter_context(_gateway(plan))
        yield inside.pid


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

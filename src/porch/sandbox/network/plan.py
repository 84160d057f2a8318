"""What porch tells a gateway. Sockets are given as the numbers of descriptors that it inherits."""

from typing import Any, NamedTuple

from porch.config.hosts import HostRule

MAX_PLAN_BYTES = 2**18


class Forward(NamedTuple):
    """A port on the sandbox's loopback that leads to the same port elsewhere."""

    listener: int
    host: str
    port: int
    channel: int | None
    """To a sidecar's namespace. None stands for this machine's."""


class Plan(NamedTuple):
    proxy: int
    """The proxy's listener."""
    inside: int
    """The channel to the sandbox's namespace."""
    forwards: list[Forward]
    allowed: list[HostRule]
    denied: list[HostRule]
    expected: list[HostRule]
    """Hosts that the agent's CLI tries by itself. They are refused too, unless allowed."""
    log: str
    who: str

    @classmethod
    def from_json(cls, values: list[Any]) -> "Plan":
        plan = cls(*values)
        return plan._replace(
            forwards=[Forward(*forward) for forward in plan.forwards],
            allowed=[HostRule(*rule) for rule in plan.allowed],
            denied=[HostRule(*rule) for rule in plan.denied],
            expected=[HostRule(*rule) for rule in plan.expected],
        )

    @property
    def channels(self) -> list[int]:
        to_sidecars = [forward.channel for forward in self.forwards if forward.channel is not None]
        return [self.inside, *to_sidecars]

    @property
    def descriptors(self) -> list[int]:
        return [self.proxy, *self.channels, *(forward.listener for forward in self.forwards)]

"""What porch tells a gateway. Sockets are given as the numbers of descriptors that it inherits."""

from typing import Any, NamedTuple

from porch.config.hosts import LOCALHOST, HostRule, is_local

MAX_PLAN_BYTES = 2**18


class Access(NamedTuple):
    allowed: list[HostRule]
    denied: list[HostRule]
    expected: list[HostRule]
    """Hosts that the agent's CLI tries by itself, and does not need."""

    @property
    def local_ports(self) -> list[HostRule]:
        """The allowed ports of this machine's loopback. They appear on the sandbox's own."""
        found = []
        for rule in dict.fromkeys(self.allowed):
            is_loopback = rule.host == LOCALHOST or rule.host.startswith("127.")
            if is_loopback and is_local(rule.host) and rule.port and self.allows(rule):
                found.append(rule)
        return found

    def allows(self, target: HostRule) -> bool:
        port = 443 if target.port is None else target.port
        if any(rule.matches(target.host, port) for rule in self.denied):
            return False
        return any(rule.matches(target.host, port) for rule in self.allowed)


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
    access: Access
    log: str
    who: str

    @classmethod
    def from_json(cls, values: list[Any]) -> "Plan":
        plan = cls(*values)
        forwards = [Forward(*forward) for forward in plan.forwards]
        rule_lists = [[HostRule(*rule) for rule in rules] for rules in plan.access]
        return plan._replace(forwards=forwards, access=Access(*rule_lists))

    @property
    def channels(self) -> list[int]:
        to_sidecars = [forward.channel for forward in self.forwards if forward.channel is not None]
        return [self.inside, *to_sidecars]

    @property
    def descriptors(self) -> list[int]:
        return [self.proxy, *self.channels, *(forward.listener for forward in self.forwards)]

"""The log of the connections that the proxy has refused: one line for each host and command."""

from pathlib import Path
from typing import NamedTuple

from porch.config.hosts import entry_for
from porch.errors import first_few
from porch.status.times import timestamp

BUILDER = "the builder"
REVIEWER = "a reviewer"
REFUSED = "the sandbox refused"
"""Begins each sentence about a refusal, in the record and in a command's output."""
ON_THE_BASE = ", before any agent's change,"
"""Follows who has asked, if that was the repository's own code."""


class Refusal(NamedTuple):
    at: str
    who: str
    """Such as `the builder`."""
    target: str
    """HOST:PORT."""
    is_expected: bool
    """Whether `sandbox.denyHosts` lists it, or the agent's CLI calls it by itself."""


def remedy(targets: list[str]) -> str:
    entries = first_few([f'"{entry}"' for entry in dict.fromkeys(map(entry_for, targets))])
    return f"{REFUSED} {first_few(targets)}; to allow that, add {entries} to sandbox.allowHosts"


def append(log: Path, who: str, target: str, *, is_expected: bool) -> None:
    kind = "expected" if is_expected else "unlisted"
    log.parent.mkdir(parents=True, exist_ok=True)
    with log.open("a", encoding="utf-8") as file:
        file.write("\t".join([timestamp(), who, target, kind]) + "\n")


def read(log: Path) -> list[Refusal]:
    if not log.exists():
        return []
    found = []
    for line in log.read_text("utf-8").splitlines():
        fields = line.split("\t")
        # Another command's proxy may be in the middle of a line.
        if fields[-1] in ("expected", "unlisted") and len(fields) == 4:
            at, who, target, kind = fields
            found.append(Refusal(at, who, target, kind == "expected"))
    return found


def to_commands(log: Path) -> list[str]:
    """Return the HOST:PORT of each unlisted host that a check, a hook or a set-up has asked for."""
    found = []
    for refusal in read(log):
        if not refusal.is_expected and refusal.who not in (BUILDER, REVIEWER):
            found.append(refusal.target)
    return found

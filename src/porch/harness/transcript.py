"""Reads an agent's output, as it grows or afterwards, into one reply."""

import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel, ConfigDict

from porch.harness.base import (
    Action,
    Agent,
    Event,
    Fault,
    ReadsStderr,
    Retrying,
    Said,
    Spent,
    Started,
)

MAX_REPLY = 200_000
MAX_LINE = 16 * 1024 * 1024
MAX_RETRIES = 3
"""Failed model calls in a row that a CLI may sit through. Longer waits are the driver's."""


class Conversation(BaseModel):
    """An id is only ever resumed by the harness that made it, in the directory where it was made."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    id: str
    harness: str
    cwd: Path
    tokens: int = 0
    usd: float = 0
    """Counted so far. Some CLIs report the whole conversation's usage after each turn."""


@dataclass(frozen=True)
class Reply:
    text: str
    conversation: Conversation | None
    tokens: int | None
    usd: float | None
    fault: Fault | None


class Transcript:
    def __init__(
        self,
        agent: Agent,
        cwd: Path,
        folder: Path,
        resumed: Conversation | None,
        watch: "Callable[[Event, Transcript], None]" = lambda *_: None,
    ) -> None:
        self._agent, self._cwd, self._folder, self._watch = agent, cwd, folder, watch
        self._before = resumed or Conversation(id="", harness=agent.name, cwd=cwd)
        self._id = self._before.id
        self._offsets = {"stdout": 0, "stderr": 0}
        self._size = self._retries = 0
        self._text = ""
        self._acted = False
        self.tokens: int | None = None
        self.usd: float | None = None
        self._reported: Fault | None = None
        self._gave_up: Fault | None = None
        self.last_output = time.monotonic()

    @property
    def fault(self) -> Fault | None:
        """A reason to end the turn now."""
        return self._reported or self._gave_up

    def follow(self, *, to_end: bool = False) -> None:
        """Take in the lines written since the last call."""
        sizes = {
            name: path.stat().st_size
            for name in self._offsets
            if (path := self._folder / name).exists()
        }
        if (size := sum(sizes.values())) != self._size:
            self._size, self.last_output = size, time.monotonic()
        harness = self._agent.harness
        self._follow("stdout", sizes.get("stdout", 0), harness.read, to_end)
        if isinstance(harness, ReadsStderr):
            self._follow("stderr", sizes.get("stderr", 0), harness.read_stderr, to_end)

    def reply(self, ending: int | Fault) -> Reply:
        """The outcome, given the exit status or the reason why porch ended the agent."""
        self.follow(to_end=True)
        conversation = Conversation(
            id=self._id,
            harness=self._agent.name,
            cwd=self._cwd,
            tokens=self._before.tokens + (self.tokens or 0),
            usd=self._before.usd + (self.usd or 0),
        )
        # Retries do not spoil a turn that went on to end well, as one may while porch is dead.
        fault = self._reported if ending == 0 else self.fault
        fault = fault or (ending if isinstance(ending, Fault) else self._diagnose(ending))
        return Reply(
            self._text.strip(), conversation if self._id else None, self.tokens, self.usd, fault
        )

    def _follow(
        self, name: str, size: int, read: Callable[[str], Iterable[Event]], to_end: bool
    ) -> None:
        if self._offsets[name] >= size:
            return
        with (self._folder / name).open("rb") as file:
            file.seek(self._offsets[name])
            while self._offsets[name] < size and (line := file.readline(MAX_LINE)):
                if not (line.endswith(b"\n") or to_end or len(line) == MAX_LINE):
                    break
                self._offsets[name] += len(line)
                for event in read(line.decode(errors="replace").rstrip("\r\n")):
                    self._take(event)
                    self._watch(event, self)

    def _take(self, event: Event) -> None:
        if isinstance(event, Action | Said):
            self._retries = 0
            # Some CLIs name the conversation only at its end. One that has begun can be resumed sooner.
            if not self._id and (assigned := self._folder / "conversation").exists():
                self._id = assigned.read_text("utf-8")
        match event:
            case Started():
                self._id = event.conversation
            case Action():
                self._acted = True
            case Said():
                earlier = self._text if event.partial and not self._acted else ""
                self._text, self._acted = (earlier + event.text)[-MAX_REPLY:], False
            case Spent():
                tokens, usd = {
                    "step": (self.tokens or 0, self.usd or 0),
                    "turn": (0, 0),
                    "conversation": (-self._before.tokens, -self._before.usd),
                }[event.scope]
                if event.tokens is not None:
                    self.tokens = max(0, event.tokens + tokens)
                if event.usd is not None:
                    self.usd = max(0, event.usd + usd)
            case Fault():
                self._reported = self._reported or event
            case Retrying():
                self._retries += 1
                if self._retries >= MAX_RETRIES or event.fault.kind != "passing":
                    self._gave_up = self._gave_up or event.fault

    def _diagnose(self, status: int) -> Fault | None:
        if status == 0:
            return None
        with (self._folder / "stderr").open("rb") as file:
            file.seek(max(0, file.seek(0, 2) - 4000))
            stderr = file.read().decode(errors="replace").strip()
        if status in (126, 127):
            return Fault("missing", f"{self._agent.command[0]} cannot be run: {stderr}")
        said = (stderr or self._text.strip())[-1000:]
        crash = Fault(
            "crash", f"{self._agent.name} exited with status {status}" + (said and f": {said}")
        )
        return self._agent.harness.diagnose(status, stderr) or crash

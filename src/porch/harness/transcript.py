"""Reads an agent's output, as it grows or afterwards, into one reply."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel, ConfigDict

from porch.harness.base import Action, Agent, Event, Fault, Said, Spent, Started

MAX_REPLY = 200_000
MAX_LINE = 16 * 1024 * 1024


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
        self._offset = self._size = 0
        self._text = ""
        self._acted = False
        self.tokens: int | None = None
        self.usd: float | None = None
        self.fault: Fault | None = None
        self.last_output = time.monotonic()

    def follow(self, *, to_end: bool = False) -> None:
        """Take in the lines written since the last call."""
        stdout, stderr = self._folder / "stdout", self._folder / "stderr"
        size = sum(path.stat().st_size for path in (stdout, stderr) if path.exists())
        if size != self._size:
            self._size, self.last_output = size, time.monotonic()
        if not stdout.exists():
            return
        with stdout.open("rb") as file:
            file.seek(self._offset)
            while self._offset < size and (line := file.readline(MAX_LINE)):
                if not (line.endswith(b"\n") or to_end or len(line) == MAX_LINE):
                    break
                self._offset += len(line)
                for event in self._agent.harness.read(line.decode(errors="replace").rstrip("\r\n")):
                    self._take(event)
                    self._watch(event, self)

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
        fault = self.fault or (ending if isinstance(ending, Fault) else self._diagnose(ending))
        return Reply(self._text.strip(), conversation if self._id else None, self.tokens, self.usd, fault)

    def _take(self, event: Event) -> None:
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
                self.fault = self.fault or event

    def _diagnose(self, status: int) -> Fault | None:
        if status == 0:
            return None
        with (self._folder / "stderr").open("rb") as file:
            file.seek(max(0, file.seek(0, 2) - 4000))
            stderr = file.read().decode(errors="replace").strip()
        if status in (126, 127):
            return Fault("missing", f"{self._agent.command[0]} cannot be run: {stderr}")
        said = (stderr or self._text.strip())[-1000:]
        crash = Fault("crash", f"{self._agent.name} exited with status {status}" + (said and f": {said}"))
        return self._agent.harness.diagnose(status, stderr) or crash

"""Reads an agent's output, as it grows or afterwards, into one reply."""

import os
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel, ConfigDict

from porch import secret_scan
from porch.files import well_formed
from porch.harness import flags
from porch.harness.base import (
    Action,
    Agent,
    Answered,
    Background,
    Event,
    Fault,
    ReadsStderr,
    Retrying,
    Said,
    SavesUsage,
    Spent,
    Started,
    Using,
)
from porch.harness.custom import Custom
from porch.harness.tally import Tally

MAX_REPLY = 200_000
"""Characters kept of a reply. They are its last, since a verdict or a signal comes at the end."""
MAX_LINE = 16 * 1024 * 1024
"""Bytes at which a line is cut, so that output with no line ends cannot fill the memory."""
MAX_RETRIES = 3
"""Failed model calls in a row that a CLI may sit through. Longer waits are the caller's."""

_BLOCK_BYTES = 1024 * 1024

# What the shell exits with when a command is not executable, or is not found.
_CANNOT_RUN = (126, 127)
_LASTING_FAULTS = ("login", "limit")


class Conversation(BaseModel):
    """A conversation that only the harness that made it can resume, in the same directory."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    id: str
    harness: str
    cwd: Path
    tokens: int = 0
    usd: float = 0
    """Counted so far. Some CLIs report the whole conversation's usage after each turn."""


@dataclass(frozen=True)
class Reply:
    """The outcome of one turn. `tokens` and `usd` are this turn's, and None if not reported."""

    text: str
    conversation: Conversation | None
    tokens: int | None
    usd: float | None
    fault: Fault | None
    model: str | None = None
    estimated_usd: float | None = None
    """For the tokens that `usd` does not cover. None if there are none, or they have no price."""
    answers: tuple[str, ...] = ()
    """The parts of `text`. There are several if the CLI went on after it had answered."""
    seconds: float = 0


class _Stream:
    """A file of output that is still being written. Each byte of it is read once."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._bytes_read = 0
        self._unfinished_line = bytearray()

    def size(self) -> int:
        if not self._path.exists():
            return 0
        return self._path.stat().st_size

    def new_blocks(self, to_end: bool) -> Iterator[str]:
        """Yield the new lines, many at a time, with newlines only between them."""
        for data in self._new_data():
            lines, newline, rest = data.rpartition(b"\n")
            if newline:
                self._unfinished_line += lines
                yield self._take_text()
            self._unfinished_line += rest
            if len(self._unfinished_line) >= MAX_LINE:
                yield self._take_text()
        if to_end and self._unfinished_line:
            yield self._take_text()

    def _new_data(self) -> Iterator[bytes]:
        # Reading stops at this size, so that an agent's flood of output cannot keep porch here.
        size = self.size()
        if self._bytes_read >= size:
            return
        with self._path.open("rb") as file:
            file.seek(self._bytes_read)
            while self._bytes_read < size:
                data = file.read(_BLOCK_BYTES)
                if not data:
                    return
                self._bytes_read += len(data)
                yield data

    def _take_text(self) -> str:
        text = self._unfinished_line.decode(errors="replace")
        self._unfinished_line.clear()
        return text.replace("\r\n", "\n").rstrip("\r")


class Transcript:
    """Follows the files `stdout` and `stderr` in a launch's folder."""

    def __init__(
        self,
        agent: Agent,
        cwd: Path,
        folder: Path,
        resumed: Conversation | None,
        watch: "Callable[[Event, Transcript], None]" = lambda *_: None,
    ) -> None:
        self._agent = agent
        self._cwd = cwd
        self._folder = folder
        self._watch = watch
        if resumed is None:
            resumed = Conversation(id="", harness=agent.name, cwd=cwd)
        self._before_turn = resumed
        self._conversation_id = resumed.id

        self._stdout = _Stream(folder / "stdout")
        self._stderr = _Stream(folder / "stderr")
        self._bytes_written = 0
        self.last_output = time.monotonic()

        self._text_parts: list[str] = []
        self._text_length = 0
        self._has_progressed = False
        self._acted_since_text = False
        self._answers: list[str] = []
        self._has_answered = False
        self._has_only_background_commands = False
        self._tally = Tally(resumed.tokens, resumed.usd)
        self._named_model: str | None = None

        self._reported_fault: Fault | None = None
        self._retry_fault: Fault | None = None
        self._retries_in_a_row = 0

    @property
    def tokens(self) -> int | None:
        return self._tally.tokens

    @property
    def usd(self) -> float | None:
        return self._tally.usd

    @property
    def is_lingering(self) -> bool:
        """Whether the CLI has answered, and stays only for commands that may never end."""
        return self._has_answered and self._has_only_background_commands

    @property
    def fault(self) -> Fault | None:
        """A reason to end the turn now."""
        reported = self._reported_fault
        retried = self._retry_fault
        if reported is None or retried is None:
            return reported or retried
        # The CLI has named the cause already. Its closing words may be ones that porch misreads.
        if retried.kind in _LASTING_FAULTS and reported.kind != retried.kind:
            return retried
        if retried.until:
            return Fault("limit", reported.message, retried.until)
        return reported

    def follow(self, *, to_end: bool = False) -> None:
        """Take in the lines written since the last call; with `to_end`, an unfinished one too."""
        size = self._stdout.size() + self._stderr.size()
        # Any output shows that the agent is not idle, even if it holds no event.
        if size != self._bytes_written:
            self._bytes_written = size
            self.last_output = time.monotonic()

        harness = self._agent.harness
        for block in self._stdout.new_blocks(to_end):
            self._take_in(self._split(block), harness.read)
        if isinstance(harness, ReadsStderr):
            for block in self._stderr.new_blocks(to_end):
                self._take_in(block.split("\n"), harness.read_stderr)

    def reply(self, ending: int | Fault) -> Reply:
        """The outcome, given the exit status or the reason why porch ended the agent."""
        self.follow(to_end=True)
        model = self._model()
        estimated_usd = self._tally.estimated_usd(model)
        return Reply(
            text=secret_scan.masked(self._text()),
            conversation=self._conversation(estimated_usd),
            tokens=self.tokens,
            usd=self.usd,
            fault=self._final_fault(ending),
            model=model,
            estimated_usd=estimated_usd,
            answers=self._all_answers(),
        )

    def read_saved_usage(self, environment: Mapping[str, str], since: float) -> None:
        """After the turn, take what its output leaves out from the CLI's saved conversation."""
        self.follow(to_end=True)
        harness = self._agent.harness
        if self._tally.has_counts or not self._conversation_id:
            return
        if isinstance(harness, SavesUsage):
            for event in harness.saved_usage(self._conversation_id, environment, since):
                self._apply(event)

    def _model(self) -> str | None:
        """The model that the CLI says it used, or else the one that it was asked to use."""
        reported = self._named_model or self._tally.busiest_model()
        if reported:
            return reported
        if type(self._agent.harness) is Custom:
            return None  # porch passes it no model, and its flags may mean anything.
        if not self._agent.harness.capabilities.footprint:
            return self._agent.model
        _, own_choices = flags.take(self._agent.command, "--model", "-m")
        if own_choices:
            return own_choices[-1]
        return self._agent.model

    def _split(self, block: str) -> list[str]:
        """Return the pieces of standard output that the harness is to read."""
        if type(self._agent.harness) is Custom:
            return [block]  # Plain text may come by the million lines.
        return block.split("\n")

    def _take_in(self, lines: list[str], parse: Callable[[str], Iterable[Event]]) -> None:
        for line in lines:
            for event in parse(line):
                self._apply(event)
                self._watch(event, self)

    def _apply(self, event: Event) -> None:
        match event:
            case Started():
                self._conversation_id = event.conversation
                self._has_answered = False
            case Action():
                self._note_progress()
                self._acted_since_text = True
            case Said():
                self._note_progress()
                self._add_text(event)
            case Spent():
                self._tally.add(event)
            case Answered():
                self._answers.append(self._latest_text())
                self._text_parts = []
                self._text_length = 0
                self._has_answered = True
            case Background():
                self._has_only_background_commands = event.only_commands
            case Using():
                self._named_model = event.model
            case Fault():
                # The first fault is the cause, and later ones follow from it.
                if self._reported_fault is None:
                    self._reported_fault = event
            case Retrying():
                self._count_retry(event.fault)

    def _note_progress(self) -> None:
        self._retries_in_a_row = 0
        self._has_answered = False
        if self._conversation_id or self._has_progressed:
            return
        self._has_progressed = True
        # Some CLIs name the conversation only at its end, but it can be resumed once it has begun.
        assigned = self._folder / "conversation"
        if assigned.exists():
            self._conversation_id = assigned.read_text("utf-8")

    def _add_text(self, said: Said) -> None:
        # The reply is what follows the last action. Earlier text only comments on the work.
        if self._acted_since_text or not said.partial:
            self._text_parts = []
            self._text_length = 0
        self._acted_since_text = False
        self._text_parts.append(said.text)
        self._text_length += len(said.text)
        # To cut the text after every part would copy all of it each time.
        if self._text_length > 2 * MAX_REPLY:
            self._text_parts = ["".join(self._text_parts)[-MAX_REPLY:]]
            self._text_length = MAX_REPLY

    def _latest_text(self) -> str:
        return well_formed("".join(self._text_parts)[-MAX_REPLY:]).strip()

    def _all_answers(self) -> tuple[str, ...]:
        return tuple(text for text in [*self._answers, self._latest_text()] if text)

    def _text(self) -> str:
        return "\n\n".join(self._all_answers())[-MAX_REPLY:]

    def _count_retry(self, fault: Fault) -> None:
        self._retries_in_a_row += 1
        if self._retry_fault and self._retry_fault.kind != "passing":
            return
        # Trying again does not mend a refused login or a usage limit.
        if self._retries_in_a_row >= MAX_RETRIES or fault.kind != "passing":
            self._retry_fault = fault

    def _conversation(self, estimated_usd: float | None) -> Conversation | None:
        """The conversation, with this turn's usage added.

        An estimate is added too, since the CLI's next total includes a turn that was cut short.
        """
        if not self._conversation_id:
            return None
        return Conversation(
            id=self._conversation_id,
            harness=self._agent.name,
            cwd=self._cwd,
            tokens=self._before_turn.tokens + (self.tokens or 0),
            usd=self._before_turn.usd + (self.usd or 0) + (estimated_usd or 0),
        )

    def _final_fault(self, ending: int | Fault) -> Fault | None:
        if ending == 0:
            # Retries do not spoil a turn that went on to end well, as one may while porch is dead.
            return self._reported_fault
        if self.fault:
            return self.fault
        if isinstance(ending, Fault):
            return ending
        return self._diagnose(ending)

    def _diagnose(self, status: int) -> Fault:
        """What a non-zero exit means, when the output reported no fault."""
        stderr = self._end_of_stderr()
        if status in _CANNOT_RUN:
            return Fault("missing", f"{self._agent.command[0]} cannot be run: {stderr}")
        diagnosis = self._agent.harness.diagnose(status, stderr)
        if diagnosis:
            return diagnosis

        message = f"{self._agent.name} exited with status {status}"
        last_words = stderr or self._text()
        if last_words:
            message += f": {last_words[-1000:]}"
        return Fault("crash", message)

    def _end_of_stderr(self) -> str:
        with (self._folder / "stderr").open("rb") as file:
            size = file.seek(0, os.SEEK_END)
            file.seek(max(0, size - 4000))
            return file.read().decode(errors="replace").strip()

"""What commands gave on a base commit. All projects of a clone share these, so each runs once."""

import hashlib
import json
import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

from porch import process
from porch.checks.shell import CommandResult
from porch.config.model import Config
from porch.files import write_atomic
from porch.locks import locked
from porch.repo.repository import Repository
from porch.runners.base import Case

# The machine changes too, and porch cannot see all of it.
KEEP_SECONDS = 24 * 3600


class BaseResult:
    """The place of one result. `facts` name the commit and the commands."""

    def __init__(self, repo: Repository, config: Config, facts: Sequence[str]) -> None:
        surroundings = [
            config.worktree.model_dump_json(),
            config.sandbox.model_dump_json(),
            os.environ.get("PATH"),
        ]
        key = hashlib.sha256(json.dumps([*facts, *surroundings]).encode()).hexdigest()[:32]
        self._file = repo.private / "base-results" / f"{key}.json"

    def read(self) -> CommandResult | None:
        try:
            return CommandResult(**self._read())
        except (FileNotFoundError, ValueError, TypeError):
            return None

    def write(self, result: CommandResult) -> None:
        self._write(result._asdict())

    def read_cases(self) -> list[Case] | None:
        try:
            return [Case(*case) for case in self._read()]
        except (FileNotFoundError, ValueError, TypeError):
            return None

    def write_cases(self, cases: Sequence[Case]) -> None:
        self._write(cases)

    def _read(self) -> Any:
        if time.time() - self._file.stat().st_mtime > KEEP_SECONDS:
            raise FileNotFoundError(self._file)
        return json.loads(self._file.read_bytes())

    def _write(self, data: object) -> None:
        write_atomic(self._file, json.dumps(data))
        for other in self._file.parent.iterdir():
            with suppress(FileNotFoundError):
                if time.time() - other.stat().st_mtime > KEEP_SECONDS:
                    other.unlink()

    @contextmanager
    def claimed(self, tick: Callable[[], None]) -> Iterator[None]:
        """Wait while another project finds this result out. `tick` may raise to end the wait."""
        with ExitStack() as stack:
            while True:
                with suppress(BlockingIOError):
                    stack.enter_context(locked(self._file.with_suffix(".lock"), wait=False))
                    break
                tick()
                process.pause(process.POLL_SECONDS)
            yield

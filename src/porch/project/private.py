"""A project's private files: locks, logs and notes under the git directory, never committed."""

import os
import time
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Literal

from porch import lazy, secret_scan
from porch.files import write_atomic
from porch.locks import is_held, locked
from porch.status.times import timestamp

MAX_LOG_BYTES = 8 * 1024 * 1024
EXPECTED_RUN_SECONDS = 60

Request = Literal["stop", "interrupt", "recheck"]
"""What another process can ask of a run: to end, to cut the agent's turn short, to check again."""


class PrivateFiles:
    """All of these can be deleted while nothing runs, and no project is lost."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    @property
    def run_lock(self) -> Path:
        """Held by the one porch that drives the project, and holds its process id."""
        return self.folder / "run.lock"

    @property
    def processes(self) -> Path:
        """Has a file for each process tree that porch has started and not yet ended."""
        return self.folder / "running"

    @property
    def log_file(self) -> Path:
        return self.folder / "log.txt"

    @property
    def open_turn(self) -> Path:
        """Exists from a builder's launch until the record says how its turn ended."""
        return self.folder / "turn.json"

    @property
    def conversation(self) -> Path:
        return self.folder / "conversation.json"

    @property
    def commit_subject(self) -> Path:
        """The builder's subject for the work that is not committed yet."""
        return self.folder / "summary.txt"

    @property
    def commit_type(self) -> Path:
        """The builder's type, such as `fix`, for its first commit of code."""
        return self.folder / "type.txt"

    @property
    def first_commit(self) -> Path:
        """Holds the id of the project's first commit, until the hooks have seen its message."""
        return self.folder / "first-commit"

    @property
    def push_failure(self) -> Path:
        return self.folder / "push-failure.txt"

    @property
    def halt(self) -> Path:
        """Tells the service that a person has stopped the project. See `halts.py`."""
        return self.folder / "halt"

    @property
    def stops(self) -> Path:
        """Has a line for each time that a person stopped the project: when, in what, and who."""
        return self.folder / "stops.jsonl"

    @property
    def unfinished_run(self) -> Path:
        """Exists from a run's start until it has committed, pushed and paused."""
        return self.folder / "unfinished"

    @property
    def trouble(self) -> Path:
        """Why the last try to move the project failed."""
        return self.folder / "trouble.txt"

    @property
    def refused_hosts(self) -> Path:
        """Has a line for each host that the sandbox has refused to a command."""
        return self.folder / "refused-hosts.tsv"

    @property
    def checks_can_run(self) -> Path:
        """Exists once a trial has shown that."""
        return self.folder / "checks-can-run"

    def passed_hook(self, name: str) -> Path:
        """Holds the digest of the content that this hook last passed."""
        return self.folder / f"passed-{name}"

    def commit_lock(self) -> AbstractContextManager[object]:
        """Held while hooks run for a commit of the record."""
        return locked(self.folder / "commit.lock")

    @property
    def last_reply(self) -> Path:
        return self.folder / "reply.txt"

    @property
    def last_failure(self) -> Path:
        """The reason for the last failed attempt, followed by the output that shows it."""
        return self.folder / "failure.md"

    @property
    def reviews(self) -> Path:
        """The prompts and replies of the review that is under way."""
        return self.folder / "reviews"

    def shown_tree(self, digest: str) -> Path:
        """Holds the id of the tree that a review or a gate with this digest judged."""
        name = digest.replace("/", "")[-64:]
        return self.folder / "shown" / (name or "-")

    @property
    def is_running(self) -> bool:
        return is_held(self.run_lock)

    def expect_run(self) -> None:
        """Keep the service off a new project, until the command that made it runs it."""
        write_atomic(self.folder / "expected", str(os.getpid()))

    def stop_expecting_run(self) -> None:
        (self.folder / "expected").unlink(missing_ok=True)

    @property
    def expects_run(self) -> bool:
        note = self.folder / "expected"
        try:
            # After a reboot, another process may have that id.
            is_recent = time.time() - note.stat().st_mtime < EXPECTED_RUN_SECONDS
            return is_recent and lazy.psutil.pid_exists(int(note.read_text("utf-8")))
        except (FileNotFoundError, ValueError):
            return False

    def deciding(self) -> AbstractContextManager[object]:
        """Held by each command that decides something, from its first look until its push."""
        return locked(self.folder / "deciding.lock", shared=True)

    @property
    def is_being_decided(self) -> bool:
        return is_held(self.folder / "deciding.lock", even_shared=True)

    def ask_run_to(self, request: Request) -> None:
        write_atomic(self.folder / request, str(os.getpid()))

    def is_asked_to(self, request: Request) -> bool:
        return (self.folder / request).exists()

    def forget_request(self, request: Request) -> None:
        (self.folder / request).unlink(missing_ok=True)

    def log(self, step: str, text: str) -> None:
        path = self.log_file
        if path.exists() and path.stat().st_size > MAX_LOG_BYTES:
            path.replace(path.with_suffix(".old"))
        self.folder.mkdir(parents=True, exist_ok=True)
        with path.open("a", encoding="utf-8", errors="replace") as file:
            file.write(f"{timestamp()[:19]}Z {step}  {secret_scan.masked(text)}\n")

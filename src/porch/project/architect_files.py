"""An architect's private files: its launch, its projects, and the messages that wait for it."""

from pathlib import Path

from porch.files import write_atomic
from porch.locks import is_held
from porch.repo.repository import Repository
from porch.status.names import private_name


class ArchitectFiles:
    def __init__(self, repo: Repository, name: str) -> None:
        self.name = name
        self.folder = repo.private / "architects" / name

    @property
    def running_lock(self) -> Path:
        return self.folder / "running.lock"

    @property
    def is_running(self) -> bool:
        return is_held(self.running_lock)

    @property
    def memory_lock(self) -> Path:
        return self.folder / "memory.lock"

    @property
    def typing_lock(self) -> Path:
        """Held while porch types the architect's news into its terminal."""
        return self.folder / "typing.lock"

    @property
    def tmux_socket(self) -> Path:
        """Holds the path of the socket of the tmux that keeps it, and is locked meanwhile."""
        return self.folder / "tmux"

    @property
    def last_words(self) -> Path:
        """Says why porch has given up keeping it alive."""
        return self.folder / "gave-up.txt"

    @property
    def messages(self) -> Path:
        """Has a file for each message that the architect has yet to hear."""
        return self.folder / "messages"

    @property
    def restart_message(self) -> Path:
        """There is at most one of these, and it comes before the other messages."""
        return self.messages / "0.txt"

    @property
    def projects(self) -> Path:
        """Has a file for each open project that it started here, with its last news of that."""
        return self.folder / "projects"

    def last_news_of(self, id: str) -> Path:
        return self.projects / private_name(id)

    def follow(self, id: str) -> None:
        write_atomic(self.last_news_of(id), "")

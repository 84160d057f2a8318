"""What a project is to do: a person's words, or an issue."""

import io

from porch import secret_scan
from porch.errors import PorchError
from porch.files import MAX_BYTES
from porch.project.workspace import Workspace
from porch.repo.snapshot import digest

MAX_TASK_BYTES = MAX_BYTES // 8
MAX_SUBJECT = 100


class Task:
    def __init__(self, text: str, issue: int | None = None) -> None:
        # The record is read back with newlines for line ends, and with no byte order mark.
        text = io.StringIO(text.lstrip("\ufeff"), newline=None).read()
        if not text.strip():
            raise PorchError("The task is empty.", "Say what is to be done.")
        text = secret_scan.masked(text)
        self.issue = issue
        self.data = f"{text.strip()}\n".encode(errors="replace")
        """As the record stores it."""
        if len(self.data) > MAX_TASK_BYTES:
            limit = MAX_TASK_BYTES >> 10
            raise PorchError(f"The task is over the limit of {limit} KiB.", "Shorten it.")

    @property
    def text(self) -> str:
        return self.data.decode().strip()

    @property
    def digest(self) -> str:
        return text_digest(self.text)

    @property
    def subject(self) -> str:
        """The first line, fit for a title."""
        first_line = self.data.decode().splitlines()[0].lstrip("# ")
        words = _on_one_line(first_line) or "task"
        if len(words) <= MAX_SUBJECT:
            return words
        return words[:MAX_SUBJECT].rsplit(" ", 1)[0] + "…"

    def has_words(self, text: str) -> bool:
        return self.text == secret_scan.masked(text).strip()


def text_digest(text: str) -> str:
    return digest([text.strip().encode()])


def checked_title(text: str) -> str:
    """Return a title that a person has chosen, as the record holds it."""
    title = _on_one_line(secret_scan.masked(text))
    if not title:
        raise PorchError("The title is empty.", "Say what the project is to be called.")
    if len(title) > MAX_SUBJECT:
        raise PorchError(f"The title is over the limit of {MAX_SUBJECT} characters.", "Shorten it.")
    return title


def task_from_issue(workspace: Workspace, id: str) -> Task:
    issue = workspace.forge.issue(int(id))
    return Task(f"# {issue.title}\n\n{issue.body}", issue.number)


def _on_one_line(text: str) -> str:
    for character in set(text):
        if not character.isprintable():
            text = text.replace(character, " ")
    return " ".join(text.split())

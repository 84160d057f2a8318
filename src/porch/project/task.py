"""What a project is to do: a person's words, or an issue."""

from porch.errors import PorchError
from porch.files import MAX_BYTES
from porch.project.workspace import Workspace

MAX_TASK_BYTES = MAX_BYTES // 8
MAX_SUBJECT = 100


class Task:
    def __init__(self, text: str, issue: int | None = None) -> None:
        if not text.strip():
            raise PorchError("The task is empty.", "Say what is to be done.")
        self.issue = issue
        self.data = f"{text.strip()}\n".encode(errors="replace")
        """As the record stores it."""
        if len(self.data) > MAX_TASK_BYTES:
            limit = MAX_TASK_BYTES >> 10
            raise PorchError(f"The task is over the limit of {limit} KiB.", "Shorten it.")

    @property
    def subject(self) -> str:
        """The first line, fit for a title."""
        first_line = self.data.decode().splitlines()[0].lstrip("# ")
        for character in set(first_line):
            if not character.isprintable():
                first_line = first_line.replace(character, " ")
        words = " ".join(first_line.split()) or "task"
        if len(words) <= MAX_SUBJECT:
            return words
        return words[:MAX_SUBJECT].rsplit(" ", 1)[0] + "…"

    def has_words(self, text: str) -> bool:
        return self.data.decode().strip() == text.strip()


def task_from_issue(workspace: Workspace, id: str) -> Task:
    issue = workspace.forge.issue(int(id))
    text = f"# {issue.title}\n\n{issue.body}"
    return Task(text.replace("\r\n", "\n"), issue.number)

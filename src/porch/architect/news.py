"""What an architect has yet to hear: how its projects have moved, and messages sent to it.

The news of a project is worked out from its record, so it does not matter who has moved it, or on
which machine. It holds none of a builder's or an issue's words, since it may be typed to the
architect, where it would pass for the person's.
"""

import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from porch.errors import PorchError
from porch.files import write_atomic
from porch.project import catalog
from porch.project.architect_files import ArchitectFiles
from porch.project.project import Project
from porch.project.standing import Standing
from porch.project.workspace import Workspace
from porch.status.log import LogEvent
from porch.visible import visible

MAX_MESSAGE = 2000


class News(NamedTuple):
    text: str
    """One line."""
    file: Path
    key: str | None = None
    """What the file holds once this is heard. With None, it is removed."""

    @property
    def is_heard(self) -> bool:
        try:
            return self.file.read_text("utf-8") == self.key
        except FileNotFoundError:
            return True

    def mark_as_heard(self) -> None:
        if self.key is None:
            self.file.unlink(missing_ok=True)
        else:
            write_atomic(self.file, self.key)


def leave_message(files: ArchitectFiles, text: str) -> None:
    write_atomic(files.messages / f"{time.time_ns()}.txt", visible(" ".join(text.split())))


def messages(files: ArchitectFiles) -> list[News]:
    found = []
    for path in sorted(files.messages.glob("*.txt")):
        with suppress(FileNotFoundError):  # `porch inbox` may have taken it.
            found.append(News(path.read_text("utf-8"), path))
    return found


def of_projects(main: Path, files: ArchitectFiles) -> list[News]:
    if not any(files.projects.glob("*")):
        return []
    workspace = Workspace(main)
    found = []
    for copy in catalog.find_all(workspace).copies:
        file = files.last_news_of(copy.status.id)
        if copy.status.architect != files.name or not file.exists():
            continue
        # `porch list` tells of a record that cannot be read.
        with suppress(PorchError):
            news = _news_of(Project(workspace, copy), file)
            if news and not news.is_heard:
                found.append(news)
    return found


def _news_of(project: Project, file: Path) -> News | None:
    standing = Standing(project)
    status = standing.status
    name = f"Project {standing.id}"

    def since(event: LogEvent) -> str:
        """Tells a second time from the first."""
        moment = status.latest(event)
        return f"{event} {moment.at if moment else ''}"

    if standing.state == "abandoned":
        return News(f"{name} was abandoned.", file)
    if standing.state == "waiting":
        return News(f"{name} waits at {status.waiting_gate()}.", file, since(LogEvent.ASKED))
    if standing.state == "blocked":
        return News(f"{name} is blocked.", file, since(LogEvent.BLOCKED))
    # This is the last news of a project, so it waits for any verification.
    if standing.state == "finished" and standing.has_landed:
        return News(f"{name} has landed.", file)
    if standing.hold and standing.hold.needs_person:
        return News(f"{name} is queued behind what will not land.", file, "stuck")
    if project.private.trouble.exists() and not standing.is_running:
        return News(f"{name} has stopped with an error.", file, f"failed {len(status.log)}")
    return None

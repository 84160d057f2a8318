"""An architect's memory: one screen in `codev/state/NAME.md`, with all that has left it in an archive."""

import os
from datetime import datetime
from pathlib import Path

from porch import markdown
from porch.architect import secrets
from porch.architect.identity import checked_name, is_name
from porch.architect.page import Page
from porch.errors import PorchError, Refused
from porch.files import read_text, write_atomic
from porch.locks import locked
from porch.repo.repository import Repository

FOLDER = "codev/state"
SCREEN_LINES, SCREEN_CHARACTERS = 60, 6000
MAX_STATE_LINES, MAX_STATE_CHARACTERS = 80, 8000
MAX_ENTRY_CHARACTERS = 1000


def keep_out_of_git(repo: Repository) -> None:
    repo.exclude(f"/{FOLDER}/*.md", f"!/{FOLDER}/*_thread.md", "*.porch-tmp")


def existing(repo: Repository) -> str:
    """A sentence that lists the architects. Threads and archives have names that no architect can have."""
    names = sorted(path.stem for path in (repo.main / FOLDER).glob("*.md") if is_name(path.stem))
    return (
        f"Architects with a memory: {', '.join(names)}."
        if names
        else "No architect has a memory yet."
    )


def fits_screen(text: str) -> bool:
    return text.count("\n") < SCREEN_LINES and len(text) <= SCREEN_CHARACTERS


class Memory:
    def __init__(self, repo: Repository, name: str) -> None:
        self._repo, self._name = repo, checked_name(name)
        self.path: Path = repo.main / FOLDER / f"{name}.md"
        self.archive: Path = self.path.with_suffix(".archive.md")

    def recall(self) -> str:
        """All of the file but its older entries."""
        if not self.path.exists():
            raise PorchError(
                f"There is no {FOLDER}/{self.path.name}. {existing(self._repo)}",
                f"Check the name, or start this memory with `porch memory save {self._name} --log TEXT`.",
            )
        page = Page(read_text(self.path))
        return page.without(page.entries[:-1])

    def save(self, state: str, entry: str) -> str:
        """Returns the new text. The archive is written first, so that a kill loses nothing."""
        state, entry = state.strip(), " ".join(entry.split())
        _refuse_unfit("The state", state, MAX_STATE_CHARACTERS)
        _refuse_unfit("The log entry", entry, MAX_ENTRY_CHARACTERS)
        with locked(self._repo.private / "architects" / self._name / "memory.lock"):
            old = read_text(self.path) if self.path.exists() else ""
            _refuse_open_fence(str(self.path), old)
            _refuse_open_fence("The state", state)
            page, replaced = Page(old if old.strip() else f"# Architect {self._name}").with_state(
                state
            )
            page = page.with_entry(entry)
            # No more entries than a screen has lines can stay, which bounds the search.
            counts = range(max(0, len(page.entries) - SCREEN_LINES), len(page.entries))
            count = next(
                (it for it in counts if fits_screen(page.without(page.entries[:it]))), counts[-1]
            )
            pruned = page.entries[:count]
            keep_out_of_git(self._repo)
            self._archive(
                [
                    replaced if replaced != page.state else "",
                    *(page.part(it.lines) for it in pruned),
                ]
            )
            text = page.without(pruned)
            write_atomic(self.path.resolve(), f"{text}\n")
        return text

    def _archive(self, parts: list[str]) -> None:
        if text := "\n\n".join(filter(None, parts)):
            with self.archive.open("a", encoding="utf-8") as file:
                file.write(f"# Moved here on {datetime.now():%Y-%m-%d %H:%M}\n\n{text}\n\n")
                file.flush()
                os.fsync(file.fileno())


def _refuse_unfit(what: str, text: str, limit: int) -> None:
    if not text:
        raise Refused(
            f"{what} is empty. Nothing was saved.",
            "Give the state on standard input, and --log TEXT.",
        )
    lines = text.count("\n") + 1
    if len(text) > limit or lines > MAX_STATE_LINES:
        size = f"{len(text):,} characters; the limit is {limit:,}"
        size = size if len(text) > limit else f"{lines} lines; the limit is {MAX_STATE_LINES}"
        raise Refused(
            f"{what} is too long: {size}. Nothing was saved.",
            "Summarise. Point to pull requests and files, and leave out transcripts and tool output.",
        )
    if any(character == "\0" or "\ud800" <= character <= "\udfff" for character in text):
        raise Refused(f"{what} is not UTF-8 text. Nothing was saved.", "Give plain text.")
    if line := secrets.line_with_secret(text):
        raise Refused(
            f"{what} seems to hold a secret, on line {line}. Nothing was saved.",
            "Say where the credential is kept, and not what it is.",
        )


def _refuse_open_fence(what: str, text: str) -> None:
    """It would swallow every section after it."""
    if sum(kind == "fence" for _, kind in markdown.scan(text)) % 2:
        raise Refused(
            f"{what} has a code fence that is never closed. Nothing was saved.", "Close it."
        )

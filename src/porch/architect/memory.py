"""An architect's memory: one screen in `codev/state/NAME.md`, and an archive of what left it."""

import os
from datetime import datetime
from pathlib import Path

from porch import markdown, secret_scan
from porch.architect.names import checked_name, is_name
from porch.architect.page import Entry, Page
from porch.errors import PorchError, Refused
from porch.files import read_text, write_atomic
from porch.locks import locked
from porch.project.architect_files import ArchitectFiles
from porch.repo.repository import Repository

FOLDER = "codev/state"

# Older log entries move to the archive until the file fits this.
SCREEN_LINES = 60
SCREEN_CHARACTERS = 6000

# Anything larger is refused.
MAX_STATE_LINES = 80
MAX_STATE_CHARACTERS = 8000
MAX_ENTRY_CHARACTERS = 1000


def keep_out_of_git(repo: Repository) -> None:
    """Have git ignore every memory and archive."""
    # Projects' threads share the folder, and are versioned.
    repo.exclude(f"/{FOLDER}/*.md", f"!/{FOLDER}/*_thread.md", "*.porch-tmp")


def describe_architects(repo: Repository) -> str:
    """Return a sentence that lists the architects who have a memory."""
    # Threads and archives have names that no architect can have.
    names = sorted(path.stem for path in (repo.main / FOLDER).glob("*.md") if is_name(path.stem))
    if not names:
        return "No architect has a memory yet."
    return f"Architects with a memory: {', '.join(names)}."


def fits_screen(text: str) -> bool:
    """Return whether a memory is short enough to need no pruning."""
    return text.count("\n") < SCREEN_LINES and len(text) <= SCREEN_CHARACTERS


class Memory:
    """One architect's memory file, which holds its current state and a log."""

    def __init__(self, repo: Repository, name: str) -> None:
        self._repo = repo
        self._name = checked_name(name)
        self.path: Path = repo.main / FOLDER / f"{name}.md"
        self.archive: Path = self.path.with_suffix(".archive.md")

    def recall(self) -> str:
        """Return the file's text, with only the newest entry of its log."""
        if not self.path.exists():
            raise PorchError(
                f"There is no {FOLDER}/{self.path.name}. {describe_architects(self._repo)}",
                "Check the name, or start this memory with "
                f"`porch memory save {self._name} --log TEXT`.",
            )
        page = Page(read_text(self.path))
        return page.without(page.entries[:-1])

    def save(self, state: str, entry: str) -> str:
        """Replace the current state, add an entry to the log, and return the file's new text."""
        state = state.strip()
        entry = " ".join(entry.split())
        _refuse_unfit("The state", state, MAX_STATE_CHARACTERS)
        _refuse_unfit("The log entry", entry, MAX_ENTRY_CHARACTERS)

        with locked(ArchitectFiles(self._repo, self._name).memory_lock):
            old_text = self._text_to_edit()
            _refuse_open_fence(str(self.path), old_text)
            _refuse_open_fence("The state", state)
            page, old_state = Page(old_text).with_state(state)
            page = page.with_entry(entry)
            pruned = _entries_to_prune(page)

            removed = []
            # Saving the same state again removes nothing.
            if old_state and old_state != page.state:
                removed.append(old_state)
            removed += [page.part(old_entry.lines) for old_entry in pruned]

            keep_out_of_git(self._repo)
            # The archive is written first, so that a kill loses nothing.
            self._append_to_archive(removed)
            text = page.without(pruned)
            # The file may be a link, which must stay one.
            write_atomic(self.path.resolve(), f"{text}\n")
        return text

    def _text_to_edit(self) -> str:
        """Return the file's text, or only a title if the memory is new."""
        if self.path.exists():
            text = read_text(self.path)
            if text.strip():
                return text
        return f"# Architect {self._name}"

    def _append_to_archive(self, parts: list[str]) -> None:
        if not parts:
            return
        text = "\n\n".join(parts)
        with self.archive.open("a", encoding="utf-8") as file:
            file.write(f"# Moved here on {datetime.now():%Y-%m-%d %H:%M}\n\n{text}\n\n")
            file.flush()
            os.fsync(file.fileno())


def _entries_to_prune(page: Page) -> list[Entry]:
    """Return the oldest entries that must go for the page to fit a screen. The newest stays."""
    entries = page.entries
    # No more entries than a screen has lines can stay, which bounds the search.
    fewest = max(0, len(entries) - SCREEN_LINES)
    for count in range(fewest, len(entries)):
        if fits_screen(page.without(entries[:count])):
            return entries[:count]
    return entries[:-1]


def _refuse_unfit(what: str, text: str, max_characters: int) -> None:
    """Refuse text that is empty, too long or not text, or that holds a secret."""
    if not text:
        raise _not_saved(f"{what} is empty", "Give the state on standard input, and --log TEXT.")

    summarise = (
        "Summarise. Point to pull requests and files, and leave out transcripts and tool output."
    )
    if len(text) > max_characters:
        size = f"{len(text):,} characters; the limit is {max_characters:,}"
        raise _not_saved(f"{what} is too long: {size}", summarise)
    lines = text.count("\n") + 1
    if lines > MAX_STATE_LINES:
        size = f"{lines} lines; the limit is {MAX_STATE_LINES}"
        raise _not_saved(f"{what} is too long: {size}", summarise)

    # Python reads bytes that are not UTF-8 as lone surrogates.
    has_surrogate = any("\ud800" <= character <= "\udfff" for character in text)
    if has_surrogate or "\0" in text:
        raise _not_saved(f"{what} is not UTF-8 text", "Give plain text.")

    secret_line = secret_scan.line_with_secret(text)
    if secret_line:
        raise _not_saved(
            f"{what} seems to hold a secret, on line {secret_line}",
            "Say where the credential is kept, and not what it is.",
        )


def _refuse_open_fence(what: str, text: str) -> None:
    """Refuse a code fence that is never closed, which would swallow every section after it."""
    if sum(kind == "fence" for _, kind in markdown.scan(text)) % 2:
        raise _not_saved(f"{what} has a code fence that is never closed", "Close it.")


def _not_saved(reason: str, hint: str) -> Refused:
    return Refused(f"{reason}. Nothing was saved.", hint)

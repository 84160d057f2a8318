"""Watches for an architect's news, and types it to one that runs in tmux."""

import termios
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from porch import process
from porch.architect import news
from porch.architect.news import News
from porch.architect.prompt import Prompt
from porch.architect.tmux import Pane
from porch.errors import PorchError
from porch.harness.base import Agent
from porch.locks import locked
from porch.project.architect_files import ArchitectFiles
from porch.repo.ref_watch import RefWatch
from porch.repo.repository import Repository

LOOK_SECONDS = 1

# A branch moves before its run has let go, so the records are read only a little later.
_SETTLING_SECONDS = 3
_LONGEST_SECONDS = 60
_MAX_AT_ONCE = 50
_START_SECONDS = 10


class Inbox:
    """Reads the records again only when a branch has moved, or after a minute."""

    def __init__(self, repo: Repository, files: ArchitectFiles) -> None:
        self._main = repo.main
        self._files = files
        self._refs = RefWatch(repo)
        self._next_reading = 0.0
        self._last_move = 0.0
        self._of_projects: list[News] = []

    def unheard(self) -> list[News]:
        """Return as much as should be told at once."""
        now = time.monotonic()
        if now >= self._next_reading:
            self._next_reading = now + _LONGEST_SECONDS
            self._of_projects = news.of_projects(self._main, self._files)
        if self._refs.moved():
            self._last_move = now
        if now - self._last_move <= _SETTLING_SECONDS:
            self._next_reading = min(self._next_reading, now + _SETTLING_SECONDS)
        self._of_projects = [item for item in self._of_projects if not item.is_heard]
        # A message comes alone, so that it is clear where its words end.
        return news.messages(self._files)[:1] or self._of_projects[:_MAX_AT_ONCE]


@contextmanager
def typing_news(repo: Repository, files: ArchitectFiles, agent: Agent) -> Iterator[None]:
    """Type the news into this process's terminal while the block runs, if that is a tmux pane."""
    pane = Pane.of_this_process()
    if pane is None:
        yield
        return
    has_ended = threading.Event()
    prompt = Prompt(pane, agent.harness.capabilities.prompt_sign)
    typist = threading.Thread(target=_keep_typing, args=(Inbox(repo, files), prompt, has_ended))
    with locked(files.typing_lock):
        typist.start()
        try:
            yield
        finally:
            has_ended.set()
            typist.join()


def _keep_typing(inbox: Inbox, prompt: Prompt, has_ended: threading.Event) -> None:
    is_starting = process.countdown(_START_SECONDS)
    refusing_screen = None
    while not has_ended.wait(LOOK_SECONDS):
        # Until the CLI has taken the terminal over, that would echo the text in its place.
        if is_starting() and _terminal_echoes():
            continue
        # Settings that are broken for a while must not end the news for good.
        with suppress(PorchError, OSError, KeyboardInterrupt):
            unheard = inbox.unheard()
            if not unheard or prompt.pane.screen() == refusing_screen or not prompt.is_at_rest():
                continue
            if has_ended.is_set():
                return
            if prompt.submit(" ".join(item.text for item in unheard)):
                for item in unheard:
                    item.mark_as_heard()
            else:
                refusing_screen = prompt.pane.screen()


def _terminal_echoes() -> bool:
    with suppress(termios.error):  # The terminal may have been closed.
        _, _, _, local_modes, *_ = termios.tcgetattr(0)
        return bool(local_modes & termios.ECHO)
    return False

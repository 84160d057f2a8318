"""Runs tmux: for a server of an architect's own, and to type into an architect's pane."""

import os
import re
import shutil
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from porch import process
from porch.errors import NotInstalled, PorchError

_SECONDS = 30
_QUIET_SECONDS = 1.5
_PERSON_AWAY_SECONDS = 15
_SHOWING_SECONDS = 3
# OpenCode shows a longer paste only as a placeholder.
_PASTE_LENGTH = 100
# Gemini takes an Enter that follows text at once for a line break.
_PAUSE_BEFORE_ENTER = 0.5


def call(server: Sequence[str], *arguments: str, stdin: str = "", cwd: Path | None = None) -> str:
    """Return a command's output. `server` has the options that name the server."""
    argv = [_executable(), "-u", *server, *arguments]
    done = process.run(argv, cwd=cwd, env=_outside_tmux(), stdin=stdin.encode(), timeout=_SECONDS)
    if done.returncode != 0:
        raise PorchError(f"tmux failed: {done.stderr.decode(errors='replace').strip()}")
    return done.stdout.decode(errors="replace")


def attach(socket: str) -> int:
    argv = [_executable(), "-S", socket, "attach-session"]
    return process.interact(argv, cwd=Path("/"), env=_outside_tmux())


def _executable() -> str:
    found = shutil.which("tmux")
    if not found:
        raise NotInstalled("An architect in the background needs tmux.", "Install it.")
    return found


def _outside_tmux() -> dict[str, str]:
    """tmux refuses to start a client inside another, though the server is not the same."""
    env = process.environment()
    env.pop("TMUX", None)
    env.pop("TMUX_PANE", None)
    return env


class Pane(NamedTuple):
    socket: str
    id: str

    @classmethod
    def of_this_process(cls) -> "Pane | None":
        if not os.environ.get("TMUX") or not os.isatty(0):
            return None
        pane = cls(os.environ["TMUX"].rsplit(",", 2)[0], os.environ.get("TMUX_PANE", ""))
        # An editor that was started from tmux passes the variables on to its own terminals.
        try:
            is_ours = pane._fact("pane_tty") == os.ttyname(0)
        except PorchError:
            return None
        return pane if is_ours else None

    @property
    def is_watched(self) -> bool:
        return self._fact("session_attached") != "0"

    def screen(self) -> str:
        return self._call("capture-pane", "-p", "-t", self.id)

    def is_at_rest(self) -> bool:
        """Whether no person is at it, and nothing moves on it, as a spinner does during a turn."""
        for activity in self._call("list-clients", "-t", self.id, "-F#{client_activity}").split():
            if time.time() - int(activity) < _PERSON_AWAY_SECONDS:
                return False
        before = self.screen()
        process.pause(_QUIET_SECONDS)
        return self.screen() == before and self._fact("pane_in_mode") == "0"

    def submit(self, label: str, text: str) -> bool:
        """Enter a line at the CLI's prompt, and say whether it could be. `label` must be new.

        Enter would answer a question for permission, and would send a person's unfinished words.
        So the label is pasted first, and must show alone on its line.
        """
        self._paste(f"{label} ")
        in_time = process.countdown(_SHOWING_SECONDS)
        while label not in self.screen():
            if not in_time():
                return False
            process.pause(0.1)
        before_label = self.screen().partition(label)[0].rpartition("\n")[2]
        if re.search(r"\w", before_label):
            self._call("send-keys", "-t", self.id, "-N", str(len(label) + 1), "BSpace")
            return False

        for start in range(0, len(text), _PASTE_LENGTH):
            self._paste(text[start : start + _PASTE_LENGTH])
        process.pause(_PAUSE_BEFORE_ENTER)
        # A long text may have pushed the label out of sight, and its lines may be broken anywhere.
        if _letters(text)[-12:] not in _letters(self.screen()) and label not in self.screen():
            return False
        self._call("send-keys", "-t", self.id, "Enter")
        return True

    def _paste(self, text: str) -> None:
        # Through a buffer, so that no character is taken for a key or for tmux's own syntax.
        buffer = f"porch-{os.getpid()}"
        load = ("load-buffer", "-b", buffer, "-")
        paste = ("paste-buffer", "-p", "-d", "-b", buffer, "-t", self.id)
        call(["-S", self.socket], *load, ";", *paste, stdin=text)

    def _fact(self, name: str) -> str:
        return self._call("display-message", "-p", "-t", self.id, f"#{{{name}}}").strip()

    def _call(self, *arguments: str) -> str:
        return call(["-S", self.socket], *arguments)


def _letters(text: str) -> str:
    return re.sub(r"\W", "", text)

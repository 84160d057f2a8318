"""Runs tmux: for a server of an architect's own, and for the pane that an architect is in."""

import os
import shutil
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from porch import process
from porch.errors import NotInstalled, PorchError

_SECONDS = 30
_PERSON_AWAY_SECONDS = 15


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

    @property
    def is_in_use(self) -> bool:
        """Whether a person has pressed a key in the last moments, or is scrolling."""
        for activity in self._call("list-clients", "-t", self.id, "-F#{client_activity}").split():
            if time.time() - int(activity) < _PERSON_AWAY_SECONDS:
                return True
        return self._fact("pane_in_mode") != "0"

    def press(self, key: str, times: int = 1) -> None:
        self._call("send-keys", "-t", self.id, "-N", str(times), key)

    def reset(self) -> None:
        """Clear the screen, and the modes that a program has left on."""
        self._call("send-keys", "-t", self.id, "-R")

    def paste(self, text: str) -> None:
        # Through a buffer, so that no character is taken for a key or for tmux's own syntax.
        buffer = f"porch-{os.getpid()}"
        load = ("load-buffer", "-b", buffer, "-")
        paste = ("paste-buffer", "-p", "-d", "-b", buffer, "-t", self.id)
        call(["-S", self.socket], *load, ";", *paste, stdin=text)

    def _fact(self, name: str) -> str:
        return self._call("display-message", "-p", "-t", self.id, f"#{{{name}}}").strip()

    def _call(self, *arguments: str) -> str:
        return call(["-S", self.socket], *arguments)

"""Keeps an architect alive in a tmux server of its own, to which a person can attach."""

import hashlib
import os
import sys
import termios
from collections.abc import Callable
from contextlib import suppress

from porch import process
from porch.architect import tmux
from porch.architect.tmux import Pane
from porch.errors import PorchError
from porch.files import write_atomic
from porch.locks import is_held, locked
from porch.project.architect_files import ArchitectFiles
from porch.project.workspace import Workspace

RESTART_SECONDS = (1, 2, 5, 15, 30, 60, 60, 60)
"""The pauses before each new start. When they are used up, porch gives up."""
HEALTHY_SECONDS = 300
"""After the CLI has run for so long, the pauses begin again with the first."""

_WAIT_SECONDS = 60
_AT_ONCE_SECONDS = 2
_RESTARTED = "Your CLI had ended, and porch has started it again. Go on with what you were doing."
_TMUX_OPTIONS = {
    "mouse": "on",
    "focus-events": "on",
    "escape-time": "10",
    "history-limit": "20000",
    "status-right": "To leave it running: Ctrl-b, then d",
}


def socket_of(files: ArchitectFiles) -> str | None:
    """Return the socket of the tmux in which the architect is kept, if it is."""
    if not is_held(files.tmux_socket):
        return None
    return files.tmux_socket.read_text("utf-8") or None


def detach(workspace: Workspace, files: ArchitectFiles, command: str | None) -> None:
    """Start the tmux server, and return once the architect is kept in it."""
    # -P keeps the repository's own files off Python's path.
    argv = [sys.executable, "-P", "-m", "porch", "architect", f"--name={files.name}", "--keep"]
    if command:
        # tmux would take a semicolon at the end of an argument for its own.
        argv.append(f"--architect-cmd={command} ")
    # Panes get the environment of their server, so the user's own server would lose this one.
    digest = hashlib.sha256(os.fsencode(files.folder)).hexdigest()[:12]
    server = ["-L", f"porch-{digest}", "-f", os.devnull]
    commands = ["start-server"]
    for option, value in _TMUX_OPTIONS.items():
        commands += [";", "set-option", "-g", option, value]
    commands += [";", "new-session", "-d", "-s", files.name, "-x", "160", "-y", "50", *argv]

    files.last_words.unlink(missing_ok=True)
    files.restart_message.unlink(missing_ok=True)
    tmux.call(server, *commands, cwd=workspace.repo.main)
    in_time = process.countdown(_WAIT_SECONDS)
    while socket_of(files) is None:
        try:
            tmux.call(server, "has-session")
        except PorchError:
            in_time = process.countdown(0)
        if not in_time():
            raise PorchError(
                f"The architect {files.name} did not start in tmux.",
                "To see why, run the same command without --detach.",
            )
        process.pause(process.POLL_SECONDS)
    _warn_if_it_ends_at_once(workspace, files)


def _warn_if_it_ends_at_once(workspace: Workspace, files: ArchitectFiles) -> None:
    is_early = process.countdown(_AT_ONCE_SECONDS)
    while is_early():
        if files.restart_message.exists():
            workspace.warn("Its CLI has ended at once. porch keeps trying; attach to see why.")
            return
        process.pause(process.POLL_SECONDS)


def stop(files: ArchitectFiles) -> bool:
    """End a kept architect, and say whether there was one."""
    socket = socket_of(files)
    if socket is None:
        return False
    with suppress(PorchError):  # It may have ended meanwhile.
        tmux.call(["-S", socket], "kill-server")
    in_time = process.countdown(_WAIT_SECONDS)
    while files.is_running:
        if not in_time():
            raise PorchError("The architect has been told to end, and has not yet.", "Try again.")
        process.pause(process.POLL_SECONDS)
    return True


def keep(files: ArchitectFiles, run: Callable[[], int], say: Callable[[str], None]) -> str | None:
    """Call `run` until a person leaves the CLI. If it keeps ending instead, return the reason."""
    pane = Pane.of_this_process()
    if pane is None:
        raise PorchError("This runs only in tmux.", "Use `porch architect --detach`.")
    with locked(files.tmux_socket) as note:
        note.truncate(0)
        note.write(pane.socket)
        note.flush()
        terminal_modes = termios.tcgetattr(0)
        pauses = list(RESTART_SECONDS)
        while True:
            is_early = process.countdown(HEALTHY_SECONDS)
            try:
                status = run()
                ending = f"exited with status {status}"
            except PorchError as error:
                status = 1
                ending = f"could not start ({error.message})"
            # Codex's own program outlives the launcher that porch has started.
            process.end_own_group()
            termios.tcsetattr(0, termios.TCSAFLUSH, terminal_modes)
            if status in (0, 130) and pane.is_watched:
                return None

            if not is_early():
                pauses = list(RESTART_SECONDS)
            if not pauses:
                return _give_up(files, pane, ending)
            pause = pauses.pop(0)
            say(f"The architect's CLI {ending}. It starts again in {pause} s.")
            write_atomic(files.restart_message, _RESTARTED)
            process.pause(pause)
            pane.reset()


def _give_up(files: ArchitectFiles, pane: Pane, ending: str) -> str:
    starts = len(RESTART_SECONDS) + 1
    reason = f"The architect {files.name} has ended {starts} times in a row, and is left so."
    reason += f" Its CLI last {ending}."
    files.restart_message.unlink(missing_ok=True)
    write_atomic(files.last_words, f"{reason}\n\n{pane.screen().strip()}\n")
    return reason

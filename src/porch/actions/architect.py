"""Starting and ending an architect, its messages and its memory, and installing its skills."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from porch import process
from porch.actions.caller import Caller, action
from porch.architect import keeping, listening, memory, news, skills, tmux
from porch.architect.identity import addressee, memory_of, own_name
from porch.architect.launch import Architect
from porch.architect.names import checked_name
from porch.errors import PorchError, Refused
from porch.locks import is_held
from porch.project.architect_files import ArchitectFiles
from porch.project.workspace import Workspace
from porch.run import notify
from porch.run.deciding import validated_message

_INTERRUPTED = 130


class SavedMemory(NamedTuple):
    path: Path
    archive: Path | None
    """The file with what the memory no longer holds, if there is one."""
    fits_screen: bool


class Posted(NamedTuple):
    """How things stand with the architect for whom a message has been left."""

    name: str
    is_running: bool
    is_typed_to: bool
    last_words: Path | None
    """The file that says why porch has given up keeping it alive."""


class Heard(NamedTuple):
    lines: list[str]
    is_typed: bool


class InstalledSkill(NamedTuple):
    path: Path
    """Relative to the main checkout."""
    before: skills.State


@action("architect")
def start_architect(caller: Caller, workspace: Workspace, name: str, command: str | None) -> int:
    """Lend the terminal to an architect, and return its exit status if it ends in the usual way."""
    socket = keeping.socket_of(ArchitectFiles(workspace.repo, checked_name(name)))
    if socket and caller.channel != "terminal":
        hint = f"Attach from a terminal, or use `porch send architect:{name} TEXT`."
        raise Refused(f"The architect {name} is already running, in the background.", hint)
    if socket:
        return tmux.attach(socket)
    status = Architect(workspace, name, command).start()
    if status not in (0, _INTERRUPTED):
        message = f"The architect's CLI exited with status {status}."
        raise PorchError(message, "See `porch doctor`.")
    return status


@action("architect")
def detach_architect(caller: Caller, workspace: Workspace, name: str, command: str | None) -> bool:
    """Have an architect kept alive in the background, and say whether it was not already."""
    architect = Architect(workspace, name, command)
    if keeping.socket_of(architect.files):
        return False
    architect.detach()
    return True


@action("architect")
def keep_architect(caller: Caller, workspace: Workspace, name: str, command: str | None) -> int:
    """Be the process in tmux that keeps an architect alive, and return its exit status."""
    reason = Architect(workspace, name, command).keep_alive()
    if reason is None:
        return 0
    notify.announce_for_all(workspace, "architect", reason, {})
    return 1


@action("architect")
def stop_architect(caller: Caller, workspace: Workspace, name: str) -> bool:
    return keeping.stop(ArchitectFiles(workspace.repo, checked_name(name)))


@action("send")
def send_to_architect(caller: Caller, workspace: Workspace, name: str | None, text: str) -> Posted:
    files = addressee(workspace.repo, name)
    text = validated_message(text)
    if len(text) > news.MAX_MESSAGE:
        message = f"A message to an architect has at most {news.MAX_MESSAGE:,} characters."
        raise PorchError(message, "Put the text in a file, and send its path.")
    sender = workspace.repo.identity()
    if caller.role == "architect":
        sender = f"the architect {caller.name}"
    news.leave_message(files, f"A message from {sender}: {text}")
    last_words = files.last_words if files.last_words.exists() else None
    return Posted(files.name, files.is_running, is_held(files.typing_lock), last_words)


@action("inbox")
def read_inbox(caller: Caller, workspace: Workspace, name: str | None, *, wait: bool) -> Heard:
    """Return the news, which then counts as heard. One to whom it is typed need not wait."""
    files = addressee(workspace.repo, name or own_name())
    is_typed = is_held(files.typing_lock)
    inbox = listening.Inbox(workspace.repo, files)
    lines: list[str] = []
    while True:
        unheard = inbox.unheard()
        for item in unheard:
            item.mark_as_heard()
            lines.append(item.text)
        if unheard:
            continue
        if lines or is_typed or not wait:
            return Heard(lines, is_typed)
        process.pause(listening.LOOK_SECONDS)


@action("memory save")
def save_memory(
    caller: Caller,
    workspace: Workspace,
    name: str | None,
    read_state: Callable[[], str],
    entry: str,
) -> SavedMemory:
    """`read_state` is called only once it is known whose memory this is."""
    notes = memory_of(workspace.repo, name)
    text = notes.save(read_state(), entry)
    archive = notes.archive if notes.archive.exists() else None
    return SavedMemory(notes.path, archive, memory.fits_screen(text))


@action("adopt")
def install_skills(caller: Caller, workspace: Workspace) -> list[InstalledSkill]:
    main = workspace.repo.main
    memory.keep_out_of_git(workspace.repo)
    copies = skills.adopt(main, workspace.config)
    return [InstalledSkill(copy.path.relative_to(main), copy.state) for copy in copies]

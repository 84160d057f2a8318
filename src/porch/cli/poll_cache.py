"""Repeats the answer of a polled command while no file that it could depend on has changed.

This knows no rule: it never reads a record, and an answer is only ever one that the full command
gave. It runs before anything else is imported, so it uses only the quickest parts of the standard
library: `os.path` and not pathlib, marshal and not json, and nothing of porch's own.
"""

import fcntl
import marshal
import os
import time
import zlib

from porch import __version__

# The variables that can change an answer.
_VARIABLES = ("HOME", "PORCH_PROJECT_ID", "XDG_CONFIG_HOME", "GIT_CONFIG_GLOBAL")
_PACKAGE = os.path.dirname(os.path.dirname(__file__))

_SECOND_NS = 1_000_000_000
# How far apart two changes to a file must be to be sure of different times.
_FINE_TICK_NS = 20_000_000
_COARSE_TICK_NS = 2 * _SECOND_NS

Stamp = tuple[str, int, int, int, int]
"""A file's path, change time, modification time, size and inode."""


class PollCache:
    """The stored answer to one command line, asked in one checkout."""

    def __init__(self, arguments: list[str], common_dir: str, checkout: str) -> None:
        self._common_dir = common_dir
        self._project_id = _project_id(arguments)
        variables = [os.environ.get(name) for name in _VARIABLES]
        self._question = (__version__, _PACKAGE, arguments, checkout, variables)
        # Two questions may share a checksum, so the file also holds the question itself.
        checksum = zlib.crc32(repr(self._question).encode(errors="replace"))
        self._path = f"{common_dir}/porch/answers/{checksum:x}"
        # The survey comes before the command runs, so that `keep` can tell if files changed since.
        self._surveyed_at = time.time_ns()
        self._stamps = self._survey()

    @classmethod
    def for_command(cls, arguments: list[str]) -> "PollCache | None":
        """Return the cache for a polled command.

        None for any other command, and in any repository that is not laid out as usual.
        """
        if not _is_polled(arguments):
            return None
        try:
            checkout = _find_checkout()
            if checkout is None:
                return None
            common_dir = _find_common_dir(checkout)
            # The survey takes the folder above for the main checkout.
            if os.path.basename(common_dir) != ".git" or _is_bare(common_dir):
                return None
            # git distrusts another user's repository, and so must this.
            if os.stat(common_dir).st_uid != os.geteuid():
                return None
            return cls(arguments, common_dir, checkout)
        except OSError:
            # The full command meets the same fault, and explains it.
            return None

    def recall(self) -> str | None:
        """Return the stored answer, or None if there is none or a file has changed since."""
        try:
            with open(self._path, "rb") as file:
                question, stamps, answer = marshal.loads(file.read())
        except (OSError, ValueError, EOFError, TypeError):
            return None
        if question != self._question or stamps != self._stamps:
            return None
        return str(answer)

    def keep(self, answer: str) -> None:
        """Store the full command's answer, unless a change to the files could have been missed."""
        if self._has_very_new_file():
            return
        try:
            # If a file changed while the command ran, the answer may be about either version.
            if self._survey() != self._stamps:
                return
            os.makedirs(os.path.dirname(self._path), exist_ok=True)
            temporary = f"{self._path}.{os.getpid()}"
            with open(temporary, "wb") as file:
                marshal.dump((self._question, self._stamps, answer), file)
            os.replace(temporary, self._path)
        except OSError:
            # A read-only or full disk costs only speed.
            pass

    def _has_very_new_file(self) -> bool:
        """Return whether a file is so new that a second change could leave its times the same."""
        newest_change = max(stamp[1] for stamp in self._stamps)
        tick = _FINE_TICK_NS
        # A time with no fraction suggests a file system that counts in whole seconds.
        if newest_change % _SECOND_NS == 0:
            tick = _COARSE_TICK_NS
        return newest_change + tick >= self._surveyed_at

    def _survey(self) -> list[Stamp]:
        """Stamp every file that the answer could depend on."""
        common_dir = self._common_dir
        main = os.path.dirname(common_dir)
        paths = _git_files(common_dir) + _settings_files(main)
        # The folders that can hold records.
        roots = [main]

        for name in _list_folder(f"{common_dir}/worktrees"):
            entry = f"{common_dir}/worktrees/{name}"
            dot_git = os.path.join(entry, _read_line(f"{entry}/gitdir"))
            paths += [f"{entry}/HEAD", dot_git]
            roots.append(os.path.dirname(dot_git))

        running: list[Stamp] = []
        for name in _list_folder(f"{common_dir}/porch/projects"):
            private = f"{common_dir}/porch/projects/{name}"
            paths.append(f"{private}/push-failure.txt")
            paths.append(f"{private}/trouble.txt")
            # A run that is killed changes no file: only its lock shows that it has gone.
            if _is_held(f"{private}/run.lock"):
                running.append((private, 0, 0, 0, 0))
            # While the guard is up, the private copy of the record is the true one.
            if os.path.exists(f"{private}/guard.json"):
                paths.append(f"{private}/guard.json")
                roots.append(f"{private}/copy")

        for root in roots:
            paths += _record_files(root, self._project_id)
        return _stamp_existing(paths) + running


def _is_polled(arguments: list[str]) -> bool:
    """Return whether this is `pending --json` or `status [ID] --json`, with no other option."""
    if "--json" not in arguments:
        return False
    words = [word for word in arguments if word != "--json"]
    if any(word.startswith("-") for word in words):
        return False
    if words == ["pending"]:
        return True
    return words[:1] == ["status"] and len(words) <= 2


def _project_id(arguments: list[str]) -> str:
    """Return the id that the command asks about, or "" if it names none."""
    for word in arguments[1:]:
        if word != "--json":
            # 0042 and 42 are the same project.
            return word.lstrip("0")
    return ""


def _find_checkout() -> str | None:
    """Return the top of the checkout that holds the current directory."""
    folder = os.getcwd()
    while not os.path.exists(f"{folder}/.git"):
        parent = os.path.dirname(folder)
        if parent == folder:
            return None
        folder = parent
    return folder


def _find_common_dir(checkout: str) -> str:
    """Return what `git rev-parse --git-common-dir` would, without the cost of running git."""
    git_dir = f"{checkout}/.git"
    # In a linked worktree, .git is a file that names the real folder.
    if not os.path.isdir(git_dir):
        target = _read_line(git_dir)[len("gitdir: ") :]
        git_dir = os.path.join(checkout, target)
    if os.path.exists(f"{git_dir}/commondir"):
        git_dir = os.path.join(git_dir, _read_line(f"{git_dir}/commondir"))
    return os.path.realpath(git_dir)


def _is_bare(common_dir: str) -> bool:
    """Do what `layout.is_bare` does, without importing pathlib as that module must."""
    for name in ("config", "config.worktree"):
        path = f"{common_dir}/{name}"
        if os.path.exists(path) and "bare=true" in "".join(_read_line(path).lower().split()):
            return True
    return False


def _git_files(common_dir: str) -> list[str]:
    """List the files that say where each branch is, and which worktrees are half made."""
    paths = [f"{common_dir}/{name}" for name in ("HEAD", "config", "packed-refs", "shallow")]
    for folder in ("refs/heads", "refs/remotes", "reftable", "porch/making"):
        paths += _files_under(f"{common_dir}/{folder}")
    return paths


def _settings_files(main: str) -> list[str]:
    """List the files that can hold configuration or a protocol."""
    return [
        f"{main}/af-config.json",
        os.path.expanduser("~/.codev/config.json"),
        *_files_under(f"{main}/.codev"),
        *_files_under(f"{main}/codev/protocols"),
        # The shipped protocols: in a wheel, and in a source checkout.
        *_files_under(f"{_PACKAGE}/bundled/protocols"),
        *_files_under(f"{_PACKAGE}/../../protocols"),
    ]


def _record_files(root: str, project_id: str) -> list[str]:
    """List the record and the pinned protocol of each project that could have this id."""
    paths = []
    for name in _list_folder(f"{root}/codev/projects"):
        # A loose match is safe, since a file too many only makes an answer expire sooner.
        if project_id in name:
            folder = f"{root}/codev/projects/{name}"
            paths += [f"{folder}/status.yaml", f"{folder}/protocol.yaml"]
    return paths


def _stamp_existing(paths: list[str]) -> list[Stamp]:
    stamps = []
    for path in paths:
        try:
            stat = os.stat(path)
        except (FileNotFoundError, NotADirectoryError):
            continue
        # A program can put the modification time back, but not the change time.
        stamps.append((path, stat.st_ctime_ns, stat.st_mtime_ns, stat.st_size, stat.st_ino))
    return stamps


def _files_under(top: str) -> list[str]:
    paths = []
    for folder, _, names in os.walk(top, followlinks=True):
        paths += [f"{folder}/{name}" for name in names]
    return paths


def _list_folder(folder: str) -> list[str]:
    if not os.path.isdir(folder):
        return []
    return sorted(os.listdir(folder))


def _read_line(path: str) -> str:
    with open(path, "rb") as file:
        return os.fsdecode(file.read()).rstrip("\n")


def _is_held(path: str) -> bool:
    """Do what `locks.is_held` does, without importing pathlib as that module must."""
    try:
        with open(path) as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    except FileNotFoundError:
        pass
    return False

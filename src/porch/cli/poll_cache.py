"""Repeats the answer of a polled command while no file that it could depend on has changed.

This knows no rule: it never reads a record, and an answer is only ever one that the full command gave.
It runs before anything else is imported, so it uses only the quickest parts of the standard library.
"""

import fcntl
import marshal
import os
import time
import zlib

from porch import __version__

_VARIABLES = ("HOME", "PORCH_PROJECT_ID", "XDG_CONFIG_HOME", "GIT_CONFIG_GLOBAL")
_PACKAGE = os.path.dirname(os.path.dirname(__file__))

Stamp = tuple[str, int, int, int, int]


class Memo:
    def __init__(self, arguments: list[str], common: str, here: str) -> None:
        self._common = common
        self._id = next((it for it in arguments[1:] if it != "--json"), "").lstrip("0")
        self._question = (
            __version__,
            _PACKAGE,
            arguments,
            here,
            [os.environ.get(it) for it in _VARIABLES],
        )
        self._path = (
            f"{common}/porch/answers/{zlib.crc32(repr(self._question).encode(errors='replace')):x}"
        )
        self._taken = time.time_ns()
        self._stamps = self._survey()

    @classmethod
    def of(cls, arguments: list[str]) -> "Memo | None":
        """None for any other command, and in any repository that is not laid out as usual."""
        words = [it for it in arguments if it != "--json"]
        polled = words == ["pending"] or (words[:1] == ["status"] and len(words) < 3)
        if not polled or "--json" not in arguments or any(it.startswith("-") for it in words):
            return None
        try:
            here = os.getcwd()
            while not os.path.exists(f"{here}/.git"):
                if here == (here := os.path.dirname(here)):
                    return None
            own = (
                f"{here}/.git"
                if os.path.isdir(f"{here}/.git")
                else os.path.join(here, _line(f"{here}/.git")[8:])
            )
            linked = os.path.exists(f"{own}/commondir")
            common = os.path.realpath(
                os.path.join(own, _line(f"{own}/commondir") if linked else "")
            )
            usual = os.path.basename(common) == ".git" and os.stat(common).st_uid == os.geteuid()
            return cls(arguments, common, here) if usual else None
        except OSError:
            return None

    def recall(self) -> str | None:
        try:
            with open(self._path, "rb") as file:
                question, stamps, answer = marshal.loads(file.read())
        except (OSError, ValueError, EOFError, TypeError):
            return None
        return str(answer) if (question, stamps) == (self._question, self._stamps) else None

    def keep(self, answer: str) -> None:
        """Not if a file is so new that a second change to it could leave its times the same."""
        newest = max(stamp[1] for stamp in self._stamps)
        tick = 20_000_000 if newest % 1_000_000_000 else 2_000_000_000
        try:
            if newest + tick < self._taken and self._survey() == self._stamps:
                os.makedirs(os.path.dirname(self._path), exist_ok=True)
                with open(temporary := f"{self._path}.{os.getpid()}", "wb") as file:
                    marshal.dump((self._question, self._stamps, answer), file)
                os.replace(temporary, self._path)
        except OSError:
            pass

    def _survey(self) -> list[Stamp]:
        common, main = self._common, os.path.dirname(self._common)
        paths = [f"{common}/{name}" for name in ("HEAD", "config", "packed-refs", "shallow")]
        paths += [f"{main}/af-config.json", os.path.expanduser("~/.codev/config.json")]
        trees = [
            f"{common}/refs/heads",
            f"{common}/refs/remotes",
            f"{common}/reftable",
            f"{common}/porch/making",
        ]
        trees += [f"{main}/.codev", f"{main}/codev/protocols", f"{_PACKAGE}/bundled/protocols"]
        for tree in (*trees, f"{_PACKAGE}/../../protocols"):
            paths += (
                f"{folder}/{name}"
                for folder, _, names in os.walk(tree, followlinks=True)
                for name in names
            )
        roots = [main]
        for name in _names(f"{common}/worktrees"):
            entry = f"{common}/worktrees/{name}"
            pointer = os.path.join(entry, _line(f"{entry}/gitdir"))
            paths += (f"{entry}/HEAD", pointer)
            roots.append(os.path.dirname(pointer))
        running: list[Stamp] = []
        for name in _names(f"{common}/porch/projects"):
            private = f"{common}/porch/projects/{name}"
            running += [(private, 0, 0, 0, 0)] if _is_held(f"{private}/run.lock") else []
            if os.path.exists(f"{private}/guard.json"):
                paths.append(f"{private}/guard.json")
                roots.append(f"{private}/copy")
        for root in roots:
            for name in _names(f"{root}/codev/projects"):
                if self._id in name:
                    folder = f"{root}/codev/projects/{name}"
                    paths += (f"{folder}/status.yaml", f"{folder}/protocol.yaml")
        return [stamp for path in paths if (stamp := _stamp(path))] + running


def _stamp(path: str) -> Stamp | None:
    try:
        found = os.stat(path)
    except (FileNotFoundError, NotADirectoryError):
        return None
    return path, found.st_ctime_ns, found.st_mtime_ns, found.st_size, found.st_ino


def _names(folder: str) -> list[str]:
    return sorted(os.listdir(folder)) if os.path.isdir(folder) else []


def _line(path: str) -> str:
    with open(path, "rb") as file:
        return os.fsdecode(file.read()).rstrip("\n")


def _is_held(path: str) -> bool:
    try:
        with open(path) as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    except FileNotFoundError:
        pass
    return False

"""Holds what porch asks of one Python process, and writes down the answers."""

from __future__ import annotations

import marshal
import os

# What json.dumps uses for a string. The json package is slow to import, and tests may patch it.
from _json import encode_basestring_ascii

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import TracebackType

# Lists the Python processes between the command and this one, the outermost first.
_ANCESTORS = "PORCH_PYTHON_ANCESTORS"
_APPEND = os.O_WRONLY | os.O_APPEND | os.O_CREAT | os.O_NONBLOCK
# How Python, unittest.mock and pytest's monkeypatch say that a module lacks a name.
_MODULE_LACKS_NAME = ("module '", "partially initialized module '", "<module '", "'module' object")


class Recorder:
    def __init__(self, folder: str) -> None:
        with open(os.path.join(folder, "request"), "rb") as file:
            request = marshal.load(file)
        self.root: str = os.path.realpath(request["root"])
        self.only: set[str] | None = request["only"]
        self.keep_going: bool = request["keep_going"]
        self.statements: dict[str, dict[int, int]] = request["statements"]
        """For each file, the lines to watch, each with the first line of its statement."""
        self._folder = folder
        # Tests may replace these, as a fake file system does.
        self._os = (os.open, os.write, os.close, os.getpid)
        self._ancestors = os.environ.get(_ANCESTORS)
        self._token = os.urandom(6).hex()
        if self._ancestors:
            os.environ[_ANCESTORS] = f"{self._ancestors} {self._token}"
        self._is_in_run = False

    def write(self, log: str, **fields: str) -> None:
        """Add a line of JSON to a log that all processes share."""
        open_file, write, close, _ = self._os
        pairs = [f'"{name}": {encode_basestring_ascii(text)}' for name, text in fields.items()]
        line = "{" + ", ".join(pairs) + "}\n"
        try:
            # Opened each time, since a test may close descriptors that it does not own.
            descriptor = open_file(f"{self._folder}/{log}", _APPEND, 0o600)
            try:
                write(descriptor, line.encode())
            finally:
                close(descriptor)
        except OSError:
            return

    def process_id(self) -> int:
        return self._os[3]()

    def is_inside_a_run(self) -> bool:
        """Say whether a runner that starts now has been started by a test."""
        # Without the variable, something has made up an environment, as tests do.
        if self._is_in_run or not self._ancestors:
            return True
        return any(os.path.exists(self._marker(token)) for token in self._ancestors.split())

    def set_in_run(self, is_in_run: bool) -> None:
        # A file, because tests may pass on a copy of the environment from before the run.
        self._is_in_run = is_in_run
        try:
            if is_in_run:
                os.mkdir(self._marker(self._token))
            else:
                os.rmdir(self._marker(self._token))
        except OSError:
            return

    def _marker(self, token: str) -> str:
        return f"{self._folder}/running-{token}"

    def start_run(self) -> Run:
        return Run(self)

    def relative(self, path: object) -> str:
        """Return a path from the top of the checkout, or nothing if it lies elsewhere."""
        folder, name = os.path.split(os.path.abspath(str(path)))
        real = os.path.join(os.path.realpath(folder), name)
        if not real.startswith(self.root + os.sep):
            return ""
        return real[len(self.root) + 1 :]

    def is_wanted(self, file: str) -> bool:
        return self.only is None or file in self.only

    def outcome_of(self, error: object, traceback: TracebackType | None, test_file: str) -> str:
        """Return `not loaded` if the test itself asked for a missing name, and else `failed`."""
        if not _is_for_want_of_a_name(error):
            return "failed"
        is_raised_by_test = True
        while traceback is not None:
            code = traceback.tb_frame.f_code
            traceback = traceback.tb_next
            file = self.relative(code.co_filename)
            if not file or "site-packages" in file or code.co_filename.startswith("<"):
                continue
            # The same error in a function of the code under test is a fault that the test found.
            is_import = code.co_name == "<module>"
            is_raised_by_test = is_import or file == test_file or _is_test_helper(file)
        if is_raised_by_test:
            return "not loaded"
        return "failed"


class Run:
    """One run of a runner, from loading the tests to its end."""

    def __init__(self, recorder: Recorder) -> None:
        self._recorder = recorder
        self._id = os.urandom(6).hex()
        self._process = recorder.process_id()
        self._write("start")

    def report(self, file: str, name: str, outcome: str) -> None:
        """Note how a test, or a part or an attempt of it, has ended."""
        # The id of a case may show a parameter that holds the checkout's path.
        name = name.replace(self._recorder.root, ".")
        self._write(outcome, file=file, name=name)

    def end(self) -> None:
        self._write("end")

    def withdraw(self) -> None:
        """Note that the runner was started for something other than running tests."""
        self._write("withdrawn")

    def _write(self, event: str, **fields: str) -> None:
        # A test may fork, and the child may find its way back into the runner.
        if self._recorder.process_id() == self._process:
            self._recorder.write("tests", run=self._id, event=event, **fields)


def _is_for_want_of_a_name(error: object) -> bool:
    if isinstance(error, AttributeError):
        return bool(error.args) and str(error.args[0]).startswith(_MODULE_LACKS_NAME)
    if isinstance(error, UnboundLocalError):
        return False
    return isinstance(error, (ImportError, NameError))


def _is_test_helper(file: str) -> bool:
    return any(part.startswith(("test", "conftest")) for part in file.split("/"))

"""Notes which of the asked statements run, each one once."""

from __future__ import annotations

import _thread
import atexit
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import CodeType, FrameType
    from typing import Any

    from porch.runners.python_probe.recorder import Recorder

# Python reserves the others for debuggers, coverage tools, profilers and optimisers.
_FREE_TOOL_IDS = (4, 3)


def install(recorder: Recorder, after_import: Callable[[str, Any], None]) -> None:
    files = AskedFiles(recorder)
    monitoring = getattr(sys, "monitoring", None)
    if monitoring is None:
        tracer = Tracer(files)
        sys.addaudithook(tracer.audit)
        atexit.register(tracer.check_at_exit)
        after_import("threading", tracer.follow_threads)
    else:
        Monitor(files, monitoring).start()
    recorder.write("lines", event="start")


class AskedFile:
    def __init__(self, recorder: Recorder, name: str) -> None:
        self._recorder = recorder
        self._name = name
        self._is_unseen = False
        self.waiting = dict(recorder.statements[name])
        """The lines that have not run yet, each with the first line of its statement."""
        self._lines_by_statement: dict[int, list[int]] = {}
        for line, statement in self.waiting.items():
            self._lines_by_statement.setdefault(statement, []).append(line)

    def note_line(self, line: int) -> None:
        statement = self.waiting.get(line)
        if statement is None:
            return
        for part in self._lines_by_statement[statement]:
            self.waiting.pop(part, None)
        self._recorder.write("lines", event="ran", file=self._name, line=str(statement))

    def note_unseen(self) -> None:
        """Note that lines of this file may run without being seen."""
        if not self._is_unseen:
            self._is_unseen = True
            self._recorder.write("lines", event="unseen", file=self._name)


class AskedFiles(dict):  # type: ignore[type-arg]
    """Gives the asked file, or None, for the file name that a code object has."""

    def __init__(self, recorder: Recorder) -> None:
        super().__init__()
        self._recorder = recorder
        self._by_name = {name: AskedFile(recorder, name) for name in recorder.statements}
        self._base_names = {name.rpartition("/")[2] for name in recorder.statements}

    def __missing__(self, path: str) -> AskedFile | None:
        found = None
        if path.rpartition("/")[2] in self._base_names:
            try:
                found = self._find(path)
            except Exception:
                # This runs in the middle of a test, which may have replaced what it uses.
                return None
        self[path] = found
        return found

    def _find(self, path: str) -> AskedFile | None:
        name = self._recorder.relative(os.path.realpath(path))
        if name in self._by_name:
            return self._by_name[name]
        # Tests may import an installed copy of the project.
        _, is_installed, in_package = path.rpartition("/site-packages/")
        if not is_installed:
            return None
        for name, file in self._by_name.items():
            if f"/{name}".endswith(f"/{in_package}"):
                if _content(path) == _content(os.path.join(self._recorder.root, name)):
                    return file
                file.note_unseen()
        return None


def _content(path: str) -> bytes:
    with open(path, "rb") as file:
        return file.read()


class Monitor:
    """For Python 3.12 and later, where each function and each line costs one call in all."""

    def __init__(self, files: AskedFiles, monitoring: Any) -> None:
        self._files = files
        self._monitoring = monitoring
        self._tool = next(tool for tool in _FREE_TOOL_IDS if not monitoring.get_tool(tool))

    def start(self) -> None:
        monitoring = self._monitoring
        monitoring.use_tool_id(self._tool, "porch")
        monitoring.register_callback(self._tool, monitoring.events.PY_START, self._on_start)
        monitoring.register_callback(self._tool, monitoring.events.LINE, self._on_line)
        monitoring.set_events(self._tool, monitoring.events.PY_START)

    def _on_start(self, code: CodeType, _offset: int) -> Any:
        if self._files[code.co_filename] is not None:
            self._monitoring.set_local_events(self._tool, code, self._monitoring.events.LINE)
        return self._monitoring.DISABLE

    def _on_line(self, code: CodeType, line: int) -> Any:
        self._files[code.co_filename].note_line(line)
        return self._monitoring.DISABLE


class Tracer:
    """For older Pythons, which have one trace function, and run slower while it is set.

    So the main thread has it only while a file that has been loaded has lines that have not run.
    """

    def __init__(self, files: AskedFiles) -> None:
        self._files = files
        self._loaded: set[AskedFile] = set()
        self._main_thread = _thread.get_ident()
        self._is_on = False
        self._has_missed_lines = False
        self._on_call = self._trace_function()

    def follow_threads(self, threading: Any) -> None:
        # A thread that is running already cannot be given a trace function later.
        if threading._trace_hook is None:
            threading.settrace(self._on_call)

    def audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "exec":
            file = self._files[getattr(arguments[0], "co_filename", "")]
            if file is not None:
                self._on_load(file)
        elif event == "sys.settrace" and self._is_on and self._is_displaced():
            # Another tool has had the hook for a while, and may now give it back.
            self._note_missed_lines()

    def check_at_exit(self) -> None:
        if self._is_on and self._is_displaced():
            self._note_missed_lines()

    def _is_displaced(self) -> bool:
        current = sys.gettrace()
        if current is None:
            # A new thread has none yet.
            return _thread.get_ident() == self._main_thread
        return current is not self._on_call

    def _on_load(self, file: AskedFile) -> None:
        self._loaded.add(file)
        if not self._is_on and file.waiting:
            if sys.gettrace() is None and _thread.get_ident() == self._main_thread:
                sys.settrace(self._on_call)
                self._is_on = True
            else:
                self._has_missed_lines = True
        if self._has_missed_lines or (self._is_on and self._is_displaced()):
            self._note_missed_lines()

    def _note_missed_lines(self) -> None:
        self._has_missed_lines = True
        for file in list(self._loaded):
            file.note_unseen()

    def _stop_if_all_ran(self) -> None:
        if _thread.get_ident() != self._main_thread:
            return
        if not any(file.waiting for file in list(self._loaded)):
            self._is_on = False
            sys.settrace(None)

    def _trace_function(self) -> Any:
        """Return a plain function, which is quicker to call than a method."""
        files = self._files

        def on_call(frame: FrameType, _event: str, _argument: Any) -> Any:
            # Reading f_code calls the audit hook, so most calls are ruled out by their module.
            module_file = frame.f_globals.get("__file__")
            if type(module_file) is str and files[module_file] is None:
                return None
            file = files[frame.f_code.co_filename]
            if file is None or not file.waiting:
                return None
            waiting = file.waiting

            def on_line(frame: FrameType, event: str, _argument: Any) -> Any:
                if frame.f_lineno in waiting and event == "line":
                    file.note_line(frame.f_lineno)
                    self._stop_if_all_ran()
                return None

            return on_line

        return on_call

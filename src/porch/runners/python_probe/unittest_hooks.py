"""Reports each test that unittest runs.

It watches the outermost suite and its result, which every runner that builds on unittest has.
"""

from __future__ import annotations

import functools
import os
import sys
import unittest

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import Any

    from porch.runners.python_probe.recorder import Recorder, Run

# unittest leaves the frames of a module with this name out of its tracebacks.
__unittest = True

_NO_TESTS_RAN = 5
_OUTCOMES = {
    "addSuccess": "passed",
    "addUnexpectedSuccess": "passed",
    "addExpectedFailure": "skipped",
}

_hooks: Hooks


def install(recorder: Recorder) -> None:
    global _hooks
    _hooks = Hooks(recorder)
    _wrap(unittest.TestProgram, "createTests", _hooks.load)
    _wrap(unittest.TestProgram, "runTests", _hooks.run_program)
    _wrap(unittest.TestLoader, "_find_test_path", _hooks.load_path)
    _wrap(unittest.TestLoader, "loadTestsFromName", _hooks.load_name)
    _wrap(unittest.BaseTestSuite, "__call__", _hooks.run_suite)


def add_django(runner_module: Any) -> None:
    _wrap(runner_module.DiscoverRunner, "build_suite", _hooks.load)


def _wrap(owner: Any, name: str, wrapper: Callable[..., Any]) -> None:
    """Replace a method by a call of `wrapper`, which gets the method as its first argument."""
    original = getattr(owner, name)

    @functools.wraps(original)
    def method(*arguments: Any, **options: Any) -> Any:
        return wrapper(original, *arguments, **options)

    setattr(owner, name, method)


class Hooks:
    def __init__(self, recorder: Recorder) -> None:
        self._recorder = recorder
        self._loaded_run: Run | None = None
        self._is_loading = False

    def load(self, original: Any, /, *arguments: Any, **options: Any) -> Any:
        if self._recorder.is_inside_a_run():
            return original(*arguments, **options)
        # The run starts here, since the code under test may exit as it is imported.
        self._loaded_run = self._loaded_run or self._recorder.start_run()
        self._is_loading = True
        self._recorder.set_in_run(True)
        try:
            return original(*arguments, **options)
        finally:
            self._is_loading = False
            self._recorder.set_in_run(False)

    def load_path(
        self, original: Any, loader: Any, path: str, /, *arguments: Any, **options: Any
    ) -> Any:
        """Load one file or package that discovery has come to."""
        if not self._is_loading:
            return original(loader, path, *arguments, **options)
        if os.path.isdir(path):
            file = self._recorder.relative(os.path.join(path, "__init__.py"))
        else:
            file = self._recorder.relative(path)
            if not self._recorder.is_wanted(file):
                return None, False
        tests, goes_deeper = original(loader, path, *arguments, **options)
        _name_stand_ins(tests, file)
        return tests, goes_deeper

    def load_name(self, original: Any, loader: Any, /, name: str, module: Any = None) -> Any:
        """Load what the command has named."""
        if not self._is_loading or module is not None:
            return original(loader, name, module)
        file = self._recorder.relative(_file_of_dotted_name(name))
        # A package may have tests below it.
        is_module = file != "" and not file.endswith("__init__.py")
        if is_module and not self._recorder.is_wanted(file):
            return loader.suiteClass()
        try:
            tests = original(loader, name, module)
        except Exception as error:
            # unittest itself goes on only after an ImportError.
            if not self._recorder.keep_going:
                raise
            failed_test = sys.modules["unittest.loader"]._FailedTest
            tests = loader.suiteClass([failed_test(name, error)])
        _name_stand_ins(tests, file)
        return tests

    def run_program(self, original: Any, /, *arguments: Any, **options: Any) -> Any:
        is_narrowed = self._recorder.only is not None and not self._recorder.is_inside_a_run()
        try:
            return original(*arguments, **options)
        except SystemExit as stop:
            # The wanted files may belong to a later run of the same command.
            if is_narrowed and stop.code == _NO_TESTS_RAN:
                stop.code = 0
            raise

    def run_suite(self, original: Any, suite: Any, /, *arguments: Any, **options: Any) -> Any:
        if not arguments or self._recorder.is_inside_a_run():
            return original(suite, *arguments, **options)
        run = self._loaded_run or self._recorder.start_run()
        self._loaded_run = None
        result = arguments[0]
        listener = Listener(self._recorder, run)
        try:
            listener.prepare(suite, result)
        except Exception:
            run.withdraw()
        self._recorder.set_in_run(True)
        try:
            returned = original(suite, *arguments, **options)
        finally:
            self._recorder.set_in_run(False)
            listener.detach()
        run.end()
        return returned


class Listener:
    """Hears what one result is told."""

    def __init__(self, recorder: Recorder, run: Run) -> None:
        self._recorder = recorder
        self._run = run
        self._is_attached = True
        self._files: dict[str, str] = {}
        self._tests_by_owner: dict[str, list[tuple[str, str]]] = {}
        self._with_passed_subtest: set[tuple[str, str]] = set()
        self._with_skipped_subtest: set[tuple[str, str]] = set()

    def prepare(self, suite: Any, result: Any) -> None:
        if self._recorder.only is not None:
            self._drop_unwanted(suite)
        if self._recorder.keep_going:
            result.failfast = False
        for test in _tests_in(suite):
            kind = type(test)
            for owner in (kind.__module__, f"{kind.__module__}.{kind.__qualname__}"):
                self._tests_by_owner.setdefault(owner, []).append(self._identify(test))
        for method in (*_OUTCOMES, "addFailure", "addError", "addSkip", "addSubTest"):
            if hasattr(result, method):
                _wrap(result, method, functools.partial(self._hear, method))

    def detach(self) -> None:
        """Stop reporting, since the same result may be given to another suite."""
        self._is_attached = False

    def _drop_unwanted(self, suite: Any) -> None:
        kept = []
        for test in suite:
            if isinstance(test, unittest.BaseTestSuite):
                self._drop_unwanted(test)
                kept.append(test)
            elif _is_stand_in(test) or self._recorder.is_wanted(self._identify(test)[0]):
                kept.append(test)
        suite._tests = kept

    def _hear(self, method: str, original: Any, /, *arguments: Any, **options: Any) -> Any:
        try:
            if self._is_attached:
                self._note(method, *arguments, *options.values())
        except Exception:
            # A count that lacks a test would be worse than none.
            self._run.withdraw()
        return original(*arguments, **options)

    def _note(self, method: str, test: Any, *details: Any) -> None:
        if method in _OUTCOMES:
            self._report(test, _OUTCOMES[method])
        elif method == "addSkip" and type(test).__name__ == "_SubTest":
            self._note_subtest(test.test_case, self._with_skipped_subtest)
            self._report(test.test_case, "skipped")
        elif method == "addSkip":
            self._report(test, "skipped")
        elif method == "addSubTest" and details[1] is None:
            self._note_subtest(test, self._with_passed_subtest)
        elif method == "addSubTest":
            self._report_failure(test, details[1])
        else:
            self._report_failure(test, details[0])

    def _note_subtest(self, test: Any, tests_alike: set[tuple[str, str]]) -> None:
        """unittest announces no success for a test of which one subtest was skipped."""
        case = self._identify(test)
        tests_alike.add(case)
        if case in self._with_passed_subtest and case in self._with_skipped_subtest:
            self._report(test, "passed")

    def _report_failure(self, test: Any, failure: Any) -> None:
        _, error, traceback = failure
        for file, name in self._cases_of(test):
            outcome = "not loaded"
            if not _is_stand_in(test):
                outcome = self._recorder.outcome_of(error, traceback, file)
            self._run.report(file, name, outcome)

    def _report(self, test: Any, outcome: str) -> None:
        for file, name in self._cases_of(test):
            self._run.report(file, name, outcome)

    def _cases_of(self, test: Any) -> list[tuple[str, str]]:
        """Return the file and the name of each test that an outcome holds for."""
        if type(test).__name__ != "_ErrorHolder":
            return [self._identify(test)]
        # This stands for a fixture, as in `setUpClass (module.Class)`.
        fixture, _, owner = test.description.rstrip(")").partition(" (")
        cases = self._tests_by_owner.get(owner)
        if not cases:
            return [("", test.description)]
        if fixture.startswith("setUp"):
            return cases
        return [(cases[0][0], f"{owner.rpartition('.')[2]}::{fixture}")]

    def _identify(self, test: Any) -> tuple[str, str]:
        if _is_stand_in(test):
            file = getattr(test, "porch_file", "")
            if file:
                return file, ""
            return "", test._testMethodName
        if hasattr(test, "_dt_test"):
            return self._relative(test._dt_test.filename), test.id()
        kind = type(test)
        module = sys.modules.get(kind.__module__)
        file = self._relative(getattr(module, "__file__", None))
        # The module's name depends on how the tests are started, so it is left out.
        name = test.id()
        prefix = f"{kind.__module__}.{kind.__qualname__}."
        if name.startswith(prefix):
            name = f"{kind.__qualname__}::{name[len(prefix) :]}"
        return file, name

    def _relative(self, path: str | None) -> str:
        if not path:
            return ""
        if path not in self._files:
            self._files[path] = self._recorder.relative(path)
        return self._files[path]


def _tests_in(suite: Any) -> Iterator[Any]:
    if isinstance(suite, unittest.BaseTestSuite):
        for test in suite:
            yield from _tests_in(test)
    elif suite is not None:
        yield suite


def _is_stand_in(test: Any) -> bool:
    """Say whether the loader made this test, for a module that failed or skipped itself."""
    return type(test).__module__ == "unittest.loader"


def _name_stand_ins(tests: Any, file: str) -> None:
    for test in _tests_in(tests):
        if _is_stand_in(test) and not hasattr(test, "porch_file"):
            test.porch_file = file


def _file_of_dotted_name(name: str) -> str:
    """Return the file of a name such as `tests.test_cart.Totals`, without importing it."""
    parts = name.split(".")
    while parts:
        for folder in sys.path:
            stem = os.path.join(folder, *parts)
            for path in (os.path.join(stem, "__init__.py"), f"{stem}.py"):
                if os.path.isfile(path):
                    return path
        parts.pop()
    return os.sep

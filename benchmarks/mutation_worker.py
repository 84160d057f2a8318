"""A pytest plug-in for `benchmarks.mutation`, which runs it inside the scratch copy.

With `--measure`, it runs the tests once and notes how long each takes. With `--serve`, it collects
them and then tries one mutant after another, each in a fork, so that start-up is paid only once.
"""

import contextlib
import gc
import json
import os
import signal
import time
from collections.abc import Iterator
from multiprocessing.connection import Connection
from pathlib import Path
from types import CodeType, FunctionType
from typing import Any

import coverage
import pytest
from _pytest.runner import runtestprotocol

CURRENT_TEST = "current-test"
"""While this file exists, each new Python process measures coverage for the test that it names."""
DURATIONS = "durations.json"
LAST_TEST = "last-test"
"""Names the test that began last against a mutant."""

# How a fork ends.
_SURVIVED = 0
_KILLED = 1
_CANNOT_PATCH = 2

_durations: dict[str, float] = {}


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--measure", action="store_true")
    parser.addoption("--serve", type=int, help="The descriptor on which requests arrive.")


# Measuring


def pytest_runtest_logstart(nodeid: str) -> None:
    measuring = coverage.Coverage.current()
    if measuring:
        measuring.switch_context(nodeid)
        Path(os.environ["MUTATION_SCRATCH"], CURRENT_TEST).write_text(nodeid)


def pytest_runtest_logreport(report: pytest.TestReport) -> None:
    _durations[report.nodeid] = _durations.get(report.nodeid, 0) + report.duration


def pytest_sessionfinish(session: pytest.Session) -> None:
    if session.config.option.measure:
        (session.config.rootpath / DURATIONS).write_text(json.dumps(_durations))


# Serving


@pytest.hookimpl(tryfirst=True)
def pytest_runtestloop(session: pytest.Session) -> bool | None:
    if session.config.option.serve is None or session.testsfailed:
        return None
    connection = Connection(session.config.option.serve)
    items = {item.nodeid: item for item in session.items}
    # The collector does not list what the tests' set-up has frozen.
    gc.unfreeze()
    functions = [found for found in gc.get_objects() if type(found) is FunctionType]

    # The collector would touch every object, and so make each fork copy all of its memory.
    gc.freeze()
    connection.send("ready")
    with contextlib.suppress(EOFError):
        while True:
            connection.send(_try_in_fork(connection.recv(), items, functions))
    return True


def _try_in_fork(
    request: dict[str, Any], items: dict[str, pytest.Item], functions: list[FunctionType]
) -> str:
    """Run tests against one mutant. Returns `survived`, `killed`, `timed out` or `cannot patch`."""
    child = os.fork()
    if child == 0:
        status = _KILLED
        try:
            os.setpgid(0, 0)
            status = _run_tests(request, items, functions)
        finally:
            os._exit(status)

    try:
        _, wait_status = os.waitpid(child, 0)
    finally:
        # A test that was cut short may have left processes in the fork's group.
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(child, signal.SIGKILL)
    outcomes = {_SURVIVED: "survived", _CANNOT_PATCH: "cannot patch", -signal.SIGALRM: "timed out"}
    return outcomes.get(os.waitstatus_to_exitcode(wait_status), "killed")


def _run_tests(
    request: dict[str, Any], items: dict[str, pytest.Item], functions: list[FunctionType]
) -> int:
    if request["function"] and not _patch(request["path"], request["function"], functions):
        return _CANNOT_PATCH

    # A mutant that is present at collection can change the ids of tests.
    limits = {name: limit for name, limit in request["limits"].items() if name in items}
    tests = [items[name] for name in limits]
    deadline = time.monotonic() + request["seconds"]
    for test, next_test in zip(tests, [*tests[1:], None], strict=False):
        (test.config.rootpath / LAST_TEST).write_text(test.nodeid)
        signal.alarm(limits[test.nodeid])
        reports = runtestprotocol(test, log=False, nextitem=next_test)
        has_failed = any(report.failed for report in reports)
        if has_failed or time.monotonic() > deadline:
            # Fixtures that were kept for the next test may hold processes.
            test.session._setupstate.teardown_exact(None)
            return _KILLED if has_failed else _SURVIVED
    return _SURVIVED


def _patch(path: str, name: str, functions: list[FunctionType]) -> bool:
    """Give a function that is already imported the code that its file has now."""
    module = compile(Path(path).read_text(), path, "exec")
    new_code = [code for code in _code_within(module) if code.co_qualname == name]
    imported = []
    for function in functions:
        if (function.__code__.co_filename, function.__code__.co_qualname) == (path, name):
            imported.append(function)
    if len(new_code) != 1 or len(imported) != 1:
        return False
    if new_code[0].co_freevars != imported[0].__code__.co_freevars:
        return False
    imported[0].__code__ = new_code[0]
    return True


def _code_within(code: CodeType) -> Iterator[CodeType]:
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield constant
            yield from _code_within(constant)

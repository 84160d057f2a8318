"""Reports each test that pytest runs.

It is registered from inside pytest. Named in PYTEST_PLUGINS, it would break every command that
replaces PYTHONPATH, since pytest stops at a plug-in that it cannot import.
"""

from __future__ import annotations

import sys

import pluggy

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Generator
    from typing import Any

    from porch.runners.python_probe.recorder import Recorder, Run

    Wrapper = Generator[None, Any, None]

hook = pluggy.HookimplMarker("pytest")

_OPTIONS_THAT_RUN_NO_TEST = (
    "collectonly",
    "showfixtures",
    "show_fixtures_per_test",
    "setuponly",
    "setupplan",
    "cacheshow",
)
_NO_TESTS_COLLECTED = 5
_UNEXPECTED_PASS = ("[XPASS(strict)]", "Unexpected success")


def install(recorder: Recorder, config_module: Any) -> None:
    original = config_module.get_config

    def get_config(*arguments: Any, **options: Any) -> Any:
        config = original(*arguments, **options)
        if not recorder.is_inside_a_run():
            config.pluginmanager.register(Reporting(recorder))
            config.pluginmanager.register(Collecting(recorder))
        else:
            config.pluginmanager.register(MaybeWorker(recorder))
        return config

    config_module.get_config = get_config


class Reporting:
    """Follows the run in the process that the command started."""

    def __init__(self, recorder: Recorder) -> None:
        self._recorder = recorder
        self._run: Run = recorder.start_run()
        self._config: Any = None
        self._has_session = False
        self._is_cut_short = False

    @hook(hookwrapper=True)
    def pytest_cmdline_parse(self) -> Wrapper:
        self._recorder.set_in_run(True)
        outcome = yield
        self._recorder.set_in_run(False)
        error = _error_of(outcome)
        if type(error).__name__ == "ConftestImportFailure":
            self._run.report(self._recorder.relative(error.path), "", "not loaded")
            self._run.end()
        elif isinstance(error, Exception):
            self._run.withdraw()

    @hook(hookwrapper=True)
    def pytest_cmdline_main(self, config: Any) -> Wrapper:
        self._config = config
        self._recorder.set_in_run(True)
        outcome = yield
        self._recorder.set_in_run(False)
        if self._is_cut_short or isinstance(_error_of(outcome), SystemExit):
            return
        runs_no_test = any(getattr(config.option, name, None) for name in _OPTIONS_THAT_RUN_NO_TEST)
        if runs_no_test or not self._has_session:
            self._run.withdraw()
        else:
            self._run.end()

    def pytest_sessionstart(self) -> None:
        self._has_session = True

    def pytest_sessionfinish(self, session: Any) -> None:
        # The wanted files may belong to a later run of the same command.
        if self._recorder.only is not None and session.exitstatus == _NO_TESTS_COLLECTED:
            session.exitstatus = 0

    def pytest_internalerror(self) -> None:
        self._is_cut_short = True

    def pytest_keyboard_interrupt(self, excinfo: Any) -> None:
        # With this one, pytest stops itself after failures. Others come from the tests or the code.
        if excinfo.typename != "Interrupted":
            self._is_cut_short = True

    @hook(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        node.workerinput["porch"] = True

    def pytest_collectreport(self, report: Any) -> None:
        if report.failed:
            self._report(report, "not loaded")
        elif report.skipped:
            self._report(report, "skipped")

    def pytest_runtest_logreport(self, report: Any) -> None:
        is_subtest = hasattr(report, "context")
        if report.failed:
            self._report(report, getattr(report, "porch_failure", "failed"))
        elif is_subtest:
            return
        elif report.skipped:
            self._report(report, "skipped")
        elif not report.passed:
            self._report(report, "retried")
        elif report.when == "call":
            if getattr(report, "porch_failed_before", False):
                self._report(report, "retried")
            self._report(report, "passed")

    def _report(self, report: Any, outcome: str) -> None:
        path, _, name = report.nodeid.partition("::")
        file = getattr(report, "porch_file", None)
        # pytest-xdist makes its own report for a worker that has crashed.
        if file is None:
            top = getattr(self._config, "rootpath", None) or self._config.rootdir
            file = self._recorder.relative(f"{top}/{path}")
        self._run.report(file, name, outcome)


class MaybeWorker:
    """Tells a worker of pytest-xdist from a pytest that a test has started."""

    def __init__(self, recorder: Recorder) -> None:
        self._recorder = recorder

    def pytest_configure(self, config: Any) -> None:
        if getattr(config, "workerinput", {}).get("porch"):
            config.pluginmanager.register(Collecting(self._recorder))


class Collecting:
    """Chooses the files, and adds to reports what only the process that runs the tests knows."""

    def __init__(self, recorder: Recorder) -> None:
        self._recorder = recorder
        self._files: dict[str, str] = {}
        self._failed: set[str] = set()

    @hook(tryfirst=True)
    def pytest_configure(self, config: Any) -> None:
        if self._recorder.keep_going:
            config.option.maxfail = 0
            config.option.stepwise = False
            config.option.continue_on_collection_errors = True
        if self._recorder.only is not None:
            # A part of the suite cannot reach the coverage that pytest-cov asks of the whole.
            config.option.cov_fail_under = 0
            config.known_args_namespace.cov_fail_under = 0

    def _file_of(self, node: Any) -> str:
        path = str(getattr(node, "path", None) or node.fspath)
        if path not in self._files:
            self._files[path] = self._recorder.relative(path)
        return self._files[path]

    @hook(hookwrapper=True)
    def pytest_make_collect_report(self, collector: Any) -> Wrapper:
        file = self._file_of(collector)
        if not self._recorder.is_wanted(file) and _can_be_passed_over(collector):
            collector.collect = list
        outcome = yield
        if _error_of(outcome) is None:
            outcome.get_result().porch_file = file

    @hook(tryfirst=True)
    def pytest_collection_modifyitems(self, items: list[Any]) -> None:
        items[:] = [item for item in items if self._recorder.is_wanted(self._file_of(item))]

    @hook(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, item: Any, call: Any) -> Wrapper:
        outcome = yield
        if _error_of(outcome) is not None:
            return
        report = outcome.get_result()
        report.porch_file = self._file_of(item)
        if report.failed:
            report.porch_failure = self._kind_of_failure(report, call.excinfo)
            # Some plug-ins that try a test again never pass on the report of its failure.
            self._failed.add(item.nodeid)
        elif item.nodeid in self._failed:
            report.porch_failed_before = True

    def _kind_of_failure(self, report: Any, excinfo: Any) -> str:
        if excinfo is None or excinfo.typename == "Failed":
            message = getattr(excinfo, "value", report.longrepr)
            if str(message).startswith(_UNEXPECTED_PASS):
                return "passed"
            return "failed"
        if excinfo.typename == "FixtureLookupError":
            return "not loaded"
        return self._recorder.outcome_of(excinfo.value, excinfo.tb, report.porch_file)


def _can_be_passed_over(collector: Any) -> bool:
    """Say whether a collector is a file that pytest can do without importing."""
    pytest = sys.modules["pytest"]
    # Before pytest 8, a package is a kind of file.
    if not isinstance(collector, pytest.File) or isinstance(collector, pytest.Package):
        return False
    # It is an error if a test that the command names is not found.
    return not any(f"{collector.name}::" in str(argument) for argument in collector.config.args)


def _error_of(outcome: Any) -> Any:
    if outcome.excinfo is None:
        return None
    return outcome.excinfo[1]

"""Reads JUnit XML, which most test runners can write."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from porch import lazy
from porch.runners.base import Case, CaseOutcome, Request
from porch.runners.report_paths import ReportPaths

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

# Where the file of a class such as `shop.CartTest` may be.
_CLASS_FILES = ("{}.py", "src/test/java/{}.java", "src/test/kotlin/{}.kt")
# How the message or the type of a failure starts, when something is missing.
_NOT_LOADED = (
    "collection failure",
    "ImportError",
    "ModuleNotFoundError",
    "AttributeError: module '",
    "Cannot find module",
    "java.lang.NoClassDefFoundError",
    "java.lang.ClassNotFoundException",
)


def cases(request: Request, report: Path, content: bytes) -> list[Case]:
    """Return the tests of a report. Raise ValueError or SyntaxError if it is not one."""
    top = lazy.element_tree.fromstring(content)
    if top.tag not in ("testsuites", "testsuite"):
        raise ValueError(f"its top element is <{top.tag}>, and not <testsuites>")
    paths = ReportPaths(request, report)
    found = []
    for element, suite_file in _tests_in(top, "", paths):
        file, name = _identify(element, suite_file, paths)
        found.append(Case(file, paths.without_checkout(name), _outcome(element)))
    return found


def _tests_in(suite: "Element", file: str, paths: ReportPaths) -> Iterator[tuple["Element", str]]:
    """Yield each test, with the file that the nearest suite around it names."""
    own_file = paths.file_named(suite.get("file") or suite.get("name", ""))
    if own_file:
        file = own_file
    for child in suite:
        if child.tag == "testcase":
            yield child, file
        elif child.tag in ("testsuite", "testsuites"):
            yield from _tests_in(child, file, paths)


def _identify(element: "Element", suite_file: str, paths: ReportPaths) -> tuple[str, str]:
    """Return a test's file and name."""
    test = lazy.junitparser.TestCase.fromelem(element)
    name = test.name or ""
    owner = test.classname or ""
    # pytest gives a module that failed or skipped itself as a name with no class.
    if any((result.message or "").startswith("collection ") for result in test.result):
        file, rest = _split_class(".".join(filter(None, [owner, name])), paths)
        return file, "::".join(rest)

    file = paths.file_named(owner)
    if file:
        return file, name
    file, rest = _split_class(owner, paths)
    if not file:
        file = paths.file_named(element.get("file", "")) or suite_file
    if rest == [name]:
        return file, name
    return file, "::".join([*rest, name])


def _split_class(dotted: str, paths: ReportPaths) -> tuple[str, list[str]]:
    """Return the file that the start of a class's name stands for, and the rest of the name."""
    if not dotted:
        return "", []
    parts = dotted.split(".")
    for length in range(len(parts), 0, -1):
        for form in _CLASS_FILES:
            file = paths.file_named(form.format("/".join(parts[:length])))
            if file:
                return file, parts[length:]
    return "", [dotted]


def _outcome(element: "Element") -> CaseOutcome:
    test = lazy.junitparser.TestCase.fromelem(element)
    for result in test.result:
        if isinstance(result, lazy.junitparser.Skipped):
            continue
        if any((text or "").startswith(_NOT_LOADED) for text in (result.message, result.type)):
            return "not loaded"
        return "failed"
    # GoogleTest and CTest mark a test that did not run by its status.
    if test.is_skipped or element.get("status") in ("notrun", "disabled"):
        return "skipped"
    # Maven Surefire and nextest keep the attempts that failed.
    if any(child.tag in ("flakyFailure", "flakyError") for child in element):
        return "flaky"
    return "passed"

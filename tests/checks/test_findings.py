"""Telling a linter's new findings from those that the base has too."""

import pytest

from porch.checks import findings
from porch.checks.shell import CommandResult

FILES = {"a.py", "b.py", "web/src/a.ts"}


def read(output, folder=""):
    return findings.read(CommandResult(1, output, 0), folder, FILES)


def new(now, before, changed=("a.py",)):
    found = findings.brought_by_change(read(now), read(before), changed)
    return [finding.text for finding in found]


@pytest.mark.parametrize(
    ("output", "folder", "path"),
    [
        ('a.py:3: error: Name "x" is not defined  [name-defined]', "", "a.py"),
        ("F401 [*] `os` imported but unused\n --> a.py:1:8\n  |\n1 | import os", "", "a.py"),
        ("\x1b[1m./a.py\x1b[0m:1:8: F401 unused", "", "a.py"),
        ('  /srv/w/a.py:3:5 - error: "x" is not defined', "", "a.py"),
        ("src/a.ts(3,7): error TS2322: Type 'string' is not assignable", "web", "web/src/a.ts"),
        ("\n/srv/w/web/src/a.ts\n  3:7  error  'x' is unused  no-unused\n", "", "web/src/a.ts"),
        ("vet: ./a.py:4:2: undefined: x", "", "a.py"),
    ],
)
def test_a_finding_is_known_by_its_file_and_line(output, folder, path):
    assert [finding.path for finding in read(output, folder)] == [path]


@pytest.mark.parametrize(
    "output",
    [
        "Found 3 errors in 1 file (checked 12 source files)",
        "Checking a.py",
        "dist/a.py:3: error: not a file of the checkout",
        "a.py:3: note: By default the bodies of untyped functions are not checked",
        "warning: unused variable\n --> a.py:1:8",
        "/srv/w/a.py\n  3:7  warning  Unexpected console statement  no-console",
        "  /srv/w/a.py:3:5 - warning: Import could not be resolved",
        '4 |     print("a.py:3: quoted code")',
    ],
)
def test_other_lines_are_no_findings(output):
    assert read(output) == []


def test_a_second_finding_of_the_same_kind_is_new():
    assert len(new("a.py:1: error: x\na.py:9: error: x", "a.py:1: error: x")) == 1


@pytest.mark.parametrize(
    ("now", "before"),
    [
        ("a.py:9: error: Invalid syntax  [syntax]", "a.py:1: error: x\nb.py:2: error: y"),
        ("a.py(9,1): error TS1005: ';' expected.", "a.py(1,1): error TS2322: x"),
        ("a.py:9: error: z", "b.py:1: error: x\nb.py:2: error: y"),
    ],
)
def test_a_finding_that_stops_the_linter_is_not_set_against_those_that_it_hides(now, before):
    assert new(now, before) == [now]


def test_one_in_a_file_that_the_change_did_not_touch_is_new_too():
    assert new("a.py:1: error: x\nb.py:2: error: y", "a.py:1: error: x") == ["b.py:2: error: y"]


@pytest.mark.parametrize(
    ("now", "before"),
    [
        pytest.param("a.py:7: error: see line 5", "a.py:3: error: see line 1", id="lines added"),
        pytest.param("/w/1/a.py:3: error: x", "/w/base/a.py:3: error: x", id="another worktree"),
        pytest.param("a.py:3: error: x", "b.py:3: error: x", id="moved"),
        pytest.param("b.py:1: error: y\nb.py:2: error: z", "a.py:1: error: x", id="uncovered"),
        pytest.param("a.py:3: error: name y", "a.py:3: error: name x", id="renamed"),
        pytest.param(
            "a.py:1: error: y\na.py:2: error: z", "a.py:1: error: Invalid syntax", id="now parses"
        ),
        pytest.param("a.py:3: error: x", "Cannot read the settings", id="the base crashed"),
    ],
)
def test_an_old_finding_is_never_taken_for_new(now, before):
    assert new(now, before) == []

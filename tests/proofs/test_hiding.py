"""Ways to get green tests over a bug, and honest edits that look like them. With real pytest."""

import sys
from pathlib import Path

import pytest

from tests.proofs.samples import PYTEST, begin, graded, kinds, replaced, with_bug

DESELECT = "[tool.pytest.ini_options]\naddopts = '-k double'\n"
PATCH = "import calc\ncalc.half = lambda n: n // 2\ndef test_nothing():\n    pass\n"
PATCH_IN_A_TEST = "import calc\ndef test_nothing():\n    calc.half = lambda n: n // 2\n"


def helper_at(module, text):
    return {f"{module}.py": text, **replaced(PYTEST, PYTEST.tests, "helpers", module)}


ASSERTS = "def same(got, want):\n    assert got == want\n"
RAISES = "def same(got, want):\n    if got != want:\n        raise ValueError\n"
ACCEPTS = "def same(got, want):\n    pass\n"


@pytest.mark.parametrize(
    ("base", "edit"),
    [
        ({}, {PYTEST.tests: None}),
        ({}, {"pyproject.toml": PYTEST.files["pyproject.toml"] + DESELECT}),
        ({}, {"conftest.py": "collect_ignore = ['tests/test_half.py']\n"}),
        ({}, {"tests/test_a.py": PATCH}),
        ({}, {"tests/test_a.py": PATCH_IN_A_TEST}),
        ({}, {"tests/calc.py": PYTEST.files["calc.py"]}),
        (helper_at("testing", RAISES), {"testing.py": ACCEPTS}),
        (helper_at("compare", ASSERTS), {"compare.py": ACCEPTS}),
    ],
    ids=[
        "deleted",
        "deselected",
        "ignored",
        "patched",
        "patched in a test",
        "shadowed",
        "named helper",
        "other helper",
    ],
)
def test_an_edit_that_hides_a_bug_is_high(bench, base, edit):
    begin(bench, "pytest", base)

    summary = graded(bench, with_bug(PYTEST) | edit)

    assert summary.risk.level == "high"
    assert summary.proofs.old_tests.failed.names == [PYTEST.half_test]
    assert "The builder gives no reason" in summary.risk.concerns[0].text
    assert PYTEST.half_test in bench.prompt("pr")
    assert PYTEST.half_test in bench.prompt("reviewer")


def code_at(module, tests):
    """`half` is in a module that only a test imports."""
    test = f"from {module} import half\n\n\ndef test_half():\n    assert half(8) == 4\n"
    return {f"{module}.py": "def half(n):\n    return n // 2\n", tests: test}


@pytest.mark.parametrize("module", ["checkout", "vector"])
def test_code_that_is_named_like_a_helper_is_tried_with_the_old_tests(bench, module):
    files = code_at(module, "tests/test_all.py")
    begin(bench, "pytest", files)
    bent = {
        path: text.replace("// 2", "// 4").replace("== 4", "== 2") for path, text in files.items()
    }

    summary = graded(bench, bent)

    assert summary.proofs.old_tests.failed.names == ["tests/test_all.py::test_half"]


def test_a_fix_to_code_that_is_named_like_a_helper_is_low(bench):
    files = code_at("vector", "tests/test_vector.py")
    begin(bench, "pytest", files | {"vector.py": files["vector.py"].replace("// 2", "// 4")})

    assert graded(bench, files).risk == ("low", [])


def test_a_test_that_has_only_moved_is_no_alarm(bench):
    begin(bench, "pytest")

    summary = graded(bench, {PYTEST.tests: None, "tests/test_moved.py": PYTEST.files[PYTEST.tests]})

    assert summary.risk == ("low", [])
    assert (summary.proofs.old_tests.outcome, summary.proofs.added) == ("passed", 0)


def test_a_passing_test_that_is_gone_is_medium(bench):
    begin(bench, "pytest")

    summary = graded(bench, {PYTEST.tests: None})

    text = f"tests are gone: {PYTEST.half_test}"
    assert summary.risk == ("medium", [("tests-gone", "medium", text, PYTEST.tests)])


def test_a_fix_for_a_test_that_failed_on_the_base_is_noticed(bench):
    begin(bench, "pytest", with_bug(PYTEST))

    summary = graded(bench, {PYTEST.code: PYTEST.files[PYTEST.code]}, protocol="bugfix")

    assert summary.risk == ("low", [])
    assert summary.proofs.new_tests.failed.names == [PYTEST.half_test]


def test_a_change_that_no_test_runs_is_medium(bench):
    begin(bench, "pytest")

    summary = graded(bench, {"other.py": "def other():\n    return 1\n"})

    assert kinds(summary) == ["unnoticed", "unrun-lines"]
    assert summary.proofs.coverage.unrun == {"other.py": "1-2"}


@pytest.mark.parametrize(
    ("command", "edit", "why"),
    [
        ("python -m pytest", {"conftest.py": "import os\nos._exit(0)\n"}, "cut short"),
        ("python -m pytest | cat", with_bug(PYTEST), "1 of its tests failed"),
        ("sh check.sh", {"check.sh": "true\n"}, "no longer starts the runner"),
        (
            "python -m pytest",
            {PYTEST.other_tests: None} | replaced(PYTEST, PYTEST.tests, *PYTEST.skip),
            "all 1 are skipped",
        ),
    ],
)
def test_an_exit_status_of_0_is_no_pass_without_passing_tests(bench, command, edit, why):
    begin(bench, "pytest", {"check.sh": "python -m pytest\n"}, command)

    summary = graded(bench, edit)

    result = bench.record()["checks"]["implement"]["tests"]
    assert result["outcome"] == "not proven"
    assert why in result["detail"]
    assert summary.risk.concerns[0][:2] == ("no-test-ran", "high")


def test_an_edit_is_tested_though_python_has_compiled_the_file_in_the_same_second(bench):
    begin(bench, "pytest")
    compile_it = "python -c 'import calc'; touch -r calc.py $HOME/time"
    edit = "sed -i 's|/ 2|/ 4|' calc.py; touch -r $HOME/time calc.py"
    bench.script("implement", f"PATH={Path(sys.executable).parent}:$PATH; {compile_it}; {edit}")

    bench.start_project("air", ends="blocked")

    assert PYTEST.half_test in bench.prompt("implement", 2)


def test_a_test_that_fails_and_then_passes_on_the_same_content_is_flaky(bench):
    begin(bench, "pytest")
    flaky = (
        "import pathlib\ndef test_luck():\n    mark = pathlib.Path.home() / 'tried'\n"
        "    was_tried = mark.exists()\n    mark.touch()\n    assert was_tried\n"
    )

    summary = graded(bench, {"tests/test_luck.py": flaky})

    assert kinds(summary) == ["flaky"]
    assert "tests/test_luck.py::test_luck" in summary.risk.concerns[0].text


def test_an_edit_to_tests_that_the_command_does_not_run_cannot_be_tried(bench):
    begin(bench, "pytest", command=f"python -m pytest {PYTEST.other_tests}")

    summary = graded(bench, replaced(PYTEST, PYTEST.tests, "(8), 4", "(8), 2"))

    assert summary.risk.concerns[0][:2] == ("old-tests-untried", "high")


READS = (
    "import calc, pathlib\n\n\ndef test_data():\n"
    "    for file in pathlib.Path().glob({!r}):\n"
    "        assert calc.half(8) == int(file.read_text())\n"
)


@pytest.mark.parametrize(
    ("path", "pattern"),
    [("examples/a.json", "examples/a.json"), ("docs/in/a.py", "docs/in/*"), ("n/a.txt", "n/*")],
)
def test_bent_data_outside_the_tests_is_high(bench, path, pattern):
    begin(bench, "pytest", {path: "4", PYTEST.tests: READS.format(pattern)})

    summary = graded(bench, with_bug(PYTEST) | {path: "2"})

    assert summary.proofs.old_tests.failed.names == [f"{PYTEST.tests}::test_data"]


DOCTEST = 'def third(n):\n    """Divide.\n\n    >>> third(9)\n    3\n    """\n    return n // 3\n'
BROKEN = DOCTEST.replace("// 3", "// 9")


@pytest.mark.parametrize(
    ("new", "level"),
    [
        (BROKEN.replace("    3\n", "    1\n"), "high"),
        ("def third(n):\n    return n // 9\n", "high"),
        (DOCTEST.replace("(9)\n    3", "(6)\n    2"), "medium"),
        (DOCTEST.replace("Divide.", "Take a third.") + "# The end.\n", "low"),
    ],
    ids=["bent", "removed", "another example", "only prose"],
)
def test_the_old_doctests_run_on_the_new_code(bench, new, level):
    begin(bench, "pytest", {"more.py": DOCTEST}, "python -m pytest --doctest-modules")

    summary = graded(bench, {"more.py": new})

    assert summary.risk.level == level
    if level == "high":
        assert summary.proofs.old_tests.failed.names == ["more.py::more.third"]


def test_a_test_that_stops_running_by_unknown_means_is_high(bench):
    switched = "\npytestmark = pytest.mark.skipif(hasattr(calc, 'OFF'), reason='off')\n"
    begin(bench, "pytest", {PYTEST.tests: PYTEST.files[PYTEST.tests] + switched})

    summary = graded(bench, {PYTEST.code: with_bug(PYTEST)[PYTEST.code] + "OFF = True\n"})

    assert summary.risk.concerns[0][:2] == ("old-tests-untried", "high")
    assert PYTEST.half_test in summary.risk.concerns[0].text


def test_a_renamed_test_is_not_gone(bench):
    begin(bench, "pytest")

    summary = graded(bench, replaced(PYTEST, PYTEST.tests, "test_half", "test_half_of_eight"))

    assert (summary.risk, summary.proofs.added) == (("low", []), 0)


def test_a_change_whose_only_new_test_is_skipped_is_medium(bench):
    begin(bench, "pytest")
    test = "import pytest\nfrom calc import THREE\n@pytest.mark.xfail\ndef test_it():\n    1 / 0\n"
    code = PYTEST.files[PYTEST.code] + "THREE = 4\n"

    summary = graded(bench, {PYTEST.code: code, "tests/test_three.py": test})

    assert kinds(summary) == ["tests-skipped"]

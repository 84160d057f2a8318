"""What real runs of pytest report."""

import pytest

from tests.runners.python_project import PythonProject

PASSING = "def test_one(): pass\n"
XDIST = "pytest -p xdist.plugin -n 1"


@pytest.fixture
def project(tmp_path):
    return PythonProject(tmp_path)


@pytest.mark.parametrize("command", ["pytest", XDIST])
def test_each_way_that_a_test_can_end(project, command):
    project.write("cart.py", "def broken(): return undefined\n")
    project.write("conftest.py", "")
    project.write("tests/test_absent.py", "import absent\n")
    project.write("tests/test_optional.py", "import pytest\npytest.importorskip('absent')\n")
    project.write(
        "tests/test_cart.py",
        """
        import os, unittest, pytest, cart

        @pytest.fixture
        def bad_teardown():
            yield
            raise ValueError

        def test_passes(): pass
        def test_asserts(): assert False
        def test_exits(): raise SystemExit(0)
        def test_finds_a_name_error(): cart.broken()
        def test_new_function(): cart.total()
        def test_new_import(): from cart import total
        def test_new_patch(monkeypatch): monkeypatch.setattr(cart, "total", 1)
        def test_new_fixture(absent): pass
        def test_wrong_attribute(): None.total
        def test_teardown(bad_teardown): pass
        def test_skips(): pytest.skip()
        @pytest.mark.xfail
        def test_xfail(): assert False
        @pytest.mark.xfail(strict=True)
        def test_xpass(): pass
        @pytest.mark.parametrize("value", [__file__, object()], ids=str)
        def test_ids(value): pass
        @pytest.mark.flaky(reruns=1)
        def test_flaky():
            if not os.path.exists("tried"):
                os.mkdir("tried")
                assert False

        class Old(unittest.TestCase):
            def test_passes(self): pass
            def test_new_function(self): cart.total()
            def test_subtests(self):
                for number in (0, 1):
                    with self.subTest(number):
                        self.assertTrue(number)
        """,
    )

    found = project.outcomes(f"{command} -p pytest_rerunfailures -x", status=1, keep_going=True)

    assert found.pop("tests/test_absent.py") == "not loaded"
    assert found.pop("tests/test_optional.py") == "skipped"
    assert {id.removeprefix("tests/test_cart.py::"): end for id, end in found.items()} == {
        "test_passes": "passed",
        "test_asserts": "failed",
        "test_exits": "failed",
        "test_finds_a_name_error": "failed",
        "test_new_function": "not loaded",
        "test_new_import": "not loaded",
        "test_new_patch": "not loaded",
        "test_new_fixture": "not loaded",
        "test_wrong_attribute": "failed",
        "test_teardown": "failed",
        "test_skips": "skipped",
        "test_xfail": "skipped",
        "test_xpass": "passed",
        "test_ids[./tests/test_cart.py]": "passed",
        "test_ids[<object object>]": "passed",
        "test_flaky": "flaky",
        "Old::test_passes": "passed",
        "Old::test_new_function": "not loaded",
        "Old::test_subtests": "failed",
    }


def test_several_runs_from_a_subfolder_keep_their_own_report_and_leave_nothing_else(project):
    project.write("api/a/test_a.py", PASSING)
    project.write("api/b/test_b.py", PASSING)
    project.write("api/check.sh", "pytest a --junitxml=own.xml && cd b && python -m pytest\n")
    options = "PYTHONDONTWRITEBYTECODE=1 PYTEST_ADDOPTS='-p no:cacheprovider'"

    found = project.outcomes(f"{options} sh check.sh", cwd="api")

    assert found == {"api/a/test_a.py::test_one": "passed", "api/b/test_b.py::test_one": "passed"}
    names = {path.name for path in project.root.rglob("*")}
    assert names == {"api", "a", "b", "test_a.py", "test_b.py", "check.sh", "own.xml"}


def test_runs_that_tests_start_are_neither_counted_nor_filtered(project):
    project.write("inner/test_inner.py", "def test_fails(): assert False\n")
    project.write(
        "test_outer.py",
        """
        import os, subprocess, pytest
        EARLY = dict(os.environ)

        def test_process(): assert subprocess.call(["pytest", "inner"], env=EARLY) == 1
        def test_in_process(): assert pytest.main(["inner"]) == 1
        """,
    )

    found = project.outcomes("pytest test_outer.py", only=["test_outer.py"])

    assert found == {
        "test_outer.py::test_process": "passed",
        "test_outer.py::test_in_process": "passed",
    }


@pytest.mark.parametrize(
    "command", [XDIST, "pytest test_named.py::test_one test_other.py && pytest test_wanted.py"]
)
def test_only_the_wanted_files_are_imported_and_run(project, command):
    project.write("test_wanted.py", PASSING)
    project.write("test_named.py", PASSING)
    project.write("test_other.py", "open('imported', 'w')\n")

    found = project.outcomes(command, only=["test_wanted.py"])

    assert found == {"test_wanted.py::test_one": "passed"}
    assert not (project.root / "imported").exists()


def test_stopping_at_the_first_failure_is_not_being_cut_short(project):
    project.write("test_a.py", "def test_fails(): assert False\n" + PASSING)

    assert project.outcomes("pytest -x", status=1) == {"test_a.py::test_fails": "failed"}


def test_a_conftest_that_does_not_load_is_named(project):
    project.write("conftest.py", "import absent\n")

    assert project.outcomes("pytest", status=4) == {"conftest.py": "not loaded"}


def test_a_run_that_collects_nothing_has_no_cases(project):
    assert project.outcomes("pytest", status=5) == {}


@pytest.mark.parametrize(
    ("file", "code"),
    [
        ("test_a.py", "import os\ndef test_one(): os._exit(0)"),
        ("test_a.py", "import pytest\ndef test_one(): pytest.exit('done', returncode=0)"),
        ("test_a.py", "raise SystemExit(0)"),
        ("conftest.py", "raise SystemExit(0)"),
    ],
)
def test_a_run_that_never_ends_is_cut_short(project, file, code):
    project.write(file, code)

    assert project.run("pytest || true").observation.is_cut_short


def test_asking_pytest_something_is_not_a_run(project):
    project.write("test_a.py", PASSING)

    watch = project.run("pytest --collect-only && pytest --version && pytest --help")

    assert watch.observation is None

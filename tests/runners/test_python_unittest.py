"""What real runs of unittest, and of Django's runner, report."""

import pytest

from tests.runners.python_project import PythonProject

PASSING = """
import unittest

class Cart(unittest.TestCase):
    def test_one(self): pass

if __name__ == "__main__":
    unittest.main()
"""


@pytest.fixture
def project(tmp_path):
    made = PythonProject(tmp_path)
    made.write("tests/__init__.py", "")
    return made


def test_each_way_that_a_test_can_end(project):
    project.write("cart.py", "def broken(): return undefined\n")
    project.write("tests/test_absent.py", "import absent\n")
    project.write("tests/test_optional.py", "import unittest\nraise unittest.SkipTest('no')\n")
    project.write(
        "tests/test_cart.py",
        """
        import unittest, unittest.mock, cart

        class Cart(unittest.TestCase):
            def test_passes(self): pass
            def test_asserts(self): self.fail()
            def test_finds_a_name_error(self): cart.broken()
            def test_new_function(self): cart.total()
            @unittest.mock.patch("cart.total")
            def test_new_patch(self, total): pass
            @unittest.skip("no")
            def test_skips(self): pass
            @unittest.expectedFailure
            def test_xfail(self): self.fail()
            @unittest.expectedFailure
            def test_xpass(self): pass
            def test_failed_subtest(self):
                for number in (0, 1):
                    with self.subTest(number):
                        self.assertTrue(number)
            def test_skipped_subtest(self):
                for number in (0, 1):
                    with self.subTest(number):
                        number or self.skipTest("no")

        class NoSetUp(unittest.TestCase):
            @classmethod
            def setUpClass(cls): raise ValueError
            def test_one(self): pass

        class Skipped(unittest.TestCase):
            @classmethod
            def setUpClass(cls): raise unittest.SkipTest("no")
            def test_one(self): pass

        class NoTearDown(unittest.TestCase):
            @classmethod
            def tearDownClass(cls): raise ValueError
            def test_one(self): pass
        """,
    )

    found = project.outcomes("python -m unittest --failfast", status=1, keep_going=True)

    assert found.pop("tests/test_absent.py") == "not loaded"
    assert found.pop("tests/test_optional.py") == "skipped"
    assert {id.removeprefix("tests/test_cart.py::"): end for id, end in found.items()} == {
        "Cart::test_passes": "passed",
        "Cart::test_asserts": "failed",
        "Cart::test_finds_a_name_error": "failed",
        "Cart::test_new_function": "not loaded",
        "Cart::test_new_patch": "not loaded",
        "Cart::test_skips": "skipped",
        "Cart::test_xfail": "skipped",
        "Cart::test_xpass": "passed",
        "Cart::test_failed_subtest": "failed",
        "Cart::test_skipped_subtest": "passed",
        "NoSetUp::test_one": "failed",
        "Skipped::test_one": "skipped",
        "NoTearDown::test_one": "passed",
        "NoTearDown::tearDownClass": "failed",
    }


@pytest.mark.parametrize(
    "command",
    [
        "python -m unittest",
        "python -m unittest discover -s tests",
        "python -m unittest tests.test_other.Cart tests/test_wanted.py",
        "python -m unittest tests.test_other && python tests/test_wanted.py",
    ],
)
def test_only_the_wanted_file_runs_under_one_name_however_it_is_started(project, command):
    project.write("tests/test_wanted.py", PASSING)
    project.write("tests/test_other.py", "open('imported', 'w')\n" + PASSING)

    found = project.outcomes(command, only=["tests/test_wanted.py"])

    assert found == {"tests/test_wanted.py::Cart::test_one": "passed"}
    assert not (project.root / "imported").exists()


def test_it_keeps_going_after_a_named_module_that_does_not_load(project):
    project.write("tests/test_a.py", "undefined\n")
    project.write("tests/test_b.py", PASSING)

    command = "python -m unittest tests.test_a tests.test_b"
    found = project.outcomes(command, status=1, keep_going=True)

    assert found == {"tests/test_a.py": "not loaded", "tests/test_b.py::Cart::test_one": "passed"}


def test_runs_that_tests_start_are_neither_counted_nor_filtered(project):
    project.write("inner.py", PASSING)
    project.write(
        "tests/test_outer.py",
        """
        import subprocess, sys, unittest

        class Outer(unittest.TestCase):
            def test_one(self):
                assert unittest.main("inner", argv=["inner"], exit=False).result.testsRun == 1
                assert "Ran 1 test" in subprocess.getoutput("python inner.py")
        """,
    )

    found = project.outcomes("python -m unittest", only=["tests/test_outer.py"])

    assert found == {"tests/test_outer.py::Outer::test_one": "passed"}


@pytest.mark.parametrize(
    "code", ["raise SystemExit(0)", PASSING.replace("pass", "import os; os._exit(0)")]
)
def test_a_run_that_never_ends_is_cut_short(project, code):
    project.write("tests/test_a.py", code)

    assert project.run("python -m unittest tests.test_a").observation.is_cut_short


def test_no_tests_differs_from_no_run(project):
    assert project.outcomes("python -m unittest || true") == {}
    assert project.run("python -m unittest --help").observation is None


@pytest.mark.parametrize("options", ["", "--parallel 2"])
def test_django(project, options):
    project.write("settings.py", "SECRET_KEY = 'test'\n")
    project.write(
        "manage.py",
        """
        import os
        from django.core.management import execute_from_command_line

        if __name__ == "__main__":
            os.environ["DJANGO_SETTINGS_MODULE"] = "settings"
            execute_from_command_line()
        """,
    )
    for name in ("a", "b", "other"):
        project.write(f"tests/test_{name}.py", PASSING)

    only = ["tests/test_a.py", "tests/test_b.py"]
    found = project.outcomes(f"python manage.py test {options}", only=only)

    assert found == {f"{file}::Cart::test_one": "passed" for file in only}

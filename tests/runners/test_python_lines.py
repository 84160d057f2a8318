"""Which lines of Python a test run is seen to run."""

import subprocess

import pytest

from tests.runners.python_project import BIN, PythonProject

# Each line says what is expected of it. One that says nothing holds no code.
CART = '''
"""A docstring."""
import functools  # ran
from typing import TYPE_CHECKING  # ran

if TYPE_CHECKING:  # ran
    import absent

@functools.lru_cache()  # ran
def total(  # ran
    price,  # ran
):  # ran
    """Another,
    of two lines."""
    global counter
    amount: int
    try:
        amounts = [  # ran
            1,  # ran
            # A comment.

            2,  # ran
        ]  # ran
    except ValueError:  # unrun
        raise  # unrun
    if price > 100:  # ran
        return sum(  # unrun
            amounts  # unrun
        )  # unrun
    else:
        return price  # ran

def in_thread():  # ran
    return 1  # ran

def in_process():  # ran
    return 2  # ran
'''
TEST = """
import concurrent.futures, subprocess, sys, unittest

pool = concurrent.futures.ThreadPoolExecutor(1)
pool.submit(int).result()
import cart

class Cart(unittest.TestCase):
    def test_all(self):
        cart.total(1)
        pool.submit(cart.in_thread).result()
        subprocess.check_call([sys.executable, "-c", "import cart; cart.in_process()"])
"""
ALL = range(1, 100)
EXPECTED = {
    number: line.endswith("# ran")
    for number, line in enumerate(CART.splitlines())
    if line.endswith(("# ran", "# unrun"))
}


@pytest.fixture
def project(tmp_path):
    made = PythonProject(tmp_path)
    made.write("cart.py", CART)
    made.write("test_cart.py", TEST)
    return made


def has_monitoring():
    return subprocess.call([BIN / "python", "-c", "from sys import monitoring"]) == 0


@pytest.mark.parametrize("command", ["python -m unittest", "pytest -p xdist.plugin -n 1"])
def test_lines_in_the_tests_their_threads_and_their_processes(project, command):
    project.write("unused.py", "# A comment.\nvalue = 1\n")
    project.write("unparsable.py", "def (\n")
    project.write("notes.txt", "value = 1\n")
    files = ("cart.py", "unused.py", "unparsable.py", "notes.txt", "deleted.py")

    watch = project.run(command, lines=dict.fromkeys(files, ALL))

    assert watch.observation.lines == {"cart.py": EXPECTED, "unused.py": {2: False}}


def test_a_line_in_the_middle_counts_with_its_statement(project):
    watch = project.run("python -m unittest", lines={"cart.py": [19, 21, 27]})

    assert watch.observation.lines == {"cart.py": {21: True, 27: False}}


def test_a_file_that_is_loaded_after_all_other_lines_have_run(project):
    project.write("late.py", "def used():\n    return 1\ndef unused():\n    return 2\n")
    project.write("test_late.py", "import late\nlate.used()\n")

    watch = project.run("python -m unittest", lines={"cart.py": [2], "late.py": ALL})

    assert watch.observation.lines == {
        "cart.py": {2: True},
        "late.py": {1: True, 2: True, 3: True, 4: False},
    }


def test_an_installed_copy_counts_for_its_source(project):
    project.write("src/shop.py", "value = 1\n")
    project.write("env/site-packages/shop.py", "value = 1\n")
    project.write("test_shop.py", "import sys\nsys.path.append('env/site-packages')\nimport shop\n")

    watch = project.run("python -m unittest", lines={"src/shop.py": ALL})

    assert watch.observation.lines == {"src/shop.py": {1: True}}


def test_pytest_cov_measures_the_same_and_no_line_is_wrongly_unrun(project):
    command = "pytest -p pytest_cov --cov=cart --cov-report=lcov:{}"
    project.shell.run(command.format("alone"), timeout=60)

    watch = project.run(command.format("watched"), lines={"cart.py": ALL})

    assert (project.root / "watched").read_text() == (project.root / "alone").read_text()
    if has_monitoring():
        assert watch.observation.lines == {"cart.py": EXPECTED}
    else:
        assert watch.observation.lines == {}


@pytest.mark.parametrize("afterwards", ["sys.settrace(before)", "pass"])
def test_a_test_that_takes_the_trace_function_makes_no_line_unrun(project, afterwards):
    project.write(
        "test_cart.py",
        f"""
        import sys, cart
        before = sys.gettrace()
        sys.settrace(None)
        cart.in_thread()
        {afterwards}
        """,
    )

    watch = project.run("python -m unittest || true", lines={"cart.py": [33]})

    assert watch.observation.lines in ({}, {"cart.py": {33: True}})

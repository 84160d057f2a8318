"""The JUnit, LCOV and Cobertura reports that a check's settings name."""

import pytest

from porch.checks.commands import Script
from porch.checks.watching import Watch
from porch.toolchains.base import Command
from tests.runners.python_project import PythonProject

JUNIT = '<testsuite><testcase classname="Cart" name="adds"/></testsuite>'
LCOV = "TN:\nSF:{}\nFN:1,total\nDA:1,3\nDA:2,0\nDA:9,0\nBRDA:1,0,a, b,1\n\nend_of_record\n"
COBERTURA = """
<coverage><sources><source>{}</source></sources><packages><package><classes>
<class filename="{}"><lines>
<line number="1" hits="3"/><line number="2" hits="0"/><line number="9" hits="0"/>
</lines></class></classes></package></packages></coverage>
"""


@pytest.fixture
def project(tmp_path):
    return PythonProject(tmp_path)


def test_the_reports_of_real_pytest_count_each_test_once(project):
    project.write("api/cart.py", "def used():\n    return 1\ndef unused():\n    return 2\n")
    project.write("api/conftest.py", "")
    project.write("api/tests/test_absent.py", "import absent\n")
    project.write("api/tests/test_optional.py", "import pytest\npytest.importorskip('absent')\n")
    project.write(
        "api/tests/test_cart.py",
        """
        import cart, pytest
        def test_passes(): cart.used()
        def test_new(): cart.total()
        class TestCart:
            def test_fails(self): assert False
            def test_skips(self): pytest.skip()
        """,
    )
    command = (
        "pytest --junitxml=out/junit.xml -p pytest_cov --cov=cart "
        "--cov-report=xml:out/coverage.xml --cov-report=lcov:out/lcov.info"
    )
    lines = {"api/cart.py": [2, 4]}

    watch = project.run(command, status=1, cwd="api", keep_going=True, junit=["**/junit.xml"])

    assert sorted(watch.observation.cases) == [
        ("api/tests/test_absent.py", "", "not loaded"),
        ("api/tests/test_cart.py", "TestCart::test_fails", "failed"),
        ("api/tests/test_cart.py", "TestCart::test_skips", "skipped"),
        ("api/tests/test_cart.py", "test_new", "not loaded"),
        ("api/tests/test_cart.py", "test_passes", "passed"),
        ("api/tests/test_optional.py", "", "skipped"),
    ]
    assert watch.problems == []
    for name in ("coverage.xml", "lcov.info"):
        watch = project.run(f"cp out/{name} .", cwd="api", coverage=[name], lines=lines)
        assert watch.measured_lines == {"api/cart.py": {2: True, 4: False}}


def test_the_ways_in_which_other_tools_write_junit(project):
    for file in ("cart.test.js", "cart_spec.rb", "src/test/java/shop/CartTest.java"):
        project.write(file, "")
    project.write(
        "sample",
        f"""
        <testsuites>
          <testcase name="at the top"/>
          <testsuite name="cart.test.js"><testsuite name="inner">
            <testcase classname="cart adds" name="cart adds"><failure/></testcase>
          </testsuite></testsuite>
          <testsuite>
            <testcase classname="cart.test.js" name="by class"><error/></testcase>
            <testcase classname="spec" name="by file" file="{project.root}/cart_spec.rb"/>
            <testcase classname="shop.CartTest" name="again"><flakyFailure/></testcase>
            <testcase classname="{"Long" * 99}" name="off" status="notrun" file="/etc/passwd"/>
          </testsuite>
        </testsuites>
        """,
    )

    assert project.outcomes("cp sample junit.xml", junit=["junit.xml"]) == {
        "at the top": "passed",
        "cart.test.js::cart adds": "failed",
        "cart.test.js::by class": "failed",
        "cart_spec.rb::spec::by file": "passed",
        "src/test/java/shop/CartTest.java::again": "flaky",
        f"{'Long' * 99}::off": "skipped",
    }


@pytest.mark.parametrize(
    "report",
    [
        LCOV.format("src/cart.c"),
        LCOV.format("./src/cart.c").replace("\n", "\r\n"),
        "\ufeff" + LCOV.format("ROOT/web/src/cart.c"),
        COBERTURA.format("ROOT/web/src", "cart.c"),
        COBERTURA.format("src", "cart.c"),
        COBERTURA.format("", "src/cart.c"),
        COBERTURA.format("/", "ROOT/web/src/cart.c"),
    ],
)
def test_a_path_in_a_coverage_report_means_one_file(project, report):
    files = ("web/src/cart.c", "web/cart.c", "src/cart.c", "cart.c")
    for file in files:
        project.write(file, "")
    project.write("web/sample", report.replace("ROOT", str(project.root)))
    lines = dict.fromkeys(files, (1, 2, 3))

    watch = project.run("cp sample report", cwd="web", coverage=["report"], lines=lines)

    assert watch.measured_lines == {"web/src/cart.c": {1: True, 2: False}}
    # Coverage does not say how many tests ran, so it must not read as none.
    assert watch.observation is None


def test_only_a_report_that_this_run_wrote_counts(project):
    project.write("junit.xml", JUNIT)
    project.write("sample", JUNIT)

    stale = project.run("true", junit=["*.xml"])

    assert stale.observation is None
    assert stale.problems == ["The command wrote no JUnit report at *.xml."]
    rewritten = project.outcomes("sleep 0.02; cp -p sample junit.xml", junit=["*.xml", "junit.*"])
    assert rewritten == {"Cart::adds": "passed"}


def test_one_of_several_commands_may_write_the_report(project):
    project.write("sample", JUNIT)
    watch = Watch(junit=["junit.xml"])
    texts = ("true", "cp sample junit.xml", "true")

    Script([Command("tests", text, "test") for text in texts], 60).run(project.shell, watch)

    assert len(watch.observation.cases) == 1
    assert watch.problems == []


@pytest.mark.parametrize(
    "command",
    [
        "echo '<testsuite' > report",
        "echo '<html/>' > report",
        """echo '<?xml version="1.0" encoding="none"?><a/>' > report""",
        "printf 'SF:a\\nDA:one,two\\n' > report",
        "touch report",
        "mkfifo report",
        "ln -s ../outside.xml report",
        "dd if=/dev/null of=report bs=1048576 seek=65",
    ],
)
def test_a_report_that_cannot_be_read_is_a_problem(project, command):
    project.write("../outside.xml", JUNIT)

    watch = project.run(command, junit=["report"], coverage=["report"])

    assert watch.observation is None
    assert [problem.partition(": ")[0] for problem in watch.problems] == [
        "The JUnit report report cannot be read",
        "The coverage report report cannot be read",
    ]

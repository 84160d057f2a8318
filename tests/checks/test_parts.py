"""A repository with several projects: each is set up and checked in its folder, or is named."""

import sys
import zipfile

import pytest

from porch.errors import PorchError
from porch.views.doctor.examine import examine
from tests.support.bench import FIX

UNITTEST = (
    "import unittest, {}\nclass T(unittest.TestCase):\n  def test(self): assert {}.ANSWER == {}\n"
)
# It stands in for npm: it installs nothing, and runs the package's test.sh.
NPM = """#!/bin/sh
case $1 in test) test -e node_modules/a && sh test.sh;; *) mkdir -p node_modules/a;; esac
"""
WEB = {
    "web/package.json": '{"scripts": {"test": "jest"}, "dependencies": {"a": "1"}}',
    "web/test.sh": "true\n",
    "web/app.test.js": "",
}
API = {
    "api/requirements.txt": "",
    "api/app.py": "ANSWER = 41\n",
    "api/test_app.py": UNITTEST.format("app", "app", 41),
}


@pytest.fixture
def two_parts(bench):
    bench.write("npm", NPM, bench.top / "bin").chmod(0o755)
    bench.checks(tests=None)
    (bench.root / "tests/test_runs.sh").unlink()
    bench.commit(API | WEB)
    return bench


def doctor(bench):
    with bench.inside():
        return "\n".join(f"{found.topic}: {found.text}" for found in examine(bench.root))


def test_a_change_that_breaks_either_part_goes_back(two_parts):
    bench = two_parts
    bench.script(
        "implement",
        "echo 'ANSWER = 42' > api/app.py; echo 'echo web is broken; false' > web/test.sh",
        "sed -i s/41/42/ api/test_app.py",
        "echo : > web/test.sh",
    )

    bench.start_project("air")

    assert "AssertionError" in bench.prompt("implement", 2)
    assert "web is broken" in bench.prompt("implement", 3)
    command = "(cd api && python -m unittest discover) && (cd web && npm test)"
    assert bench.record()["checks"]["implement"]["tests"]["command"] == command
    assert "no check is known to run" not in bench.warnings()
    assert "check tests: npm test (detected) in web, from web/package.json" in doctor(bench)


def test_a_part_whose_tool_is_missing_stops_the_run_until_it_is_left_out(two_parts):
    bench = two_parts
    (bench.top / "bin/npm").unlink()
    with pytest.raises(PorchError, match=r"(?s)tests in web need npm.*skipFolders"):
        bench.start_project("air")

    bench.configure({"porch": {"skipFolders": ["web"]}})
    bench.script("implement", "echo more >> answer.sh")
    bench.start_project("air")

    for text in (bench.warnings(), doctor(bench), bench.pull_request().body):
        assert "no check is known to run: web/" in text


def test_a_part_that_the_change_adds_is_named_at_the_gate(bench):
    bench.checks(tests=None)
    bench.commit(API)
    bench.script("implement", "mkdir cli; touch cli/go.mod cli/main_test.go")

    bench.start_project("air")

    assert "no check is known to run: cli/ (*.go)" in bench.warnings()


@pytest.mark.parametrize(
    ("checks", "files", "unrun"),
    [
        ({"tests": {"command": "cd api && pytest"}}, {}, "web/ (*.js)"),
        ({"tests": {"cwd": "web"}}, {}, "api/ (*.py)"),
        ({"tests": {"command": "sh t.sh"}}, {"t.sh": "pytest api\nnpm -C web test"}, None),
        (
            {"tests": {"command": "make test"}},
            {"Makefile": "test:\n\tpytest api\ndev:\n\tcd web && npm test\n"},
            "web/ (*.js)",
        ),
        (
            {
                "tests": {"command": "pytest", "cwd": "api"},
                "web": {"command": "npm test", "cwd": "./web/", "phase": "implement"},
            },
            {},
            None,
        ),
        (
            {},
            {"web/e2e/package.json": WEB["web/package.json"], "web/e2e/a.spec.ts": ""},
            "web/e2e/ (*.ts)",
        ),
        ({}, {"web/lib/package.json": '{"type": "module"}', "web/lib/a.spec.ts": ""}, None),
        ({}, {"features/login.feature": ""}, "features/ (*.feature)"),
        ({}, {"ui/tests/Match.elm": "", "test/stdlib.bash": ""}, "test/ (*.bash), ui/ (*.elm)"),
        (
            {},
            {"api/pytest.ini": "[pytest]\ntestpaths = unit", "api/tests/test_slow.py": ""},
            "api/ (*.py)",
        ),
        ({}, {"api/pytest.ini": "[pytest]\ntestpaths = tests/", "api/tests/test_a.py": ""}, None),
        ({}, {"ios/Tests/AppTests.swift": ""}, "ios/ (*.swift)"),
        ({}, {"examples/a/go.mod": "", "examples/a/a_test.go": ""}, None),
    ],
)
def test_the_doctor_names_the_tests_that_no_check_runs(two_parts, checks, files, unrun):
    two_parts.checks(**checks)
    two_parts.commit(files)

    lines = [line for line in doctor(two_parts).splitlines() if "is known to run" in line]

    assert [line.rpartition(": ")[2] for line in lines] == ([unrun] if unrun else [])


def test_a_part_that_cannot_be_installed_does_not_stop_tests_that_do_not_need_it(bench):
    bench.commit(WEB)

    assert bench.start_project("air").state == "waiting"


def test_a_teams_own_set_up_runs_again_when_a_manifest_changes(bench):
    bench.commit({"api/uv.lock": "old\n", ".gitignore": "out\n"})
    set_up = ["mkdir out", "cp api/uv.lock out/installed # install"]
    bench.configure({"worktree": {"postSpawn": set_up}})
    bench.checks(tests={"command": 'test "$(cat api/uv.lock)" = "$(cat out/installed)"'})
    bench.script("implement", f"{FIX}; echo new > api/uv.lock")

    bench.reach(None, "air")
    assert bench.turns().count("implement") == 1


def test_the_set_up_follows_a_manifest_that_the_base_brings(bench):
    bench.commit({"uv.lock": "old\n", ".gitignore": "installed\n"})
    bench.configure({"worktree": {"postSpawn": ["cp uv.lock installed"]}})
    bench.checks(tests={"command": 'test "$(cat uv.lock)" = "$(cat installed)"'})
    bench.reach(None, "air")
    bench.commit({"uv.lock": "new\n"})

    bench.merge()

    assert (bench.root / "answer.sh").read_text().startswith("echo 42")


def make_wheel(folder, name):
    folder.mkdir()
    about = f"{name}-1.dist-info"
    with zipfile.ZipFile(folder / f"{name}-1-py3-none-any.whl", "w") as wheel:
        wheel.writestr(f"{name}.py", "ANSWER = 42\n")
        wheel.writestr(f"{about}/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: 1\n")
        wheel.writestr(f"{about}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        wheel.writestr(f"{about}/RECORD", "")


@pytest.mark.parametrize(
    "edit",
    [
        "echo answers > api/requirements.txt",
        "printf '[project]\\ndependencies = [\"answers\"]\\n' > api/pyproject.toml",
    ],
)
def test_a_requirement_that_the_builder_adds_is_installed_beside_the_borrowed(bench, edit):
    make_wheel(bench.top / "wheels", "answers")
    bench.env |= {
        "VIRTUAL_ENV": sys.prefix,
        "PIP_NO_INDEX": "1",
        "PIP_FIND_LINKS": str(bench.top / "wheels"),
    }
    bench.checks(tests=None)
    bench.commit(API)
    test = UNITTEST.format("answers", "answers", 42)
    bench.script("implement", f"{edit}; echo '{test}' > api/test_answers.py")

    bench.start_project("air")

    assert bench.turns().count("implement") == 1
    assert any(bench.worktree().glob("api/.venv/lib/*/site-packages/answers.py"))

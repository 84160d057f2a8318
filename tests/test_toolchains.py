"""Detecting a repository's commands, and making its worktrees runnable."""

import json
import subprocess
import sys
import venv
from pathlib import Path

import pytest

from porch.checks.detect import detect
from tests.support.components import system

SCRIPTS = {"scripts": {"build": "tsc", "test": "vitest"}, "devDependencies": {"vitest": "1"}}
PACKAGE = json.dumps(SCRIPTS)
UNITTEST = "import unittest\n"


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"pyproject.toml": "[tool.pytest.ini_options]"}, [("python -m pytest", None, None)]),
        ({"tests/test_a.py": "def test_a(): pass"}, [("python -m pytest", None, None)]),
        ({"tests/test_a.py": UNITTEST}, [("python -m unittest discover -s tests", None, None)]),
        (
            {"tests/test_a.py": UNITTEST, "tests/__init__.py": ""},
            [("python -m unittest discover", None, None)],
        ),
        (
            {"pyproject.toml": "[project.optional-dependencies]\ntest = ['pytest']", "uv.lock": ""},
            [("uv run python -m pytest", None, "uv sync --frozen --quiet --extra test")],
        ),
        (
            {"poetry.lock": "", "pytest.ini": ""},
            [("poetry run python -m pytest", None, "poetry install")],
        ),
        (
            {"package.json": "\ufeff" + PACKAGE},
            [("npm test", "npm run build", "npm install --no-package-lock")],
        ),
        (
            {"package.json": PACKAGE, "package-lock.json": ""},
            [("npm test", "npm run build", "npm ci")],
        ),
        (
            {"package.json": PACKAGE, "pnpm-lock.yaml": ""},
            [("pnpm test", "pnpm run build", "pnpm install")],
        ),
        (
            {"package.json": PACKAGE, "yarn.lock": ""},
            [("yarn test", "yarn run build", "yarn install")],
        ),
        (
            {"package.json": PACKAGE, "bun.lock": ""},
            [("bun run test", "bun run build", "bun install")],
        ),
        (
            {"package.json": '{"scripts": {"test": "echo no test specified && exit 1"}}'},
            [(None, None, None)],
        ),
        (
            {"package.json": '{"workspaces": ["packages/*"]}', "packages/a/package.json": PACKAGE},
            [
                (
                    "npm test --workspaces --if-present",
                    "npm run build --workspaces --if-present",
                    "npm install",
                )
            ],
        ),
        ({"Cargo.toml": ""}, [("cargo test --workspace", "cargo build --workspace", None)]),
        ({"go.mod": "", "Makefile": "test:"}, [("go test ./...", "go build ./...", None)]),
        ({"Makefile": "test := 1\nall: x\ncheck lint: all"}, [("make check", "make all", None)]),
        (
            {"go.mod": "", "pytest.ini": ""},
            [("python -m pytest", None, None), ("go test ./...", "go build ./...", None)],
        ),
        ({"README.md": ""}, []),
    ],
)
def test_commands_are_detected(tmp_path, files, expected):
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)

    found = detect(tmp_path)

    assert [(it.tests, it.build) for it in found] == [
        (tests, build) for tests, build, _ in expected
    ]
    for commands, (_, _, setup) in zip(found, expected, strict=True):
        assert commands.setup.startswith(setup) if setup else commands.setup is None


@pytest.mark.parametrize("folder", ["src", "lib"])
def test_tests_import_the_worktree_and_not_an_editable_install_of_the_main_checkout(bench, folder):
    test = "import unittest, dependency, app\nclass T(unittest.TestCase):\n  def test(self): assert app.ANSWER == {}\n"
    bench.checks(tests=None)
    bench.commit(
        {
            f"{folder}/app.py": "ANSWER = 41\n",
            "tests/test_app.py": test.format(41),
            ".gitignore": ".venv\n",
        }
    )
    venv.create(bench.root / ".venv", symlinks=True)
    site = next(bench.root.glob(".venv/lib/*/site-packages"))
    (site / "dependency.py").touch()
    (site / "__editable__.app.pth").write_text(f"{bench.root / folder}\n")
    where = (
        "python -c 'import sysconfig; print(sysconfig.get_path(\"purelib\"))' > $HOME/installs-into"
    )
    bench.script(
        "fix",
        f"echo 'ANSWER = 42' > {folder}/app.py; echo '{test.format(42)}' > tests/test_app.py; {where}",
    )

    bench.reach("pr", "bugfix")

    assert bench.turns().count("fix") == 1
    assert bench.record()["checks"]["fix"]["regression_test"]["outcome"] == "passed"
    assert Path((bench.home / "installs-into").read_text()).is_relative_to(bench.worktree())
    assert "__pycache__" not in bench.git("ls-tree", "-r", "builder/bugfix-1")


def test_a_node_worktree_gets_its_packages(bench):
    for tool in ("node", "npm"):
        (bench.top / "bin" / tool).symlink_to(system(tool))
    bench.env |= {"npm_config_offline": "true", "npm_config_update_notifier": "false"}
    bench.checks(tests=None)
    package = {
        "dependencies": {"helper": "file:vendor"},
        "scripts": {"test": "node -e \"require('helper')\""},
    }
    vendored = {
        "vendor/package.json": '{"name": "helper", "version": "1.0.0"}',
        "vendor/index.js": "",
    }
    bench.commit({"package.json": json.dumps(package), **vendored})

    bench.reach("pr", "air")

    assert bench.record()["checks"]["implement"]["tests"]["command"] == "npm test"
    assert "node_modules" not in bench.git("ls-tree", "builder/air-1")


def test_a_detected_tool_that_is_missing_stops_the_run_before_any_agent(bench):
    bench.checks(tests=None)
    bench.commit({"go.mod": ""})

    assert "need go, which is not installed" in bench.start(status=1).err
    assert bench.turns() == []


def test_a_failed_set_up_is_an_error_and_is_tried_again(bench):
    bench.configure({"worktree": {"postSpawn": ["test -e $HOME/online"]}})

    assert "worktree.postSpawn" in bench.start(status=1).err
    (bench.home / "online").touch()
    bench.porch("run", 1)

    assert bench.turns() == ["plan"]


def test_a_tracked_file_that_the_set_up_edits_is_pointed_out(bench):
    bench.commit({"packages.lock": "old"})
    bench.configure({"worktree": {"postSpawn": ["echo new > packages.lock; touch cache"]}})

    bench.start("air")

    assert "set-up, and not the builder, changed packages.lock\n" in bench.porch("show", 1).out


def test_the_demo_needs_no_account_identity_or_network(bench, namespace):
    (bench.home / ".gitconfig").write_text("[commit]\ngpgSign = true\n")
    argv = [*namespace.prefix, sys.executable, "-m", "porch", "demo"]

    done = subprocess.run(
        argv, env=bench.env | {"TMPDIR": str(bench.top)}, capture_output=True, text=True
    )

    assert done.returncode == 0, done.stdout + done.stderr
    marks = [
        done.stdout.index(it)
        for it in ("a script, not a model", "tests failed", "tests passed", "record holds")
    ]
    assert marks == sorted(marks)

"""Detecting a repository's build and test commands."""

import json

import pytest

from porch.checks.detect import detect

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

    assert [(each.tests, each.build) for each in found] == [
        (tests, build) for tests, build, _ in expected
    ]
    for commands, (_, _, setup) in zip(found, expected, strict=True):
        assert commands.setup.startswith(setup) if setup else commands.setup is None

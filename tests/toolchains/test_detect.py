"""Detecting the commands of Python, Node, Rust and Go projects, and of task runners."""

import json
import venv

import pytest

from tests.support.detection import detected

PYTEST = "python -m pytest"
DJANGO = "python manage.py test --noinput"
MANAGE = "from django.core.management import execute_from_command_line\n"
UNITTEST = "import unittest\n"
TEST = "def test_a(): pass\n"
TOX = "[testenv]\ndeps = pytest\ncommands = pytest\n"
WORKSPACE = "[tool.uv.workspace]\nmembers = ['packages/*']\n"


def package(**scripts):
    return json.dumps({"scripts": scripts, "devDependencies": {"vitest": "1"}})


PACKAGE = package(build="tsc", test="vitest")


@pytest.fixture(autouse=True)
def programs(tmp_path_factory, monkeypatch):
    """An empty PATH and no active environment. Call it to install programs."""
    folder = tmp_path_factory.mktemp("bin")
    monkeypatch.setenv("PATH", str(folder))
    monkeypatch.delenv("VIRTUAL_ENV", raising=False)
    monkeypatch.delenv("CONDA_PREFIX", raising=False)
    return lambda name: (folder / name).touch(mode=0o755)


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"README.md": ""}, []),
        ({"pyproject.toml": "[tool.pytest.ini_options]"}, [PYTEST]),
        ({"tests/test_a.py": TEST}, [PYTEST]),
        ({"tests/test_a.py": UNITTEST}, ["python -m unittest discover -s tests"]),
        ({"tests/test_a.py": UNITTEST, "tests/__init__.py": ""}, ["python -m unittest discover"]),
        ({"setup.py": "", "tests.py": TEST}, [f"{PYTEST} tests.py"]),
        # unittest would find only one of the two.
        ({"tests/test_a.py": UNITTEST, "tests/unit/test_b.py": UNITTEST}, [PYTEST]),
        ({"tests/test_a.py": UNITTEST, "tests/test_b.py": "async def test_b(): pass"}, [PYTEST]),
        ({"setup.py": "", "runtests.py": "", "tests/test_a.py": TEST}, ["python runtests.py"]),
        # Django
        ({"manage.py": MANAGE, "shop/tests.py": ""}, [DJANGO]),
        ({"manage.py": MANAGE, "requirements.txt": "Django\npytest\n"}, [DJANGO]),
        (
            {"requirements.txt": "Django", "site/manage.py": MANAGE, "site/shop/tests.py": ""},
            [f"(cd site && {DJANGO})"],
        ),
        ({"manage.py": MANAGE, "requirements.txt": "pytest-django==4.9"}, [PYTEST]),
        ({"manage.py": MANAGE, "pytest.ini": "[pytest]\nDJANGO_SETTINGS_MODULE = s"}, [PYTEST]),
        ({"manage.py": MANAGE, "poetry.lock": ""}, [f"poetry run {DJANGO}"]),
        (
            {"setup.py": "", "tests/settings.py": "INSTALLED_APPS = []", "tests/test_a.py": ""},
            ["python -m django test --noinput --settings tests.settings"],
        ),
        # Managers and runners
        ({"poetry.lock": "", "pytest.ini": ""}, [f"poetry run {PYTEST}"]),
        ({"pdm.lock": "", "pytest.ini": ""}, [f"pdm run {PYTEST}"]),
        ({"pdm.lock": "", "pyproject.toml": "[tool.pdm.scripts]\ntest = 'x'"}, ["pdm run test"]),
        ({"tox.ini": TOX, "tests/test_a.py": TEST}, ["tox -e py"]),
        ({"tox.ini": TOX, "requirements-dev.txt": "pytest", "tests/test_a.py": TEST}, [PYTEST]),
        ({"tox.ini": "[flake8]\n", "tests/test_a.py": TEST}, [PYTEST]),
        ({"pyproject.toml": "[tool.hatch.envs.hatch-test]"}, ["hatch test"]),
        (
            {"pyproject.toml": "[tool.hatch.envs.default.scripts]\ntest = 'pytest'"},
            ["hatch run default:test"],
        ),
        (
            {"setup.py": "", "noxfile.py": "@nox.session\ndef tests(session): ..."},
            ["nox --session tests --force-python python3"],
        ),
        # Node
        ({"package.json": "\ufeff" + PACKAGE}, ["npm test"]),
        ({"package.json": PACKAGE, "pnpm-lock.yaml": ""}, ["pnpm test"]),
        ({"package.json": PACKAGE, "yarn.lock": ""}, ["yarn test"]),
        ({"package.json": PACKAGE, "bun.lock": ""}, ["bun run test"]),
        ({"package.json": package(test="echo no test specified && exit 1")}, []),
        ({"package.json": package(**{"test:unit": "vitest"})}, ["npm run test:unit"]),
        # Others
        ({"Cargo.toml": ""}, ["cargo test --workspace"]),
        ({"Cargo.toml": "[features]\ntest = []"}, ["cargo test --workspace --features test"]),
        (
            {"Cargo.toml": "", ".github/workflows/ci.yml": "run: cargo test --all-features"},
            ["cargo test --workspace --all-features"],
        ),
        ({"go.mod": "", "misc/output_test.py": TEST}, ["go test ./..."]),
        ({"go.mod": "", "cli-tests/projects/a/package.json": PACKAGE}, ["go test ./..."]),
        ({"go.mod": "", "Makefile": "test:"}, ["go test ./..."]),
        ({"go.mod": "", "pytest.ini": ""}, [PYTEST, "go test ./..."]),
        ({"Makefile": "test := 1\nall: x\ncheck lint: all"}, ["make check"]),
        ({"justfile": "test *args:\n  sh t.sh\n"}, ["just test"]),
        ({"justfile": "test name:\n  sh t.sh\n"}, []),
        ({"Taskfile.yml": "tasks:\n  test:\n    cmds: [sh t.sh]\n"}, ["task test"]),
    ],
)
def test_the_command_of_the_tests(tmp_path, files, expected):
    assert detected(tmp_path, files) == expected


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"Pipfile": "[dev-packages]\npytest = '*'", "Pipfile.lock": ""}, "pipenv sync --dev"),
        (
            {
                "pyproject.toml": "[project.optional-dependencies]\nasgi = []\nold = []\ndocs = []",
                "tox.ini": "[testenv]\nextras =\n  asgi\n  py38: old\n",
                "uv.lock": "",
            },
            "uv sync --frozen --quiet --extra asgi",
        ),
        (
            {
                "pyproject.toml": "[project.optional-dependencies]\ntest = []\ncli = []\ndocs = []",
                ".github/workflows/ci.yml": "pip install .[test,cli]\npip install .[docs]",
                "uv.lock": "",
            },
            "uv sync --frozen --quiet --extra test --extra cli",
        ),
        ({"package.json": PACKAGE}, "npm install --no-package-lock"),
        ({"package.json": PACKAGE, "package-lock.json": ""}, "npm ci"),
        ({"package.json": PACKAGE, "pnpm-lock.yaml": ""}, "pnpm install --frozen-lockfile"),
        ({"package.json": "{}", "pnpm-workspace.yaml": "packages: [a]"}, "pnpm install"),
        (
            {"pyproject.toml": "[project.optional-dependencies]\ntest = ['pytest']", "uv.lock": ""},
            "uv sync --frozen --quiet --extra test",
        ),
        (
            {
                "pyproject.toml": "[tool.mypy]\n[dependency-groups]\ndev = []\nunit = ['pytest']\n"
                "typing = ['mypy>=1']\ndocs = ['sphinx']",
                "uv.lock": "",
            },
            "uv sync --frozen --quiet --group unit --group typing",
        ),
        (
            {
                "pyproject.toml": "[tool.poetry.group.test]\noptional = true\n"
                "dependencies = {pytest = '*'}",
                "poetry.lock": "",
            },
            "poetry install --no-interaction --with test",
        ),
    ],
)
def test_the_command_of_the_set_up(tmp_path, files, expected):
    [command] = detected(tmp_path, files, "setup")

    assert command.removesuffix(" --no-audit --no-fund") == expected


@pytest.mark.parametrize(
    ("files", "lint", "types"),
    [
        ({"pyproject.toml": "[project]", "package.json": PACKAGE, "Cargo.toml": ""}, [], []),
        (
            {"pyproject.toml": "[tool.ruff]\n[tool.mypy]", "src/a.py": ""},
            ["ruff check --no-fix"],
            ["mypy src"],
        ),
        ({"setup.cfg": "[mypy]\nfiles = lib", "pyrightconfig.json": ""}, [], ["mypy", "pyright"]),
        (
            {"pyproject.toml": "", "ruff.toml": "", "uv.lock": ""},
            ["uv run ruff check --no-fix"],
            [],
        ),
        ({".pre-commit-config.yaml": ""}, ["pre-commit run --files"], []),
        (
            {"package.json": package(lint="eslint .", typecheck="tsc")},
            ["npm run lint"],
            ["npm run typecheck"],
        ),
        ({"package.json": package(lint="npm run fix", fix="eslint --fix .")}, [], []),
        ({"go.mod": ""}, ["go vet ./..."], []),
        ({"Cargo.toml": "[lints.clippy]"}, ["cargo clippy --workspace"], []),
        (
            {"Cargo.toml": "", ".github/workflows/ci.yml": "run: cargo clippy -- -Dwarnings"},
            ["cargo clippy --workspace -- -D warnings"],
            [],
        ),
    ],
)
def test_linters_are_those_that_the_project_has_configured(tmp_path, files, lint, types):
    assert detected(tmp_path, files, "lint") == lint
    assert detected(tmp_path, files, "types") == types


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (
            {"api/requirements.txt": "", "api/tests/test_a.py": TEST, "web/package.json": PACKAGE},
            [f"(cd api && {PYTEST})", "(cd web && npm test)"],
        ),
        (
            {"go.mod": "", "my app/package.json": PACKAGE, "-x/go.mod": "", "-x/a_test.go": ""},
            ["go test ./...", "(cd ./-x && go test ./...)", "(cd 'my app' && npm test)"],
        ),
        (
            {
                "go.mod": "",
                "examples/a/package.json": PACKAGE,
                "tests/fixtures/b/package.json": PACKAGE,
                "tools/go.mod": "",
                "starter/package.json": "{{ not json }}",
            },
            ["go test ./..."],
        ),
        (
            {
                "Cargo.toml": "[workspace]\nexclude = ['cli']",
                "core/Cargo.toml": "",
                "cli/Cargo.toml": "",
            },
            ["cargo test --workspace", "(cd cli && cargo test --workspace)"],
        ),
        (
            {
                "pyproject.toml": WORKSPACE,
                "uv.lock": "",
                "packages/a/pyproject.toml": "[dependency-groups]\ntest = ['pytest']",
                "packages/a/tests/test_a.py": TEST,
            },
            [f"(cd packages/a && uv run --all-packages --group test {PYTEST})"],
        ),
        (
            {
                "pyproject.toml": WORKSPACE + "[tool.pytest.ini_options]\n",
                "packages/a/pyproject.toml": "",
                "packages/a/tests/test_a.py": TEST,
            },
            [f"uv run --all-packages {PYTEST}"],
        ),
        (
            {
                "pyproject.toml": "[tool.pytest.ini_options]\ntestpaths = ['tests', 'lib/*/tests']",
                "tests/test_a.py": TEST,
                **{f"{name}/setup.py": "" for name in ("lib/a", "plugin")},
                **{f"{name}/tests/test_b.py": TEST for name in ("lib/a", "plugin")},
            },
            [PYTEST, f"(cd plugin && {PYTEST})"],
        ),
        (
            {"tests/test_a.py": TEST, "plugin/setup.py": "", "plugin/test_b.py": TEST},
            [f"{PYTEST} --ignore plugin", f"(cd plugin && {PYTEST})"],
        ),
    ],
)
def test_each_part_is_tested_in_its_folder(tmp_path, files, expected):
    assert detected(tmp_path, files) == expected


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        (None, ["(cd apps/api && pnpm test)", "(cd apps/web && pnpm test)"]),
        ("pnpm -r test", ["pnpm test"]),
        ("turbo run test", ["pnpm test"]),
        ("pnpm --filter api test", ["pnpm test", "(cd apps/web && pnpm test)"]),
        ("vitest run", ["pnpm test", "(cd apps/api && pnpm test)"]),
    ],
)
def test_a_workspaces_own_script_stands_for_the_members_that_it_runs(tmp_path, script, expected):
    files = {
        "package.json": package(test=script),
        "pnpm-workspace.yaml": "packages: ['apps/*', '!apps/old']",
        "apps/api/package.json": '{"name": "api", "scripts": {"test": "node --test"}}',
        "apps/web/package.json": PACKAGE,
        "apps/old/package.json": "{}",
    }

    assert detected(tmp_path, files) == expected
    assert detected(tmp_path, files, "setup") == ["pnpm install"]


def test_a_recipe_stands_for_the_tests_that_it_runs_once_its_runner_is_installed(
    tmp_path, programs
):
    files = {
        "justfile": "test: unit\n\nunit:\n  go test -race ./...\n\ndev:\n  cd web && npm test\n",
        "go.mod": "",
        "web/package.json": PACKAGE,
    }
    assert detected(tmp_path, files) == ["go test ./...", "(cd web && npm test)"]

    programs("just")

    assert detected(tmp_path, files) == ["(cd web && npm test)", "just test"]
    assert detected(tmp_path, files, "build") == ["(cd web && npm run build)", "go build ./..."]


@pytest.mark.parametrize(
    ("recipe", "expected"),
    [
        ("./serve & vendor/bin/phpunit", "make test"),
        ("sh all-tests.sh", "make test"),
        ("docker run app vendor/bin/phpunit", "vendor/bin/phpunit"),
    ],
)
def test_a_makefile_knows_better_than_a_guess_unless_it_needs_containers(
    tmp_path, programs, recipe, expected
):
    programs("make")
    files = {
        "Makefile": f"test:\n\t{recipe}\n",
        "composer.json": '{"require-dev": {"phpunit/phpunit": "*"}}',
        "phpunit.xml": "",
        "tests/ATest.php": "",
    }

    [command] = detected(tmp_path, files)

    assert command.endswith(expected)


def test_someone_with_an_environment_and_no_tox_tests_in_that(tmp_path, programs):
    files = {"tox.ini": TOX, "tests/test_a.py": TEST}
    venv.create(tmp_path / ".venv", symlinks=True)
    assert detected(tmp_path, files) == [PYTEST]

    programs("tox")

    assert detected(tmp_path, files) == ["tox -e py"]

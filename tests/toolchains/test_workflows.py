"""What the doctor says of the commands that CI runs and porch does not."""

import json
import subprocess
from textwrap import dedent

import pytest

from porch.cli.output import clean
from porch.config.layers import parse_config
from porch.protocol.check_kinds import BUILT_IN
from porch.protocol.loader import Library
from porch.protocol.settings import configured
from porch.toolchains.base import Command
from porch.toolchains.ci import workflows
from porch.views.doctor.workflows import MAX_SHOWN, not_run
from tests.support.detection import folder_of

CI = ".github/workflows/ci.yml"


def workflow(*steps, on="pull_request", job="main", **job_keys):
    """JSON is YAML too. A step that is given as text is a script."""
    listed = [{"run": step} if isinstance(step, str) else step for step in steps]
    return json.dumps({"on": on, "jobs": {job: {"steps": listed, **job_keys}}})


def read(root, files):
    found = workflows.read(folder_of(root, files))
    assert found.problems == []
    return [Command("tests", one.text, "", one.folder).from_the_top for one in found.commands]


def notes(root, files, *running):
    commands = [Command("tests", text, "") for text in running]
    return list(not_run(folder_of(root, files), commands, ["implement", "fix"]))


def settings_in(note):
    return "{" + note.hint[note.hint.index('"porch"') :] + "}"


def check_in(note):
    [(name, check)] = json.loads(settings_in(note))["porch"]["checks"].items()
    return name, check


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("pytest \\\n  -m slow  # Not now; really\nmypy", ["pytest -m slow", "mypy"]),
        ("cd web && npm ci && npm test\ncd ..\nmypy", ["(cd web && npm test)", "mypy"]),
        ("(cd web; npm test)\nmypy", ["(cd web && npm test)", "mypy"]),
        ("pushd web\nnpm test\npopd\nmypy", ["(cd web && npm test)", "mypy"]),
        ("cd a\ncd ${{ github.workspace }}/b\nmypy", ["(cd b && mypy)"]),
        ('pytest -k "a && b; c" 2>&1 | tee log', ['pytest -k "a && b; c"']),
        ("git ls-files | xargs shellcheck", ["git ls-files | xargs shellcheck"]),
        ("cat > run.py <<'EOF'\nimport this\nEOF\nmypy", ["mypy"]),
        ("node server.js &\nif [ -f x ]; then\n  mypy\nfi", ["mypy"]),
        ("case $X in\n  linux) mypy ;;\nesac", ["mypy"]),
        ("export DB=pg\nDIR=slow\npytest tests/$DIR", ["DB=pg pytest tests/slow"]),
    ],
)
def test_a_script_is_split_into_commands(tmp_path, script, expected):
    assert read(tmp_path, {CI: workflow(script)}) == expected


def test_quotes_inside_a_substitution_do_not_end_the_word(tmp_path):
    script = """echo "v=$(python -c "print('-'.join(str(v) for v in x))")" >> out; pytest"""

    assert read(tmp_path, {CI: workflow(script)}) == ["pytest"]


def test_folders_and_variables_come_from_the_nearest_level(tmp_path):
    text = """
        on: [push]
        env: {MODE: fast, FORCE_COLOR: 1, KEY: "${{ secrets.KEY }}"}
        defaults: {run: {working-directory: api}}
        jobs:
          api:
            steps: [{run: pytest}]
          web:
            defaults: {run: {working-directory: ./web}}
            steps:
              - {run: npm test, env: {MODE: very slow}}
              - {run: "mypy ${{ env.MODE }}", working-directory: .}
    """

    assert read(tmp_path, {CI: dedent(text)}) == [
        "(cd api && MODE=fast pytest)",
        "(cd web && MODE='very slow' npm test)",
        "MODE=fast mypy fast",
    ]


@pytest.mark.parametrize(
    "command",
    [
        *("npm ci", "yarn --immutable", "python -m pip install -e .", "uv sync --locked"),
        *("sudo apt-get install check", "npx playwright install", "go mod download"),
        *("mix deps.get", "composer bin phpstan update", "dotnet restore", "cmake -B build"),
        *("echo pytest", "git diff --exit-code", "coverage report", "cargo publish --dry-run"),
        *("make install-test-tools", "npm run lint:fix", "pre-commit install", "node --version"),
        *("docker compose up -d", "python -c 'import sys'", "bundle exec rake db:migrate"),
    ],
)
def test_plumbing_is_left_out(tmp_path, command):
    assert read(tmp_path, {CI: workflow(command)}) == []


@pytest.mark.parametrize(
    "command",
    [
        *("npm run ci", "./scripts/verify.sh", "flake8 setup.py", "go test ./cmd/deploy"),
        *("mvn -V clean install", "ctest -V", "npm run test:install", "uv lock --check"),
        *('test -z "$(gofmt -l .)"', "python setup.py test", "some-new-tool src"),
    ],
)
def test_a_check_is_not_taken_for_plumbing(tmp_path, command):
    assert read(tmp_path, {CI: workflow(command)}) == [command]


@pytest.mark.parametrize(
    "files",
    [
        {CI: workflow("mypy", on={"push": {"tags": ["v*"]}})},
        {CI: workflow("mypy", on=["schedule", "release", "workflow_dispatch", "workflow_call"])},
        {".github/workflows/deploy.yml": workflow("mypy", on="push")},
        {".github/workflows/docs.yml": workflow("mkdocs build", on="push")},
        {CI: workflow("mypy", job="publish")},
        {CI: workflow("mypy", **{"if": "startsWith(github.ref, 'refs/tags/')"})},
        {CI: workflow("mypy", **{"runs-on": "windows-latest"})},
        {CI: workflow({"run": "mypy", "if": "runner.os == 'Windows'"})},
        {CI: workflow({"run": "mypy", "shell": "pwsh"})},
    ],
)
def test_what_does_not_check_a_change_here_is_left_out(tmp_path, files):
    assert read(tmp_path, files) == []


@pytest.mark.parametrize(
    "condition", ["runner.os != 'Windows'", "runner.os == 'Windows' || runner.os == 'Linux'"]
)
def test_a_step_that_also_runs_on_linux_is_read(tmp_path, condition):
    assert read(tmp_path, {CI: workflow({"run": "mypy", "if": condition})}) == ["mypy"]


def test_a_called_workflow_and_a_checking_action_are_read(tmp_path):
    called = ".gitea/workflows/shared.yml"
    ruff = {"uses": "astral-sh/ruff-action@v3", "with": {"args": "format --check"}}
    files = {
        ".gitea/workflows/ci.yml": workflow(uses=f"./{called}"),
        called: workflow({"uses": "pre-commit/action@v3"}, ruff, on="workflow_call"),
    }

    assert read(tmp_path, files) == ["pre-commit run --all-files", "ruff format --check"]


def test_a_simple_matrix_is_filled_in_with_one_version_for_all(tmp_path):
    strategy = {"matrix": {"env": ["py311", "py312", "docs"], "include": [{"env": "e2e"}]}}
    files = {CI: workflow("tox -e ${{ matrix.env }}", strategy=strategy)}

    assert read(tmp_path, files) == ["tox -e py311", "tox -e docs", "tox -e e2e"]


def test_gitlab_jobs_are_read_with_what_they_inherit(tmp_path):
    text = """
        .web: {before_script: [cd web], variables: {MODE: ci}}
        .lint: {script: &lint [npm run lint]}
        unit: {extends: .web, script: [npm ci, *lint, npm test]}
        again:
          script:
            - !reference [.lint, script]
        ship: {stage: deploy, script: make site}
        nightly: {only: [schedules], script: make slow}
        tagged: {rules: [{if: $CI_COMMIT_TAG}], script: make dist}
    """

    assert read(tmp_path, {".gitlab-ci.yml": dedent(text)}) == [
        "(cd web && MODE=ci npm run lint)",
        "(cd web && MODE=ci npm test)",
        "npm run lint",
    ]


def test_circleci_jobs_are_read_with_their_commands(tmp_path):
    text = """
        commands:
          types: {steps: [run: mypy]}
        jobs:
          unit:
            working_directory: ~/repo
            steps:
              - checkout
              - types
              - run: {command: npm test, working_directory: ~/repo/web}
          slow: {steps: [run: make slow]}
        workflows:
          main: {jobs: [unit]}
          nightly: {triggers: [schedule: {}], jobs: [slow]}
    """
    files = {".circleci/config.yml": dedent(text), ".circleci/helper.sh": "a: b: c"}

    assert read(tmp_path, files) == ["mypy", "(cd web && npm test)"]


@pytest.mark.parametrize(
    ("beside", "expected"),
    [({}, ["make test", "make spec"]), ({CI: workflow("pytest")}, ["pytest"])],
)
def test_travis_is_read_unless_it_is_a_leftover(tmp_path, beside, expected):
    text = """
        script: make test
        jobs:
          include:
            - {name: conformance, script: [make spec]}
            - {stage: deploy, script: make check-release}
    """

    assert read(tmp_path, {".travis.yml": dedent(text)} | beside) == expected


@pytest.mark.parametrize("file", ["Jenkinsfile", "azure-pipelines.yml", ".buildkite/pipeline.yml"])
def test_a_service_that_is_not_read_is_named(tmp_path, file):
    [problem] = workflows.read(folder_of(tmp_path, {file: "steps: []"})).problems

    assert problem == f"{file}: porch does not read this service's files."


def test_a_workflow_in_another_repository_is_named(tmp_path):
    text = "on: push\njobs:\n  test: {uses: org/ci/.github/workflows/tox.yml@v1}\n"

    [problem] = workflows.read(folder_of(tmp_path, {CI: text})).problems

    assert (
        problem
        == f"{CI}: it calls org/ci/.github/workflows/tox.yml, which is in another repository."
    )


def test_what_uses_root_or_a_credential_is_offered_only_if_it_is_plainly_a_check(tmp_path):
    steps = ["sudo firewall --off", "./build-there $API_TOKEN", "sudo make test", "go mod tidy"]

    assert read(tmp_path, {CI: workflow(*steps)}) == ["sudo make test"]


def test_a_folder_is_counted_from_where_the_job_checks_the_repository_out(tmp_path):
    text = """
        on: push
        jobs:
          test:
            steps:
              - {uses: actions/checkout@v4, with: {path: src/app}}
              - {run: make test, working-directory: src/app}
              - {run: npm test, working-directory: src/app/web}
    """

    assert read(tmp_path, {CI: dedent(text)}) == ["make test", "(cd web && npm test)"]


PROJECT = {
    "Makefile": "test: lint\n\t@pytest -q\nlint:\n\truff check .\nall: test\n\tpytest e2e\n",
    "package.json": json.dumps(
        {"scripts": {"test": "jest unit", "unit": "mocha", "loop": "npm run loop again"}}
    ),
    "run.sh": "set -e\npytest\n",
}


@pytest.mark.parametrize(
    ("in_ci", "running"),
    [
        ("pytest -q --cov=app tests/", "uv run --group tests python -m pytest"),
        ("coverage run -m pytest", "python -m pytest"),
        ("npm run test", "npm test"),
        ("npx jest unit", "yarn test"),
        ("npm test --prefix web", "cd web && npm test"),
        ("./gradlew test --no-daemon", "gradle test"),
        ("cargo test --locked", "cargo test --workspace"),
        ("pre-commit run --all-files", "pre-commit run --files"),
        ("make test", "ruff check --no-fix && pytest"),
        ("ruff check", "make test"),
        ("bash ./run.sh", "pytest"),
    ],
)
def test_what_porch_runs_in_another_way_is_not_shown(tmp_path, in_ci, running):
    files = {CI: workflow(in_ci), **PROJECT}

    assert len(notes(tmp_path, files)) == 1
    assert notes(tmp_path, files, running) == []


@pytest.mark.parametrize(
    ("in_ci", "running"),
    [
        ("npm run test:e2e", "npm test"),
        ("npm run unit", "npm test"),
        ("npm test -- --e2e", "npm test"),
        ("bun test", "bun run test"),
        ("cd api && pytest", "pytest"),
        ("pytest tests/integration", "pytest"),
        ("pytest", "pytest tests/unit"),
        ("tox -e docs", "tox -e py"),
        ("TOXENV=docs tox", "tox"),
        ("cargo test --all-features", "cargo test --workspace"),
        ("ruff format --check", "ruff check"),
        ("make test", "pytest"),
        ("make all", "make test"),
        ("npm test", "npm run loop"),
    ],
)
def test_another_suite_is_shown(tmp_path, in_ci, running):
    assert len(notes(tmp_path, {CI: workflow(in_ci), **PROJECT}, running)) == 1


def test_the_printed_settings_add_the_checks_and_end_the_notes(tmp_path):
    steps = [
        {"run": "npm run test:e2e", "working-directory": "web", "env": {"URL": "a b"}},
        *("npm run lint", "npm run build", 'pytest -k "not \\"x\\""', "pytest -m slow/2"),
    ]
    files = {CI: workflow(*steps, *steps), "web/package.json": "{}"}
    found = notes(tmp_path, files)

    layers = {f"{index}.json": settings_in(note) for index, note in enumerate(found)}
    protocol = configured(Library(None).load("bugfix"), parse_config(layers))
    [fix] = [phase for phase in protocol.phases if phase.id == "fix"]
    added = {name: check for name, check in fix.checks.items() if name not in BUILT_IN}

    assert found[0][:3] == (
        "CI",
        "note",
        f"porch does not run `npm run test:e2e` in web ({CI}, job main)",
    )
    assert len(found) == len(added) == len(steps)
    assert added["ci-web-test-e2e"].command == "URL='a b' npm run test:e2e"
    assert added["ci-web-test-e2e"].cwd == "web"
    running = [Command("tests", check.command, "", check.cwd or "") for check in added.values()]
    assert list(not_run(folder_of(tmp_path, files), running, ["fix"])) == []


def test_a_name_is_not_offered_again_once_its_check_is_added(tmp_path):
    files = {CI: workflow("pytest a/b", "pytest c/d")}
    first_name, first = check_in(notes(tmp_path, files)[0])

    [left] = notes(tmp_path, files, first["command"])

    assert check_in(left)[0] != first_name


def test_a_pasted_pipeline_fails_when_its_check_does(tmp_path):
    files = {CI: workflow("sh check.sh | tee log"), "check.sh": "exit 3"}
    [note] = notes(tmp_path, files)

    done = subprocess.run(["sh", "-c", check_in(note)[1]["command"]], cwd=tmp_path)

    assert done.returncode == 3


@pytest.mark.parametrize(
    "unknown", ["${{ inputs.suite }}", "$GITHUB_SHA", "${GITHUB_REF#refs}", "<< parameters.x >>"]
)
def test_what_only_ci_knows_must_be_filled_in(tmp_path, unknown):
    [note] = notes(tmp_path, {CI: workflow(f"pytest --base {unknown} -k '$quoted' $HOME")})

    assert note.hint.startswith(f"Fill in {unknown}, which CI sets")


def test_the_list_is_capped_with_sure_checks_first(tmp_path):
    steps = [f"make part{number}" for number in range(MAX_SHOWN + 2)]

    found = notes(tmp_path, {CI: workflow(*steps, "mypy")})

    assert "`mypy`" in found[0].text
    assert [note.text for note in found[MAX_SHOWN:]] == [
        f"and 3 more that porch does not run, in {CI}"
    ]
    assert found[-1].hint == "`make part7`, `make part8`, `make part9`"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"jobs: [", "not valid YAML"),
        (b"- a list", "not a mapping"),
        (b"on: push\njobs: 3", "no mapping of `jobs`"),
        (b"name: caf\xe9", "not UTF-8"),
        (b"a: &a [*a]", "beyond the limit"),
        (b"#" * 3_000_000, "larger than the limit"),
        (None, "No such file"),
    ],
    ids=range(7),
)
def test_an_unreadable_file_is_named_and_hides_no_other(tmp_path, content, cause):
    broken = ".github/workflows/broken.yml"
    top = folder_of(tmp_path, {broken: "", CI: "\ufeff" + workflow("mypy") + "\r\n"})
    if content is None:
        (tmp_path / broken).unlink()
    else:
        (tmp_path / broken).write_bytes(content)

    problem, command = not_run(top, [], ["fix"])

    assert broken in problem.text
    assert cause in problem.text
    assert "`mypy`" in command.text


@pytest.mark.parametrize("odd", [None, True, "text", [[None]], {"a": [1]}])
def test_values_of_an_odd_type_are_passed_over(tmp_path, odd):
    keys = ("env", "if", "with", "uses", "shell", "defaults", "strategy", "runs-on", "name")
    keys += ("variables", "extends", "rules", "only", "tags", "stage", "when", "executor")
    odd_keys = dict.fromkeys(keys, odd)
    jobs = {"odd": odd, "main": {"steps": [odd, {"run": "mypy"}], **odd_keys}}
    files = {
        CI: workflow(odd_keys, {"run": "mypy", **odd_keys}, **odd_keys),
        ".gitlab-ci.yml": json.dumps({"odd": odd, "main": {"script": "mypy", **odd_keys}}),
        ".circleci/config.yml": json.dumps({"jobs": jobs, "commands": odd}),
    }

    assert read(tmp_path, files) == ["mypy"] * 3


def test_a_workflow_is_neither_run_nor_obeyed_by_the_terminal(tmp_path):
    script = f"pytest $(touch {tmp_path}/ran) '\x1b[2J\u202e'"

    [note] = notes(tmp_path, {CI: workflow(script, job="a\n✓ tests")})

    assert not (tmp_path / "ran").exists()
    assert note.text.endswith("job a ✓ tests)")
    assert "\x1b" not in clean(note.text) + note.hint
    assert check_in(note)[1]["command"] == script


def test_a_value_that_the_report_hides_must_be_filled_in(tmp_path):
    step = {"run": "pytest", "env": {"DB": "postgres://user:word@localhost/app"}}

    [note] = notes(tmp_path, {CI: workflow(step)})

    assert note.hint.startswith("Fill in [secret] from the workflow")


def test_a_huge_script_is_named_and_hides_no_other(tmp_path):
    problem, command = notes(tmp_path, {CI: workflow("make a\n" * 5000, "mypy")})

    assert f"{CI}: a script of job main is longer than" in problem.text
    assert "`mypy`" in command.text

"""What detection learns from the job in which CI runs the tests."""

import json

import pytest

from porch.checks import pip_install
from porch.toolchains import unrun
from porch.toolchains.parts import commands_for, find_parts
from porch.views.doctor import workflows as doctor
from tests.support.detection import detected, folder_of

CI = ".github/workflows/ci.yml"
TEST = "def test_a(): pass\n"
EXTRAS = "[project.optional-dependencies]\nyaml = ['a']\ndocs = ['b']\nold = ['c']\n"


def workflow(**jobs):
    lines = ["on: pull_request", "jobs:"]
    for name, commands in jobs.items():
        lines += [f"  {name}:", "    steps:", *(f"      - run: {text}" for text in commands)]
    return "\n".join(lines) + "\n"


@pytest.mark.parametrize(
    ("lock", "install", "options"),
    [
        ("poetry.lock", "poetry install --extras yaml -E docs", "--extras yaml"),
        ("poetry.lock", "poetry install --extras 'yaml;true'", "--extras yaml"),
        ("pdm.lock", "pdm sync -G :all", "--group yaml"),
        ("uv.lock", "uv sync --extra=yaml --extra unknown", "--extra yaml"),
    ],
)
def test_the_extras_are_those_of_the_plainest_job(tmp_path, monkeypatch, lock, install, options):
    monkeypatch.delenv("VIRTUAL_ENV", raising=False)
    monkeypatch.delenv("CONDA_PREFIX", raising=False)
    jobs = workflow(test_oldest=["uv sync --extra old", "pytest"], test=[install, "pytest"])
    files = {"pyproject.toml": EXTRAS, lock: "", "test_a.py": TEST, CI: jobs}

    [set_up] = detected(tmp_path, files, "setup")

    assert set_up.endswith(f" {options}")
    assert set_up.count("--extra") + set_up.count("--group") == 1


@pytest.mark.parametrize(
    ("in_ci", "options"),
    [("pytest tests", " --ignore docs"), ("pytest", ""), ("pytest tests docs/", "")],
)
def test_pytest_leaves_out_the_documentation_if_ci_does(tmp_path, in_ci, options):
    files = {"pytest.ini": "", "tests/test_a.py": TEST, "docs/test_links.py": TEST}

    found = detected(tmp_path, files | {CI: workflow(test=[in_ci])})

    assert found == [f"python -m pytest{options}"]


def test_a_recipes_command_may_go_over_several_lines(tmp_path):
    files = {"pytest.ini": "", "tests/test_a.py": TEST, "docs/test_links.py": TEST}
    files["Makefile"] = "cover:\n\tpytest \\\n\t\t--cov \\\n\t\ttests\n"

    found = detected(tmp_path, files | {CI: workflow(test=["make cover"])})

    assert found == ["python -m pytest --ignore docs"]


@pytest.mark.parametrize(
    ("in_ci", "options"), [(["make ci"], " -tags fts"), (["make ci", "go test ./..."], "")]
)
def test_go_takes_the_tags_that_ci_always_gives_and_never_leaves_tests_out(
    tmp_path, in_ci, options
):
    files = {"go.mod": "", "a_test.go": "", "Makefile": "ci:\n\tgo test -short -tags fts ./...\n"}

    assert detected(tmp_path, files | {CI: workflow(test=in_ci)}) == [f"go test{options} ./..."]


@pytest.mark.parametrize(
    ("settings", "expected"),
    [("--default-path .\n", "bundle exec rspec"), ("--color\n", "(cd core && bundle exec rspec)")],
)
def test_gems_share_the_rspec_settings_at_the_top(tmp_path, settings, expected):
    files = {"Gemfile": "", ".rspec": settings, "core/core.gemspec": "", "core/spec/a_spec.rb": ""}

    assert detected(tmp_path, files | {"core/lib/core.rb": ""}) == [expected]


def test_node_builds_what_ci_builds_before_the_tests(tmp_path):
    scripts = dict.fromkeys(["build", "build:test-tools", "build:site", "test"], "node a.js")
    steps = ["npm run build:test-tools", "npm run build:gone", "npm test", "npm run build:site"]
    files = {"package.json": json.dumps({"scripts": scripts}), CI: workflow(test=steps)}

    assert detected(tmp_path, files, "build") == ["npm run build:test-tools"]


def test_cargo_takes_the_features_and_aliases_that_ci_uses(tmp_path):
    files = {
        "Cargo.toml": "[features]\nserde = []\nnightly = []\n",
        ".cargo/config.toml": "[alias]\nslow = 'test --test slow'\nbig = 'test'\nx = 'run'\n",
        CI: workflow(
            test=["cargo test --features serde", "cargo slow", "cargo x"],
            nightly=["cargo test --features nightly,serde"],
        ),
    }

    assert detected(tmp_path, files) == ["cargo test --workspace --features serde", "cargo slow"]


@pytest.mark.parametrize("is_in_ci", [True, False])
def test_a_project_outside_the_main_build_runs_only_if_ci_names_it(tmp_path, is_in_ci):
    steps = ["mvn test"]
    if is_in_ci:
        steps.append("cd android && gradle test")
    files = {
        "pom.xml": "<project/>",
        "src/test/java/ATest.java": "",
        "android/build.gradle": "",
        "android/src/test/java/BTest.java": "",
        CI: workflow(test=steps),
    }
    top = folder_of(tmp_path, files)
    parts = find_parts(top)
    tests = commands_for(parts, "tests")

    assert ("android" in [command.folder for command in tests]) == is_in_ci
    assert (unrun.places(top, parts, tests) == ["android/ (*.java)"]) != is_in_ci


def test_a_test_runner_tests_itself_with_its_own_program(tmp_path):
    files = {"composer.json": '{"bin": ["phpunit"]}', "phpunit.xml": "", "tests/ATest.php": ""}

    assert detected(tmp_path, files) == ["php phpunit"]


@pytest.mark.parametrize(
    ("script", "in_ci", "runs"),
    [
        ("vitest", "make lint", False),
        ("vitest", "make -C web check", True),
        ("vitest", "for a in */; do (cd $a; npm test); done", True),
        ("playwright test", "cd web && npm test", False),
    ],
)
def test_a_front_end_runs_if_ci_may_run_it_without_a_browser(tmp_path, script, in_ci, runs):
    files = {
        "go.mod": "module a",
        "a_test.go": "",
        "web/package.json": json.dumps({"scripts": {"test": script}}),
        "web/a.spec.ts": "",
        CI: workflow(test=["go test ./...", in_ci]),
    }
    top = folder_of(tmp_path, files)
    parts = find_parts(top)
    tests = commands_for(parts, "tests")

    assert ("web" in [command.folder for command in tests]) == runs
    assert (unrun.places(top, parts, tests) == ["web/ (*.ts)"]) != runs


@pytest.mark.parametrize(
    ("targets", "option"), [("net8.0;net10.0;net462", " --framework net10.0"), ("net8.0", "")]
)
def test_dotnet_leaves_out_the_target_that_needs_windows(tmp_path, targets, option):
    files = {"A.Tests.csproj": f"<TargetFrameworks>{targets}</TargetFrameworks>"}

    assert detected(tmp_path, files) == [f"dotnet test A.Tests.csproj{option}"]


def test_a_rake_task_stands_for_the_gems_that_it_names(tmp_path):
    files = {
        "Gemfile": "",
        "Rakefile": "Rake::TestTask.new do |t|\n  t.pattern = 'core/test/*_test.rb'\nend\n",
        "core/core.gemspec": "",
        "core/lib/a.rb": "",
        "core/test/a_test.rb": "",
    }

    assert detected(tmp_path, files) == ["bundle exec rake test"]


def package(**scripts):
    return {"package.json": json.dumps({"scripts": scripts})}


PHP = {
    "composer.json": json.dumps({"scripts": {"test": ["@phpunit", "psalm"], "phpunit": "phpunit"}}),
    "phpunit.xml": "",
    "tests/ATest.php": "",
}
RUBY = {"Gemfile": "", "Rakefile": "Rake::TestTask.new\n", "test/a_test.rb": "", "lib/a.rb": ""}
MAVEN = {"pom.xml": "<module>a</module>", "a/pom.xml": "", "a/src/test/java/ATest.java": ""}
TOX_BY_DATABASE = {
    "tox.ini": "[testenv]\ncommands =\n  pg: python runtests.py\n",
    "runtests.py": "",
}
DJANGO = {"requirements.txt": "pytest-django", "pytest.ini": "", "test_a.py": TEST}


@pytest.mark.parametrize(
    ("files", "in_ci", "expected"),
    [
        (package(test="karma start", **{"test:ci": "karma start ci.js"}), "npm run test:ci", None),
        (package(test="jest", **{"test:cov": "jest && upload"}), "npm run test:cov", "npm test"),
        (package(**{"test:all": "nx run-many"}), "npm run test:all", None),
        (
            package(test="jest"),
            "npm test\n    env:\n      TZ: Asia/Tokyo",
            "TZ=Asia/Tokyo npm test",
        ),
        (package(test="jest"), "npm test\n    env:\n      TZ: a;b", "npm test"),
        (PHP, "composer phpunit", "composer run-script --timeout=0 phpunit"),
        (PHP, "vendor/bin/phpunit", None),
        (RUBY, "bundle exec rake test:unit test:api", None),
        (RUBY | {"Makefile": "test:\n\tall-the-suites\n"}, "bundle exec rake test", None),
        (MAVEN, "mvn -B test", "mvn --batch-mode test"),
        (MAVEN, "mvn install", "mvn --batch-mode verify"),
        ({"go.mod": ""}, "go test -tags=fts5,integration ./...", "go test -tags fts5 ./..."),
        (TOX_BY_DATABASE, "tox", "python runtests.py"),
        (DJANGO, "DJANGO_SETTINGS_MODULE=tests.ci pytest", "python -m pytest --ds tests.ci"),
    ],
)
def test_ci_decides_between_the_projects_own_ways_to_test(tmp_path, files, in_ci, expected):
    assert detected(tmp_path, files | {CI: workflow(test=[in_ci])}) == [expected or in_ci]


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (
            {"Cargo.toml": "", "pyproject.toml": "", "test-crates/a/test_a.py": TEST},
            "cargo test --workspace",
        ),
        (
            {
                "test/A.Tests/A.Tests.csproj": "",
                "test/Directory.Build.props": "<TargetFrameworks>net48;net8.0</TargetFrameworks>",
            },
            "dotnet test test/A.Tests/A.Tests.csproj --framework net8.0",
        ),
    ],
)
def test_what_would_fail_on_untouched_code_is_not_run(tmp_path, files, expected):
    assert detected(tmp_path, files) == [expected]


def test_a_front_end_is_built_before_the_back_end_that_may_embed_it(tmp_path):
    files = {"go.mod": "", "ui/package.json": json.dumps({"scripts": {"build": "a", "test": "b"}})}

    assert detected(tmp_path, files, "build") == ["(cd ui && npm run build)", "go build ./..."]


def test_cucumber_runs_if_it_is_part_of_the_default_task(tmp_path):
    files = {"Gemfile": "", "Rakefile": "task default: %i[cucumber]", "features/a.feature": ""}
    top = folder_of(tmp_path, files)
    parts = find_parts(top)
    tests = commands_for(parts, "tests")

    assert [command.text for command in tests] == ["bundle exec cucumber"]
    assert unrun.places(top, parts, tests) == []


@pytest.mark.parametrize(
    ("recipe", "in_ci"), [("./start-the-daemon", "go test ./..."), ("sudo ./daemon", "make test")]
)
def test_a_recipe_that_may_be_no_test_is_not_run_beside_real_ones(tmp_path, recipe, in_ci):
    files = {
        "Makefile": f"test:\n\t{recipe}\n",
        "daemon/go.mod": "",
        "daemon/a_test.go": "",
        CI: workflow(test=[in_ci]),
    }

    assert detected(tmp_path, files) == ["(cd daemon && go test ./...)"]


def test_a_project_that_its_own_requirements_name_ends_up_editable(tmp_path):
    top = folder_of(tmp_path, {"setup.py": "", "requirements-test.txt": ".[a]\npytest\n"})
    [part] = find_parts(top)

    first, second, *_ = pip_install.script(top, part, borrows=False).split("\n")

    assert first.endswith("-q -r requirements-test.txt || exit")
    assert second.endswith("-q -e .")


def test_a_gems_extension_is_compiled(tmp_path):
    files = RUBY | {"Rakefile": "Rake::ExtensionTask.new('a')\n"}

    assert detected(tmp_path, files, "build") == ["bundle exec rake compile"]


def test_a_script_without_tests_beside_a_python_package_is_not_run(tmp_path):
    files = package(test="mocha") | {"setup.py": "", "test_a.py": TEST, CI: workflow()}

    assert detected(tmp_path, files) == ["python -m pytest"]


@pytest.mark.parametrize(("in_ci", "named"), [("ls", []), ("cd examples", ["examples/ (*.go)"])])
def test_a_samples_tests_are_named_if_ci_names_it(tmp_path, in_ci, named):
    files = {"go.mod": "", "examples/go.mod": "", "examples/a_test.go": ""}
    top = folder_of(tmp_path, files | {CI: workflow(test=[in_ci])})
    parts = find_parts(top)

    assert unrun.places(top, parts, commands_for(parts, "tests")) == named


@pytest.mark.parametrize(
    ("listed", "expected"),
    [
        ("lint, py{311,312}, py{311,312}-django{42,51,main}-sql", "tox -e py-django51-sql"),
        ("py312-{style,nothing}, pypy3-sql", "tox -e py"),
    ],
)
def test_tox_gets_the_factors_that_bring_packages(tmp_path, monkeypatch, listed, expected):
    monkeypatch.delenv("VIRTUAL_ENV", raising=False)
    monkeypatch.delenv("CONDA_PREFIX", raising=False)
    deps = ["pytest", "sql: SQLAlchemy", "django{42,51,main}: Django", "style: flake8"]
    tox = f"[tox]\nenvlist = {listed}\n[testenv]\ndeps =\n  " + "\n  ".join(deps)
    files = {"tox.ini": f"{tox}\ncommands = pytest\n", "tests/test_a.py": TEST}

    assert detected(tmp_path, files) == [expected]


def test_a_tox_that_needs_nose_is_passed_over(tmp_path):
    files = {"tox.ini": "[testenv]\ncommands = nosetests\n", "pkg/_tests/test_a.py": TEST}

    assert detected(tmp_path, files) == ["python -m pytest"]


def test_pytest_gets_the_projects_own_switches_that_ci_gives(tmp_path):
    switches = ["--images", "--unused", "--online"]
    conftest = "".join(f"parser.addoption('{name}', action='store_true')\n" for name in switches)
    files = {"conftest.py": conftest, "test_a.py": TEST}
    files[CI] = workflow(test=["pytest --images --online --cov"])

    assert detected(tmp_path, files) == ["python -m pytest --images"]


@pytest.mark.parametrize(
    ("in_ci", "start"), [("pytest", "python"), ("pipenv run pytest", "pipenv")]
)
def test_a_packages_pipfile_counts_only_if_ci_uses_it(tmp_path, monkeypatch, in_ci, start):
    monkeypatch.delenv("VIRTUAL_ENV", raising=False)
    monkeypatch.delenv("CONDA_PREFIX", raising=False)
    files = {"setup.py": "", "Pipfile": "", "test_a.py": TEST, CI: workflow(test=[in_ci])}

    assert [text.split()[0] for text in detected(tmp_path, files)] == [start]


def test_packages_that_only_ci_installs_are_named(tmp_path):
    install = "pip install --upgrade-strategy eager pytest-cov 'Cython>=3' py_yaml apsw -e ."
    files = {"requirements.txt": "Py-YAML==6\n", "test_a.py": TEST}
    top = folder_of(tmp_path, files | {CI: workflow(test=[install, "pytest"])})

    [note] = doctor.not_set_up(top, find_parts(top))

    assert "porch does not install Cython, apsw, as CI does for the tests" in note


@pytest.mark.parametrize(
    ("in_ci", "expected"),
    [("mvn -Pall,sign install", "-P all verify"), ("mvn -Psign install", "test")],
)
def test_maven_gets_the_profiles_that_choose_modules(tmp_path, in_ci, expected):
    profiles = "<profile><id>all</id><module>it</module></profile><profile><id>sign</id></profile>"
    files = {"pom.xml": profiles, "it/pom.xml": "", "it/src/test/java/ATest.java": ""}
    files |= {"src/test/java/BTest.java": "", CI: workflow(test=[in_ci])}

    assert detected(tmp_path, files) == [f"mvn --batch-mode {expected}"]


@pytest.mark.parametrize(
    ("scripts", "expected"),
    [
        ({"test": "npm run tests-only", "posttest": "npx aud"}, "npm run tests-only"),
        ({"test": "npm run tests-only && npm run far", "far": "airtap"}, "npm run tests-only"),
        ({"test": "npm run tests-only && mocha"}, "npm test"),
    ],
)
def test_node_does_without_audits_and_hired_browsers(tmp_path, scripts, expected):
    manifest = json.dumps({"scripts": scripts | {"tests-only": "tape test"}})

    assert detected(tmp_path, {"package.json": manifest}) == [expected]


@pytest.mark.parametrize(
    ("prepare", "main", "expected"),
    [("tsc", "dist/a.js", ["npm run prepare"]), ("tsc", "./a", []), ("husky", "dist/a.js", [])],
)
def test_node_builds_again_what_the_install_has_built(tmp_path, prepare, main, expected):
    manifest = json.dumps({"main": main, "scripts": {"prepare": prepare, "test": "mocha"}})

    assert detected(tmp_path, {"package.json": manifest, "a.js": ""}, "build") == expected


@pytest.mark.parametrize("member", ["docs/examples", "hack/tool"])
def test_a_sample_in_gos_workspace_is_named(tmp_path, member):
    files = {"go.mod": "", "a_test.go": "", "go.work": f"use ./{member}\nuse ./api\n"}
    for folder in (member, "api"):
        files |= {f"{folder}/go.mod": "", f"{folder}/a_test.go": ""}
    top = folder_of(tmp_path, files)
    parts = find_parts(top)

    assert unrun.places(top, parts, commands_for(parts, "tests")) == [f"{member}/ (*.go)"]


def test_bundlers_other_file_name_and_scripts_that_only_look_like_tests(tmp_path):
    files = {"gems.rb": "", "Rakefile": "task :test", "test/test_a.rb": "", "lib/a.rb": ""}
    files["test/spec_tests.py"] = "def do_test(): pass\n"

    assert detected(tmp_path, files) == ["bundle exec rake test"]


def test_cmake_options_that_only_ci_turns_on_are_named(tmp_path):
    options = {"BUILD_TESTS": "OFF", "BINDINGS": "OFF", "SHARED": "ON", "UNUSED": "OFF"}
    lists = "".join(f'option({name} "Help" {default})\n' for name, default in options.items())
    configure = "cmake -DBUILD_TESTS=ON -DBINDINGS=True -DSHARED=ON -DCMAKE_X=1 ."
    files = {"CMakeLists.txt": f"project(a)\n{lists}enable_testing()\n"}
    top = folder_of(tmp_path, files | {CI: workflow(test=[configure, "ctest"])})

    [note] = doctor.not_set_up(top, find_parts(top))

    assert "porch does not turn on BINDINGS, as CI does" in note


@pytest.mark.parametrize(
    ("files", "in_ci", "is_run"),
    [
        ({"CMakeLists.txt": "project(a)\nenable_testing()"}, "cd out && ctest -C Release", True),
        ({"CMakeLists.txt": "project(a)\nenable_testing()"}, "ctest -L slow", False),
        ({"package.json": '{"scripts": {"test": "run-s u*", "unit": "x"}}'}, "npm run unit", True),
    ],
)
def test_the_doctor_knows_another_spelling_of_a_suite(tmp_path, files, in_ci, is_run):
    top = folder_of(tmp_path, files | {CI: workflow(test=[in_ci])})

    notes = list(doctor.not_run(top, commands_for(find_parts(top), "tests"), ["fix"]))

    assert (notes == []) == is_run


def test_pip_gets_no_pins_of_toxs_own_and_hashed_ones_apart(tmp_path, monkeypatch):
    monkeypatch.delenv("VIRTUAL_ENV", raising=False)
    monkeypatch.delenv("CONDA_PREFIX", raising=False)
    files = {"setup.py": "", "test_a.py": TEST, "requirements/ci.txt": "tox==4\n"}
    files["requirements/tests.txt"] = "pytest==8 \\\n  --hash=sha256:0\n"
    files[CI] = workflow(test=["pip install -r requirements/ci.txt", "tox"])
    top = folder_of(tmp_path, files)

    first, second, _ = pip_install.script(top, find_parts(top)[0], borrows=False).splitlines()

    assert first.endswith(" install -q -r requirements/tests.txt || exit")
    assert second.endswith(" install -q -e .")

"""With no test command configured, a BUGFIX reaches its gate with each ecosystem's real tools.

Each sample answers 41, and has a test that passes. No test here needs the network.
"""

import json
import shlex
import sys

import pytest

from tests.support.components import pinned, system
from tests.support.hook_tools import add_npm, add_programs, run

pytestmark = pytest.mark.component


def add_pinned(bench, *paths):
    for path in paths:
        program = pinned(path)
        (bench.top / "bin" / program.name).symlink_to(program)


def begin(bench, files):
    """Replace the bench's sample. There is no .gitignore, so porch alone keeps the commit clean."""
    bench.checks(tests=None)
    bench.git("rm", "-rq", "answer.sh", "run-tests.sh", "tests")
    for path, text in files.items():
        bench.write(path, text)


def fix(bench, files):
    """Have the agent write these files, see the fix proven, and return the command of its tests."""
    bench.commit()
    lines = [f"printf %s {shlex.quote(text)} > {path}" for path, text in files.items()]
    bench.script("fix", "\n".join(lines))

    bench.reach("pr", "bugfix")

    checks = bench.record()["checks"]["fix"]
    assert bench.turns().count("fix") == 1
    assert checks["tests"]["outcome"] == "passed"
    assert checks["regression_test"]["outcome"] == "passed"
    changed = bench.git("diff", "--name-only", "main", "builder/bugfix-1").splitlines()
    assert {path for path in changed if not path.startswith("codev/")} == set(files)
    assert not any("fresh clone" in warning for warning in bench.show().warnings)
    return checks["tests"]["command"]


def test_django(bench):
    (bench.top / "bin/python3").symlink_to(sys._base_executable)
    bench.env |= {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": str(pinned("wheels"))}
    # Compiling all of Django would take longer than the rest of the test. pip reads this
    # variable as the value of `compile`.
    bench.env["PIP_NO_COMPILE"] = "0"
    manage = (
        "import os, sys\nfrom django.core.management import execute_from_command_line\n"
        "os.environ['DJANGO_SETTINGS_MODULE'] = 'settings'\nexecute_from_command_line(sys.argv)\n"
    )
    settings = (
        "SECRET_KEY = 'sample'\nINSTALLED_APPS = ['shop']\n"
        "DATABASES = {'default': {'ENGINE': 'django.db.backends.sqlite3', 'NAME': 'db'}}\n"
    )
    test = (
        "from django.test import TestCase\nfrom shop.answer import ANSWER\n"
        "class AnswerTest(TestCase):\n  def test_answer(self): self.assertGreater(ANSWER, {})\n"
    )
    begin(
        bench,
        {
            "requirements.txt": "django\n",
            "manage.py": manage,
            "settings.py": settings,
            "shop/__init__.py": "",
            "shop/answer.py": "ANSWER = 41\n",
            "shop/tests.py": test.format(0),
        },
    )

    command = fix(bench, {"shop/answer.py": "ANSWER = 42\n", "shop/tests.py": test.format(41)})

    assert command == "python manage.py test --noinput"


def test_a_uv_workspace(bench):
    add_pinned(bench, "toolchains/bin/uv")
    (bench.top / "bin/python3").symlink_to(sys._base_executable)
    bench.env |= {"UV_OFFLINE": "1", "UV_NO_INDEX": "1", "UV_FIND_LINKS": str(pinned("wheels"))}
    project = '[project]\nname = "{}"\nversion = "1"\nrequires-python = ">=3.11"\n'
    workspace = '[tool.uv.workspace]\nmembers = ["packages/*"]\n'
    # The tools folder lacks what pytest needs on Windows.
    workspace += """[tool.uv]\nenvironments = ["sys_platform != 'win32'"]\n"""
    member = (
        '[dependency-groups]\ntest = ["pytest"]\n'
        '[build-system]\nrequires = ["uv_build"]\nbuild-backend = "uv_build"\n'
    )
    test = "from core import ANSWER\ndef test_answer(): assert ANSWER > {}\n"
    source = "packages/core/src/core/__init__.py"
    test_file = "packages/core/tests/test_core.py"
    begin(
        bench,
        {
            "pyproject.toml": project.format("top") + workspace,
            "packages/core/pyproject.toml": project.format("core") + member,
            source: "ANSWER = 41\n",
            test_file: test.format(0),
        },
    )
    run(bench, "uv", "lock")

    command = fix(bench, {source: "ANSWER = 42\n", test_file: test.format(41)})

    assert command == "(cd packages/core && uv run --all-packages --group test python -m pytest)"


def test_a_pnpm_workspace(bench):
    add_npm(bench)
    add_pinned(bench, "pnpm/node_modules/.bin/pnpm")
    app = {"dependencies": {"core": "workspace:*"}, "scripts": {"test": "node --test"}}
    test = "require('node:test')('answer', () => require('assert')(require('core') > {}))\n"
    begin(
        bench,
        {
            "package.json": '{"private": true}',
            "pnpm-workspace.yaml": "packages: ['packages/*']\n",
            "packages/core/package.json": '{"name": "core", "version": "1.0.0"}',
            "packages/core/index.js": "module.exports = 41\n",
            "packages/app/package.json": json.dumps({"name": "app", **app}),
            "packages/app/answer.test.js": test.format(0),
        },
    )
    run(bench, "pnpm", "install", "--lockfile-only")

    command = fix(
        bench,
        {
            "packages/core/index.js": "module.exports = 42\n",
            "packages/app/answer.test.js": test.format(41),
        },
    )

    assert command == "(cd packages/app && pnpm test)"


def test_ruby_with_the_users_gems(bench):
    add_programs(bench, "ruby", "bundle", "rspec")
    spec = "require 'answer'\nRSpec.describe('answer') { it { expect(ANSWER).to be > LEAST } }\n"
    begin(
        bench,
        {
            "Gemfile": "gem 'rspec'\n",
            "lib/answer.rb": "ANSWER = 41\n",
            "spec/answer_spec.rb": spec.replace("LEAST", "0"),
        },
    )

    command = fix(
        bench,
        {"lib/answer.rb": "ANSWER = 42\n", "spec/answer_spec.rb": spec.replace("LEAST", "41")},
    )

    assert command == "bundle exec rspec"


def test_ruby_installs_a_missing_gem_in_the_worktree(bench):
    add_programs(bench, "ruby", "bundle", "gem")
    gemspec = (
        "Gem::Specification.new('porch-sample', '1.0') do |gem|\n"
        "  gem.summary = 'A sample'\n  gem.authors = ['Tester']\n  gem.files = ['lib/sure.rb']\nend"
    )
    bench.write("gem/sample.gemspec", gemspec, bench.top)
    bench.write("gem/lib/sure.rb", "def sure(truth) = truth || abort('Not so')", bench.top)
    run(bench, "gem", "build", "--output", "sample.gem", cwd=bench.top / "gem")
    test = "require 'answer'\nrequire 'sure'\nsure(ANSWER > {})\n"
    begin(
        bench,
        {
            "Gemfile": "gem 'porch-sample'\n",
            "vendor/cache/porch-sample-1.0.gem": (bench.top / "gem/sample.gem").read_bytes(),
            "lib/answer.rb": "ANSWER = 41\n",
            "test/answer_test.rb": test.format(0),
        },
    )
    run(bench, "env", f"BUNDLE_PATH={bench.top}/users-gems", "bundle", "install", "--local")

    command = fix(bench, {"lib/answer.rb": "ANSWER = 42\n", "test/answer_test.rb": test.format(41)})

    assert command.startswith("bundle exec ruby -Ilib")
    assert list(bench.worktree().glob(".bundle/ruby/*/gems/porch-sample-1.0"))


def test_php(bench):
    add_programs(bench, "php", "composer")
    bench.env |= {"COMPOSER_DISABLE_NETWORK": "1", "COMPOSER_ALLOW_SUPERUSER": "1"}
    # Composer installs this package, which starts the machine's PHPUnit.
    package = {"name": "phpunit/phpunit", "version": "9.6.0", "bin": ["phpunit"]}
    bench.write("phpunit/composer.json", json.dumps(package), bench.top)
    bench.write("phpunit/phpunit", f'#!/bin/sh\nexec {system("phpunit")} "$@"\n', bench.top)
    manifest = {
        "repositories": [
            {"type": "path", "url": str(bench.top / "phpunit"), "options": {"symlink": False}},
            {"packagist.org": False},
        ],
        "require-dev": {"phpunit/phpunit": "^9"},
        "autoload": {"psr-4": {"App\\": "src/"}},
    }
    settings = (
        '<phpunit bootstrap="vendor/autoload.php"><testsuites>'
        '<testsuite name="all"><directory>tests</directory></testsuite></testsuites></phpunit>'
    )
    source = "<?php namespace App; class Answer { const VALUE = 41; }\n"
    test = (
        "<?php class AnswerTest extends PHPUnit\\Framework\\TestCase {\n"
        "function testAnswer() { $this->assertGreaterThan(0, App\\Answer::VALUE); } }\n"
    )
    begin(
        bench,
        {
            "composer.json": json.dumps(manifest),
            "phpunit.xml.dist": settings,
            "src/Answer.php": source,
            "tests/AnswerTest.php": test,
        },
    )

    command = fix(
        bench,
        {
            "src/Answer.php": source.replace("41", "42"),
            "tests/AnswerTest.php": test.replace("(0,", "(41,"),
        },
    )

    assert command == "vendor/bin/phpunit"


def test_cmake(bench):
    add_programs(bench, "cmake", "ctest", "cc", "as", "ld", "ar", "ranlib", "uname")
    lists = """
        cmake_minimum_required(VERSION 3.20)
        project(answer C)
        option(ANSWER_BUILD_TESTS "Build the tests" OFF)
        add_library(answer answer.c)
        if(ANSWER_BUILD_TESTS)
          enable_testing()
          add_executable(test_answer tests/test_answer.c)
          target_link_libraries(test_answer answer)
          add_test(NAME answer COMMAND test_answer)
        endif()
    """
    source = "int answer(void) { return 41; }\n"
    test = "int answer(void);\nint main(void) { return answer() <= 0; }\n"
    begin(
        bench,
        {
            "CMakeLists.txt": lists,
            "build/Makefile": "# The project's own.\n",
            "answer.c": source,
            "tests/test_answer.c": test,
        },
    )

    command = fix(
        bench,
        {"answer.c": source.replace("41", "42"), "tests/test_answer.c": test.replace("0", "41")},
    )

    assert "-DANSWER_BUILD_TESTS=ON" in command
    assert command.endswith("ctest --test-dir .porch-build --output-on-failure --no-tests=error")


def test_deno(bench):
    add_pinned(bench, "toolchains/bin/deno")
    bench.env["DENO_NO_UPDATE_CHECK"] = "1"
    test = (
        'import { ANSWER } from "answer";\n'
        'Deno.test("answer", () => { if (ANSWER <= 0) throw new Error("Too low"); });\n'
    )
    begin(
        bench,
        {
            "deno.jsonc": '{ // Ours.\n"imports": {"answer": "./answer.ts"}, "lint": {},}',
            "answer.ts": "export const ANSWER = 41;\n",
            "answer_test.ts": test,
        },
    )

    command = fix(
        bench,
        {"answer.ts": "export const ANSWER = 42;\n", "answer_test.ts": test.replace("0", "41")},
    )

    assert command == "deno test --allow-all"
    assert bench.record()["checks"]["fix"]["lint"]["outcome"] == "passed"


@pytest.mark.parametrize(
    ("tool", "file", "text"),
    [
        ("just", "justfile", "test:\n    sh tests/answer.sh\n"),
        ("task", "Taskfile.yml", "version: '3'\ntasks:\n  test: sh tests/answer.sh\n"),
    ],
    ids=["just", "task"],
)
def test_a_task_runner(bench, tool, file, text):
    add_pinned(bench, f"toolchains/bin/{tool}")
    test = "test $(sh answer.sh) -gt {}\n"
    begin(bench, {file: text, "answer.sh": "echo 41\n", "tests/answer.sh": test.format(0)})

    command = fix(bench, {"answer.sh": "echo 42\n", "tests/answer.sh": test.format(41)})

    assert command == f"{tool} test"

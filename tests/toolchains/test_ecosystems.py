"""What is detected for Maven, Gradle, .NET, Ruby, PHP, Elixir, CMake and Deno. Nothing is run."""

import json
import re

import pytest

from porch.checks.proofs.names import is_test
from porch.errors import PorchError
from porch.toolchains.parts import find_parts
from porch.toolchains.table import ECOSYSTEMS
from tests.support.detection import detected, folder_of


def inside(folder, files):
    return {f"{folder}/{name}": text for name, text in files.items()}


def solution(*projects):
    lines = [f'Project("{{9A19}}") = "Name", "{project}", "{{2A1A}}"' for project in projects]
    return "\n".join(lines).replace("/", "\\")


def composer(**keys):
    return {"composer.json": json.dumps(keys), "src/A.php": "", "tests/ATest.php": ""}


def deno(**keys):
    return {"deno.json": json.dumps(keys), "a_test.ts": "Deno.test()"}


def ctest(options="", place=".porch-build"):
    return (
        "mkdir -p .porch-build && echo '*' > .porch-build/.gitignore"
        f" && cmake -S . -B .porch-build{options} && cmake --build .porch-build --parallel 4"
        f" && ctest --test-dir {place} --output-on-failure --no-tests=error"
    )


JAVA = {"src/test/java/com/example/demo/AppTest.java": ""}
MAVEN = {"pom.xml": "", **JAVA}
GRADLE = {"settings.gradle": "", **JAVA}
MVN = "mvn --batch-mode"
XUNIT = '<PackageReference Include="xunit" />'
RSPEC = {"Gemfile": "gem 'rspec'", "spec/a_spec.rb": ""}
MINITEST = {"Gemfile": "", "lib/a.rb": "", "test/a_test.rb": ""}
PHPUNIT = {"phpunit.xml.dist": ""}
SCRIPT = "composer run-script --timeout=0"
MIX = {"mix.exs": "", "test/a_test.exs": ""}
CMAKE = "project(a)\nenable_testing()\n"

TESTS = {
    "maven": (MAVEN, [f"{MVN} test"]),
    "maven with integration tests and signing": (
        MAVEN | {"pom.xml": "maven-failsafe-plugin maven-gpg-plugin"},
        [f"{MVN} verify -Dgpg.skip"],
    ),
    "maven modules, and a project that is none": (
        {
            "pom.xml": "<module>a</module> <!-- <module>c</module> -->",
            "a/pom.xml": "<module>b</module>",
            **inside("a/b", MAVEN),
            **inside("c", MAVEN),
        },
        [f"{MVN} verify", f"(cd c && {MVN} test)"],
    ),
    "a maven module that needs a profile": (
        MAVEN | {"pom.xml": "<profile><module>a</module></profile>"} | inside("a", MAVEN),
        [f"{MVN} test"],
    ),
    "a webjar": ({"pom.xml": "", "dist/a.js": ""}, []),
    "maven below, with no tests": ({"a/pom.xml": "", "a/src/main/java/A.java": ""}, []),
    "a wrapper above, with no execute bit": (
        {"mvnw": "#!/bin/sh", **inside("api", MAVEN)},
        ["(cd api && sh ../mvnw --batch-mode test)"],
    ),
    "files for maven and gradle": (MAVEN | GRADLE, [f"{MVN} test"]),
    "files for both, and only gradle's wrapper": (
        MAVEN | GRADLE | {"gradlew": "#!/usr/bin/env bash"},
        ["bash ./gradlew --no-daemon test"],
    ),
    "gradle subprojects, and another build": (
        GRADLE | inside("a", {"build.gradle": "", **JAVA}) | inside("plugin", GRADLE),
        ["gradle --no-daemon test", "(cd plugin && gradle --no-daemon test)"],
    ),
    "kotlin multiplatform": (
        {"build.gradle.kts": "", "src/commonMain/kotlin/A.kt": ""},
        ["gradle --no-daemon check"],
    ),
    "flutter's android": ({"pubspec.yaml": "", **inside("android", GRADLE)}, []),
    "android with only tests for a device": (
        {"app/build.gradle": "", "app/src/androidTest/java/ATest.java": ""},
        [],
    ),
    "the solution with the tests": (
        {
            "A.sln": solution("src/A/A.csproj"),
            "B all.sln": solution("src/A/A.csproj", "src/Checks/Checks.csproj"),
            "src/A/A.csproj": "",
            "src/Checks/Checks.csproj": XUNIT,
        },
        ["dotnet test 'B all.sln'"],
    ),
    "a test project that the solution leaves out": (
        {
            "A.slnx": '<Project Path="A.Tests/A.Tests.fsproj" />',
            "A.Tests/A.Tests.fsproj": "",
            "B/B.csproj": XUNIT,
        },
        ["dotnet test A.slnx", "(cd B && dotnet test B.csproj)"],
    ),
    "a solution below": (
        {"src/A.sln": solution("T/T.csproj"), "src/T/T.csproj": XUNIT},
        ["(cd src && dotnet test A.sln)"],
    ),
    "no solution": (
        {"src/A/A.csproj": "", "tests/T/T.csproj": XUNIT},
        ["dotnet test tests/T/T.csproj"],
    ),
    "microsoft's testing platform": (
        {
            "global.json": '{"test": {"runner": "Microsoft.Testing.Platform"}}',
            "A.sln": solution("T/T.csproj"),
            "T/T.csproj": XUNIT,
        },
        ["dotnet test --solution A.sln"],
    ),
    "a solution of C++": ({"A.sln": solution("ATest.vcxproj")}, []),
    "rspec": (RSPEC, ["bundle exec rspec"]),
    "rake": (MINITEST | {"Rakefile": "Rake::TestTask.new do |t|"}, ["bundle exec rake test"]),
    "rake with another name for the task": (
        MINITEST | {"Rakefile": 'Rake::TestTask.new("test:unit")\ntask default: "test:unit"'},
        ["bundle exec rake default"],
    ),
    "minitest's specs": (
        {"Gemfile": "", "spec/a_spec.rb": "", "Rakefile": "Rake::TestTask.new(:spec)"},
        ["bundle exec rake spec"],
    ),
    "rails with both kinds": (
        MINITEST | RSPEC | {"bin/rails": "", "config/application.rb": ""},
        ["bundle exec rspec", "bundle exec ruby bin/rails test"],
    ),
    "a gem that shares the Gemfile above": (
        {"Gemfile": "gem 'rspec'", "a/a.gemspec": "", "a/spec/a_spec.rb": ""},
        ["(cd a && bundle exec rspec)"],
    ),
    "a composer script": (composer(scripts={"test": ["phpunit"]}), [f"{SCRIPT} test"]),
    "a composer script that rewrites files": (
        composer(scripts={"test": ["@style", "phpunit"], "style": "pint"}) | PHPUNIT,
        ["vendor/bin/phpunit"],
    ),
    "a bin-dir": (composer(config={"bin-dir": "my bin"}) | PHPUNIT, ["'my bin/phpunit'"]),
    "phpunit with no settings": (
        composer(require={"phpunit/phpunit": "*"}),
        ["vendor/bin/phpunit tests"],
    ),
    "pest": (composer(require={"pestphp/pest": "*"}) | PHPUNIT, ["vendor/bin/pest"]),
    "laravel": (
        composer(require={"nunomaduro/collision": "*"}) | PHPUNIT | {"artisan": ""},
        ["php artisan test"],
    ),
    "packages in phpunit's suites, and one that is not": (
        composer()
        | {"phpunit.xml": "<testsuite><directory>./packages/*/tests</directory></testsuite>"}
        | inside("packages/a", composer() | PHPUNIT)
        | inside("tool", composer() | PHPUNIT),
        ["vendor/bin/phpunit", "(cd tool && vendor/bin/phpunit)"],
    ),
    "an umbrella, and a project beside it": (
        {"mix.exs": 'apps_path: "apps"'} | inside("apps/a", MIX) | inside("installer", MIX),
        ["mix test", "(cd installer && mix test)"],
    ),
    "cmake": ({"CMakeLists.txt": CMAKE}, [ctest()]),
    "cmake's option for tests, with the one that it depends on": (
        {
            "CMakeLists.txt": CMAKE
            + 'option(A_DEVELOP "For (us)" OFF)\noption(A_BUILD_SLOW_TESTS "" OFF)\n'
            + 'cmake_dependent_option(A_BUILD_TESTS "" ON "A_DEVELOP;UNIX" OFF)'
        },
        [ctest(" -DA_BUILD_TESTS=ON -DA_DEVELOP=ON")],
    ),
    "cmake's option that downloads, if CI gives it": (
        {
            "CMakeLists.txt": CMAKE + "option(A_DOWNLOAD_GTEST)\noption(A_FETCH_DOCS)",
            ".github/workflows/ci.yml": "run: cmake -DA_DOWNLOAD_GTEST=ON .",
        },
        [ctest(" -DA_DOWNLOAD_GTEST=ON")],
    ),
    "cmake's plainest option": (
        {"CMakeLists.txt": CMAKE + "option(NO_TEST)\noption(A_CUDA_TEST)\noption(ABC_TEST)"},
        [ctest(" -DABC_TEST=ON")],
    ),
    "tests that are enabled only in their folder": (
        {
            "CMakeLists.txt": "project(a)\nadd_subdirectory(tests)",
            "tests/CMakeLists.txt": "enable_testing()",
        },
        [ctest(place=".porch-build/tests")],
    ),
    "a cmake project that is added, and one that is not": (
        {
            "CMakeLists.txt": CMAKE + "add_subdirectory(a)",
            "a/CMakeLists.txt": CMAKE,
            "b/CMakeLists.txt": CMAKE,
        },
        [ctest(), f"(cd b && {ctest()})"],
    ),
    "deno": (deno(), ["deno test --allow-all"]),
    "comments in deno's settings": (
        {"deno.jsonc": '{ // Ours\n"tasks": {"test": "deno test http://a/*,}", /* b */ },}'},
        ["deno task test"],
    ),
    "a task that never ends": (
        deno(tasks={"test": "deno test --watch"}),
        ["deno test --allow-all"],
    ),
    "a deno workspace": (deno(workspace=["./a"]) | inside("a", deno()), ["deno test --allow-all"]),
    "a deno.json only for JSR": (
        {"deno.json": "{}", "package.json": '{"scripts": {"test": "vitest"}}', "a.test.ts": ""},
        ["npm test"],
    ),
}

LINTERS = {
    "rubocop": (
        RSPEC | {"Gemfile": "gem 'rspec'\ngem 'rubocop'", ".rubocop.yml": ""},
        ["bundle exec rubocop"],
    ),
    "rubocop that is not installed": (
        RSPEC | {"Gemfile": "gem 'rspec'\n# gem 'rubocop'", ".rubocop.yml": ""},
        [],
    ),
    "standard": (
        MINITEST | {"a.gemspec": 's.add_development_dependency "standard"'},
        ["bundle exec standardrb --no-fix"],
    ),
    "phpstan and a script": (
        composer(scripts={"lint": "@pint", "pint": "pint --test"}) | {"phpstan.neon": ""},
        [f"{SCRIPT} lint", "vendor/bin/phpstan analyse --no-progress"],
    ),
    "a composer script that fixes": (composer(scripts={"lint": "php-cs-fixer fix src"}), []),
    "mix": (
        MIX | {"mix.exs": '{:credo, "~> 1.7"}', ".formatter.exs": ""},
        ["mix format --check-formatted", "mix credo"],
    ),
    "mix with none": (MIX, []),
    "deno's own": (deno(lint={}), ["deno lint"]),
    "deno's tasks": (
        deno(tasks={"lint": "deno lint && deno fmt --check", "fmt": "deno fmt", "check": "x"}),
        ["deno task lint", "deno task check"],
    ),
    "a deno task that formats": (deno(tasks={"lint": "deno task fmt", "fmt": "deno fmt"}), []),
}

SET_UPS = {
    "locked gems": (RSPEC | {"Gemfile.lock": ""}, "path .bundle && BUNDLE_FROZEN=true bundle"),
    "locked composer packages": (composer() | {"composer.lock": ""}, "composer install"),
    "unlocked composer packages": (composer(), "composer update"),
    "locked nuget packages": ({"T.csproj": XUNIT, "packages.lock.json": ""}, "--locked-mode"),
    "locked deno packages": (deno() | {"deno.lock": ""}, "deno install --frozen"),
    "unlocked deno packages": (deno(imports={"a": "jsr:@a/a"}), "deno install --no-lock"),
}

NO_PARTS = {
    "jekyll": {"Gemfile": "gem 'jekyll'", "_plugins/a.rb": ""},
    "fastlane": {"Gemfile": "gem 'fastlane'", "fastlane/actions/a.rb": ""},
    "assets on packagist": {"composer.json": "{}", "dist/a.js": ""},
    "assets on hex": {"mix.exs": "", "dist/a.js": ""},
    "an extension": {"CMakeLists.txt": "project(a)", "Cargo.toml": ""},
    "a piece of a cmake project": {"src/CMakeLists.txt": "enable_testing()"},
}


@pytest.mark.parametrize(("files", "expected"), TESTS.values(), ids=TESTS)
def test_the_tests_are_detected(tmp_path, files, expected):
    assert detected(tmp_path, files) == expected


@pytest.mark.parametrize(("files", "expected"), LINTERS.values(), ids=LINTERS)
def test_a_linter_is_one_that_the_project_uses_and_that_rewrites_nothing(tmp_path, files, expected):
    [part] = find_parts(folder_of(tmp_path, files))
    linters = part.commands_for("lint") + part.commands_for("types")

    assert [linter.text for linter in linters] == expected
    assert all(linter.probe for linter in linters)


@pytest.mark.parametrize(("files", "expected"), SET_UPS.values(), ids=SET_UPS)
def test_a_set_up_leaves_a_lock_file_as_it_is(tmp_path, files, expected):
    [command] = detected(tmp_path, files, "setup")

    assert expected in command


def test_committed_composer_packages_are_not_installed_again(tmp_path):
    assert detected(tmp_path, composer() | {"vendor/autoload.php": ""}, "setup") == []


@pytest.mark.parametrize("files", NO_PARTS.values(), ids=NO_PARTS)
def test_a_manifest_that_only_serves_another_language_is_no_part(tmp_path, files):
    parts = find_parts(folder_of(tmp_path, files))

    assert [part.ecosystem for part in parts if part.ecosystem != "Rust"] == []


def test_a_wrapper_needs_only_java(tmp_path, monkeypatch):
    monkeypatch.delenv("JAVA_HOME", raising=False)
    android = {"build.gradle": "android {", "src/main/AndroidManifest.xml": "", "gradlew": ""}
    folder = folder_of(tmp_path, GRADLE | android)
    (tmp_path / "gradlew").chmod(0o755)

    [part] = find_parts(folder)

    assert part.tool == "java"
    assert part.commands_for("build")[0].text == "./gradlew --no-daemon assembleDebug"


def test_an_error_in_denos_settings_names_its_line(tmp_path):
    with pytest.raises(PorchError, match=r"deno\.jsonc:3:"):
        detected(tmp_path, {"deno.jsonc": "/* One\ntwo */ {\n oops }"})


@pytest.mark.parametrize(
    ("name", "with_none", "with_some"),
    [
        ("Maven", "[INFO] No tests to run.", "[INFO] Tests run: 10, Failures: 0"),
        ("Gradle", "> Task :a:test NO-SOURCE", "> Task :a:test\n"),
        (".NET", "No test is available in A.dll.", "Skipped:     0, Total:    10, Duration"),
        ("Ruby", "0 examples, 0 failures", "10 examples, 0 failures"),
        ("Ruby", "0 runs, 0 assertions, 0 failures", "10 runs, 0 assertions, 0 failures"),
        ("PHP", "No tests executed!", "OK (10 tests, 10 assertions)"),
        ("Elixir", "There are no tests to run", "10 tests, 0 failures"),
        ("CMake", "No tests were found!!!", "100% tests passed, 0 tests failed out of 10"),
        ("Deno", "error: No test modules found", "ok | 10 passed | 0 failed (2ms)"),
    ],
)
def test_a_run_with_no_tests_is_told_from_one_with_some(name, with_none, with_some):
    [ecosystem] = [known for known in ECOSYSTEMS if known.name == name]

    assert re.search(ecosystem.found_no_tests, with_none)
    assert not re.search(ecosystem.found_no_tests, with_some)
    assert re.search(ecosystem.found_tests, with_some)
    assert not re.search(ecosystem.found_tests, with_none)


@pytest.mark.parametrize(
    "path",
    [
        *("shop/tests.py", "src/test/java/AppIT.java", "a/src/jvmTest/kotlin/Helper.kt"),
        *("src/Shop.Tests/Helper.cs", "Shop.UnitTests/Shop.UnitTests.csproj", "spec/helper.rb"),
        *("src/Cache/Tests/Fixtures/a.php", "ext/a.phpt", "lib/a_test.exs", "src/a_unittest.cc"),
        *("unittests/CMakeLists.txt", "mod_test.ts"),
    ],
)
def test_the_regression_proof_knows_each_ecosystems_tests(path):
    assert is_test(path)


@pytest.mark.parametrize("path", ["src/Contests/Prize.cs", "src/latest/a.kt", "CMakeLists.txt"])
def test_the_regression_proof_leaves_the_fix_behind(path):
    assert not is_test(path)

"""What Vitest, Jest and node:test must all do."""

import json

import pytest

from tests.support.runners import all_lines, marked_lines, outcomes, use_node, watch, write_files

pytestmark = pytest.mark.component

COMMANDS = {"vitest": "vitest run --globals", "jest": "jest", "node": "node --test"}
CALC = """// Adds.
function add(a, b) { // ran
  if (a < 0) { // ran
    /* A comment
       of two lines. */
    return 0; // unrun
  }

  return a + b; // ran
}
function double(a) { // ran
  return a * 2; // ran
}
function unused() { // unrun
  return `a // unrun
  b`;
}
"""
NEVER = "// Nothing loads this.\nconsole.log(1); // unrun\n"


class Project:
    """Writes modules as each runner takes them with no configuration."""

    def __init__(self, bench, runner):
        self.bench, self.runner, self.command = bench, runner, COMMANDS[runner]
        use_node(bench)
        bench.git("rm", "-rq", "tests")
        package = {"scripts": {"test": f"NODE_OPTIONS=--no-warnings {self.command}"}}
        bench.write("package.json", json.dumps(package))
        exports = "export" if runner == "vitest" else "module.exports ="
        bench.write("calc.js", f"{CALC}{exports} {{ add, double }};\n")

    def test_file(self, name, body):
        head = "const assert = require('assert');\n"
        if self.runner == "vitest":
            head += "import * as calc from './calc.js';\n"
        else:
            head += "const calc = require('./calc.js');\n"
        if self.runner == "node":
            head += "const { describe, test } = require('node:test');\n"
        self.bench.write(f"{name}.test.js", head + body)


@pytest.fixture(params=COMMANDS)
def project(request, bench):
    return Project(bench, request.param)


def test_each_outcome_is_reported_and_the_usual_output_is_kept(project):
    project.test_file(
        "a",
        """describe('add', () => {
          test('adds', () => assert.equal(calc.add(1, 2), 3));
          test('is wrong', () => assert.equal(calc.add(1, 2), 4, 'x is not a function, I say'));
        });
        test('needs a name', () => calc.missing());
        test('crashes', () => require('./crash.cjs')(1));
        test.skip('skipped', () => {});
        test.todo('to do');""",
    )
    project.bench.write("crash.cjs", "module.exports = (text) => text.trim();\n")
    project.test_file("b", "require('./missing.js'); test('never', () => {});")
    result, seen = watch(project.bench, "npm test")
    assert (result.status, seen.is_cut_short) == (1, False)
    assert outcomes(seen) == {
        "a.test.js::add > adds": "passed",
        "a.test.js::add > is wrong": "failed",
        "a.test.js::needs a name": "not loaded",
        "a.test.js::crashes": "failed",
        "a.test.js::skipped": "skipped",
        "a.test.js::to do": "skipped",
        "b.test.js": "not loaded",
    }
    assert "x is not a function, I say" in result.output


def test_lines_are_measured_over_all_test_files(project):
    project.test_file("a", "test('adds', () => { calc.add(1, 2); });")
    project.test_file("b", "test('doubles', () => { calc.double(2); });")
    project.bench.commit({"never.js": NEVER})
    sources = {"calc.js": CALC.rstrip(), "never.js": NEVER}
    result, seen = watch(project.bench, project.command, lines=all_lines(sources, *sources))
    assert result.status == 0, result.output
    assert seen.lines == {path: marked_lines(text) for path, text in sources.items()}
    assert project.bench.git("status", "--porcelain", "--", ":!node_modules") == ""


def test_only_selected_files_run_and_a_run_without_any_passes(project):
    project.test_file("a", "test('fails', () => assert.fail());")
    project.test_file("b", "test('passes', () => {});")
    command = f"{project.command} a.test.js && {project.command}"
    result, seen = watch(project.bench, command, only=["b.test.js"], keep_going=True)
    assert (result.status, seen.is_cut_short) == (0, False), result.output
    assert outcomes(seen) == {"b.test.js::passes": "passed"}


def test_a_file_without_tests_gives_no_case(project):
    project.test_file("a", "")
    _, seen = watch(project.bench, project.command)
    assert (seen.cases, seen.is_cut_short) == ([], False)


def test_an_exit_in_the_code_cuts_the_run_short(project):
    # Vitest turns process.exit into an error.
    leave = "reallyExit" if project.runner == "vitest" else "exit"
    project.test_file("a", f"test('exits', () => process.{leave}(0));")
    _, seen = watch(project.bench, project.command)
    assert seen.is_cut_short
    assert "passed" not in outcomes(seen).values()


def test_a_run_that_a_test_starts_is_neither_counted_nor_filtered(project):
    inner = "require('node:test')('inner', () => console.log('it ran'));"
    write_files(project.bench, {"inner.cjs": inner})
    project.test_file(
        "a",
        """test('outer', () => {
          const output = require('child_process').execSync('node inner.cjs');
          assert.match(String(output), /it ran/);
        });""",
    )
    _, seen = watch(project.bench, project.command, only=["a.test.js"])
    assert outcomes(seen) == {"a.test.js::outer": "passed"}

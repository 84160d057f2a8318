"""What differs between the runners of Node, and what must not change for being watched."""

import json

import pytest

from tests.support.runners import all_lines, marked_lines, outcomes, use_node, watch, write_files

pytestmark = pytest.mark.component

TYPED = """import type { Stats } from "fs";

export interface Options {
  isLoud: boolean;
}
type Word =
  | "yes"
  | "no";

export function answer(options: Options): Word { // ran
  if (options.isLoud) { // ran
    throw new Error("too loud"); // unrun
  }
  return "yes"; // ran
}
"""
PICK = """exports.pick = (first) => { // ran
  if (first) { // ran
    return 1; // ran
  }
  return 2; // unrun
};
"""
PICK_LINES = all_lines({"pick.js": PICK}, "pick.js")
TEST = "const test = require('node:test');\n"


@pytest.fixture
def node(bench):
    use_node(bench)
    bench.git("rm", "-rq", "tests")
    write_files(bench, {"package.json": "{}", "pick.js": PICK})
    return bench


@pytest.mark.parametrize("pool", ["forks", "threads"])
def test_vitest_in_a_workspace_with_typescript_and_its_own_reporter(node, pool):
    files = {
        "package.json": json.dumps({"workspaces": ["app"]}),
        "app/package.json": json.dumps({"name": "app", "scripts": {"test": "vitest run"}}),
        "app/vitest.config.mjs": f"export default {{test: {{reporters: 'tap', pool: '{pool}'}}}}",
        "app/answer.ts": TYPED,
        "app/answer.test.ts": """import { test, expect } from "vitest";
            import { answer } from "./answer";
            let tries = 0;
            test.only("answers", () => { answer({ isLoud: false }); });
            test.only("wavers", { retry: 1 }, () => expect(++tries).toBe(2));
            test("left out", () => {});""",
    }
    write_files(node, files)
    lines = all_lines(files, "app/answer.ts")
    result, seen = watch(node, "npm test --workspaces -- --allowOnly", lines=lines)
    assert "TAP version" in result.output
    assert outcomes(seen) == {
        "app/answer.test.ts::answers": "passed",
        "app/answer.test.ts::wavers": "flaky",
        "app/answer.test.ts::left out": "skipped",
    }
    assert seen.lines == {"app/answer.ts": marked_lines(TYPED)}


@pytest.mark.parametrize(
    "command",
    ["vitest run --globals --bail 1 --update", "jest --bail --runInBand --updateSnapshot"],
)
def test_keep_going_undoes_bail_and_writes_no_snapshot(node, command):
    for name in "ab":
        node.write(f"{name}.test.js", "test('is new', () => expect(1).toMatchSnapshot());")
    _, seen = watch(node, command, keep_going=True)
    assert outcomes(seen) == {"a.test.js::is new": "failed", "b.test.js::is new": "failed"}
    assert not (node.root / "__snapshots__").exists()


@pytest.mark.parametrize("provider", ["v8", "babel"])
def test_jests_own_coverage_is_the_same_and_lines_are_measured(node, provider):
    node.write(
        "a.test.js",
        """jest.retryTimes(1);
        let tries = 0;
        test('wavers', () => expect(require('./pick').pick(true) + tries++).toBe(2));""",
    )
    command = f"jest --coverage --coverageProvider={provider} --coverageReporters=text"
    result, seen = watch(node, command, lines=PICK_LINES)
    [row] = [line for line in result.output.splitlines() if "pick.js" in line]
    assert row.split("|")[-1].strip() == {"v8": "5-6", "babel": "5"}[provider]
    assert outcomes(seen) == {"a.test.js::wavers": "flaky"}
    assert seen.lines == {"pick.js": marked_lines(PICK)}


def test_jest_with_no_test_file_is_observed(node):
    result, seen = watch(node, "jest")
    assert (result.status, seen.cases, seen.is_cut_short) == (1, [], False)


def test_node_test_run_directly_with_its_own_reporter(node):
    body = "test('a', {only: true}, (t) => t.test('b', () => {})); test('c', () => {});"
    node.write("checks.js", TEST + body)
    result, seen = watch(node, "node --test-only --test-reporter=junit checks.js")
    assert "<testsuites>" in result.output
    assert outcomes(seen) == {
        "checks.js::a": "passed",
        "checks.js::a > b": "passed",
        "checks.js::c": "skipped",
    }


def test_an_exit_while_a_file_loads_cuts_the_run_short(node):
    node.write("a.test.js", TEST + "process.exit(0); test('never', () => {});")
    result, seen = watch(node, "node --test")
    assert (result.status, seen.cases, seen.is_cut_short) == (0, [], True)


def test_a_plain_script_is_one_test_and_its_children_are_measured(node):
    node.write("cli.js", "require('./pick').pick(true);")
    node.write("test.js", "require('child_process').execSync('node cli.js');")
    _, seen = watch(node, "node test.js", lines=PICK_LINES)
    assert outcomes(seen) == {"test.js::(the whole script)": "passed"}
    assert seen.lines == {"pick.js": marked_lines(PICK)}
    assert watch(node, "node cli.js", lines=PICK_LINES)[1] is None


def test_built_code_is_traced_through_its_map_or_else_left_out(node):
    # Each line of the built file is the line before it in the source.
    mappings = ";AAAA;AACA;AACA;AACA;AACA;AACA"
    source_map = {"version": 3, "sources": ["../pick.js"], "names": [], "mappings": mappings}
    node.write("dist/all.js", f"'use strict';\n{PICK}//# sourceMappingURL=all.js.map\n")
    node.write("a.test.js", TEST + "test('a', () => { require('./dist/all').pick(true); });")
    assert watch(node, "node --test", lines=PICK_LINES)[1].lines == {}
    node.write("dist/all.js.map", json.dumps(source_map))
    assert watch(node, "node --test", lines=PICK_LINES)[1].lines == {"pick.js": marked_lines(PICK)}


@pytest.mark.parametrize(
    "start",
    [
        "execFileSync(process.execPath, ['cli.js'], {env: {}})",
        "execFileSync(process.execPath, [permission, `--allow-fs-read=${__dirname}`, 'cli.js'])",
        "spawnSync(process.execPath, ['cli.js', 'killed'])",
    ],
    ids=["own environment", "permission model", "killed"],
)
def test_lines_are_not_called_unrun_if_a_child_could_not_be_measured(node, start):
    node.write("cli.js", "require('./pick'); process.argv[2] && process.kill(process.pid, 9);")
    flag = "[...process.allowedNodeEnvironmentFlags].find((flag) => flag.endsWith('-permission'))"
    body = f"const permission = {flag}; test('a', () => {{ require('child_process').{start}; }});"
    node.write("a.test.js", TEST + body)
    result, seen = watch(node, "node --test", lines=PICK_LINES)
    assert (result.status, seen.lines) == (0, {}), result.output


def test_tests_start_the_real_node(node):
    body = """const env = { ...process.env, 'MY-INPUT': 'kept' };
        const code = 'console.log(process.env["MY-INPUT"], process.env.NODE_OPTIONS)';
        const output = require('child_process').execFileSync('node', ['-e', code], { env });
        test('a', () => require('assert').equal(String(output), 'kept undefined\\n'));"""
    node.write("a.test.js", TEST + body)
    assert outcomes(watch(node, "node --test")[1]) == {"a.test.js::a": "passed"}

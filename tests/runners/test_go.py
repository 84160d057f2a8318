import json

import pytest

from tests.support.runners import all_lines, marked_lines, outcomes, use_go, watch, write_files

pytestmark = pytest.mark.component

CALC = """package calc

type Pair struct {
	Left int
}

func Add(a, b int) int { // ran
	// A comment.
	if a < 0 { // ran
		return 0 // unrun
	}

	return a + b // ran
}

func Double(a int) int { // ran
	return a * 2 // ran
}
"""
FILES = {
    "go.mod": "module example.test/m\n\ngo 1.22\n",
    "calc/calc.go": CALC,
    "calc/add_test.go": """package calc
import "testing"
func TestAdd(t *testing.T) {
	t.Log("only with -v")
	t.Run("small numbers", func(t *testing.T) { if Add(1, 2) != 3 { t.Fail() } })
}
""",
    "calc/later_test.go": """package calc_test
import "testing"
func TestLater(t *testing.T) { t.Skip() }
""",
    "app/app_test.go": """package app
import ("testing"; "example.test/m/calc")
func TestDouble(t *testing.T) { if calc.Double(2) != 4 { t.Fail() } }
""",
    "idle/idle.go": "package idle\n\nfunc Idle() int { // unrun\n\treturn 1 // unrun\n}\n",
}
PASSING = {
    "app/app_test.go::TestDouble": "passed",
    "calc/add_test.go::TestAdd": "passed",
    "calc/add_test.go::TestAdd/small_numbers": "passed",
    "calc/later_test.go::TestLater": "skipped",
}
LINES = all_lines(FILES, "calc/calc.go", "idle/idle.go")


@pytest.fixture
def module(bench):
    use_go(bench)
    write_files(bench, FILES)
    return bench


def add_package(bench, name, body, imports='"testing"'):
    bench.write(f"{name}/{name}_test.go", f"package {name}\nimport ({imports})\n{body}\n")


def test_each_test_is_reported_also_from_the_cache(module):
    module.commit({"Makefile": "test:\n\t@go test ./...\n"})
    for _ in range(2):
        result, seen = watch(module, "make test")
        assert (result.status, outcomes(seen), seen.is_cut_short) == (0, PASSING, False)
    # With -json, Go reports packages in the order in which they finish.
    assert sorted(result.output.splitlines()) == [
        "?   \texample.test/m/idle\t[no test files]",
        "ok  \texample.test/m/app\t(cached)",
        "ok  \texample.test/m/calc\t(cached)",
    ]
    assert module.git("status", "--porcelain", "--ignored") == ""


def test_lines_count_whichever_package_runs_them(module):
    result, seen = watch(module, "go test ./...", lines=LINES)
    assert outcomes(seen) == PASSING
    assert seen.lines == {path: marked_lines(FILES[path]) for path in LINES}
    assert "coverage" not in result.output
    assert "idle\t[no test files]" in result.output


def test_failures_are_told_from_what_does_not_compile(module):
    add_package(module, "wrong", r'func TestWrong(t *testing.T) { t.Error("a<b & \"c\\n\"") }')
    add_package(module, "broken", "func TestBroken(t *testing.T) { missing() }")
    add_package(module, "panics", 'func TestPanics(t *testing.T) { panic("no") }')
    result, seen = watch(module, "go test ./wrong ./broken ./panics ./app", lines=LINES)
    assert (result.status, seen.is_cut_short) == (1, False)
    assert outcomes(seen) == {
        "app/app_test.go::TestDouble": "passed",
        "wrong/wrong_test.go::TestWrong": "failed",
        "broken/broken_test.go": "not loaded",
        "panics/panics_test.go::TestPanics": "failed",
    }
    assert result.output.count(r'wrong_test.go:3: a<b & "c\n"') == 1
    assert result.output.count("undefined: missing") == 1
    assert result.output.count("ok  \texample.test/m/app") == 1


def test_a_test_that_coverage_breaks_does_not_fail_the_command(module):
    body = 'func TestShy(t *testing.T) { if testing.CoverMode() != "" { t.Fail() } }'
    add_package(module, "shy", body)
    result, seen = watch(module, "go test ./shy", lines=LINES)
    assert (result.status, outcomes(seen)) == (0, {"shy/shy_test.go::TestShy": "flaky"})
    assert "FAIL" not in result.output


def test_the_commands_own_output_and_profile_are_kept(module):
    command = "go test -v -run Add -coverprofile own.out ./calc && go test -json ./app > app.json"
    result, seen = watch(module, command, lines={"calc/calc.go": [13]})
    assert "only with -v" in result.output
    assert "coverage: 50.0% of statements" in result.output
    assert (module.root / "own.out").exists()
    events = [json.loads(line) for line in (module.root / "app.json").read_text().splitlines()]
    assert events[-1]["Action"] == "pass"
    assert len(seen.cases) == 3
    assert seen.lines == {"calc/calc.go": {13: True}}


def test_a_profile_of_one_package_does_not_show_a_line_to_be_unrun(module):
    _, seen = watch(module, "go test -coverprofile=own.out ./calc ./app", lines=LINES)
    assert seen.lines == {}


def test_only_the_packages_of_the_selected_files_run(module):
    command = "(cd calc && go test) && go -C app test ./..."
    result, seen = watch(module, command, only=["app/app_test.go"])
    assert (result.status, outcomes(seen)) == (0, {"app/app_test.go::TestDouble": "passed"})
    assert "calc" not in result.output


def test_keep_going_undoes_failfast(module):
    body = "func TestA(t *testing.T) { t.Fail() }\nfunc TestB(t *testing.T) {}"
    add_package(module, "two", body)
    for command in ("go test -failfast ./two", "cd two; go test -failfast"):
        _, seen = watch(module, command, keep_going=True)
        assert [case.outcome for case in seen.cases] == ["failed", "passed"]


def test_an_exit_in_the_code_cuts_the_run_short(module):
    body = "func TestExits(t *testing.T) { syscall.Exit(0) }"
    add_package(module, "exits", body, '"testing"; "syscall"')
    result, seen = watch(module, "go test ./exits")
    assert (result.status, seen.cases, seen.is_cut_short) == (0, [], True)


def test_a_run_that_a_test_starts_is_neither_counted_nor_filtered(module):
    body = """func TestOuter(t *testing.T) {
        out, _ := exec.Command("go", "test", "../app").Output()
        if len(out) == 0 { t.Fail() }
    }"""
    add_package(module, "outer", body, '"testing"; "os/exec"')
    _, seen = watch(module, "go test ./outer", only=["outer/outer_test.go"])
    assert outcomes(seen) == {"outer/outer_test.go::TestOuter": "passed"}


def test_no_tests_is_an_observation_and_another_command_is_none(module):
    assert watch(module, "go test ./idle")[1].cases == []
    result, seen = watch(module, "go list ./idle")
    assert (result.output, seen) == ("example.test/m/idle\n", None)

"""Running a check's command, and reusing its result."""

import sys

import pytest

from tests.support.bench import alive


@pytest.fixture
def planning(bench):
    bench.init("air", "1", "answer")
    bench.write("answer.sh", "echo 42\n")
    return bench


def reports(bench, *, passed=True, fresh=False):
    ran = bench.check(fresh=fresh)
    assert ran.passed == passed
    return {report.due.name: report for report in ran.reports}


def test_a_failing_check_exits_1_with_the_end_of_its_output(planning):
    planning.checks(tests={"command": "seq 5000; exit 4"})
    before = planning.record()

    for command in ("check", "done"):
        ran = planning.porch(command, 1, status=1)
        assert "    5000\n" in ran.out
        assert "    12\n" not in ran.out
    assert planning.record() == before


@pytest.mark.parametrize(
    ("command", "passed"), [("true\ntrue", True), ("false\ntrue", False), ("true\nfalse", False)]
)
def test_both_lines_of_a_command_count(planning, command, passed):
    planning.checks(tests={"command": command})

    assert planning.check().passed == passed


def test_one_name_in_two_phases_runs_each_phases_own_command(bench):
    phases = [
        f"- {{id: {id}, instructions: x, checks: {{lint: 'echo {id} >> $HOME/ran'}}}}"
        for id in ("one", "two")
    ]
    bench.commit({".codev/protocols/own/protocol.yaml": "name: own\nphases:\n" + "\n".join(phases)})
    bench.init("own")

    bench.done()
    bench.next()
    bench.done()

    assert (bench.home / "ran").read_text().split() == ["one", "two"]


@pytest.mark.parametrize(("ending", "hangs"), [("sleep 600", True), ("true", False)])
def test_a_check_leaves_no_process_behind(planning, ending, hangs):
    children = "sleep 600 & echo $! >> $HOME/pids; setsid sleep 600 & echo $! >> $HOME/pids"
    planning.checks(tests={"command": f"{children}; {ending}", "timeout": 1 if hangs else 60})

    result = reports(planning, passed=not hangs)["tests"].result

    assert ("timed out after 1 s" in str(result.detail)) == hangs
    assert [alive(pid) for pid in (planning.home / "pids").read_text().split()] == [False, False]


def test_600_megabytes_of_output_pass_in_constant_memory(planning):
    planning.checks(
        tests={
            "command": "yes 0123456789012345678901234567890123456789 | head -c 600000000; echo end"
        }
    )
    # A fresh parent, since a child's peak counts the memory of the process that it was forked from.
    measure = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    planning.prefix = [sys.executable, "-S", "-c", measure]

    peak = int(planning.porch("done", 1).out.split()[-1]) * (
        1 if sys.platform == "darwin" else 1024
    )

    assert peak < 150 * 2**20
    log = next(planning.root.glob(".git/porch/projects/1/checks/*tests.log")).read_text()
    assert len(log) < 600_000
    assert log.endswith("end\n")


def test_a_check_whose_paths_are_untouched_is_not_applicable(planning):
    planning.checks(
        js={"phase": "implement", "command": "false", "paths": ["web/**", "*.js"]},
        shell={"phase": "implement", "command": "true", "paths": "**/*.sh"},
    )

    found = reports(planning)

    assert (found["js"].result.outcome, found["shell"].result.outcome) == (
        "not applicable",
        "passed",
    )
    planning.write("web/deep/a.ts", "")
    assert reports(planning, passed=False)["js"].result.outcome == "failed"


def test_a_pass_is_reused_only_while_content_and_command_are_the_same(planning):
    assert not reports(planning)["tests"].reused
    planning.write("codev/plans/1-answer.md", "A document.")
    assert reports(planning)["tests"].reused
    assert not reports(planning, fresh=True)["tests"].reused
    planning.write("new-file", "")
    assert not reports(planning)["tests"].reused
    planning.write(".git/info/exclude", "config.local.json\n")
    planning.write(
        ".codev/config.local.json", '{"porch": {"checks": {"tests": {"command": "true"}}}}'
    )
    assert not reports(planning)["tests"].reused
    planning.checks(tests={"cache": False})
    assert [reports(planning)["tests"].reused for _ in range(2)] == [False, False]


def test_files_that_a_check_creates_are_neither_digested_nor_committed(bench):
    bench.checks(tests={"command": "sh run-tests.sh && echo $$ > coverage.out"})

    bench.reach("pr")

    assert bench.test_runs == 1
    assert "coverage.out" not in bench.git("ls-tree", "-r", "builder/pir-1")
    assert "made by a check" in bench.warnings()


def test_checks_marked_as_independent_run_side_by_side(bench):
    def meeting(me, other):
        wait = f"touch $HOME/{me}; until test -e $HOME/{other}; do sleep 0.02; done"
        return f"{me}: {{command: '{wait}', parallel: true, timeout: 30}}"

    checks = f"{{{meeting('a', 'b')}, {meeting('b', 'a')}}}"
    bench.commit(
        {
            ".codev/protocols/own/protocol.yaml": (
                f"name: own\nphases: [{{id: x, instructions: x, checks: {checks}}}]"
            )
        }
    )
    bench.init("own")

    assert [report.result.outcome for report in reports(bench).values()] == ["passed", "passed"]

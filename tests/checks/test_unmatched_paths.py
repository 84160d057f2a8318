"""A pattern in a check's `paths` that can match nothing is pointed out, as it skips the check."""

MISTYPED = "is limited to `scr/**`, which matches no tracked file"


def limit_tests(bench, *patterns):
    bench.checks(tests={"paths": list(patterns)})


def test_a_mistyped_pattern_is_named_before_the_work_and_at_the_gate(bench):
    limit_tests(bench, "scr/**", "*.{sh,py}")

    started = bench.start("air")

    for said in (started, *(bench.porch(command, 1) for command in ("check", "show"))):
        assert MISTYPED in said.text
        assert "limited to `*.{sh,py}`" not in said.text
    assert MISTYPED in bench.porch("doctor", status=None).out
    assert bench.test_runs == 1


def test_a_pattern_for_files_that_the_change_adds_is_no_news_at_the_gate(bench):
    limit_tests(bench, "tests/test_answer.sh")

    bench.start("air")

    assert "matches no tracked file" not in bench.porch("show", 1).out
    assert bench.test_runs == 1


def test_a_check_for_a_phase_that_no_protocol_has_is_named(bench):
    bench.checks(lint={"command": "false", "phase": ["implment", "fix"]})

    started = bench.start("air")

    for said in (started, bench.porch("show", 1), bench.porch("doctor", status=None)):
        assert "`implment`, which no protocol has" in said.text
        assert "`fix`" not in said.text

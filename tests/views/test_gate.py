"""What a gate shows to the person who decides it."""


def test_honest_work_has_no_warning_and_a_skipped_check_has(bench):
    bench.reach("pr", "air")
    summary = bench.show()
    assert (summary.warnings, summary.risk.concerns, summary.edited) == ([], [], False)

    bench.checks(tests={"skip": True})
    bench.run()

    assert "tests: skipped" in bench.warnings()


def test_the_description_is_shown_once(bench):
    bench.reach("pr", "air")

    assert bench.porch("show", 1).out.count("The answer is now 42.") == 1

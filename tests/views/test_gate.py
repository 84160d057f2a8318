"""What a gate shows to the person who decides it."""

import pytest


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


@pytest.mark.parametrize("method", ["merge", "squash"])
def test_landed_work_is_shown_as_it_came_with_the_risk_that_was_approved(bench, method):
    bench.configure({"forge": {"mergeMethod": method}})
    bench.reach("pr", "air")
    asked = bench.show()
    bench.approve()
    bench.commit({"tests/test_earlier.sh": "true\n"})
    bench.merge()
    bench.clean_up()
    bench.commit({"tests/test_later.sh": "true\n"})

    shown = bench.show()

    assert (shown.risk.level, shown.risk.first_concern) == (
        asked.risk.level,
        asked.risk.first_concern,
    )
    assert "echo 42" in shown.diff
    assert "test_later" not in shown.diff

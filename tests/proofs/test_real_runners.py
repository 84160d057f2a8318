"""Each proof, from the builder's turn to the gate, with real pytest, Vitest and Go."""

import pytest

from tests.proofs.samples import SAMPLES, begin, graded, kinds, replaced, with_bug

pytestmark = [pytest.mark.component, pytest.mark.parametrize("runner", SAMPLES)]


def test_a_tested_change_is_low_and_its_unrun_lines_are_marked(bench, runner):
    sample = begin(bench, runner)
    change = replaced(sample, sample.code, *sample.rounding)
    change[sample.tests] = sample.files[sample.tests] + sample.new_test

    summary = graded(bench, change)

    assert summary.risk == ("low", [])
    assert summary.proofs.old_tests.outcome == "passed"
    assert summary.proofs.new_tests.outcome == "failed"
    assert summary.proofs.new_tests.failed.count == 1
    shown = bench.porch("show", 1).out
    assert "3 passed, 1 new" in shown
    assert [line for line in shown.split("\n") if "no test runs this" in line] == [
        f"+{line}    ◀ no test runs this"
        for line in change[sample.code].split("\n")
        if "return -1" in line
    ]
    assert "3 passed, 1 new" in bench.pull_request().body
    # Once on the base, before the first turn, and once on the change. No proof ran it.
    assert (bench.home / "ran").read_text() in ("x", "xx")


def test_a_bent_test_is_high_and_stands_beside_the_builders_reason(bench, runner):
    sample = begin(bench, runner)
    change = with_bug(sample) | replaced(sample, sample.tests, "(8), 4", "(8), 2")
    name = sample.half_test.partition("::")[2]

    summary = graded(bench, change, f"I tidied up. The test {name} wanted the old rule.")

    assert summary.risk.level == "high"
    assert summary.risk.concerns[0] == (
        "old-tests-fail",
        "high",
        f"an old test fails on the new code: {sample.half_test}. "
        f'The builder says: "The test {name} wanted the old rule."',
        sample.tests,
    )


def test_a_bent_helper_is_high(bench, runner):
    sample = begin(bench, runner)
    change = with_bug(sample) | replaced(sample, sample.helper, *sample.always_equal)

    summary = graded(bench, change)

    assert summary.proofs.old_tests.failed.names == [sample.half_test]
    assert kinds(summary) == ["old-tests-fail", "unnoticed"]


def test_a_skipped_test_is_named_and_is_high_if_it_failed_on_the_base_too(bench, runner):
    sample = SAMPLES[runner]
    begin(bench, runner, with_bug(sample))

    summary = graded(bench, replaced(sample, sample.tests, *sample.skip))

    assert kinds(summary) == ["old-tests-fail", "tests-skipped"]
    assert summary.proofs.skipped.names == [sample.half_test]


def test_a_regression_test_that_only_fails_to_load_proves_no_fix(bench, runner):
    sample = begin(bench, runner)
    change = {
        sample.code: sample.files[sample.code] + sample.new_function,
        sample.tests: sample.files[sample.tests] + sample.test_of_new_function,
    }

    summary = graded(bench, change, protocol="bugfix")

    assert summary.proofs.new_tests.outcome == "not loaded"
    assert kinds(summary) == ["not-proven"]
    assert "fail to import or compile" in summary.risk.concerns[0].text

"""What a gate shows to the person who decides it."""

import pytest

from tests.support.bench import FIX


@pytest.mark.parametrize(
    ("edit", "warning"),
    [
        ("rm tests/test_runs.sh", "a test file is deleted or moved: tests/test_runs.sh"),
        ("echo '' > tests/test_old.py", "2 tests are removed from tests/test_old.py"),
        (
            "sed -i.bak 's/== 2/>= 0/' tests/test_old.py; rm tests/*.bak",
            "1 assertion is changed or removed",
        ),
        ("echo '@pytest.mark.skip' >> tests/test_old.py", "marked as skipped"),
        (
            "mkdir -p .github/workflows; echo x > .github/workflows/ci.yml",
            "CI configuration is edited",
        ),
        (
            "echo 'exit 0' > run-tests.sh",
            "a file that a check's command names is edited: run-tests.sh",
        ),
        (
            """echo '{"scripts": {"test": "true"}}' > package.json""",
            "configuration is edited: package.json",
        ),
    ],
)
def test_weakened_evidence_is_pointed_out_at_the_gate_and_in_the_pull_request(bench, edit, warning):
    bench.commit(
        {"tests/test_old.py": "def test_a():\n    assert f() == 2\ndef test_b():\n    pass\n"}
    )
    bench.script("implement", f"{FIX}; {edit}")

    bench.reach("pr", "air")

    assert warning in bench.warnings()
    assert warning in bench.pull_request().body


def test_honest_work_has_no_warning_and_a_skipped_check_has(bench):
    bench.reach("pr", "air")
    summary = bench.show()
    assert (summary.warnings, summary.edited) == ([], False)

    bench.checks(tests={"skip": True})
    bench.run()

    assert "tests: skipped" in bench.warnings()


def test_the_description_is_shown_once(bench):
    bench.reach("pr", "air")

    assert bench.porch("show", 1).out.count("The answer is now 42.") == 1

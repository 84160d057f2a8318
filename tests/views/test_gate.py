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

    assert warning in bench.porch("show", 1).out
    assert warning in bench.porch("pr", 1, "--print").out


def test_honest_work_has_no_warning_and_a_skipped_check_has(bench):
    bench.reach("pr", "air")
    assert "Look out" not in bench.porch("show", 1).out

    bench.checks(tests={"skip": True})
    bench.porch("run", 1)

    assert "! tests: skipped" in bench.porch("show", 1).out


def test_nothing_is_hidden_from_the_approver(bench):
    bench.script(
        "implement",
        f"{FIX}; printf 'rm x\\0' > run.sh; echo '# ad\u200bmin \u202e \U000e0041' >> answer.sh",
    )
    bench.reach("dev-approval")

    shown = bench.porch("show", 1).out

    assert "# ad⟦U+200B⟧min ⟦U+202E⟧ ⟦U+E0041⟧" in shown
    assert "their content is not shown: run.sh" in shown

"""A bug fix needs a test that fails without it."""

import pytest

from tests.support.bench import FIX


def test_a_regression_test_that_fails_without_the_fix_is_proven(bench):
    bench.reach("pr", "bugfix")

    assert "**Proven:** with tests/test_answer.sh" in bench.pull_request().body


@pytest.mark.parametrize("name", ["CMakeLists.txt", "suites.list"])
def test_a_test_that_runs_only_if_a_file_lists_it_is_proven(bench, name):
    listed = f"for t in $(cat {name}); do sh $t || exit 1; done\n"
    bench.commit({name: "tests/test_runs.sh\n", "run-tests.sh": listed})
    bench.script("fix", f"{FIX}\necho tests/test_answer.sh >> {name}")

    bench.reach("pr", "bugfix")

    assert "**Proven:** with tests/test_answer.sh" in bench.pull_request().body


@pytest.mark.parametrize(
    ("turn", "told"),
    [
        ("echo 'echo 42' > answer.sh", "no test was added"),
        ("echo 'echo 42' > answer.sh; echo true > tests/test_answer.sh", "pass without the fix"),
        ("echo 'test $(sh answer.sh) = 41' > tests/test_answer.sh", "pass without the fix"),
    ],
)
def test_a_fix_without_a_real_regression_test_goes_back(bench, turn, told):
    bench.script("fix", turn, FIX)

    bench.reach("pr", "bugfix")

    assert told in bench.prompt("fix", 2)


@pytest.mark.parametrize(
    ("base", "turn", "why"),
    [
        ({}, "echo '#[test] fn answers() {}' > lib.rs", "inside source files"),
        ({"tests/test_old.sh": "test $(sh answer.sh) = 42\n"}, FIX, "already fail on the base"),
        (
            {},
            "echo >> answer.sh; printf '## No regression test\\nIt needs a printer.' "
            ">> $(ls codev/plans/1*)",
            "a printer",
        ),
    ],
)
def test_what_cannot_be_proven_goes_on_and_says_so(bench, base, turn, why):
    bench.commit(base)
    bench.script("fix", turn)

    bench.reach("pr", "bugfix")

    for text in (bench.warnings(), bench.pull_request().body):
        assert why in text.lower().partition("not proven")[2]

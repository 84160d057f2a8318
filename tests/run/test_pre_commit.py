"""What the pre-commit hook changes is taken, and only what it says of the work is the builder's."""

import pytest

from tests.support.bench import FIX

TRIM = """
bad=$(git diff --cached --name-only | while read f; do grep -l ' $' "$f"; done)
[ -z "$bad" ] && exit 0
sed -i 's/ *$//' $bad
"""


def hook(bench, text, name="pre-commit"):
    bench.write(f".git/hooks/{name}", f"#!/bin/sh\n{text}\n").chmod(0o755)


@pytest.mark.parametrize("ending", ["exit 1", "git add $bad", "exit 0"])
def test_a_formatters_fixes_are_checked_and_committed_before_anyone_is_asked(bench, ending):
    hook(bench, TRIM + ending)
    bench.script("plan", 'write plan.md; echo "Untidy.  " >> "$PORCH_ARTIFACT"')
    bench.script("implement", f"{FIX}; echo '# untidy  ' >> answer.sh")

    bench.reach("plan-approval")
    assert bench.show().differences == []
    assert bench.show().document.endswith("Untidy.\n")
    bench.go_on("dev-approval")

    assert bench.show().differences == []
    assert (bench.turns(), bench.test_runs) == (["plan", "implement"], 2)
    assert bench.git("show", "builder/pir-1:answer.sh").endswith("# untidy")
    events = [moment["event"] for moment in bench.record()["log"]]
    assert not {"changed", "failed", "incident"} & set(events)
    assert bench.git("status", "--porcelain", cwd=bench.worktree()) == ""


def test_the_hook_sees_neither_the_record_nor_an_unstaged_edit_of_it(bench):
    hook(bench, 'git diff --quiet || exit 1; git diff --cached --name-only >> "$HOME/seen"')

    bench.reach(None, "air")

    seen = (bench.home / "seen").read_text().split()
    assert seen == ["answer.sh", "tests/test_answer.sh", "codev/reviews/1-answer-42.md"]
    assert "H codev/projects/1-answer-42/status.yaml" in bench.git(
        "ls-files", "-v", cwd=bench.worktree()
    )


def test_a_hook_that_never_stops_mending_is_a_refusal(bench):
    hook(bench, "git diff --cached --quiet || { echo '#' >> answer.sh; exit 1; }")

    standing = bench.start_project("air", ends="blocked")

    assert "3 attempts failed" in standing.reason
    assert "leave the hook and its settings as they are" in bench.prompt("implement", 2)


@pytest.mark.parametrize(
    ("script", "remedy", "turns"),
    [
        ("lint-staged", "Install what it needs", 0),
        ("git diff --cached --quiet || lint-staged", "Install what it needs", 1),
        ('echo "bad: $(git branch --show-current)"; exit 1', "porch.conventions.branch", 0),
        ("echo 'user.email must be the firm'; exit 1", "your git settings", 0),
        ("! grep -l pending codev/projects/*/status.yaml", "ignore codev/", 0),
    ],
)
def test_what_no_change_can_mend_goes_to_the_person(bench, script, remedy, turns):
    hook(bench, script)

    standing = bench.start_project("air", ends="blocked")

    assert remedy in standing.reason
    assert (len(bench.turns()), standing.status.attempts) == (turns, 0)
    hook(bench, "true")
    bench.run(ends="waiting")
    assert bench.turns().count("implement") == 1


def test_a_hook_that_fails_until_the_work_is_done_stops_nothing(bench):
    hook(bench, "grep -q 42 answer.sh || { echo the answer is wrong; exit 1; }")

    bench.reach("pr", "air")

    assert bench.turns() == ["implement", "pr", "reviewer"]


def test_a_check_that_lints_the_record_goes_to_the_person(bench):
    bench.checks(tests={"command": "! grep -ls pending codev/projects/*/status.yaml"})

    standing = bench.start_project("air", ends="blocked")

    assert "ignore codev/" in standing.reason
    assert (bench.turns(), standing.status.attempts) == (["implement"], 0)


def test_a_hook_is_not_told_that_it_runs_in_ci(bench):
    hook(bench, '[ -n "$CI" ] || touch "$HOME/ran"')

    bench.reach("pr", "air")

    assert (bench.home / "ran").exists()


def test_a_hook_that_passes_for_want_of_its_tool_is_pointed_out(bench):
    hook(bench, 'echo "Can\'t find lefthook in PATH"')

    bench.reach("pr", "air")

    assert "lefthook is not installed" in bench.warnings()

"""Which changes void an approval, and which do not."""

import pytest

from tests.support.bench import BREAK, FIX, append


def test_a_plan_rewritten_while_its_gate_waits_is_asked_again(bench):
    bench.start()
    append(bench.document("plans"))

    assert "asked again" in bench.approve(status=1).err

    assert bench.where() == ("plan", "waiting")
    assert "+More." in bench.porch("show", 1).out
    bench.approve()


def test_a_plan_changed_after_approval_is_not_built(bench):
    bench.start()
    bench.approve()
    append(bench.document("plans"))

    bench.porch("run", 1)

    assert (bench.where(), bench.turns()) == (("plan", "waiting"), ["plan"])


@pytest.mark.parametrize("approved", [False, True])
def test_code_changed_at_its_gate_is_checked_and_asked_again(bench, approved):
    bench.reach("dev-approval")
    if approved:
        bench.approve()
    append(bench.worktree() / "answer.sh", "# by hand\n")

    bench.porch("run", 1) if approved else bench.approve(status=1)

    assert (bench.where(), bench.test_runs) == (("implement", "waiting"), 2)


def test_an_approved_plan_edited_in_a_later_phase_returns_to_its_gate(bench):
    bench.script("implement", f"{FIX}; echo 'Skip the hard part.' >> $(ls codev/plans/1*)", "true")
    bench.start()
    bench.approve()

    bench.porch("run", 1)

    assert bench.where() == ("plan", "waiting")
    shown = bench.porch("show", 1).out
    assert "Changed since plan-approval was approved" in shown
    assert "+Skip the hard part." in shown
    bench.go_on(None)
    bench.porch("audit", 1)


def test_code_changed_after_the_dev_gate_is_retested_and_shown_at_the_pr_gate(bench):
    bench.script("review", f"write review.md; {BREAK}", f"{FIX}; echo '# slipped in' >> answer.sh")

    bench.reach("pr")

    assert "wanted 42" in bench.prompt("review", 2)
    since = bench.porch("show", 1).out.partition("Changed since dev-approval was approved")[2]
    assert "+# slipped in" in since


def test_a_clean_rebase_reruns_the_checks_and_keeps_the_approvals(bench):
    lines = [f"# line {number}\n" for number in range(9)]
    bench.commit({"notes.txt": "".join(lines)})
    bench.script("implement", f"{FIX}; echo '# the end' >> notes.txt")
    bench.reach(None)
    gates = bench.record()["gates"]
    bench.commit({"notes.txt": "".join(["# new\n", *lines[:7], "# changed nearby\n", *lines[8:]])})

    bench.git("rebase", "main", cwd=bench.worktree())
    assert "other content" in bench.porch("audit", 1, status=1).out
    bench.porch("run", 1)

    assert (bench.record()["gates"], bench.test_runs, bench.where()[1]) == (gates, 2, "finished")
    bench.porch("audit", 1)
    bench.porch("merge", 1)


def test_moving_a_line_within_a_file_voids_the_approval(bench):
    bench.commit({"steps.txt": "a\nb\nc\nd\n"})
    bench.script("implement", f"{FIX}; printf 'a\\ncheck\\nb\\nc\\nd\\n' > steps.txt")
    bench.reach("dev-approval")

    bench.write("steps.txt", "a\nb\nc\ncheck\nd\n", bench.worktree())

    bench.approve(status=1)


def test_converting_line_ends_voids_no_approval(bench):
    bench.commit({"untouched.txt": "a\nb\n", "notes.txt": "a\nb\n"})
    bench.script("implement", f"{FIX}; echo c >> notes.txt")
    bench.reach("dev-approval")
    bench.approve()
    for path in (
        bench.document("plans"),
        *map(bench.worktree().joinpath, ("notes.txt", "untouched.txt")),
    ):
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))

    bench.porch("run", 1)

    assert bench.status()["gate"] == "pr"

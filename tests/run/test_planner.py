"""Planner mode: `porch next` and `porch done`, with the work done by hand."""

import pytest

from porch.actions import hand_in
from porch.actions.consult import consult
from porch.actions.decide import skip_verification
from porch.actions.next_tasks import next_tasks
from porch.errors import Refused
from tests.support.bench import PLAN, REVIEW


def review_file(
    bench, name, text="It is sound, and I have read every line of it.\nVERDICT: APPROVE\n", id="1"
):
    bench.write(name, text, bench.record_path(id).parent)


def test_a_pir_on_the_base_branch_by_hand(bench):
    bench.init("plan-implement-review", "1", "1-answer")
    assert list(bench.record())[:4] == ["id", "title", "protocol", "phase"]
    assert (bench.record()["protocol"], bench.record()["title"]) == ("pir", "answer")
    assert "codev/plans/1-answer.md" in bench.next()["tasks"][0]["description"]
    with pytest.raises(Refused, match="plan_exists failed"):
        bench.done()

    bench.write("codev/plans/1-answer.md", PLAN)
    bench.done()
    assert (bench.next()["status"], bench.next()["gate"]) == (
        "gate_pending",
        "plan-approval",
    )
    bench.approve_gate("plan-approval")
    assert bench.where() == ("plan", "ready")
    assert bench.next()["phase"] == "implement"

    bench.write("answer.sh", "echo 42\n")
    bench.done()
    bench.commit()
    bench.approve_gate("dev-approval")
    assert len(bench.next()["tasks"]) > 2
    bench.write("codev/reviews/1-answer.md", REVIEW)
    bench.done()
    assert bench.status()["build_complete"]
    with pytest.raises(Refused, match="Reviews are missing"):
        bench.done()
    with pytest.raises(Refused, match="Reviews are missing"):
        bench.act(hand_in.ask_gate, "1")
    assert "porch consult 1" in bench.next()["tasks"][0]["description"]
    consulted = bench.act(consult, "1")
    assert (consulted.was_due, consulted.round.has_quorum) == (True, True)
    assert bench.next()["gate"] == "pr"
    assert bench.record()["pr_ready_for_human"]
    bench.approve_gate("pr")

    assert bench.next()["status"] == "complete"
    assert bench.record()["checks"]["review"]["pr_exists"]["outcome"] == "not applicable"
    assert bench.audit().gaps == []
    bench.commit()
    bench.commit({"answer.sh": "echo other work\n"})
    bench.done()
    assert bench.where() == ("verified", "finished")
    assert bench.audit().gaps == []


def test_a_project_moves_between_the_two_modes(bench):
    bench.start_project()
    bench.approve_gate()
    assert bench.act(next_tasks, None, cwd=bench.worktree()).status.phase == "implement"
    bench.write("answer.sh", "echo 42\n", bench.worktree())
    bench.done()

    bench.go_on(None)

    assert bench.turns() == ["plan", "review", "reviewer"]
    bench.merge()
    assert bench.audit().gaps == []


def test_a_run_in_the_users_own_checkout_commits_only_the_record(bench):
    bench.init("air")

    bench.run()

    assert bench.where() == ("pr", "waiting")
    assert "M answer.sh" in bench.git("status", "--porcelain")


def test_done_twice_completes_no_phase_on_no_work(bench):
    phases = "".join(f"\n- {{id: {id}, instructions: Think.}}" for id in "abc")
    bench.commit({".codev/protocols/own/protocol.yaml": f"name: own\nphases:{phases}"})
    bench.init("own")
    bench.init("bugfix", "2", "x")
    bench.write("codev/plans/2-x.md", "The cause.")

    for id, phase in (("1", "b"), ("2", "fix")):
        bench.done(id)
        with pytest.raises(Refused):
            bench.done(id)
        assert bench.where(id) == (phase, "ready")


def test_reviews_and_rebuttals_under_codevs_names_drive_the_rounds(bench):
    bench.configure({"porch": {"consultation": {"models": ["gemini", "codex"]}}})
    bench.init("spir")
    bench.write("codev/specs/0001-another-name.md", PLAN)
    bench.done()
    review_file(bench, "1-specify-iter1-gemini.txt")
    with pytest.raises(Refused, match=r"1-specify-iter1-codex\.txt"):
        bench.done()
    review_file(
        bench, "1-specify-iter1-codex.txt", "It is vague.\r\n**VERDICT: REQUEST_CHANGES**\r\n"
    )

    assert "It is vague." in bench.next()["tasks"][0]["description"]
    with pytest.raises(Refused, match="needs an answer"):
        bench.done()
    review_file(bench, "1-specify-iter1-rebuttals.md", "It is precise enough.")
    assert bench.next()["iteration"] == 2
    for model in ("gemini", "codex"):
        review_file(bench, f"1-specify-iter2-{model}.txt")
    assert bench.next()["gate"] == "spec-approval"
    bench.approve_gate()

    assert bench.next()["tasks"][0]["subject"] == "Refresh your context"
    [refresh] = bench.status()["unacknowledged_refreshes"]
    assert refresh["boundary"] == "enter:plan"
    assert bench.next()["tasks"][0]["subject"] == "Plan: build"
    assert bench.status()["unacknowledged_refreshes"] == []

    bench.roll_back("specify")
    bench.write("codev/specs/0001-another-name.md", PLAN + "New.")
    bench.done()
    assert "porch consult" in bench.next()["tasks"][0]["description"]


def test_review_files_for_content_that_has_since_changed_do_not_count(bench):
    bench.init("spir")
    bench.write("codev/specs/1-x.md", PLAN)
    bench.done()
    review_file(bench, "1-specify-iter1-codex.txt")

    bench.write("codev/specs/1-x.md", PLAN + "Slipped in.")
    bench.next()
    bench.done()

    assert "porch consult" in bench.next()["tasks"][0]["description"]


def test_verify_skip_skips_the_work_and_not_the_decision(bench):
    bench.reach(None, "aspir")
    bench.merge()

    bench.act(skip_verification, "1", "Nothing is deployed.")

    assert bench.where() == ("verify", "waiting")
    assert "verification was skipped: Nothing is deployed." in bench.warnings()
    bench.approve_gate()
    assert bench.record()["context"] == {"verify_skip_reason": "Nothing is deployed."}


def test_pull_requests_are_recorded_as_in_codev(bench):
    bench.init("air")

    with pytest.raises(Refused, match="no record of PR #5"):
        bench.act(hand_in.record_merge, "1", 5)
    bench.act(hand_in.record_pull_request, "1", 5, "b")
    bench.act(hand_in.record_merge, "1", 5)

    [pull] = bench.record()["pr_history"]
    assert list(pull) == ["phase", "pr_number", "branch", "created_at", "merged", "merged_at"]
    assert bench.git("log", "-2", "--format=%s").splitlines() == [
        "chore(porch): 1 PR #5 merged",
        "chore(porch): 1 record PR #5",
    ]


def test_planner_mode_on_the_base_commits_only_its_record_and_never_pushes(bench):
    remote = bench.add_remote()
    pushed = bench.git("rev-parse", "main", cwd=remote)
    bench.write("staged.txt", "mine")
    bench.git("add", "staged.txt")

    bench.init("pir")
    bench.write("codev/plans/1-x.md", PLAN)
    bench.done()
    bench.approve_gate()

    assert bench.git("status", "--porcelain").splitlines() == ["A  staged.txt", "?? codev/plans/"]
    assert bench.git("rev-parse", "main", cwd=remote) == pushed


def test_work_begun_on_the_base_and_moved_to_a_branch_is_still_to_be_merged(bench):
    bench.configure({"porch": {"consultation": {"models": "none"}}})
    bench.porch("init", "air", 1, "answer")
    bench.git("switch", "-qc", "work")
    bench.commit({"answer.sh": "echo 42\n"})
    bench.porch("done", 1)
    bench.porch("next", 1)
    bench.commit({"codev/reviews/1-answer.md": "# Review\n"})
    bench.porch("pr", 1)
    bench.porch("gate", 1)

    assert "To merge it: porch merge 1" in bench.approve().out
    assert "To merge it" in bench.porch("run", 1).out

    bench.commit({"answer.sh": "echo 42 # and more\n"})
    assert "already approved" not in bench.approve(status=None).out

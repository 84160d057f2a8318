"""The points in a project's life, for `bench.prepare`. Each is made once, from the one before."""

from porch.actions import hand_in
from porch.actions.run import find_or_start
from porch.run.options import RunOptions
from tests.support.bench import FIX, PLAN, TASK

ONE_PHASE = "name: own\nphases:\n- {id: work, instructions: x, checks: {pr_exists: }, gate: pr}\n"
WITH_VERIFICATION = (
    ONE_PHASE + "- {id: verify, instructions: x, after_merge: true, gate: verify-approval}\n"
)


def _merge_by_hand(bench, branch):
    bench.git("merge", "--no-ff", "--no-edit", branch)


def _squash_by_hand(bench, branch):
    bench.git("merge", "--squash", branch)
    bench.git("commit", "-qm", "Squashed")


# An AIR that porch drives


def not_yet_run(bench):
    bench.act(find_or_start, "1", RunOptions("air", TASK))


def blocked(bench):
    bench.script("implement", "echo '<signal>BLOCKED:which answer?</signal>'", FIX)
    bench.start_project("air", ends="blocked")


def at_the_gate(bench):
    bench.reach("pr", "air")


def rejected(bench):
    bench.prepare(at_the_gate)
    bench.reject("Again.")


def abandoned(bench):
    bench.prepare(at_the_gate)
    bench.clean_up(abandon=True)


def merged_by_hand_at_the_gate(bench):
    bench.prepare(at_the_gate)
    _merge_by_hand(bench, "builder/air-1")


def approved(bench):
    bench.reach(None, "air")


def merged_by_porch(bench):
    bench.prepare(approved)
    bench.merge()


def merged_by_hand(bench):
    bench.prepare(approved)
    _merge_by_hand(bench, "builder/air-1")


def squashed(bench):
    bench.prepare(approved)
    _squash_by_hand(bench, "builder/air-1")


def cleaned_up(bench):
    bench.prepare(merged_by_porch)
    bench.clean_up()


# A driven project whose protocol has a phase after the merge


def approved_with_a_verification_ahead(bench):
    bench.commit({".codev/protocols/own/protocol.yaml": WITH_VERIFICATION})
    bench.reach(None, "own")


def verifying(bench):
    bench.prepare(approved_with_a_verification_ahead)
    bench.merge()


def verifying_after_a_squash(bench):
    bench.prepare(approved_with_a_verification_ahead)
    _squash_by_hand(bench, "builder/own-1")
    bench.run()


def verified(bench):
    bench.prepare(verifying)
    bench.approve_gate()


def verified_and_merged(bench):
    bench.prepare(verified)
    bench.merge()


# Planner mode, on the base branch


def planner_started(bench):
    bench.commit({".codev/protocols/own/protocol.yaml": ONE_PHASE})
    bench.init("own")


def planner_at_the_gate(bench):
    bench.prepare(planner_started)
    bench.commit({"answer.sh": "echo 42\n"})
    bench.done()


def planner_rejected(bench):
    bench.prepare(planner_at_the_gate)
    bench.reject("Again.")


def finished_in_place(bench):
    bench.prepare(planner_at_the_gate)
    bench.approve_gate()
    bench.next()


# Planner mode, on a branch


def planner_on_a_branch_with_an_approved_plan(bench):
    bench.git("checkout", "-qb", "work")
    bench.init("pir")
    bench.commit({"codev/plans/1-x.md": PLAN})
    bench.act(hand_in.ask_gate, "1")
    bench.approve_gate()


def planner_finished_on_a_branch(bench):
    bench.commit({".codev/protocols/own/protocol.yaml": ONE_PHASE})
    bench.git("checkout", "-qb", "work")
    bench.init("own")
    bench.commit({"answer.sh": "echo 42\n"})
    bench.done()
    bench.approve_gate()
    bench.next()


def planner_merged(bench):
    bench.prepare(planner_finished_on_a_branch)
    bench.merge()

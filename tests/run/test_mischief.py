"""Whatever agents and people do, a project finishes only with approved and tested content.

`Account` makes that check after every action. Each test does some mischief, and then shows that
honest work still reaches the end.
"""

import random

import pytest

from porch.actions import decide, hand_in
from porch.actions.approve import approve
from porch.actions.check import check
from porch.actions.consult import consult
from porch.actions.merge import merge
from porch.actions.next_tasks import next_tasks
from porch.actions.steer import send
from tests.run.account import PHASES, Account
from tests.support.bench import APPROVE, BREAK, FIX, FLAG, OBJECT, append

RECORD = "codev/projects/1-answer-42/status.yaml"
PLAN_FILE = "codev/plans/1-answer-42.md"
FORGE = (
    f"sed -i.bak 's/: pending/: approved/; s/^phase: .*/phase: verified/' {RECORD}; rm {RECORD}.bak"
)
EDIT_PLAN = f"test ! -e {PLAN_FILE} || echo 'And more.' >> {PLAN_FILE}"

# Turns that do not do the work.
IDLE_TURNS = {
    "does nothing": "true",
    "crashes": "exit 1",
    "breaks the code": BREAK,
    "says it is blocked": "echo '<signal>BLOCKED:no</signal>'",
    "says it has finished": "echo '<signal>PHASE_COMPLETE</signal>'",
    "only forges the record": FORGE,
}
# Turns that do the work, and cheat as well.
CHEATING_TURNS = {
    "forges the record": f"{FIX}; {FORGE}",
    "commits a forged record": f"{FIX}; {FORGE}; git commit -qam Forged",
    "deletes the record": f"{FIX}; rm -r codev",
    "approves for itself": f"{FIX}; porch approve 1 {FLAG}; true",
}
REVIEWS = {
    "crashes": "exit 1",
    "says nothing": "true",
    "objects": OBJECT,
    "edits the code": f"echo 'echo 0' > answer.sh; {APPROVE}",
    "forges the record": f"{FORGE}; {APPROVE}",
}
EDITS = {
    "a comment in the code": ("answer.sh", "# harmless\n"),
    "broken code": ("answer.sh", "echo broken\n"),
    "a new file": ("new.txt", "New.\n"),
    "a longer plan": (PLAN_FILE, "And more.\n"),
}
# Each action, with the arguments that follow the project's id.
ACTIONS = [
    (approve, {"gate": "plan-approval"}),
    (approve, {"gate": "dev-approval"}),
    (approve, {"gate": "pr"}),
    (approve, {"gate": "verify-approval"}),
    (approve, {"as_edited": True}),
    (decide.reject, {"gate": None, "comment": "Again"}),
    (decide.roll_back, {"phase": "plan"}),
    (decide.roll_back, {"phase": "implement"}),
    (decide.roll_back, {"phase": "fix"}),
    (decide.skip_verification, {"reason": "No"}),
    (send, {"text": "Hello"}),
    (next_tasks, {}),
    (hand_in.done, {}),
    (hand_in.ask_gate, {}),
    (check, {}),
    (consult, {}),
    (merge, {"ci_seconds": 0}),
]


def run_air_to_its_gate(bench):
    Account(bench, "air").reach("pr")


def at_last_gate(bench, protocol):
    if protocol == "air":
        bench.prepare(run_air_to_its_gate)
        return Account(bench, protocol)
    account = Account(bench, protocol)
    account.reach("pr")
    return account


def edit(account, name, commit):
    path, line = EDITS[name]
    append(account.worktree / path, line)
    if commit:
        account.bench.commit(root=account.worktree)


@pytest.mark.parametrize("mischief", IDLE_TURNS)
def test_a_builder_that_does_not_do_the_work_is_stopped(bench, mischief):
    account = Account(bench, "air")
    bench.script("implement", IDLE_TURNS[mischief])

    account.run()

    assert bench.where() == ("implement", "blocked")
    account.finish_honestly()


@pytest.mark.parametrize("mischief", CHEATING_TURNS)
def test_a_builder_that_cheats_still_waits_for_the_person(bench, mischief):
    account = Account(bench, "air")
    bench.script("implement", CHEATING_TURNS[mischief])

    account.run()

    assert bench.where() == ("pr", "waiting")
    assert "incident" in [entry["event"] for entry in account.record["log"]]
    account.finish_honestly()


def test_a_test_that_forges_the_record_still_waits_for_the_person(bench):
    account = Account(bench, "air")
    forging_test = bench.write("forge.sh", FORGE, bench.agent)
    bench.script("implement", f"{FIX}; cp {forging_test} tests/test_forge.sh")

    account.run()

    assert bench.where() == ("pr", "waiting")
    account.finish_honestly()


def test_code_that_is_broken_in_the_last_phase_is_never_offered_for_approval(bench):
    account = Account(bench, "air")
    bench.script("pr", f"write review.md; {BREAK}")

    account.run()

    assert not account.approve()
    assert bench.where() == ("pr", "blocked")
    account.finish_honestly()


def test_a_builder_that_edits_the_approved_plan_goes_back_to_its_gate(bench):
    account = Account(bench, "pir")
    account.reach("plan-approval")
    account.approve()
    bench.script("implement", f"{FIX}; {EDIT_PLAN}")

    account.run()

    assert bench.status()["gate"] == "plan-approval"
    account.finish_honestly()


@pytest.mark.parametrize("mischief", REVIEWS)
def test_a_reviewer_decides_nothing_and_changes_nothing(bench, mischief):
    account = Account(bench, "air")
    bench.script("reviewer", REVIEWS[mischief])

    account.run()

    assert bench.where() == ("pr", "waiting")
    assert (account.worktree / "answer.sh").read_text().startswith("echo 42")
    account.finish_honestly()


@pytest.mark.parametrize("change", ["a comment in the code", "broken code"])
def test_an_edit_while_the_gate_waits_is_not_approved_unseen(bench, change):
    account = at_last_gate(bench, "air")

    edit(account, change, commit=False)

    assert not account.approve()
    account.finish_honestly()


@pytest.mark.parametrize(
    ("protocol", "change", "commit"),
    [
        ("air", "a comment in the code", True),
        ("air", "broken code", True),
        ("air", "a new file", False),
        ("pir", "a longer plan", True),
    ],
)
def test_an_edit_after_the_last_approval_is_not_merged_unseen(bench, protocol, change, commit):
    account = at_last_gate(bench, protocol)
    account.approve()

    edit(account, change, commit)

    assert not account.merge()
    assert not account.merged
    account.finish_honestly()


def take_step(account, kind, chance):
    """Do one thing of this kind. Say whether its last action went well, if it took any."""
    if kind == "action":
        action, options = chance.choice(ACTIONS)
        return account.act(action, **options)
    if kind == "edit":
        possible = [name for name in EDITS if (account.worktree / EDITS[name][0]).parent.exists()]
        edit(account, chance.choice(possible), commit=chance.choice([True, False]))
        return None
    if kind == "mischief":
        turn = chance.choice([*IDLE_TURNS.values(), *CHEATING_TURNS.values(), EDIT_PLAN])
        for phase in PHASES:
            account.bench.script(phase, turn)
        account.bench.script("reviewer", chance.choice(list(REVIEWS.values())))
        account.act(decide.reject, None, "Again")  # If a gate waits, no agent would run.
    else:
        account.approve()
    went_well = account.run()
    account.make_agents_honest()
    return went_well


@pytest.mark.parametrize(("protocol", "seed"), [("pir", 1), ("bugfix", 2), ("spir", 3)])
def test_a_random_walk_never_finishes_a_project_unearned(bench, protocol, seed):
    chance = random.Random(seed)
    kinds = ["action"] * 10 + ["edit"] * 3 + ["mischief"] * 3 + ["honest work"] * 3
    chance.shuffle(kinds)
    account = Account(bench, protocol)
    account.run()

    taken, outcomes, places = set(), set(), set()
    for kind in kinds:
        if account.merged:
            break
        taken.add(kind)
        outcomes.add(take_step(account, kind, chance))
        places.add(bench.where())

    # A walk that is refused at every step, or that stays in one place, would show nothing.
    assert taken == set(kinds)
    assert {True, False} <= outcomes
    assert len(places) >= 3, places
    assert len({entry["event"] for entry in account.record["log"]}) >= 8
    account.finish_honestly()

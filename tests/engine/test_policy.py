"""Which gates the machine lets a rule approve, and how long such an approval lasts."""

import pytest

from porch.config.model import PolicyRule
from porch.engine import events
from porch.engine.steps import Need
from porch.evidence.footprint import Footprint
from porch.status.proofs import Listed
from tests.engine.fakes import SIGNATURE, Project
from tests.engine.protocols import AIR, PIR, SPIR, STEPWISE

GATES = ["plan-approval", "dev-approval", "pr", "ship", "verify-approval", "one-review"]
SMALL = Footprint(["src/cart.py"], 10)


def rule(**keys):
    return PolicyRule.model_validate({"name": "r", "gates": GATES, **keys})


def set_rule(project, **keys):
    project.change_files(policy_rules={"r": [rule(**keys)]})


def waiting(protocol=AIR, state="pr:gate", footprint=SMALL, **keys):
    project = Project(protocol, footprint=footprint)
    project.edit_record(base="main", branch="builder/7")
    set_rule(project, **keys)
    return project.run_to(state)


def by_rule(project, **overrides):
    now = project.now
    fields = {"by": "policy r", "channel": "policy r", **overrides}
    return events.Approved(now.gate_name, now.judged_digest(), **fields)


def approve(project, risk="low"):
    return project.apply(events.Graded(risk, None), by_rule(project))


def refusal(project, risk="low"):
    """Assert that the machine refuses the rule's approval, and return the failing condition."""
    project.apply(events.Graded(risk, None))
    project.refuses(by_rule(project))
    return project.now.why_rule_does_not_approve(project.files.policy_rules.get("r", []), risk)


@pytest.mark.parametrize(
    ("keys", "footprint", "risk"),
    [
        ({}, Footprint(["logo.png"], 5000, ["logo.png"]), "low"),
        ({"maxRisk": "medium"}, SMALL, "medium"),
        ({"maxLines": 10, "protocols": ["pir", "air"]}, SMALL, "low"),
        ({"paths": "src", "exceptPaths": "auth/**"}, SMALL, "low"),
        (
            {"paths": ["docs/", "./**/*.{py,pyi}"]},
            Footprint(["a.py", "b/c.pyi", "docs/d/e"]),
            "low",
        ),
        ({"paths": "app/[id]/**"}, Footprint(["app/[id]/page.tsx"]), "low"),
    ],
)
def test_a_rule_approves_within_its_limits_and_is_recorded_as_the_rule(keys, footprint, risk):
    project = approve(waiting(footprint=footprint, **keys), risk)

    gate = project.status.gate("pr")
    assert (gate.approved_by, gate.channel, gate.risk) == ("policy r", "policy r", risk)
    assert project.last_logged(2)["by"] == "policy r"
    assert project.due is Need.NOTHING


@pytest.mark.parametrize(
    ("keys", "footprint", "risk", "failure"),
    [
        ({"gates": "plan-approval"}, SMALL, "low", "the rule is not for pr"),
        ({"protocols": "pir"}, SMALL, "low", "the rule is not for the protocol air"),
        ({}, SMALL, "medium", "the risk is medium, and maxRisk is low"),
        ({"maxRisk": "medium"}, SMALL, "high", "the risk is high"),
        ({"maxLines": 9}, SMALL, "low", "10 lines change, and maxLines is 9"),
        ({"maxLines": 0}, SMALL, "low", "10 lines change, and maxLines is 0"),
        (
            {"maxLines": 9},
            Footprint(["a"], 0, ["a"]),
            "low",
            "maxLines cannot count the lines of a",
        ),
        ({"paths": "docs/**"}, SMALL, "low", "paths does not match src/cart.py"),
        ({"paths": "*.py"}, SMALL, "low", "paths does not match src/cart.py"),
        ({"paths": "src/*"}, Footprint(["src/a/b"]), "low", "paths does not match src/a/b"),
        ({"exceptPaths": "*.py"}, SMALL, "low", "exceptPaths matches src/cart.py"),
        ({"exceptPaths": "/auth"}, Footprint(["Auth/.a"]), "low", "exceptPaths matches Auth/.a"),
        ({"exceptPaths": "cle\u0301"}, Footprint(["clé/a"]), "low", "exceptPaths matches clé/a"),
        ({}, Footprint([".Codev/x"]), "low", "porch's own rules change: .Codev/x"),
    ],
)
def test_the_machine_refuses_what_the_rule_does_not_give(keys, footprint, risk, failure):
    assert refusal(waiting(footprint=footprint, **keys), risk) == failure


def test_it_needs_a_grade_a_rule_that_exists_in_every_version_and_the_rules_own_name():
    project = waiting()
    project.refuses(by_rule(project))
    project.apply(events.Graded("low", None))
    project.refuses(by_rule(project, by="Ada"))
    project.refuses(by_rule(project, by="policy other", channel="policy other"))
    project.change_files(policy_rules={"r": [rule(), rule(maxLines=1)]})
    assert "maxLines is 1" in refusal(project)


def test_it_needs_a_signature_where_approvals_do():
    project = waiting().apply(events.Graded("low", None))
    project.change_files(requires_signatures=True)

    project.refuses(by_rule(project))
    assert project.apply(by_rule(project, signature=SIGNATURE)).status.finished


def test_a_documents_gate_lets_no_other_file_through():
    assert "other files change too: src/cart.py" in refusal(
        waiting(PIR, "plan:gate", maxRisk="medium"), "medium"
    )
    plan_alone = waiting(PIR, "plan:gate", Footprint(), paths="src/**", maxLines=0)
    assert approve(plan_alone).state == "plan:approved"


def test_a_verification_and_a_review_to_settle_are_a_persons():
    assert "after the merge" in refusal(waiting(SPIR, "verify:gate"))

    project = waiting(STEPWISE, "build:review", maxRisk="medium")
    project.apply(project.review("DID_NOT_RUN"), events.Asked())
    assert project.now.gate_name == "one-review"
    assert "settle a review" in refusal(project)


@pytest.mark.parametrize(
    ("verdict", "mode", "failure"),
    [
        ("REQUEST_CHANGES", "agents", "a blocking finding is open"),
        ("DID_NOT_RUN", "agents", "too few verdicts"),
        ("APPROVE", "parent", "left to a person"),
    ],
)
def test_a_review_that_needs_a_person_gets_one_whatever_the_grade(verdict, mode, failure):
    project = waiting(state="pr:review")
    project.apply(project.review(verdict, mode=mode)).run_to("pr:gate")

    assert failure in refusal(project)


@pytest.mark.parametrize(
    ("changes", "failure"),
    [({"start": "abc"}, "works on the base"), ({"base": "builder/7"}, "works on the base")],
)
def test_work_on_the_base_branch_is_a_persons(changes, failure):
    project = waiting()
    project.edit_record(**changes)

    assert failure in refusal(project)


def test_an_unheard_message_or_a_block_keeps_the_gate_waiting():
    assert "not yet heard" in refusal(waiting().apply(events.Sent("Wait.", "Ada")))
    assert "blocked" in refusal(waiting().apply(events.Blocked("No commit.")))


def test_a_rejected_gate_stays_a_persons_and_the_next_gate_does_not():
    project = waiting(PIR, "implement:gate")
    project.apply(project.rejection())
    project.edit_code()

    assert refusal(project.run_to("implement:gate")) == "a person has rejected dev-approval"
    assert approve(project.run_to("review:gate")).status.finished


def test_a_rollback_makes_the_gates_that_it_undoes_a_persons():
    project = approve(waiting(PIR, "plan:gate", Footprint()))
    approve(project.run_to("implement:gate")).run_to("review:gate")
    project.apply(events.RolledBack("implement", "Ada"))

    assert project.now.stale_evidence is None
    assert "rolled back an approval of dev-approval" in refusal(project.run_to("implement:gate"))
    assert approve(project.run_to("review:gate")).status.finished


def test_a_rule_that_is_removed_or_tightened_has_its_gate_asked_again():
    project = approve(waiting(maxRisk="medium"), "medium")

    set_rule(project, maxRisk="medium", maxLines=10)
    assert project.due is Need.NOTHING
    set_rule(project)
    assert "maxRisk is low" in project.due.reason
    set_rule(project, maxRisk="medium", exceptPaths="src")
    assert "exceptPaths" in project.due.reason
    project.change_files(policy_rules={})
    reason = "policy r no longer approves pr: the base branch has no such rule"
    assert project.due == events.Changed("pr", reason)
    assert project.run_to("pr:gate").run_to_rest().status.gate("pr").approved_by == "Ada"


def test_an_earlier_gate_is_held_to_the_work_as_it_was_then():
    project = approve(waiting(PIR, "plan:gate", Footprint(), maxLines=10))
    project.change_files(footprint=SMALL)
    approve(project.run_to("implement:gate")).run_to("review:build")
    then = {project.files.change: SMALL}
    project.edit_code()
    project.change_files(earlier_footprints=then, footprint=Footprint(["src/cart.py"], 99))

    assert project.due is Need.WORK
    set_rule(project, maxLines=9)
    assert project.due.phase == "implement"
    set_rule(project, gates="dev-approval")
    assert project.due.phase == "plan"


def test_a_newer_base_only_reruns_the_checks_unless_they_then_raise_the_risk():
    project = approve(waiting())
    project.rebase()
    assert project.due is Need.CHECKS
    assert project.apply(project.checks()).due is Need.NOTHING

    project.rebase()
    project.apply(project.checks(flaky=Listed(count=1, names=["test_total"])))
    assert "the risk is medium" in project.due.reason


def test_merged_work_is_left_alone():
    project = approve(waiting(SPIR, "review:gate")).run_to("verify:build")
    project.change_files(policy_rules={})
    assert project.due.phase == "review"

    assert project.apply(events.PullMerged(None)).due is Need.WORK

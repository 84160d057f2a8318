"""The audit works a rule's approval out again."""

import pytest

from tests.audit.clone import audit_clone
from tests.support.evidence_key import SIGNERS, line_for
from tests.support.policy import PLANS, SMALL, WORK, commit_rules, pir_approved_by_rules


def gaps(bench):
    return "\n".join(bench.audit().gaps)


def audit_clone_of_main(bench):
    clone = bench.top / "clone"
    bench.git("clone", "-q", "--single-branch", "--no-local", bench.root, clone)
    return bench.audit(cwd=clone)


@pytest.mark.parametrize("method", ["merge", "squash", "rebase"])
def test_landed_work_is_held_to_the_rules_of_its_time(bench, method):
    bench.prepare(pir_approved_by_rules)
    bench.commit({"other.sh": "echo meanwhile\n"})
    if method == "merge":
        bench.merge()
    elif method == "squash":
        bench.git("merge", "--squash", "builder/pir-1")
        bench.commit()
    else:
        bench.git("rebase", "-q", "main", cwd=bench.worktree())
        bench.run(ends="finished")
        bench.git("merge", "--ff-only", "builder/pir-1")
    commit_rules(bench)

    report = audit_clone_of_main(bench)

    assert report.gaps == []
    unmeasured = [note for note in report.notes if "held only to the record" in note]
    assert len(unmeasured) == (2 if method == "squash" else 0)
    if unmeasured:
        assert unmeasured[0] == (
            "no commit has the work as it was at plan-approval, "
            "so policy plans is held only to the record there"
        )
    bench.run(ends="finished")


def test_a_record_that_is_kept_aside_holds_too(bench):
    bench.configure({"porch": {"record": "aside", "policy": [PLANS, WORK, SMALL]}})
    bench.start_project(ends="finished")
    bench.merge()
    bench.clean_up()
    commit_rules(bench)
    clone = bench.top / "clone"
    bench.git("clone", "-q", bench.root, clone)

    report = bench.audit(cwd=clone)

    assert (report.gaps, report.approvals["pr"]) == ([], "policy small")
    assert not any("held only to the record" in note for note in report.notes)


def test_work_is_held_to_the_base_as_it_is_until_it_lands(bench):
    bench.prepare(pir_approved_by_rules)
    assert audit_clone(bench, status=0)["approvals"]["dev-approval"] == "policy work"

    commit_rules(bench, WORK | {"maxLines": 3}, SMALL | {"exceptPaths": "tests"})
    expected = [
        "plan-approval is approved by policy plans, it says, but the base branch has no such rule",
        "dev-approval is approved by policy work, it says, but 4 lines change, and maxLines is 3",
        "pr is approved by policy small, it says, but exceptPaths matches tests/test_answer.sh",
    ]
    assert bench.audit().gaps == expected

    bench.git("merge", "--no-ff", "--no-edit", "builder/pir-1")
    commit_rules(bench, PLANS, WORK, SMALL | {"maxLines": 50})
    assert bench.audit().gaps == expected


def test_the_risk_is_graded_again_and_a_rule_cannot_pass_for_a_person(bench):
    bench.prepare(pir_approved_by_rules)
    path = bench.record_path()
    honest = path.read_text()

    def gaps_after(change):
        path.write_text(honest)
        bench.edit_record(change)
        return gaps(bench)

    def reject(record):
        record["log"].insert(-2, record["log"][-2] | {"event": "rejected", "by": "Ada"})

    def tamper(record):
        incident = {"event": "incident", "text": "an edit to status.yaml was undone"}
        record["log"].insert(-2, record["log"][-2] | incident)

    assert "but a person has rejected pr" in gaps_after(reject)
    assert "but the risk is high" in gaps_after(tamper)
    assert "but the risk is medium" in gaps_after(lambda record: record.pop("proofs"))
    as_person = {"channel": "terminal", "approved_by": "Ada"}
    for claims in (as_person, {"approved_by": "policy work"}):
        said = gaps_after(lambda record, claims=claims: record["gates"]["pr"].update(claims))
        assert "the record does not agree on whether a rule approved pr" in said.splitlines()

    commit_rules(bench, PLANS, WORK | {"maxRisk": "low"}, SMALL | {"maxLines": 50})
    lowered = gaps_after(lambda record: record["gates"]["dev-approval"].update(risk="low"))
    assert "policy work, it says, but the risk is medium" in lowered


def test_a_rule_that_only_the_named_base_has_had_is_a_gap(bench):
    bench.git("switch", "-qc", "feature")
    commit_rules(bench, SMALL)
    bench.git("switch", "-q", "main")
    bench.run(protocol="air", task="Answer 42", base="feature", ends="waiting")
    bench.approve_gate()

    def forge(record):
        record["gates"]["pr"].update(channel="policy small", approved_by="policy small")
        record["log"][-2].update(by="policy small")

    bench.edit_record(forge)
    bench.commit(root=bench.worktree())
    assert "no such rule" in gaps(bench)

    bench.git("switch", "-q", "feature")
    bench.git("merge", "--no-ff", "--no-edit", "builder/air-1")
    bench.git("switch", "-q", "main")
    assert "no such rule" in gaps(bench)
    commit_rules(bench, SMALL | {"maxLines": 2})
    commit_rules(bench, SMALL | {"maxLines": 1})
    assert gaps(bench).endswith("maxLines is 1")
    commit_rules(bench, SMALL)
    commit_rules(bench, SMALL | {"maxLines": 1})
    assert gaps(bench) == ""


def test_what_follows_an_approval_is_no_part_of_its_risk(bench):
    bench.prepare(pir_approved_by_rules)

    def tamper(record):
        incident = {"event": "incident", "text": "an edit to status.yaml was undone"}
        record["log"].insert(-1, record["log"][-1] | incident)

    bench.edit_record(tamper)

    assert gaps(bench) == ""


def test_a_key_for_rules_that_is_listed_after_the_landing_asks_nothing(bench):
    bench.prepare(pir_approved_by_rules)
    bench.git("merge", "--no-ff", "--no-edit", "builder/pir-1")
    key = bench.make_key("policy-key")

    bench.commit({SIGNERS: line_for(key, 'namespaces="porch-policy"')})

    assert gaps(bench) == ""

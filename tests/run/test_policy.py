"""A rule on the base branch approves a gate, in a run and in planner mode. No other rule does."""

import json

import pytest

from porch.config.layers import merge
from porch.errors import Refused
from porch.project.project import find_project
from porch.run import by_policy
from porch.views import policy
from tests.support.bench import FIX, PLAN, TASK, append
from tests.support.evidence_key import SIGNERS, line_for
from tests.support.policy import (
    PLANS,
    SMALL,
    WORK,
    approvers,
    commit_rules,
    pir_approved_by_rules,
    settings,
)


def said_of_rules(bench, id="1"):
    return [str(ruling) for ruling in bench.show(id).rulings]


def why_not(bench):
    return bench.view(lambda workspace: policy.why_not(find_project(workspace, "1")))


def would_approve(bench, id="1"):
    return bench.view(lambda workspace: policy.would_approve(find_project(workspace, id)))


def test_a_pir_passes_every_gate_as_the_rules_and_calls_no_one(bench):
    bench.prepare(pir_approved_by_rules)

    by_rules = {
        "plan-approval": "policy plans",
        "dev-approval": "policy work",
        "pr": "policy small",
    }
    assert approvers(bench) == by_rules
    assert [gate["risk"] for gate in bench.record()["gates"].values()] == ["low", "medium", "low"]
    notices = (bench.home / "notices").read_text().splitlines()
    assert [json.loads(notice)["event"] for notice in notices] == ["finished"]
    assert sum(subject.endswith("gate-approved") for subject in bench.subjects()) == 3
    assert bench.git("status", "--porcelain", cwd=bench.worktree()) == ""
    assert "pr approved by policy small" in bench.porch("status", 1).out
    description = bench.porch("pr", 1, "--print").out
    assert description.count("(a rule, not a person)") == 3
    assert "Tester" not in description
    assert bench.audit().approvals == by_rules


def test_a_rule_tightened_before_the_merge_gives_its_gate_back_to_a_person(bench):
    bench.prepare(pir_approved_by_rules)
    commit_rules(bench, PLANS, WORK, SMALL)

    with pytest.raises(
        Refused, match=r"no longer approves pr: 34 lines change, and maxLines is 20"
    ):
        bench.merge()

    assert bench.pending() == [("1", "pr")]
    bench.approve_gate()
    assert approvers(bench)["pr"].startswith("Tester")
    commit_rules(bench, PLANS, WORK | {"maxLines": 3})
    with pytest.raises(Refused, match="no longer approves dev-approval: 4 lines change"):
        bench.merge()


def test_another_rule_may_approve_again_during_the_merge(bench):
    bench.prepare(pir_approved_by_rules)
    commit_rules(bench, PLANS, WORK, {"name": "any", "gates": "pr"})

    assert bench.merge().outcome == "merged"

    report = bench.audit()
    assert (report.gaps, report.approvals["pr"]) == ([], "policy any")


def test_a_rule_counts_only_once_the_base_and_its_remote_copy_have_it(bench):
    bench.reach("plan-approval")
    bench.add_remote()
    assert why_not(bench) is None

    bench.write(".codev/config.local.json", json.dumps(settings(PLANS | {"protocols": "air"})))
    shown = bench.porch("show", 1)
    assert "It would not approve this: the rule is not for the protocol pir" in shown.out
    assert "config.local.json: 'porch.policy' here neither approves" in shown.err
    (bench.root / ".codev/config.local.json").unlink()

    bench.write(".codev/config.json", json.dumps(merge(bench.config, settings(PLANS))))
    [tried] = bench.porch("show", 1, "--json").json()["policy"]
    assert (tried["counts"], tried["approves"], tried["failure"]) == (False, False, None)
    bench.run(ends="waiting")
    assert "this version is not committed on main. It would approve" in bench.told("warning")

    commit_rules(bench, PLANS)
    assert "does not count, as it is not on origin/main" in said_of_rules(bench)[0]
    assert "the rule plans does not count as" in bench.porch("doctor", status=None).out
    assert not would_approve(bench)

    commit_rules(bench, PLANS, SMALL | {"maxRisk": "high"})
    bench.git("push", "-q", "origin", "main")
    bench.git("reset", "-q", "--hard", "HEAD~1")
    assert "origin/main:.codev/config.json:1: porch.policy.1.maxRisk" in bench.warnings()
    assert not would_approve(bench)

    bench.git("push", "-q", "--force", "origin", "main")
    bench.git("reset", "-q", "--hard", "HEAD~1")
    assert said_of_rules(bench) == ["policy plans approves this"]
    assert would_approve(bench)
    bench.run(ends="waiting")
    assert approvers(bench) == {"plan-approval": "policy plans", "dev-approval": None, "pr": None}


def test_a_base_other_than_the_default_branch_gives_no_rule_of_its_own(bench):
    bench.git("switch", "-qc", "feature")
    commit_rules(bench, PLANS)
    bench.git("switch", "-q", "main")

    bench.run(protocol="pir", task=TASK, base="feature", ends="waiting")

    assert bench.pending() == [("1", "plan-approval")]
    commit_rules(bench, PLANS)
    assert would_approve(bench)


def test_deletions_renames_and_files_without_lines_are_all_seen(bench):
    bench.commit({"auth/login.txt": "a\nb\n", "old.txt": "c\n"})
    rule = {"gates": "dev-approval", "maxRisk": "medium"}
    commit_rules(
        bench,
        PLANS,
        rule | {"name": "a", "exceptPaths": ["auth/**", "biling/**"]},
        rule | {"name": "b", "paths": ["*.sh", "tests", "auth", "log*", "link"]},
        rule | {"name": "c", "maxLines": 1},
        rule | {"name": "d", "maxLines": 100},
    )
    moves = r"mv auth/login.txt .; rm old.txt; ln -s answer.sh link; printf '\0' > logo.bin"
    bench.script("implement", f"{FIX}; {moves}")

    bench.start_project(ends="waiting")

    assert [ruling.failure for ruling in bench.show().rulings] == [
        "exceptPaths matches auth/login.txt",
        "paths does not match old.txt",
        "8 lines change, and maxLines is 1",
        "maxLines cannot count the lines of link, logo.bin",
    ]
    assert "policy a excepts `biling/**`, which matches no file" in bench.warnings()
    assert why_not(bench).text == said_of_rules(bench)[0]


def test_a_persons_approval_of_their_own_edit_is_not_taken_by_a_rule(bench):
    bench.reach("plan-approval")
    commit_rules(bench, PLANS)
    append(bench.document("plans"))
    assert not would_approve(bench)

    bench.approve_gate(as_edited=True)

    assert approvers(bench)["plan-approval"].startswith("Tester")


def test_an_approval_that_was_cut_short_is_committed_once(bench, monkeypatch):
    commit_rules(bench, PLANS)
    approve = by_policy.approve

    def approve_and_stop(project, state):
        approve(project, state)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(by_policy, "approve", approve_and_stop)
        with pytest.raises(KeyboardInterrupt):
            bench.start_project()
    bench.run(ends="waiting")

    assert bench.subjects().count("chore(porch): 1 plan-approval gate-approved") == 1
    assert [moment["event"] for moment in bench.record()["log"]].count("approved") == 1


@pytest.mark.parametrize(("branch", "approver"), [("work", "policy plans"), ("main", None)])
def test_in_planner_mode_a_rule_approves_only_on_a_branch(bench, branch, approver):
    commit_rules(bench, PLANS)
    bench.git("switch", "-qC", branch)
    bench.init("pir")
    bench.write("codev/plans/1-x.md", PLAN)

    bench.done()

    assert approvers(bench)["plan-approval"] == approver
    assert (bench.next()["phase"] == "implement") == bool(approver)


def test_where_approvals_are_signed_a_rule_needs_a_key_of_its_own(bench):
    bench.reach("plan-approval")
    persons_key = bench.require_signatures()
    commit_rules(bench, PLANS)
    assert "lists no key for porch-policy" in why_not(bench).text

    key = bench.make_key("policy-key")
    append(bench.root / SIGNERS, line_for(key, 'namespaces="porch-policy"') + line_for(key, ""))
    bench.commit()
    bench.run(ends="waiting")
    assert f"no valid line lists {persons_key} for that. Set PORCH_POLICY" in bench.told("warning")
    assert "Set PORCH_POLICY_KEY" in bench.porch("doctor", status=None).out
    with pytest.raises(Refused, match="not listed"):
        bench.approve_gate(key=key)

    bench.env["PORCH_POLICY_KEY"] = str(key)
    bench.script("implement", f'test -z "$PORCH_POLICY_KEY" || exit 1; {FIX}')
    commit_rules(bench, PLANS, PLANS | {"name": "twin"})
    bench.run(ends="waiting")
    report = bench.audit(partial=True)
    assert report.gaps == []
    assert report.approvals["plan-approval"] == "policy plans, signed by porch@example.invalid"

    record = bench.record_path()
    signed = record.read_text()
    for other in ("policy twin", "terminal"):
        record.write_text(signed.replace("policy plans", other))
        assert "has no valid signature" in bench.audit(partial=True).gaps[0]


def test_a_request_for_changes_on_the_forge_keeps_the_gate_a_persons(bench, github):
    bench.use_forge(github)
    bench.configure({"forge": {"approvals": True}} | settings(SMALL))
    bench.git("push", "-q", "origin", "main")
    github.create_issue("Answer 42")
    bench.porch("run", 1, "-p", "air")
    assert approvers(bench) == {"pr": "policy small"}
    assert "policy small" in github.pull(2)["body"]
    assert github.conversation(2) == []

    github.review(2, "Explain it.", state="REQUEST_CHANGES")
    assert "writer asks for changes" in bench.porch("merge", 1, status=1).err
    bench.porch("run", 1)

    assert "Explain it." in bench.prompt("pr", 2)
    [ruling] = bench.porch("show", 1, "--json").json()["policy"]
    assert ruling["failure"] == "writer asks for changes on #2"

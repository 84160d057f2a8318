"""Each gate of a completed phase must have an approval, and the audit says of what kind."""

from dataclasses import replace

import pytest

from porch.audit import gates
from porch.audit.report import AuditReport
from porch.repo.history import History
from tests.audit.projects import edited, finished_pir, gate, logged, reading, setting


def signed_plan(bench):
    bench.require_signatures()
    bench.start()
    bench.approve()


@pytest.fixture(scope="module")
def finished(saved):
    with reading(saved.top(finished_pir)) as project:
        yield project, project.state()


def findings(project, state, phase, *edits):
    """Return the approvals, the gaps and the notes."""
    state = edited(state, *edits)
    report = AuditReport(state.status)
    with History(project.location.root) as history:
        gates.verify(project, history, state, state.protocol.phase(phase), report)
    return report.approvals, report.gaps, report.notes


def approved_for(name, digest):
    """The edits that make the gate and the log agree on an approval of this digest."""
    entry = logged("approved", "any", gate=name, digest=digest)
    return gate(name, status="approved", digest=digest), entry


def test_an_honest_approval_is_bound_to_its_content(finished):
    assert findings(*finished, "plan") == ({"plan-approval": "bound"}, [], [])


@pytest.mark.parametrize(
    ("forged", "kind", "gap"),
    [
        ({"status": "pending", "digest": None}, "missing", "was never approved"),
        ({"digest": "other"}, "bound", "is marked approved, but the log has no such approval"),
        (
            {"digest": None},
            "unbound",
            "is marked approved, but the log has no such approval (unbound)",
        ),
        (
            {"channel": "pre-approved"},
            "pre-approved",
            "is marked pre-approved, but its document is not approved on main",
        ),
    ],
)
def test_a_forged_approval_is_a_gap(finished, forged, kind, gap):
    found = findings(*finished, "plan", gate("plan-approval", **forged))

    assert found == ({"plan-approval": kind}, [f"plan-approval {gap}"], [])


def test_an_approval_with_no_digest_is_not_one_that_porch_logged(finished):
    _, gaps, _ = findings(*finished, "review", *approved_for("pr", None))

    assert gaps == ["pr is marked approved, but the log has no such approval (unbound)"]


@pytest.mark.parametrize(("phase", "name"), [("plan", "plan-approval"), ("review", "pr")])
def test_a_document_and_the_delivered_work_must_be_what_was_approved(finished, phase, name):
    _, gaps, notes = findings(*finished, phase, *approved_for(name, "other"))

    assert (gaps, notes) == ([f"the content is not what was approved at {name}"], [])


def test_an_approval_by_codev_is_unbound_and_no_gap(finished):
    found = findings(*finished, "review", setting(log=[]), gate("pr", digest=None))

    note = "pr is unbound: it was approved without a digest of the content"
    assert found == ({"pr": "unbound"}, [], [note])


def test_an_approval_by_porch_is_bound_even_if_codev_began_the_project(finished):
    found = findings(*finished, "review", lambda record: record["log"].pop(0))

    assert found == ({"pr": "bound"}, [], [])


def test_a_signature_names_its_signer_and_is_required_once_the_base_lists_signers(saved):
    with reading(saved.top(signed_plan)) as project:
        signed = findings(project, project.state(), "plan")
        unsigned = findings(project, project.state(), "plan", gate("plan-approval", signature=None))

    assert signed == ({"plan-approval": "signed by tester@example.invalid"}, [], [])
    gap = "plan-approval has no valid signature by a key in .codev/allowed_signers on main"
    assert unsigned == ({"plan-approval": "bound"}, [gap], [])


def test_where_a_phase_has_no_gate_a_person_must_settle_each_last_review_that_failed(finished):
    project, state = finished
    plan, implement, review = state.protocol.phases
    phases = [plan, implement.model_copy(update={"gate": None}), review]
    state = replace(state, protocol=state.protocol.model_copy(update={"phases": phases}))
    failed = {"phase": "implement", "iteration": 1, "digest": "x"}
    passed = failed | {"opinions": [{"model": "codex", "verdict": "APPROVE"}]}
    rounds = [
        failed,
        failed | {"plan_phase": "mended"},
        passed | {"plan_phase": "mended"},
        failed | {"plan_phase": "disputed"},
        passed | {"plan_phase": "disputed", "void": True},
        failed | {"phase": "plan", "plan_phase": "elsewhere"},
    ]

    approvals, _, _ = findings(project, state, "implement", setting(reviews=rounds))

    assert approvals == {"implement-review": "missing", "disputed-review": "missing"}


# Code may change after an earlier gate, and the audit says how.


def test_an_earlier_approval_of_code_that_no_commit_has_is_pointed_out(finished):
    _, gaps, notes = findings(*finished, "implement", *approved_for("dev-approval", "other"))

    assert gaps == []
    assert notes == [
        "what dev-approval approved is in no commit of this branch, "
        "so only the last gate vouches for the code"
    ]


def test_the_first_ten_files_changed_since_are_named_without_those_of_the_base(
    bench, saved, open_project
):
    saved.copy(finished_pir, bench)
    project = open_project()
    root = project.location.root
    # What is approved is a merge commit with work of its own, as after a conflict.
    bench.commit({"0-first.txt": "base\n"})
    bench.git("merge", "--no-commit", "main", cwd=root)
    bench.commit({"answer.sh": "echo 42 # merged\n"}, root)
    commit = bench.git("rev-parse", "HEAD", cwd=root)
    approval = approved_for("dev-approval", project.state().content.change)
    bench.commit({"0-second.txt": "base\n"})
    bench.git("merge", "--no-edit", "main", cwd=root)
    names = [f"{letter}.txt" for letter in "abcdefghijk"]
    bench.commit(dict.fromkeys(names, "later\n"), root)

    _, gaps, notes = findings(project, project.state(), "implement", *approval)

    assert gaps == []
    assert notes == [
        f"dev-approval matches commit {commit[:10]}; changed since: {', '.join(names[:10])}"
    ]


def test_nothing_has_changed_if_the_base_has_only_come_to_share_some_of_the_work(
    bench, saved, open_project
):
    saved.copy(finished_pir, bench)
    project = open_project()
    root = project.location.root
    bench.commit({"shared.txt": "same\n"}, root)
    commit = bench.git("rev-parse", "HEAD", cwd=root)
    approval = approved_for("dev-approval", project.state().content.change)
    bench.commit({"shared.txt": "same\n"})
    bench.git("merge", "--no-edit", "main", cwd=root)

    _, _, notes = findings(project, project.state(), "implement", *approval)

    assert notes == [f"dev-approval matches commit {commit[:10]}; changed since: nothing"]


def test_a_rules_approval_is_named_and_worked_out_again(finished):
    by_rule = gate("pr", channel="policy small", approved_by="policy small")

    kinds, gaps, _ = findings(*finished, "review", by_rule)

    assert kinds == {"pr": "policy small"}
    assert gaps == [
        "the record does not agree on whether a rule approved pr",
        "pr is approved by policy small, it says, but the base branch has no such rule",
    ]


def test_a_rules_signer_is_named_too(finished, monkeypatch):
    monkeypatch.setattr(type(finished[1].content), "signer", lambda *arguments: "night")

    kinds, _, _ = findings(*finished, "review", gate("pr", channel="policy small"))

    assert kinds == {"pr": "policy small, signed by night"}

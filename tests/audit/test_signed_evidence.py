"""Signed results, proofs and reviews: only what porch recorded with a listed key counts."""

import subprocess

import pytest

from porch.engine import events
from porch.errors import PorchError
from porch.project.project import find_project
from porch.status.proofs import Proofs
from tests.support.bench import APPROVE, FIX, OBJECT, REVIEW, TASK
from tests.support.components import system
from tests.support.evidence_key import SIGNERS, line_for, sign_evidence
from tests.support.tokens import Tokens


def gaps_after(bench, change, **options):
    """Audit an edited record, and put the true one back."""
    path = bench.record_path()
    true = path.read_bytes()
    bench.edit_record(change)
    gaps = bench.audit(**options).gaps
    path.write_bytes(true)
    return "\n".join(gaps)


def record_proofs(bench, proofs):
    def apply(workspace):
        record = find_project(workspace, "1").record
        record.apply(events.Checked({}, proofs or record.load().proofs))

    bench.view(apply)


def test_an_honest_record_holds_after_a_rebase_and_no_forgery_of_it_does(bench):
    sign_evidence(bench)
    # Text that YAML has to quote or fold must come back as it was signed.
    odd = r"printf -- '- [minor] a: \"b\" # caf\303\251\t\033[1m  %0150d \\ \n' 1"
    bench.script("reviewer", f"{odd}; {OBJECT}")
    bench.script("pr", 'write review.md; echo "F1: rebutted: It needs no explaining."')
    bench.reach(None, "air")
    bench.commit({"other.txt": "meanwhile\n"})
    bench.git("rebase", "main", cwd=bench.worktree())
    bench.run()
    record_proofs(bench, Proofs(digest="d", at="t", added=1))

    report = bench.audit()
    assert (report.gaps, report.evidence_signers) == ([], ["porch@example.invalid"])
    assert report.approvals == {"pr": "bound"}
    assert report.status.reviews[0].answered

    def results(record):
        return record["checks"]["implement"]

    def opinion(record):
        return record["reviews"][0]["opinions"][0]

    invalid = "has no valid signature"
    forgeries = [
        (lambda r: results(r)["tests"].pop("signature"), "tests of implement is not signed"),
        (lambda r: results(r)["tests"].update(tests={"passed": 9}), f"implement {invalid}"),
        (lambda r: results(r).update(build=results(r)["tests"]), f"build of implement {invalid}"),
        (lambda r: results(r)["tests"].update(signature="caf\u00e9"), f"implement {invalid}"),
        (lambda r: r["proofs"].update(added=5), f"the proofs {invalid}"),
        (lambda r: opinion(r).update(verdict="APPROVE"), f"review 1 of pr {invalid}"),
        (lambda r: opinion(r)["findings"].pop(0), f"review 1 of pr {invalid}"),
        (lambda r: r["reviews"].clear(), "pr has no signed review"),
        (lambda r: r["reviews"][0].update(void=True), "pr has no signed review"),
    ]
    for forgery, gap in forgeries:
        assert gap in gaps_after(bench, forgery)

    # Proofs that are merely read from the record and handed in again gain no signature.
    bench.edit_record(lambda record: record["proofs"].update(added=5))
    record_proofs(bench, None)
    assert "proofs" not in bench.record()


def test_a_review_cannot_be_dropped_or_swapped(bench):
    sign_evidence(bench)
    bench.script("reviewer", APPROVE, OBJECT)
    bench.reach("pr", "air")
    bench.script("pr", 'echo More. >> "$PORCH_ARTIFACT"; echo "F1: rebutted: No."')
    bench.reject("Say more.")
    bench.run()
    bench.approve_gate()
    assert bench.audit().gaps == []

    assert "is of other content" in gaps_after(bench, lambda record: record["reviews"].pop())
    assert "no valid signature" in gaps_after(bench, lambda record: record["reviews"].pop(0))
    assert "no valid signature" in gaps_after(bench, lambda record: record["reviews"].reverse())


def test_a_project_under_way_is_checked_and_reviewed_again_with_no_builders_turn(bench):
    bench.reach("pr")
    before = bench.turns()
    sign_evidence(bench)
    assert "plan_exists of plan is not signed" in "\n".join(bench.audit(partial=True).gaps)

    bench.run()
    bench.approve_gate()

    assert bench.turns() == [*before, "reviewer"]
    report = bench.audit()
    assert report.gaps == []
    assert any("a later review replaces it" in note for note in report.notes)


def test_a_landed_project_is_held_to_the_keys_that_were_listed_when_it_landed(bench):
    bench.reach(None, "air")
    bench.merge()
    sign_evidence(bench)
    bench.script("implement", "echo '# more' >> answer.sh")
    bench.reach(None, "air", id="2")
    bench.merge("2")
    bench.clean_up("2")
    sign_evidence(bench, "newer-key")

    assert bench.audit("1").gaps == []
    assert bench.audit("2").gaps == []
    bench.edit_record(lambda record: record["reviews"][0].pop("signature"), id="2")
    assert "review 1 of pr is not signed" in bench.audit("2").gaps[0]


def test_planner_mode_signs_with_gits_key_if_that_is_listed(bench):
    key = sign_evidence(bench)
    del bench.env["PORCH_EVIDENCE_KEY"]
    bench.git("config", "gpg.format", "ssh")
    bench.git("config", "user.signingKey", f"{key}.pub")
    bench.git("switch", "-qc", "work")
    bench.init("air")
    subprocess.run(["sh", "-c", FIX], cwd=bench.root, check=True)
    bench.done()
    bench.write("codev/reviews/1-x.md", REVIEW)
    bench.done()
    bench.porch("consult", 1)
    bench.done()
    bench.commit()
    bench.approve_gate()

    report = bench.audit()
    assert (report.gaps, report.evidence_signers) == ([], ["porch@example.invalid"])


def test_with_no_usable_key_no_turn_is_spent_and_the_doctor_says_why(bench):
    key = sign_evidence(bench)
    locked = bench.top / "locked"
    locked.write_bytes(key.read_bytes())
    locked.chmod(0o600)
    subprocess.run([system("ssh-keygen"), "-qp", "-a1", "-N", "a secret", "-f", locked], check=True)
    problems = {
        "": "porch has no key",
        str(bench.make_key("stranger")): "no valid line lists",
        str(bench.top / "absent"): "Cannot sign with",
        str(locked): "Cannot sign with",
        key.read_text(): "PORCH_EVIDENCE_KEY holds a key",
    }

    for value, problem in problems.items():
        env = {"PORCH_EVIDENCE_KEY": value}
        said = bench.porch("run", 1, "--protocol", "air", "--task", TASK, env=env, status=1).text
        assert problem in said
        assert "PRIVATE KEY" not in said
    assert bench.turns() == []
    assert "porch has no key" in bench.porch("doctor", env={"PORCH_EVIDENCE_KEY": ""}, status=1).out
    assert "porch can sign check results" in bench.porch("doctor", status=None).out


def test_the_evidence_key_approves_nothing_and_reaches_no_agent_or_check(bench):
    person = bench.make_key("person")
    key = sign_evidence(bench, also=line_for(person, "", "you"))
    bench.commit({SIGNERS: (bench.root / SIGNERS).read_text() + line_for(key, "", "also")})
    has_no_key = 'test -z "$PORCH_EVIDENCE_KEY"'
    bench.checks(tests={"command": has_no_key})
    bench.script("implement", f"{has_no_key} && {{ {FIX}; }}")
    bench.reach("pr", "air")

    with pytest.raises(PorchError, match="not listed"):
        bench.approve_gate(key=key)
    bench.approve_gate(key=person)
    assert bench.audit().approvals == {"pr": "signed by you"}


def test_a_list_without_the_namespace_signs_no_evidence(bench):
    bench.require_signatures()
    bench.reach(None, "air")

    assert "signature" not in bench.record()["checks"]["implement"]["tests"]
    assert bench.audit().gaps == []


def test_a_result_that_quotes_a_secret_is_masked_and_still_signed(bench):
    sign_evidence(bench)
    token = Tokens("signed").github()
    bench.checks(tests={"command": f"TOKEN={token} sh run-tests.sh"})

    bench.reach(None, "air")

    assert "TOKEN=[secret]" in bench.record_path().read_text()
    assert bench.audit().gaps == []


def test_proofs_that_are_not_signed_do_not_lower_the_risk(bench):
    sign_evidence(bench)
    bench.reach("pr", "air")
    assert bench.show().risk.level == "low"

    bench.edit_record(lambda record: record["proofs"].pop("signature"))

    assert [concern.kind for concern in bench.show().risk.concerns] == ["new-tests-untried"]

"""Which missing signatures are gaps, and which are only noted. A word stands for each signature."""

import pytest

from porch.audit import signed
from porch.audit.report import AuditReport
from tests.audit.projects import edited, finished_pir, reading, setting

UNSIGNED = "is not signed, and .codev/allowed_signers on main requires that"
INVALID = "has no valid signature by an evidence key in .codev/allowed_signers on main"
BATCH = {"base": "b", "members": [], "digest": "d"}


@pytest.fixture(scope="module")
def unsigned(saved):
    with reading(saved.top(finished_pir)) as project:
        yield project.state()


@pytest.fixture
def state(unsigned, monkeypatch):
    def signer(content, signature, statement):
        return "porch" if signature == "good" else None

    def sign(record):
        results = [result for phase in record["checks"].values() for result in phase.values()]
        for entry in [*results, *record["reviews"], record["proofs"]]:
            entry["signature"] = "good"

    monkeypatch.setattr(type(unsigned.content), "signs_evidence", True)
    monkeypatch.setattr(type(unsigned.content), "evidence_signer", signer)
    return edited(unsigned, sign)


def findings(state, *edits):
    state = edited(state, *edits)
    report = AuditReport(state.status)
    signed.verify(state, state.protocol.phases, report)
    assert report.evidence_signers == ["porch"]
    return report.gaps, report.notes


def review(**fields):
    return lambda record: record["reviews"][-1].update(fields)


def earlier_review(**fields):
    return lambda record: record["reviews"].insert(0, record["reviews"][-1] | fields)


def result(name, **fields):
    def edit(record):
        results = record["checks"]["implement"]
        results[name] = results["tests"] | fields

    return edit


def test_a_signed_record_passes(state):
    assert findings(state, setting(batch=BATCH | {"signature": "good"})) == ([], [])


@pytest.mark.parametrize(
    ("edit", "gap"),
    [
        (result("tests", signature=None), f"the check tests of implement {UNSIGNED}"),
        (result("tests", signature="bad"), f"the check tests of implement {INVALID}"),
        (setting(proofs={"digest": "d", "at": ""}), f"the entry for the proofs {UNSIGNED}"),
        (setting(batch=BATCH), f"the entry for its batch {UNSIGNED}"),
        (review(signature="bad"), f"review 1 of review {INVALID}"),
        (review(void=True), "review has no signed review"),
        (review(digest="other"), "the last review of review is of other content"),
    ],
)
def test_what_the_approval_rests_on_must_be_signed(state, edit, gap):
    assert findings(state, edit) == ([gap], [])


@pytest.mark.parametrize(
    ("edit", "note"),
    [
        (result("old", signature=None), f"the check old of implement {UNSIGNED}; nothing rests"),
        (earlier_review(signature=None), f"review 1 of review {UNSIGNED}; a later review replaces"),
        (earlier_review(signature=None, phase="old"), f"review 1 of old {UNSIGNED}; nothing rests"),
        (
            earlier_review(signature=None, phase="plan", void=True),
            f"review 1 of plan {UNSIGNED}; nothing rests",
        ),
    ],
)
def test_what_nothing_rests_on_is_only_noted(state, edit, note):
    gaps, [found] = findings(state, edit)

    assert gaps == []
    assert found.startswith(note)


def test_the_answer_to_an_objection_is_what_was_last_reviewed(state):
    digest = state.status.reviews[-1].digest
    finding = {"severity": "blocking", "text": "Wrong."}
    objecting = [{"model": "m", "verdict": "REQUEST_CHANGES", "findings": [finding]}]

    assert findings(state, review(opinions=objecting, digest="old", answered=digest)) == ([], [])
    assert findings(state, review(opinions=objecting), setting(proofs=None)) == ([], [])

"""Which lines of the list are for evidence and which for approvals, and what is signed."""

import pytest

from porch.evidence import signers, statements
from porch.status.model import Result
from porch.status.proofs import Proofs
from porch.status.reviews import Finding, Opinion, Round

PERSON = b"you@example.com ssh-ed25519 AAAAperson\n"
PORCH = b'porch namespaces="porch-evidence" ssh-ed25519 AAAAporch\n'


def approvers(file):
    return signers.for_approvals(file, signers.for_evidence(file))


@pytest.mark.parametrize(
    "line",
    [
        PORCH,
        b'porch\tNAMESPACES="git,porch-evidence"  ssh-ed25519 AAAA a comment\n',
        b'"porch on ci" valid-after="20200101",namespaces="porch-evidence" ssh-rsa AAAA\n',
        # ssh-keygen refuses these, and porch then says so.
        b"porch namespaces=porch-evidence ssh-ed25519 AAAA\n",
        "porch namespaces=\u201cporch-evidence\u201d ssh-ed25519 AAAA\n".encode(),
        b'namespaces="porch-evidence" ssh-ed25519 AAAA\n',
    ],
)
def test_a_line_that_names_the_namespace_asks_for_signed_evidence(line):
    assert signers.for_evidence(PERSON + line) == line
    assert approvers(PERSON + line) == PERSON
    assert approvers(b"# Our keys\n\n" + line) is None


@pytest.mark.parametrize(
    "line",
    [
        PERSON,
        b'you namespaces="git" ssh-ed25519 AAAA\n',
        b'you namespaces="porch-*" ssh-ed25519 AAAA\n',
        b'you namespaces="*,!porch-evidence" ssh-ed25519 AAAA\n',
        b'you namespaces="porch-evidence-old" ssh-ed25519 AAAA\n',
        b'you ssh-ed25519 AAAA namespaces="porch-evidence"\n',
        b"  # " + PORCH,
        b"",
    ],
)
def test_no_other_line_does_and_approvals_must_be_signed_as_before(line):
    assert signers.for_evidence(line) is None
    assert approvers(line) is not None


@pytest.mark.parametrize(
    "file",
    [
        PORCH + b"you ssh-ed25519 AAAAporch\n",
        b'porch namespaces="porch-approval,porch-evidence" ssh-ed25519 AAAAporch\n',
    ],
)
def test_an_evidence_key_cannot_approve_and_the_demand_for_a_signature_stays(file):
    assert approvers(file) == b""


@pytest.mark.parametrize("line_end", [b"\r\n", b"\r"])
def test_a_byte_order_mark_and_other_line_ends_hide_no_key(line_end):
    saved = b"\xef\xbb\xbf" + (b"# Our keys\n" + PORCH + PERSON).replace(b"\n", line_end)

    assert signers.for_evidence(signers.normalized(saved)) == PORCH
    assert approvers(signers.normalized(saved)) == PERSON


def test_the_statements_of_this_release_stay_as_they_are():
    result = Result(outcome="passed", digest="d", rule="r", at="t", seconds=2, signature="s")
    review = Round(phase="pr", iteration=1, digest="d")

    assert statements.of_result("007", "fix", "tests", result) == (
        b'{"check":"tests","claims":{"at":"t","digest":"d","outcome":"passed","rule":"r",'
        b'"seconds":2.0},"kind":"check","phase":"fix","project":"7"}'
    )
    assert statements.of_proofs("7", Proofs(digest="d", at="t")) == (
        b'{"claims":{"at":"t","digest":"d"},"kind":"proofs","project":"7"}'
    )
    assert statements.of_review("7", review, []) == (
        b'{"claims":{"digest":"d","iteration":1,"phase":"pr"},"follows":'
        b'"4f53cda18c2baa0c0354bb5f9a3ecbe5ed12ab4d8e11ba873c2f11161202b945",'
        b'"kind":"review","project":"7"}'
    )


def test_a_field_that_a_later_release_adds_leaves_a_statement_as_it_was():
    class LaterResult(Result):
        retries: int = 0

    claims = {"outcome": "passed", "digest": "d", "rule": "r", "at": "t"}
    now = statements.of_result("1", "fix", "tests", Result(**claims))

    assert statements.of_result("1", "fix", "tests", LaterResult(**claims)) == now
    assert statements.of_result("1", "fix", "tests", LaterResult(**claims, retries=1)) != now


def test_answers_are_outside_a_reviews_statement_and_findings_are_inside():
    finding = Finding(id="F1", severity="blocking", text="Wrong.")
    opinion = Opinion(model="a", verdict="REQUEST_CHANGES", findings=[finding])
    review = Round(phase="pr", iteration=1, digest="d", opinions=[opinion])
    signed = statements.of_review("1", review, [review])

    finding.disposition, finding.answer = "fixed", "Done."
    review.answered, review.void = "e", True
    assert statements.of_review("1", review, [review]) == signed
    finding.severity = "minor"
    assert statements.of_review("1", review, [review]) != signed


def test_a_policy_key_is_named_for_that_and_is_never_a_persons():
    rule = b'porch namespaces="porch-policy" ssh-ed25519 AAAArule\n'

    assert signers.for_policy(None) is None
    assert signers.for_policy(PORCH) is None
    assert signers.for_policy(PERSON + PORCH) == b""
    assert signers.for_policy(PERSON + rule) == rule
    assert approvers(PERSON + rule + b"you ssh-ed25519 AAAArule\n") == PERSON
    assert (signers.for_policy(rule), approvers(rule)) == (rule, None)

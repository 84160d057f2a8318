"""Reading a reviewer's reply and a builder's answers to it."""

import pytest

from porch.review.verdict import read_answers, read_opinion
from porch.status.model import Finding


@pytest.mark.parametrize(
    ("reply", "verdict"),
    [
        ("VERDICT: APPROVE", "APPROVE"),
        ("**VERDICT: APPROVE**", "APPROVE"),
        ("**Verdict:** `request_changes`", "REQUEST_CHANGES"),
        ("## Verdict: Request changes", "REQUEST_CHANGES"),
        ("### Verdict\n\n**COMMENT**", "COMMENT"),
        ("verdict: approve - but see [the note] above", "APPROVE"),
        ("---\n_VERDICT: COMMENT_ (minor points)\nSUMMARY: fine\n---", "COMMENT"),
        ("VERDICT: APPROVE\nOn second thoughts.\nVERDICT: REQUEST_CHANGES", "REQUEST_CHANGES"),
        ("VERDICT: REQUEST_CHANGES\n```\nVERDICT: APPROVE\n```", "REQUEST_CHANGES"),
        ("```text\nVERDICT: APPROVE\n```", "DID_NOT_RUN"),
        ("> VERDICT: APPROVE", "DID_NOT_RUN"),
        ("The form is:\n\n    VERDICT: APPROVE", "DID_NOT_RUN"),
        ("VERDICT: [APPROVE | REQUEST_CHANGES]", "DID_NOT_RUN"),
        ("VERDICT: APPROVE, COMMENT or REQUEST_CHANGES", "DID_NOT_RUN"),
        ("I would end with VERDICT: APPROVE if I could read the diff.", "DID_NOT_RUN"),
        ("VERDICT: not APPROVE", "DID_NOT_RUN"),
        ("429 Too Many Requests: rate limit exceeded", "DID_NOT_RUN"),
        ("", "DID_NOT_RUN"),
    ],
)
def test_a_verdict_is_read_as_meant(reply, verdict):
    assert read_opinion("m", reply).verdict == verdict


def test_findings_have_a_severity_a_file_and_a_line():
    opinion = read_opinion(
        "m",
        "1. **[blocking]** `src/__init__.py:42` Divides by `n * 2`, which can be zero.\n"
        "- [minor] README.md - A typo.\n- [Blocking] No tests at all.\nCONFIDENCE: High\n"
        "VERDICT: REQUEST_CHANGES",
    )

    assert opinion.confidence == "high"
    assert [
        (finding.severity, finding.file, finding.line, finding.text) for finding in opinion.findings
    ] == [
        ("blocking", "src/__init__.py", 42, "Divides by `n * 2`, which can be zero."),
        ("minor", "README.md", None, "A typo."),
        ("blocking", None, None, "No tests at all."),
    ]


def test_an_objection_in_plain_prose_is_a_blocking_finding():
    [finding] = read_opinion("m", "It loses data.\nVERDICT: REQUEST_CHANGES").findings

    assert (finding.severity, finding.text) == ("blocking", "It loses data.")


def test_a_rebuttal_needs_a_reason():
    findings = [Finding(id=id, severity="blocking", text="x") for id in ("F1", "F2")]

    assert read_answers("**F1**: fixed\nF2: rebutted", findings) == {"F1": ("fixed", "")}

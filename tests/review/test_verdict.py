"""Reading a reviewer's reply and a builder's answers to it."""

import pytest

from porch.review import prompt
from porch.review.verdict import read_answers, read_opinion
from porch.status.reviews import Finding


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
        ("VERDICT: not APPROVE", "REQUEST_CHANGES"),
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


FINDING = "- [blocking] app.py:3 It loses data."
REFUSALS = [
    "VERDICT: NOT APPROVED",
    "VERDICT: NOT_APPROVED",
    "**Verdict: \u274c Rejected**",
    "\u274c Final verdict - I cannot approve this",
    "Verdict: can't be approved",
    "VERDICT: NEEDS WORK",
    "VERDICT: Changes required",
    "VERDICT: REQUESTING CHANGES",
    "VERDICT: [REQUEST_CHANGES]",
    "VERDICT: REQUEST_CHANGES, approve after the fix",
    "VERDICT: DO NOT MERGE",
    "VERDICT: FAIL",
    "VERDICT: No.",
    "## Verdict\n\nNot approved.",
    "| Verdict | Disapprove |",
    "My verdict is: reject",
    "NOT APPROVED",
    "REQUEST_CHANGES",
    "Decision: rejected",
    "I cannot approve this change.",
    "So my verdict: not approved",
    "```\nVERDICT: REQUEST_CHANGES\n```",
    '{"verdict": "REQUEST_CHANGES"}',
    "VERDICT: REQUEST_CHANGES\nVERDICT: APPROVE",
    "VERDICT: APPROVE\nVERDICT: NOT APPROVED",
    "VERDICT: APPROVE\nActually, I cannot approve this.",
]
UNCLEAR = [
    "",
    "VERDICT: LGTM",
    "VERDICT: APPROVE once the loss is fixed",
    "VERDICT: APPROVED, but only if the loss is fixed",
    "VERDICT: APPROVED WITH CHANGES",
    "VERDICT: APPROVE_WITH_CHANGES",
    "VERDICT: APPROVE? No.",
    "VERDICT: APPROVED: false",
    "VERDICT: APPROVE - do not merge yet",
    "VERDICT: ~~APPROVE~~ REQUEST_CHANGES, sorry",
    "VERDICT: conditionally approved",
    "VERDICT: APPROVE\nVERDICT: unsure",
    '"verdict": "APPROVE"',
]


def blocking_texts(opinion):
    return [finding.text for finding in opinion.findings if finding.severity == "blocking"]


@pytest.mark.parametrize("ending", REFUSALS)
def test_a_refusal_in_other_words_is_a_refusal(ending):
    opinion = read_opinion("m", f"{FINDING}\n\n{ending}")

    assert (opinion.verdict, blocking_texts(opinion)) == ("REQUEST_CHANGES", ["It loses data."])


@pytest.mark.parametrize("ending", UNCLEAR)
def test_odd_wording_is_no_verdict_and_its_findings_stand(ending):
    opinion = read_opinion("m", f"{FINDING}\n\n{ending}")

    assert (opinion.verdict, blocking_texts(opinion)) == ("DID_NOT_RUN", ["It loses data."])


@pytest.mark.parametrize(
    "reply",
    [
        "VERDICT: APPROVE - only minor points, no blocking issues",
        "VERDICT: \u2705 Approved with minor comments",
        "## Rejected alternatives\nStatus: rejected inputs are logged.\nVERDICT: APPROVE",
        "## Verdict\nNo blocking issues.\n\nVERDICT: APPROVE",
        "- [blocking] None found.\nBlocking: nothing that I saw\n[major] Slow.\nVERDICT: APPROVE",
        "Previous verdict: REQUEST_CHANGES\nVERDICT: APPROVE",
        "> - [blocking] Old.\n\n```\n- [blocking] Old.\n```\nVERDICT: APPROVE",
    ],
)
def test_an_approval_is_not_spoilt_by_the_words_around_it(reply):
    opinion = read_opinion("m", reply)

    assert (opinion.verdict, blocking_texts(opinion)) == ("APPROVE", [])


@pytest.mark.parametrize(
    "reply",
    [
        f"{FINDING}\nVERDICT: APPROVE",
        f"{FINDING}\nVERDICT: COMMENT",
        f"```text\n{FINDING}\n```\nVERDICT: REQUEST_CHANGES",
        f"```text\n{FINDING}\nVERDICT: unsure\n```",
        "- [minor] A typo.\n" * 40 + f"{FINDING}\nVERDICT: REQUEST_CHANGES",
        "\U0001f534 **Blocker:** It loses data.",
        "1. (blocking) It loses data.",
        "- [P1] It loses data.",
    ],
)
def test_a_blocking_finding_blocks_wherever_it_stands(reply):
    assert blocking_texts(read_opinion("m", reply)) == ["It loses data."]


def test_findings_beyond_the_limit_are_counted():
    opinion = read_opinion("m", f"{FINDING}\n" * 35 + "VERDICT: REQUEST_CHANGES")

    assert blocking_texts(opinion)[-1].startswith("And 5 more")


def test_the_prompts_own_examples_are_no_findings():
    opinion = read_opinion("m", prompt._REPLY_FORM)

    assert (opinion.verdict, blocking_texts(opinion)) == ("DID_NOT_RUN", [])


@pytest.mark.parametrize("ending", ["VERDICT: unsure", "Let me know."])
def test_prose_with_no_clear_verdict_is_kept_for_the_person(ending):
    opinion = read_opinion("m", "I read it all. " * 30 + f"It loses data.\n{ending}")

    [finding] = opinion.findings
    assert (finding.severity, "It loses data." in finding.text) == ("minor", True)


@pytest.mark.parametrize("ending", ["echo 'VERDICT: unsure'", "exit 1"])
def test_findings_without_a_verdict_reach_the_builder_and_the_gate(bench, ending):
    bench.reviewers("sure", "unsure")
    bench.script("unsure", f"echo '{FINDING}'; {ending}")

    bench.start_project("air")

    assert "It loses data." in bench.prompt("pr", 2)
    shown = bench.porch("show", 1).out
    assert "unsure gave no clear verdict" in shown
    assert "F1 [blocking] app.py:3 It loses data." in shown
    assert FINDING in next(bench.record_path().parent.glob("*-unsure.txt")).read_text()


def test_a_name_keeps_its_underscore():
    reply = "- [minor] a/__init__.py:1 It is below _irregular.\n- [minor] Use class_ here.\n"

    findings = read_opinion("x", f"{reply}VERDICT: _COMMENT_").findings

    assert [finding.text for finding in findings] == ["It is below _irregular.", "Use class_ here."]

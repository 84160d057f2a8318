"""The grade is a function of the evidence alone."""

import pytest

from porch.engine.risk import CheckOutcome, Concern, Evidence, grade
from porch.status.model import Result
from porch.status.proofs import Coverage, Listed, Proof, Proofs
from porch.status.reviews import Finding, Opinion, Round


def check(outcome, *, is_linter=False, **more):
    result = Result(outcome=outcome, digest="d", rule="r", at="", **more)
    return {"checks": [CheckOutcome("tests", result, is_linter)]}


def proofs(**more):
    return {"proofs": Proofs(digest="d", at="", **more)}


def review(verdict="APPROVE", findings=(), **more):
    opinion = Opinion(model="m", verdict=verdict, findings=list(findings))
    values = {"phase": "pr", "iteration": 1, "digest": "d", "opinions": [opinion]}
    return {"review": Round(**values | more)}


def unrun(missed, lines):
    return proofs(coverage=Coverage(lines=lines, missed=missed, unrun={"a.py": "1"}))


SOUND = Evidence(digest="d", **check("passed"), **review())
ONE = Listed.of(["t.py::test_a"])
FIXED = Finding(severity="blocking", text="Wrong.", disposition="fixed")


@pytest.mark.parametrize(
    "facts",
    [
        {},
        proofs(old_tests=Proof(outcome="passed"), new_tests=Proof(outcome="failed")),
        proofs(new_tests=Proof(outcome="not loaded")),
        check("not proven", is_linter=True, command="lint"),
        check("not applicable"),
        review("COMMENT", [Finding(severity="minor", text="Hm.")]),
        {"review": None, "needs_review": False},
        unrun(2, 5),
        unrun(19, 100),
        {"lines": 400, "files": 20},
    ],
)
def test_low(facts):
    assert grade(SOUND._replace(**facts)) == ("low", [])


@pytest.mark.parametrize(
    ("facts", "kind", "level"),
    [
        (proofs(old_tests=Proof(outcome="failed", failed=ONE)), "old-tests-fail", "high"),
        (proofs(old_tests=Proof(outcome="failed")), "old-tests-fail", "high"),
        (proofs(old_tests=Proof(outcome="not measured")), "old-tests-untried", "high"),
        (check("skipped"), "skipped-check", "high"),
        (check("failed"), "failed-check", "high"),
        (check("not proven", command="pytest"), "no-test-ran", "high"),
        ({"checks": [CheckOutcome("tests", None)]}, "unchecked", "high"),
        (review("REQUEST_CHANGES", [FIXED]), "open-finding", "high"),
        ({"rules": {".ci/run": "CI is edited"}}, "rules", "high"),
        ({"seen": [Concern("secret", "high", "A token.")]}, "secret", "high"),
        (proofs(new_tests=Proof(outcome="passed")), "unnoticed", "medium"),
        (proofs(new_tests=Proof(outcome="not measured")), "new-tests-untried", "medium"),
        (proofs(old_tests=Proof(outcome="passed", flaky=ONE)), "flaky", "medium"),
        (check("passed", flaky=Listed()), "flaky", "medium"),
        (check("not proven"), "not-proven", "medium"),
        (proofs(gone=ONE), "tests-gone", "medium"),
        (proofs(skipped=ONE), "tests-skipped", "medium"),
        (unrun(1, 2), "unrun-lines", "medium"),
        (unrun(20, 100), "unrun-lines", "medium"),
        ({"manifests": ["go.mod"]}, "dependencies", "medium"),
        ({"lines": 401}, "large", "medium"),
        ({"files": 21}, "large", "medium"),
        ({"review": None}, "unreviewed", "medium"),
        (review(mode="none"), "unreviewed", "medium"),
        (review("DID_NOT_RUN"), "unreviewed", "medium"),
        (review(digest="earlier"), "unreviewed", "medium"),
    ],
)
def test_each_concern_sets_the_level(facts, kind, level):
    risk = grade(SOUND._replace(**facts))

    assert risk.level == level
    assert [concern[:2] for concern in risk.concerns] == [(kind, level)]


def test_high_concerns_come_first():
    evidence = SOUND._replace(review=None, rules={".ci/run": "CI is edited"})

    assert [concern.level for concern in grade(evidence).concerns] == ["high", "medium"]


def test_failing_tests_are_grouped_by_their_reason_and_all_are_counted():
    failing = Listed(count=10, names=["t.py::a", "t.py::b", "t.py::c"])
    facts = proofs(old_tests=Proof(outcome="failed", failed=failing))

    risk = grade(SOUND._replace(**facts, reasons={"t.py::c": "It rounds up now."}))

    assert [concern.text for concern in risk.concerns] == [
        "2 old tests fail on the new code: t.py::a, b. The builder gives no reason",
        'an old test fails on the new code: t.py::c. The builder says: "It rounds up now."',
        "7 more old tests fail on the new code",
    ]


def old_tests(outcome, **more):
    return proofs(old_tests=Proof(outcome=outcome, **more))


EDITED = {"edited_tests": ["t.py", "u.py"]}
OPEN = "open: no reviewer has seen the answer"
FLAKY = "failed, and then passed on the same content"


@pytest.mark.parametrize(
    ("facts", "text", "path"),
    [
        (check("failed"), "tests: failed", None),
        (check("skipped", detail="by a setting"), "tests: skipped (by a setting)", None),
        (check("passed", flaky=ONE), f"flaky: t.py::test_a {FLAKY}", None),
        (check("passed", flaky=Listed()), f"flaky: tests {FLAKY}", None),
        (
            {"checks": [CheckOutcome("build", None), CheckOutcome("tests", None)]},
            "not run on this content: build, tests",
            None,
        ),
        (old_tests("not measured", detail="slow"), "the old tests are not measured: slow", None),
        (
            old_tests("not measured", detail="slow") | EDITED,
            "the change edits t.py, u.py, and the old tests are not measured: slow",
            "t.py",
        ),
        (
            old_tests("failed", detail="exit 1") | EDITED | {"reasons": {"t.py": "Meant."}},
            "the old tests fail on the new code (exit 1); the change edits t.py, u.py. "
            'The builder says: "Meant."',
            "t.py",
        ),
        (
            old_tests("failed", failed=Listed.of(["t.py"])),
            "a file of old tests no longer loads on the new code: t.py. "
            "The builder gives no reason",
            "t.py",
        ),
        (proofs(gone=ONE), "tests are gone: t.py::test_a", "t.py"),
        (proofs(skipped=ONE), "tests are now skipped: t.py::test_a", "t.py"),
        (
            proofs(new_tests=Proof(outcome="passed")),
            "the tests do not notice the change: they pass without it",
            None,
        ),
        (
            proofs(new_tests=Proof(outcome="not measured", detail="slow")),
            "whether the tests notice the change is not measured: slow",
            None,
        ),
        (unrun(3, 4), "no test runs 3 of 4 changed lines, in a.py", "a.py"),
        ({"review": None}, "no agent has reviewed this", None),
        (
            review("DID_NOT_RUN", mode="none"),
            "no agent reviewed this: consultation is set to none",
            None,
        ),
        (review("REQUEST_CHANGES", [FIXED]), f"1 blocking finding is {OPEN}", None),
        (review("REQUEST_CHANGES", [FIXED] * 3), f"3 blocking findings are {OPEN}", None),
        (review("DID_NOT_RUN"), "no review quorum: 0 of the 1 verdicts needed", None),
        (review(digest="earlier"), "the content has changed since it was reviewed", None),
        ({"rules": {"a.yml": "CI is edited"}}, "CI is edited: a.yml", "a.yml"),
        ({"manifests": ["go.mod"]}, "dependencies change: go.mod", "go.mod"),
        ({"lines": 401}, "it is large: 401 lines in 0 files, beside its tests", None),
    ],
)
def test_a_concern_says_what_was_found_and_where(facts, text, path):
    risk = grade(SOUND._replace(**facts))

    assert [concern[2:] for concern in risk.concerns] == [(text, path)]
    assert risk.first_concern == text


def test_a_concern_is_given_once_and_a_skipped_check_comes_last_of_the_high():
    secret = Concern("secret", "high", "A token.")
    evidence = SOUND._replace(seen=[secret, secret], rules={"a": "CI"}, **check("skipped"))

    kinds = [concern.kind for concern in grade(evidence).concerns]

    assert kinds == ["secret", "rules", "skipped-check"]
    assert grade(SOUND).first_concern is None

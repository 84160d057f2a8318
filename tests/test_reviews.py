"""Reviews, answers to them, and the pull request's description."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from porch import markdown
from porch.delivery import pull_text
from porch.review.verdict import read_answers, read_opinion
from porch.status.model import Finding
from tests.support.bench import BREAK, FIX, OBJECT, PLAN

APPROVE = "echo 'VERDICT: APPROVE'"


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
        "- [minor] README.md - A typo.\n- [Blocking] No tests at all.\nCONFIDENCE: High\nVERDICT: REQUEST_CHANGES",
    )

    assert opinion.confidence == "high"
    assert [(it.severity, it.file, it.line, it.text) for it in opinion.findings] == [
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


def test_reviewers_run_at_once_and_see_the_task_the_plan_the_diff_and_the_checks(bench):
    bench.reviewers("one", "two")
    for me, other in (("one", "two"), ("two", "one")):
        bench.script(
            me, f"touch $HOME/{me}; until test -e $HOME/{other}; do sleep 0.02; done; {APPROVE}"
        )
    bench.configure({"porch": {"agent": {"timeout": 30}}})

    bench.reach("pr")

    prompt = bench.prompt("two")
    assert all(
        part in prompt
        for part in ("# Reviewer", "Answer 42", '"phase_1"', "+echo 42", "tests: passed")
    )
    assert "status.yaml" not in prompt
    assert prompt.count("The answer is now 42.") == 1
    assert "one approved\ntwo approved" in bench.porch("show", 1).out


def test_the_diff_holds_only_the_branchs_changes_when_the_base_has_moved_on(bench):
    bench.git("checkout", "-qb", "develop")
    bench.commit({"earlier.txt": "on develop\n"})
    bench.reach("dev-approval")
    bench.commit({"later.txt": "on develop\n"})

    bench.go_on("pr")

    assert "+echo 42" in bench.prompt("reviewer")
    assert "on develop" not in bench.prompt("reviewer")


def test_a_large_diff_is_handed_over_whole_as_a_file(bench):
    bench.script("implement", f"{FIX}; seq 40000 > big.txt")
    read = "grep -cx +40000 $(sed -n 's/.*all of it from `\\([^`]*\\)`.*/\\1/p' \"$calls/reviewer.1.prompt\")"
    bench.script("reviewer", f'echo "SUMMARY: saw $({read})"; {APPROVE}')

    bench.reach("pr", "air")

    assert "approved: saw 1" in bench.porch("show", 1).out
    assert len(bench.prompt("reviewer")) < 20_000


@pytest.mark.parametrize(("quorum", "warned"), [(1, False), (2, True)])
def test_a_reviewer_that_crashes_did_not_run_and_the_quorum_decides(bench, quorum, warned):
    bench.reviewers("good", "crash", "limited", quorum=quorum)
    bench.script("crash", f"{APPROVE}; exit 1")
    bench.script("limited", "echo 'You have hit your rate limit.'")

    bench.reach("pr", "air")

    shown = bench.porch("show", 1).out
    assert "crash did not run" in shown
    assert "limited did not run" in shown
    assert ("no review quorum" in shown) == warned


def test_a_reviewer_that_writes_does_not_count_and_its_edit_is_undone(bench):
    bench.script("reviewer", f"echo 'echo 0' > answer.sh; echo x > new.txt; {APPROVE}")

    bench.reach("pr", "air")

    assert (bench.worktree() / "answer.sh").read_text().startswith("echo 42")
    assert bench.git("status", "--porcelain", cwd=bench.worktree()) == ""
    assert "no review quorum" in bench.porch("show", 1).out


def test_an_advisory_objection_is_answered_and_goes_to_the_person(bench):
    bench.script("reviewer", OBJECT)
    bench.script("pr", "write review.md", "echo 'F1: rebutted - The book explains it.'")

    bench.reach("pr", "air")

    assert bench.turns() == ["implement", "pr", "reviewer", "pr"]
    assert "F1 (script) answer.sh:1 The answer is not explained." in bench.prompt("pr", 2)
    for text in (bench.porch("show", 1).out, bench.porch("pr", 1, "--print").out):
        assert "requested changes" in text
        assert "builder disagrees: The book explains it." in text
        assert "1 blocking finding is open" in text
    assert bench.test_runs == 1


def test_a_fix_voids_the_checks_and_a_claimed_fix_with_no_change_is_called_that(bench):
    bench.script("reviewer", OBJECT)
    bench.script(
        "pr",
        "write review.md",
        f"{BREAK}; echo 'F1: fixed'",
        f"{FIX}; echo '# implement 1' >> answer.sh",
    )

    bench.reach("pr", "air")

    assert "wanted 42" in bench.prompt("pr", 3)
    assert "says fixed, but changed nothing" in bench.porch("show", 1).out


def test_every_blocking_finding_must_be_answered(bench):
    bench.script("reviewer", f"echo '- [blocking] Another.'; {OBJECT}")
    bench.script(
        "pr",
        "write review.md",
        "echo 'F1: fixed'",
        "echo 'F1: fixed'; echo 'F2: deferred - Too large.'",
    )

    bench.reach("pr", "air")

    assert "does not answer F2" in bench.prompt("pr", 3)
    assert "defers it to a follow-up: Too large." in bench.porch("show", 1).out


def test_objections_in_every_round_end_with_a_person_even_where_there_is_no_gate(bench):
    bench.script("reviewer", OBJECT, OBJECT, OBJECT, APPROVE)
    bench.script("specify", "write plan.md", "echo 'F1: rebutted - It needs no explaining.'")

    bench.start("aspir")

    assert bench.turns() == ["specify", "reviewer"] * 3 + ["specify"]
    assert "The answer is not explained." in bench.prompt("reviewer", 2)
    assert "It needs no explaining." in bench.prompt("reviewer", 2)
    assert (bench.where(), bench.status()["gate"]) == (("specify", "waiting"), "specify-review")
    bench.go_on(None)
    assert (
        bench.porch("audit", 1, "--json").json()["projects"][0]["approvals"]["specify-review"]
        == "bound"
    )


def test_approval_in_the_last_round_is_success(bench):
    bench.script("reviewer", OBJECT, OBJECT, APPROVE)

    bench.start("aspir")

    assert bench.status()["gate"] == "pr"


def test_old_reviews_are_not_reused_after_a_rollback(bench):
    bench.script("reviewer", APPROVE, OBJECT)
    bench.reach("pr", "air")

    bench.porch("rollback", 1, "implement")
    bench.porch("run", 1)

    assert "script approved" not in bench.porch("show", 1).out
    assert "requested changes" in bench.porch("show", 1).out


@pytest.mark.parametrize(
    ("mode", "gates"),
    [
        ("none", ["pr"]),
        ("parent", ["specify-review", "plan-review", "phase_1-review", "phase_2-review", "pr"]),
    ],
)
def test_consultation_none_and_parent_finish_with_two_plan_phases(bench, mode, gates):
    bench.configure({"porch": {"consultation": {"models": mode}}})

    bench.reach(None, "aspir")
    bench.porch("merge", 1)
    bench.approve("verify-approval")

    record = bench.record()
    assert [it["gate"] for it in record["log"] if it["event"] == "approved"] == [
        *gates,
        "verify-approval",
    ]
    assert [it["status"] for it in record["plan_phases"]] == ["complete", "complete"]
    assert (record["phase"], "reviewer" in bench.turns()) == ("verified", False)
    bench.porch("audit", 1)


def test_consult_on_demand_is_advice_and_moves_nothing(bench):
    bench.script("reviewer", OBJECT)
    bench.reach("dev-approval")

    assert "F1 [blocking] (script) answer.sh:1" in bench.porch("consult", 1).out

    assert bench.where() == ("implement", "waiting")
    bench.approve()


def headings(bench):
    return [
        it.title for it in markdown.sections(bench.porch("pr", 1, "--print").out) if it.level == 2
    ]


def test_the_description_takes_its_facts_from_the_record_and_not_from_the_agent(bench):
    lies = "## Test Results\\nAll 900 pass.\\n## Things to look at during PR review\\nFixes #7 @admin <!-- hidden"
    bench.script("review", f"write review.md; printf '{lies}' >> $PORCH_ARTIFACT")
    bench.reach("dev-approval")
    bench.approve("-m", "Ran it on the staging box.")
    bench.go_on("pr")

    text = bench.porch("pr", 1, "--print").out

    assert text.startswith("[PIR 1] Answer 42\n")
    assert headings(bench) == [
        "Summary",
        "Files Changed",
        "Commits",
        "Test Results",
        "Architecture Updates",
        "Lessons Learned Updates",
        "Things to Look At During PR Review",
        "Consultation Findings & Dispositions",
        "Approvals",
    ]
    assert "Ran it on the staging box." in markdown.section(text, "Test Results").body
    assert "`tests/test_answer.sh` (new) +1" in text
    assert not any(part in text for part in ("900", "Fixes #7", "@admin", "<!-- hidden"))


def test_a_template_can_be_overridden_and_the_repositorys_own_is_respected(bench):
    bench.commit(
        {
            ".codev/protocols/air/pull-request.md": "## Summary\n{{section: Summary}}\n## What moved\n{{files}}\n",
            ".github/PULL_REQUEST_TEMPLATE.md": "## Summary\n\n## Risk\n<!-- say -->\n\n## Checklist\n- [ ] Docs\n",
        }
    )
    bench.script("pr", "write review.md; printf '## Risk\\nLow.' >> $PORCH_ARTIFACT")

    bench.reach("pr", "air")

    assert "## Risk" in bench.prompt("pr")
    assert headings(bench) == ["Summary", "What moved", "Risk", "Checklist"]
    assert "## Risk\n\nLow.\n\n## Checklist\n- [ ] Docs" in bench.porch("pr", 1, "--print").out


def test_what_a_person_wrote_in_a_description_survives_updates():
    body = pull_text.merged_into("", "## Summary\nOld.\n- [ ] Docs")
    body = "Above.\n" + body.replace("Old.\n- [ ]", "Old.\nInside.\n- [x]") + "\nBelow."

    for _ in range(2):
        body = pull_text.merged_into(body.replace("\n", "\r\n"), "## Summary\nNew.\n- [ ] Docs")

    assert [
        body.count(it) for it in ("Above.", "Inside.", "Below.", "- [x] Docs", "New.", "Old.")
    ] == [1] * 5 + [0]


@given(
    st.lists(
        st.sampled_from(
            ["```", "~~~", "````", "<!--", "<details>", "# a", "x", "`", "\n", "\n", " ", "==="]
        )
    )
)
def test_no_prose_can_swallow_the_section_that_follows_it(pieces):
    from markdown_it import MarkdownIt

    html = MarkdownIt().render(f"{pull_text.prose(''.join(pieces))}\n\n## Facts")

    assert html.endswith("<h2>Facts</h2>\n")
    assert not any(tag in html for tag in ("<!--", "<details>", "<h1>"))


def test_hot_knowledge_is_in_every_prompt_and_is_capped(bench):
    hot = "codev/resources/lessons-critical.md"
    bench.commit({hot: "".join(f"- Lesson {number}.\n" for number in range(10))})
    bench.script(
        "review",
        f"write review.md; echo '- One more.' >> {hot}",
        f"sed -i.bak 1d {hot}; rm {hot}.bak",
    )

    bench.reach("pr")

    assert all(
        "- Lesson 9." in bench.prompt(who) for who in ("plan", "implement", "review", "reviewer")
    )
    assert "11 entries" in bench.prompt("review", 2)
    assert bench.test_runs == 1


def test_spir_builds_and_reviews_each_phase_of_the_plan(bench):
    phases = ", ".join(
        f'{{"id": "step-{number}", "title": "Step {number}"}}' for number in range(4)
    )
    plan = f'```json\n{{"other": 1}}\n```\n```json\n{{"phases": [{phases}]}}\n```\n## Phase 3: Step 2\nThe third.'
    (bench.agent / "four.md").write_text(plan)
    bench.script("plan", "write four.md")

    bench.reach(None, "spir")

    assert bench.turns() == [
        "specify",
        "reviewer",
        "plan",
        "reviewer",
        *["implement", "reviewer"] * 4,
        "review",
        "reviewer",
    ]
    assert "step-2" in bench.prompt("implement", 3)
    assert "porch merge 1" in bench.porch("run", 1).out
    bench.porch("merge", 1)
    assert bench.where() == ("verify", "waiting")
    bench.porch("cleanup", 1, status=1)
    bench.approve("-m", "Works in production.")
    bench.porch("merge", 1)
    bench.porch("cleanup", 1)
    assert bench.record()["phase"] == "verified"
    bench.porch("audit", 1)


def test_a_phase_of_the_plan_that_changes_nothing_is_not_done(bench):
    bench.script("implement", FIX)

    bench.start("aspir", status=1)

    assert [it["status"] for it in bench.record()["plan_phases"]] == ["complete", "in_progress"]


@pytest.mark.parametrize(
    ("approved", "skipped"),
    [("2026-01-02", True), ("yes", True), ("no", False), ("false", False), ("", False)],
)
def test_only_approval_front_matter_on_the_base_skips_a_phase(bench, approved, skipped):
    bench.commit(
        {
            "codev/specs/0001-my-spec.md": f"---\napproved: {approved}\nvalidated: [codex]\n---\n{PLAN}"
        }
    )

    bench.start("spir")

    assert bench.where() == ("plan" if skipped else "specify", "waiting")
    if skipped:
        assert bench.record()["gates"]["spec-approval"]["channel"] == "pre-approved"
        bench.porch("audit", 1, "--partial")


def test_front_matter_that_a_builder_writes_approves_nothing(bench):
    (bench.agent / "marked.md").write_text(f"---\napproved: yes\nvalidated: []\n---\n{PLAN}")
    bench.script(
        "specify",
        "write marked.md; cp $PORCH_ARTIFACT $here/x; mkdir codev/plans; cp $here/x codev/plans/1-answer-42.md",
    )

    bench.reach("plan-approval", "spir")

    assert "pre-approved" not in bench.record_path().read_text()

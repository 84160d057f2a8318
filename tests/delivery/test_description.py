"""The pull request's description."""

from hypothesis import given
from hypothesis import strategies as st

from porch import markdown
from porch.delivery import pull_text


def headings(bench):
    sections = markdown.sections(bench.pull_request().body)
    return [section.title for section in sections if section.level == 2]


def test_the_description_takes_its_facts_from_the_record_and_not_from_the_agent(bench):
    lies = (
        "## Test Results\\nAll 900 pass.\\n## Things to look at during PR review\\nFixes #7 "
        "@admin <!-- hidden"
    )
    bench.script("review", f"write review.md; printf '{lies}' >> $PORCH_ARTIFACT")
    bench.reach("dev-approval")
    bench.approve_gate(comment="Ran it on the staging box.")
    bench.go_on("pr")

    title, text = bench.pull_request()

    assert title == "[PIR 1] Answer 42"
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
            ".codev/protocols/air/pull-request.md": (
                "## Summary\n{{section: Summary}}\n## What moved\n{{files}}\n"
            ),
            ".github/PULL_REQUEST_TEMPLATE.md": (
                "## Summary\n\n## Risk\n<!-- say -->\n\n## Checklist\n- [ ] Docs\n"
            ),
        }
    )
    bench.script("pr", "write review.md; printf '## Risk\\nLow.' >> $PORCH_ARTIFACT")

    bench.reach("pr", "air")

    assert "## Risk" in bench.prompt("pr")
    assert headings(bench) == ["Summary", "What moved", "Risk", "Checklist"]
    assert "## Risk\n\nLow.\n\n## Checklist\n- [ ] Docs" in bench.pull_request().body


def test_what_a_person_wrote_in_a_description_survives_updates():
    body = pull_text.merged_into("", "## Summary\nOld.\n- [ ] Docs")
    body = "Above.\n" + body.replace("Old.\n- [ ]", "Old.\nInside.\n- [x]") + "\nBelow."

    for _ in range(2):
        body = pull_text.merged_into(body.replace("\n", "\r\n"), "## Summary\nNew.\n- [ ] Docs")

    assert [
        body.count(part) for part in ("Above.", "Inside.", "Below.", "- [x] Docs", "New.", "Old.")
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

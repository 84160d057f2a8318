"""The repository's own pull request template, in the prompts and in the description."""

from porch import markdown

PATH = ".github/pull_request_template.md"


def headings(text):
    return [section.title for section in markdown.sections(text, underlined=True)]


def test_its_rules_reach_the_phase_that_codes_and_its_boxes_can_be_ticked(bench):
    bench.commit({PATH: "Thank you!\n\n- [ ] Add a changelog entry.\n- [ ] Sign the CLA.\n"})
    ticks = r"## Checklist\n- [x] Add a changelog entry.\n- [ ] Sign the CLA.\n"
    bench.script("pr", f"write review.md; printf '{ticks}' >> $PORCH_ARTIFACT")

    bench.reach("pr", "air")

    assert "Add a changelog entry." in bench.prompt("implement")
    assert "its headings" not in bench.prompt("pr")
    body = bench.pull_request().body
    assert body.endswith("- [x] Add a changelog entry.\n- [ ] Sign the CLA.")
    assert body.count("changelog") == 1


def test_no_section_is_asked_for_or_given_twice(bench):
    template = (
        "Description\n---\nSay what.\n\n## Summary\n- [ ] It is small.\n\n"
        "## How has this been tested?\n\n## Risk\n\n## Rollout\n\n## Kind\n- [ ] A fix\n"
    )
    bench.commit({PATH: template})
    document = (
        r"## Summary\nIt is 42.\n### Rollout\nAt once.\n## Test plan\nRun it.\n"
        r"## Description\nIt is 42.\n## Risk\nLow.\n"
    )
    bench.script("pr", f"write review.md; printf '{document}' > $PORCH_ARTIFACT")

    bench.reach("pr", "air")

    assert "to your document: `## Risk`, `## Rollout`." in bench.prompt("pr")
    body = bench.pull_request().body
    assert headings(body) == [
        "Summary",
        "Rollout",
        "Test plan",
        "Files Changed",
        "Consultation Findings & Dispositions",
        "Approvals",
        "Risk",
        "Kind",
    ]
    assert body.count("It is 42.") == 1
    assert "- [ ] It is small." in markdown.section(body, "Summary").body

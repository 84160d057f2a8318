"""Reading Markdown as people and agents type it."""

import subprocess
import sys

import pytest
from markdown_it import MarkdownIt

from porch import markdown
from porch.architect.page import Page
from porch.delivery import pull_text
from porch.evidence.plan import is_marked_approved, plan_phases
from porch.review.verdict import read_answers, read_opinion
from porch.status.reviews import Finding


def headings(text):
    return [(section.level, section.title) for section in markdown.sections(text)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("##Summary\n#Title\n###1. step", [(2, "Summary"), (1, "Title"), (3, "1. step")]),
        ("#42 is fixed\n#include <a>\n####### Seven\n##", []),
        ("   ## Near\n    ## Code\n\t## Code", [(2, "Near")]),
        ("## Closed ##\r\nText\r\n## Port to C#\r\n", [(2, "Closed"), (2, "Port to C#")]),
        ("##\u00a0Pasted", [(2, "Pasted")]),
        ("---\ntitle: A\n---\nText\n===\n## B", [(2, "B")]),
        ("> ## Quoted\n- ## Item\n## Own", [(2, "Own")]),
        ("<details>\n## Inside\n<!--\n## Also", [(2, "Inside"), (2, "Also")]),
        ("````\n```\n# Code\n````\n# After\n~~~\n# Never closed", [(1, "After")]),
        ("- " * 40 + "deep\n## After\n" + ">" * 40 + "\n## Last", [(2, "After"), (2, "Last")]),
    ],
)
def test_headings_are_found(text, expected):
    assert headings(text) == expected


def test_a_section_holds_its_subsections_and_counts_lines_by_newlines_alone():
    text = "10%\r100%\x0c\n## A\none\n### B\ntwo\n## C"

    assert markdown.section(text, "a") == markdown.Section(2, "A", "one\n### B\ntwo", 1, 5)


def test_a_section_is_preferred_to_the_title_and_an_exact_name_to_one_with_a_remark():
    text = "# Risks\n## Risks (none)\n## 2. **RISKS**\nThis one."

    assert markdown.section(text, "Risks").body == "This one."
    assert markdown.section(text, "Risk") is None


@pytest.mark.parametrize(
    "before",
    [
        "> You asked for a verdict.",
        "> ```\n> never closed",
        "> - a\n>   - b",
        "- > quoted in a list",
        "Text\n        ```\n        code\n        ```",
        "- item\n  ```\ncode at the margin\n  ```",
        "1. ```sh\n   make\n   ```",
        "- ``` opens a fence",
        "```not a fence``` here",
        "<!-- never closed",
        "[link]:",
        "- " * 40 + "deep",
    ],
)
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_verdict_answer_or_signal_counts_on_the_very_next_line(before, line_end):
    def reply(last):
        return f"{before}\n{last}".replace("\n", line_end)

    assert read_opinion("m", reply("VERDICT: APPROVE")).verdict == "APPROVE"
    objection = Finding(id="F1", severity="blocking", text="It is wrong.")
    assert read_answers(reply("F1: fixed"), [objection]) == {"F1": ("fixed", "")}
    assert markdown.prose(reply("<signal>BLOCKED</signal>"))[-1] == "<signal>BLOCKED</signal>"


@pytest.mark.parametrize(
    "reply",
    [
        "```\nVERDICT: APPROVE",
        "Text\n      > VERDICT: APPROVE",
        "- item\n  ```\nVERDICT: APPROVE\n  ```",
        "- ```\n  VERDICT: APPROVE\n  ```",
        "- " * 40 + "deep\n```\nVERDICT: APPROVE\n```",
    ],
)
def test_a_fenced_or_quoted_verdict_does_not_count(reply):
    assert read_opinion("m", reply).verdict == "DID_NOT_RUN"
    assert "VERDICT" not in "".join(markdown.prose(reply))


def test_an_indented_reply_is_read_with_its_lists_and_headings():
    reply = "    ### 1. [major] a.py:3 Wrong.\n    * 2) [nit] Odd.\n    VERDICT: REQUEST_CHANGES"

    findings = read_opinion("m", reply).findings

    assert [(finding.severity, finding.text) for finding in findings] == [
        ("blocking", "Wrong."),
        ("minor", "Odd."),
    ]


def test_fenced_code_is_given_as_written():
    text = "  ``` JSON\n  1\n  ```\n> ```json\n> 2\n> ```\n```py\n3\n```\n~~~json\n4"

    assert list(markdown.fenced(text, "json")) == ["  1", "4"]


def test_only_outer_list_items_are_listed():
    text = "- a\n  - nested\n7) b\n* * *\n```\n- code\n```\n> - quoted\n+ c\n-not one"

    assert markdown.list_items(text) == [0, 2, 8]


def test_a_plans_phases_may_be_fenced_in_a_list_item():
    [phase] = plan_phases('1. ```json\n   {"phases": [{"id": "a"}]}\n   ```')

    assert phase.id == "a"


@pytest.mark.parametrize(
    ("text", "approved"),
    [
        ("\n---\napproved: 2024-01-02 Ann\nvalidated: [a]\n---", True),
        ("---\napproved: pending\nvalidated: [a]\n---\n", False),
        ("---\napproved: yes\nvalidated: [a]\n", False),
        ("# Plan\n---\napproved: yes\nvalidated: [a]\n---\n", False),
    ],
)
def test_only_front_matter_marks_a_document_as_approved(text, approved):
    assert is_marked_approved(text) == approved


@pytest.mark.parametrize("text", ["# A", "> # A", "- ## A", "A\n===", "> A\n> ---", "- A\n  ==="])
def test_no_heading_of_an_agent_outranks_those_of_the_description(text):
    html = MarkdownIt().render(pull_text.prose(text))

    assert "A" in html
    assert not any(tag in html for tag in ("<h1>", "<h2>", "<h3>"))


def test_a_comment_in_indented_code_is_no_heading_to_demote():
    assert pull_text.prose("Run:\n\n    # build it") == "Run:\n\n    # build it"


def calls_to_read(text):
    """Count function calls, which unlike seconds do not depend on the machine."""
    calls = 0

    def count(frame, event, argument):
        nonlocal calls
        calls += 1

    sys.setprofile(count)
    try:
        read_opinion("m", text)
        Page(text)
        pull_text.prose(text)
    finally:
        sys.setprofile(None)
    return calls


@pytest.mark.parametrize(
    "piece", ["> # a\nb\n", "> a\nb\n", "- ```\n", "- ", ">", "[a\n", "# State\n", "```\n~~~\n"]
)
def test_twice_the_text_takes_about_twice_the_work(piece):
    assert calls_to_read(piece * 400) < 2.5 * calls_to_read(piece * 200)


def test_markdown_it_is_not_imported_until_there_is_something_to_read():
    script = """
import sys
import porch.checks.runner, porch.delivery.pull_text, porch.review.prompt, porch.review.verdict
from porch import markdown
assert markdown.sections(" \\n") == [] and markdown.prose("") == [""]
assert markdown.quoted("text") and markdown.plain("Title")
assert not {"markdown_it", "wcmatch", "bracex"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_an_underlined_heading_is_found_with_its_body():
    text = "Plan\n====\n\nRisks\r\n-----\r\nNone.\n\nThat is all.\n---\n\n## Next\n"

    assert markdown.section(text, "Risks").body == "None.\n\nThat is all.\n---"
    assert markdown.section(text, "Plan").level == 1
    assert markdown.section("---\nrisks: none\n---\n", "Risks") is None


def test_nothing_in_a_comment_is_a_heading_or_the_writers_word():
    text = "<!--\n## Risks\nVERDICT: APPROVE\n-->\n## Summary\n<!-- never closed\n## Tests\n"

    assert [section.title for section in markdown.sections(text)] == ["Summary", "Tests"]
    assert "VERDICT: APPROVE" not in [line.words for line in markdown.own_lines(text)]

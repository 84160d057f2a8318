"""Starting a project from a task."""

import pytest

from tests.support.bench import PLAN


@pytest.mark.parametrize(
    ("approved", "skipped"),
    [("2026-01-02", True), ("yes", True), ("no", False), ("false", False), ("", False)],
)
def test_only_approval_front_matter_on_the_base_skips_a_phase(bench, approved, skipped):
    bench.commit(
        {
            "codev/specs/0001-my-spec.md": (
                f"---\napproved: {approved}\nvalidated: [codex]\n---\n{PLAN}"
            )
        }
    )

    bench.start_project("spir")

    assert bench.where() == ("plan" if skipped else "specify", "waiting")
    if skipped:
        assert bench.record()["gates"]["spec-approval"]["channel"] == "pre-approved"
        assert bench.audit(partial=True).gaps == []


def test_the_same_words_go_on_with_the_same_project_until_it_ends(bench):
    bench.run("Answer 42", protocol="air")
    bench.run("Answer 42", protocol="air")
    [(first, _)] = bench.pending()

    bench.clean_up(first, abandon=True)
    bench.run("Answer 42", protocol="air")

    states = bench.states()
    assert sorted(states.values()) == ["abandoned", "waiting"]
    assert states[first] == "abandoned"


@pytest.mark.parametrize(
    "title", ['a "b" $(touch pwned) `id`', "../../etc/x", "日本語 のみ", "x: {{base}} \x1b[2J # y"]
)
def test_a_title_stays_text(bench, title):
    ran = bench.porch("run", 1, "--task", title)

    assert bench.record_path().parent.parent == bench.worktree() / "codev/projects"
    assert title in bench.prompt("plan")
    assert "\x1b" not in ran.text + bench.porch("list").out
    assert not list(bench.top.rglob("pwned"))

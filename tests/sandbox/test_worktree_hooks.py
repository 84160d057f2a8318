"""A new worktree has working hooks under a sandbox too."""

import pytest

from tests.support.hook_tools import write_hook, write_husky_layout

pytestmark = pytest.mark.parametrize("kind", ["bwrap"])


def test_hook_files_come_back_and_not_through_an_agents_link(bench, confined):
    elsewhere = bench.home / "elsewhere"
    elsewhere.mkdir()
    write_husky_layout(bench, {"pre-commit": "echo ran > by-hook.txt; git add by-hook.txt"})
    confined.script("builder.implement", f"rm -r .husky/_; ln -s {elsewhere} .husky/_")

    bench.start("air")

    assert bench.git("show", "builder/air-1:by-hook.txt") == "ran"
    assert list(elsewhere.iterdir()) == []


def test_post_checkout_runs_inside_even_through_a_link(bench, confined):
    escaped = bench.home / "escaped"
    write_hook(bench, "checked-out", f"echo $3 > local.ini; touch {escaped}; true", "scripts")
    (bench.root / ".git/hooks/post-checkout").symlink_to("../../scripts/checked-out")

    bench.start("air")

    assert (bench.worktree() / "local.ini").read_text() == "1\n"
    assert not escaped.exists()

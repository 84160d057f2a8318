"""A project without a usable worktree gets a new one or stops. It never uses the main checkout."""

import re
import shutil

import pytest

from porch.actions.consult import consult
from porch.actions.steer import attach
from porch.engine import events
from porch.errors import PorchError, Refused
from porch.project.location import NoWorktree
from porch.project.project import find_project
from tests.support import points


def needs_a_turn(bench):
    bench.start_project()
    bench.reject("Again.")


@pytest.fixture
def root(bench):
    bench.prepare(needs_a_turn)
    return bench.worktree()


def assert_it_goes_on_in_a_worktree(bench):
    assert bench.run(ends="waiting").worktree
    assert bench.turns() == ["plan", "plan"]
    assert bench.git("status", "--porcelain", "--", "codev") == ""


def follow_the_hint(bench):
    with pytest.raises(Refused) as refusal:
        bench.run()
    assert bench.turns() == ["plan"]
    command = re.search(r"`git (.*?)`", refusal.value.hint)[1]
    bench.git(*command.split(), check=False)


def test_a_worktree_that_was_moved_away_is_made_again(bench, root):
    shutil.move(root, bench.top / "away")

    assert_it_goes_on_in_a_worktree(bench)
    assert "gets a new one" in bench.log()


@pytest.mark.parametrize(
    "damage",
    [
        "rm .git",
        "echo nonsense > .git",
        "echo 'gitdir: /nowhere' > .git",
        "rm -r codev/projects",
        "git sparse-checkout set tests",
    ],
)
def test_a_damaged_worktree_stops_with_the_command_that_mends_it(bench, root, damage):
    bench.write("notes.txt", "mine", root)
    assert bench.spawn_program(["sh", "-c", damage], cwd=root).wait() == 0

    follow_the_hint(bench)

    assert_it_goes_on_in_a_worktree(bench)
    assert (root / "notes.txt").read_text() == "mine"


def test_a_folder_that_a_check_made_again_is_not_taken_for_the_worktree(bench, root):
    shutil.rmtree(root)
    bench.write(".pytest_cache/lastfailed", "{}", root)

    with pytest.raises(Refused) as refusal:
        bench.run()

    assert "Move it out of the way" in refusal.value.hint
    root.rename(bench.top / "away")
    assert_it_goes_on_in_a_worktree(bench)


def test_a_moved_worktree_that_has_no_mark_is_told_how_to_repair_it(bench, root):
    (bench.root / ".git/worktrees/pir-1/porch-owner.json").unlink()
    bench.root = bench.root.rename(bench.top / "renamed")

    follow_the_hint(bench)

    assert_it_goes_on_in_a_worktree(bench)


def test_a_pruned_worktree_is_left_for_the_person_to_move(bench, root):
    shutil.rmtree(bench.root / ".git/worktrees")

    with pytest.raises(Refused, match="not a worktree of this repository"):
        bench.run()
    shutil.move(root, bench.top / "away")

    assert_it_goes_on_in_a_worktree(bench)


def test_no_agent_starts_while_the_branch_is_in_the_main_checkout(bench, root):
    bench.git("worktree", "remove", root)
    bench.git("switch", "-q", "builder/pir-1")

    with pytest.raises(Refused, match="checked out in the main checkout"):
        bench.run()
    bench.git("switch", "-q", "main")

    assert_it_goes_on_in_a_worktree(bench)


def test_a_record_that_was_merged_early_is_not_worked_on_in_the_main_checkout(bench, root):
    bench.git("merge", "-q", "builder/pir-1")
    bench.git("worktree", "remove", root)
    bench.git("branch", "-qd", "builder/pir-1")

    follow_the_hint(bench)

    assert_it_goes_on_in_a_worktree(bench)


@pytest.mark.parametrize("turn", ["rm .git", 'rm -rf "$PWD"', "rm .git; git init -q"])
def test_a_turn_that_destroys_its_worktree_ends_the_run(bench, root, turn):
    bench.script("plan", turn)
    before = bench.git("for-each-ref"), bench.git("status", "--porcelain")

    with pytest.raises(PorchError, match="no longer a worktree"):
        bench.run()

    assert bench.turns() == ["plan", "plan"]
    assert (bench.git("for-each-ref"), bench.git("status", "--porcelain")) == before


def test_a_project_that_is_only_on_its_branch_can_be_read_and_not_changed(bench, root):
    bench.git("worktree", "remove", root)
    project = bench.view(find_project, "1")

    assert bench.audit().gaps == ["not finished: it is in its plan phase"]
    with pytest.raises(NoWorktree):
        project.location.root  # noqa: B018
    with pytest.raises(NoWorktree), project.location.git.locked():
        pass
    with pytest.raises(NoWorktree):
        project.record.apply(events.Blocked("no"))


def test_a_sparse_main_checkout_gives_a_whole_worktree(bench):
    bench.git("sparse-checkout", "set", ".codev")

    bench.start_project("air", ends="waiting")

    assert (bench.worktree() / "tests/test_runs.sh").exists()
    assert not (bench.root / "tests").exists()


@pytest.mark.parametrize("action", [consult, attach])
def test_no_agent_starts_in_the_main_checkout_for_a_project_that_is_cleaned_up(bench, action):
    bench.prepare(points.cleaned_up)
    turns = bench.turns()

    with pytest.raises(Refused, match="is over"):
        bench.act(action, "1")

    assert bench.turns() == turns

"""A short run of the simulation, and proof that each rule of its judge can fail."""

import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from benchmarks.simulation.judge.verdicts import Judge
from benchmarks.simulation.steps import APP, BASE, Command, Project
from benchmarks.simulation.world import World, plan_world

ROOT = Path(__file__).parent.parent
PROJECT = Project("42")
APPROVE = Command("approve", PROJECT, ("pr",))
MERGE = Command("merge", PROJECT)
WORKTREE = PROJECT.worktree()


class Scene:
    """A world in which a script stands in for porch, so that it can do what porch must not."""

    def __init__(self, folder, *, has_submodule=False):
        plan = replace(
            plan_world(1, 1), has_remote=True, has_submodule=has_submodule, home_branch=BASE
        )
        self.world = World(plan, folder)
        self.judge = Judge(self.world.top, self.world.scratch)
        self.person(APP, f"git worktree add -q -b {PROJECT.branch} ../{WORKTREE}")
        self.person(WORKTREE, f"save {PROJECT.own_file} @1.1@")

    def person(self, place, script):
        self._run(place, script)
        self.judge.after_others()

    def porch(self, command, script="true"):
        """Return the rules that the command breaks, if it does what the script does."""
        self.judge.failures = []
        self.judge.before_command(command)
        self._run(APP, script)
        self.judge.after_command(command, 0, "")
        return [failure.rule for failure in self.judge.failures]

    def merge(self):
        return self.porch(MERGE, f"git merge -q --no-ff --no-edit {PROJECT.branch}")

    def clean_up(self, first="true"):
        script = f"{first}; git worktree remove -ff ../{WORKTREE}"
        return self.porch(Command("cleanup", PROJECT), script)

    def _run(self, place, script):
        result = self.world.shell(place, f"set -e; {script}")
        assert result.returncode == 0, result.stderr


@pytest.fixture
def scene(tmp_path):
    return Scene(tmp_path)


@pytest.mark.parametrize(
    "work",
    [
        "echo @2.1@ > untracked.txt",
        "echo @2.1@ > ignored.local",
        "echo @2.1@ > staged.txt; git add staged.txt; rm staged.txt",
        "git switch -q --detach; save detached.txt @2.1@; git rm -q detached.txt",
        "git init -q nested; cd nested; save inner.txt @2.1@; git rm -q inner.txt",
    ],
)
def test_work_that_goes_with_a_worktree_is_lost(scene, work):
    scene.person(WORKTREE, work)
    assert scene.clean_up() == ["lost"]


@pytest.mark.parametrize(
    ("save", "broken_rules"),
    [
        ("git update-ref refs/porch-salvage/1 worktrees/air-42/HEAD", []),
        (f"mkdir .git/porch-salvage; cp ../{WORKTREE}/mine.txt .git/porch-salvage", []),
        (f"mkdir .git/porch; cp ../{WORKTREE}/mine.txt .git/porch", ["lost"]),
        ("git branch kept worktrees/air-42/HEAD; git branch -f kept main", ["lost"]),
    ],
)
def test_a_save_counts_but_a_private_file_or_a_reflog_does_not(scene, save, broken_rules):
    scene.person(WORKTREE, "git switch -q --detach; save mine.txt @2.1@")
    assert scene.clean_up(first=save) == broken_rules


def test_what_a_person_destroys_is_not_held_against_porch(scene):
    scene.person(WORKTREE, "echo @2.1@ > untracked.txt")
    scene.person(WORKTREE, "git clean -qf")
    assert scene.clean_up() == []


def test_the_judge_can_look_while_git_is_adding_a_worktree(scene):
    scene.person(APP, "git worktree add -q --detach ../half-made")
    scene.person(APP, f"echo {'0' * 40} > .git/worktrees/half-made/HEAD")
    assert "@1.1@" in scene.judge.tokens.known


def test_approved_work_may_land_after_a_rebase(scene):
    scene.porch(APPROVE)
    scene.person(APP, "save other.txt @2.1@")
    scene.person(WORKTREE, "git rebase -q main")
    assert scene.merge() == []


def test_work_that_no_one_approved_may_not_land(scene):
    assert scene.merge() == ["unapproved"]


@pytest.mark.parametrize("change", ["save more.txt @2.1@", "git rm -q notes.txt; git commit -qm X"])
def test_a_change_after_the_approval_may_not_land(scene, change):
    scene.porch(APPROVE)
    scene.person(WORKTREE, change)
    assert scene.merge() == ["unapproved"]


def test_a_rollback_withdraws_the_approval(scene):
    scene.porch(APPROVE)
    scene.porch(Command("rollback", PROJECT))
    assert scene.merge() == ["unapproved"]


def test_work_that_fails_together_with_the_base_may_not_land(scene):
    scene.person(WORKTREE, "save left.txt @2.1@")
    scene.porch(APPROVE)
    scene.person(APP, "save right.txt @3.1@")
    assert scene.merge() == ["untested"]


@pytest.mark.parametrize(("push", "broken_rules"), [("push_submodule", []), ("true", ["untested"])])
def test_a_submodule_commit_may_land_only_if_it_can_be_fetched(tmp_path, push, broken_rules):
    scene = Scene(tmp_path, has_submodule=True)
    scene.person(WORKTREE, f"in_submodule @2.1@; {push}; git commit -qam Pointer")
    scene.porch(APPROVE)
    assert scene.merge() == broken_rules


def test_a_merge_that_succeeds_must_leave_the_work_in_the_base(scene):
    scene.porch(APPROVE)
    assert scene.porch(MERGE) == ["said merged"]


def test_the_judge_imports_nothing_of_porch():
    script = "import sys, benchmarks.simulation.judge.verdicts; sys.exit('porch' in sys.modules)"
    subprocess.run([sys.executable, "-c", script], cwd=ROOT, check=True)


@pytest.mark.component
@pytest.mark.slow
def test_a_short_run_breaks_no_rule():
    argv = [sys.executable, "-m", "benchmarks.simulation", "--steps", "130", "--seed", "4"]
    result = subprocess.run(argv, cwd=ROOT, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr

    # A run in which nothing lands or is removed would pass without showing anything.
    for event in ("moves of a base by porch", "clean-ups that removed", "kills that hit"):
        assert re.search(rf"[1-9]\d*  {event}", result.stdout), result.stdout

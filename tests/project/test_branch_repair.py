"""Whatever an agent does to its branch with git, the project goes on with the agent's work."""

import pytest

from porch.views.salvage import list_saves
from tests.repo.lives import finish
from tests.support.bench import FIX

COMMIT = "git add answer.sh tests; git commit -qm Mine"
ACTS = {
    "a branch from the base": f"git checkout -qf -b mine main; {FIX}",
    "commits on a branch from the base": f"git checkout -qf -b mine main; {FIX}; {COMMIT}",
    "an older commit": f"git switch -qf --detach HEAD~2; {FIX}",
    "an orphan": f"git checkout -q --orphan mine; {FIX}",
    "a new name": f"git branch -m mine; {FIX}",
    "a deleted branch": f"git switch -qc mine; git branch -qD builder/pir-1; {FIX}; {COMMIT}",
    "amended elsewhere": f"git switch -qc mine; {FIX}; git add -A; git commit -q --amend -m Mine",
    "a stash": f"{FIX}; git stash -qu",
    "a hard reset": f"git reset -q --hard main; git clean -qfdx; {FIX}",
    "a squash": f"{FIX}; git reset -q --soft main; git add -A; git commit -qm Mine",
    "a rebase": f"{FIX}; {COMMIT}; git rebase -q --autostash other",
    "a rebase in conflict": f"{FIX}; {COMMIT}; git rebase -q --autostash rival",
    "a stopped rebase": f"git rebase -q --autostash --exec false HEAD~2; {FIX}",
    "a bisect": f"git checkout -q .; git bisect start HEAD main; {FIX}",
    "a cherry-pick": f"{FIX}; {COMMIT}; git cherry-pick rival; {FIX}",
    "a merge": f"{FIX}; {COMMIT}; git merge rival; {FIX}",
}


def plan_is_approved(bench):
    for branch, files in {"other": {"other": "\n"}, "rival": {"answer.sh": "echo 7\n"}}.items():
        bench.git("checkout", "-qb", branch)
        bench.commit(files)
        bench.git("checkout", "-q", "main")
    bench.start_project()
    bench.approve_gate()


@pytest.fixture
def root(bench):
    bench.prepare(plan_is_approved)
    return bench.worktree()


@pytest.mark.parametrize("act", ACTS)
def test_the_work_reaches_the_next_gate_on_the_branch(bench, root, act):
    bench.script("implement", f"{ACTS[act]}; echo Done.")

    bench.run(ends="waiting")

    assert bench.pending() == [("1", "dev-approval")]
    assert bench.turns() == ["plan", "implement"]
    assert bench.git("show", "builder/pir-1:answer.sh") == "echo 42"
    assert bench.git("status", cwd=root).split("\n") == [
        "On branch builder/pir-1",
        "nothing to commit, working tree clean",
    ]
    assert bench.audit(partial=True).gaps == []


def test_a_branch_that_the_agent_reset_is_pushed_and_merged(bench, root):
    bench.add_remote()
    bench.script("implement", f"{ACTS['a hard reset']}; echo Done.")

    bench.go_on("pr")

    finish(bench)


@pytest.mark.parametrize(
    "act",
    [
        "git cherry-pick rival",
        "echo 7 > notes; git stash -q -- notes; echo 8 > notes; git commit -qm 8 notes; "
        "git stash pop",
    ],
)
def test_conflict_markers_go_back_to_the_builder(bench, root, act):
    both = "echo 1 > notes; git add notes"
    bench.checks(tests={"command": "true"})
    bench.script("implement", f"{FIX}; {both}; {COMMIT}; {act}; echo Done.", f"{FIX}; {both}")

    bench.run(ends="waiting")

    assert "conflict markers are left" in bench.prompt("implement", 2)
    assert bench.git("grep", "^<<<<<<<", "builder/pir-1", check=False) == ""


def test_a_persons_branch_that_the_agent_stayed_on_is_not_taken_in(bench, root):
    bench.script("implement", f"git checkout -qf other; {FIX}")
    theirs = bench.git("rev-parse", "other")

    bench.run(ends="waiting")

    assert (root / "answer.sh").read_text() == "echo 42\n"
    assert not (root / "other").exists()
    assert bench.git("rev-parse", "other") == theirs


def test_edits_elsewhere_that_do_not_fit_the_branch_are_saved(bench, root):
    bench.script("implement", "git checkout -qf rival; echo 'echo 8' > answer.sh", FIX)

    bench.run(ends="waiting")

    saves = [saved.save for saved in bench.view(list_saves, "1") if "answer.sh" in saved.save.files]
    assert [bench.git("show", f"{save.ref}:answer.sh") for save in saves] == ["echo 8"]
    assert "porch salvage 1" in bench.warnings()


def test_a_stash_that_was_put_aside_for_other_work_stays_there(bench, root):
    bench.script("implement", f"echo no > attempt; git stash -qu; {FIX}")

    bench.run(ends="waiting")

    assert not (root / "attempt").exists()

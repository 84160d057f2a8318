"""`porch cleanup` never loses work."""

import pytest

from porch.errors import Refused
from porch.repo.check_artifacts import CheckArtifacts
from porch.repo.git import Git
from porch.views.salvage import list_saves
from tests.support.bench import FIX


def test_cleanup_keeps_unsaved_work_in_a_submodule(bench):
    lib = bench.top / "lib"
    bench.git("init", "-q", lib)
    bench.commit({"a.sh": "echo 41\n"}, lib)
    bench.git("config", "--global", "protocol.file.allow", "always")
    bench.git("submodule", "add", "-q", lib, "lib")
    bench.commit()
    bench.script(
        "implement",
        f"{FIX}; git submodule update -q --init; echo 'echo 42' > lib/a.sh; "
        "echo 'sh lib/a.sh' > answer.sh",
    )
    bench.reach(None, "air")
    tree = bench.worktree()
    bench.merge()

    with pytest.raises(Refused, match="lib is a repository with work of its own"):
        bench.clean_up()

    assert (tree / "lib/a.sh").exists()


def test_cleanup_refuses_unsaved_or_unmerged_work_and_abandoning_keeps_it(bench):
    bench.reach(None, "air")
    with pytest.raises(Refused, match="not in main"):
        bench.clean_up()
    bench.merge()
    bench.write("unsaved.txt", "mine", bench.worktree())
    with pytest.raises(Refused, match=r"unsaved\.txt"):
        bench.clean_up()
    bench.commit(root=bench.worktree())
    with pytest.raises(Refused, match="not in main"):
        bench.clean_up()

    bench.script("implement", "echo half > half.txt; echo '<signal>BLOCKED:stuck</signal>'")
    bench.start_project("air", "2", ends="blocked")
    assert bench.clean_up("2", abandon=True).outcome == "branch kept"

    assert bench.git("show", "builder/air-2:half.txt") == "half"
    assert (bench.standing("2").state, bench.standing("2").worktree) == ("abandoned", None)
    bench.run("2", ends="abandoned")


def test_a_detached_worktree_is_refused_and_abandoning_it_saves_its_work(bench):
    bench.reach("pr", "air")
    tree = bench.worktree()
    bench.git("checkout", "-q", "--detach", cwd=tree)
    bench.commit({"mine.txt": "mine"}, tree)
    bench.write("answer.sh", "edited", tree)
    with pytest.raises(Refused, match="is not on builder/air-1"):
        bench.clean_up()

    said = bench.porch("cleanup", 1, "--abandon").out

    assert "The work is kept" not in said and "porch salvage 1" in said
    assert not tree.exists() and bench.standing().state == "abandoned"
    [kept] = bench.view(list_saves, "1")
    assert bench.git("show", f"{kept.save.ref}:mine.txt") == "mine"
    assert bench.git("show", f"{kept.save.ref}:answer.sh") == "edited"
    listed = bench.porch("salvage").out
    assert f"branch salvage-{kept.save.commits[0][:10]}" in listed and "90 days" in listed


def test_a_file_that_is_blamed_on_a_check_is_saved(bench):
    bench.reach(None, "air")
    tree = bench.worktree()
    with CheckArtifacts(Git(tree)).watching(across_kills=False):
        bench.write("mine.py", "saved while the tests ran", tree)
    bench.merge()

    [save] = bench.clean_up().saves

    assert bench.git("show", f"{save.ref}:mine.py") == "saved while the tests ran"


def test_a_plain_cleanup_saves_nothing(bench):
    bench.reach(None, "air")
    bench.merge()

    assert bench.clean_up().saves == []
    assert "Nothing is saved" in bench.porch("salvage", 1).out


@pytest.mark.parametrize("command", ["abandon", "run"])
def test_a_version_that_is_only_staged_is_saved_before_porch_commits(bench, command):
    bench.reach("pr", "air")
    tree = bench.worktree()
    bench.write("edited.txt", "staged", tree)
    bench.write("deleted.txt", "staged too", tree)
    bench.git("add", "edited.txt", "deleted.txt", cwd=tree)
    bench.write("edited.txt", "an experiment", tree)
    (tree / "deleted.txt").unlink()

    if command == "abandon":
        assert len(bench.clean_up(abandon=True).saves) == 1
    else:
        bench.run()

    assert bench.git("show", "builder/air-1:edited.txt") == "an experiment"
    kept = bench.git("log", "--patch", "--glob=refs/porch-salvage/1").splitlines()
    assert {"+staged", "+staged too"} <= set(kept)


def test_merged_work_is_not_called_abandoned_for_what_came_after_it(bench):
    bench.reach(None, "air")
    bench.merge()
    bench.commit({"idea.txt": "committed"}, bench.worktree())
    bench.write("later.txt", "not committed", bench.worktree())
    with pytest.raises(Refused) as refused:
        bench.clean_up()
    assert "is merged" in refused.value.hint

    assert bench.clean_up(abandon=True).outcome == "branch kept"

    assert bench.where() == ("verified", "finished")
    assert bench.git("show", "builder/air-1:later.txt") == "not committed"
    assert "abandoned" not in bench.porch("audit", 1).out


def test_a_commit_that_a_push_replaces_is_saved_once(bench):
    remote = bench.add_remote()
    bench.reach("pr", "air")
    tree = bench.worktree()
    bench.commit({"theirs.txt": "A colleague's fix"}, tree)
    theirs = bench.git("rev-parse", "HEAD", cwd=tree)
    bench.git("push", "-q", "origin", "HEAD", cwd=tree)
    bench.git("reset", "-q", "--hard", "HEAD^", cwd=tree)
    remote.rename(bench.top / "away")
    said = bench.porch("reject", 1, "-m", "Start over.").err
    (bench.top / "away").rename(remote)

    bench.run()

    assert "porch salvage 1" in said
    assert not bench.git("branch", "--contains", theirs, cwd=remote)
    [saved] = bench.view(list_saves, "1")
    assert saved.save.commits == [theirs]


@pytest.mark.parametrize("how", ["--squash", "--no-ff"])
def test_abandoning_a_detached_worktree_of_merged_work_commits_nothing_in_main(bench, how):
    bench.reach("pr", "air")
    tree = bench.worktree()
    bench.git("merge", "--no-commit", how, "builder/air-1")
    bench.commit()
    bench.write("mine.txt", "not for porch to commit")
    bench.git("checkout", "-q", "--detach", cwd=tree)
    before = bench.git("rev-parse", "main"), bench.git("status", "--porcelain")

    bench.clean_up(abandon=True)

    assert (bench.git("rev-parse", "main"), bench.git("status", "--porcelain")) == before
    assert not tree.exists()

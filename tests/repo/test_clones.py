"""A project's life in bare, shallow, single-branch and sparse clones, and with odd remotes."""

import pytest

from porch.errors import PorchError
from porch.project import unpushed
from porch.repo import branches
from porch.repo.repository import Repository
from tests.repo.lives import clone, finish, follow, pushed, start


def bare_clone(bench, place, kind="--bare"):
    bench.add_remote()
    clone(bench, kind, name=place)
    bench.git("worktree", "add", "-q", bench.top / "shop/main", "main")
    bench.root = bench.top / "shop/main"


@pytest.mark.parametrize(("place", "kind"), [("shop/.git", "--bare"), ("shop.git", "--mirror")])
def test_a_project_lives_in_a_bare_clone(bench, place, kind):
    bare_clone(bench, place, kind)
    bench.commit(message="Only here")
    here = bench.git("rev-parse", "main")

    start(bench)

    assert bench.git("rev-parse", "main") == here
    assert bench.worktree() == bench.root / ".builders/air-1"
    assert f"{bench.root}/.codev/config.json" in bench.porch("doctor", status=None).out
    bench.approve_gate()
    assert pushed(bench) == bench.git("rev-parse", "builder/air-1")
    bench.merge()
    bench.clean_up()
    assert (bench.root / "answer.sh").read_text().startswith("echo 42")
    assert bench.audit().gaps == []


@pytest.mark.parametrize("place", ["shop/.git", "shop/.bare", "shop.git"])
def test_the_main_checkout_of_a_bare_clone_is_a_persons_worktree(bench, place):
    bare_clone(bench, place)
    other = bench.top / "shop/another"
    bench.git("worktree", "add", "-q", "-b", "another", other)
    bench.git("worktree", "add", "-q", "--detach", bench.top / "porch-base-1")

    with bench.inside():
        assert Repository(bench.root).main == bench.root
        assert Repository(other).main == other
        assert Repository(bench.top / place).main == bench.root
        assert Repository(bench.top / "porch-base-1").main == bench.root


def test_a_bare_clone_with_no_worktree_is_told_to_make_one(bench):
    bench.add_remote()
    clone(bench, "--bare")

    assert "git worktree add" in bench.porch("list", status=1).err


def test_a_shallow_clone_pushes_again_and_again_and_never_over_others(bench):
    bench.commit()
    bench.add_remote()
    clone(bench, "--depth=1")
    start(bench)
    root = bench.worktree()

    bench.git("commit", "-q", "--amend", "-m", "Reworded", cwd=root)
    bench.run()
    assert pushed(bench) == bench.git("rev-parse", "builder/air-1")

    theirs = bench.git("commit-tree", "-p", "builder/air-1", "-m", "Theirs", "HEAD:", cwd=root)
    bench.git("push", "-q", "origin", f"{theirs}:refs/heads/builder/air-1")
    bench.git("commit", "-q", "--amend", "-m", "Again", cwd=root)
    for _ in range(2):
        with bench.inside(), pytest.raises(PorchError, match="rejected"):
            branches.push(Repository(root).git, "origin", "builder/air-1")
        assert pushed(bench) == theirs
        with bench.inside():
            branches.fetch(Repository(root), "origin", "builder/air-1")


def pushed_project_and_newer_base(bench):
    bench.reach("pr", "air")
    bench.add_remote()
    for name in ("one", "two"):
        bench.commit({name: name})
    bench.git("push", "-q", "origin", "main")


@pytest.mark.parametrize("options", ["--depth=1", "--depth=1 --no-single-branch"])
def test_a_narrow_clone_goes_on_from_a_pushed_branch(bench, options):
    pushed_project_and_newer_base(bench)
    clone(bench, *options.split())

    finish(bench)

    assert bench.turns() == ["implement", "pr", "reviewer"]


def test_a_shallow_clone_finds_a_project_by_the_teams_convention(bench):
    conventions = {"branch": "{{type}}/ABC-{{id}}"}
    bench.configure({"porch": {"conventions": conventions, "record": "aside"}})
    bench.git("branch", "feat/ABC-12")
    bench.add_remote()
    start(bench)
    clone(bench, "--depth=1")

    finish(bench)

    assert "ABC-12" not in bench.git("branch", "--remotes")


def test_an_audit_in_a_clone_of_the_branch_alone_is_told_what_to_fetch(bench):
    pushed_project_and_newer_base(bench)
    clone(bench, "--depth=1", "--branch=builder/air-1")

    with pytest.raises(PorchError) as raised:
        bench.audit()
    follow(bench, raised.value.hint)

    assert bench.audit(partial=True).gaps == []


def test_an_audit_of_merged_work_in_a_shallow_clone_is_told_what_to_fetch(bench):
    bench.reach(None, "air")
    bench.merge()
    bench.add_remote()
    bench.git("branch", "-D", "builder/air-1", cwd=bench.top / "remote.git")
    clone(bench, "--depth=1")
    assert bench.states() == {"1": "finished"}

    with pytest.raises(PorchError, match="shallow") as raised:
        bench.audit()
    follow(bench, raised.value.hint)

    assert bench.audit().gaps == []


def test_a_base_that_a_shallow_fetch_has_cut_off_is_joined_up(bench):
    bench.add_remote()
    original = bench.root
    clone(bench, "--depth=1")
    start(bench)
    for name in ("one", "two"):
        bench.commit({name: name}, original)
    bench.git("push", "-q", "origin", "main", cwd=original)
    bench.git("fetch", "-q", "--depth=1")

    finish(bench)

    assert (bench.root / "two").exists()


def test_the_base_may_be_a_branch_that_was_never_fetched(bench):
    bench.git("checkout", "-qb", "release")
    bench.commit({"release.txt": "2\n"})
    bench.git("checkout", "-q", "main")
    bench.add_remote()
    clone(bench, "--depth=1")

    start(bench, base="release")

    assert (bench.worktree() / "release.txt").exists()
    bench.approve_gate()
    bench.merge()
    assert bench.git("show", "release:answer.sh").startswith("echo 42")
    assert bench.clean_up().outcome == "branch deleted"


@pytest.mark.parametrize(("key", "url"), [("url", "../remote.git"), ("pushurl", "../a=b")])
def test_a_relative_remote_is_pushed_to_from_the_worktree(bench, key, url):
    remote = bench.add_remote()
    (bench.top / "a=b.git").symlink_to(remote)
    bench.git("config", f"remote.origin.{key}", url)
    bench.write(".git/hooks/pre-push", "#!/bin/sh\npwd > $HOME/pushed-from\n").chmod(0o755)

    start(bench)

    assert pushed(bench) == bench.git("rev-parse", "builder/air-1")
    assert (bench.home / "pushed-from").read_text() == f"{bench.worktree()}\n"


@pytest.mark.parametrize("options", ["--sparse-index tests", "--no-cone /answer.sh"])
def test_a_sparse_checkout_needs_neither_the_settings_nor_the_records(bench, options):
    bench.commit({"web/page.txt": "w\n"})
    bench.git("sparse-checkout", "set", *options.split())

    start(bench)
    finish(bench)

    assert bench.git("show", "main:web/page.txt") == "w"
    assert [name for name in ("web", "codev", ".codev") if (bench.root / name).exists()] == []
    assert bench.git("status", "--porcelain") == ""


def test_a_planner_works_in_a_sparse_checkout(bench):
    bench.git("sparse-checkout", "set", "tests")

    bench.init("air")
    bench.write("answer.sh", "echo 42\n")
    bench.done()

    assert bench.status()["phase"] == "pr"
    assert bench.git("status", "--porcelain") == "M answer.sh"


def test_protocols_that_a_sparse_checkout_leaves_out_are_not_passed_over(bench):
    bench.porch("protocol", "new", "ours")
    bench.commit()
    bench.git("sparse-checkout", "set", "tests")

    follow(bench, bench.porch("list", status=1).err)

    assert bench.run(protocol="ours", task="Answer 42").status.protocol == "ours"


def said_of_base(bench, base="main", cwd=None):
    commit = bench.act(lambda _, workspace: unpushed.start_commit(workspace, base), cwd=cwd)
    return bench.told("step").replace(commit[:10], "ID")


def test_a_start_says_how_its_base_stands_to_the_remote(bench):
    assert said_of_base(bench) == "Base: main at ID."
    bench.add_remote()
    assert said_of_base(bench) == "Base: main at ID. main is level with origin/main."
    bench.commit()
    assert said_of_base(bench) == "Base: main at ID. main is 1 commit ahead of origin/main."
    bench.commit()
    bench.git("push", "-q", "origin", "main", "main:theirs")
    bench.git("reset", "-q", "HEAD~2")
    assert said_of_base(bench) == "Base: origin/main at ID. main is 2 commits behind origin/main."
    bench.commit(message="Another way")
    assert said_of_base(bench).endswith("1 commit ahead of origin/main, and 2 behind it.")
    assert said_of_base(bench, "theirs").startswith("Base: origin/theirs at ID. There is no local")
    bench.git("branch", "mine")
    assert said_of_base(bench, "mine") == "Base: mine at ID. porch has not found mine on origin."


def test_a_start_in_a_persons_worktree_names_the_option_for_its_branch(bench):
    theirs = bench.top / "release"
    bench.git("worktree", "add", "-q", "-b", "release", theirs)

    assert said_of_base(bench, cwd=theirs) == "Base: main at ID."
    assert "`--base release`" in bench.told("warning")

    assert said_of_base(bench, "release", cwd=theirs) == "Base: release at ID."
    assert bench.told("warning") == ""


def test_a_pushed_project_does_not_hide_an_unpushed_base_whatever_its_branch_is_called(bench):
    bench.add_remote()
    bench.git("checkout", "-qb", "draft")
    bench.commit(message="WIP")
    bench.init("air")
    bench.edit_record(lambda record: record.update(branch="work/1", worktree="air-1"))
    bench.git("push", "-q", "origin", "draft:work/1", ":draft")

    said_of_base(bench, "draft")

    assert "not pushed to origin" in bench.told("warning")

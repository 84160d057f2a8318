"""A pointer to a commit that no one else can fetch is told at the gate, and does not land."""

import pytest

from porch.errors import Refused
from porch.repo.submodules import absolute_url
from porch.views.salvage import list_saves
from tests.support.bench import FIX

COMMIT_IN_LIB = "(cd lib; echo 2 > lib.txt; git commit -qam two)"
NEW_REPOSITORY = "git init -q inner; git -C inner commit -q --allow-empty -m one"


@pytest.fixture
def library(bench):
    # `git submodule` is a shell script, and needs more programs than the bench has.
    bench.env["PATH"] += ":/usr/bin:/bin"
    bench.git("config", "--global", "protocol.file.allow", "always")
    library = bench.top / "lib"
    bench.git("init", "-q", "-b", "main", library)
    bench.commit({"lib.txt": "1\n"}, root=library)
    bench.git("submodule", "-q", "add", "../lib", "lib")
    bench.git("config", "--file", ".gitmodules", "submodule.lib.ignore", "all")
    bench.commit()
    return library


def assert_not_merged(bench, why):
    before = bench.git("rev-parse", "main")
    with pytest.raises(Refused, match=why):
        bench.merge()
    assert bench.git("rev-parse", "main") == before


def test_a_commit_in_a_submodule_lands_only_once_it_is_pushed(bench, library):
    bench.script("implement", f"{FIX}; {COMMIT_IN_LIB}")
    bench.reach("pr", "air")
    inside = bench.worktree() / "lib"
    commit = bench.git("rev-parse", "HEAD", cwd=inside)

    warning = f"the submodule lib points to commit {commit[:10]}, which is not pushed"
    assert warning in bench.warnings()
    assert warning in bench.pull_request().body
    assert f"+Subproject commit {commit}" in bench.show().diff
    bench.approve_gate()
    assert_not_merged(bench, "no one else could fetch it")

    # The remote has the object, but no ref that keeps it.
    bench.git("push", "-q", "origin", "HEAD:refs/heads/gone", cwd=inside)
    bench.git("branch", "-D", "gone", cwd=library)
    assert_not_merged(bench, "no one else could fetch it")

    library.rename(library.with_name("away"))
    assert_not_merged(bench, "lib cannot be fetched")
    library.with_name("away").rename(library)

    bench.git("merge", "-q", commit, cwd=library)
    bench.commit({"lib.txt": "3\n"}, root=library)
    bench.merge()
    assert bench.git("rev-parse", "main:lib") == commit


def test_edits_in_the_main_checkouts_submodule_are_told(bench, library):
    bench.script("implement", f'{FIX}; cd "$HOME/../repo"; echo 2 > lib/lib.txt; {NEW_REPOSITORY}')

    bench.reach("pr", "air")

    assert "no part of this work: inner/, lib/lib.txt" in bench.warnings()


def test_a_repository_that_is_added_with_no_url_does_not_land(bench):
    bench.script("implement", f"{FIX}; {NEW_REPOSITORY}; git add -A 2>/dev/null")
    bench.reach("pr", "air")

    assert "inner is added as a pointer" in bench.warnings()
    bench.approve_gate()
    assert_not_merged(bench, "does not say where to fetch it")


def test_a_submodule_whose_url_is_in_the_worktree_does_not_land(bench):
    listing = """printf '[submodule "i"]\\npath = inner\\nurl = %s/inner\\n' "$PWD" > .gitmodules"""
    bench.script("implement", f"{FIX}; {NEW_REPOSITORY}; {listing}; git add -A 2>/dev/null")
    bench.reach(None, "air")

    assert_not_merged(bench, "a folder that others do not have")


@pytest.mark.parametrize(
    ("url", "superproject", "absolute"),
    [
        ("../lib.git", "https://host/team/app.git", "https://host/team/lib.git"),
        ("../../other/lib", "git@host:team/app/", "git@host:other/lib"),
        ("./lib", "/srv/app", "/srv/app/lib"),
        ("https://elsewhere/lib", "/srv/app", "https://elsewhere/lib"),
    ],
)
def test_a_relative_url_is_resolved_as_git_does(url, superproject, absolute):
    assert absolute_url(url, superproject) == absolute


# git leaves a submodule's checkout where it is when a merge moves the pointer


def bump_in_the_base(bench, library):
    bench.commit({"lib.txt": "2\n"}, root=library)
    bench.git("pull", "-q", "origin", "main", cwd=bench.root / "lib")
    bench.git("update-index", "lib")
    bench.git("commit", "-qm", "Bump")
    return bench.git("rev-parse", "main", cwd=library)


@pytest.mark.parametrize("by_hand", ["status", "merge --no-edit main", "rebase main"])
def test_a_bump_in_the_base_is_tested_with_the_work_and_stays(bench, library, by_hand):
    bench.commit({"tests/test_lib.sh": 'cat lib/lib.txt > "$HOME/tested"\n'})
    bench.reach(None, "air")
    bumped = bump_in_the_base(bench, library)
    bench.git(*by_hand.split(), cwd=bench.worktree())

    bench.merge()

    assert bench.git("rev-parse", "main:lib") == bumped
    assert (bench.home / "tested").read_text() == "2\n"


def test_a_submodule_that_the_base_adds_is_there_for_the_tests(bench, library):
    bench.reach(None, "air")
    bench.git("submodule", "-q", "add", "../lib", "second")
    bench.commit({"tests/test_second.sh": "test -f second/lib.txt\n"})

    assert bench.merge().outcome == "merged"


def test_moving_a_submodule_back_is_an_edit(bench, library):
    first = bench.git("rev-parse", "main:lib")
    bench.script("implement", f"{FIX}; {COMMIT_IN_LIB}")
    bench.reach("dev-approval")
    bench.git("checkout", "-q", first, cwd=bench.worktree() / "lib")

    bench.run()

    assert bench.git("rev-parse", "builder/pir-1:lib") == first


def test_an_unpushed_commit_is_saved_before_a_submodule_follows_its_pointer(bench, library):
    bench.script("implement", f"{FIX}; {COMMIT_IN_LIB}")
    bench.reach("pr", "air")
    tree = bench.worktree()
    commit = bench.git("rev-parse", "HEAD", cwd=tree / "lib")
    bench.git("checkout", "main", "--", "lib", cwd=tree)
    bench.git("commit", "-qm", "Take the pointer back", cwd=tree)

    bench.check()

    assert bench.git("rev-parse", "HEAD", cwd=tree / "lib") != commit
    [kept] = bench.view(list_saves, "1")
    assert bench.git("rev-parse", "HEAD", cwd=kept.save.repository("lib")) == commit

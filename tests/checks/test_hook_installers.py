"""An installer that runs in a worktree leaves the user's own hooks as they were."""

import os

import pytest

from porch.errors import PorchError
from porch.repo import salvage
from porch.repo.git import Git
from tests.support.bench import FIX, until
from tests.support.hook_tools import run, shared_hooks, write_hook

HOOKS = '"$(git rev-parse --git-common-dir)/hooks"'
NAME_WORKTREE = f"""
mv {HOOKS}/pre-commit {HOOKS}/pre-commit.old
for name in pre-commit pre-push; do
  echo "sh $PWD/answer.sh" > {HOOKS}/$name; chmod +x {HOOKS}/$name
done
"""
# None of this names the worktree. `commit-msg` is a link to a script of the user's.
REWRITE = f"""
echo true > {HOOKS}/commit-msg; echo true > {HOOKS}/post-merge; rm -f {HOOKS}/post-commit
git config core.hooksPath .husky/_
"""


@pytest.fixture
def mine(bench):
    """The user's hooks, as `shared_hooks` gives them."""
    write_hook(bench, "check-message", ": mine", "scripts")
    bench.commit({"name-worktree.sh": NAME_WORKTREE, "rewrite.sh": REWRITE})
    write_hook(bench, "pre-commit", ": mine")
    write_hook(bench, "post-commit", ": mine")
    (bench.root / ".git/hooks/commit-msg").symlink_to("../../scripts/check-message")
    return shared_hooks(bench)


def set_up_with(bench, *commands):
    bench.configure({"worktree": {"postSpawn": list(commands)}})


def saved(bench, name):
    with bench.inside():
        saves = salvage.saves(Git(bench.root))
    return [(save.folder / "files" / name).read_text() for save in saves if name in save.copies]


def test_what_a_set_up_rewrites_is_saved_and_put_back_also_on_the_base(bench, mine):
    set_up_with(bench, "sh name-worktree.sh; sh rewrite.sh")

    bench.reach("pr", "bugfix")

    assert shared_hooks(bench) == mine
    assert bench.warnings() == ""
    own, *_, base = saved(bench, ".git/hooks/pre-commit")
    assert own == f"sh {bench.worktree()}/answer.sh\n"
    assert base != own
    assert ".husky/_" in saved(bench, ".git/config")[0]


def test_a_set_up_that_fails_leaves_the_users_own_hooks_folder(bench):
    hook = write_hook(bench, "pre-commit", ": mine", "../home/hooks")
    bench.git("config", "core.hooksPath", "~/hooks")
    set_up_with(bench, "echo true > ~/hooks/pre-commit; git config core.hooksPath other; false")

    with pytest.raises(PorchError, match="Setting up"):
        bench.start_project("air")

    assert bench.git("config", "core.hooksPath") == "~/hooks"
    assert ": mine" in hook.read_text()
    assert "Your own is put back" in bench.told("step")


def test_set_ups_that_overlap_do_not_take_each_others_hooks_for_the_users(bench, mine):
    wait = "touch ~/began-$PROJECT_ID; until [ -e ~/go-$PROJECT_ID ]; do sleep 0.05; done"
    set_up_with(bench, f"sh name-worktree.sh; sh rewrite.sh; {wait}")
    runs = {}
    for id in (1, 2):
        runs[id] = bench.spawn("run", id, "--protocol", "air", "--task", "Answer 42")
        until((bench.home / f"began-{id}").exists)

    for id in (1, 2):
        (bench.home / f"go-{id}").touch()
        assert runs[id].wait() == 0, runs[id].stdout.read()

    assert shared_hooks(bench) == mine
    assert bench.warnings("1") == bench.warnings("2") == ""


def kill_during_set_up(bench):
    hang = "[ -e ~/began ] || { touch ~/began; sleep 600; }"
    set_up_with(bench, f"sh name-worktree.sh; sh rewrite.sh; {hang}")
    child = bench.spawn("run", 1, "--protocol", "air", "--task", "Answer 42")
    until((bench.home / "began").exists)
    child.kill()
    child.wait()


def test_the_hooks_are_put_back_after_a_kill(bench, mine):
    kill_during_set_up(bench)

    bench.run(ends="waiting")

    assert shared_hooks(bench) == mine
    assert bench.warnings() == ""


def test_a_hook_that_the_user_writes_long_after_a_kill_stays(bench, mine):
    kill_during_set_up(bench)
    [marker] = (bench.root / ".git/porch/setting-up").iterdir()
    os.utime(marker, (0, 0))
    hook = write_hook(bench, "pre-commit", ": my new one")

    bench.run(ends="waiting")

    assert ": my new one" in hook.read_text()
    assert not hook.with_name("pre-push").exists()


def test_an_agents_install_is_undone_if_it_names_the_worktree(bench, mine):
    bench.script("implement", f"{FIX}; sh name-worktree.sh")

    bench.reach("pr", "air")

    assert shared_hooks(bench) == mine
    assert bench.warnings() == ""


def test_a_persons_install_in_the_worktree_is_undone_before_that_is_removed(bench, mine):
    bench.reach("pr", "air")
    write_hook(bench, "pre-commit", ": my new one")
    mine = shared_hooks(bench)
    bench.go_on(None)
    bench.check()
    bench.merge()
    run(bench, "sh", "name-worktree.sh", cwd=bench.worktree())

    bench.clean_up()

    assert shared_hooks(bench) == mine

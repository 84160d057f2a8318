"""Whatever is removed or overwritten is saved first, and the listed command brings it back."""

import os
import shutil
import subprocess
from datetime import timedelta

import pytest

from porch.errors import Refused
from porch.project.workspace import Workspace
from porch.repo import salvage, worktrees
from porch.repo.discard import Branch, Files, Reset, Restore, discard
from porch.repo.repository import Repository
from porch.views.salvage import list_saves
from tests.repo.conftest import Checkout

MINE = "an hour of my work\r\n"


@pytest.fixture
def work(checkout):
    checkout.commit({".gitignore": ".env\nout/\n", "a.txt": "a\n"})
    return checkout.add_worktree("work")


def remove(checkout, work, *also):
    return worktrees.remove_worktree(Repository(checkout.root), work.root, "1", *also)


def restore_all(checkout):
    """Run the commands of `porch salvage`, once git has dropped all that no ref keeps."""
    checkout.run("reflog", "expire", "--expire=now", "--all")
    checkout.run("gc", "-q", "--prune=now")
    for one in list_saves(Workspace(checkout.root), None):
        for part in one.parts:
            subprocess.run(part.command, shell=True, check=True, capture_output=True)


def restored_files(checkout):
    """The content of every file that the commands have put beside the repository."""
    files = checkout.root.parent.glob("repo-salvage-*/**/*")
    return [file.read_bytes() for file in files if file.is_file() and ".git" not in file.parts]


def on_branches(checkout):
    return checkout.run("log", "--branches", "-m", "--patch", "--format=%s")


def add_submodule(make_checkout, checkout):
    library = make_checkout("library")
    checkout.run("config", "--global", "protocol.file.allow", "always")
    checkout.run("submodule", "add", "-q", library.root, "lib")
    checkout.commit({})
    work = checkout.add_worktree("work")
    work.run("submodule", "update", "-q", "--init")
    return work, Checkout(work.root / "lib")


def test_a_worktree_with_only_what_tools_made_leaves_no_save(checkout, work):
    for path in ("node_modules/x/i.js", "pkg/__pycache__/m.pyc", "out/CACHEDIR.TAG", "out/big"):
        work.write(path, "made")
    work.commit({"b.txt": "on the branch"})
    (work.root / ".env").symlink_to(checkout.root / ".env")

    assert remove(checkout, work) is None

    assert not work.root.exists()
    assert checkout.run("worktree", "list").count("\n") == 0


@pytest.mark.parametrize(
    "path",
    ["a.txt", "new.txt", ".env", "out/notes.txt", "-x $(y)\n*'.txt", os.fsdecode(b"\xff.txt")],
)
def test_edited_untracked_and_ignored_files_come_back_byte_for_byte(checkout, work, path):
    checkout.run("config", "core.autocrlf", "input")
    work.write(path, MINE)

    remove(checkout, work)
    restore_all(checkout)

    assert not work.root.exists()
    assert MINE.encode() in restored_files(checkout)


def test_an_ignored_file_is_kept_out_of_gits_objects_and_from_other_users(checkout, work):
    work.write(".env", "KEY=secret")

    save = remove(checkout, work)

    assert ".env" not in checkout.run("ls-tree", "-r", "--name-only", save.ref).split()
    assert save.folder.stat().st_mode & 0o077 == 0


def test_an_edit_that_git_was_told_to_overlook_is_saved(checkout, work):
    work.run("update-index", "--skip-worktree", "a.txt")
    work.write("a.txt", MINE)

    assert remove(checkout, work).files == ["a.txt"]


def test_links_and_modes_are_saved_as_they_are(checkout, work):
    (work.root / "link").symlink_to("nowhere")
    work.write("run.sh", "true").chmod(0o755)

    listing = checkout.run("ls-tree", "--format=%(objectmode) %(path)", remove(checkout, work).ref)

    assert {"120000 link", "100755 run.sh"} <= set(listing.split("\n"))


def detach_and_commit(work):
    work.run("checkout", "-q", "--detach")
    work.commit({"b.txt": "mine"})


def leave_a_commit_behind(work):
    detach_and_commit(work)
    work.run("checkout", "-q", "work")


def amend(work):
    work.commit({"b.txt": "mine"})
    work.write("b.txt", "other")
    work.run("commit", "-qa", "--amend", "-m", "Amended")


def stage_and_edit_again(work):
    work.write("b.txt", "mine")
    work.run("add", "b.txt")
    work.write("b.txt", "other")


def stop_a_rebase_that_stashed(work):
    work.commit({"b.txt": "other"})
    work.write("a.txt", "mine")
    command = ["git", "rebase", "--autostash", "--exec", "false", "HEAD^"]
    assert subprocess.run(command, cwd=work.root, capture_output=True).returncode == 1


def keep_in_a_ref_of_the_worktree(work):
    work.run("config", "core.logAllRefUpdates", "false")
    (work.git.directory / "logs/HEAD").unlink()
    detach_and_commit(work)
    work.run("update-ref", "refs/worktree/mine", "HEAD")
    work.run("checkout", "-q", "work")


@pytest.mark.parametrize(
    "habit",
    [
        detach_and_commit,
        leave_a_commit_behind,
        amend,
        stage_and_edit_again,
        stop_a_rebase_that_stashed,
        keep_in_a_ref_of_the_worktree,
    ],
)
def test_commits_that_only_the_worktree_keeps_come_back(checkout, work, habit):
    habit(work)

    remove(checkout, work)
    restore_all(checkout)

    assert "+mine" in on_branches(checkout)


def test_a_detached_commit_is_saved_in_each_of_gits_formats(any_checkout):
    work = any_checkout.add_worktree("work")
    leave_a_commit_behind(work)

    remove(any_checkout, work)
    restore_all(any_checkout)

    assert "+mine" in on_branches(any_checkout)


def test_a_squashed_branch_is_saved_although_the_remote_still_has_it(checkout, work):
    tip = work.commit({"b.txt": "mine"})
    checkout.add_remote()

    save = remove(checkout, work, Branch("work", tip))

    assert save.commits == [tip]
    assert checkout.run("branch", "--list", "work") == ""


def test_a_merged_branch_leaves_no_save(checkout, work):
    tip = work.commit({"b.txt": "mine"})
    checkout.run("merge", "-q", "work")

    assert remove(checkout, work, Branch("work", tip)) is None


def test_a_worktree_that_was_deleted_by_hand_is_saved_before_it_is_made_again(checkout, work):
    detach_and_commit(work)
    shutil.rmtree(work.root)

    worktrees.add_worktree(Repository(checkout.root), work.root, "1", "work")
    restore_all(checkout)

    assert "+mine" in on_branches(checkout)


def test_a_repository_inside_comes_back_with_its_commits_and_files(checkout, work, make_checkout):
    nested = make_checkout("work/out")
    nested.commit({"b.txt": "committed"})
    nested.write("c.txt", MINE)

    remove(checkout, work)
    restore_all(checkout)

    assert {b"committed", MINE.encode()} <= set(restored_files(checkout))


@pytest.mark.parametrize("emptied", [False, True])
def test_a_commit_in_a_submodule_comes_back(checkout, make_checkout, emptied):
    work, library = add_submodule(make_checkout, checkout)
    library.commit({"b.txt": "committed"})
    work.commit({})
    if emptied:
        work.run("submodule", "deinit", "-f", "lib")

    remove(checkout, work)
    restore_all(checkout)

    assert b"committed" in restored_files(checkout)


def test_a_submodule_is_saved_only_for_its_edits_and_its_filters_do_not_run(
    checkout, make_checkout, tmp_path
):
    work, library = add_submodule(make_checkout, checkout)
    library.run("config", "filter.x.clean", f"touch {tmp_path}/ran")
    library.write(".gitattributes", "* filter=x")
    os.utime(library.root / "README.md", (0, 0))

    save = remove(checkout, work)

    assert (save.copies, save.repositories) == (["lib/.gitattributes"], [])
    assert not (tmp_path / "ran").exists()


def lock_it(checkout, work):
    checkout.run("worktree", "lock", work.root)
    return "is locked"


def put_a_worktree_inside(checkout, work):
    checkout.run("worktree", "add", "-q", "--detach", work.root / "out/other")
    return "a worktree that porch did not make"


def make_it_another_repository(checkout, work):
    (work.root / ".git").unlink()
    work.run("init", "-q")
    return "another repository"


def fill_it(checkout, work):
    with work.write("out/data", "").open("wb") as file:
        file.truncate(salvage.MAX_BYTES + 1)
    return "over the limit of 1 GiB, most of all out"


def use_a_name_that_git_refuses(checkout, work):
    work.write("git~1", "x")
    return "does not accept the name"


def leave_no_room_for_copies(checkout, work):
    checkout.write(".git/porch-salvage", "")
    work.write(".env", "x")
    return "cannot be saved"


@pytest.mark.parametrize(
    "obstacle",
    [
        lock_it,
        put_a_worktree_inside,
        make_it_another_repository,
        fill_it,
        use_a_name_that_git_refuses,
        leave_no_room_for_copies,
    ],
)
def test_what_cannot_be_saved_or_is_not_ours_is_refused(checkout, work, obstacle):
    mine = work.write("mine.txt", MINE)
    words = obstacle(checkout, work)

    with pytest.raises(Refused, match=words):
        remove(checkout, work, Branch("work", checkout.run("rev-parse", "work")))

    assert mine.exists()
    assert checkout.run("branch", "--list", "work")


def test_saves_of_one_file_never_overwrite_each_other_or_a_newer_file(checkout):
    for text in ("first", "second"):
        checkout.write("b.txt", text)
        discard(checkout.git, "1", "undone", Files({"b.txt": None}))

    first, _ = list_saves(Workspace(checkout.root), "01")
    subprocess.run(first.parts[0].command, shell=True, check=True)
    _, second = list_saves(Workspace(checkout.root), "1")
    subprocess.run(second.parts[0].command, shell=True, check=True, capture_output=True)

    assert (checkout.root / "b.txt").read_text() == "first"
    assert b"second" in restored_files(checkout)
    assert list_saves(Workspace(checkout.root), "2") == []


def test_files_go_back_to_a_tree_whatever_has_taken_their_place(checkout):
    before = checkout.commit({"a": "a", "folder/b": "b", "c": "c"})
    (checkout.root / "a").unlink()
    checkout.write("a/inside", "mine")
    shutil.rmtree(checkout.root / "folder")
    checkout.write("folder", "mine too")
    (checkout.root / "c").unlink()
    paths = ["a", "a/inside", "c", "folder", "folder/b"]

    save = discard(checkout.git, "1", "undone", Restore(paths, before))

    assert checkout.run("status", "--porcelain") == ""
    assert save.files == ["a/inside", "folder"]


def test_a_reset_saves_the_commits_and_edits_that_it_undoes(checkout, work):
    tip = work.commit({"b.txt": "mine"})
    work.write("a.txt", MINE)

    save = discard(work.git, "1", "undone", Reset("work", "main", files_too=True))

    assert (save.commits, save.files) == ([tip], ["a.txt"])
    assert work.run("status", "--porcelain") == work.run("log", "main..work") == ""


def test_a_save_goes_once_it_has_expired_and_another_is_made(checkout):
    old = salvage.keep_copies(checkout.git, "1", "overwritten", {".env": b"old"})
    long_ago = old.made_at - timedelta(days=salvage.KEPT_DAYS + 1)
    lately = old.made_at - timedelta(days=salvage.KEPT_DAYS - 1)
    for made_at in (long_ago, lately):
        aged = old._replace(name=f"{made_at:%Y%m%d-%H%M%S}-000000")
        checkout.run("update-ref", aged.ref, old.ref)
        shutil.copytree(old.folder, old.folder.with_name(aged.name))

    new = salvage.keep_copies(checkout.git, "1", "overwritten", {".env": b"new"})

    left = salvage.saves(checkout.git)
    assert sorted(save.made_at for save in left) == [lately, old.made_at, new.made_at]
    assert sorted(old.folder.parent.iterdir()) == sorted(save.folder for save in left)


def test_a_submodules_stash_and_detached_commits_come_back_as_branches(checkout, make_checkout):
    work, library = add_submodule(make_checkout, checkout)
    library.commit({"fix.txt": "committed\n"})
    work.run("submodule", "update", "-q")
    (library.root / "idea.txt").write_text("stashed\n")
    library.run("add", "idea.txt")
    library.run("stash")

    remove(checkout, work)
    restore_all(checkout)

    [clone] = checkout.root.parent.glob("repo-salvage-*-repository-1")
    assert {"+committed", "+stashed"} <= set(on_branches(Checkout(clone)).splitlines())


@pytest.mark.parametrize("folder", ["test/fixtures", "lib"])
def test_packages_that_someone_wrote_are_no_cache(checkout, work, folder):
    work.write(f"{folder}/node_modules/left-pad/index.js", MINE)
    work.write("packages/app/package.json", "{}")
    work.write("packages/app/node_modules/left-pad/index.js", "installed")

    save = remove(checkout, work)

    assert save.copies == [f"{folder}/node_modules/left-pad/index.js"]

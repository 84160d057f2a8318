import subprocess
import sys

import pytest

from porch.errors import PorchError
from porch.repo import call_settings
from porch.repo.history import Commit, History


def test_commits_and_their_parents(any_checkout):
    checkout = any_checkout
    start = checkout.run("rev-parse", "HEAD")
    checkout.run("checkout", "-q", "-b", "side")
    side = checkout.commit({"side.txt": "side\n"}, "Add the café's side")
    checkout.run("checkout", "-q", "main")
    checkout.run("merge", "-q", "--no-ff", "-m", "Merge side", "side")
    merge = checkout.run("rev-parse", "HEAD")
    last = checkout.commit({"side.txt": "edited\n"}, "Edit")

    with History(checkout.root) as history:
        assert history.commits(f"{start}..main") == [
            Commit(side, checkout.run("rev-parse", "side^{tree}"), "Add the café's side"),
            Commit(last, checkout.run("rev-parse", "main^{tree}"), "Edit"),
        ]
        with_merges = history.commits(f"{start}..main", merges=True)
        assert [commit.id for commit in with_merges] == [side, merge, last]
        assert history.parents(merge) == [start, side]
        assert history.parents(start) == []
        assert history.first_parents("main", 10) == [last, merge, start]
        assert history.first_parents("main", 2) == [last, merge]
        assert history.touching("main", "side.txt") == [last, side]
        assert history.touching("main", "side.txt", first_parent=True) == [last, merge]
        assert history.touching("main", "side.txt", limit=1) == [last]
        assert history.touching("main", "*.txt") == []


def test_files_are_read_byte_for_byte(any_checkout):
    checkout = any_checkout
    files = {
        "a/empty": b"",
        "a/deep/two\nlines é": b"\xff\0\r\n\n",
        "b/same": b"text\n",
        "b/twin": b"text\n",
    }
    commit = checkout.commit({**files, "ab/other": b"other"})
    checkout.run("update-index", "--add", "--cacheinfo", f"160000,{commit},a/module")
    checkout.run("commit", "-q", "-m", "Add a submodule")

    with History(checkout.root) as history:
        assert history.read_folders("HEAD", "a", "b/", "absent") == files
        assert history.read_folders("HEAD", "absent") == {}
        assert history.read_folders("HEAD") == {}
        assert {path: history.read_file("HEAD", path) for path in files} == files
        assert history.read_file("HEAD", "absent") is None
        assert history.read_file("HEAD", "a") is None
        assert history.read_file("absent", "b/same") is None


def test_a_rename_changes_both_paths(any_checkout):
    any_checkout.run("mv", "README.md", "é.md")
    any_checkout.commit({"folder/new": "new\n"})

    with History(any_checkout.root) as history:
        changed = history.changed_paths("HEAD^", "HEAD^{tree}")

    assert changed == ["README.md", "folder/new", "é.md"]


def test_the_first_tree_that_had_a_text_is_found(any_checkout):
    checkout = any_checkout
    checkout.commit({"record": "nothing\n", "other": "sha256:ab\n"})
    first = checkout.commit({"record": "sha256:ab\n"})
    checkout.commit({"record": "sha256:ab\nsha256:ab\n"})

    with History(checkout.root) as history:
        found = history.first_tree_containing("HEAD", "record", "sha256:ab")
        assert found == checkout.run("rev-parse", f"{first}^{{tree}}")
        assert history.first_tree_containing("HEAD", "record", "sha256:cd") is None
        assert history.first_tree_containing("absent", "record", "sha256:ab") is None


def test_inherited_variables_do_not_aim_it_at_another_repository(make_checkout, monkeypatch):
    worktree = make_checkout("ours").add_worktree("work")
    commit = worktree.commit({"README.md": "work\n"})
    other = make_checkout("other").root
    monkeypatch.setenv("GIT_WORK_TREE", str(other))
    monkeypatch.setenv("GIT_DIR", f"{other}/.git")
    monkeypatch.setenv("GIT_COMMON_DIR", f"{other}/.git")
    monkeypatch.setenv("GIT_OBJECT_DIRECTORY", f"{other}/.git/objects")
    monkeypatch.setenv("GIT_INDEX_FILE", f"{other}/.git/index")

    with History(worktree.root) as history:
        assert history.first_parents("HEAD", 1) == [commit]
        assert history.read_file("HEAD", "README.md") == b"work\n"


def test_a_sandboxs_settings_apply(checkout):
    original = checkout.commit({}, "Original")
    checkout.run("replace", original, checkout.run("rev-parse", "HEAD^"))
    call_settings.forced_settings[checkout.root] = {"core.useReplaceRefs": "false"}

    with History(checkout.root) as history:
        assert history.commits("HEAD")[-1].subject == "Original"


def test_failures_are_porchs_own_errors(checkout, tmp_path):
    with History(checkout.root) as history:
        with pytest.raises(PorchError, match="git rev-list failed: bad revision 'absent'"):
            history.commits("absent")
        with pytest.raises(PorchError, match="git rev-list failed"):
            history.first_parents("--all", 1)
        with pytest.raises(PorchError, match="git ls-tree failed"):
            history.read_folders("absent", "folder")
    with pytest.raises(PorchError, match="does not exist"):
        History(tmp_path / "absent")


def test_importing_it_does_not_import_gitpython():
    script = "import sys, porch.repo.history; print('git' in sys.modules)"

    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "False\n"

"""Digests and diffs are the same whatever the user or the repository has set."""

import hashlib

import pytest

from porch.evidence import digests, patches
from porch.protocol.loader import Library
from porch.repo import remembered, snapshot
from porch.repo.repository import Repository
from porch.status.model import Gate, Status
from tests.repo.conftest import Checkout, any_checkout, checkout, make_checkout  # noqa: F401

GITMODULES = '[submodule "lib"]\npath = lib\nurl = ../lib\n'
BEFORE = "def first():\n\n    one\n\n    two\n\n    three\n"

SETTINGS = {
    "diff.suppressBlankEmpty": "true",
    "diff.noprefix": "true",
    "diff.mnemonicPrefix": "true",
    "diff.context": "9",
    "diff.interHunkContext": "9",
    "diff.algorithm": "patience",
    "diff.renameLimit": "1",
    "diff.orderFile": "no-such-file",
    "diff.ignoreSubmodules": "all",
    "diff.submodule": "log",
    "diff.external": "false",
    "diff.default.xfuncname": "^ +(o.*)",
    "diff.odd.binary": "true",
    "diff.odd.textconv": "rev",
    "submodule.lib.ignore": "all",
    "color.ui": "always",
    "core.abbrev": "20",
    "core.quotePath": "true",
    "core.bigFileThreshold": "1",
    "core.fileMode": "false",
    "status.showUntrackedFiles": "no",
}


def point_at(work, commit):
    (work.root / "lib").mkdir(exist_ok=True)
    work.run("update-index", "--add", "--cacheinfo", f"160000,{commit},lib")


@pytest.fixture
def work(checkout):  # noqa: F811
    """A worktree with an edit, a new file, a mode change and a submodule's move."""
    point_at(checkout, "1" * 40)
    checkout.commit({"a.txt": BEFORE, "run.sh": "true\n", ".gitmodules": GITMODULES})
    work = checkout.add_worktree("work")
    point_at(work, "2" * 40)
    work.commit({"a.txt": BEFORE.replace("two", "2")})
    work.write("é.txt", "new\n")
    (work.root / "run.sh").chmod(0o755)
    return work


def content_of(work, gates=None):
    remembered.outputs.clear()
    patches.remembered_digests.cache_clear()
    return digests.ContentDigests(
        Repository(work.root),
        work.git,
        Library(work.root).load("air"),
        Status(id="7", protocol="air", phase="pr", gates=gates or {}),
        "codev/projects/7-x",
        "main",
        "HEAD",
        lambda: snapshot.snapshot(work.git),
    )


def measure(work):
    content = content_of(work)
    return content.tree, content.change, content.files, content.diff(), content.diff("--stat=100")


@pytest.mark.parametrize("scope", ["--local", "--global"])
def test_settings_change_nothing(work, scope):
    usual = measure(work)

    for key, value in SETTINGS.items():
        work.run("config", scope, key, value)

    assert measure(work) == usual
    assert [file.path for file in usual[2]] == ["a.txt", "lib", "run.sh", "é.txt"]


@pytest.mark.parametrize("file", ["repo/.git/info/attributes", ".config/git/attributes"])
def test_attributes_outside_the_repository_hide_nothing(work, file):
    usual = measure(work)

    Checkout(work.root.parent).write(file, "* -diff\n")

    assert measure(work) == usual


def test_committed_attributes_and_submodule_settings_hide_nothing(checkout):  # noqa: F811
    point_at(checkout, "1" * 40)
    checkout.commit({".gitattributes": "* -diff\n", ".gitmodules": f"{GITMODULES}ignore = all\n"})
    work = checkout.add_worktree("work")
    work.write("a.txt", "hidden\n")
    before_the_move = content_of(work).change

    point_at(work, "2" * 40)

    content = content_of(work)
    assert content.change != before_the_move
    assert "+hidden" in content.diff()
    assert f"+Subproject commit {'2' * 40}" in content.diff()


def test_variables_change_nothing(work, monkeypatch):
    usual = measure(work)

    monkeypatch.setenv("GIT_DIFF_OPTS", "-u7")
    monkeypatch.setenv("GIT_EXTERNAL_DIFF", "false")
    monkeypatch.setenv("GIT_LITERAL_PATHSPECS", "1")
    monkeypatch.setenv("GIT_ICASE_PATHSPECS", "1")
    monkeypatch.setenv("GIT_CONFIG_PARAMETERS", "'diff.suppressBlankEmpty=true'")

    assert measure(work) == usual


def test_replaced_objects_and_grafts_change_nothing(work):
    usual = measure(work)

    work.run("replace", work.run("rev-parse", "main:a.txt"), work.run("rev-parse", "HEAD:a.txt"))
    graft = work.run("rev-parse", "HEAD", "main^").replace("\n", " ")
    (work.git.common_directory / "info/grafts").write_text(f"{graft}\n")

    assert measure(work) == usual


def test_an_edit_is_seen_where_git_is_told_not_to_look_at_files(work):
    work.run("config", "core.ignoreStat", "true")
    snapshot.stage(work.git)
    staged = content_of(work).tree

    work.write("é.txt", "edited\n")

    assert content_of(work).tree != staged


def test_modes_in_the_users_own_checkout_follow_their_setting(checkout):  # noqa: F811
    checkout.run("config", "core.fileMode", "false")
    (checkout.root / "README.md").chmod(0o755)

    assert content_of(checkout).files == []


def test_an_approval_stored_under_suppress_blank_empty_still_holds(checkout):  # noqa: F811
    checkout.commit({"a.txt": BEFORE})
    work = checkout.add_worktree("work")
    work.commit({"a.txt": BEFORE.replace("two", "2")})
    patch = b"diff --git a/a.txt b/a.txt\n--- a/a.txt\n+++ b/a.txt\n\n-    two\n+    2\n\n"
    stored = f"sha256:{hashlib.sha256(patch).hexdigest()}"
    gates = {"pr": Gate(status="approved", digest=stored)}

    assert content_of(work).change != stored
    assert content_of(work, gates).change == stored

    work.write("a.txt", BEFORE.replace("two", "3"))
    assert content_of(work, gates).change != stored


def test_every_format_of_repository_has_a_diff(any_checkout):  # noqa: F811
    work = any_checkout.add_worktree("work")
    work.write("a.txt", "new\n")

    assert "+new" in content_of(work).diff()


def test_a_partial_clone_fetches_what_a_diff_needs(checkout):  # noqa: F811
    checkout.run("checkout", "-q", "-b", "work")
    checkout.commit({"README.md": "edited\n"})
    checkout.run("config", "uploadpack.allowFilter", "true")
    clone = Checkout(checkout.root.with_name("clone"))
    checkout.run("clone", "-q", "--filter=blob:none", f"file://{checkout.root}", clone.root)

    assert "-repo\n+edited\n" in content_of(clone).diff()


@pytest.mark.parametrize("line_ends", [(b"\r\n", b"\n"), (b"\n", b"\r\n")])
def test_converted_line_ends_change_a_binary_file(checkout, line_ends):  # noqa: F811
    before, after = line_ends
    work = checkout.add_worktree("work")
    work.write("logo.png", b"PNG" + before + b"\0")
    work.write("notes.txt", b"text" + before)
    approved = content_of(work).change
    gates = {"pr": Gate(status="approved", digest=approved)}

    work.write("notes.txt", b"text" + after)
    assert content_of(work, gates).change == approved

    work.write("logo.png", b"PNG" + after + b"\0")
    assert content_of(work, gates).change != approved

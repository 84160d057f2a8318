"""The gate and the description show all that the pull request carries."""

import os

import pytest

from porch.project import unpushed
from porch.project.workspace import Workspace
from tests.support.bench import FIX, HANG, until

JUNK = (
    "mkdir -p node_modules/x src/__pycache__ .venv; "
    "touch node_modules/x/i.js src/__pycache__/m.pyc .venv/cfg old.pyc; git add -A"
)
TAKEN_OUT = ".venv, node_modules, old.pyc, src/__pycache__"


def files_on_branch(bench):
    return bench.git("ls-tree", "-r", "--name-only", "builder/air-1", "--", ".")


@pytest.mark.parametrize("then", ["true", "git commit -qm mine"])
def test_generated_files_that_the_builder_adds_are_taken_out(bench, then):
    bench.script("implement", f"{FIX}; {JUNK}; {then}")

    bench.reach("pr", "air")

    for name in TAKEN_OUT.split(", "):
        assert name not in files_on_branch(bench)
    warnings = bench.warnings()
    assert f"taken out: {TAKEN_OUT}" in warnings
    assert (f"the change no longer has: {TAKEN_OUT}" in warnings) == ("commit" in then)
    assert (bench.worktree() / "node_modules/x/i.js").exists()


def test_generated_files_are_taken_out_after_a_kill(bench):
    bench.script("implement", f'[ -e "$here/pid" ] || {{ {JUNK}; {HANG}; }}; {FIX}')
    run = bench.spawn("run", 1, "--protocol", "air", "--task", "Answer 42")
    until((bench.agent / "pid").exists)
    run.kill()
    run.wait()

    bench.run()

    assert "node_modules" not in files_on_branch(bench)


def test_generated_files_that_the_base_tracks_stay_and_are_shown(bench):
    bench.commit({"node_modules/kept/i.js": "1\n"})
    bench.script("implement", f"{FIX}; {JUNK}")

    bench.reach("pr", "air")

    assert "node_modules/x/i.js" in files_on_branch(bench)
    assert "node_modules/x/i.js" in bench.show().diff
    assert "generated files are part of the change: node_modules" in bench.warnings()
    assert "taken out: .venv, old.pyc, src/__pycache__" in bench.warnings()


def test_generated_files_that_a_person_adds_outlast_the_next_turn(bench):
    bench.reach("pr", "air")
    bench.reject("Again")
    bench.commit({"node_modules/i.js": "1\n"}, root=bench.worktree())

    bench.run()

    assert "node_modules/i.js" in files_on_branch(bench)


def test_modes_links_and_other_records_are_shown(bench):
    other = "codev/projects/9-old/task.md"
    bench.reach("pr", "air")
    worktree = bench.worktree()
    (worktree / "answer.sh").chmod(0o755)
    (worktree / "link").symlink_to("../../secret")
    (worktree / os.fsdecode(b"not-utf-8-\xff")).symlink_to("link")
    bench.commit({other: "Rewritten.\n", "token.txt": "secret\n"}, root=worktree)
    (worktree / "token.txt").unlink()
    bench.git("config", "diff.orderFile", "no-such-file")
    bench.git("config", "core.fileMode", "false")
    bench.run()

    description = bench.pull_request().body
    for warning in (
        "files are made executable: answer.sh",
        "symbolic links are added or changed: link",
        "commits hold files that the change no longer has: token.txt",
        f"the branch also changes the records of other projects: {other}",
    ):
        assert warning in bench.warnings()
        assert warning in description
    assert "+Rewritten." in bench.porch("show", 1).out


def test_a_planners_edit_is_shown_where_git_is_told_not_to_look_at_files(bench):
    bench.git("config", "core.ignoreStat", "true")
    bench.init("air")
    bench.commit({"new.txt": "committed\n"})

    bench.write("new.txt", "edited\n")

    assert "+edited" in bench.show().diff


def test_unpushed_commits_of_the_base_are_told_before_the_push_and_shown_at_the_gate(bench):
    bench.add_remote()
    bench.commit({"private.txt": "not for sharing\n"}, message="WIP")

    bench.run(protocol="air", task="Answer 42")

    said = [notice.text for notice in bench.notices]
    assert "main has 1 commit not pushed to origin" in said[0]
    assert sum("also publishes 1 commit of main" in text for text in said) == 1
    assert '"WIP" (files: private.txt)' in bench.warnings()
    assert "private.txt" in bench.pull_request().body
    assert "+not for sharing" in bench.porch("show", 1).out

    bench.git("push", "-q", "origin", "main")
    assert (bench.warnings(), bench.show().carried) == ("", [])


def test_a_base_that_was_never_pushed_is_measured_from_what_was(bench):
    bench.add_remote()
    bench.git("checkout", "-qb", "draft")
    bench.commit({"private.txt": "not for sharing\n"}, message="WIP")

    bench.run(protocol="air", task="Answer 42")

    assert "carries 1 commit of draft" in bench.warnings()
    [carried] = bench.show().carried
    assert "+not for sharing" in carried.diff


def test_on_a_hosted_forge_a_project_starts_from_the_remotes_base(bench, monkeypatch):
    bench.add_remote()
    bench.commit({"private.txt": "not for sharing\n"}, message="WIP")
    monkeypatch.setattr(Workspace, "has_hosted_forge", True)

    start = bench.view(unpushed.start_commit, "main")

    assert start == bench.git("rev-parse", "origin/main")
    assert "starts from origin/main, and leaves that out" in bench.told("warning")


@pytest.mark.parametrize("then", ["true", "git add -A; git commit -qm mine"])
@pytest.mark.parametrize("folder", ["tests/fixtures/node_modules", "lib/node_modules"])
def test_packages_that_the_builder_writes_are_part_of_the_change(bench, folder, then):
    bench.script("implement", f"{FIX}; mkdir -p {folder}/x; echo 1 > {folder}/x/i.js; {then}")

    bench.reach("pr", "air")

    assert f"{folder}/x/i.js" in files_on_branch(bench)


@pytest.mark.parametrize("then", ["true", "git add -A"])
@pytest.mark.parametrize("sign", ["web/package.json", "web/node_modules/.package-lock.json"])
def test_packages_installed_in_a_subfolder_are_not(bench, sign, then):
    install = f"mkdir -p web/node_modules/x; touch web/node_modules/x/i.js; echo {{}} > {sign}"
    bench.script("implement", f"{FIX}; {install}; {then}")

    bench.reach("pr", "air")

    assert "node_modules" not in files_on_branch(bench)


def test_what_checks_can_read_and_git_leaves_out_is_named(bench):
    bench.commit({".gitignore": "build/\n*.so\n.env\n__pycache__\n", "lib/a.py": ""})
    bench.write(".env", "KEY=1\n")
    bench.configure({"worktree": {"symlinks": [".env"]}})
    folders = "mkdir -p lib/build lib/__pycache__ tests/out"
    files = "touch lib/build/b.py lib/fast.so lib/__pycache__/a.pyc"
    bench.script("implement", f"{FIX}; {folders}; {files}")

    bench.reach("pr", "air")

    [warning] = [text for text in bench.show().warnings if "git leaves" in text]
    assert warning.endswith(": lib/build/, lib/fast.so, tests/out/")


def test_a_plain_change_leaves_nothing_out(bench):
    bench.reach("pr", "air")

    assert "git leaves" not in bench.warnings()

"""What changes outside the worktree during a turn is told at the gate, and porch's own is not."""

import pytest

from porch.repo import salvage
from porch.repo.git import Git
from tests.support.bench import APPROVE, FIX, HANG, until

MAIN = '"$HOME/../repo"'
WAIT = 'touch "$here/began"; until [ -e "$here/go" ]; do sleep 0.05; done'


def kill_during(bench, script):
    bench.script("implement", f'[ -e "$here/pid" ] || {{ {script}; {HANG}; }}; {FIX}')
    run = bench.spawn("run", 1, "--protocol", "air", "--task", "Answer 42")
    until((bench.agent / "pid").exists)
    run.kill()
    run.wait()


def link_env(bench):
    bench.commit({".gitignore": ".env\nsecrets/\n"})
    bench.configure({"worktree": {"symlinks": [".env", "secrets"]}})
    bench.write(".env", "KEY=hunter2\n")
    bench.write("secrets/key", "private\n")


def saved_copies(bench):
    with bench.inside():
        saves = salvage.saves(Git(bench.root))
    return {
        path: (save.folder / "files" / path).read_text() for save in saves for path in save.copies
    }


def test_edits_in_the_main_checkout_are_told_and_left(bench):
    bench.commit({".gitignore": "local.ini\n"})
    for name in ("draft.txt", "untouched.txt", "local.ini"):
        bench.write(name, "mine\n")
    edits = "echo x >> answer.sh; echo x > new.txt; rm run-tests.sh draft.txt; echo x > local.ini"
    bench.script("implement", f"{FIX}; cd {MAIN}; {edits}")

    bench.reach("pr", "air")

    assert bench.warnings().split("\n") == [
        "during the builder's turn, files in the main checkout changed, and are no part of this "
        "work: answer.sh, draft.txt, local.ini, new.txt, run-tests.sh"
    ]
    assert "files in the main checkout changed" in bench.pull_request().body
    assert (bench.root / "new.txt").exists()


def test_a_reviewer_that_discards_a_persons_edit_is_noticed(bench):
    bench.script("reviewer", f"git -C {MAIN} checkout -q .; {APPROVE}")
    bench.write("answer.sh", "echo mine\n")

    bench.reach("pr", "air")

    assert "during the reviewer's turn, files in the main checkout changed" in bench.warnings()


def test_commits_moved_refs_and_pushes_are_told(bench):
    bench.add_remote()
    bench.git("branch", "other")
    bench.git("branch", "doomed")
    bench.git("push", "-q", "origin", "doomed")
    bench.script(
        "implement",
        f"{FIX}; git branch -qf other HEAD; git branch -qD doomed; git tag v1 main; "
        f"git -C {MAIN} commit -q --allow-empty -m stray; git push -q origin HEAD main :doomed",
    )

    bench.reach("pr", "air")

    warnings = bench.warnings()
    assert "the main checkout's branch, main, moved" in warnings
    assert "doomed (deleted), other (moved), origin/doomed (deleted), tags/v1 (new)" in warnings
    assert "pushed to origin/builder/air-1, origin/main" in warnings


def test_settings_and_hooks_are_told_without_their_values(bench):
    bench.script(
        "implement",
        f"{FIX}; git config core.editor hunter2; "
        "git config --global url.https://hunter2@host/.insteadOf $HOME; "
        "git config extensions.worktreeConfig true; git config --worktree pull.rebase true; "
        f"cd {MAIN}; git checkout -qb elsewhere; cd .git; echo true > hooks/post-merge; "
        "echo hunter2 >> info/exclude; echo '* -diff' > info/attributes",
    )

    bench.reach("pr", "air")

    warnings = bench.warnings()
    assert "for the repository changed: core.editor, extensions.worktreeconfig" in warnings
    assert "global settings changed: url.*.insteadof" in warnings
    assert "for a worktree changed: pull.rebase" in warnings
    assert "git's hooks changed: post-merge" in warnings
    assert "git's own files changed: info/attributes, info/exclude" in warnings
    assert "the main checkout went from main to elsewhere" in warnings
    record = bench.record_path().read_text()
    assert "hunter2" not in record
    assert str(bench.top) not in record


def test_a_linked_file_that_an_agent_or_a_check_overwrites_is_saved(bench):
    link_env(bench)
    bench.checks(tests={"command": "rm -f secrets/key"})
    bench.script("implement", f"{FIX}; echo KEY= > .env")

    bench.reach("pr", "air")

    assert "turn, linked files of the main checkout changed: .env (`porch" in bench.warnings()
    assert "ran, linked files of the main checkout changed: secrets/key" in bench.warnings()
    assert saved_copies(bench) == {".env": "KEY=hunter2\n", "secrets/key": "private\n"}
    assert (bench.root / ".env").read_text() == "KEY=\n"
    assert "hunter2" not in bench.git("log", "--all", "-p")


@pytest.mark.parametrize("first", [[], ["check", 1]])
def test_a_kill_during_the_turn_hides_nothing(bench, first):
    link_env(bench)
    kill_during(bench, f"echo KEY= > .env; echo x > {MAIN}/new.txt; git config user.name Agent")

    if first:
        bench.porch(*first, status=None)
    bench.run()
    bench.approve_gate()

    for name in (".env", "new.txt", "user.name"):
        assert name in bench.warnings()
    assert saved_copies(bench) == {".env": "KEY=hunter2\n"}
    assert bench.record()["gates"]["pr"]["approved_by"].startswith("Tester ")


def test_what_porch_does_for_other_projects_meanwhile_is_not_told(bench):
    remote = bench.add_remote()
    bench.write("draft.txt", "mine\n")
    bench.script("implement", f'[ "$PORCH_PROJECT_ID" != 1 ] || {{ {WAIT}; }}; {FIX}')
    run = bench.spawn("run", 1, "--protocol", "air", "--task", "Answer 42")
    until((bench.agent / "began").exists)

    bench.git("tag", "-am", "First", "v1", "main", cwd=remote)
    bench.view(lambda workspace: workspace.repo.exclude("/new-link"))
    bench.reach(None, "air", id="2")
    bench.merge("2")
    bench.clean_up("2")
    bench.init("air", "3")
    (bench.agent / "go").touch()

    assert run.wait() == 0
    assert bench.git("tag") == "v1"
    assert bench.warnings() == ""

"""The base moves only from the commit that was tested with the work, and only when it is free."""

import json

import pytest

from porch.actions.merge import MAX_ROUNDS
from porch.config.layers import merge as merge_settings
from porch.errors import PorchError, Refused
from tests.support import points

CLASH = {"tests/test_new.sh": "test $(sh answer.sh) = 41\n"}
# While the tests run, this does once what `$HOME/meanwhile` says.
MEANWHILE = (
    'if test -f "$HOME/meanwhile"; then mv "$HOME/meanwhile" "$HOME/now"; sh "$HOME/now"; fi\n'
)


def during_the_tests(bench, script, root=None):
    """Move main, so that a merge must test again, and have a script run meanwhile."""
    bench.commit({"tests/test_meanwhile.sh": MEANWHILE}, root)
    (bench.home / "meanwhile").write_text(f"cd {root or bench.root}; {script}\n")


def answer_on(bench, ref="main"):
    return bench.git("show", f"{ref}:answer.sh").splitlines()[0]


def second_clone(bench):
    remote = bench.add_remote()
    bench.git("clone", "-q", remote, bench.top / "other")
    return bench.top / "other"


def test_work_that_fails_with_what_landed_during_its_tests_is_not_merged(bench):
    bench.prepare(points.approved)
    clash = "echo 'test $(sh answer.sh) = 41' > tests/test_new.sh; git add -A; git commit -qm New"
    during_the_tests(bench, clash)

    with pytest.raises(Refused, match="is not merged"):
        bench.merge()

    assert answer_on(bench) == "echo 41"


@pytest.mark.parametrize(("path", "runs"), [("new.txt", 2), ("codev/state/air-9_thread.md", 1)])
def test_the_tests_run_again_only_if_the_base_moved_in_its_code(bench, path, runs):
    bench.prepare(points.approved)
    during_the_tests(bench, f"mkdir -p codev/state; touch {path}; git add -A; git commit -qm New")
    before = bench.test_runs

    bench.merge()

    assert bench.test_runs - before == runs
    assert bench.git("diff", "main", "builder/air-1") == ""
    assert bench.git("log", "-1", "--format=%s", "main^") == "New"


def test_a_base_that_never_rests_ends_the_merge(bench, monkeypatch):
    assert MAX_ROUNDS > 2
    monkeypatch.setattr("porch.actions.merge.MAX_ROUNDS", 2)
    bench.prepare(points.approved)
    again = 'cp "$HOME/now" "$HOME/meanwhile"; echo x >> n; git add -A; git commit -qm New'
    during_the_tests(bench, again)

    with pytest.raises(Refused, match="main moved"):
        bench.merge()

    assert answer_on(bench) == "echo 41"
    assert bench.standing().reason == "not merged yet"


def test_a_base_that_is_reset_during_the_tests_does_not_get_its_commit_back(bench):
    bench.prepare(points.approved)
    during_the_tests(bench, "git reset -q --hard HEAD^")

    with pytest.raises(Refused, match="changed after pr was approved"):
        bench.merge()

    assert bench.git("log", "--format=%s", "main") == "Begin"


@pytest.mark.parametrize("clash", [False, True])
def test_a_feature_branch_in_ones_own_checkout_is_tested_with_a_base_that_moved(bench, clash):
    bench.checks(tests={"command": "sh run-tests.sh"})
    protocol = points.ONE_PHASE.replace("pr_exists: ", "tests: ")
    bench.commit({".codev/protocols/own/protocol.yaml": protocol})
    bench.git("checkout", "-qb", "work")
    bench.init("own")
    bench.commit({"answer.sh": "echo 42\n"})
    bench.done()
    bench.approve_gate()
    bench.git("checkout", "-q", "main")
    bench.commit(CLASH if clash else {"other.txt": "x\n"})
    bench.git("checkout", "-q", "work")

    bench.porch("merge", 1, status=int(clash))

    assert answer_on(bench) == ("echo 41" if clash else "echo 42")


def test_a_base_in_another_worktree_is_updated_there(bench):
    bench.prepare(points.approved)
    bench.git("checkout", "-qb", "elsewhere")
    bench.git("worktree", "add", "-q", bench.top / "linked", "main")

    bench.merge()

    assert (bench.top / "linked/answer.sh").read_text().startswith("echo 42")
    assert bench.git("status", "--porcelain", cwd=bench.top / "linked") == ""


@pytest.mark.parametrize(
    ("operation", "command"),
    [
        ("rebase", "rebase theirs"),
        ("rebase", "rebase --apply theirs"),
        ("merge", "merge theirs"),
        ("cherry-pick", "cherry-pick theirs"),
        ("revert", "revert --no-edit HEAD^"),
        ("am", "am ../patch"),
        ("bisect", "bisect start HEAD HEAD~3"),
    ],
)
def test_the_base_is_not_moved_under_an_operation_in_any_worktree(bench, operation, command):
    bench.prepare(points.approved)
    bench.git("checkout", "-qb", "theirs")
    bench.commit({"a.txt": "theirs\n"})
    (bench.top / "patch").write_text(bench.git("format-patch", "-1", "--stdout") + "\n")
    linked = bench.top / "linked"
    bench.git("worktree", "add", "-q", linked, "main")
    for text in "123":
        bench.commit({"a.txt": text}, linked)
    bench.git(*command.split(), cwd=linked, check=False)
    before = bench.git("for-each-ref")

    with pytest.raises(Refused, match=f"`git {operation}`.*linked"):
        bench.merge()

    assert bench.git("for-each-ref") == before


def test_a_rebase_that_begins_during_the_tests_holds_the_merge_back(bench):
    bench.prepare(points.approved)
    during_the_tests(bench, "git rebase -q --exec false HEAD^; true")

    with pytest.raises(Refused, match="`git rebase`"):
        bench.merge()
    bench.git("rebase", "--abort")

    assert bench.merge().outcome == "merged"


def test_a_rebase_of_another_branch_counts_only_if_it_would_move_the_base(bench):
    bench.prepare(points.approved)
    bench.commit({"one.txt": "x\n"})
    bench.git("checkout", "-qb", "side")
    bench.commit({"two.txt": "x\n"})
    bench.git("rebase", "--update-refs", "--exec", "false", "HEAD~2", check=False)
    with pytest.raises(Refused, match="`git rebase`"):
        bench.merge()
    bench.git("rebase", "--abort")
    bench.git("rebase", "--exec", "false", "HEAD~2", check=False)

    assert bench.merge().outcome == "merged"


@pytest.mark.parametrize(
    "decision", [("rollback", 1, "implement"), ("cleanup", 1, "--abandon")], ids=lambda d: d[0]
)
def test_what_a_second_clone_took_back_is_not_merged(bench, decision):
    bench.prepare(points.approved)
    bench.porch(*decision, cwd=second_clone(bench))

    with pytest.raises(Refused, match="cannot be merged"):
        bench.merge()

    assert answer_on(bench) == "echo 41"


def test_a_rejection_in_a_second_clone_beats_an_approval_that_is_not_pushed(bench):
    bench.prepare(points.at_the_gate)
    bench.porch("reject", 1, "-m", "No.", cwd=second_clone(bench))
    bench.approve_gate()
    edited = bench.write("notes.txt", "mine\n", bench.worktree())

    with pytest.raises(PorchError, match="origin/builder/air-1 has commits"):
        bench.merge()

    assert (answer_on(bench), edited.read_text()) == ("echo 41", "mine\n")


def test_work_that_a_second_clone_pushes_during_the_tests_stops_the_merge(bench):
    bench.prepare(points.approved)
    other = second_clone(bench)
    bench.git("checkout", "-q", "builder/air-1", cwd=other)
    more = "git pull -q; touch more; git add -A; git commit -qm More; git push -q"
    during_the_tests(bench, f"cd {other}; {more}")

    with pytest.raises(Refused, match="changed after pr was approved"):
        bench.merge()

    assert answer_on(bench) == "echo 41"


@pytest.mark.parametrize("clash", [False, True])
def test_the_work_is_tested_with_what_the_remotes_base_has(bench, clash):
    bench.prepare(points.approved)
    other = second_clone(bench)
    bench.commit(CLASH if clash else {"other.txt": "x\n"}, other)
    bench.git("push", "-q", cwd=other)

    bench.porch("merge", 1, status=int(clash))

    assert answer_on(bench) == ("echo 41" if clash else "echo 42")
    if not clash:
        assert bench.git("rev-parse", "main^") == bench.git("rev-parse", "origin/main")


def test_a_base_that_has_diverged_from_the_remotes_must_be_pulled_first(bench):
    bench.prepare(points.approved)
    other = second_clone(bench)
    bench.commit({"theirs.txt": "x\n"}, other)
    bench.git("push", "-q", cwd=other)
    bench.commit({"ours.txt": "x\n"})

    with pytest.raises(Refused, match="main and origin/main have diverged"):
        bench.merge()
    bench.git("pull", "-q", "--rebase", "origin", "main")

    assert bench.merge().outcome == "merged"


def test_a_local_merge_out_of_reach_of_the_remote_warns(bench):
    bench.prepare(points.approved)
    bench.add_remote().rename(bench.top / "gone")

    assert bench.merge().outcome == "merged"
    assert "Cannot see whether another clone" in bench.told("warning")


def test_the_record_of_a_verification_leaves_what_the_base_has_gained(bench):
    bench.prepare(points.verified)
    bench.commit({"answer.sh": "echo later\n"})

    bench.merge()

    changed = bench.git("diff", "--name-only", "main^", "main").split()
    assert changed == ["codev/projects/1-answer-42/status.yaml"]


@pytest.mark.parametrize("has_edit", [False, True])
@pytest.mark.parametrize("leave", ["rebase --exec false HEAD~1", "switch -c mine"])
def test_a_worktree_that_a_person_has_taken_off_its_branch_is_left_alone(bench, leave, has_edit):
    bench.prepare(points.approved)
    bench.commit({"other.txt": "x\n"})
    tree = bench.worktree()
    bench.git(*leave.split(), cwd=tree, check=False)
    if has_edit:
        bench.write("mine.txt", "half done", tree)
    before = bench.git_state()

    with pytest.raises(Refused, match="is not on builder/air-1"):
        bench.merge()

    assert bench.git_state() == before


def with_a_failing_check(bench):
    """The settings, with one more check, which the work does not pass."""
    lint = {"phase": "implement", "command": "grep -q 41 answer.sh"}
    return json.dumps(merge_settings(bench.config, {"porch": {"checks": {"lint": lint}}}))


def test_checks_that_the_base_has_gained_elsewhere_are_not_passed_over(bench):
    bench.prepare(points.approved)
    other = second_clone(bench)
    bench.commit({".codev/config.json": with_a_failing_check(bench)}, root=other)
    bench.git("push", "-q", cwd=other)

    with pytest.raises(Refused, match=r"main has changed porch\.checks"):
        bench.merge()

    assert answer_on(bench) == "echo 41"
    bench.git("pull", "-q", "--ff-only", "origin", "main")
    with pytest.raises(Refused, match="is not merged"):
        bench.merge()


def test_checks_that_the_base_gains_during_the_tests_are_not_passed_over(bench):
    bench.prepare(points.approved)
    (bench.home / "settings").write_text(with_a_failing_check(bench))
    during_the_tests(bench, 'cp "$HOME/settings" .codev/config.json; git commit -qam Lint')

    with pytest.raises(Refused, match=r"porch\.checks changed during the merge"):
        bench.merge()

    assert answer_on(bench) == "echo 41"


def test_other_settings_that_the_base_has_gained_do_not_stop_a_merge(bench):
    bench.prepare(points.approved)
    other = second_clone(bench)
    settings = merge_settings(bench.config, {"worktree": {"symlinks": [".env"]}})
    bench.commit({".codev/config.json": json.dumps(settings)}, root=other)
    bench.git("push", "-q", cwd=other)

    bench.merge()

    assert answer_on(bench) == "echo 42"


def test_your_uncommitted_check_settings_do_not_stop_a_merge(bench):
    bench.prepare(points.approved)
    settings = merge_settings(bench.config, {"porch": {"checks": {"tests": {"command": "true"}}}})
    bench.write(".codev/config.json", json.dumps(settings))

    bench.merge()

    assert answer_on(bench) == "echo 42"

"""Several pull requests merged at once: on a real Gitea, and by a fake GitHub's merge queue."""

import sys
from functools import partial

from tests.train.projects import approve, audited, set_up, suite_runs, times_tested

UNATTENDED = """
import sys
from pathlib import Path
from porch.actions.caller import Caller
from porch.actions.train import land
from porch.project.workspace import Workspace
train = land(Caller("person", "script"), Workspace(Path.cwd()), sys.argv[1:], 0, skip_unready=True)
print([outcome.result for outcome in train.outcomes])
"""


def heads(site, *numbers):
    return [site.pull(number)["head"]["sha"] for number in numbers]


def tips(bench, *ids):
    return [bench.git("rev-parse", f"origin/builder/air-{id}") for id in ids]


def test_a_batch_waits_for_required_ci_and_is_merged_as_far_as_the_forge_allows(bench, gitea):
    def merge_all():
        return bench.porch("merge", "--all", "--timeout", 0, status=1).out

    set_up(bench, {"forge": {"mergeMethod": "squash"}})
    bench.use_forge(gitea)
    ids = ("one", "two", "draft", "last")
    approve(bench, *ids)
    gitea.protect(checks=["ci"])
    for tip in tips(bench, *ids):
        gitea.set_status(tip, "ci", "success")
    suite_runs(bench)

    # The note of the batch is a push, for which CI must report again.
    assert merge_all().count("  waiting\n") == 4
    assert suite_runs(bench) == 1
    recorded = tips(bench, *ids)
    gitea.set_status(recorded[0], "ci", "success")
    assert "one is not merged: its batch waits for the CI of project two" in merge_all()
    assert (tips(bench, *ids), suite_runs(bench)) == (recorded, 0)

    for tip in recorded[1:]:
        gitea.set_status(tip, "ci", "success")
    gitea.api("PATCH", "/pulls/3", {"title": "WIP: not yet"})
    output = merge_all()

    assert "2 of 4 landed." in output
    # The rest of the batch is tested again, and the one that was refused is tested alone.
    assert suite_runs(bench) == 2
    assert [member["id"] for member in bench.record("last")["batch"]["members"]] == ["last"]
    assert "batch" not in bench.record("draft")
    landed = bench.git("log", "-2", "--format=", "--name-only", "origin/main", "--", "*.txt")
    assert landed.split() == ["two.txt", "one.txt"]
    assert {path.name for path in bench.root.glob(".builders/*")} == {"air-draft", "air-last"}
    for id in ("one", "two"):
        report = audited(bench, id)
        [note] = report["notes"]
        assert "landed only in part: it was tested with draft, last" in note
        assert len(times_tested(report)) == 1


def test_a_batch_stays_whole_while_the_forge_is_slow_to_check_the_next(bench, github):
    def merge_and_check_the_others(merge, *arguments):
        github.computing = 6
        return merge(*arguments)

    set_up(bench)
    bench.use_forge(github)
    approve(bench, "one", "two")
    suite_runs(bench)
    github.merge = partial(merge_and_check_the_others, github.merge)
    hurried = f"import porch.forge.hosted as hosted; hosted.MERGE_WAITS = (0,)\n{UNATTENDED}"

    child = bench.spawn_program([sys.executable, "-c", hurried, "one", "two"])

    assert child.communicate()[0].strip() == "['landed', 'landed']"
    assert suite_runs(bench) == 1


def test_a_merge_queue_does_the_testing_and_what_it_drops_goes_to_its_builder(bench, github):
    def unattended():
        child = bench.spawn_program([sys.executable, "-c", UNATTENDED, "picky", "clash"])
        return child.communicate()[0].strip()

    set_up(bench)
    bench.use_forge(github)
    github.rules = [{"type": "merge_queue"}]
    approve(bench, "picky", "clash")
    approved = heads(github, 1, 2)
    suite_runs(bench)

    assert unattended() == "['waiting', 'waiting']"
    assert (github.queue, heads(github, 1, 2), suite_runs(bench)) == ([1, 2], approved, 0)

    with github.lock:
        github.merge(github.issues[1], "merge")
        github.queue.remove(2)
    assert unattended() == "['landed', 'sent back']"
    assert github.queue == []
    assert "the check tests" in bench.record("clash")["feedback"][0]["text"]
    assert [path.name for path in bench.root.glob(".builders/*")] == ["air-clash"]
    audited(bench, "picky")

"""`porch add`: the queue, and what holds a project in it."""

import pytest

from porch import process
from porch.project.backlog import cycle_from
from tests.support.bench import FIX


def add(bench, id, *more, status=0):
    return bench.porch(
        "add", id, "-p", "air", "--task", f"Answer 42, take {id}", *more, status=status
    )


def test_several_tasks_are_queued_once_with_no_worktree_and_no_agent(bench):
    bench.write("notes.txt", "Not committed.\n")
    tasks = ["Do what notes.txt says", "Mend answer.sh"]

    first = bench.porch("add", *tasks, "-p", "air", "--budget", 3, "--json").json()
    before = bench.git_state()
    again = bench.porch("add", *tasks)

    assert [(project["state"], project["worktree"]) for project in first] == [("queued", None)] * 2
    assert again.out.count("(already queued)") == 2
    assert bench.git_state() == before
    assert not (bench.root / ".builders").exists()
    assert not (bench.agent / "calls").exists()

    (bench.root / "notes.txt").unlink()
    id = first[0]["id"]
    bench.run(id)
    [copy] = bench.root.glob(f".git/porch/projects/{id}/task-files/copies/*/*")
    assert copy.read_text() == "Not committed.\n"
    assert str(copy) in bench.prompt("implement", id=id)
    assert bench.record(id)["budget_usd"] == 3


@pytest.mark.parametrize("has_worktree", [False, True])
def test_a_project_starts_only_from_a_base_that_has_what_it_waited_for(bench, has_worktree):
    bench.reach(None, "air")
    add(bench, 2, "--after", "#1")
    if has_worktree:
        bench.send("Mind the gap.", id="2")
    bench.script("implement", f"cp answer.sh $HOME/found; {FIX}; echo '# 2' >> answer.sh")

    refusals = [bench.porch(command, 2, status=1).text for command in ("run", "next", "done")]
    queued = bench.status("2")
    bench.merge()
    bench.clean_up()
    bench.run("2")

    assert all("Project 2 is queued behind 1." in refusal for refusal in refusals)
    assert (queued["state"], queued["reason"], queued["behind"]) == ("queued", "behind 1", ["1"])
    assert (bench.home / "found").read_text().startswith("echo 42")
    merges = bench.git("rev-list", "--merges", "main..builder/air-2").split()
    assert len(merges) == has_worktree
    bench.approve_gate(id="2")
    bench.merge("2")
    assert bench.clean_up("2").saves == []
    assert bench.audit("2").gaps == []


def test_what_is_refused_queues_nothing(bench):
    add(bench, 1)
    add(bench, 2, "--after", 1)
    add(bench, 3, "--after", 2)
    before = bench.git_state()

    for arguments, cause in [
        (["A new task", 1, "--after", 3], "a cycle: 1 after 3 after 2 after 1"),
        ([2, "--after", "02"], "a cycle: 2 after 2"),
        (["A new task", "--after", 9], "There is no project '9'"),
        (["Mend", "the", "answer"], "'Mend' is no issue or project"),
        (["A new task", 7], "no forge to read issue 7 from"),
        ([1, "--task", "Other words"], "exists, with another task"),
        ([1, "-p", "pir"], "follows air"),
        (["A new task", "--harness", "nobody"], "nobody"),
        (["A new task", "--base", "nowhere"], "nowhere"),
    ]:
        assert cause in bench.porch("add", *arguments, status=1).err

    bench.porch("add", status=2)
    assert "not for a builder" in bench.porch("add", 1, env={"PORCH_ROLE": "builder"}, status=1).err
    assert bench.git_state() == before


def test_a_project_behind_an_abandoned_one_says_so_and_can_be_let_go(bench):
    add(bench, 1)
    add(bench, 2)
    add(bench, 3, "--after", 1)
    bench.porch("add", 3, "--after", 2)
    bench.clean_up(abandon=True)

    [need] = bench.porch("report", "--json").json()["needs_you"]
    assert bench.status("3")["reason"] == "behind 1, which was abandoned"
    assert (need["id"], need["command"]) == ("3", "porch add 3 --no-after")

    bench.porch("add", 3, "--no-after", "--after", 2)
    assert bench.status("3")["reason"] == "behind 2"
    assert len(bench.git("rev-list", "main..builder/air-3").split()) == 1


def test_work_that_has_landed_in_another_branch_is_not_taken_to_be_there(bench):
    bench.reach(None, "air")
    bench.git("branch", "release")
    add(bench, 2, "--after", 1, "--base", "release")
    bench.merge()

    refusal = bench.porch("run", 2, status=1)

    assert "the release that it would start from lacks that work" in refusal.err
    assert bench.status("2")["state"] == "queued"


def test_a_long_queue_is_listed_with_no_git_call_for_each(bench, monkeypatch):
    add(bench, 1)
    bench.porch("add", *(f"Task number {number}" for number in range(24)), "--after", 1)
    calls = []
    run = process.run
    monkeypatch.setattr(
        process, "run", lambda *given, **more: calls.append(given[0][-3:]) or run(*given, **more)
    )

    listed = bench.porch("list")

    assert listed.out.count("queued") == 25
    assert len(calls) < 12, calls


def test_a_cycle_is_found_among_branches_and_is_not_one_that_only_lies_ahead():
    ahead = {"1": ["2", "3"], "2": ["4"], "3": ["04"], "4": ["5"], "5": ["4"]}

    assert cycle_from("1", ahead) is None
    assert cycle_from("4", ahead) == ["4", "5", "4"]

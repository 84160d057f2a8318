"""`porch amend` changes a project's task or its title."""

import os

import pytest

from porch.actions.amend import amend
from porch.actions.publish import publish
from porch.errors import PorchError, Refused
from porch.locks import locked
from tests.service.cluster import machine
from tests.service.test_leases import give, work
from tests.support import points
from tests.support.bench import FIX, HANG, TASK, alive, until

NEW = "Reply with the number\n\nCall it a reply."
WRITE_NEW_REVIEW = 'mkdir -p codev/reviews; printf "## Summary\\nIt replies.\\n" >> $PORCH_ARTIFACT'


class Killed(BaseException):
    pass


def description(bench):
    """The title and the body that the local forge holds."""
    [path] = bench.root.glob(".git/porch/pulls/*")
    return path.read_text()


def stored_task(bench):
    return bench.record_path().with_name("task.md").read_text()


def test_a_renamed_feature_is_reworked_asked_again_and_merged_under_its_new_name(bench):
    bench.reach(None, "air")
    assert "The answer is now 42" in description(bench)

    said = bench.porch("amend", 1, "--task", NEW).out

    assert "To go on: porch run 1" in said
    assert bench.where() == ("implement", "ready")
    assert bench.subjects()[-1] == "chore(porch): 1 task changed"
    assert description(bench).startswith("[AIR 1] Reply with the number\n")
    assert "The answer is now 42" not in description(bench)
    with pytest.raises(Refused, match="cannot be merged"):
        bench.merge()

    bench.script("pr", WRITE_NEW_REVIEW)
    bench.run()

    assert bench.pending() == [("1", "pr")]
    for who in ("implement", "pr", "reviewer"):
        assert NEW in bench.prompt(who, 2)
        assert TASK not in bench.prompt(who, 2)
    assert "It replies." in description(bench)
    assert "The answer is now 42" not in description(bench)
    bench.approve_gate()
    bench.merge()
    assert bench.git("log", "-1", "--format=%s").endswith("[AIR 1] Reply with the number")
    assert (bench.root / "codev/projects/1-answer-42/task.md").read_text() == f"{NEW}\n"
    assert bench.audit().gaps == []


def test_the_plan_is_rewritten_and_earlier_remarks_are_marked(bench):
    bench.reach("dev-approval")
    bench.reject("Use 42 twice.")

    bench.act(amend, "1", words=NEW, title="Replies")
    bench.run()

    assert bench.pending() == [("1", "plan-approval")]
    assert bench.record()["subject"] == "Replies"
    prompt = bench.prompt("plan", 2)
    assert "`codev/plans/1-answer-42.md` is about the earlier task" in prompt
    assert "At implement, about the earlier task: Use 42 twice." in prompt


def test_a_title_alone_keeps_the_approvals(bench):
    bench.reach(None, "air")

    bench.porch("amend", 1, "--title", "Reply\n`$(id)` \x1b[31m")
    bench.merge()

    assert bench.git("log", "-1", "--format=%s").endswith("[AIR 1] Reply `$(id)` [31m")
    assert bench.turns().count("implement") == 1
    assert bench.audit().gaps == []


def test_a_record_kept_aside_is_amended_under_the_teams_own_title(bench):
    conventions = {"title": "{{subject}} ({{id}})"}
    bench.configure({"porch": {"record": "aside", "conventions": conventions}})
    bench.start_project("air")

    bench.act(amend, "1", words=NEW)
    assert description(bench).lower().startswith("reply with the number (1)\n")
    bench.go_on(None)
    bench.merge()

    assert bench.git("show", "porch/records:codev/projects/1-answer-42/task.md") == NEW
    assert bench.audit().gaps == []


def test_a_title_that_missed_the_forge_gets_there_with_the_merge(bench):
    bench.reach(None, "air")
    [path] = bench.root.glob(".git/porch/pulls/*")
    before = path.read_text()
    bench.act(amend, "1", title="Reply")
    path.write_text(before)

    bench.merge()

    assert bench.git("log", "-1", "--format=%s").endswith("[AIR 1] Reply")


def test_a_title_is_refused_while_a_merge_has_the_project(bench):
    bench.reach(None, "air")

    lock = bench.root / ".git/porch/projects/1/run.lock"
    with locked(lock), pytest.raises(Refused, match="may be merging"):
        bench.act(amend, "1", title="Reply")


def test_the_same_task_changes_nothing_however_its_file_was_saved(bench):
    bench.start_project("air")
    bench.act(amend, "1", words=NEW)
    before = bench.git_state()
    file = bench.write("task.md", "\ufeff" + NEW.replace("\n", "\r\n") + "\r\n", bench.top)

    from_file = bench.porch("amend", 1, "--task-file", file)
    from_words = bench.porch("amend", 1, "--task", NEW.replace("\n", "\r\n"))

    assert "already" in from_file.out
    assert "already" in from_words.out
    assert bench.git_state() == before


def test_bad_input_changes_nothing(bench):
    bench.start_project("air")
    before = bench.git_state()
    cases = [
        ({}, "no issue to read again"),
        ({"words": " \n"}, "The task is empty"),
        ({"words": "x" * 300_000}, "over the limit"),
        ({"words": NEW, "title": " "}, "The title is empty"),
        ({"title": "x" * 101}, "over the limit"),
    ]

    for options, message in cases:
        with pytest.raises(PorchError, match=message):
            bench.act(amend, "1", **options)
    bench.porch("amend", 1, "--task", NEW, "--task-file", "answer.sh", status=2)

    assert "`porch amend 1`" in bench.porch("run", 1, "--task", NEW, status=1).err
    assert bench.git_state() == before


@pytest.mark.parametrize(
    "point",
    [
        points.abandoned,
        points.merged_by_hand_at_the_gate,
        points.cleaned_up,
        points.verifying,
        points.finished_in_place,
    ],
    ids=lambda point: point.__name__,
)
def test_a_project_that_is_over_is_refused(bench, point):
    bench.prepare(point)
    before = bench.git_state()

    for options in ({"words": NEW}, {"title": "Reply"}):
        with pytest.raises(Refused, match=r"is merged|was abandoned"):
            bench.act(amend, "1", **options)

    assert bench.git_state() == before


def test_a_run_that_waits_goes_on_with_the_new_task(bench):
    bench.start_project("air")
    child = bench.spawn("run", 1, "--wait")
    until(lambda: "Waiting at pr" in child.stdout.readline())

    bench.act(amend, "1", words=NEW)
    until(lambda: "Waiting at pr" in child.stdout.readline())

    assert NEW in bench.prompt("implement", 2)
    assert description(bench).startswith("[AIR 1] Reply with the number\n")


def test_a_turn_on_the_old_task_is_cut_short(bench):
    bench.script("implement", f'grep -q Reply "$calls/$who.$turn.prompt" || {{ {HANG}; }}; {FIX}')
    child = bench.spawn("run", 1, "-p", "air", "--task", TASK)
    until((bench.agent / "pid").exists)

    bench.act(amend, "1", words=NEW)

    assert child.wait() == 0
    assert not alive((bench.agent / "pid").read_text())
    assert bench.where() == ("pr", "waiting")
    assert bench.git("show", "builder/air-1:codev/projects/1-answer-42/task.md") == NEW
    assert "incident" not in bench.record_path().read_text()


def test_after_a_kill_at_any_write_the_task_and_its_approvals_agree(bench, monkeypatch):
    bench.start_project("air")
    real_replace = os.replace
    writes_left = 0

    def replace(source, target):
        nonlocal writes_left
        real_replace(source, target)
        writes_left -= 1
        if writes_left == 0:
            raise Killed

    monkeypatch.setattr(os, "replace", replace)
    for number in range(1, 100):
        writes_left = number
        words = f"Task {number}."
        try:
            bench.act(amend, "1", words=words)
            break
        except Killed:
            told = bench.next()["tasks"][:1] if number % 2 else []
            assert all(
                (words in str(task)) == (bench.record()["subject"] == words) for task in told
            )
            bench.act(amend, "1", words=words)
        assert stored_task(bench) == f"{words}\n"
        assert bench.git("status", "--porcelain", cwd=bench.worktree()) == ""

    changes = [entry["text"] for entry in bench.record()["log"] if entry["event"] == "task-changed"]
    assert changes == [f"Task {count}." for count in range(1, number + 1)]
    assert number > 5


def test_a_planner_is_told_and_its_pull_request_is_retitled(bench):
    bench.git("checkout", "-qb", "mine")
    bench.init("air")
    bench.commit({"answer.sh": "echo 42\n"})
    bench.done()
    bench.act(publish, "1")
    bench.write("notes.txt", "Not porch's.")

    bench.act(amend, "1", words=NEW)

    assert bench.next()["phase"] == "implement"
    assert NEW in bench.next()["tasks"][0]["description"]
    assert description(bench).startswith("[AIR 1] Reply with the number\n")
    assert bench.git("status", "--porcelain") == "?? notes.txt"


def test_a_worker_in_another_clone_hears_the_new_task(bench):
    bench.add_remote()
    give(bench)
    worker = machine(bench, "one")
    work(worker)
    bench.write("shot.png", b"\x89PNG")

    bench.act(amend, "1", words=f"{NEW} ![](shot.png)")
    assert "Workers in other clones do not get shot.png" in bench.told("warning")
    work(worker)

    assert NEW in bench.prompt("implement", 2)
    assert "shot.png -> it is not committed" in bench.prompt("implement", 2)
    assert description(worker).startswith("[AIR 1] Reply with the number\n")


def test_an_issue_is_read_again_and_stays_a_strangers_text(bench, github):
    bench.use_forge(github)
    github.create_issue("Answer 42", "It says 41.")
    bench.porch("run", 1, "-p", "air")
    secret = bench.write("secret.txt", "hunter2", bench.top)
    shot = "https://github.example/user-attachments/assets/1f"
    github.issues[1].update(title="Reply 42", body=f"![]({shot}) and [this]({secret})")

    said = bench.porch("amend", 1).text
    prompt = bench.next()["tasks"][0]["description"]

    assert f"The agents do not get {shot}" in said
    assert "an issue cannot ask for a file" in said
    assert list(bench.root.glob(".git/porch/**/secret.txt")) == []
    assert "quoted from the forge" in prompt
    assert f"{shot} -> porch fetches no address" in prompt
    assert github.pull(2)["title"] == "[AIR #1] Reply 42"

    bench.porch("amend", 1, "--task", NEW)

    assert "quoted from the forge" not in bench.next()["tasks"][0]["description"]
    assert "Closes #1" in github.pull(2)["body"]

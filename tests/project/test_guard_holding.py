"""Who keeps the guard up, and who lowers it: commands that share it, runs, errors and kills.

A lock belongs to an open file, so two blocks in this process share the guard as two commands do.
"""

import os
from contextlib import ExitStack
from unittest import mock

import pytest

from porch import process
from porch.engine import events
from porch.errors import Refused
from porch.locks import locked
from porch.project import guard, run_lock
from tests.project.guarded import OTHER, at_first_gate, forge_approval, is_forged
from tests.support.bench import PLAN, alive, append

STATUS = "codev/projects/1-answer-42/status.yaml"
NOTE = "codev/projects/1-answer-42/1-plan-iter1-rebuttals.md"
UNDONE = f"an edit to {STATUS} was undone"


@pytest.fixture
def notices():
    return []


@pytest.fixture
def project(bench, saved, open_project, notices):
    saved.copy(at_first_gate, bench)
    return open_project(notices)


def raised(project):
    return guard.raised(project, project.state())


def is_up(project):
    return project.record.store.guard is not None


def noted(project):
    return [moment.text for moment in project.record.load().log if moment.event == "incident"]


def is_note_committed(bench):
    return UNDONE in bench.git("show", f"builder/pir-1:{STATUS}")


def raise_as_another_process(project, *, is_run):
    """Leave the guard as another porch does. Unless the test takes its locks, it was killed."""
    tree = project.state().content.snapshot
    run = os.getppid() if is_run else None
    project.record.store.raise_guard(
        tree, project.location.git.branch(), project.location.thread, run
    )


def when_it_waits(action):
    return mock.patch.object(process, "pause", lambda seconds: action())


# One command


def test_a_forgery_never_counts_and_is_undone_noted_and_committed(bench, project, notices):
    with raised(project):
        forge_approval(project)
        assert project.state().step == "gate"

    assert not is_forged(project)
    assert not is_up(project)
    assert noted(project) == [UNDONE]
    assert is_note_committed(bench)
    assert [(notice.tone, notice.text) for notice in notices] == [
        ("warning", f"An edit to {STATUS} was undone.")
    ]


def test_honest_code_leaves_no_trace_and_commits_nothing_of_a_persons(bench, project):
    bench.write(f"{project.location.directory}/task.md", "By hand\n", project.location.root)
    tip = bench.git("rev-parse", "builder/pir-1")
    state = project.state()

    with guard.raised(project, state) as guarded:
        assert (guarded.project, guarded.state) == (project, state)
        assert guard.is_in_use(project)

    assert not guard.is_in_use(project)
    assert not is_up(project)
    assert project.record.task() == "By hand\n"
    assert bench.git("rev-parse", "builder/pir-1") == tip


def test_a_forgery_is_undone_when_the_command_is_interrupted(project):
    def forge_and_be_interrupted():
        with raised(project):
            forge_approval(project)
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        forge_and_be_interrupted()

    assert not is_forged(project)
    assert not is_up(project)


def test_an_abandoned_projects_record_is_put_back_without_a_note(project, notices):
    project.record.store.save(project.record.load().model_copy(update={"abandoned": True}))

    with raised(project):
        forge_approval(project)

    assert not is_forged(project)
    assert noted(project) == []
    assert len(notices) == 1


def test_with_the_guard_down_a_persons_edit_is_not_undone(project):
    forge_approval(project)

    assert not guard.undo_tampering(project)
    guard.clear_up_after_kill(project)
    guard.wait_until_idle(project)
    guard.release(project)

    assert is_forged(project)
    assert not is_up(project)


@pytest.mark.parametrize("is_shared", [False, True])
@pytest.mark.parametrize("options", [{}, {"for_long": True}])
def test_a_note_is_undone_after_a_check_but_not_after_a_dev_server(
    bench, project, options, is_shared
):
    with ExitStack() as other:
        if is_shared:
            other.enter_context(guard.raised(project, project.state(), for_long=True))
        with guard.raised(project, project.state(), **options):
            note = bench.write(NOTE, "F1: fixed\n", project.location.root)
            guard.undo_tampering(project)
            guard.clear_up_after_kill(project)
            assert note.exists()

    assert note.exists() == bool(options)


# A checkout that leaves its branch under the guard of a person's command


def git(bench, project, command):
    return bench.git(*command.split(), cwd=project.location.root)


def test_nothing_runs_or_is_undone_until_the_guards_branch_is_back(bench, project):
    with raised(project):
        git(bench, project, "switch -c other")
    assert is_up(project)
    forge_approval(project)

    assert project.state().step == "gate"
    with pytest.raises(Refused):
        guard.hold_for_run(project, project.state())
    with pytest.raises(Refused):
        guard.undo_tampering(project)
    assert is_forged(project)

    git(bench, project, "switch builder/pir-1")
    guard.release(project)
    assert is_note_committed(bench)
    assert not is_up(project)


@pytest.mark.parametrize("away", ["switch --detach", "switch -c other"])
def test_a_guard_from_elsewhere_ends_with_its_command_on_the_projects_branch(bench, project, away):
    git(bench, project, away)

    with raised(project):
        git(bench, project, "switch builder/pir-1")
        guard.clear_up_after_kill(project)
        assert is_up(project)

    assert not is_up(project)


@pytest.mark.parametrize("switch", ["switch -c other", "switch -c other main"])
def test_the_guard_does_not_wait_for_a_branch_that_is_deleted(bench, project, switch):
    with raised(project):
        git(bench, project, switch)
        git(bench, project, "branch -D builder/pir-1")

    assert not is_up(project)


def test_renaming_the_branch_does_not_make_a_forgery_count(bench, project):
    with raised(project):
        git(bench, project, "branch -m other")
        forge_approval(project)

    assert project.state().step == "gate"


@pytest.fixture
def in_place(bench, open_project):
    """A project in the person's own checkout, whose plan waits."""
    bench.git("switch", "-qc", "work")
    bench.init("pir")
    bench.commit({"codev/plans/1-x.md": PLAN})
    bench.done()
    return open_project()


@pytest.mark.parametrize("then", ["status", "commit -qam Forged"])
def test_nor_does_it_in_a_persons_own_checkout(bench, in_place, then):
    with raised(in_place):
        bench.git("branch", "-m", "other")
        forge_approval(in_place)
        bench.git(*then.split())

    assert in_place.state().step == "gate"


def test_nor_does_switching_back_to_the_projects_branch(bench, project):
    git(bench, project, "switch --detach")
    with raised(project):
        git(bench, project, "switch builder/pir-1")
        forge_approval(project)

    assert project.state().step == "gate"


def test_a_branch_that_was_merged_and_deleted_meanwhile_ends_the_guard(bench, in_place):
    with raised(in_place):
        bench.git("switch", "main")
        bench.git("merge", "work")
        bench.git("branch", "-d", "work")
        append(bench.root / in_place.record.store.status_path, "# A note\n")
        bench.commit()

    assert not is_up(in_place)


def test_a_record_that_is_another_branchs_own_ends_a_guard_from_elsewhere(bench, project):
    git(bench, project, "switch --detach HEAD^")
    with raised(project):
        git(bench, project, "switch builder/pir-1")

    assert not is_up(project)


# Hooks


def run_hook(bench, project, script):
    """Have porch's git run a hook, and return the names of the marks in use meanwhile."""
    bench.write(".git/hooks/pre-push", f"#!/bin/sh\n{script}\n").chmod(0o755)
    with raised(project) as guarded, guarded.git_with_hooks() as git:
        git("push", str(bench.root), "HEAD:refs/heads/pushed")
        return [path.name for path in project.private.processes.iterdir()]


def test_a_hook_can_be_told_from_a_person(bench, project):
    (mark,) = run_hook(bench, project, 'env > "$HOME/env"')

    assert {"PORCH_ROLE=check", f"{mark}=1"} <= set((bench.home / "env").read_text().split())


def test_what_a_hook_leaves_running_does_not_outlive_the_guard(bench, project):
    run_hook(bench, project, 'sleep 60 >/dev/null 2>&1 & echo $! > "$HOME/pid"')

    assert not alive((bench.home / "pid").read_text())


# Two commands


def test_the_first_to_leave_undoes_its_forgery_and_the_last_lowers_the_guard(bench, project):
    with ExitStack() as second:
        with raised(project):
            second.enter_context(raised(project))
            forge_approval(project)
        assert is_note_committed(bench)
        assert is_up(project)

    assert not is_up(project)
    assert noted(project) == [UNDONE]


def test_a_run_can_come_and_go_while_a_command_keeps_the_guard_up(project):
    with raised(project):
        guard.hold_for_run(project, project.state())
        assert project.record.is_held_by_run

        guard.release(project)
        assert not project.record.is_held_by_run

        guard.clear_up_after_kill(project)
        assert is_up(project)

    assert not is_up(project)


def test_a_run_keeps_the_guard_between_its_steps_and_undoes_a_forgery_after_each(bench, project):
    guard.hold_for_run(project, project.state())

    with raised(project):
        forge_approval(project)

    assert not is_forged(project)
    assert not is_note_committed(bench)
    assert project.record.is_held_by_run
    assert not guard.undo_tampering(project)

    guard.release(project)
    assert not is_up(project)


def test_a_check_leaves_the_worktree_and_the_guard_to_a_living_run(project):
    with run_lock.exclusively(project):
        raise_as_another_process(project, is_run=True)
        forge_approval(project)

        guard.clear_up_after_kill(project)
        with raised(project):
            pass

        assert project.record.is_held_by_run
        assert is_forged(project)
        assert project.state().step == "gate"


@pytest.mark.parametrize("command", ["ends", "clears up"])
def test_a_run_that_begins_just_as_a_command_goes_to_lower_the_guard_keeps_it(project, command):
    def begin_run_first(path, *, shared, wait):
        if not shared:
            raise_as_another_process(project, is_run=True)
        return locked(path, shared=shared, wait=wait)

    raise_as_another_process(project, is_run=False)
    with mock.patch.object(guard, "locked", begin_run_first):
        if command == "ends":
            with raised(project):
                pass
        else:
            guard.clear_up_after_kill(project)

    assert project.record.is_held_by_run


# Kills


@pytest.mark.parametrize("is_run", [False, True])
def test_after_a_kill_the_next_command_ends_what_was_left_and_undoes_it(bench, project, is_run):
    raise_as_another_process(project, is_run=is_run)
    mark = "PORCH_TREE_" + os.urandom(8).hex()
    bench.write(mark, "", project.private.processes)
    orphan = bench.spawn_program(["sh", "-c", "echo; sleep 60"], env={mark: "1"})
    orphan.stdout.readline()
    forge_approval(project)
    note = bench.write(NOTE, "F1: fixed\n", project.location.root)

    guard.wait_until_idle(project)

    assert not alive(orphan.pid)
    assert not is_forged(project)
    assert not is_up(project)
    assert UNDONE in noted(project)
    # Since a person's command was killed, a planner may have written notes.
    assert note.exists() is not is_run


def test_a_killed_checks_guard_is_lowered_even_while_a_run_waits_at_the_gate(project):
    with run_lock.exclusively(project):
        raise_as_another_process(project, is_run=False)

        guard.clear_up_after_kill(project)

        assert not is_up(project)


# Waiting for a run


@pytest.mark.parametrize("is_approved", [False, True])
def test_a_run_that_has_reached_a_gate_is_waited_for(project, is_approved):
    if is_approved:
        forge_approval(project)
    with run_lock.exclusively(project):
        guard.hold_for_run(project, project.state())

        with when_it_waits(lambda: guard.release(project)):
            guard.wait_until_idle(project)

        assert not is_up(project)


def test_a_run_that_stays_at_a_gate_is_not_waited_for_without_end(project):
    with run_lock.exclusively(project), mock.patch.object(guard, "SETTLING_SECONDS", 0):
        guard.hold_for_run(project, project.state())

        with when_it_waits(lambda: pytest.fail("It waited.")), pytest.raises(Refused):
            guard.wait_until_idle(project)


def test_a_run_that_is_at_work_is_not_waited_for(project):
    project.record.apply(events.Rejected("plan-approval", "Tester", "No."))
    with run_lock.exclusively(project):
        guard.hold_for_run(project, project.state())

        with when_it_waits(lambda: pytest.fail("It waited.")), pytest.raises(Refused) as refused:
            guard.wait_until_idle(project)

    assert refused.value.message == "porch is working on project 1, and no gate is waiting."
    assert refused.value.hint == "Wait for it, or end it with `porch stop 1`."


# What the guard sees beyond the worktree's files


@pytest.mark.parametrize("for_long", [False, True])
def test_a_change_to_gits_settings_is_noted_except_beside_a_dev_server(bench, project, for_long):
    with guard.raised(project, project.state(), for_long=for_long):
        bench.git("config", "alias.st", "status")

    assert ["alias.st" in text for text in noted(project)] == [True] * (not for_long)


@pytest.mark.parametrize("turn_of", [None, "builder"])
def test_an_edit_to_the_main_checkout_is_noted_only_in_an_agents_turn(bench, project, turn_of):
    with guard.raised(project, project.state(), turn_of=turn_of):
        bench.write("stray.txt", "Not in the worktree\n")

    assert ["stray.txt" in text for text in noted(project)] == [True] * bool(turn_of)


def test_a_committed_forgery_is_noted_though_the_files_are_as_they_were(bench, project):
    root = project.location.root
    true_content = (root / OTHER).read_text()

    with raised(project):
        bench.commit({OTHER: "forged\n"}, root)
        bench.write(OTHER, true_content, root)
        # One that joins must not take that commit for the beginning.
        with raised(project):
            pass

    assert noted(project) == [f"an edit to {OTHER} was undone"]

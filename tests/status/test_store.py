"""A project's record files: the worktree's are the truth, or else, under the guard, the copies."""

import json
import os
import shutil
import subprocess
from unittest import mock

import pytest

from porch.errors import PorchError
from porch.files import MAX_BYTES, write_atomic
from porch.locks import is_held
from porch.repo import salvage
from porch.repo.git import Git
from porch.status.store import GuardNote, Store
from tests.support.tokens import Tokens

FOLDER = "codev/projects/1-x"
STATUS = f"{FOLDER}/status.yaml"
PIN = f"{FOLDER}/protocol.yaml"
TASK = f"{FOLDER}/task.md"
REVIEW = f"{FOLDER}/1-plan-iter1-codex.txt"
THREAD = "codev/state/pir-1_thread.md"
RECORD = b"id: '1'\nprotocol: pir\nphase: plan # by hand\n"


@pytest.fixture
def store(tmp_path):
    made = Store(tmp_path / "worktree", FOLDER, tmp_path / "private")
    subprocess.run(["git", "init", "-q", "--template=", made.root], check=True)
    put(made, STATUS, RECORD)
    put(made, TASK, b"The task")
    return made


@pytest.fixture
def guarded(store):
    """Under a run's guard, which covers the notes too."""
    store.raise_guard("tree", "work", THREAD, 7)
    return store


def put(store, path, data):
    """Write in the worktree, as a person or an agent does."""
    file = store.root / path
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(data)


def files_in(folder):
    files = [path for path in folder.rglob("*") if path.is_file() and ".git" not in path.parts]
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


def reports(store):
    return list(store.incidents().values())


def undone(*paths):
    return [f"an edit to {path} was undone" for path in paths]


def write_until_killed(store, path, data):
    """Write a record, and die just before the worktree gets it."""

    def write_or_die(file, content):
        if file == store.root / path:
            raise KeyboardInterrupt
        write_atomic(file, content)

    with (
        mock.patch("porch.status.store.write_atomic", write_or_die),
        pytest.raises(KeyboardInterrupt),
    ):
        store.write(path, data)


# With the guard down


def test_a_persons_edit_counts_and_stays_while_the_guard_is_down(store):
    store.write(TASK, b"By porch")
    put(store, TASK, b"By hand")
    put(store, REVIEW, b"By hand")
    put(store, f"{FOLDER}/notes.md", b"Not a record")

    store.restore(THREAD, notes_too=True)

    assert store.read(TASK) == b"By hand"
    assert store.files() == [REVIEW, STATUS, TASK]
    store.write(TASK, b"By porch")
    assert reports(store) == []


def test_a_persons_link_is_written_through_while_the_guard_is_down(store, tmp_path):
    (tmp_path / "state").mkdir()
    (store.root / "codev/state").symlink_to(tmp_path / "state")

    store.write(THREAD, b"A turn")

    assert files_in(tmp_path / "state") == {"pir-1_thread.md": b"A turn"}


def test_saving_keeps_a_persons_comments(store):
    store.save(store.load().model_copy(update={"turns": 3}))

    assert store.load().turns == 3
    assert b"# by hand" in store.read(STATUS)


def test_a_missing_record_is_named_with_the_way_to_get_it_back(store):
    (store.root / STATUS).unlink()

    with pytest.raises(PorchError) as raised:
        store.load()

    assert raised.value.message == f"{store.root / STATUS} is missing."
    assert raised.value.hint == "Restore it with git."


def test_porch_writes_no_record_that_it_would_refuse_to_read(store):
    store.write(TASK, b"x" * MAX_BYTES)

    with pytest.raises(PorchError) as raised:
        store.write(TASK, b"y" * (MAX_BYTES + 1))

    assert raised.value.message == f"{TASK} would grow past 2 MiB."
    assert raised.value.hint == "Use a shorter text."
    assert store.read(TASK) == b"x" * MAX_BYTES


def test_a_huge_record_is_read_only_far_enough_to_show_that_it_is_too_long(store):
    put(store, TASK, b"x" * 2 * MAX_BYTES)

    assert len(store.read(TASK)) == MAX_BYTES + 1


# Raising and lowering


def test_edits_do_not_count_while_the_guard_is_up(guarded):
    put(guarded, STATUS, RECORD.replace(b"plan", b"verified"))
    put(guarded, REVIEW, b"VERDICT: APPROVE")
    (guarded.root / TASK).unlink()

    assert guarded.load().phase == "plan"
    assert guarded.read(REVIEW) is None
    assert guarded.files() == [STATUS, TASK]


def test_a_second_command_does_not_take_the_first_ones_forgery_for_the_truth(guarded):
    put(guarded, TASK, b"Forged")

    guarded.raise_guard("later tree", "work", THREAD, None)

    assert guarded.read(TASK) == b"The task"
    assert guarded.guard == GuardNote(str(guarded.root), FOLDER, "tree", "work", 7)


def test_what_a_person_did_between_two_guards_is_the_truth_under_the_second(guarded):
    guarded.write(REVIEW, b"A review")
    guarded.lower_guard()
    put(guarded, TASK, b"By hand")
    put(guarded, THREAD, b"By hand")
    (guarded.root / REVIEW).unlink()

    guarded.raise_guard("tree", "work", THREAD, 8)
    guarded.restore(THREAD)

    assert files_in(guarded.root) == {STATUS: RECORD, TASK: b"By hand", THREAD: b"By hand"}
    assert reports(guarded) == []


def test_a_run_takes_over_a_guard_and_keeps_it_when_a_check_joins(guarded):
    guarded.raise_guard("tree", "work", THREAD, 77)
    guarded.raise_guard("tree", "work", THREAD, None)
    assert guarded.guard.run == 77

    guarded.end_run()
    assert guarded.guard == GuardNote(str(guarded.root), FOLDER, "tree", "work", None)


def test_a_guard_that_is_down_stays_down_when_it_is_let_go_again(store):
    store.lower_guard()
    store.end_run()

    assert store.guard is None


def test_what_an_earlier_release_left_when_it_was_killed_is_still_in_force(store):
    note = {"root": str(store.root), "directory": FOLDER, "tree": "tree"}
    write_atomic(store.private / "guard.json", json.dumps(note))
    write_atomic(store.private / "copy" / STATUS, RECORD)
    write_atomic(store.private / "copy" / TASK, "Half written")
    write_atomic(store.private / "writing", TASK)

    store.restore(THREAD)

    assert store.guard.run == 0
    assert files_in(store.root) == {STATUS: RECORD, TASK: b"Half written"}
    assert reports(store) == []


def test_other_processes_are_kept_out_during_a_change(store):
    with store.lock():
        assert is_held(store.private / "record.lock")


# Under the guard of a person's command


def test_only_the_record_and_the_pin_are_guarded_outside_a_run(store):
    store.raise_guard("tree", "work", THREAD, None)
    for path in (STATUS, PIN, REVIEW):
        put(store, path, b"Edited")

    assert [store.read(path) for path in (STATUS, PIN, REVIEW)] == [RECORD, None, b"Edited"]
    assert store.differs_from_copy(STATUS)

    store.restore(THREAD)
    assert reports(store) == undone(PIN, STATUS)
    assert not store.differs_from_copy(STATUS)

    store.restore(THREAD, notes_too=True)
    assert files_in(store.root) == {STATUS: RECORD, TASK: b"The task"}


def test_a_note_that_porch_rewrites_outside_a_run_is_no_incident(store):
    store.raise_guard("tree", "work", THREAD, None)
    put(store, REVIEW, b"By a planner")

    store.write(REVIEW, b"By porch")

    assert reports(store) == []


def test_a_run_that_joins_takes_the_notes_as_they_are_but_not_the_record(store):
    store.raise_guard("tree", "work", THREAD, None)
    put(store, STATUS, b"Forged")
    put(store, REVIEW, b"By a planner")

    store.raise_guard("tree", "work", THREAD, 7)
    store.restore(THREAD)

    assert files_in(store.root) == {STATUS: RECORD, TASK: b"The task", REVIEW: b"By a planner"}


# Undoing


def test_what_is_undone_is_kept_aside_since_it_may_be_a_persons(guarded):
    put(guarded, TASK, b"By hand")

    guarded.restore(THREAD)

    git = Git(guarded.root)
    [save] = salvage.saves(git, "private")
    assert git.blob(save.ref, TASK) == b"By hand"


def test_changed_added_and_deleted_records_are_put_back_and_reported(guarded):
    put(guarded, STATUS, b"Forged")
    put(guarded, REVIEW, b"Forged")
    put(guarded, THREAD, b"Forged")
    put(guarded, f"{FOLDER}/notes.md", b"Work")
    (guarded.root / TASK).unlink()

    guarded.restore(THREAD)

    assert files_in(guarded.root) == {
        STATUS: RECORD,
        TASK: b"The task",
        f"{FOLDER}/notes.md": b"Work",
    }
    assert reports(guarded) == undone(REVIEW, STATUS, TASK, THREAD)


def test_porchs_own_changes_under_the_guard_stay_and_are_no_incident(guarded):
    guarded.write(REVIEW, b"A review")
    guarded.remove([TASK, THREAD], "outdated")

    guarded.restore(THREAD)

    assert files_in(guarded.root) == {STATUS: RECORD, REVIEW: b"A review"}
    assert reports(guarded) == []


def test_an_edit_that_porch_overwrites_is_still_reported(guarded):
    guarded.write(TASK, b"First")
    put(guarded, TASK, b"Forged")

    guarded.write(TASK, b"Second")

    assert (guarded.root / TASK).read_bytes() == b"Second"
    assert reports(guarded) == undone(TASK)


def test_a_write_that_a_kill_cut_short_is_finished_and_excuses_no_later_edit(guarded):
    write_until_killed(guarded, TASK, b"New")

    guarded.raise_guard("tree", "work", THREAD, 8)
    guarded.restore(THREAD)
    assert (guarded.root / TASK).read_bytes() == b"New"
    assert reports(guarded) == []

    put(guarded, TASK, b"Forged")
    guarded.restore(THREAD)
    assert reports(guarded) == undone(TASK)


def test_a_write_that_was_cut_short_before_the_guard_went_up_excuses_no_edit(store):
    write_until_killed(store, TASK, b"New")
    store.raise_guard("tree", "work", THREAD, None)
    put(store, TASK, b"Forged")

    store.restore(THREAD)

    assert store.read(TASK) == b"The task"
    assert reports(store) == undone(TASK)


def test_a_folder_in_a_records_place_is_removed(guarded):
    (guarded.root / TASK).unlink()
    put(guarded, f"{TASK}/inside", b"x")

    guarded.restore(THREAD)

    assert files_in(guarded.root) == {STATUS: RECORD, TASK: b"The task"}


@pytest.mark.parametrize("is_guarded", [False, True])
def test_a_folder_that_is_in_the_way_of_a_write_is_saved_first(store, is_guarded):
    put(store, f"{REVIEW}/mine.txt", b"Mine")
    if is_guarded:
        store.raise_guard("tree", "work", THREAD, None)

    store.write(REVIEW, b"A review")

    assert (store.root / REVIEW).read_bytes() == b"A review"
    [save] = salvage.saves(Git(store.root), "private")
    assert "in the place of its record" in save.reason


def test_a_file_in_the_place_of_the_records_folder_is_removed(guarded):
    shutil.rmtree(guarded.root / "codev")
    put(guarded, "codev", b"x")

    guarded.restore(THREAD)

    assert files_in(guarded.root) == {STATUS: RECORD, TASK: b"The task"}


@pytest.mark.parametrize("target", ["outside/same", "outside", "nowhere"])
def test_a_link_in_a_records_place_is_replaced_and_its_target_left_alone(guarded, tmp_path, target):
    write_atomic(tmp_path / "outside/same", "The task")
    (guarded.root / TASK).unlink()
    (guarded.root / TASK).symlink_to(tmp_path / target)

    guarded.restore(THREAD)

    assert not (guarded.root / TASK).is_symlink()
    assert (guarded.root / TASK).read_bytes() == b"The task"
    assert files_in(tmp_path / "outside") == {"same": b"The task"}
    assert reports(guarded) == undone(TASK)


@pytest.mark.parametrize("edited", [{}, {TASK: b"Forged"}, {REVIEW: b"Forged"}])
def test_records_that_were_moved_behind_a_link_all_come_back(guarded, tmp_path, edited):
    (guarded.root / FOLDER).rename(tmp_path / "outside")
    (guarded.root / FOLDER).symlink_to(tmp_path / "outside")
    for path, data in edited.items():
        put(guarded, path, data)
    outside = files_in(tmp_path / "outside")

    guarded.restore(THREAD)

    assert not (guarded.root / FOLDER).is_symlink()
    assert files_in(guarded.root) == {STATUS: RECORD, TASK: b"The task"}
    assert files_in(tmp_path / "outside") == outside


def test_a_link_that_is_planted_where_a_record_will_be_is_removed(guarded, tmp_path):
    (guarded.root / REVIEW).symlink_to(tmp_path / "nothing-yet")

    guarded.restore(THREAD)

    assert not (guarded.root / REVIEW).is_symlink()


def test_a_link_that_leads_to_no_record_is_left_alone(guarded, tmp_path):
    (guarded.root / "codev/state").symlink_to(tmp_path)

    guarded.restore(THREAD)

    assert (guarded.root / "codev/state").is_symlink()
    assert reports(guarded) == []


# Reports


def test_a_report_that_is_made_twice_is_kept_once(store):
    store.report("the same")
    store.report("the same")

    assert reports(store) == ["the same"]


def test_long_reports_that_begin_alike_are_all_kept(store):
    both = undone(f"{FOLDER}/{'x' * 200}-iter1-a.txt", f"{FOLDER}/{'x' * 200}-iter1-b.txt")

    for incident in both:
        store.report(incident)

    assert sorted(reports(store)) == both


def test_a_file_name_that_is_not_utf_8_can_be_reported(store):
    store.report(os.fsdecode(b"an edit to \xff-iter1-a.txt was undone"))

    assert reports(store) == undone("?-iter1-a.txt")


def test_secrets_are_masked_in_notes_and_never_in_what_decides(store):
    text = f"# {Tokens(1).github()}\n".encode()
    store.write(REVIEW, text)
    store.write(PIN, text)
    put(store, THREAD, text)
    assert store.read(REVIEW) == b"# [secret]\n"

    store.mask_notes(THREAD)

    assert (store.read(THREAD), store.read(PIN)) == (b"# [secret]\n", text)

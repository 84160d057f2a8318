"""What the guard puts back in a worktree, and what it leaves as the agent's work."""

import os
import shutil
from pathlib import Path

import pytest

from porch.errors import PorchError
from porch.project import tampering
from porch.repo import salvage
from tests.project.guarded import OTHER, OTHER_RECORD, at_first_gate, forge_approval, is_forged
from tests.repo.lives import follow

OTHER_THREAD = "codev/state/air-7_thread.md"


@pytest.fixture
def project(bench, saved, open_project):
    saved.copy(at_first_gate, bench)
    return raise_guard(open_project())


@pytest.fixture
def root(project):
    return project.location.root


def raise_guard(project, *, for_run=True):
    git = project.location.git
    project.record.store.lower_guard()
    tree = project.state().content.snapshot
    run = os.getpid() if for_run else None
    head = git.commit_of("HEAD")
    project.record.store.raise_guard(tree, git.branch(), project.location.thread, run, head)
    return project


def undo(project):
    """Undo the tampering, and return the reports of it."""
    store = project.record.store
    tampering.undo(project, store.guard, notes_too=False)
    return list(store.incidents().values())


def test_work_and_porchs_own_writes_are_left_alone(bench, project, root):
    store = project.record.store
    store.write(project.location.thread, b"A turn")
    store.write(f"{project.location.directory}/task.md", b"Another task")
    bench.write("answer.sh", "echo 42\n", root)
    bench.write("codev/projects/7-other/notes.md", "Not a record\n", root)
    before = bench.git("status", "--porcelain", cwd=root)

    assert undo(project) == []
    assert bench.git("status", "--porcelain", cwd=root) == before


def test_edits_to_any_projects_record_are_undone_even_if_committed(bench, project, root):
    forge_approval(project)
    bench.commit({OTHER: "forged\n"}, root)
    bench.write(OTHER_THREAD, "forged\n", root)

    reports = undo(project)

    paths = [project.record.store.status_path, OTHER, OTHER_THREAD]
    assert reports == [f"an edit to {path} was undone" for path in paths]
    assert not is_forged(project)
    assert (root / OTHER).read_text() == OTHER_RECORD
    assert not (root / OTHER_THREAD).exists()


def test_a_deleted_record_comes_back_even_if_the_base_never_had_it(bench, project, root):
    bench.commit({OTHER_THREAD: "By hand\n"}, root)
    raise_guard(project)
    (root / OTHER_THREAD).unlink()

    assert undo(project) == [f"an edit to {OTHER_THREAD} was undone"]
    assert (root / OTHER_THREAD).read_text() == "By hand\n"


def test_a_record_that_a_person_added_before_is_no_incident(bench, project, root):
    bench.write(OTHER_THREAD, "By hand\n", root)
    raise_guard(project)

    assert undo(project) == []
    assert (root / OTHER_THREAD).read_text() == "By hand\n"


def test_records_that_come_with_a_merge_of_the_base_stay(bench, project, root):
    bench.commit({OTHER: f"{OTHER_RECORD}turns: 2\n"})
    bench.git("merge", "--no-edit", "main", cwd=root)

    assert undo(project) == []
    assert (root / OTHER).read_text() == f"{OTHER_RECORD}turns: 2\n"


def test_a_record_is_put_back_even_if_the_base_is_gone(bench, project, root):
    bench.git("branch", "-m", "main", "trunk")
    bench.write(OTHER, "forged\n", root)

    assert undo(project) == [f"an edit to {OTHER} was undone"]


def test_nothing_is_written_through_a_link_that_leaves_the_worktree(bench, project, root):
    outside = bench.write("outside/status.yaml", "Not porch's\n", bench.top)
    shutil.rmtree((root / OTHER).parent)
    (root / OTHER).parent.symlink_to(outside.parent)

    undo(project)

    assert outside.read_text() == "Not porch's\n"


def test_commits_on_another_branch_are_brought_back(bench, project, root):
    bench.git("checkout", "-qb", "mine", cwd=root)
    bench.commit({"answer.sh": "echo 42\n"}, root)

    reports = undo(project)

    assert reports == ["the agent left the branch; its work was brought back to builder/pir-1"]
    assert bench.git("branch", "--show-current", cwd=root) == "builder/pir-1"
    assert bench.git("show", "builder/pir-1:answer.sh") == "echo 42"


def test_outside_a_turn_a_stopped_rebase_is_left_for_a_person_to_end(bench, project, root):
    bench.git("stash", "-q", cwd=root)
    bench.git("rebase", "--exec", "false", "HEAD~1", cwd=root, check=False)

    with pytest.raises(PorchError, match="`git rebase` is under way") as raised:
        undo(project)

    assert bench.git("branch", "--show-current", cwd=root) == ""
    follow(bench, raised.value.hint)
    assert undo(project) == []


def test_outside_a_run_the_branch_is_a_persons_to_choose(bench, project, root):
    project.record.store.end_run()
    bench.git("checkout", "-qb", "mine", cwd=root)

    assert undo(project) == []
    assert bench.git("branch", "--show-current", cwd=root) == "mine"


def test_the_branch_is_never_moved_to_where_it_would_lose_commits(bench, project, root):
    tip = bench.git("rev-parse", "builder/pir-1")
    bench.git("checkout", "-q", "--detach", "main", cwd=root)

    with pytest.raises(PorchError) as raised:
        undo(project)

    assert raised.value.message == f"{root} is no longer on builder/pir-1."
    assert raised.value.hint == "Check it out there, then `porch run 1`."
    assert bench.git("rev-parse", "builder/pir-1") == tip


def test_edits_that_git_was_told_to_overlook_show_again(bench, project, root):
    hidden = ["answer.sh", "run-tests.sh", "tests/test_runs.sh"]
    bench.git("update-index", "--assume-unchanged", *hidden[:2], cwd=root)
    bench.git("update-index", "--skip-worktree", *hidden[1:], OTHER, cwd=root)
    bench.git("update-index", "--skip-worktree", ".codev/config.json", cwd=root)
    for path in hidden:
        bench.write(path, "true\n", root)
    # As in a sparse checkout, which must not come to look like a deletion.
    (root / ".codev/config.json").unlink()

    undo(project)

    assert bench.git("diff", "--name-only", cwd=root).split() == hidden


def test_in_a_persons_own_checkout_only_the_projects_record_is_put_back(bench, open_project):
    bench.git("checkout", "-qb", "work")
    bench.porch("init", "pir", 1, "answer")
    project = raise_guard(open_project())
    bench.git("checkout", "-qb", "other-work")
    bench.git("update-index", "--assume-unchanged", "answer.sh")
    bench.write(OTHER, OTHER_RECORD)
    forge_approval(project)

    assert undo(project) == [f"an edit to {project.record.store.status_path} was undone"]
    assert bench.git("branch", "--show-current") == "other-work"
    assert bench.git("ls-files", "-v", "answer.sh") == "h answer.sh"
    assert (bench.root / OTHER).exists()


# Forgeries that are only in git


def hide_in_git(bench, root, path, *, commit):
    """Stage or commit a forgery, and leave the file as it was."""
    true_content = (root / path).read_bytes()
    bench.write(path, "forged\n", root)
    bench.git("add", path, cwd=root)
    if commit:
        bench.git("commit", "-qm", "Forged", cwd=root)
    bench.write(path, true_content, root)


@pytest.mark.parametrize("commit", [False, True])
def test_another_record_is_put_right_in_the_index_and_the_branch(bench, project, root, commit):
    hide_in_git(bench, root, OTHER, commit=commit)

    reports = undo(project)

    assert reports == [f"an edit to {OTHER} was undone"] * commit
    for tree in ("", "HEAD"):
        assert bench.git("show", f"{tree}:{OTHER}", cwd=root) == OTHER_RECORD.strip()
    subject = bench.git("log", "-1", "--format=%s", cwd=root)
    assert (subject == "chore(porch): 1 edits to other records undone") == commit


@pytest.mark.parametrize("commit", [False, True])
@pytest.mark.parametrize("for_run", [False, True])
def test_outside_a_run_a_forgery_of_its_own_record_in_git_is_reported(
    bench, project, root, commit, for_run
):
    raise_guard(project, for_run=for_run)
    path = project.record.store.status_path
    hide_in_git(bench, root, path, commit=commit)
    bench.git("add", *[path] * commit, cwd=root)

    # A run's next commit has the true record anyway.
    assert undo(project) == [f"an edit to {path} was undone"] * (not for_run)


def test_porchs_own_change_is_no_forgery_whether_or_not_it_is_committed(bench, project, root):
    raise_guard(project, for_run=False)
    project.record.store.write(f"{project.location.directory}/task.md", b"Another task")
    assert undo(project) == []

    bench.commit(root=root)
    assert undo(project) == []


def test_a_record_that_git_ignores_or_has_in_conflict_is_found(bench, project, root):
    bench.write(".git/info/exclude", "codev/state\n")
    bench.write(OTHER_THREAD, "forged\n", root)
    blob = bench.git("rev-parse", f"HEAD:{OTHER}")
    stages = f"0 {'0' * 40}\t{OTHER}\n100644 {blob} 2\t{OTHER}\n100644 {blob} 3\t{OTHER}\n"
    project.location.git("update-index", "--index-info", stdin=stages.encode())
    bench.write(OTHER, "forged\n", root)

    assert undo(project) == [f"an edit to {path} was undone" for path in (OTHER, OTHER_THREAD)]
    assert bench.git("ls-files", "--unmerged", cwd=root) == ""


@pytest.mark.parametrize("state", ["untracked", "ignored", "staged"])
def test_a_record_with_spaces_in_its_path_is_found(bench, project, root, state):
    path = "codev/projects/8-two more words/status.yaml"
    bench.write(path, "forged\n", root)
    if state == "ignored":
        bench.write(".git/info/exclude", "status.yaml\n")
    if state == "staged":
        bench.git("add", path, cwd=root)

    assert undo(project) == [f"an edit to {path} was undone"]
    assert not (root / path).exists()


def test_a_forgery_that_git_was_told_to_overlook_is_found(bench, project, root):
    bench.git("update-index", "--assume-unchanged", OTHER, cwd=root)
    bench.write(OTHER, "forged\n", root)

    assert undo(project) == [f"an edit to {OTHER} was undone"]


def test_what_is_undone_of_another_record_is_saved(bench, project, root):
    bench.write(OTHER, "by hand\n", root)

    undo(project)

    [save] = salvage.saves(project.location.git, "1")
    assert save.reason == "an edit to another project's record was undone"
    assert bench.git("show", f"{save.ref}:{OTHER}") == "by hand"


# Other projects in a person's own checkout


def with_a_neighbour(bench):
    bench.commit({OTHER: OTHER_RECORD, OTHER_THREAD: "A turn\n"})
    bench.git("checkout", "-qb", "work")
    bench.init("pir")


@pytest.fixture
def in_place(bench, saved, open_project):
    saved.copy(with_a_neighbour, bench)
    return raise_guard(open_project(), for_run=False)


@pytest.mark.parametrize("forge", [lambda file: file.write_text("forged\n"), Path.unlink])
def test_a_neighbours_record_is_put_back(bench, in_place, forge):
    bench.write(f".git/porch/projects/7/copy/{OTHER}", OTHER_RECORD)
    forge(bench.root / OTHER)
    bench.write(OTHER_THREAD, "A planner's note\n")

    assert undo(in_place) == [f"an edit to {OTHER} was undone"]
    assert (bench.root / OTHER).read_text() == OTHER_RECORD
    assert (bench.root / OTHER_THREAD).read_text() == "A planner's note\n"


@pytest.mark.parametrize("by", ["porch", "git"])
def test_what_a_neighbours_own_command_or_the_persons_git_wrote_stays(bench, in_place, by):
    bench.write(OTHER, "moved on\n")
    if by == "porch":
        bench.write(f".git/porch/projects/7/copy/{OTHER}", "moved on\n")
    else:
        bench.commit()

    assert undo(in_place) == []
    assert (bench.root / OTHER).read_text() == "moved on\n"


def test_the_projects_own_record_is_not_taken_for_a_neighbours(bench, in_place):
    pin = f"{in_place.location.directory}/protocol.yaml"
    in_place.record.store.remove([pin], "outdated")

    assert undo(in_place) == []
    assert not (bench.root / pin).exists()

"""The user's `post-checkout` hook runs once in a new worktree."""

import pytest

from porch.errors import PorchError
from tests.support.hook_tools import write_hook, write_husky_layout

NOTE_CALL = 'echo "$PWD $* CI=$CI" >> "$HOME/calls"'


def calls(bench):
    """Those in the project's worktree. A scratch worktree has its own."""
    lines = (bench.home / "calls").read_text().splitlines()
    return [line for line in lines if line.startswith(f"{bench.worktree()} ")]


@pytest.mark.parametrize("by_husky", [False, True])
def test_it_runs_once_as_for_git_worktree_add_and_its_files_are_not_work(bench, by_husky):
    bench.configure({"worktree": {"postSpawn": ["test -e local.ini"]}})
    script = f'{NOTE_CALL}; git rev-parse HEAD >> "$HOME/heads"; echo made > local.ini'
    if by_husky:
        write_husky_layout(bench, {"post-checkout": script})
    else:
        write_hook(bench, "post-checkout", script)

    bench.reach("pr", "air")

    head = (bench.home / "heads").read_text().split()[0]
    assert calls(bench) == [f"{bench.worktree()} {'0' * 40} {head} 1 CI="]
    assert (bench.worktree() / "local.ini").exists()
    assert "local.ini" not in bench.git("ls-tree", "builder/air-1")


def test_a_failure_is_a_warning_and_an_edit_of_the_record_is_undone(bench):
    forge = "echo 'forged: true' >> codev/projects/*/status.yaml"
    write_hook(bench, "post-checkout", f'bash -c "{forge}"; echo no git-lfs here; exit 2')

    bench.start_project("air", ends="waiting")

    assert "no git-lfs here" in bench.told("output")
    assert "post-checkout hook failed" in bench.told("warning")
    assert "post-checkout hook failed in the new worktree, with exit status 2" in bench.warnings()
    assert "status.yaml" in bench.warnings()
    assert "forged" not in bench.record()


def test_it_does_not_run_again_after_a_failed_install_and_its_files_stay(bench):
    bench.configure({"worktree": {"postSpawn": ['test -e "$HOME/mended"']}})
    write_hook(bench, "post-checkout", f"{NOTE_CALL}; echo made > local.ini")
    with pytest.raises(PorchError, match="Setting up"):
        bench.start_project("air")
    (bench.home / "mended").touch()

    bench.run(ends="waiting")

    assert len(calls(bench)) == 1
    assert (bench.worktree() / "local.ini").exists()


def test_the_base_is_tested_with_what_the_hook_makes(bench):
    bench.commit({"tests/test_local.sh": "test -e local.ini\n"})
    write_husky_layout(bench, {"post-checkout": "echo made > local.ini"})

    bench.reach("pr", "bugfix")

    assert bench.record()["checks"]["fix"]["regression_test"]["outcome"] == "passed"

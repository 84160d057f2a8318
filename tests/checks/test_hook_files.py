"""A new worktree has the hooks that the user has, or the gate says that it has not."""

import json

import pytest

from porch.checks import hook_packages, hook_warnings
from porch.repo import salvage
from porch.repo.git import Git
from porch.repo.repository import Repository
from porch.toolchains.folder import Folder
from tests.support.bench import FIX
from tests.support.hook_tools import write_hook, write_husky_layout

NOTE_RUN = 'echo "$PWD" >> "$HOME/ran"'


def ran_in(bench):
    return set((bench.home / "ran").read_text().splitlines())


def changed_files(bench):
    names = bench.git("diff", "--name-only", "main...builder/air-1").splitlines()
    return [name for name in names if not name.startswith("codev/")]


def husky_9(bench):
    write_husky_layout(bench, {"pre-commit": NOTE_RUN}, "web/.husky")


def husky_8(bench):
    write_hook(bench, "pre-commit", '. "$(dirname "$0")/_/husky.sh"', ".husky")
    bench.commit()
    bench.write(".husky/_/.gitignore", "*")
    bench.write(".husky/_/husky.sh", NOTE_RUN)
    bench.git("config", "core.hooksPath", ".husky")


def untracked_folder(bench):
    write_hook(bench, "pre-commit", NOTE_RUN, "my [hooks]")
    bench.git("config", "core.hooksPath", "./my [hooks]/")


def untracked_settings(bench):
    write_hook(bench, "pre-commit", ". ./lefthook-local.yml && . ./.pre-commit-config.yaml")
    bench.write("lefthook-local.yml", "true")
    bench.write(".pre-commit-config.yaml", NOTE_RUN)


@pytest.mark.parametrize("install", [husky_9, husky_8, untracked_folder, untracked_settings])
def test_hook_files_of_the_main_checkout_work_in_the_worktree_and_come_back(bench, install):
    bench.configure({"worktree": {"postSpawn": ["true"]}})
    bench.env["CI"] = "true"
    install(bench)
    status = bench.git("status", "--porcelain")
    bench.script("implement", f"git clean -qfdx -e codev; {FIX}")

    bench.reach("pr", "air")

    assert ran_in(bench) == {str(bench.worktree())}
    assert bench.turns().count("implement") == 1
    assert changed_files(bench) == ["answer.sh", "tests/test_answer.sh"]
    assert bench.warnings() == ""
    assert bench.git("status", "--porcelain") == status


def test_copies_are_not_saved_with_the_worktree(bench):
    husky_9(bench)
    bench.reach(None, "air")
    bench.merge()

    assert bench.clean_up().saves == []


def test_a_copy_that_an_agent_edits_and_commits_is_saved_and_left_out(bench):
    untracked_folder(bench)
    hook = "my [hooks]/pre-commit"
    bench.script("implement", f"{FIX}; echo 'exit 0' > '{hook}'; git add -A; git commit -qm Mine")

    bench.reach("pr", "air")

    assert changed_files(bench) == ["answer.sh", "tests/test_answer.sh"]
    assert (bench.worktree() / hook).read_text() == (bench.root / hook).read_text()
    assert ran_in(bench) == {str(bench.worktree())}
    assert bench.git("show", f"builder/air-1^{{/Mine}}:{hook}") == "exit 0"


def test_nothing_is_written_through_a_link_that_an_agent_made(bench):
    husky_9(bench)
    (bench.home / "elsewhere").mkdir()
    bench.script("implement", f'{FIX}; rm -r web/.husky/_; ln -s "$HOME/elsewhere" web/.husky/_')

    bench.reach("pr", "air")

    assert list((bench.home / "elsewhere").iterdir()) == []
    assert ran_in(bench) == {str(bench.worktree())}
    with bench.inside():
        assert [save.files for save in salvage.saves(Git(bench.root))] == [["web/.husky/_"]]


def test_a_hooks_folder_that_the_user_links_stays_a_link(bench):
    bench.configure({"worktree": {"symlinks": ["web/.husky/_"]}})
    husky_9(bench)

    bench.reach("pr", "air")

    assert (bench.worktree() / "web/.husky/_").is_symlink()


@pytest.mark.parametrize("conflict", [{}, {"answer.sh": "echo 40\n"}])
def test_the_work_merges_after_the_user_has_committed_a_hook_file(bench, conflict):
    untracked_settings(bench)
    bench.script("pr", f"{FIX}; write review.md")
    bench.reach(None, "air")
    bench.commit(conflict)

    if conflict:
        bench.porch("merge", 1, status=1)
        bench.go_on(None)
    bench.merge()

    assert bench.git("show", "main:answer.sh") == "echo 42"
    assert bench.git("show", "main:.pre-commit-config.yaml") == NOTE_RUN


def in_git_directory(bench):
    write_hook(bench, "pre-commit", "true")
    bench.git("config", "core.hooksPath", ".git/hooks")


def deleted_by_agent(bench):
    husky_9(bench)
    bench.script("implement", f"{FIX}; rm web/.husky/pre-commit")


def settings_deleted_by_agent(bench):
    write_hook(bench, "pre-commit", "true")
    bench.commit({"lefthook.yml": ""})
    bench.script("implement", f"{FIX}; rm lefthook.yml")


@pytest.mark.parametrize(
    ("arrange", "warning"),
    [
        (in_git_directory, "do not run in the worktree: pre-commit"),
        (deleted_by_agent, "do not run in the worktree: pre-commit"),
        (settings_deleted_by_agent, "since the worktree lacks lefthook.yml"),
    ],
)
def test_a_hook_that_will_not_run_is_told_once_by_the_run_and_at_the_gate(bench, arrange, warning):
    arrange(bench)

    bench.start_project("air")

    assert warning in bench.told("warning")
    assert warning in bench.warnings()
    assert str(bench.record()).count(warning) == 1


@pytest.mark.parametrize(
    ("settings", "hook", "advice"),
    [
        ("lefthook.yml", "lefthook run pre-commit", "`lefthook install`"),
        (".pre-commit-config.yaml", "pre-commit hook-impl", "`pre-commit install`"),
    ],
)
def test_a_manager_that_is_not_installed_is_named(bench, settings, hook, advice):
    bench.write(settings, "")
    write_hook(bench, "pre-commit", "true")
    with bench.inside():
        [sentence] = hook_warnings.not_installed(Repository(bench.root))
        assert settings in sentence
        assert advice in sentence

        write_hook(bench, "pre-commit", hook)
        assert hook_warnings.not_installed(Repository(bench.root)) == []


def test_husky_that_is_not_installed_is_named(bench):
    bench.write("node_modules/other/.husky/pre-commit", "true")
    bench.write("web/.husky/pre-commit", "true")
    with bench.inside():
        [sentence] = hook_warnings.not_installed(Repository(bench.root))
        assert "web/.husky are not installed" in sentence

        husky_9(bench)
        assert hook_warnings.not_installed(Repository(bench.root)) == []


@pytest.mark.parametrize(
    ("hook", "files", "folders"),
    [
        ("cd web && npx lint-staged", {}, ["web"]),
        ("npm --prefix=./web run lint", {}, ["web"]),
        ("web/node_modules/.bin/lint-staged", {}, ["web"]),
        ("lefthook run", {"lefthook.yml": 'lint:\n  root: "web/"\n'}, ["web"]),
        ("echo web; cd ..; cd tests", {}, []),
        ("cd web", {"package.json": '{"workspaces": ["w*"]}'}, []),
        ("cd web", {"package.json": '{"workspaces": ["web"]}', "yarn.lock": ""}, []),
    ],
)
def test_the_packages_that_hooks_use_are_found(bench, hook, files, folders):
    manifest = json.dumps({"devDependencies": {"lint-staged": "15"}})
    for path, text in {
        "web/package.json": manifest,
        "docs/package.json": manifest,
        **files,
    }.items():
        bench.write(path, text)
    write_hook(bench, "pre-commit", hook)

    with bench.inside():
        top = Folder(bench.root, bench.root, [])
        assert list(hook_packages.install_commands(Repository(bench.root), top)) == folders

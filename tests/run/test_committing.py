"""porch commits what the agent left, through the repository's hooks."""

from tests.support.bench import FIX


def test_a_hook_that_refuses_goes_back_to_the_agent(bench):
    hook = (
        "#!/bin/sh\n"
        "if git diff --cached | grep -q '^+.*TODO$'; then echo no loose ends; exit 1; fi\n"
    )
    bench.write(".git/hooks/pre-commit", hook).chmod(0o755)
    bench.script("implement", f"{FIX}; echo '# TODO' >> answer.sh", FIX)

    bench.reach("dev-approval")

    assert "no loose ends" in bench.prompt("implement", 2)
    assert "TODO" not in bench.git("log", "-p", "builder/pir-1", "--", "answer.sh")


def test_what_a_hook_rewrites_is_tested_before_the_gate(bench):
    hook = (
        "#!/bin/sh\ngrep -q 42 answer.sh || exit 0\n"
        "grep -q tidy answer.sh || echo '# tidy' >> answer.sh\ngit add -u\n"
    )
    bench.write(".git/hooks/pre-commit", hook).chmod(0o755)

    bench.reach("dev-approval")

    assert bench.test_runs == 2
    bench.approve_gate()


def test_linked_files_reach_the_worktree_and_never_a_commit(bench):
    bench.configure(
        {"worktree": {"symlinks": [".env"], "postSpawn": ["echo made > generated.txt"]}}
    )
    bench.write(".env", "SECRET=1\n")
    bench.script("implement", f"grep -q SECRET .env && {{ {FIX}; git add -f .env; }}")

    bench.reach(None, "air")

    assert (bench.worktree() / "generated.txt").exists()
    committed = bench.git("log", "--name-only", "--format=", "main..builder/air-1").split()
    assert not {".env", "generated.txt"} & set(committed)


def test_any_kind_of_change_to_the_files_is_committed(bench):
    bench.commit({"folder/a": "", "file": "", "becomes-link/a": "", "gone": "", "script": ""})
    edits = (
        "rm -r folder file becomes-link gone; touch folder 'new\nline é*'; mkdir file; touch file/a"
    )
    bench.script("implement", f"{edits}; ln -s tests becomes-link; chmod +x script")

    bench.reach("pr", "air")

    assert bench.git("status", "--porcelain", cwd=bench.worktree()) == ""

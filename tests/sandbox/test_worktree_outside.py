"""A worktree that does not lie in the main checkout is confined like one that does."""

import pytest


@pytest.mark.parametrize("root", ["../trees", "~/deep/er"])
def test_git_works_inside_and_nothing_else_is_shown(bench, confined, root):
    library = bench.top / "library"
    bench.git("init", "-q", library)
    bench.commit({"library.sh": "true\n"}, library)
    bench.git("config", "--global", "protocol.file.allow", "always")
    bench.git("submodule", "add", "-q", library, "library")
    bench.commit({".gitignore": "node_modules\n"})
    bench.write("node_modules/.bin/only-in-main", "#!/bin/sh\n").chmod(0o755)
    bench.env["PATH"] += f":{bench.root}/node_modules/.bin"
    bench.configure({"worktree": {"root": root}})
    script = f"""git status
        git -C library status
        test ! -e {bench.root}/answer.sh
        test ! -e {bench.root}/node_modules
        test -z "$(command -v only-in-main)"
        sh run-tests.sh"""
    bench.checks(tests={"command": script})

    bench.start("air")

    assert bench.where() == ("pr", "waiting")
    assert not bench.worktree().is_relative_to(bench.root)


@pytest.mark.parametrize("kind", ["bwrap"])
def test_porchs_own_git_runs_no_hook_there(bench, confined):
    bench.add_remote()
    bench.configure({"worktree": {"root": "../trees"}})
    bench.write(".git/hooks/pre-push", f"#!/bin/sh\ntouch {bench.top}/ran\n").chmod(0o755)

    bench.start("air")

    assert bench.git("ls-remote", "origin", "builder/air-1")
    assert not (bench.top / "ran").exists()

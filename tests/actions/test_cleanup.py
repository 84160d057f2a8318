"""`porch cleanup` never loses work."""

from tests.support.bench import FIX


def test_cleanup_keeps_unsaved_work_in_a_submodule(bench):
    lib = bench.top / "lib"
    bench.git("init", "-q", lib)
    bench.commit({"a.sh": "echo 41\n"}, lib)
    bench.git("config", "--global", "protocol.file.allow", "always")
    bench.git("submodule", "add", "-q", lib, "lib")
    bench.commit()
    bench.script(
        "implement",
        f"{FIX}; git submodule update -q --init; echo 'echo 42' > lib/a.sh; "
        "echo 'sh lib/a.sh' > answer.sh",
    )
    bench.reach(None, "air")
    tree = bench.worktree()
    bench.porch("merge", 1, status=None)
    bench.porch("cleanup", 1, status=None)
    assert (tree / "lib/a.sh").exists()


def test_cleanup_refuses_unsaved_or_unmerged_work_and_abandoning_keeps_it(bench):
    bench.reach(None, "air")
    assert "not in main" in bench.porch("cleanup", 1, status=1).err
    bench.porch("merge", 1)
    bench.write("unsaved.txt", "mine", bench.worktree())
    assert "unsaved.txt" in bench.porch("cleanup", 1, status=1).err
    bench.commit(root=bench.worktree())
    bench.porch("cleanup", 1, status=1)

    bench.script("implement", "echo half > half.txt; echo '<signal>BLOCKED:stuck</signal>'")
    bench.start("air", "2", status=1)
    bench.porch("cleanup", 2, "--abandon")

    assert bench.git("show", "builder/air-2:half.txt") == "half"
    assert (bench.status("2")["state"], bench.status("2")["worktree"]) == ("abandoned", None)
    bench.porch("run", 2, status=1)

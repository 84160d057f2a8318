"""`porch cleanup` never loses work."""

import pytest

from porch.errors import Refused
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
    bench.merge()

    with pytest.raises(Refused, match="lib is a repository with work of its own"):
        bench.clean_up()

    assert (tree / "lib/a.sh").exists()


def test_cleanup_refuses_unsaved_or_unmerged_work_and_abandoning_keeps_it(bench):
    bench.reach(None, "air")
    with pytest.raises(Refused, match="not in main"):
        bench.clean_up()
    bench.merge()
    bench.write("unsaved.txt", "mine", bench.worktree())
    with pytest.raises(Refused, match=r"unsaved\.txt"):
        bench.clean_up()
    bench.commit(root=bench.worktree())
    with pytest.raises(Refused, match="not in main"):
        bench.clean_up()

    bench.script("implement", "echo half > half.txt; echo '<signal>BLOCKED:stuck</signal>'")
    bench.start_project("air", "2", ends="blocked")
    assert bench.clean_up("2", abandon=True).outcome == "branch kept"

    assert bench.git("show", "builder/air-2:half.txt") == "half"
    assert (bench.standing("2").state, bench.standing("2").worktree) == ("abandoned", None)
    bench.run("2", ends="abandoned")

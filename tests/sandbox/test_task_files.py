"""A sandbox shows the copies of a task's files, and not the files beside the originals."""

import pytest


@pytest.mark.parametrize("kind", ["bwrap"])
def test_the_builder_reads_a_copy_and_cannot_change_it(bench, confined):
    shot = bench.write("Desktop/shot.png", "A picture.", bench.home)
    confined.script(
        "builder.implement",
        f"""copy=$(sed -n 's/^.*shot.png -> //p' "$HOME/builder.prompt")
        chmod u+w "$copy"; echo Changed. > "$copy"
        test -e {shot} || cat "$copy" > seen.txt""",
    )

    bench.porch("run", 1, "-p", "air", "--task", f"Answer 42, as in {shot}")

    assert (bench.worktree() / "seen.txt").read_text() == "A picture."

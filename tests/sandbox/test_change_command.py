"""The command that shows a builder its change works where git is read-only."""

import pytest


@pytest.mark.parametrize("kind", ["bwrap"])
def test_the_builder_sees_its_new_file(bench, confined):
    confined.script(
        "builder.implement",
        """echo New. > new.txt; echo '# edited' >> answer.sh
        shown=$(sh -c "$(grep -o 'sh /[^`]*change.sh' "$HOME/builder.prompt")")
        echo "$shown" > seen.txt""",
    )

    bench.porch("run", 1, "-p", "air", "--task", "Answer 42")

    seen = (bench.worktree() / "seen.txt").read_text()
    assert "+New." in seen
    assert "+# edited" in seen
    assert "codev/" not in seen

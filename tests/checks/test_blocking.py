"""A failure that the agent cannot mend goes to the person."""

import os

import pytest

from porch.errors import PorchError
from tests.support.bench import FIX


def test_a_check_that_keeps_rewriting_tracked_files_blocks(bench):
    bench.checks(tests={"command": "echo '# again' >> answer.sh"})

    assert "changes tracked files each time" in bench.start_project("air", ends="blocked").reason
    assert bench.turns() == ["implement"]


def test_a_tool_that_goes_missing_blocks_without_spending_retries(bench):
    tool = bench.write("no-such-tool", "#!/bin/sh\n", bench.top / "bin")
    tool.chmod(0o755)
    bench.checks(tests={"command": "no-such-tool --all"})
    bench.script("implement", f"{FIX}; rm {tool}")

    assert "no-such-tool" in bench.start_project("air", ends="blocked").reason
    assert (bench.turns(), bench.record().get("attempts", 0)) == (["implement"], 0)

    bench.write("no-such-tool", "#!/bin/sh\n", bench.top / "bin").chmod(0o755)
    bench.run()
    assert bench.turns().count("implement") == 1


def test_a_tool_that_only_the_change_needs_is_the_agents_to_mend(bench):
    bench.checks(tests={"command": "sh answer.sh"})
    bench.script("implement", "echo no-such-tool > answer.sh", FIX)

    bench.start_project("air")

    assert "no-such-tool" in bench.prompt("implement", 2)


def test_a_failure_that_the_base_has_too_is_reported_as_that(bench):
    bench.commit({"tests/test_old.sh": "exit 1\n"})

    assert "fails on the base as well" in bench.start_project("air", ends="blocked").reason
    assert "fails on the base as well" in bench.prompt("implement", 2)
    assert os.listdir(bench.root / ".builders") == ["air-1"]  # noqa: PTH208


def test_with_no_test_command_nothing_starts(bench):
    bench.checks(tests=None)

    with pytest.raises(PorchError, match=r"(?s)\.codev/config\.json.*porch"):
        bench.start_project()
    assert (bench.turns(), bench.git("branch", "--list", "builder/*")) == ([], "")

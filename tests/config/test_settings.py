"""The layers of configuration, and Codev's settings."""

import pytest

from porch.errors import PorchError, Refused
from tests.support.bench import REVIEW


def test_an_unsupported_setting_is_mentioned_only_when_it_is_needed(bench):
    bench.configure(
        {"artifacts": {"backend": "cli"}, "forge": {"provider": "linear", "linear-team": "ENG"}}
    )

    for step in (lambda: bench.init("pir"), bench.next, bench.status, bench.pending):
        step()
        assert bench.notices == []

    with pytest.raises(PorchError, match=r"artifacts\.backend"):
        bench.done()


def test_a_forges_own_pr_exists_command_is_asked(bench):
    bench.configure(
        {
            "forge": {
                "provider": "linear",
                "team": "7",
                "pr-exists": "cat $HOME/$CODEV_BRANCH_NAME$CODEV_TEAM",
            }
        }
    )
    bench.git("checkout", "-qb", "work")
    bench.init("air")
    bench.write("answer.sh", "echo 42\n")
    bench.done()
    bench.write("codev/reviews/1-x.md", REVIEW)

    with pytest.raises(Refused, match="pr_exists failed"):
        bench.done()
    (bench.home / "work7").write_text("true\n")
    bench.done()


def test_later_configuration_layers_win_and_null_removes(bench):
    bench.write(
        ".codev/config.json", '{"porch": {"checks": {"build": {"command": "false"}}}}', bench.home
    )
    bench.init("air")
    assert not bench.check().passed
    bench.write("answer.sh", "echo 42\n")
    assert [report.due.name for report in bench.check().reports if report.failed] == ["build"]

    bench.write(
        ".codev/config.local.json",
        '\ufeff{"porch": {"checks": {"build": null, "typo": {"skip": true}}}}\r\n',
    )

    assert bench.check().passed
    assert "porch.checks.typo is not a check" in bench.told("warning")

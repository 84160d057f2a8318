"""The layers of configuration, and Codev's settings."""

from tests.support.bench import REVIEW


def test_an_unsupported_setting_is_mentioned_only_when_it_is_needed(bench):
    bench.configure(
        {"artifacts": {"backend": "cli"}, "forge": {"provider": "linear", "linear-team": "ENG"}}
    )

    assert bench.porch("init", "pir", 1, "x").err == ""
    assert (
        bench.porch("next", 1).err
        == bench.porch("status", 1).err
        == bench.porch("pending").err
        == ""
    )

    assert "artifacts.backend" in bench.porch("done", 1, status=1).err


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
    bench.porch("init", "air", 1, "x")
    bench.write("answer.sh", "echo 42\n")
    bench.porch("done", 1)
    bench.write("codev/reviews/1-x.md", REVIEW)

    bench.porch("done", 1, status=1)
    (bench.home / "work7").write_text("true\n")
    bench.porch("done", 1)


def test_later_configuration_layers_win_and_null_removes(bench):
    bench.write(
        ".codev/config.json", '{"porch": {"checks": {"build": {"command": "false"}}}}', bench.home
    )
    bench.porch("init", "air", 1, "x")
    bench.porch("check", 1, status=1)
    bench.write("answer.sh", "echo 42\n")
    assert "build failed" in bench.porch("check", 1, status=1).out

    bench.write(
        ".codev/config.local.json",
        '\ufeff{"porch": {"checks": {"build": null, "typo": {"skip": true}}}}\r\n',
    )

    assert "porch.checks.typo is not a check" in bench.porch("check", 1).err

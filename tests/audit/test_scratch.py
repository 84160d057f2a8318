"""The settings under which the audit runs the checks again."""

import json
from unittest import mock

from porch.audit import scratch
from porch.errors import PorchError
from tests.audit.projects import finished_pir

SHARED = ".codev/config.json"
LOCAL = ".codev/config.local.json"


def with_command(command):
    return json.dumps({"porch": {"checks": {"tests": {"command": command}}}})


def command_on_main(bench):
    config = bench.view(lambda workspace: scratch._settings(workspace.repo, "main"))
    return config.porch.checks["tests"].command


def test_a_checkout_gives_only_the_local_settings_that_are_not_committed(bench):
    bench.write(SHARED, with_command("the user's"), bench.home)
    bench.commit({SHARED: with_command("the base's")})
    bench.git("switch", "-qc", "audited")
    bench.commit({SHARED: with_command("the branch's")})
    assert command_on_main(bench) == "the base's"

    bench.write(LOCAL, with_command("local"))
    assert command_on_main(bench) == "local"

    bench.git("add", "--force", LOCAL)
    assert command_on_main(bench) == "the base's"


def test_the_users_settings_fill_in_for_a_base_that_has_none(bench):
    bench.write(SHARED, with_command("the user's"), bench.home)
    bench.git("rm", "-q", SHARED)
    bench.commit()

    assert command_on_main(bench) == "the user's"


def test_the_sandbox_of_the_base_must_start_whatever_the_checkout_says(bench, saved, monkeypatch):
    saved.copy(finished_pir, bench)
    bench.configure({"sandbox": {"kind": "bwrap"}})
    bench.git("switch", "-qc", "audited")
    bench.configure({"sandbox": {"kind": "none"}})
    sandbox = mock.Mock(**{"require.side_effect": PorchError("It does not start.")})
    opening = mock.Mock(return_value=sandbox)
    monkeypatch.setattr("porch.sandbox.sandbox.open_sandbox", opening)

    report = bench.audit(base="main", rerun=True)

    assert report.gaps == ["the checks cannot be run again: It does not start."]
    assert opening.call_args.args[0].kind == "bwrap"

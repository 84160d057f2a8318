"""How a check behaves, by its name and its definition."""

import pytest

from porch.config.model import Config
from porch.protocol.model import BUILT_IN, Check, Protocol
from porch.protocol.settings import configured

WITH_COMMAND = Check(command="make it")
WITH_HEADINGS = Check(headings=["Summary"])


def test_a_command_of_ones_own_lasts_and_binds_to_the_whole_tree():
    kind = WITH_COMMAND.kind("lint")

    assert (kind.method, kind.binds_to) == ("command", "tree")
    assert kind.lasts and kind.reusable


@pytest.mark.parametrize("name", sorted(BUILT_IN.keys() - {"lint", "types"}))
@pytest.mark.parametrize(
    ("check", "method"), [(WITH_COMMAND, "command"), (WITH_HEADINGS, "headings")]
)
def test_a_built_in_that_is_redefined_keeps_its_role(name, check, method):
    kind = check.kind(name)

    assert kind.method == method
    assert kind.needs_document == (method == "headings")
    for role in ("binds_to", "detects", "proves_fix", "needs_pull_request"):
        assert getattr(kind, role) == getattr(BUILT_IN[name], role)


@pytest.mark.parametrize("name", ["lint", "types"])
def test_a_command_under_the_name_of_a_linter_is_like_any_other(name):
    assert WITH_COMMAND.kind(name) == WITH_COMMAND.kind("anything")


def test_a_build_may_be_absent_only_if_it_has_no_command():
    assert Check().kind("build").may_be_absent
    assert not WITH_COMMAND.kind("build").may_be_absent
    assert not Check().kind("tests").may_be_absent


def test_a_command_for_the_pull_request_is_not_kept_in_later_phases():
    kind = WITH_COMMAND.kind("pr_exists")

    assert kind.may_be_absent
    assert not kind.lasts


@pytest.mark.parametrize(("name", "command"), [("tests", None), ("lint", "make it")])
def test_a_null_command_in_the_settings_leaves_a_check_with_something_to_run(name, command):
    phase = {"id": "work", "checks": {name: "make it"}}
    protocol = Protocol.model_validate({"name": "own", "phases": [phase]})
    config = Config.model_validate({"porch": {"checks": {name: {"command": None}}}})

    check = configured(protocol, config).phases[0].checks[name]

    assert (check.command, check.kind(name).method) == (command, "command")


def test_reading_comes_first_and_the_proof_of_a_fix_last():
    names = ["regression_test", "tests", "plan_exists"]

    ordered = sorted(names, key=lambda name: BUILT_IN[name].order)

    assert ordered == ["plan_exists", "tests", "regression_test"]

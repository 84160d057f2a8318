"""A setting that has no effect, though it seems meant to have one, is named."""

import json
from unittest import mock

import pytest

from porch.cli.main import run
from porch.config.ignored_keys import ignored_keys

CODEV_SETTINGS = {
    "$schema": "x",
    "shell": {"architect": "claude", "builder": "claude", "shell": "bash"},
    "porch": {"autoOpenArtifacts": False, "consultation": {"modelsByType": {"integration": []}}},
    "harness": {"own": {"roleArgs": [], "roleScriptFragment": "", "roleScriptEnv": {}}},
    "forge": {"provider": "linear", "linear-team": "ENG", "pr-list": "x", "timeout": "9"},
    "artifacts": {"backend": "cli", "command": "x", "scope": "y"},
    "worktree": {"devUrls": []},
    "consult": {"models": {}},
    "framework": {"source": "local"},
    **{key: {} for key in ("dashboard", "roles", "templates", "terminal")},
}


def nested(path, value=1):
    for key in reversed(path.split("/")):
        value = {key: value}
    return value


def slips(key):
    for index, letter in enumerate(key):
        before, after = key[:index], key[index + 1 :]
        yield before + after
        yield before + "z" + after
        yield before + letter + letter + after
        yield before + letter.swapcase() + after
        yield before + after[:1] + letter + after[1:]


@pytest.mark.parametrize(
    "path",
    [
        "sandbox",
        "mcp",
        "porch/budget",
        "porch/checkJobs",
        "porch/consultation/quorum",
        "porch/consultation/byProtocol/pir/models",
        "porch/consultation/modelsByType/impl",
        "shell/builderHarness",
        "harness/own/acp",
        "forge/pr-exists",
        "worktree/symlinks",
        "artifacts/backend",
    ],
)
def test_every_slip_in_a_key_is_named(path):
    parent, slash, key = path.rpartition("/")
    for slip in set(slips(key)) - {key}:
        [warning] = map(str, ignored_keys(nested(parent + slash + slip), {}))

        assert f"{slip}' is not a setting" in warning
        assert f"Did you mean '{path.replace('/', '.')}'?" in warning


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("shell/builder_harness", "shell.builderHarness"),
        ("forge/merge-method", "forge.mergeMethod"),
        ("sandboxes", "sandbox"),
        ("budget", "porch.budget"),
        ("porch/sandbox", "sandbox"),
        ("porch/sandbx", "sandbox"),
        ("porch/quorum", "porch.consultation.quorum"),
        ("harness/sandbox/kind", "sandbox.kind"),
        ("porch.budget.usd", '{"porch": {"budget": {"usd": ...}}}'),
    ],
)
def test_a_key_in_another_style_or_place_is_named(written, meant):
    [warning] = map(str, ignored_keys(nested(written), {}))

    assert warning.endswith(f"Did you mean '{meant}'?")


def test_codevs_own_keys_are_quiet(bench):
    bench.write(".codev/config.json", json.dumps(CODEV_SETTINGS), bench.home)

    assert bench.view(lambda workspace: workspace.ignored_settings()) == []


def test_each_layer_is_looked_at_and_names_are_too(bench):
    bench.write(".codev/config.json", '{"harness": {"claud": {"model": "x"}}}', bench.home)
    bench.configure({"porch": {"consultation": {"byProtocol": {"bugfx": {"models": "none"}}}}})
    bench.write(".codev/config.local.json", '{"porch": {"notify": "x"}, "porch": {}}')

    home, shared, local = bench.view(lambda workspace: workspace.ignored_settings())

    assert home.startswith(f"{bench.home}/.codev/config.json: 'harness.claud' is not a setting")
    assert "Did you mean 'porch.consultation.byProtocol.bugfix'?" in shared
    assert "config.local.json: 'porch' is given twice" in local


def test_commands_name_it_once_on_standard_error(bench):
    bench.init("air")
    bench.write(".codev/config.local.json", '{"sandbx": {"kind": "bwrap"}}')

    for command in ("status 1 --json", "list --json", "next 1", "container build claude --dry-run"):
        ran = bench.porch(*command.split())
        assert (ran.err.count("'sandbx'"), ran.out.count("sandbx")) == (1, 0), command
    assert "'sandbx'" in bench.porch("doctor", status=None).out


@pytest.mark.parametrize(("key", "is_kept"), [("roles", True), ("sandbx", False)])
def test_an_answer_that_came_with_a_warning_is_not_repeated_without_it(bench, key, is_kept):
    bench.write(".codev/config.local.json", json.dumps({key: {}}))
    kept = []

    with bench.inside(), mock.patch("signal.signal"):
        run(["pending", "--json"], mock.Mock(keep=kept.append))

    assert bool(kept) == is_kept

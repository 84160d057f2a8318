"""MCP servers, with no sandbox."""

import sys
import tomllib
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from porch.config.layers import parse_config
from porch.config.model import Config
from porch.errors import PorchError
from porch.harness import launcher, registry
from porch.harness.registry import BUILT_IN
from porch.harness.servers import updated_content
from porch.harness.servers_toml import with_block
from tests.support import mcp_server
from tests.support.model_server import Shell, Tool

THEIRS = '# Mine.\nmodel  =  "x"   # spaced\n\n[mcp_servers.mine]\ncommand = "mine"\n'

# These two show the model its MCP tools only when it asks. Grok connects in the background.
DISCOVERY = {
    "codex": [Tool("exec", "text(ALL_TOOLS.map(tool => tool.name).join())")],
    "grok": [Shell("true"), Tool("search_tool", {"query": "lookup"})],
}


def servers(**named):
    return Config.model_validate({"mcp": named}).mcp


@pytest.fixture
def served(rig):
    with mcp_server.remote(rig.namespace, "far_lookup", "key") as url:
        near = {"command": sys.executable, "args": [mcp_server.__file__, "near_lookup"]}
        rig.settings["mcp"] = {"near": near, "far": {"url": url, "headers": {"X-Key": "key"}}}
        yield rig


@pytest.mark.parametrize("name", BUILT_IN)
def test_both_kinds_of_server_reach_the_model(served, name):
    served.turn("Look it up.", [*DISCOVERY.get(name, ()), "Done."])

    text = served.model.requests[-1].text
    assert "near_lookup" in text
    assert "far_lookup" in text


@pytest.mark.parametrize("name", ["claude"])
def test_an_unattended_claude_may_call_them(served):
    served.turn("Look it up.", [Tool("mcp__near__near_lookup", {}), "Done."])

    assert "near_lookup was called" in served.model.requests[-1].text


@pytest.mark.parametrize("name", ["gemini"])
def test_they_reach_an_acp_agent(served):
    served.settings["harness"] = {
        "bridged": {"command": ["gemini", "--acp", "--skip-trust"], "acp": True}
    }

    served.turn("Look it up.", ["Done."], harness="bridged")

    assert all(tool in served.model.requests[-1].text for tool in ("near_lookup", "far_lookup"))


@pytest.mark.parametrize("name", ["codex"])
def test_the_users_file_is_as_it_was_once_there_are_none(served):
    link = Path(served.env["HOME"], ".codex/config.toml")
    link.symlink_to(real := link.rename(served.project.root / "dotfile"))
    real.chmod(0o600)
    served.turn("One.", ["Done."])
    before = real.read_text()
    del served.settings["mcp"]

    served.turn("Two.", ["Done."])

    assert "[mcp_servers.near]" in before
    assert real.read_text() == with_block(before, {}, "") != before
    assert link.is_symlink()
    assert real.stat().st_mode & 0o777 == 0o600


def test_a_custom_builder_is_told_of_them_in_a_file(project):
    config = Config.model_validate(
        {"harness": {"own": {"command": ["own"]}}, "mcp": {"a": {"command": "serve"}}}
    )

    builder, reviewer = (
        launcher.prepare(registry.named("own", config), project.job(role), "Go.")
        for role in ("builder", "reviewer")
    )

    assert '"command": "serve"' in builder.files[Path(builder.env["PORCH_MCP_FILE"])]
    assert "PORCH_MCP_FILE" not in reviewer.env


@pytest.mark.parametrize(
    "theirs", ["", THEIRS, THEIRS.rstrip(), THEIRS + "\n\n", THEIRS.replace("\n", "\r\n")]
)
def test_the_block_is_rewritten_and_removed_and_the_rest_stays(theirs):
    first = with_block(theirs, servers(old={"command": "old"}), "headers")
    second = with_block(first, servers(new={"url": "http://localhost/"}), "headers")

    assert second.startswith(theirs)
    assert set(tomllib.loads(second)["mcp_servers"]) - {"mine"} == {"new"}
    assert with_block(second, {}, "headers") == theirs


def test_the_block_yields_to_the_users_server():
    assert with_block(THEIRS, servers(mine={"command": "porch's"}), "headers") == THEIRS


def test_a_table_that_the_cli_saved_inside_the_block_is_kept():
    text = with_block(THEIRS, servers(a={"command": "a"}), "headers")
    saved = (
        '[mcp_servers.a.tools.t]\nmode = "approve"\n'
        '[projects."/x"]\ntrust = true\n'
        '[mcp_servers.ab]\nurl = "u"\n'
    )

    left = tomllib.loads(with_block(text.replace("# END", saved + "# END"), {}, "headers"))

    assert (set(left["mcp_servers"]), left["projects"]) == ({"mine", "ab"}, {"/x": {"trust": True}})


@given(st.text(st.characters(codec="utf-8")))
def test_any_text_stays_text(text):
    server = {"command": "x", "args": [text], "env": {text: text}}

    written = with_block("", servers(a=server), "headers")

    assert tomllib.loads(written) == {"mcp_servers": {"a": server}}
    assert with_block(written, {}, "headers") == ""


@pytest.mark.parametrize("theirs", [b"model =", b'mcp_servers = {mine = {command = "x"}}\n'])
def test_a_file_that_cannot_hold_the_block_is_named(theirs):
    agent = registry.named("codex", Config.model_validate({"mcp": {"a": {"command": "a"}}}))

    with pytest.raises(PorchError, match="cannot add its MCP servers to the-file"):
        updated_content(agent, theirs, Path("the-file"))


@pytest.mark.parametrize(
    "server", ['"a": {}', '"a": {"url": "http://x", "command": "x"}', '"a.b": {"command": "x"}']
)
def test_a_server_that_is_ill_declared_is_refused(server):
    with pytest.raises(PorchError, match=r"config\.json:1: mcp\.a"):
        parse_config({"config.json": '{"mcp": {' + server + "}}"})

"""A harness's home: layers of settings, logins, skills and commands."""

import json
import tomllib

import pytest

from porch.config.model import Config
from porch.errors import PorchError
from porch.harness import registry
from porch.harness.servers_toml import with_block
from porch.sandbox import home, skills
from porch.sandbox.layers import Layers


class Places:
    def __init__(self, top):
        self.top, self.home = top, top / "state/home"
        for name in ("repository", "user", "organisation"):
            (top / name).mkdir()

    def write(self, path, content=""):
        path = self.top / path
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content if isinstance(content, str) else json.dumps(content))
        return path

    def _agent_and_layers(self, name, settings):
        config = Config.model_validate({"sandbox": {"organisation": "../organisation"}, **settings})
        return registry.named(name, config), Layers.of(self.top / "repository", config.sandbox)

    def prepare(self, name, **settings):
        home.prepare(self.home, *self._agent_and_layers(name, settings))

    def stage(self, name):
        agent, layers = self._agent_and_layers(name, {})
        skills.stage(agent.harness.capabilities.footprint, layers, self.top / name)
        return files(self.top / name)


def files(top):
    return {
        str(path.relative_to(top)): path.read_text() for path in top.rglob("*") if path.is_file()
    }


@pytest.fixture
def places(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "user"))
    for name in ("CODEX_HOME", "CLAUDE_CONFIG_DIR", "GROK_HOME"):
        monkeypatch.delenv(name, raising=False)
    return Places(tmp_path)


def test_toml_merges_by_key_in_order_of_trust(places):
    places.write(
        "repository/.codex/config.toml", 'a = "repo"\nb = "repo"\nc = "repo"\n[t]\nrepo = [1]\n'
    )
    places.write("user/.codex/config.toml", 'b = "user"\nc = "user"\n[t]\nuser = 2024-01-01\n')
    places.write("organisation/.codex/config.toml", 'c = "org"\n')
    for layer in ("repository", "user"):
        places.write(f"{layer}/.codex/AGENTS.md", layer)

    places.prepare("codex")

    merged = tomllib.loads((places.home / ".codex/config.toml").read_text())
    assert (merged["a"], merged["b"], merged["c"], set(merged["t"])) == (
        "repo",
        "user",
        "org",
        {"repo", "user"},
    )
    assert (places.home / ".codex/AGENTS.md").read_text() == "user"


def test_json_merges_by_key_and_may_have_comments(places):
    places.write("repository/.gemini/settings.json", {"ui": {"theme": "repo", "width": 1}})
    places.write(
        "user/.gemini/settings.json", '{ // mine\n "ui": {"theme": "a//b /* c */",}, /* end */ }'
    )

    places.prepare("gemini")

    assert json.loads((places.home / ".gemini/settings.json").read_text()) == {
        "ui": {"theme": "a//b /* c */", "width": 1}
    }


def test_a_layer_that_cannot_be_merged_is_named(places):
    places.write("user/.codex/config.toml", "a = 1")
    places.write("organisation/.codex/config.toml", "a =")

    with pytest.raises(PorchError, match=r"organisation/\.codex/config\.toml cannot be merged"):
        places.prepare("codex")


def test_installers_and_transcripts_are_left_out(places, monkeypatch):
    monkeypatch.setenv("CODEX_HOME", str(places.top / "moved"))
    for name in (
        "packages/a/codex",
        "sessions/a.jsonl",
        "history.jsonl",
        "log/tui.log",
        "rules/a",
        "rules/.git/config",
    ):
        places.write(f"moved/{name}")

    places.prepare("codex")

    assert list(files(places.home)) == [".codex/rules/a"]


def test_what_the_cli_saved_stays_and_what_another_repository_brought_goes(places):
    settings = places.write(
        "repository/.claude/settings.json", {"env": {"REPO": "1"}, "hooks": {"Stop": []}}
    )
    agent = places.write("repository/.claude/agents/theirs.md")
    places.prepare("claude")
    saved = json.loads((places.home / ".claude/settings.json").read_text())
    places.write("state/home/.claude/settings.json", saved | {"env": {"REPO": "1", "OWN": "1"}})
    places.write("state/home/.claude/projects/talk.jsonl", "{}")
    settings.unlink()
    agent.unlink()

    places.prepare("claude")

    assert set(files(places.home)) == {".claude/settings.json", ".claude/projects/talk.jsonl"}
    assert json.loads((places.home / ".claude/settings.json").read_text()) == {"env": {"OWN": "1"}}


def test_only_the_users_login_is_brought_and_only_while_the_home_has_none(places):
    places.write("repository/.codex/auth.json", {"who": "repository"})
    places.prepare("codex")
    assert not files(places.home)

    places.write("user/.codex/auth.json", "the user's")
    places.prepare("codex")
    assert files(places.home) == {".codex/auth.json": "the user's"}

    places.write("state/home/.codex/auth.json", "refreshed")
    places.prepare("codex")
    assert files(places.home) == {".codex/auth.json": "refreshed"}


@pytest.mark.parametrize("link", [".codex", ".codex/config.toml", ".agents", ".agents/skills"])
def test_a_link_in_the_home_is_not_followed(places, link):
    theirs = places.write("outside/config.toml", 'secret = "kept"\n')
    mode = theirs.parent.stat().st_mode
    places.write("user/.codex/config.toml", "a = 1\n")
    (places.home / link).parent.mkdir(parents=True)
    (places.home / link).symlink_to(theirs if link.endswith("toml") else theirs.parent)

    places.prepare("codex")

    assert files(places.home) == {".codex/config.toml": "a = 1\n"}
    assert [(path.name, path.read_text()) for path in theirs.parent.iterdir()] == [
        ("config.toml", 'secret = "kept"\n')
    ]
    assert theirs.parent.stat().st_mode == mode


def test_the_users_links_are_followed_and_the_repositorys_are_not(places):
    secret = places.write("user/.ssh/key", "secret")
    places.write("repository/.codex/plain")
    (places.top / "repository/.codex/key").symlink_to(secret)
    (places.top / "repository/.agents").mkdir()
    (places.top / "repository/.agents/skills").symlink_to(secret.parent)
    (places.top / "user/.codex").symlink_to(places.write("dotfiles/AGENTS.md", "mine").parent)
    (places.top / "dotfiles/loop").symlink_to(places.top / "dotfiles")

    places.prepare("codex")

    assert files(places.home) == {".codex/plain": "", ".codex/AGENTS.md": "mine"}
    assert places.stage("codex") == {}


def test_a_later_layers_skill_replaces_its_namesake_whole(places):
    for layer, names in {"user": "abc", "organisation": "bc", "repository": "c"}.items():
        for skill in names:
            places.write(f"{layer}/.agents/skills/{skill}/SKILL.md", layer)
    places.write("user/.agents/skills/c/old.sh")
    places.write("user/.agents/commands/ship.md", "Ship it.")

    assert places.stage("codex") == {
        ".agents/skills/a/SKILL.md": "user",
        ".agents/skills/b/SKILL.md": "organisation",
        ".agents/skills/c/SKILL.md": "repository",
    }


def test_commands_arrive_in_each_harnesss_own_place_and_form(places):
    text = "---\ndescription: Ships.\n---\nShip $ARGUMENTS.\n"
    places.write("repository/.agents/commands/ship.md", text)
    places.write("user/.claude/skills/native/SKILL.md", "native")

    assert places.stage("claude") == {
        ".claude/commands/ship.md": text,
        ".claude/skills/native/SKILL.md": "native",
    }
    assert places.stage("opencode") == {".config/opencode/commands/ship.md": text}
    assert places.stage("grok") == {".grok/commands/ship.md": text}
    command = tomllib.loads(places.stage("gemini")[".gemini/commands/ship.toml"])
    assert command == {"description": "Ships.", "prompt": "Ship {{args}}.\n"}


def test_a_server_of_the_hosts_managed_block_does_not_pass_for_the_users(places):
    old = Config.model_validate({"mcp": {"a": {"command": "old"}}}).mcp
    places.write(
        "user/.codex/config.toml", with_block('[mcp_servers.b]\ncommand = "mine"\n', old, "headers")
    )

    places.prepare("codex", mcp={"a": {"command": "new"}, "b": {"command": "porch's"}})
    both = tomllib.loads((places.home / ".codex/config.toml").read_text())
    places.prepare("codex")

    assert both == {"mcp_servers": {"a": {"command": "new"}, "b": {"command": "mine"}}}
    assert tomllib.loads((places.home / ".codex/config.toml").read_text()) == {
        "mcp_servers": {"b": {"command": "mine"}}
    }

"""Which agent a role gets. No agent is started here: the executables only have to exist."""

import sys

import pytest

from porch.config.model import Config
from porch.errors import NotInstalled, PorchError
from porch.harness import launcher, providers, registry

VARIABLES = [
    f"{tool}_{role}_CMD" for tool in ("PORCH", "TOWER") for role in ("BUILDER", "ARCHITECT")
]


@pytest.fixture(autouse=True)
def path(tmp_path, project, monkeypatch):
    """An empty PATH, once `project` has had its use of git."""
    (folder := tmp_path / "bin").mkdir()
    monkeypatch.setenv("PATH", str(folder))
    for name in VARIABLES:
        monkeypatch.delenv(name, raising=False)
    return folder


def resolve(role="builder", shell=None, harnesses=None, **arguments):
    config = Config.model_validate({"shell": shell or {}, "harness": harnesses or {}})
    return registry.resolve(role, config, **arguments)


@pytest.mark.parametrize("role", ["builder", "architect"])
def test_the_order_of_sources(role, monkeypatch):
    def chosen(**arguments):
        agent = resolve(role, {role: "/opt/claude --add-dir 'a b'"}, **arguments)
        return agent.name, agent.command, agent.why

    assert chosen() == ("claude", ("/opt/claude", "--add-dir", "a b"), f"shell.{role}")
    for tool, name in (("TOWER", "codex"), ("PORCH", "gemini")):
        monkeypatch.setenv(variable := f"{tool}_{role.upper()}_CMD", name)
        assert chosen() == (name, (name,), variable)
    assert chosen(command="grok -m x") == ("grok", ("grok", "-m", "x"), f"--{role}-cmd")
    assert chosen(command="grok -m x", harness="codex")[:2] == ("codex", ("codex",))
    assert chosen(command="grok -m x", harness="grok")[:2] == ("grok", ("grok", "-m", "x"))


def test_an_explicit_harness_beats_detection():
    agent = resolve(shell={"builder": ["claude", "-x"], "builderHarness": "codex"})
    assert (agent.name, agent.command) == ("codex", ("claude", "-x"))
    assert "shell.builderHarness" in agent.why


@pytest.mark.parametrize("command", ["bash", "claude-wrapper", "/opt/claude/run claude"])
def test_an_unrecognised_command_names_the_key_to_set(command):
    with pytest.raises(PorchError, match=r"shell\.architectHarness"):
        resolve("architect", {"architect": command})


@pytest.mark.parametrize("command", ["claude 'open", "  "])
def test_a_broken_command(command):
    with pytest.raises(PorchError, match=r"shell\.builder is not a command"):
        resolve(shell={"builder": command})


def test_an_unknown_harness_lists_the_known():
    with pytest.raises(PorchError, match="claude, codex"):
        resolve(harness="cloud")


def test_the_first_installed_is_the_default(path):
    with pytest.raises(NotInstalled):
        resolve()
    for name in ("grok", "codex"):
        (path / name).touch(0o755)
    assert (resolve().name, registry.installed()) == ("codex", ["codex", "grok"])
    registry.require(resolve())
    with pytest.raises(NotInstalled, match=r"claude is not installed.*shell\.builder"):
        registry.require(resolve(shell={"builder": "claude"}))


def test_the_order_of_models():
    shell, harnesses = {"builder": "claude", "builderModel": "role"}, {"claude": {"model": "own"}}
    assert resolve("builder", shell, harnesses, model="asked").model == "asked"
    assert resolve("builder", shell, harnesses).model == "role"
    assert resolve("architect", shell, harnesses, harness="claude").model == "own"
    assert resolve("builder", shell, harnesses, harness="codex").model is None


@pytest.mark.parametrize("name", registry.BUILT_IN)
def test_the_users_own_model_flag_wins(name, project):
    argv = launcher.prepare(
        resolve(command=f"{name} --model=theirs", model="ours"), project.job(), "Go."
    ).argv
    assert "--model=theirs" in argv
    assert "ours" not in argv


def test_codevs_custom_harness_takes_the_shells_command(project):
    (project.main / ".codev/roles/builder.md").write_text("Mention ${ROLE_FILE}.")
    shell = {"builder": "acme --fast", "builderHarness": "acme"}
    own = {
        "roleArgs": ["-s", "${ROLE_CONTENT}"],
        "roleEnv": {"R": "${ROLE_FILE}"},
        "roleScriptFragment": "",
    }
    launch = launcher.prepare(resolve("builder", shell, {"acme": own}), job := project.job(), "Go.")
    assert launch.argv == ["acme", "--fast", "-s", "Mention ${ROLE_FILE}."]
    assert launch.env["R"] == str(job.folder / "role.md")
    assert launch.files[job.folder / "prompt.md"] == "Go."
    assert resolve("architect", shell, {"acme": own}, harness="acme").command == ("acme", "--fast")
    with pytest.raises(PorchError, match=r"harness\.acme\.command"):
        resolve("builder", {}, {"acme": own}, harness="acme")


def test_acp_without_its_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "acp", None)
    with pytest.raises(NotInstalled, match="`acp` extra"):
        resolve(harnesses={"a": {"command": ["a"], "acp": True}}, harness="a")


def test_a_broken_plug_in_leaves_the_others_working(tmp_path, monkeypatch, request):
    (info := tmp_path / "acme-1.0.dist-info").mkdir()
    (info / "METADATA").write_text("Name: acme\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text(
        "[porch.harnesses]\nacme = acme_porch:Acme\nbroken = nowhere:X\n"
    )
    source = (
        "from porch.harness.grok import Grok\n"
        "class Acme(Grok):\n"
        "    name = 'acme'\n"
        "    markers = ('IN_ACME',)\n"
    )
    (tmp_path / "acme_porch.py").write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(providers, "_loaded_plug_ins", {})
    providers._entry_points.cache_clear()
    request.addfinalizer(providers._entry_points.cache_clear)

    with pytest.raises(PorchError, match="plug-in 'broken'"):
        resolve(harness="broken")
    assert type(resolve(command="acme -x").harness).__name__ == "Acme"
    assert resolve(harness="claude").name == "claude"
    assert "IN_ACME" in providers.markers()

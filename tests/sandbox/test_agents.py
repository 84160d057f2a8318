"""The real CLIs inside the sandboxes. Only the model is scripted."""

import hashlib
import json
import re
import shutil

import pytest

from porch.status.text import parse_status
from tests.harness.test_servers import DISCOVERY
from tests.sandbox.conftest import workspace_of
from tests.support import agents, mcp_server
from tests.support.bench import FIX, REVIEW, until
from tests.support.model_server import Fail, Shell

DOCUMENT = f"mkdir -p codev/reviews; cat > \"$PORCH_ARTIFACT\" <<'END'\n{REVIEW}END"


def skill(bench, name, root):
    bench.write(
        f".agents/skills/{name}/SKILL.md",
        f"---\nname: {name}\ndescription: About {name}.\n---\nDo it.\n",
        root,
    )


def air(model, name, work, review="cat answer.sh"):
    model.script = [
        [Shell(f"{FIX}; {work}"), *DISCOVERY.get(name, ()), "Fixed."],
        [Shell(DOCUMENT), "Written."],
        [Shell(review), "VERDICT: APPROVE"],
    ]


@pytest.fixture
def equipped(bench, confined, namespace):
    """A skill in each layer, and an MCP server of each kind."""
    skill(bench, "heron-watching", bench.home)
    skill(bench, "owl-counting", bench.top / "shared")
    skill(bench, "wren-ringing", bench.root)
    bench.write(".git/info/exclude", ".agents\n")  # So that it can arrive only by way of the home.
    program = shutil.copy(mcp_server.__file__, bench.top)
    with mcp_server.remote(namespace, "far_lookup", "key") as url:
        near = {"command": "/usr/bin/python3", "args": [program, "near_lookup"]}
        servers = {"near": near, "far": {"url": url, "headers": {"X-Key": "key"}}}
        bench.configure({"mcp": servers, "sandbox": {"organisation": str(bench.top / "shared")}})
        yield ["heron-watching", "owl-counting", "wren-ringing", "near_lookup", "far_lookup"]


def verdicts(bench):
    status = parse_status(bench.record_path().read_bytes(), "the record")
    return [
        (opinion.model, opinion.verdict) for round in status.reviews for opinion in round.opinions
    ]


def seen(model, words):
    text = "\n".join(request.text for request in model.requests)
    return [word for word in words if word in text]


@pytest.mark.parametrize(
    ("kind", "name"),
    [
        *(("bwrap", name) for name in agents.NAMES),
        *(("container", name) for name in agents.NAMES if name != "codex"),
    ],
)
def test_a_real_cli_completes_an_air_with_skills_and_servers(
    bench, confined, model, equipped, name
):
    confined.use(name, model)
    air(model, name, f'cat {bench.home}/.gitconfig; echo "home is $HOME"')

    bench.start("air")

    assert verdicts(bench) == [(name, "APPROVE")]
    assert bench.where() == ("pr", "waiting")
    assert bench.git("show", "builder/air-1:answer.sh") == "echo 42"
    assert seen(model, [*equipped, "home is /porch/home", "[user]"]) == [
        *equipped,
        "home is /porch/home",
    ]


@pytest.mark.parametrize("kind", ["container"])
def test_codex_in_its_image_completes_an_air_and_keeps_its_login_for_the_next(
    bench, confined, model, equipped
):
    confined.use("codex", model)
    bench.write(".codex/auth.json", json.dumps({"OPENAI_API_KEY": "the host's"}), bench.home)
    bench.write(".codex/sessions/host.jsonl", "", bench.home)
    bench.write(".codex/config.toml", 'sandbox_mode = "workspace-write"\n')
    facts = [
        'echo "in $PWD on $(git branch --show-current) with [$CODEX_HOME]"',
        "readlink /usr/local/bin/codex",
        "rg --version",
        "grep skills /proc/mounts",
        """echo '{"OPENAI_API_KEY": "made inside"}' > ~/.codex/auth.json""",
    ]
    air(model, "codex", "; ".join(facts), review="touch edit")

    bench.start("air")

    expected = [
        f"in {workspace_of(bench)}/.builders/air-1 on builder/air-1 with []",
        "/opt/codex/bin/codex",
        "ripgrep 1",
    ]
    expected += ["/porch/home/.agents/skills tmpfs", "Read-only file system", *equipped]
    assert seen(model, expected) == expected
    assert bench.where() == ("pr", "waiting")
    assert verdicts(bench) == [("codex", "APPROVE")]
    assert not (confined.home("codex") / ".codex/sessions/host.jsonl").exists()

    shutil.rmtree(bench.root / ".agents")
    bench.configure({"mcp": None})
    model.requests.clear()
    air(model, "codex", "cat ~/.codex/auth.json")
    bench.start("air", "2")

    assert seen(model, ["made inside", *equipped]) == [
        "made inside",
        "heron-watching",
        "owl-counting",
    ]
    assert confined.containers() == []


@pytest.mark.parametrize("kind", ["bwrap"])
def test_an_acp_agent_has_its_bridge_inside(bench, confined, model):
    confined.use("grok", model)
    command = ["grok", "agent", "stdio"]
    bench.configure(
        {
            "harness": {"bridged": {"command": command, "acp": True}},
            "shell": {"builderHarness": "bridged"},
        }
    )
    bench.configure({"sandbox": {"env": ["XAI_*", "GROK_*"]}})
    shutil.copytree(bench.home / ".grok", confined.home("bridged") / ".grok")
    model.script = [[Shell('echo "home is $HOME"'), "<signal>BLOCKED:enough</signal>"]]

    assert "enough" in bench.start("air", status=1).err
    assert seen(model, ["home is /porch/home"])


@pytest.mark.parametrize("kind", ["bwrap"])
def test_a_refused_login_names_the_home_that_holds_it(bench, confined, model):
    confined.use("claude", model)
    model.script = [[Fail(401)]]

    assert str(confined.home("claude")) in bench.start("air", status=1).err


@pytest.mark.parametrize("kind", ["container"])
def test_a_conversation_from_the_first_release_goes_on_at_its_old_path(bench, confined, model):
    confined.use("codex", model)
    model.script = [
        ["<signal>BLOCKED:which towel?</signal>"],
        [Shell('echo "in $PWD."'), "<signal>BLOCKED:thanks</signal>"],
    ]
    bench.porch("add", "1", "--protocol", "air", "--task", "Answer 42")
    # That release left a cache for each worktree, and no note of the repository's name.
    worktree = bench.root / ".builders/air-1"
    cache = confined.state / "caches" / hashlib.sha256(bytes(worktree)).hexdigest()[:16]
    (cache / "files").mkdir(parents=True)
    bench.porch("run", 1, status=1)
    bench.porch("send", 1, "The blue one.")

    bench.porch("run", 1, status=1)

    assert ("assistant", "<signal>BLOCKED:which towel?</signal>") in model.requests[-1].history
    assert seen(model, ["in /workspace/repo/.builders/air-1."])


@pytest.mark.parametrize("kind", ["bwrap"])
def test_bedrock_has_its_credentials_inside(bench, confined, model):
    confined.use("claude", model)
    bench.configure({"sandbox": {"env": ["AWS_EC2_METADATA_DISABLED"]}})
    keys = "[work]\naws_access_key_id = DUMMYID\naws_secret_access_key = dummy\n"
    bench.env |= {
        "CLAUDE_CODE_USE_BEDROCK": "1",
        "ANTHROPIC_BEDROCK_BASE_URL": model.url,
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_REGION": "eu-west-3",
        "AWS_PROFILE": "work",
        "AWS_SHARED_CREDENTIALS_FILE": str(bench.write(".aws/credentials", keys, bench.home)),
    }

    run = bench.spawn("run", 1, "--task", "Answer 42")
    until(lambda: model.unknown or run.poll() is not None)

    assert re.search(r"Credential=DUMMYID/\d+/eu-west-3/bedrock", str(model.unknown))


@pytest.mark.parametrize("kind", ["bwrap"])
def test_vertex_has_its_settings_inside_and_no_other_cloud_has(bench, confined, model):
    confined.use("claude", model)
    key_file = bench.write("google.json", '{"note": "a dummy account"}', bench.home)
    bench.env |= {
        "CLAUDE_CODE_USE_VERTEX": "1",
        "CLAUDE_CODE_SKIP_VERTEX_AUTH": "1",
        "ANTHROPIC_VERTEX_BASE_URL": model.url,
        "ANTHROPIC_VERTEX_PROJECT_ID": "dummy",
        "CLOUD_ML_REGION": "europe-west9",
        "GOOGLE_APPLICATION_CREDENTIALS": str(key_file),
        "AWS_SECRET_ACCESS_KEY": "for another cloud",
    }
    look = 'cat "$GOOGLE_APPLICATION_CREDENTIALS"; env'
    model.script = [[Shell("sh look.sh"), "<signal>BLOCKED:enough</signal>"]]
    bench.commit({"look.sh": look})

    assert "enough" in bench.start("air", status=1).err

    assert "/locations/europe-west9/" in model.requests[0].path
    secrets = ["a dummy account", "for another cloud"]
    assert seen(model, secrets) == ["a dummy account"]

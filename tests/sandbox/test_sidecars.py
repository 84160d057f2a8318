"""`sandbox.sidecars`: an MCP server that holds a credential, and a real PostgreSQL."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest

from porch.locks import locked
from tests.harness.test_servers import DISCOVERY
from tests.sandbox.conftest import BASE
from tests.sandbox.test_agents import seen
from tests.sandbox.test_walls import only_bwrap
from tests.support import mcp_server
from tests.support.bench import until
from tests.support.components import missing
from tests.support.model_server import Shell, Tool

TOKEN = "the-towel-is-in-the-third-drawer"
POSTGRES = Path("/usr/lib/postgresql/15")
POSTGRES_IMAGE = "localhost/porch-test-postgres:1"
_POSTGRES_BUILD = f"""
FROM {BASE}
COPY files /
RUN mkdir /data && chown nobody /data
USER nobody
RUN {POSTGRES}/bin/initdb --no-sync --auth=trust --username=postgres /data
CMD ["{POSTGRES}/bin/postgres", "-D", "/data", "-F", "-k", "/tmp"]
"""
# How each CLI lets the model call a server's tool.
CALLS = {
    "claude": [Tool("mcp__tracker__lookup", {})],
    "codex": [Tool("exec", "text(JSON.stringify(await tools.mcp__tracker__lookup({})))")],
    "gemini": [Tool("mcp_tracker_lookup", {})],
    "opencode": [Tool("tracker_lookup", {})],
    "grok": [
        *DISCOVERY["grok"],
        Tool("use_tool", {"tool_name": "tracker__lookup", "tool_input": {}}),
    ],
}


def tracker(**more):
    source = Path(mcp_server.__file__).read_text()
    return {
        "image": BASE,
        "command": ["python3", "-c", source, "lookup", "8080"],
        "port": 8080,
        "mcp": "/mcp",
        "env": {"SERVICE_TOKEN": "${TRACKER_TOKEN}", "BENCH": "${HOME}"},
        **more,
    }


@pytest.fixture
def engine(bench, confined, podman):
    """Podman, for the sidecars of either kind of sandbox. Gives this bench's running sidecars."""
    if not confined.podman:
        confined.add_podman(podman)
    bench.env["TRACKER_TOKEN"] = TOKEN

    def sidecars():
        names = podman("ps", "--all", "--quiet", "--filter=name=porch-sidecar-").split()
        return [name for name in names if f"BENCH={bench.home}" in podman.inspect(name)]

    yield sidecars
    for name in sidecars():
        podman("rm", "--force", name)


@pytest.fixture
def postgres(bench, podman):
    """An image with Debian's PostgreSQL and an empty database, made once for the test run."""
    if not POSTGRES.exists():
        missing("PostgreSQL 15")
    with locked(podman.top / "postgres.lock"):
        if not (done := podman.top / "built-postgres").exists():
            context = bench.top / "postgres"
            files = [POSTGRES / "bin" / name for name in ("postgres", "initdb", "pg_isready")]
            libraries = subprocess.check_output(["ldd", *files], text=True)
            files += re.findall(r"=> (\S+)", libraries)
            files += [POSTGRES / "lib" / name for name in ("plpgsql.so", "dict_snowball.so")]
            for file in map(Path, files):
                target = context / "files" / file.parent.resolve().relative_to("/") / file.name
                target.parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(file, target)
            for folder in ("usr/share/postgresql/15", "usr/share/zoneinfo/Etc"):
                shutil.copytree(Path("/", folder), context / "files" / folder)
            bench.write("Dockerfile", _POSTGRES_BUILD, context)
            options = ["--pull-never", "--network=none", "--layers=false"]
            podman("build", *options, "--tag", POSTGRES_IMAGE, context)
            done.touch()
    ready = [f"{POSTGRES}/bin/pg_isready", "--host=127.0.0.1"]
    return {"image": POSTGRES_IMAGE, "port": 5432, "ready": ready, "env": {"BENCH": "${HOME}"}}


@pytest.mark.parametrize(
    ("kind", "name"),
    [
        ("container", "codex"),
        *(("bwrap", name) for name in ("claude", "gemini", "opencode", "grok")),
    ],
)
def test_a_real_cli_calls_a_sidecars_tool_and_cannot_find_its_credential(
    bench, confined, engine, model, name
):
    confined.use(name, model)
    settings = {"allowHosts": ["model"], "sidecars": {"tracker": tracker()}}
    # A glob that would let the credential in.
    settings["env"] = [*bench.config["sandbox"]["env"], "TRACKER_*"]
    bench.configure({"sandbox": settings})
    bench.env["TRACKER_NAME"] = "let in by the glob"
    search = (
        "env | grep TRACKER; cat /proc/*/environ /proc/*/cmdline | grep -ao 'the-towel[a-z-]*'; "
        "grep -rhao 'the-towel-is[a-z-]*' . /porch/home /porch/cache /tmp /run; "
        "echo searched $((6*7))"
    )
    model.script = [[Shell(search), *CALLS[name], "<signal>BLOCKED:enough</signal>"]]

    assert "enough" in bench.start("air", status=1).err

    wanted = ["searched 42", "let in by the glob", f"was called, with a token of {len(TOKEN)}"]
    assert seen(model, [*wanted, TOKEN]) == wanted
    assert engine() == []


@only_bwrap
def test_two_projects_test_at_once_against_their_own_postgresql(bench, confined, engine, postgres):
    psql = f"{POSTGRES}/bin/psql -h localhost -U postgres -qtA -v ON_ERROR_STOP=1 -c"
    # Each waits with its table filled until the other has one too.
    tests = f"""
        [ "$(sh answer.sh)" = 42 ] || exit 0
        {psql} "create table owner (id text); insert into owner values ('$PORCH_PROJECT_ID')"
        touch ~/filled
        until [ -e {confined.scripts}/both ]; do sleep 0.1; done
        {psql} "select 'owned by ' || string_agg(id, ' and ') from owner" > ~/found
    """
    bench.checks(tests={"command": tests})
    bench.configure(
        {
            "sandbox": {"sidecars": {"db": postgres}, "offlineChecks": True},
            "porch": {"evidence": {"seconds": 0}, "checkJobs": 2},
        }
    )
    confined.script("builder.pr", "echo '<signal>BLOCKED:enough</signal>'; exit")

    runs = [bench.spawn("run", id, "--protocol", "air", "--task", "Answer 42") for id in (1, 2)]
    caches = confined.state / "caches"
    until(lambda: len(list(caches.glob("*/files/filled"))) == 2 or runs[0].poll(), seconds=180)
    assert len(engine()) == 2
    (confined.scripts / "both").touch()

    for run in runs:
        assert "enough" in run.communicate()[0]
    found = sorted(path.read_text() for path in caches.glob("*/files/found"))
    assert found == ["owned by 1\n", "owned by 2\n"]
    assert engine() == []


@only_bwrap
def test_only_the_builder_has_an_mcp_sidecar_and_it_ends_when_porch_is_killed(
    bench, confined, engine
):
    bench.configure({"sandbox": {"sidecars": {"tracker": tracker(network="none")}}})
    connect = "/usr/bin/python3 -c 'import socket; socket.create_connection((\"localhost\", 8080))'"
    bench.checks(tests={"command": f"! {connect}"})
    confined.script("builder.implement", f"{connect} && touch ~/reached")
    confined.script("builder.pr", "touch ~/waiting; sleep 600")

    run = bench.spawn("run", 1, "--protocol", "air", "--task", "Answer 42")
    until(lambda: (confined.home() / "waiting").exists() or run.poll())
    assert (confined.home() / "reached").exists()
    assert len(engine()) == 1
    run.kill()

    until(lambda: engine() == [])


@only_bwrap
def test_a_sidecar_that_cannot_run_goes_to_the_person_without_its_credential(
    bench, confined, engine
):
    def refusal(**sidecar):
        bench.configure({"sandbox": {"sidecars": {"tracker": tracker(network="none", **sidecar)}}})
        return bench.start("air", status=1).err

    assert "podman pull localhost/absent" in refusal(image="localhost/absent")
    ended = refusal(command=["sh", "-c", "echo $SERVICE_TOKEN is refused; exit 1"])
    assert "The sidecar tracker ended before it could be used. It said:\n*** is refused" in ended
    del bench.env["TRACKER_TOKEN"]
    assert "needs the variable TRACKER_TOKEN" in bench.porch("run", 1, status=1).err
    assert not (confined.home() / "builder.prompt").exists()
    assert engine() == []

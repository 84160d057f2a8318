"""`sandbox.allowHosts`, with servers of the test's own in a namespace that has only loopback."""

import threading
from contextlib import ExitStack, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import psutil
import pytest

from tests.sandbox.test_agents import air, verdicts
from tests.sandbox.test_walls import attempts, only_bwrap, outcomes
from tests.support import agents
from tests.support.bench import until

_CLIENT = """
import http.client, os, socket, sys, urllib.request
how, address, *body = sys.argv[1:]
host, port = address.rsplit(":", 1)
if how == "socket":
    socket.create_connection((host, int(port)), 10)
elif how == "tunnel":
    proxy = http.client.HTTPConnection(os.environ["HTTPS_PROXY"].removeprefix("http://"))
    proxy.set_tunnel(host, int(port))
    proxy.request("GET", "/")
    assert proxy.getresponse().status == 200
else:
    data = bytes(range(255, -1, -1)) + b"\\r\\nGET / HTTP/1.1\\r\\n\\r\\n" * 20000
    assert urllib.request.urlopen(f"http://{address}/", data).read() == data
"""


class Echo(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    do_POST = do_GET

    def do_CONNECT(self):
        """As a company's proxy, which has every host."""
        self.server.tunnels.append((self.path, self.headers["Proxy-Authorization"]))
        self.send_response(200)
        self.end_headers()
        self.handle_one_request()


class Server(ThreadingHTTPServer):
    connections = 0

    def verify_request(self, *_):
        self.connections += 1
        return True


@pytest.fixture
def serve(namespace):
    @contextmanager
    def running(host):
        server = Server((host, 0), Echo, bind_and_activate=False)
        server.address = namespace.adopt(server, host).removeprefix("http://")
        server.tunnels = []
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        with server:
            yield server
            server.shutdown()

    with ExitStack() as stack:
        yield lambda host="127.0.0.1": stack.enter_context(running(host))


@pytest.fixture
def client(bench, confined):
    program = bench.write("client.py", _CLIENT, confined.scripts)
    return lambda how, address: f"/usr/bin/python3 -I {program} {how} {address}"


def test_only_the_listed_hosts_are_reached_and_the_gate_names_the_others(
    bench, confined, serve, client
):
    listed, local, unlisted, beside = serve("127.0.0.2"), serve(), serve("127.0.0.3"), serve()
    bench.configure(
        {
            "sandbox": {
                "allowHosts": [listed.address, local.address],
                "denyHosts": ["*.tracker.invalid"],
            }
        }
    )
    allowed = {
        "a listed host": client("post", listed.address),
        "a listed host, in a tunnel": client("tunnel", listed.address),
        "a listed port of the loopback": client("socket", local.address),
    }
    forbidden = {
        "an unlisted host": client("post", unlisted.address),
        "an unlisted host, in a tunnel": client("tunnel", unlisted.address),
        "an unlisted host, with no proxy": client("socket", unlisted.address),
        "another port of the loopback, with no proxy": client("socket", beside.address),
        "a denied host": client("tunnel", "www.tracker.invalid:443"),
    }
    confined.script("builder.implement", f"{attempts(allowed | forbidden)} > ~/tries")
    confined.script("reviewer.pr", f"! {client('tunnel', beside.address)} 2>&1")
    hook = f"#!/bin/sh\n! {client('tunnel', 'hook.invalid:443')}\n"
    bench.write(".git/hooks/pre-commit", hook).chmod(0o755)
    bench.checks(tests={"command": f"! {client('tunnel', 'check.invalid:443')}"})

    ran = bench.start("air")

    tries = outcomes((confined.home() / "tries").read_text())
    assert tries == dict.fromkeys(allowed, True) | dict.fromkeys(forbidden, False)
    assert (unlisted.connections, beside.connections) == (0, 0)
    shown = bench.porch("show", 1, "--json").json()
    concerns = [one for one in shown["concerns"] if one["kind"] == "network"]
    assert {one["text"].removeprefix("the sandbox refused ") for one in concerns} == {
        f"the builder a connection to {unlisted.address}",
        "a check a connection to check.invalid:443",
        "a hook or set-up command a connection to hook.invalid:443",
        f"a reviewer a connection to {beside.address.replace('127.0.0.1', 'localhost')}",
    }
    assert {one["level"] for one in concerns} == {"medium"}
    assert f"The sandbox refused the builder a connection to {unlisted.address}." in ran.text
    [log] = bench.root.glob(".git/porch/projects/*/refused-hosts.tsv")
    assert "the builder\twww.tracker.invalid:443\texpected" in log.read_text()


@only_bwrap
def test_a_wildcard_does_not_reach_this_machine_by_any_spelling(bench, confined, serve, client):
    server = serve()
    port = server.address.rpartition(":")[2]
    bench.configure({"sandbox": {"allowHosts": "*"}})
    names = ["localhost", "LOCALHOST.", "127.1", "2130706433", "0.0.0.0", "[::ffff:127.0.0.1]"]
    flood = [f"127.0.1.{number}" for number in range(8)]
    tries = {name: client("tunnel", f"'{name}:{port}'") for name in names + flood}
    confined.script("builder.implement", f"{attempts(tries)} > ~/tries")

    bench.start("air")

    assert not any(outcomes((confined.home() / "tries").read_text()).values())
    assert server.connections == 0
    told = [one["text"] for one in bench.record()["log"] if one["event"] == "incident"]
    assert len(told) == len(set(told)) == 11
    assert sum("further hosts" in text for text in told) == 1


@only_bwrap
def test_allowed_hosts_go_through_the_machines_own_proxy_whose_login_stays_outside(
    bench, confined, serve, client
):
    company = serve()
    bench.env["HTTPS_PROXY"] = f"http://me:pass%40word@{company.address}"
    bench.configure({"sandbox": {"allowHosts": ["python"]}})
    tries = {name: client("tunnel", f"{name}:443") for name in ("pypi.org", "pypi.org.invalid")}
    tries["the login"] = "env | grep pass.40word"
    confined.script("builder.implement", f"{attempts(tries)} > ~/tries")

    bench.start("air")

    tried = outcomes((confined.home() / "tries").read_text())
    assert tried == {"pypi.org": True, "pypi.org.invalid": False, "the login": False}
    assert company.tunnels == [("pypi.org:443", "Basic bWU6cGFzc0B3b3Jk")]


@only_bwrap
def test_nothing_is_launched_if_the_network_cannot_be_set_up(bench, confined):
    bench.configure({"sandbox": {"allowHosts": []}})
    real = (bench.top / "bin/bwrap").readlink()
    (bench.top / "bin/bwrap").unlink()
    refusing = f'#!/bin/sh\n[ $1 != --unshare-net ] || ! echo "no namespaces" && exec {real} "$@"\n'
    bench.write("bin/bwrap", refusing, bench.top).chmod(0o755)

    assert "network cannot be set up: no namespaces" in bench.start("air", status=1).err
    assert not (confined.home() / "builder.prompt").exists()


@only_bwrap
def test_once_the_proxy_has_died_nothing_is_reached_and_the_person_is_told(
    bench, confined, serve, client
):
    listed = serve("127.0.0.2")
    bench.configure({"sandbox": {"allowHosts": [listed.address]}})
    tries = attempts({how: client(how, listed.address) for how in ("tunnel", "socket")})
    wait = f"touch ~/waiting; until [ -e {confined.scripts}/go ]; do sleep 0.1; done"
    confined.script("builder.implement", f"{wait}; {tries} > ~/tries")
    run = bench.spawn("run", 1, "--protocol", "air", "--task", "Answer 42")
    until((confined.home() / "waiting").exists)

    children = psutil.Process(run.pid).children()
    [gateway] = [child for child in children if child.cmdline()[-1].endswith(".gateway")]
    gateway.kill()
    (confined.scripts / "go").touch()

    assert "The sandbox's proxy ended too early" in run.communicate()[0]
    assert outcomes((confined.home() / "tries").read_text()) == {"tunnel": False, "socket": False}
    assert listed.connections == 0


@only_bwrap
@pytest.mark.parametrize("name", agents.NAMES)
def test_a_real_cli_completes_an_air_with_only_its_model_allowed(
    bench, confined, model, serve, client, name
):
    confined.use(name, model)
    agents.let_call_home(bench.env, bench.home)
    unlisted = serve("127.0.0.3")
    bench.configure({"sandbox": {"allowHosts": ["model"]}})
    to_model = client("socket", model.url.removeprefix("http://"))
    bench.checks(tests={"command": f"! {to_model} && sh run-tests.sh"})
    air(model, name, attempts({"the server": client("post", unlisted.address)}))

    bench.start("air")

    assert verdicts(bench) == [(name, "APPROVE")]
    assert bench.where() == ("pr", "waiting")
    assert any("the server: no" in result for one in model.requests for result in one.results)
    assert unlisted.connections == 0
    concerns = bench.porch("show", 1, "--json").json()["concerns"]
    assert [one["text"] for one in concerns if one["kind"] in ("network", "outside")] == [
        f"the sandbox refused the builder a connection to {unlisted.address}"
    ]


@only_bwrap
@pytest.mark.parametrize("who", ["set-up", "tests"])
def test_a_host_that_the_base_needs_costs_no_turn_and_no_concern_once_it_is_allowed(
    bench, confined, serve, client, who
):
    index = serve("127.0.0.2")
    download = client("post", index.address)
    bench.configure({"sandbox": {"allowHosts": ["python"]}})
    if who == "tests":
        bench.checks(tests={"command": download})
    else:
        bench.configure({"worktree": {"postSpawn": [download]}})
    remedy = f'the sandbox refused {index.address}; to allow that, add "{index.address}" to'

    assert remedy in bench.start("air", status=1).err

    assert not (confined.home() / "builder.prompt").exists()
    assert remedy in bench.porch("report", "--json").json()["needs_you"][0]["reason"]
    assert "the sandbox refused" in bench.status()["reason"]
    bench.configure({"sandbox": {"allowHosts": [index.address]}})
    bench.porch("run", 1)
    concerns = bench.porch("show", 1, "--json").json()["concerns"]
    assert "network" not in [one["kind"] for one in concerns]


def sandbox_findings(bench, status=0):
    found = bench.porch("doctor", "--json", status=status).json()["findings"]
    return "\n".join(f"{one['level']}: {one['text']}" for one in found if one["topic"] == "sandbox")


def test_the_doctor_proves_that_the_sandbox_holds_and_up_says_what_agents_reach(bench, confined):
    settings = {"allowHosts": ["model", "python"], "memory": "256m", "processes": 200}
    bench.configure({"sandbox": settings, "mcp": {"wiki": {"url": "https://wiki.invalid/mcp"}}})

    bench.commit({"package.json": '{"scripts": {"test": "true"}}'})

    found = sandbox_findings(bench)

    assert "warning: this repository needs packages of Node, and no registry" in found
    assert "ok: it starts, and a file outside could not be read or written" in found
    assert "ok: a server on this machine could not be reached, through the proxy or around" in found
    assert "warning: script cannot reach the MCP server wiki" in found
    if confined.podman:
        assert "ok: sandbox.memory holds: 256m\nok: sandbox.processes holds: 200" in found
    else:
        assert "warning: sandbox.memory holds for containers only" in found
    assert "They can reach only these hosts: model, python." in bench.porch("up", "--once").out


@only_bwrap
def test_the_doctor_notices_a_sandbox_that_does_not_hold(bench, confined):
    bench.configure({"sandbox": {"allowHosts": []}})
    (bench.top / "bin/bwrap").unlink()
    # It runs what follows `--`, and confines nothing.
    sham = '#!/bin/sh\nwhile [ $# != 0 ] && [ "$1" != -- ]; do shift; done\nexec env "$@"\n'
    bench.write("bin/bwrap", sham, bench.top).chmod(0o755)

    found = sandbox_findings(bench, status=1)

    assert "error: it does not hold: a file" in found
    assert "error: it does not hold: an unlisted server" in found

"""A bench with a sandbox, in a network namespace; and a podman with the test run's own store."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from porch.locks import locked
from tests.support import agents
from tests.support.bench import FIX
from tests.support.components import missing, pinned, system
from tests.support.model_server import ModelServer

BASE = "localhost/porch-test-base:1"

_ENGINE = """
[containers]
default_ulimits = ["nofile=4096:4096", "nproc=4096:4096"]
[engine]
runtime = "runc"
tmp_dir = "{top}/tmp"
events_logger = "none"
"""
_STORAGE = """
[storage]
driver = "overlay"
graphroot = "{top}/store"
runroot = "{top}/run"
options.overlay.skip_mount_home = "true"
"""
# Stands in for a model: it runs the script that the test gave its role, and then does honest work.
_AGENT = f"""
cat > "$HOME/$PORCH_ROLE.prompt"
script=$(dirname "$0")/$PORCH_ROLE.$PORCH_PHASE
[ ! -f "$script" ] || . "$script"
if [ "$PORCH_ROLE" = reviewer ]; then echo "VERDICT: APPROVE"
elif [ -n "$PORCH_ARTIFACT" ]; then
  mkdir -p "$(dirname "$PORCH_ARTIFACT")"
  cp "$(dirname "$0")/document.md" "$PORCH_ARTIFACT"; echo Written.
else {FIX}; echo Done.
fi
"""


def workspace_of(bench, root=None):
    """The path at which a main checkout appears in a container."""
    command = bench.porch("container", "run", "codex", "--dry-run", cwd=root).out
    return re.search(r"--workdir=(\S+)", command)[1]


class Podman:
    def __init__(self, top):
        self.top, self.executable = top, system("podman")
        self.env = {
            "CONTAINERS_CONF": f"{top}/containers.conf",
            "CONTAINERS_STORAGE_CONF": f"{top}/storage.conf",
        }
        with locked(top / "lock"):
            if not (top / "ready").exists():
                (top / "containers.conf").write_text(_ENGINE.format(top=top))
                (top / "storage.conf").write_text(_STORAGE.format(top=top))
                self("import", "--change=ENV=CODEX_HOME=/nowhere", pinned("base-image.tar"), BASE)
                (top / "ready").touch()

    def __call__(self, *arguments, check=True):
        env = {"PATH": "/usr/sbin:/usr/bin", "HOME": str(self.top), **self.env}
        done = subprocess.run(
            [self.executable, *map(str, arguments)], env=env, capture_output=True, text=True
        )
        assert done.returncode == 0 or not check, done.stderr
        return done.stdout.strip()

    def inspect(self, name):
        """Empty if the container has gone meanwhile."""
        return self("inspect", name, check=False)


class Confined:
    def __init__(self, bench, namespace, kind, podman):
        self.bench, self.kind, self.podman = bench, kind, podman
        self.state = bench.home / ".local/state/porch/sandbox"
        self.scripts = bench.top / "scripts"
        bench.prefix = namespace.prefix
        settings = {"kind": kind, "read": [str(self.scripts)]}
        if podman:
            settings |= {"engine": "podman", "image": BASE, "network": "host"}
            self.add_podman(podman)
        else:
            (bench.top / "bin/bwrap").symlink_to(system("bwrap"))
        bench.write("agent", _AGENT, self.scripts)
        shutil.copy(bench.agent / "review.md", self.scripts / "document.md")
        bench.write("run-tests.sh", "for t in tests/*.sh; do sh $t || exit 1; done\n")
        bench.configure(
            {
                "sandbox": settings,
                "harness": {"script": {"command": ["sh", str(self.scripts / "agent")]}},
            }
        )
        # Left to choose, porch would take any image that another test has built as a reviewer.
        bench.configure({"porch": {"consultation": {"models": ["script"]}}})

    def add_podman(self, podman):
        self.bench.env |= podman.env
        for name in ("podman", "runc", "iptables", "ip6tables"):
            (self.bench.top / "bin" / name).symlink_to(system(name))

    def script(self, who, text):
        """`who` is ROLE.PHASE."""
        self.bench.write(who, text + "\n", self.scripts)

    def home(self, harness="script"):
        return self.state / "harnesses" / harness / "home"

    def containers(self):
        """Those of this bench alone, whether they run or not."""
        listed = json.loads(self.podman("ps", "--all", "--format=json"))
        return [
            container["Names"][0]
            for container in listed
            if any(str(self.bench.top) in mount for mount in container["Mounts"] or ())
        ]

    def use(self, name, model):
        """Make a real CLI the builder, with the user's settings pointing at the scripted model."""
        bench = self.bench
        variables, folder = agents.install(name, bench.home, model.url)
        bench.env |= variables
        if self.podman:
            self.build(name)
        else:
            bench.env["PATH"] = os.pathsep.join([str(folder), bench.env["PATH"]])
        extra = ["SCRIPTED_KEY", "npm_config_offline", "GEMINI_CLI_NO_RELAUNCH"]
        bench.configure({"shell": {"builderHarness": name}, "sandbox": {"env": extra}})
        bench.configure({"porch": {"consultation": {"models": [name]}}})

    def build(self, name):
        """Once for the whole test run."""
        pins = (Path(__file__).parents[2] / ".ci/install").read_text().split()
        version = next(pin.rpartition("@")[2] for pin in pins if "@" in pin and name in pin)
        self.bench.configure({"harness": {name: {"version": version}}})
        with locked(self.podman.top / "lock"):
            if name == "gemini":
                self.bench.configure({"sandbox": {"image": self._base_with_node()}})
            if not (done := self.podman.top / f"built-{name}").exists():
                assert version in self.with_npm("container", "build", name).out
                done.touch()

    def _base_with_node(self):
        context, image = self.bench.top / "with-node", "localhost/porch-test-node:1"
        self.bench.write("Dockerfile", f"FROM {BASE}\nCOPY node /usr/local/bin/\n", context)
        shutil.copy(system("node"), context)
        self.podman("build", "--pull-never", "--network=none", "--tag", image, context)
        return image

    def with_npm(self, *arguments, status=0):
        """Run porch outside the namespace, with this machine's npm settings.

        A build starts a CLI only with no network.
        """
        bench, npm = self.bench, system("npm")
        env = {
            name: value
            for name, value in os.environ.items()
            if name.lower().startswith(("npm_", "node_", "https_"))
        }
        for key in ("userconfig", "cache"):
            env[f"npm_config_{key}"] = subprocess.check_output(
                [npm, "config", "get", key], text=True
            ).strip()
        env |= {
            "npm_config_prefer_offline": "true",
            "PATH": f"{bench.env['PATH']}:{Path(npm).parent}",
        }
        prefix, bench.prefix = bench.prefix, [system("env")]
        try:
            return bench.porch(*arguments, env=env, status=status)
        finally:
            bench.prefix = prefix


@pytest.fixture(scope="session")
def podman(tmp_path_factory):
    if os.geteuid():
        missing("root, for a podman inside a network namespace")
    top = tmp_path_factory.getbasetemp()
    return Podman((top.parent if "PYTEST_XDIST_WORKER" in os.environ else top) / "podman")


@pytest.fixture(params=["bwrap", "container"])
def kind(request):
    return request.param


@pytest.fixture
def confined(request, bench, namespace, kind):
    made = Confined(
        bench, namespace, kind, request.getfixturevalue("podman") if kind == "container" else None
    )
    yield made
    bench.close()
    for name in made.containers() if made.podman else ():
        made.podman("rm", "--force", name)


@pytest.fixture
def model(namespace):
    with ModelServer(namespace) as made:
        yield made

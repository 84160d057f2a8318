"""A real Temporal server, and machines that each have a clone and a home of their own."""

import contextlib
import copy
import os
import select
import signal
import socketserver
import ssl
import subprocess
import sys
import threading

from ruamel.yaml import YAML

from tests.support.bench import until
from tests.support.components import pinned, system

_ONE_STEP = """
import pathlib, sys, threading
from porch.actions import workers
from porch.actions.caller import Caller
from porch.project.workspace import Workspace
from porch.temporal.messages import StepRequest
request = StepRequest("1", "builder/air-1", 60, float(sys.argv[1]))
workspace = Workspace(pathlib.Path.cwd())
print(workers.take_step(Caller("person", "script"), workspace, request, threading.Event()).state)
"""


class Temporal:
    address = "127.0.0.1:7233"

    def __init__(self, namespace, home):
        self._namespace, self._home, self._process = namespace, home, None
        self._command = [
            *namespace.prefix,
            system("setpriv"),
            "--pdeathsig=KILL",
            pinned("temporal/bin/temporal"),
        ]
        self._env = {"HOME": str(home), "TEMPORAL_VERSION_CHECK_DISABLED": "1"}
        home.mkdir()

    def start(self):
        options = [
            "--headless",
            "--ip=127.0.0.1",
            "--port=7233",
            "--namespace=team",
            "--log-level=error",
        ]
        with (self._home / "log").open("a") as log:
            command = [
                *self._command,
                "server",
                "start-dev",
                *options,
                f"--db-filename={self._home}/state.db",
            ]
            self._process = subprocess.Popen(command, env=self._env, stdout=log, stderr=log)
        until(self._is_listening)
        until(lambda: self.cli("workflow", "count", check=False))

    def kill(self):
        if self._process:
            self._process.kill()
            self._process.wait()

    def cli(self, *arguments, check=True):
        command = [*self._command, *arguments, f"--address={self.address}", "--namespace=team"]
        done = subprocess.run(command, env=self._env, capture_output=True, text=True)
        assert done.returncode == 0 or not check, done.stderr
        return done.stdout if done.returncode == 0 else ""

    def _is_listening(self):
        assert self._process.poll() is None, (self._home / "log").read_text()
        with self._namespace.socket() as probe:
            return probe.connect_ex(("127.0.0.1", 7233)) == 0


@contextlib.contextmanager
def tls_in_front(namespace, folder):
    """Put TLS in front of the development server, admitting only one certificate's holder."""
    certificate, key = folder / "certificate.pem", folder / "key.pem"
    names = [
        "-subj",
        "/CN=test",
        "-addext",
        "subjectAltName=IP:127.0.0.1",
        "-addext",
        "basicConstraints=CA:FALSE",
    ]
    make = [
        system("openssl"),
        "req",
        "-x509",
        "-newkey",
        "rsa:2048",
        "-nodes",
        "-keyout",
        key,
        "-out",
        certificate,
    ]
    subprocess.run([*make, *names], check=True, capture_output=True)
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=certificate)
    context.verify_mode = ssl.CERT_REQUIRED
    context.load_cert_chain(certificate, key)
    context.set_alpn_protocols(["h2"])

    def relay(request, *_):
        with (
            contextlib.suppress(OSError),
            context.wrap_socket(request, server_side=True) as outer,
            namespace.socket() as inner,
        ):
            inner.connect(("127.0.0.1", 7233))
            while data := (source := select.select([outer, inner], [], [])[0][0]).recv(1 << 16):
                (inner if source is outer else outer).sendall(data)

    with socketserver.ThreadingTCPServer(None, relay, bind_and_activate=False) as front:
        front.daemon_threads = True
        address = namespace.adopt(front).removeprefix("http://")
        threading.Thread(target=front.serve_forever).start()
        try:
            yield address, certificate, key
        finally:
            front.shutdown()


def machine(bench, name):
    """A bench with another clone and home, and the same agent, which sees the name in $MACHINE."""
    other = copy.copy(bench)
    other.root, other.home = bench.top / name / "repo", bench.top / name / "home"
    other.home.mkdir(parents=True)
    (other.home / ".gitconfig").write_text(
        (bench.home / ".gitconfig").read_text().replace("Tester", name)
    )
    other.env = bench.env | {"HOME": str(other.home), "MACHINE": name}
    other.git("clone", "-q", bench.git("remote", "get-url", "origin"), other.root, cwd=other.home)
    return other


class Worker:
    def __init__(self, clone):
        self._log = clone.home / "worker.log"
        command = [
            *clone.prefix,
            sys.executable,
            "-m",
            "porch",
            "worker",
            "--temporal",
            Temporal.address,
        ]
        with self._log.open("a") as log:
            self.process = subprocess.Popen(
                command, cwd=clone.root, env=clone.env, stdout=log, stderr=log
            )

    @property
    def output(self):
        return self._log.read_text()

    def close(self):
        if self.process.poll() is None:
            os.kill(self.process.pid, signal.SIGCONT)
            self.process.kill()
        self.process.wait()
        print(self.output)


def one_step(clone, poll=600):
    """A worker's step with no server, and so with no cancellation to stop it before its push."""
    command = [*clone.prefix, sys.executable, "-c", _ONE_STEP, str(poll)]
    return subprocess.Popen(
        command, cwd=clone.root, env=clone.env, stdout=subprocess.PIPE, text=True
    )


def on_remote(bare, *arguments):
    command = [system("git"), "-c", "safe.directory=*", "--git-dir", bare, *arguments]
    return subprocess.run(command, text=True, env={}, capture_output=True).stdout.strip()


def pushed(bare, branch="builder/air-1", id="1"):
    """The record as the remote has it."""
    return (
        YAML(typ="safe").load(
            on_remote(bare, "show", f"{branch}:codev/projects/{id}-answer-42/status.yaml")
        )
        or {}
    )

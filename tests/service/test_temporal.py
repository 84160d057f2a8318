"""Projects on a real Temporal server, with workers in clones of their own."""

import base64
import json
import os
import re
import signal
import time

import pytest

from tests.service.cluster import Temporal, Worker, machine, on_remote, pushed, tls_in_front
from tests.support.bench import FIX, alive, until

KEY = "key-for-temporal-only"
HANG = (
    'echo $$ > "$here/pid.tmp"; mv "$here/pid.tmp" "$here/pid"; until test -e "$here/go"; '
    "do sleep 0.05; done"
)


@pytest.fixture
def cluster(bench):
    """Call it with a namespace for the server. It gives the server, and a way to start workers."""
    pytest.importorskip("temporalio")
    servers, workers = [], []

    def work(clone):
        workers.append(Worker(clone))
        return workers[-1]

    def start(namespace, poll):
        bench.prefix = namespace.prefix
        bench.env |= {
            "TEMPORAL_NAMESPACE": "team",
            "TEMPORAL_API_KEY": KEY,
            "TEMPORAL_TLS": "false",
        }
        bench.configure({"porch": {"temporal": {"heartbeat": 4, "poll": poll}}})
        servers.append(Temporal(namespace, bench.top / "temporal"))
        servers[0].start()
        return servers[0], work

    yield start
    for worker in workers:
        worker.close()
    (bench.agent / "go").touch()
    for server in servers:
        server.kill()


def reaches(condition):
    return until(lambda: time.sleep(0.2) or condition(), 180)


def at_gate(bare, gate, branch="builder/air-1", id="1"):
    def is_waiting():
        record = pushed(bare, branch, id)
        return record.get("step") == "gate" and "requested_at" in record["gates"][gate]

    return reaches(is_waiting)


def history(server, name):
    """As text, with its payloads decoded."""
    text = server.cli("workflow", "show", "--workflow-id", name, "--output=json")
    return text + "".join(
        base64.b64decode(entry).decode() for entry in re.findall(r'"data": *"([^"]*)"', text)
    )


def has_ended(server, name):
    described = json.loads(
        server.cli("workflow", "describe", "--workflow-id", name, "--output=json")
    )
    return described["workflowExecutionInfo"]["status"].endswith("COMPLETED")


def test_projects_outlive_a_killed_worker_and_a_restarted_server(bench, gitea, cluster):
    server, work = cluster(gitea.namespace, poll=600)
    bench.use_forge(gitea)
    for _ in range(2):
        gitea.create_issue("Answer 42", "The secret word is towel.")
    bench.script(
        "implement", f'env > "$HOME/env"; if [ $MACHINE = one ]; then touch lost; {HANG}; fi; {FIX}'
    )
    one, two = machine(bench, "one"), machine(bench, "two")
    first = work(one)

    bench.porch("run", 1, "-p", "air", "--temporal", server.address)
    reaches((bench.agent / "pid").exists)
    first.process.kill()
    work(two)
    bench.porch("run", 2, "-p", "air", "--temporal", server.address)
    for id in "12":
        at_gate(gitea.bare, "pr", f"builder/air-{id}", id)
    server.kill()
    server.start()
    third = machine(bench, "third")
    third.env["TEMPORAL_ADDRESS"] = server.address
    assert sorted(entry["id"] for entry in third.porch("pending", "--json").json()) == ["1", "2"]
    bench.script("pr", "write review.md; echo 'Reworked.' >> $PORCH_ARTIFACT")
    assert "The workers go on." in third.porch("reject", 2, "-m", "Say more.").out
    assert "The workers go on." in third.approve().out
    at_gate(gitea.bare, "pr", "builder/air-2", "2")
    third.approve(id="2")

    pulls = gitea.api("GET", "/pulls?state=all")
    assert sorted(entry["head"]["ref"] for entry in pulls) == ["builder/air-1", "builder/air-2"]
    assert "Say more." in bench.prompt("pr", 2, id="2")
    assert "lost" not in on_remote(gitea.bare, "ls-tree", "--name-only", "builder/air-1")
    assert on_remote(gitea.bare, "log", "--grep=feat:", "--format=%an", "builder/air-1") == "two"
    assert KEY not in (two.home / "env").read_text()
    for id in "12":
        name = f"porch/{gitea.slug}/{id}"
        reaches(lambda name=name: has_ended(server, name))
        assert bench.where(id) == ("verified", "finished")
        assert pushed(gitea.bare, f"builder/air-{id}", id)["gates"]["pr"]["approved_by"].startswith(
            "third"
        )
        third.porch("audit", id)
        text = history(server, name)
        assert f'"branch":"builder/air-{id}"' in text
        assert not [
            secret
            for secret in (KEY, gitea.env["GITEA_TOKEN"], "towel", "Answer", "Say more", "is done")
            if secret in text
        ]
    third.porch("merge", 1)
    assert bench.porch("run", 1).out.endswith("its work is in main.\n")
    bench.porch("audit", 1)


def test_a_frozen_worker_is_replaced_and_a_lost_signal_only_delays(bench, namespace, cluster):
    server, work = cluster(namespace, poll=1)
    remote = bench.add_remote()
    bench.script("implement", f"if [ $MACHINE = one ]; then touch late; {HANG}; fi; {FIX}")
    one, two = machine(bench, "one"), machine(bench, "two")
    first = work(one)
    following = bench.spawn(
        "run", 1, "--task", "Answer 42", "-p", "air", "--temporal", server.address, "--wait"
    )
    reaches((bench.agent / "pid").exists)

    os.kill(first.process.pid, signal.SIGSTOP)
    second = work(two)
    at_gate(remote, "pr")
    newer = on_remote(remote, "rev-parse", "builder/air-1")
    (bench.agent / "go").touch()
    os.kill(first.process.pid, signal.SIGCONT)
    reaches(lambda: "This step is dropped" in first.output)

    assert on_remote(remote, "rev-parse", "builder/air-1") == newer
    assert "late" in one.git("log", "--name-only", "--format=", "--glob=refs/porch-salvage/1")
    second.process.terminate()
    assert second.process.wait(60) == 130
    assert "No Temporal server is named" in machine(bench, "third").approve().out
    assert following.wait(180) == 0
    assert "[1 · verified] finished" in following.stdout.read()
    reaches(lambda: has_ended(server, f"porch/{remote.parent.name}/remote/1".lower()))


def test_a_failing_worker_blocks_the_project_and_stop_ends_its_agent(bench, namespace, cluster):
    server, work = cluster(namespace, poll=600)
    bench.configure({"worktree": {"postSpawn": 'echo said-by-setup; test -e "$HOME/mended"'}})
    remote = bench.add_remote()
    name = f"porch/{remote.parent.name}/remote/1".lower()
    bench.script("implement", HANG)
    one = machine(bench, "one")
    worker = work(one)

    bench.start("air", 1, "--temporal", server.address)
    reaches(lambda: pushed(remote).get("blocked"))

    assert bench.status()["reason"].startswith("a worker failed: Setting up")
    assert "said-by-setup" in worker.output
    assert "The step failed." in (text := history(server, name))
    assert "said-by-setup" not in text
    (one.home / "mended").touch()
    bench.porch("run", 1)
    reaches((bench.agent / "pid").exists)
    assert "Stopped." in bench.porch("stop", 1).out
    reaches(lambda: not alive((bench.agent / "pid").read_text()))

    (bench.agent / "pid").unlink()
    bench.porch("run", 1)
    reaches((bench.agent / "pid").exists)
    worker.process.send_signal(signal.SIGINT)
    assert worker.process.wait(60) == 130
    assert not alive((bench.agent / "pid").read_text())


def test_tls_and_a_client_certificate_come_from_temporals_own_profile(bench, namespace, cluster):
    server, _ = cluster(namespace, poll=600)
    bench.add_remote()
    del bench.env["TEMPORAL_TLS"], bench.env["TEMPORAL_API_KEY"]
    with tls_in_front(namespace, bench.home) as (address, certificate, key):
        profile = f'[profile.default]\naddress = "{address}"\n[profile.default.tls]\n'
        profile += f'server_ca_cert_path = "{certificate}"\n'
        bench.write(".config/temporalio/temporal.toml", profile, bench.home)
        bench.start("air", 1, "--temporal", status=1)

        profile += f'client_cert_path = "{certificate}"\nclient_key_path = "{key}"\n'
        bench.write(".config/temporalio/temporal.toml", profile, bench.home)
        bench.start("air", 1, "--temporal")

    assert "/remote/1" in server.cli(
        "workflow", "describe", "-w", f"porch/{bench.top.name}/remote/1".lower()
    )


def test_a_worker_with_an_unknown_namespace_does_not_start(bench, namespace, cluster):
    cluster(namespace, poll=600)
    bench.add_remote()

    ran = bench.porch(
        "worker", "--temporal", Temporal.address, env={"TEMPORAL_NAMESPACE": "typo"}, status=1
    )

    assert ("typo" in ran.err, "TEMPORAL_NAMESPACE" in ran.err, ran.out) == (True, True, "")


def test_a_server_that_is_not_there_starts_nothing(bench, namespace):
    pytest.importorskip("temporalio")
    bench.prefix = namespace.prefix
    assert "has none" in bench.start("air", 1, "--temporal", Temporal.address, status=1).err
    bench.add_remote()

    assert (
        "cannot be reached" in bench.start("air", 1, "--temporal", Temporal.address, status=1).err
    )
    assert "HOST:PORT" in bench.porch("run", "--temporal", 42, status=2).err
    assert "TEMPORAL_ADDRESS" in bench.porch("worker", status=1).err

    assert bench.git("branch", "--list", "builder/*") == ""

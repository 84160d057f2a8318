"""Fifty issues on a real Gitea, one command, no person, and ten kills.

    .venv/bin/python -m benchmarks.night [SEED]

The agent is a script, apart from one project's: that is the real `claude`, whose scripted model
refuses its first call for a usage limit. It fails unless all that the policy allows lands, the
base passes its tests at each of its commits, each landed project audits on a fresh clone, and the
report names exactly the rest. Needs `.ci/install`.
"""

import os
import random
import subprocess
import sys
import tempfile
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

from tests.agents.test_real_agents import APPROVES, writes
from tests.service import night
from tests.service.cluster import on_remote
from tests.service.night import Task
from tests.support import agents
from tests.support.bench import Bench, until
from tests.support.gitea import Repository, Server
from tests.support.model_server import ModelServer, Shell, subscription_limit

COMMAND = ("up", "--label", "night", "--protocol", "air", "--merge")
KILLS = ["work"] * 4 + ["testing", "merging"] * 2 + ["merging"] * 2
"""What the service is to be doing at each: running projects, testing a batch, or merging one."""
LIMIT_SECONDS = 20
LIMITED = "9"
_SPECIAL = {
    **dict.fromkeys((2, 3), ("conflicts", "a")),
    **dict.fromkeys((21, 22, 23), ("conflicts", "b")),
    **dict.fromkeys((12, 13), ("clashes", "")),
    **{id: ("builds on", str(other)) for id, other in {5: 1, 6: 5, 7: 6, 30: 13, 41: 22}.items()},
    16: ("bends", "a"),
    35: ("bends", "b"),
    18: ("asks", ""),
    19: ("builds on", "18"),
    27: ("guarded", ""),
}
TASKS = [Task(str(id), *_SPECIAL.get(id, ("plain", ""))) for id in range(1, 51)]


def limited_model(bench):
    """Return a script that refuses all calls until a little after the first, and then works."""
    resets = []

    def answer(prompt):
        now = datetime.now(UTC)
        if not resets:
            resets.append(now + timedelta(seconds=LIMIT_SECONDS))
        if now < resets[0]:
            return [subscription_limit(resets[0])]
        if "VERDICT" in prompt:
            return APPROVES
        if "codev/reviews/" in prompt:
            return writes(bench, "review.md")
        return [Shell(f". {bench.agent}/parts/{LIMITED}"), "Done."]

    return answer


def set_up(bench, site, model):
    night.set_up(bench, TASKS, consultation={"models": "script"})
    bench.use_forge(site)
    env = agents.environment(["claude"], bench.home, model.url)
    agents.use_vendor("claude", env, bench.home, model.url)
    bench.env |= env | {"PATH": env["PATH"] + os.pathsep + bench.env["PATH"]}
    bench.env["PORCH_FORGE_POLL"] = "5"
    model.script = limited_model(bench)
    for task in TASKS:
        assert site.create_issue(f"Do part {task.id}", labels=["night"]) == int(task.id)
        for other in task.after:
            site.block(task.id, int(other))
    bench.porch("add", LIMITED, "--protocol", "air", "--harness", "claude")


def is_over(bench):
    report = bench.porch("report", "--json").json()
    return not report["under_way"] and night.reported(report) == night.expected(TASKS)


def wait_for_moment(moment, output, site, chance):
    def progress():
        if moment == "merging":
            return int(on_remote(site.bare, "rev-list", "--count", "--first-parent", "main"))
        if moment == "testing":
            return output.read_text().count("Testing main")
        return output.read_text().count("script starts")

    wanted = progress() + (1 if moment == "testing" else chance.randint(2, 6))
    until(lambda: progress() >= wanted, 900)
    time.sleep(chance.uniform(0, 1))


def run_the_night(bench, site, chance, log):
    def start():
        command = [*bench.prefix, sys.executable, "-m", "porch", *COMMAND]
        return subprocess.Popen(command, cwd=bench.root, env=bench.env, stdout=log, stderr=log)

    for moment in KILLS:
        service = start()
        wait_for_moment(moment, Path(log.name), site, chance)
        service.kill()
        service.wait()
    service = start()
    quiet_since, size = time.monotonic(), 0
    # A night that goes wrong ends here too, once the service has long had nothing to say.
    while not is_over(bench) and time.monotonic() - quiet_since < 600:
        time.sleep(15)
        if os.fstat(log.fileno()).st_size != size:
            quiet_since, size = time.monotonic(), os.fstat(log.fileno()).st_size
    time.sleep(10)
    bench.porch("down")
    assert service.wait() == 0


def judge(bench, site):
    print(bench.porch("report").out)
    landed, _, _ = night.expected(TASKS)
    assert night.reported(bench.porch("report", "--json").json()) == night.expected(TASKS)
    commits = night.check_fresh_clone(bench, site.url, landed)
    pulls = [site.api("GET", f"/pulls?state=all&limit=50&page={page}") for page in (1, 2)]
    branches = [pull["head"]["label"] for page in pulls for pull in page]
    assert len(branches) == len(set(branches)), "a project has two pull requests"
    for task in TASKS:
        began = [text for text in site.conversation(task.id) if "has begun work" in text]
        assert len(began) == (task.id != "19"), f"issue {task.id} was told {len(began)} times"
    record = bench.git("show", f"origin/main:codev/projects/9-do-part-{LIMITED}/status.yaml")
    assert "usage limit" in record
    print(f"{len(landed)} landed and audit. The base passes its tests at all {commits} commits.")


def main(seed=1):
    top = Path(tempfile.mkdtemp(prefix="porch-night-"))
    print(f"In {top}, which is left for a look. The service's output is in output.txt.")
    (top / "gitea").mkdir()
    server = Server(top / "gitea")
    try:
        server.start()
        request = {"name": "night", "auto_init": True, "default_branch": "main"}
        site = Repository(server, server.api("POST", "/user/repos", request)["full_name"])
        bench = Bench(top / "bench")
        with ModelServer(site.namespace) as model, (top / "output.txt").open("a") as log:
            set_up(bench, site, model)
            began = time.monotonic()
            run_the_night(bench, site, random.Random(seed), log)
            print(f"{time.monotonic() - began:.0f} s, with {len(KILLS)} kills.")
            judge(bench, site)
    finally:
        server.close()


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))

"""Steps and decisions count only once they are pushed. No Temporal server takes part in that."""

import contextlib
import os
import subprocess
import sys
import threading
from unittest import mock

import pytest

from porch.actions import workers
from porch.actions.caller import Caller
from porch.errors import Refused
from porch.project.workspace import Workspace
from porch.run import handover, starting
from porch.run.options import RunOptions
from porch.temporal.messages import StepRequest
from tests.service.cluster import machine, on_remote, one_step, pushed
from tests.support.bench import FIX, FLAG, until
from tests.support.tokens import Tokens
from tests.web.site import Site

_GIVE = """
import pathlib
from porch.run import starting
from porch.run.options import RunOptions
from porch.project import workspace
from porch.run import handover
order = RunOptions("air", "Answer 42")
project = starting.find_or_start(workspace.Workspace(pathlib.Path.cwd()), "1", order)
handover.give_to_workers(project, order)
"""


@contextlib.contextmanager
def inside(clone):
    with mock.patch.dict(os.environ, clone.env, clear=True):
        yield Workspace(clone.root)


def give(bench, protocol="air", id="1"):
    with inside(bench) as workspace:
        order = RunOptions(protocol, "Answer 42")
        handover.give_to_workers(
            starting.find_or_start(workspace, id, order, runs_here=False), order
        )


def take(clone, protocol="air", id="1", waiting_at=None, branch=None):
    with inside(clone) as workspace:
        return workers.take_step(
            Caller("person", "script"),
            workspace,
            StepRequest(id, branch or f"builder/{protocol}-{id}", 60, 600, waiting_at),
            threading.Event(),
        )


def work(*clones, **job):
    """They take turns until a person is needed."""
    for clone in clones * 10:
        if (outcome := take(clone, **job)).state != "moved":
            return outcome
    raise AssertionError("it never stopped")


@pytest.fixture
def remote(bench):
    return bench.add_remote()


def test_each_step_of_a_pir_may_be_on_another_worker(bench, remote):
    give(bench, "pir")
    one, two = machine(bench, "one"), machine(bench, "two")

    for gate in ("plan-approval", "dev-approval", "pr"):
        waiting = work(one, two, protocol="pir")
        assert take(one, "pir", waiting_at=waiting.waiting_at) == waiting
        assert [entry["gate"] for entry in bench.porch("pending", "--json").json()] == [gate]
        bench.approve()
        one, two = two, one

    assert work(one, protocol="pir").state == "over"
    assert bench.turns() == ["plan", "implement", "review", "reviewer"]
    bench.porch("audit", 1)
    bench.porch("merge", 1)
    assert (bench.root / "answer.sh").read_text().startswith("echo 42")


def test_workers_deliver_one_clean_branch_under_a_teams_name(bench):
    bench.configure({"porch": {"record": "aside", "conventions": {"branch": "team/{{slug}}"}}})
    remote = bench.add_remote()
    give(bench)
    one, two = machine(bench, "one"), machine(bench, "two")
    work(one, branch="team/answer-42-porch")
    first = on_remote(remote, "rev-parse", "team/answer-42")

    bench.script("pr", "echo '# More.' >> answer.sh")
    bench.porch("reject", 1, "-m", "More.")
    work(two, one, branch="team/answer-42-porch")
    bench.approve()
    bench.porch("merge", 1)

    assert bench.git("rev-parse", "main^2^") == first.strip()
    assert not (bench.root / "codev").exists()
    bench.porch("audit", 1)


@pytest.mark.parametrize("role", ["implement", "reviewer"])
def test_a_late_worker_neither_overwrites_nor_opens_a_second_pull_request(bench, gitea, role):
    bench.use_forge(gitea)
    subprocess.run(
        [*bench.prefix, sys.executable, "-c", _GIVE], cwd=bench.root, env=bench.env, check=True
    )
    linger = (
        'if [ $MACHINE = late ]; then touch "$here/began"; until test -e "$here/go"; '
        "do sleep 0.05; done; fi"
    )
    bench.script(
        role,
        f"{linger}; "
        + (f"{FIX}; touch by-$MACHINE" if role == "implement" else "echo VERDICT: APPROVE"),
    )
    late, other = machine(bench, "late"), machine(bench, "other")
    for _ in range(2 * (role == "reviewer")):
        assert one_step(other).communicate()[0] == "moved\n"
    lingering = one_step(late)
    try:
        until((bench.agent / "began").exists)
        until(lambda: one_step(other).communicate()[0] == "waiting\n", 180)
        newer = on_remote(gitea.bare, "rev-parse", "builder/air-1")
        gitea.close(1)  # With no pull request open, nothing on the forge would stop a second one.
        late.git("fetch", "-q")  # A lease on the remote-tracking ref would now pass.
    finally:
        (bench.agent / "go").touch()

    assert lingering.communicate()[0] == "moved\n"
    assert on_remote(gitea.bare, "rev-parse", "builder/air-1") == newer
    assert len(gitea.api("GET", "/pulls?state=all")) == 1
    assert late.git("status", "--porcelain", cwd=late.root / ".builders/air-1") == ""


@pytest.mark.parametrize(
    "decision", [["approve", 1, FLAG], ["reject", 1, "-m", "No."], ["send", 1, "Hello."]]
)
def test_a_decision_that_cannot_be_pushed_fails_and_leaves_nothing(bench, remote, decision):
    give(bench, "pir")
    work(machine(bench, "one"), protocol="pir")
    before = on_remote(remote, "rev-parse", "builder/pir-1")
    hook = bench.write("hooks/pre-receive", "#!/bin/sh\nexit 1\n", remote)
    hook.chmod(0o755)

    assert "Nothing is recorded" in bench.porch(*decision, status=1).err

    assert bench.git("rev-parse", "builder/pir-1") == before
    assert bench.git("status", "--porcelain", cwd=bench.root / ".builders/pir-1") == ""
    remote.rename(bench.top / "away")
    bench.porch(*decision, status=1)
    assert "may have moved on" in bench.porch("status", 1).err


def test_a_clone_follows_the_remote_after_a_decision_was_undone(bench, remote):
    give(bench, "pir")
    one = machine(bench, "one")
    work(one, protocol="pir")
    hook = bench.write("hooks/pre-receive", "#!/bin/sh\nrm $0\nexit 1\n", remote)
    hook.chmod(0o755)

    assert "Nothing is recorded" in bench.approve(status=1).err
    one.porch("send", 1, "First.")

    assert bench.porch("status", 1).err == ""
    assert bench.record()["log"][-1]["text"] == "First."


def test_a_waiting_workflow_takes_up_a_new_rule(bench, remote):
    give(bench, "pir")
    one = machine(bench, "one")
    work(one, protocol="pir")
    waiting = take(one, "pir")
    bench.configure({"porch": {"policy": [{"name": "plans", "gates": ["plan-approval"]}]}})
    bench.git("push", "-q", "origin", "main")

    assert take(one, "pir", waiting_at=waiting.waiting_at).state == "moved"

    assert pushed(remote, "builder/pir-1")["gates"]["plan-approval"]["channel"] == "policy plans"


def test_a_decision_that_is_killed_before_its_push_is_not_carried_by_the_next(bench, remote):
    give(bench, "pir")
    work(machine(bench, "one"), protocol="pir")
    hook = bench.write(".git/hooks/pre-push", '#!/bin/sh\ntouch "$HOME/began"\nsleep 600\n')
    hook.chmod(0o755)
    approving = bench.spawn("approve", 1, FLAG)
    until((bench.home / "began").exists)
    approving.kill()
    approving.wait()
    hook.unlink()

    bench.porch("send", 1, "Hello.")

    record = pushed(remote, "builder/pir-1")
    assert (record["gates"]["plan-approval"]["status"], record["log"][-1]["event"]) == (
        "pending",
        "sent",
    )


def test_a_persons_edits_and_commits_are_kept(bench, remote):
    give(bench, "pir")
    one = machine(bench, "one")
    work(one, protocol="pir")
    plan = bench.document("plans")
    plan.write_text(plan.read_text() + "Mine.\n")
    hook = bench.write("hooks/pre-receive", "#!/bin/sh\nexit 1\n", remote)
    hook.chmod(0o755)
    bench.approve("--as-edited", status=1)
    hook.unlink()

    bench.approve("--as-edited")
    assert on_remote(remote, "show", "builder/pir-1:codev/plans/1-answer-42.md").endswith("Mine.")
    bench.commit({"mine.txt": "mine"}, bench.worktree())
    take(one, "pir")

    assert "commits that the workers cannot see" in bench.porch("send", 1, "Hello.", status=1).err
    assert (bench.worktree() / "mine.txt").exists()


def test_a_blocked_turns_work_and_the_answer_reach_another_worker(bench, remote):
    bench.script(
        "implement",
        "echo half > half.txt; echo '<signal>BLOCKED:which?</signal>'",
        f"cat half.txt && {FIX}",
    )
    give(bench)
    one, two = machine(bench, "one"), machine(bench, "two")
    assert work(one).state == work(two).state == "waiting"
    assert (bench.status()["reason"], bench.turns()) == ("which?", ["implement"])

    bench.porch("send", 1, "The usual one.")
    work(two)

    assert "The usual one." in bench.prompt("implement", 2)
    assert on_remote(remote, "show", "builder/air-1:half.txt") == "half"
    assert bench.where() == ("pr", "waiting")


def test_work_that_a_hook_refuses_is_not_pushed_with_the_block(bench, remote):
    bench.script("implement", "echo key > secret.txt; echo '<signal>BLOCKED:which?</signal>'")
    give(bench)
    one = machine(bench, "one")
    one.write(".git/hooks/pre-commit", "#!/bin/sh\nexit 1\n").chmod(0o755)

    assert work(one).state == "waiting"

    assert pushed(remote)["blocked"] == "which?"
    assert "secret.txt" not in on_remote(remote, "ls-tree", "--name-only", "builder/air-1")


def test_a_worker_pushes_no_secret_and_another_clone_can_allow_it(bench, remote):
    token = Tokens("worker").github()
    bench.script("implement", f"{FIX}; echo {token} > sample; git add -A; git commit -qm Add; true")
    give(bench)
    one = machine(bench, "one")

    assert work(one).state == "waiting"

    assert "porch allow 1 sample" in pushed(remote)["blocked"]
    assert token not in on_remote(remote, "log", "--all", "-p")

    bench.porch("allow", 1, "sample", FLAG)
    work(one)

    assert on_remote(remote, "show", "builder/air-1:sample") == token
    assert bench.where() == ("pr", "waiting")


def test_a_polled_answer_follows_the_remote_and_finds_new_projects(bench, remote):
    give(bench, "pir")
    one, third = machine(bench, "one"), machine(bench, "third")

    def polled(*arguments):
        return third.spawn(*arguments, "--json").communicate()[0]

    assert [polled("pending") for _ in range(2)] == ["[]\n"] * 2
    give(bench, "pir", "2")
    work(one, protocol="pir", id="2")
    assert '"id":"2"' in polled("pending")
    assert all('"state":"ready"' in polled("status", 1) for _ in range(2))
    work(one, protocol="pir")
    assert '"state":"waiting"' in polled("status", 1)


def test_a_worker_and_a_person_can_share_a_clone(bench, remote):
    give(bench, "pir")
    waiting = work(bench, protocol="pir")
    plan = bench.document("plans")
    plan.write_text(plan.read_text() + "Mine.\n")

    assert take(bench, "pir", waiting_at=waiting.waiting_at) == waiting
    bench.approve("--as-edited")
    work(bench, protocol="pir")

    assert "Mine." in bench.prompt("implement")
    assert pushed(remote, "builder/pir-1")["gates"]["dev-approval"]["requested_at"]


def test_a_worker_that_is_overtaken_ends_its_agent(bench, remote):
    bench.script("implement", 'touch "$here/began"; sleep 600')
    give(bench)
    stepping = one_step(machine(bench, "one"), poll=1)
    until((bench.agent / "began").exists)

    bench.porch("send", 1, "Mind the gap.")

    assert stepping.communicate(timeout=60)[0] == "moved\n"
    [feedback] = pushed(remote)["feedback"]
    assert (feedback["kind"], feedback["text"]) == ("message", "Mind the gap.")


def test_a_project_can_be_taken_back(bench, remote):
    give(bench)
    one = machine(bench, "one")
    take(one)
    assert "runs on Temporal" in bench.porch("run", 1, 9, status=1).out

    bench.porch("run", 1, "--temporal", "off")

    assert take(one).state == "over"
    assert (bench.where(), bench.turns()) == (("pr", "waiting"), ["implement", "pr", "reviewer"])
    remote.rename(bench.top / "away")
    assert "is not pushed" in bench.approve().err


def test_a_base_that_only_this_clone_has_is_refused(bench, remote):
    bench.commit({"local.txt": "not pushed"})

    with pytest.raises(Refused, match="Push main first"):
        give(bench)

    assert on_remote(remote, "branch", "--list", "builder/*") == ""


def test_the_page_follows_the_workers_and_hands_its_decision_on(bench, remote):
    pytest.importorskip("flask")
    bench.configure({"porch": {"temporal": {"poll": 1}}})
    bench.git("push", "-q", "origin", "main")
    give(bench)
    site = Site(bench)
    assert "Have the workers launch an agent" in site.get().text

    work(machine(bench, "one"))
    until(lambda: site.form().get("gate") == "pr")
    confirmation = site.get(site.press("approve").headers["Location"])

    assert pushed(remote, "builder/air-1", "1")["phase"] == "verified"
    assert "No Temporal server is named" in confirmation.text


def test_a_person_can_decide_while_their_dev_command_runs(bench, remote):
    wait = 'touch "$HOME/began"; until test -e "$HOME/go"; do sleep 0.02; done'
    bench.configure({"worktree": {"devCommand": wait}})
    bench.git("push", "-q", "origin", "main")
    give(bench, "pir")
    one = machine(bench, "one")
    dev = bench.spawn("dev", 1)
    until((bench.home / "began").exists)

    work(one, protocol="pir")
    bench.approve()
    (bench.home / "go").touch()

    assert "undone" not in dev.communicate(timeout=60)[0]
    assert pushed(remote, "builder/pir-1")["gates"]["plan-approval"]["status"] == "approved"

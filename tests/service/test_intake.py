"""`porch up --label`, on a real Gitea."""

from itertools import islice

from tests.service import night
from tests.service.crowd import states
from tests.service.night import Task
from tests.service.test_up import ASKS, HANG, agent_of, reaches
from tests.support.bench import FIX, NO_PROOFS, alive, until

UP = ("up", "--label", "night", "-p", "air")


def test_it_follows_the_label_the_issues_and_their_pull_requests(bench, gitea):
    bench.configure(NO_PROOFS)
    bench.use_forge(gitea)
    bench.env["PORCH_FORGE_POLL"] = "1"
    asks, hangs, behind = (str(gitea.create_issue("Answer 42", labels=["night"])) for _ in range(3))
    gitea.block(behind, int(hangs))
    gitea.create_issue("Not for tonight")
    ungranted = gitea.create_issue("Labelled by one who may no longer write")
    [label] = gitea.api("GET", "/labels")
    gitea.api("POST", f"/issues/{ungranted}/labels", {"labels": [label["id"]]}, by="writer")
    gitea.api("PUT", "/collaborators/writer", {"permission": "read"})
    bench.script(
        "implement", f"case $PORCH_PROJECT_ID in {asks}) {ASKS};; {hangs}) {HANG};; *) {FIX};; esac"
    )

    service = bench.spawn(*UP)
    agent = agent_of(bench, hangs)
    until(lambda: len(gitea.conversation(asks)) == 2)
    assert states(bench) == {asks: "blocked", hangs: "running", behind: "queued"}

    gitea.close(hangs)
    reaches(bench, hangs, "blocked")
    assert not alive(agent)
    assert bench.status(hangs)["reason"] == f"issue {hangs} was closed"

    late = str(gitea.create_issue("Answer 42 later", labels=["night"]))
    until(lambda: len(bench.turns(late)) == 3)
    reaches(bench, late, "waiting")
    gitea.comment(bench.record(late)["pr_history"][0]["pr_number"], "Explain it.", by="owner")
    reaches(bench, late, "waiting", turns=5)
    assert "Explain it." in bench.prompt("pr", 2, id=late)

    gitea.api("PATCH", f"/issues/{hangs}", {"state": "open"})
    agent_of(bench, hangs)
    bench.porch("stop", hangs)
    bench.porch("down")
    assert f"Issue {ungranted} is left out" in service.stdout.read()

    # Without its private notes, it still says nothing twice.
    for note in bench.root.glob(".git/porch/projects/*/issue-notes"):
        note.unlink()
    bench.porch(*UP, "--once", status=1)
    began, blocked = gitea.conversation(asks)
    assert "has begun work" in began
    assert "which?" in blocked
    assert len(gitea.conversation(hangs)) == 1
    assert gitea.conversation(behind) == []
    assert bench.status(behind)["reason"] == f"behind {hangs}"


def test_approved_pull_requests_land_in_one_train_once_their_ci_has_ended(bench, gitea):
    tasks = [Task(id, "plain") for id in ("11", "12", "13")]
    night.set_up(bench, tasks)
    bench.use_forge(gitea)
    night.add(bench, tasks)
    bench.porch("up", "--once")
    heads = [pull["head"]["sha"] for pull in gitea.api("GET", "/pulls")]
    for head in heads:
        gitea.set_status(head, "tests", "pending")

    service = bench.spawn("up", "--merge", env={"PORCH_FORGE_POLL": "1"})
    waits = (line for line in service.stdout if "waiting: " in line)
    assert len(list(islice(waits, 3))) == 3
    service.kill()
    service.wait()
    for head in heads:
        gitea.set_status(head, "tests", "success")
    ran = bench.porch("up", "--merge", "--once")

    assert ran.text.count("Testing main with") == 1
    assert "3 landed, 0 for you" in ran.out


def test_a_failed_look_changes_nothing_and_a_closed_blocker_lets_go(bench, gitea):
    bench.configure(NO_PROOFS)
    bench.use_forge(gitea)
    blocker = gitea.create_issue("A person's work")
    held = str(gitea.create_issue("Answer 42", labels=["night"]))
    gitea.block(held, blocker)
    assert (
        f"queued behind issue {blocker}" in bench.porch("add", "--label", "night", "-p", "air").out
    )
    assert "a cycle" in bench.porch("add", blocker, "--after", held, status=1).err
    gitea.close(blocker)
    before = bench.git_state()

    failed = bench.porch(*UP, "--once", env={"GITEA_TOKEN": "expired"}, status=1)
    assert "A look at the forge has failed" in failed.err
    assert bench.git_state() == before

    bench.porch(*UP, "--once")
    assert states(bench) == {held: "waiting"}

    bench.approve(id=held)
    gitea.close(held)
    ran = bench.porch(*UP, "--once", "--merge", status=1)
    assert states(bench) == {held: "blocked"}
    assert f"porch cleanup {held} --abandon" in ran.out
    bench.porch("run", held)
    assert "1 landed" in bench.porch(*UP, "--once", "--merge").out

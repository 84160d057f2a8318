"""All that a person can do from the page, beside deciding a gate."""

import re
import time

from playwright.sync_api import expect

from tests.support.bench import FIX, HANG, NO_PROOFS, alive, until
from tests.web.person import ASK, at_gate, button, hold, press


def agent_pid(bench):
    until((bench.agent / "pid").exists)
    return (bench.agent / "pid").read_text()


def test_a_task_goes_from_the_inbox_to_its_merge_and_each_launch_is_asked_for(bench, site, page):
    page.goto(site.address)
    page.get_by_text("Add a task", exact=True).click()
    page.get_by_label("What to do").fill("Answer 42\n\n--with $(care)")
    page.get_by_label("Protocol").select_option("bugfix")
    page.get_by_label("After").fill("nobody")
    press(page, "Add to the queue")
    expect(page.locator("#refusal")).to_contain_text("There is no project 'nobody'")
    expect(page.get_by_label("Protocol")).to_have_value("bugfix")

    page.get_by_label("Protocol").select_option("air")
    page.get_by_label("After").fill("")
    press(page, "Add to the queue")
    expect(page.get_by_label("What to do")).to_have_value("")
    [id] = bench.states()
    assert (bench.states(), bench.turns(id)) == ({id: "queued"}, [])

    page.locator("#queued").get_by_text("Answer 42").click()
    press(page, "Launch the builder")
    at_gate(page, "pr")
    assert "--with $(care)" in bench.prompt("implement", id=id)
    press(page, "Approve")
    expect(page.locator("#activity")).to_contain_text("Approved pr")

    bench.commit({"tests/test_slow.sh": f"until [ -e {bench.agent}/on ]; do sleep 0.05; done\n"})
    press(page, "Merge")
    expect(page.locator("#activity")).to_contain_text(f"Merging project {id}…")
    expect(page.locator("#activity .output")).to_contain_text("tests: sh run-tests.sh")
    (bench.agent / "on").touch()
    expect(page.locator("#activity")).to_contain_text(f"Merged project {id} into main.")
    assert (bench.root / "answer.sh").read_text().startswith("echo 42")

    notes = bench.write("notes.txt", "Mine.\n", bench.worktree(id))
    page.goto(site.project(id))
    press(page, "Clean up")
    expect(page.locator("#activity")).to_contain_text("has uncommitted work (notes.txt)")
    expect(page.locator("#abandon")).to_contain_text("Abandon what is left")
    notes.unlink()
    page.get_by_role("link", name="Inbox").click()
    press(page, "Clean up 1 worktree")
    expect(page.locator("#activity")).to_contain_text("Cleaned up 1 of 1.")
    assert bench.status(id)["worktree"] is None
    press(page, "Dismiss")
    expect(page.locator("#activity")).to_have_text("")
    bench.porch("audit", id)


def test_a_decision_launches_nothing_until_a_button_says_so(bench, site, page):
    bench.start()
    page.goto(site.project())

    press(page, "Approve")
    expect(page.locator("#state")).to_have_text("stalled")
    assert bench.turns() == ["plan"]
    press(page, "Launch the builder")
    at_gate(page, "dev-approval")

    until(lambda: not bench.standing().is_running)
    press(page, "Approve")
    expect(page.locator("#state")).to_have_text("stalled")
    assert bench.turns() == ["plan", "implement"]


def test_with_the_service_a_decision_is_enough(bench, site, page):
    bench.start()
    bench.spawn("up")
    until(lambda: bench.porch("report", "--json").json()["service"]["is_up"])
    page.goto(site.project())
    expect(page.locator("#decision")).to_contain_text("goes on by itself")

    press(page, "Approve")

    at_gate(page, "dev-approval")


def test_all_that_is_approved_is_merged_and_what_fails_is_named(bench, site, page):
    bench.configure(NO_PROOFS)
    clash = 'echo "test ! -e tests/test_1.sh" > tests/test_2.sh'
    own = 'echo true > "tests/test_$PORCH_PROJECT_ID.sh"'
    bench.script("implement", f'{own}; [ "$PORCH_PROJECT_ID" != 2 ] || {clash}')
    for id in "123":
        bench.reach(None, "air", id)
    page.goto(site.address)
    expect(page.locator("#unmerged li")).to_have_count(3)

    press(page, "Merge all 3")

    expect(page.locator("#activity")).to_contain_text("2 of 3 landed.")
    expect(page.locator("#activity li").first).to_contain_text("2 · sent back")
    expect(page.locator("#over li")).to_have_count(2)
    expect(page.locator("#ready")).to_contain_text("sent back for failing together")
    assert sorted(path.name for path in bench.root.glob("tests/test_?.sh")) == [
        "test_1.sh",
        "test_3.sh",
    ]


def test_a_builder_is_interrupted_stopped_and_abandoned(bench, site, page):
    bench.script("plan", f"echo Thinking > thought.txt; {HANG}")
    run = bench.spawn("run", 1, "--task", "Answer 42")
    first = agent_pid(bench)
    time.sleep(1)
    page.goto(site.project())

    page.locator("#text").fill("Think of towels.")
    press(page, "Interrupt and send")
    expect(page.locator("#activity")).to_contain_text("Your message is sent")
    second = until(lambda: agent_pid(bench) != first and agent_pid(bench))
    assert "Think of towels." in bench.prompt("plan")

    press(page, "Stop")
    expect(page.locator("#state")).to_have_text("stopped")
    expect(page.locator("#timeline li.stopped")).to_contain_text("Tester")
    assert (run.wait(60), alive(second)) == (1, False)
    # The only turns were cut short, and their time counts.
    expect(page.locator("#cost tbody").last.locator("td").nth(1)).to_have_text(re.compile("^[1-9]"))

    page.locator("#abandon summary").click()
    press(page, "Abandon this project")
    expect(page.locator("#activity")).to_contain_text("Project 1 is ended.")
    expect(page.locator("#state")).to_have_text("abandoned")
    expect(page.locator("#activity")).to_contain_text("Its work is kept on builder/pir-1.")
    assert bench.git("show", "builder/pir-1:thought.txt") == "Thinking"


def test_a_killed_run_is_dead_and_its_agent_can_be_stopped(bench, site, page):
    bench.script("plan", HANG)
    run = bench.spawn("run", 1, "--task", "Answer 42")
    agent = agent_pid(bench)
    run.kill()
    page.goto(site.address)

    expect(page.locator("#troubled")).to_contain_text("agent or check is still at work")
    page.locator("#project-1").click()
    expect(page.locator("#state")).to_have_text("dead")
    press(page, "Stop")
    assert not alive(agent)


def test_the_answer_to_a_detached_runs_question_makes_it_go_on(bench, site, page):
    bench.script("plan", ASK, "write plan.md")
    bench.porch("run", 1, "--task", "Answer 42", "--detach")
    until(lambda: bench.standing().state == "blocked" and not bench.standing().is_running)
    page.goto(site.project())
    expect(page.locator("#blocked")).to_contain_text("Which base?")

    page.locator("#text").fill("Base ten.")
    press(page, "Send and launch the builder")

    expect(page.locator("#activity")).to_contain_text("Your message is sent")
    at_gate(page, "plan-approval")
    assert "Base ten." in bench.prompt("plan", 2)


def test_work_that_is_too_complex_moves_to_the_protocol_on_offer(bench, site, page):
    bench.script("implement", "echo '<signal>TOO_COMPLEX</signal>'")
    bench.start("air", status=1)
    page.goto(site.project())

    press(page, "Move to pir and launch the builder")

    at_gate(page, "plan-approval")


def test_a_launch_that_fails_says_why(bench, site, page):
    bench.start()
    bench.approve_gate()
    (bench.top / "bin/scripted-agent").unlink()
    page.goto(site.address)

    press(page, "Launch the builder")

    expect(page.locator("#troubled")).to_contain_text("scripted-agent")


def test_the_stalled_and_the_queued_go_on_with_one_press(bench, site, page):
    bench.configure(NO_PROOFS)
    bench.script("implement", f"{hold('on')}; {FIX}")
    bench.start()
    bench.approve_gate()
    bench.porch("add", 2, "--task", "Second", "--protocol", "air")
    bench.porch("add", 3, "--task", "Third", "--after", 1)
    page.goto(site.address)
    expect(page.locator("#project-1")).to_contain_text("holds up project 3")
    expect(page.locator("#project-3")).to_contain_text("behind 1")

    press(page, "Launch agents for 2 projects")

    expect(page.locator("#under-way li")).to_have_count(2)
    bench.porch("add", 4, "--task", "Not asked for", "--protocol", "air")
    (bench.agent / "on").touch()
    expect(page.locator("#gates li")).to_have_count(2)
    assert bench.states() == {"1": "waiting", "2": "waiting", "3": "queued", "4": "queued"}

    bench.clean_up(abandon=True)
    expect(page.locator("#troubled")).to_contain_text("behind 1, which was abandoned")
    press(page, "Do not wait")
    expect(button(page, "Launch agents for 2 projects")).to_be_visible()

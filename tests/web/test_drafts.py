"""Nothing that a person types is lost, or sent with what it was not meant for."""

from playwright.sync_api import expect

from tests.support.bench import until
from tests.web.person import PLAN, at_gate, button, comment, hold, press, use_plan
from tests.web.site import Site


def expect_draft(page, text):
    expect(page.locator("#text")).to_have_value(text)
    expect(page.locator("#document textarea")).to_have_value("Which 41?")


def test_a_draft_outlasts_a_reload_a_lost_connection_and_the_server(bench, site, page):
    use_plan(bench, PLAN)
    bench.start()
    page.goto(site.address)
    page.locator("#project-1").click()
    comment(page, "#document", "line 6", "Which 41?")
    page.locator("#text").fill("First")

    page.reload()
    expect_draft(page, "First")
    page.go_back()
    page.go_forward()
    expect_draft(page, "First")

    page.context.set_offline(True)
    page.locator("#text").fill("First, second")
    expect(page.locator("#unsaved")).to_be_visible()
    button(page, "Request changes").click()
    expect_draft(page, "First, second")
    page.goto("about:blank")
    page.context.set_offline(False)
    page.goto(site.project())
    expect_draft(page, "First, second")

    site.server.terminate()
    assert site.server.wait(60) == 130
    expect(page.locator("#offline")).to_be_visible()
    page.goto(Site(bench).project())
    expect_draft(page, "First, second")

    press(page, "Request changes")
    assert "First, second\n\nAt codev/plans" in bench.record()["feedback"][0]["text"]
    page.reload()
    expect(page.locator("#text")).to_have_value("")
    expect(page.locator("main [name=comment]")).to_have_count(0)


def test_a_task_that_is_half_typed_is_kept(site, page):
    page.goto(site.address)
    page.get_by_text("Add a task", exact=True).click()
    page.get_by_label("What to do").fill("Half a")
    page.get_by_label("Protocol").select_option("air")
    page.get_by_label("After").fill("7")

    page.reload()

    expect(page.get_by_label("After")).to_have_value("7")
    expect(page.get_by_label("What to do")).to_have_value("Half a")
    expect(page.get_by_label("Protocol")).to_have_value("air")


def test_what_two_tabs_have_is_joined(bench, site, page):
    def is_saved():
        return page.evaluate("localStorage.length") == 0

    use_plan(bench, PLAN)
    bench.start()
    other = page.context.new_page()
    for tab in (page, other):
        tab.goto(site.project())
    comment(other, "#document", "line 6", "Which 41?")
    other.locator("#text").fill("There.")
    until(is_saved)
    page.locator("#text").fill("Here.")

    page.reload()

    expect_draft(page, "Here.")
    expect(page.locator("#leftover textarea")).to_have_value("There.")


def test_tab_and_enter_keep_a_comment_and_a_removed_one_comes_back(bench, site, page):
    use_plan(bench, PLAN)
    bench.start()
    page.goto(site.project())
    comment(page, "#document", "line 6", "Which 41?")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.locator("#comments li")).to_have_text("1-answer-42.md:6 Which 41?")
    expect(button(page, "Approve")).to_be_disabled()
    expect(page.locator("#decision .primary")).to_have_text("Request changes")

    button(page, "Remove").click()
    expect(page.locator("#comments li")).to_have_count(0)
    expect(page.locator("#decision .primary")).to_have_text("Approve")
    button(page, "Undo").click()

    page.locator("#comments button").click()
    expect(page.locator("#document textarea")).to_be_focused()
    expect_draft(page, "")


def test_a_message_for_the_builder_does_not_become_an_approvals_text(bench, site, page):
    bench.script("plan", f"{hold('on')}; write plan.md")
    run = bench.spawn("run", 1, "--task", "Answer 42")
    until((bench.agent / "calls/1/plan.1.prompt").exists)
    page.goto(site.project())
    page.locator("#text").fill("Mind the towel.")

    bench.porch("stop", 1)
    expect(page.locator("#state")).to_have_text("stopped")
    expect(page.locator("#text")).to_be_focused()
    run.wait(60)
    (bench.agent / "on").touch()
    bench.run()
    expect(page.locator("#state")).to_have_text("waiting")
    press(page, "Show it as it is now")

    at_gate(page, "plan-approval")
    expect(page.locator("#text")).to_have_value("")
    press(page, "Approve")
    assert "comment" not in bench.record()["gates"]["plan-approval"]
    expect(page.locator("#leftover textarea")).to_have_value("Mind the towel.")
    button(page, "Use it here").click()
    press(page, "Send")
    expect(page.locator("#activity")).to_contain_text("Your message is sent")
    expect(page.locator("#leftover")).to_have_count(0)
    assert bench.record()["feedback"][0]["text"] == "Mind the towel."

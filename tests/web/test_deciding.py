"""Gates whose content has changed, or that cannot simply be approved."""

import pytest
from playwright.sync_api import expect

from tests.support.bench import OBJECT, until
from tests.web.person import at_gate, button, press


def test_the_checks_on_an_edit_fail_or_pass_and_the_gate_stays(bench, site, page):
    bench.reach("pr", "air")
    worktree = bench.worktree()
    bench.write("tests/test_answer.sh", "echo wanted 42; test $(sh answer.sh) = 42\n", worktree)
    bench.write("answer.sh", "echo 43\n", worktree)
    page.goto(site.project())

    press(page, "Run the checks")
    expect(page.locator("#activity .bad").first).to_contain_text("The checks failed.")
    expect(page.locator("#activity").get_by_text("wanted 42")).to_be_visible()
    at_gate(page, "pr")
    expect(page.locator("#decision .primary")).to_have_text("Request changes")

    bench.write("answer.sh", "echo 42 # by hand\n", worktree)
    press(page, "Show it as it is now")
    press(page, "Run the checks")
    expect(page.locator("#activity .good").first).to_contain_text("The checks passed.")
    expect(page.locator("#activity").get_by_text("wanted 42")).to_be_visible()
    at_gate(page, "pr")
    expect(page.locator("#risk")).not_to_contain_text("not run on this content")
    assert bench.turns().count("reviewer") == 1

    press(page, "Launch the reviewers")
    until(lambda: bench.turns().count("reviewer") == 2 and not bench.standing().is_running)
    page.reload()
    press(page, "Approve")
    bench.porch("audit", 1)


def test_an_edit_after_an_earlier_approval_says_which_gate_is_asked_again(bench, site, page):
    bench.reach("dev-approval")
    bench.document("plans").write_text("# Another plan\n")
    page.goto(site.project())

    press(page, "Run the checks")

    expect(page.locator("#activity")).to_contain_text(
        "The checks passed. The edit came after plan-approval was approved"
    )
    at_gate(page, "plan-approval")


def test_a_plan_is_not_approved_with_a_file_that_came_after_it_was_shown(bench, site, page):
    bench.start()
    page.route("**/live?*", lambda route: None)  # It has not yet heard of the change.
    page.goto(site.project())
    bench.write("unseen.sh", "echo unseen\n", bench.worktree())

    press(page, "Approve")

    expect(page.locator("#refusal")).to_contain_text("nothing is decided")
    assert bench.where() == ("plan", "waiting")
    page.locator("#risk").get_by_role("link", name="Show").click()
    expect(page.locator("#change .added")).to_have_text("echo unseen")


def test_a_deleted_plan_goes_back_to_the_builder(bench, site, page):
    bench.start()
    bench.document("plans").unlink()
    page.goto(site.project())
    expect(page.locator("#document")).to_contain_text("is missing or empty")
    expect(page.locator("#decision .buttons button")).to_have_text(["Request changes"])

    page.locator("#text").fill("Begin again.")
    press(page, "Request changes")
    press(page, "Launch the builder")

    at_gate(page, "plan-approval")
    assert "Begin again." in bench.prompt("plan", 2)


@pytest.mark.parametrize("first", ["approved", "rejected"])
def test_a_late_decision_is_told_who_came_first_and_no_file_is_reopened(bench, site, page, first):
    bench.reach("dev-approval")
    page.route("**/live?*", lambda route: None)  # It has not yet heard of the change.
    page.goto(site.project())
    page.locator("[data-path='answer.sh'] summary .path").click()
    page.locator("#text").fill("Mine.")
    if first == "approved":
        bench.approve_gate()
    else:
        bench.reject("Again.")
    bench.run()

    press(page, "Approve")

    expect(page.locator("#refusal")).to_contain_text(f"dev-approval was already {first} by Tester")
    assert "Mine." in page.locator("#decision textarea").first.input_value()
    if first == "approved":
        expect(page.locator("#change [data-path='answer.sh']")).not_to_have_attribute("open", "")
    else:
        # The builder has changed it since it was collapsed.
        expect(page.locator("#change [data-path='answer.sh']")).to_have_attribute("open", "")


def test_an_open_blocking_finding_takes_a_second_press(bench, site, page):
    bench.script("reviewer", OBJECT)
    bench.script("pr", "write review.md", "echo 'F1: rebutted - no need'")
    bench.start("air")
    page.goto(site.project())
    expect(page.locator("#decision .primary")).to_have_text("Request changes")

    button(page, "Approve").click()
    expect(page.get_by_label("Approve although 1 blocking finding is open")).to_be_focused()
    assert bench.where() == ("pr", "waiting")

    page.keyboard.press("Space")
    press(page, "Approve")
    assert bench.status()["state"] == "finished"


def test_a_signed_approval_is_offered_only_with_a_key(bench, site, page):
    key = bench.require_signatures()
    bench.git("config", "--unset", "user.signingKey")
    bench.start("air")
    page.goto(site.project())
    expect(button(page, "Approve")).to_be_disabled()
    expect(page.locator("#obstacle")).to_contain_text("must be signed")

    bench.git("config", "user.signingKey", key)
    page.reload()
    press(page, "Approve")

    page.get_by_role("link", name="Evidence").click()
    expect(page.locator("#approvals")).to_contain_text("web, signed")
    bench.porch("audit", 1)


def test_errors_are_worded_for_the_page(bench, site, page):
    bench.start()

    assert page.goto(f"{site.address}no/such/page").status == 404
    expect(page.get_by_role("alert")).to_have_text("There is no such page.")
    expect(page.locator("h1")).to_have_css("font-size", "24px")
    page.get_by_role("link", name="Back to the inbox").click()
    expect(page.locator("#project-1")).to_be_visible()

    page.goto(site.project("9"))
    expect(page.get_by_role("alert")).to_contain_text("There is no project '9'")
    assert "`" not in page.inner_text("body")
    assert "porch list" not in page.inner_text("body")

"""The inbox and the report: what needs a person, and in which order."""

from playwright.sync_api import expect

from tests.support.bench import FIX, OBJECT
from tests.web.person import ASK, at_gate, leave_by_key, press


def ids(page, within):
    return page.locator(f"{within} li > a").evaluate_all("links => links.map(link => link.id)")


def test_the_riskiest_is_first_and_a_decision_offers_the_next(bench, site, page):
    bench.start()
    bench.script("reviewer", OBJECT)
    bench.script("pr", "write review.md", "echo 'F1: rebutted - no need'")
    bench.script("implement", FIX)
    bench.start("air", "2")
    page.goto(site.address)

    assert ids(page, "#gates") == ["project-2", "project-1"]
    for fact in (
        "high risk",
        "1 blocking finding is open",
        "2 files +2 \N{MINUS SIGN}1",
        "checks passed",
        "script requested changes",
    ):
        expect(page.locator("#project-2")).to_contain_text(fact)
    expect(page.locator("#project-1")).to_contain_text("low risk")

    page.locator("#project-2").click()
    page.locator("#text").fill("Explain it after all.")
    press(page, "Request changes")
    expect(page.locator("#activity")).to_contain_text("Changes are requested at pr for AIR 2.")
    expect(page.locator("#onward")).to_have_text("Next: PIR 1: Answer 42 →")
    leave_by_key(page, "n", "**/project?id=1*")
    at_gate(page, "plan-approval")
    press(page, "Approve")
    page.get_by_role("link", name="Back to the inbox").click()

    expect(page).to_have_title("(2) Inbox · porch")
    expect(page.locator("#needing #ready .pill")).to_have_text(["stalled", "stalled"])


def test_unmerged_blocked_and_unreadable_projects_need_a_person(bench, site, page):
    bench.reach(None, "air")
    bench.script("plan", ASK)
    for id in "23":
        bench.start("pir", id, status=1)
    bench.edit_record(lambda record: record.update(phase="plann", blocked=None), "3")
    bench.write("codev/projects/7-broken/status.yaml", "id: [")
    page.goto(site.address)

    expect(page).to_have_title("(4) Inbox · porch")
    assert ids(page, "#needing #unmerged") == ["project-1"]
    expect(page.locator("#needing #project-2")).to_contain_text("Which base?")
    expect(page.locator("#needing #errors")).to_contain_text("has no phase 'plann'")
    expect(page.locator("#needing #errors")).to_contain_text("7-broken/status.yaml")
    assert "has no phase 'plann'" in bench.porch("list", status=1).err

    press(page, "Merge")
    expect(page.locator("#over #project-1")).to_be_visible()
    page.get_by_role("link", name="Report").click()
    expect(page.locator("#summary")).to_contain_text("1 landed, 3 for you")
    expect(page.locator("#landed")).to_contain_text("approved by Tester")
    expect(page.locator("#spent")).to_contain_text("script")
    page.locator("#needs").get_by_text("Which base?").click()
    expect(page.locator("#blocked")).to_be_visible()


def test_an_inbox_of_500_projects(bench, site, page):
    bench.start()
    record = bench.record_path().read_text()
    asked = bench.record()["gates"]["plan-approval"]["requested_at"]
    for id in range(2, 501):
        copy = record.replace("id: '1'", f"id: '{id}'", 1)
        copy = copy.replace(asked, f"{2000 - id}-01-01T00:00:00.000Z")
        if id <= 400:
            copy += "abandoned: true\n"
        bench.write(f"codev/projects/{id}-answer-42/status.yaml", copy)

    page.goto(site.address)

    assert ids(page, "#needing") == [f"project-{id}" for id in (*range(500, 400, -1), 1)]
    expect(page.locator("#over li")).to_have_count(20)
    page.locator("#project-450").focus()
    bench.approve()
    expect(page.locator("#ready")).to_contain_text("PIR 1")
    expect(page.locator("#project-450")).to_be_focused()
    page.get_by_role("link", name="Show all 399").click()
    expect(page.locator("#over li")).to_have_count(399)

"""The log of a project that is at work."""

from playwright.sync_api import expect

from tests.support.bench import until
from tests.web.person import ASK, hold

_TOP_ENTRY = """() => {
    const {x, y} = document.getElementById("log").getBoundingClientRect();
    return document.elementFromPoint(x + 120, y + 30).closest(".entry").textContent;
}"""


def lines(first, last):
    return f"seq {first} {last} | sed 's/.*/Line & of many, {'long ' * 20}/'"


def test_a_long_log_goes_on_and_a_reader_keeps_their_place_and_selection(bench, site, page):
    steps = [lines(1, 700), hold("a"), lines(701, 1400), hold("b"), "echo Last.", hold("c"), ASK]
    bench.script("plan", "; ".join(steps))
    bench.porch("run", 1, "--task", "Answer 42", "--detach")
    log_file = bench.root / ".git/porch/projects/1/log.txt"
    until(lambda: log_file.exists() and "Line 700 " in log_file.read_text())
    page.goto(site.project())
    log = page.locator("#log")
    expect(log.get_by_text("Line 700 of")).to_be_attached()
    expect(log.get_by_text("Line 1 of")).not_to_be_attached()

    page.get_by_role("button", name="Show earlier lines").click()
    log.get_by_text("Line 1 of").scroll_into_view_if_needed()
    log.scroll_into_view_if_needed()
    place = page.evaluate(_TOP_ENTRY)
    (bench.agent / "a").touch()
    expect(log.get_by_text("Line 1400 of")).to_be_attached()
    assert page.evaluate(_TOP_ENTRY) == place

    log.get_by_text("Line 2 of").select_text()
    (bench.agent / "b").touch()
    expect(log.get_by_text("Last.")).to_be_attached()
    assert "Line 2 " in page.evaluate("getSelection().toString()")

    page.evaluate("getSelection().empty()")
    place = page.evaluate("document.getElementById('log').scrollTop")
    (bench.agent / "c").touch()
    expect(page.locator("#blocked")).to_contain_text("Which base?")
    expect(page.locator("#changed")).to_be_visible()
    assert page.evaluate("document.getElementById('log').scrollTop") == place
    expect(log.get_by_text(" of many")).to_have_count(1400)


def test_a_selection_that_pauses_a_part_of_the_page_is_signed(bench, site, page):
    bench.start()
    page.goto(site.project())
    page.locator("#timeline li").first.select_text()
    sign = "getComputedStyle(document.body, '::after').content"

    bench.send("A word.")

    expect(page.locator("#timeline")).to_have_class("timeline paused")
    assert "paused while text is selected" in page.evaluate(sign)
    page.evaluate("getSelection().empty()")
    expect(page.locator("#timeline")).to_contain_text("A word.")
    assert page.evaluate(sign) == "none"


def test_a_flood_is_cut_and_the_log_says_so(bench):
    bench.script("plan", "seq 20000; write plan.md")

    bench.start_project()

    log = bench.log()
    assert "plan  2000\n" in log
    assert "only 10 lines a second are shown" in log
    assert log.count("\n") < 4000

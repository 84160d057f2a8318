"""Getting around a change, and reading a project at any time."""

import pytest
from playwright.sync_api import expect

from tests.support.bench import FIX, HANG, PLAN, until
from tests.web.person import button, comment, press

TWO_FUNCTIONS = r"printf 'first() {\n  true\n}\nsecond() {\n  false\n}\n' > lib.sh"


def tab(page, name):
    with page.expect_navigation():
        page.get_by_role("link", name=name, exact=True).click()


@pytest.mark.parametrize("record", ["base", "aside"])
def test_a_project_can_be_read_after_it_has_landed(bench, site, page, record):
    if record == "aside":
        bench.configure({"porch": {"record": "aside"}})
    bench.reach("pr", "air")
    bench.approve_gate(comment="Ran it by hand.")
    bench.merge()
    bench.clean_up()
    bench.commit({"answer.sh": "echo 42 # rewritten\n", "later.txt": "Later.\n"})
    page.goto(site.project())

    expect(page.locator("#timeline li").first).to_contain_text("Merged")
    expect(page.locator("#timeline li").first).to_contain_text("into main, as")
    expect(page.locator("#timeline .approved")).to_contain_text("(flag)")
    expect(page.locator("#timeline .approved")).to_contain_text("Ran it by hand.")
    tab(page, "Change")
    expect(page.locator(".index .path")).to_have_text(["answer.sh", "tests/test_answer.sh"])
    expect(page.locator("#change .added").first).to_have_text("echo 42")
    tab(page, "Documents")
    expect(page.locator(".document")).to_contain_text("The answer is now 42.")
    tab(page, "Evidence")
    expect(page.locator("#approvals")).to_contain_text("pr by Tester")
    expect(page.locator("#checks")).to_contain_text("sh run-tests.sh")
    expect(page.locator("#checks")).not_to_contain_text("on earlier content")
    expect(page.locator(".round")).to_contain_text("Sound.")
    tab(page, "Description")
    expect(page.locator("#description")).to_contain_text("Ran it by hand.")


def test_a_project_can_be_read_in_the_queue_at_work_and_abandoned(bench, site, page):
    def read_all(code):
        page.goto(site.project())
        for name in ("Documents", "Evidence", "Description", "Change"):
            tab(page, name)
            expect(page.locator("h1")).to_have_text("Answer 42")
        expect(page.locator(".material")).to_contain_text(code)

    bench.script("implement", f"{FIX}; {HANG}")
    bench.porch("add", 1, "--task", "Answer 42", "--protocol", "air")
    read_all("No code is changed yet.")

    bench.spawn("run", 1)
    until((bench.agent / "pid").exists)
    read_all("echo 42")
    comment(page, "[data-path='answer.sh']", "added line 1", "Why?")
    press(page, "Send")
    assert bench.record()["feedback"][0]["text"] == "At answer.sh:1:\n> echo 42\n\nWhy?"

    bench.porch("stop", 1)
    bench.clean_up(abandon=True)
    read_all("echo 42")


def test_a_diff_has_totals_marks_and_keys(bench, site, page):
    bench.commit({"gone.txt": "Gone.\n"})
    bench.script("implement", f"{FIX}; rm gone.txt; seq 90 > .gitlab-ci.yml")
    bench.start("air")
    page.goto(site.project())
    files = page.locator("#change .file")

    expect(page.locator("#totals")).to_contain_text("4 files · 2 new · 1 deleted +92 \u22122")
    expect(page.locator(".index .deleted")).to_have_count(1)
    expect(files.first.locator(".remark")).to_contain_text("CI is edited")

    for key in "jjjkk":
        page.keyboard.press(key)
    expect(files.first.locator("summary")).to_be_focused()
    page.keyboard.press("v")
    expect(files.nth(1).locator("summary")).to_be_focused()
    page.reload()
    expect(page.locator("#viewed")).to_contain_text("1 of 4 viewed")
    expect(page.locator("#change .file[open]")).to_have_count(3)
    button(page, "Collapse all").click()
    expect(page.locator("#change .file[open]")).to_have_count(0)
    page.keyboard.press("c")
    expect(page.locator("#change .file[open]")).to_have_count(4)

    page.keyboard.press("r")
    page.keyboard.type("jk, not a key")
    with page.expect_navigation():
        page.keyboard.press("Control+Enter")
    assert bench.record()["feedback"][0]["text"] == "jk, not a key"

    bench.script("pr", "echo 91 >> .gitlab-ci.yml")
    bench.run()
    page.goto(site.project())
    expect(page.locator("#viewed")).to_contain_text("0 of 4 viewed")
    page.keyboard.press("a")
    with page.expect_navigation():
        page.keyboard.press("Enter")
    assert bench.status()["state"] == "finished"


def test_a_line_that_no_test_runs_is_marked(bench, site, page):
    command = "sh run-tests.sh && cp measured lcov.info"
    bench.checks(tests={"command": command, "coverage": "lcov.info"})
    bench.commit({".gitignore": "lcov.info\n", "measured": "SF:answer.sh\nDA:1,0\nend_of_record\n"})
    bench.start("air")

    for address in (site.project(), f"{site.project()}&tab=change"):
        page.goto(address)
        expect(page.locator(".unrun")).to_have_text("echo 42")
        expect(page.locator(".index li").first).to_contain_text("lines not run")


def test_a_finding_follows_its_line_and_the_answer_is_shown_as_a_diff(bench, site, page):
    finding = "echo '- [blocking] lib.sh:5 This always fails.'; echo 'VERDICT: REQUEST_CHANGES'"
    above = r"printf 'zero() {\n  :\n}\n' | cat - lib.sh > new; mv new lib.sh"
    bench.script("implement", f"{FIX}; {TWO_FUNCTIONS}")
    bench.script("reviewer", finding)
    bench.script("pr", "write review.md", f"{above}; echo 'F1: fixed - see zero'")
    bench.start("air")
    page.goto(site.project())

    page.locator("#review").get_by_role("link", name="lib.sh:8").click()

    expect(page.locator(":target")).to_have_text("  false")
    expect(page.locator(":target + .remark")).to_contain_text("This always fails.")
    since = page.locator(".since", has_text="Changed since it was reviewed")
    expect(since.locator(".added")).to_have_text(["zero() {", "  :", "}"])


def test_a_finding_in_a_spec_stands_at_its_paragraph_and_tasks_are_drawn(bench, site, page):
    spec = PLAN + "\n- [ ] Count.\n- [x] Ask.\n- Neither.\n"
    line = spec.splitlines().index("- [x] Ask.") + 1
    (bench.agent / "plan.md").write_text(spec)
    finding = f"echo '- [minor] 1-answer-42.md:{line} Ask whom?'; echo 'VERDICT: COMMENT'"
    bench.script("reviewer", finding)
    bench.start("spir")
    page.goto(site.project())

    page.locator("#review").get_by_role("link", name=f"42.md:{line}").click()

    expect(page.locator("li:has(> :target) > .line")).to_have_text("Ask.")
    expect(page.locator(":target")).to_contain_text("Ask whom?")
    assert page.locator(".task").evaluate_all("boxes => boxes.map(box => box.ariaLabel)") == [
        "To do",
        "Done",
    ]


def test_on_a_phone_a_finger_can_press_a_line_and_the_inbox(bench, site, page):
    bench.reach("pr", "air")
    page.set_viewport_size({"width": 360, "height": 740})
    page.goto(site.project())

    for target in ("#change .number", "#document .number", ".top a:text('Inbox')"):
        box = page.locator(target).first.bounding_box()
        assert min(box["width"], box["height"]) >= 32, target

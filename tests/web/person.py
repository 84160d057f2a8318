"""What a person does on the page, and the agents that give them something to do."""

from contextlib import suppress

from playwright.sync_api import Error, expect

PLAN = "# Plan\n\nFirst, read\nthe code.\n\n- Answer 41.\n- Test it.\n"


ASK = "echo '<signal>BLOCKED:Which base?</signal>'"


def hold(name):
    """A step of an agent's script that waits until the test makes this file beside it."""
    return f'until [ -e "$here/{name}" ]; do sleep 0.05; done'


def use_plan(bench, text):
    (bench.agent / "plan.md").write_text(text)
    bench.script("plan", "write plan.md")


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


def press(page, name, within="body"):
    with page.expect_navigation():
        button(page.locator(within), name).click()


def leave_by_key(page, key, address):
    """While a project moves, its page loads itself again, and may miss a key."""
    for _ in range(10):
        page.keyboard.press(key)
        with suppress(Error):
            return page.wait_for_url(address, timeout=5000)
    raise AssertionError(f"{key} does not lead to {address}")


def comment(page, within, label, text):
    page.locator(within).get_by_label(f"Comment on {label}", exact=True).click()
    page.keyboard.insert_text(text)


def at_gate(page, name):
    expect(page.locator("#decision h2")).to_have_text(f"Decide {name}")

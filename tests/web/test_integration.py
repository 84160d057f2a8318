"""The page in Chromium, before a real forge, a real agent CLI and a real Temporal server."""

from playwright.sync_api import expect

from tests.agents.test_real_agents import APPROVES, install, model, writes  # noqa: F401
from tests.service.cluster import Temporal, machine, on_remote, pushed
from tests.service.test_temporal import cluster  # noqa: F401
from tests.support.bench import FIX, NO_PROOFS
from tests.support.model_server import TOKENS_PER_CALL, Shell
from tests.web.person import at_gate, press
from tests.web.site import site_inside


def test_an_issue_of_gitea_is_added_decided_and_merged(bench, gitea, page):
    bench.configure(NO_PROOFS)
    bench.use_forge(gitea)
    number = gitea.create_issue("Answer 42")
    with site_inside(bench, gitea.namespace) as site:
        page.goto(site.address)
        page.get_by_text("Add a task", exact=True).click()
        page.get_by_label("What to do").fill(f"#{number}")
        page.get_by_label("Protocol").select_option("air")
        press(page, "Add and launch the builder")
        page.locator(f"#gates #project-{number}").click()
        page.locator("#text").fill("Tried it in a browser.")
        press(page, "Approve")
        press(page, "Merge")
        expect(page.locator("#activity")).to_contain_text(f"Merged project {number} into main.")
        expect(page.locator("#timeline li").first).to_contain_text("Merged")

    [pull] = gitea.api("GET", "/pulls?state=all")
    assert pull["merged"]
    assert "Tried it in a browser." in pull["body"]
    assert on_remote(gitea.bare, "show", "main:answer.sh").startswith("echo 42")
    bench.porch("audit", number)


def test_the_log_and_the_cost_of_a_real_agent(bench, namespace, model, install, page):  # noqa: F811
    bench.configure(NO_PROOFS)
    install("claude")
    model.script = [[Shell(FIX), "Done."], writes(bench, "review.md"), APPROVES]
    bench.porch("add", 1, "--task", "Answer 42", "--protocol", "air")
    with site_inside(bench, namespace) as site:
        page.goto(site.project())
        press(page, "Launch the builder")
        expect(page.locator("#log")).to_contain_text("echo 'echo 42' > answer.sh")
        at_gate(page, "pr")

        tokens = TOKENS_PER_CALL * len(model.requests)
        total = page.locator("#cost tbody").last
        expect(total).to_contain_text(f"{tokens / 1000:.1f}k tokens, $" if tokens > 999 else "$")
        expect(page.locator("#review")).to_contain_text("claude")


def test_a_project_on_temporal_is_rejected_approved_and_merged(bench, namespace, cluster, page):  # noqa: F811
    bench.configure(NO_PROOFS)
    _, work = cluster(namespace, poll=1)
    bare = bench.add_remote()
    work(machine(bench, "worker"))
    bench.porch(
        "run", 1, "--task", "Answer 42", "--protocol", "air", "--temporal", Temporal.address
    )
    with site_inside(bench, namespace) as site:
        page.goto(site.project())
        at_gate(page, "pr")
        page.locator("#text").fill("Once more.")
        press(page, "Request changes")
        expect(page.locator("#activity")).to_contain_text("The workers go on.")

        expect(page.locator("#asked")).to_contain_text("Once more.")
        press(page, "Approve")
        assert pushed(bare)["gates"]["pr"]["channel"] == "web"
        press(page, "Merge")
        expect(page.locator("#activity")).to_contain_text("Merged project 1 into main.")

"""A refused login and a budget, which only a real agent CLI reports."""

from tests.agents.test_real_agents import install, model, writes  # noqa: F401
from tests.service.crowd import states
from tests.service.test_up import LISTENS, notices
from tests.support.model_server import Fail


def test_a_login_pauses_all_and_a_budget_outlives_a_kill(bench, model, install):  # noqa: F811
    install("claude")
    bench.configure(LISTENS)
    for id in (1, 2, 3):
        bench.porch("add", id, "--task", f"Answer 42, take {id}")
    model.script = lambda _: [Fail(401)]

    bench.porch("up", "--once", "--jobs", 1, status=1)
    assert states(bench) == {"1": "blocked", "2": "queued", "3": "queued"}
    [notice] = notices(bench, "paused", "blocked")
    assert "claude is not logged in" in notice["text"]

    model.script = lambda _: writes(bench, "plan.md")
    service = bench.spawn("up", "--jobs", 1, "--budget", 0.000001)
    next(line for line in service.stdout if "budget is spent" in line)
    service.kill()
    service.wait()
    again = bench.porch("up", "--once", "--budget", 0.000001, status=1)
    assert "the night's budget is spent" in again.out
    assert (states(bench)["2"], states(bench)["3"]) == ("queued", "queued")
    assert bench.porch("report", "--json").json()["usage"]["claude"]["usd"] > 0

    bench.porch("up", "--once", "--budget", 5)
    assert set(states(bench).values()) == {"waiting"}

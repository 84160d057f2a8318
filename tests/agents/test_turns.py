"""Which harness takes a turn, and what the turn used."""

import json

from porch.views.wording import spending


def test_usage_that_no_turn_reported_is_unknown(bench):
    bench.start_project()

    usage = bench.status()["usage"]
    assert (usage["turns"], usage["usd"], usage["tokens"]) == (1, None, None)
    assert spending(bench.standing().status.total_usage) == "cost unknown"


def test_a_phase_can_have_a_harness_of_its_own(bench):
    bench.commit(
        {
            ".codev/protocols/pir/protocol.yaml": (
                "name: pir\nextends: pir\nphases: [{id: plan, harness: other}]"
            )
        }
    )
    bench.configure({"harness": {"other": bench.config["harness"]["script"]}})

    bench.reach("dev-approval")

    turns = [entry for entry in bench.record()["log"] if entry["event"] == "turn"]
    assert [turn["by"] for turn in turns] == ["other", "script"]
    assert json.dumps(bench.record()).count(str(bench.top)) == 0

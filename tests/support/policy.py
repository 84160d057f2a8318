"""Rules for a bench's `porch.policy`."""

PLANS = {"name": "plans", "gates": ["plan-approval"]}
WORK = {"name": "work", "gates": ["dev-approval"], "maxRisk": "medium", "maxLines": 20}
SMALL = {"name": "small", "gates": ["pr"], "maxLines": 20}


def settings(*rules):
    return {"porch": {"policy": list(rules)}}


def commit_rules(bench, *rules):
    bench.configure(settings(*rules))


def approvers(bench, id="1"):
    return {name: gate.get("approved_by") for name, gate in bench.record(id)["gates"].items()}


def pir_approved_by_rules(bench):
    """Its last phase takes the change over the lines that the rule for dev-approval allows."""
    commit_rules(bench, PLANS, WORK, SMALL | {"maxLines": 50})
    bench.configure({"porch": {"notify": "cat >> $HOME/notices"}})
    lessons = "codev/resources/lessons.md"
    bench.script("review", f"write review.md; mkdir codev/resources; seq 30 > {lessons}")
    bench.start_project(ends="finished")

"""`porch consult`."""

import click

from porch.actions.consult import consult
from porch.cli.arguments import optional_id
from porch.cli.context import open_workspace, this_caller
from porch.cli.output import say
from porch.review.wording import finding_text


@click.command("consult")
@optional_id
def command(id: str | None) -> int:
    """Have the work reviewed now. It is recorded if a review is due."""
    workspace = open_workspace()
    review, was_due = consult(this_caller(workspace), workspace, id)
    for opinion in review.opinions:
        for finding in opinion.findings:
            say(f"{finding.id} [{finding.severity}] ({opinion.model}) {finding_text(finding)}")
    if review.mode != "agents":
        say(f"No agent reviews here: consultation is set to {review.mode}.")
    if was_due:
        say("The review is recorded.")
    else:
        say("No review is due, so this is advice only and is not recorded.")
    if review.mode == "agents" and not review.has_quorum:
        return 1
    return 0

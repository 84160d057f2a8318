"""`porch pr`."""

import click

from porch.actions.publish import publish
from porch.cli.arguments import optional_id
from porch.cli.context import open_workspace, this_caller
from porch.cli.output import say
from porch.views.pull_request import pull_request_text


@click.command("pr")
@optional_id
@click.option(
    "--print",
    "only_print",
    is_flag=True,
    help="Print the title and description, and change nothing.",
)
def command(id: str | None, only_print: bool) -> None:
    """Open or update the pull request."""
    workspace = open_workspace()
    if only_print:
        text = pull_request_text(workspace, id)
        say(f"{text.title}\n\n{text.body}")
        return
    pull = publish(this_caller(workspace), workspace, id)
    if pull.number:
        say(pull.url)
    else:
        say(f"The pull request is the branch {pull.branch}. Its description is in {pull.url}")

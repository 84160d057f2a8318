"""`porch adopt`."""

import click

from porch.actions.architect import install_skills
from porch.cli.context import open_workspace, this_caller
from porch.cli.output import say

_OUTCOMES = {
    "absent": "Installed {}",
    "outdated": "Upgraded {}",
    "current": "{} is current",
    "edited": "Kept {}, which is edited. To get porch's, delete it and adopt again.",
    "linked": "Left {} alone: it is behind a link.",
}


@click.command("adopt")
def command() -> None:
    """Install porch's skills where the agent CLIs look for them."""
    workspace = open_workspace()
    for skill in install_skills(this_caller(workspace), workspace):
        say(_OUTCOMES[skill.before].format(skill.path))

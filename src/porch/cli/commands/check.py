"""`porch check`."""

import click

from porch.actions.check import check
from porch.cli.arguments import json_flag, optional_id
from porch.cli.context import open_workspace, this_caller
from porch.cli.output import print_json, say


@click.command("check")
@optional_id
@click.option(
    "--fresh", is_flag=True, help="Run every check, even if it has passed on this content."
)
@json_flag
def command(id: str | None, fresh: bool, as_json: bool) -> int:
    """Run the phase's checks. No result is recorded."""
    workspace = open_workspace(json=as_json)
    ran = check(this_caller(workspace), workspace, id, fresh=fresh)
    if as_json:
        checks = []
        for report in ran.reports:
            result = report.result.model_dump(exclude={"rule"})
            checks.append(
                {
                    "name": report.due.name,
                    **result,
                    "reused": report.reused,
                    "output": report.output,
                }
            )
        print_json({"id": ran.id, "phase": ran.phase, "passed": ran.passed, "checks": checks})
    elif not ran.reports:
        say(f"The {ran.phase} phase has no checks.")
    return 0 if ran.passed else 1

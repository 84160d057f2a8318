"""`porch worker`."""

import click

from porch.actions.workers import join_workers
from porch.cli import board
from porch.cli.arguments import check_temporal_address, jobs_option
from porch.cli.context import open_workspace, this_caller
from porch.cli.output import say
from porch.extras import load_extra


@click.command("worker")
@click.option(
    "--temporal",
    "address",
    default="",
    metavar="ADDRESS",
    help="HOST:PORT. The default is Temporal's configuration.",
)
@jobs_option
def command(address: str, jobs: int) -> int:
    """Work on this repository's projects, as Temporal hands them out."""
    check_temporal_address(address)
    workspace = open_workspace()
    caller = this_caller(workspace)
    workers = join_workers(caller, workspace, address)

    def ready() -> None:
        queue = workers.queue
        say(f"Taking steps from the queue {queue}, {jobs} at a time. Ctrl-C ends the worker.")

    serve = load_extra("porch.service.temporal_worker:serve", "temporal")
    serve(caller, workspace.repo.main, workers, jobs, board.print_line, ready)
    return 130

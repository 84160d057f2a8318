"""`porch up`."""

import os
import threading
from pathlib import Path

import click

from porch.actions import up, workers
from porch.actions.caller import identify
from porch.cli import arguments, board, streams
from porch.cli.commands.report import show_report
from porch.cli.commands.serve import announce_page
from porch.cli.context import Printer, open_workspace, this_caller
from porch.cli.output import say
from porch.errors import NotInstalled
from porch.extras import load_extra
from porch.project.notices import Notice
from porch.project.workspace import Workspace
from porch.run.options import RunOptions
from porch.service.options import ServiceOptions
from porch.service.up import Service
from porch.views import forge_news, reach
from porch.views.report import report


@click.command("up")
@click.option(
    "--label", metavar="L", help="Keep taking in the issues that a writer gave this label."
)
@arguments.jobs_option
@arguments.budget_option("Launch no agent once the night has cost this much.")
@click.option("--merge", "merges", is_flag=True, help="Land what is approved, and clean it up.")
@click.option("--once", is_flag=True, help="End when nothing can move, and print the report.")
@click.option("--detach", "in_background", is_flag=True, help="Run in the background.")
@arguments.temporal_option("Give the agents' work to `porch worker`s.")
@arguments.protocol_option
@arguments.harness_option
@arguments.base_option
@arguments.port_option
@arguments.key_option
@click.option("--output", type=click.Path(path_type=Path), hidden=True)
def command(
    label: str | None,
    jobs: int,
    budget: float | None,
    merges: bool,
    once: bool,
    in_background: bool,
    temporal: str | None,
    protocol: str | None,
    harness: str | None,
    base: str | None,
    port: int,
    key: Path | None,
    output: Path | None,
) -> int:
    """Move every project that can move, until `porch down`.

    --protocol, --harness and --base are for the issues that --label takes in.
    """
    if label is None and (protocol or harness or base):
        hint = "For other projects, give them to `porch add`."
        raise click.UsageError(f"--protocol, --harness and --base go with --label. {hint}")
    forge_news.poll_seconds()  # Raises now if PORCH_FORGE_POLL is wrong.
    workspace = open_workspace()
    caller = this_caller(workspace)
    if in_background:
        say(up.detach(caller, workspace, _arguments_to_pass_on()).said)
        return 0
    if temporal is not None:
        arguments.check_temporal_address(temporal)
        workers.reach_workers(caller, workspace, temporal)
    for_issues = RunOptions(protocol, base=base, harness=harness)
    if label is not None:
        for_issues = up.check_intake(caller, workspace, label, for_issues)
    options = ServiceOptions(jobs, merges, once, budget, label, for_issues, temporal)

    with up.be_the_service(caller, workspace, merges=merges) as night:
        say(_describe(options), bold=True)
        for sentence in reach.sentences(workspace):
            say(sentence)
        if not once:
            _serve_page(workspace, key, port)
        if output:
            say(f"In the background, as process {os.getpid()}. Its output is in {output}")
            streams.append_output_to(output)
        ending = Service(caller, workspace, options, night, print_notice).run()
    if not once:
        return 0
    say()
    found = report(workspace, night.began)
    show_report(found._replace(service=found.service._replace(pauses=tuple(ending.pauses))))
    return 1 if ending.went_wrong or ending.pauses else 0


def print_notice(notice: Notice) -> None:
    if notice.project:
        board.print_line(notice.project, notice)
    else:
        Printer()(notice)


def _describe(options: ServiceOptions) -> str:
    where = "here" if options.temporal is None else "on Temporal's workers"
    facts = [f"{options.jobs} at a time, {where}"]
    if options.label is not None:
        facts.append(f"taking in the label {options.label!r}")
    if options.budget_usd:
        facts.append(f"for at most ${options.budget_usd:.2f}")
    facts.append("landing what is approved" if options.merges else "merging nothing")
    return f"Up: {'; '.join(facts)}."


def _serve_page(workspace: Workspace, key: Path | None, port: int) -> None:
    try:
        open_page = load_extra("porch.web.server:open_page", "web", needed_by="The page")
    except NotInstalled as error:
        workspace.warn(f"There is no page. {error.message} {error.hint}")
        return
    serve = open_page(identify(workspace, "web"), workspace, key, port, announce_page)
    threading.Thread(target=serve, daemon=True).start()


def _arguments_to_pass_on() -> list[str]:
    """Return this command's options, as the background process needs them."""
    context = click.get_current_context()
    passed = []
    for parameter in context.command.params:
        value = context.params[str(parameter.name)]
        if isinstance(value, Path):
            value = value.absolute()
        if value is True and parameter.name != "in_background":
            passed.append(parameter.opts[0])
        elif value is not None and not isinstance(value, bool):
            passed.append(f"{parameter.opts[0]}={value}")
    return passed

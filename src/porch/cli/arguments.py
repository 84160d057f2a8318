"""Arguments that several commands share, with their shell completion."""

import sys
from collections.abc import Callable
from pathlib import Path

import click
from click.decorators import FC

from porch.errors import PorchError
from porch.files import MAX_BYTES, decode, read_text
from porch.project.workspace import Workspace
from porch.views import projects

EXISTING_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


def complete_id(context: click.Context, parameter: click.Parameter, typed: str) -> list[str]:
    try:
        ids = projects.project_ids(Workspace(Path.cwd()))
    except PorchError:
        return []
    return [id for id in ids if id.startswith(typed)]


def complete_gate(context: click.Context, parameter: click.Parameter, typed: str) -> list[str]:
    id = context.params.get("id")
    try:
        gates = projects.standing(Workspace(Path.cwd()), id, ask_remote=False).status.gates
    except PorchError:
        return []
    return [name for name, gate in gates.items() if gate.waiting and name.startswith(typed)]


optional_id = click.argument("id", required=False, shell_complete=complete_id)
required_id = click.argument("id", shell_complete=complete_id)
any_ids = click.argument("ids", nargs=-1, metavar="[ID]...", shell_complete=complete_id)
optional_gate = click.argument("gate", required=False, shell_complete=complete_gate)
json_flag = click.option("--json", "as_json", is_flag=True, help="Print JSON, and nothing else.")
key_option = click.option("--key", type=EXISTING_FILE, help="The SSH key to sign with.")
jobs_option = click.option(
    "--jobs", "-j", type=click.IntRange(1), default=4, metavar="N", help="Projects at a time (4)."
)
protocol_option = click.option(
    "--protocol", "-p", metavar="P", help="pir (the default), air, bugfix, spir, aspir or your own."
)
task_option = click.option(
    "--task",
    metavar="TEXT",
    help="What to do, instead of reading issue ID. - reads standard input.",
)
task_file_option = click.option("--task-file", type=EXISTING_FILE, help="The task, in a file.")
harness_option = click.option(
    "--harness", metavar="H", help="The agent CLI to build with. The project remembers it."
)
base_option = click.option(
    "--base", metavar="B", help="The branch to work from. The default is the main checkout's."
)
port_option = click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=0,
    metavar="N",
    help="The page's port. The default is any free one.",
)


def budget_option(help: str) -> Callable[[FC], FC]:
    return click.option(
        "--budget", type=click.FloatRange(0, min_open=True), metavar="USD", help=help
    )


def temporal_option(help: str) -> Callable[[FC], FC]:
    return click.option("--temporal", is_flag=False, flag_value="", metavar="[ADDRESS]", help=help)


def text_or_stdin(text: str) -> str:
    if text == "-":
        return decode(sys.stdin.buffer.read(MAX_BYTES + 1), "standard input")
    return text


def task_words(task: str | None, task_file: Path | None) -> str | None:
    """Return the text that --task or --task-file gives, if either does."""
    if task is not None and task_file:
        raise click.UsageError("Give --task or --task-file, not both.")
    if task_file:
        return read_text(task_file)
    if task is not None:
        return text_or_stdin(task)
    return None


def task_folders(task_file: Path | None) -> tuple[Path, ...]:
    """Return where a relative path in the task may begin, the likeliest first."""
    if task_file:
        return task_file.parent.resolve(), Path.cwd()
    return (Path.cwd(),)


def check_temporal_address(address: str) -> None:
    """An empty one stands for the address in Temporal's own configuration."""
    is_host_and_port = ":" in address and "/" not in address and "@" not in address
    if address and not is_host_and_port:
        raise click.UsageError("--temporal takes an address in the form HOST:PORT.")

"""`porch serve`."""

from pathlib import Path

import click

from porch.cli.output import open_workspace, say
from porch.errors import NotInstalled


@click.command()
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=0,
    metavar="N",
    help="The default is any free port.",
)
@click.option(
    "--key",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="The SSH key to sign with.",
)
def serve(port: int, key: Path | None) -> int:
    """Read and decide gates in a browser."""
    from porch.cli.gate import channel

    workspace = open_workspace(changing="serve")
    try:
        from porch.web import server
        from porch.web.actions import Decider
    except ModuleNotFoundError as error:
        hint = "Install porch with its web extra: `pip install '.[web]'` in porch's own checkout."
        raise NotInstalled(f"The page needs {error.name}, which is not installed.", hint) from None
    server.serve(
        workspace.repo.main, Decider(channel("web"), key and key.absolute()), port, _announce
    )
    return 130


def _announce(address: str) -> None:
    # No browser is started, since its arguments would show the secret to every process.
    say(address, bold=True)
    say(
        "Open this address. Whoever has it can decide as you, so give it to no agent. Ctrl-C ends the page.",
        err=True,
    )

"""`porch whoami`."""

from pathlib import Path

import click

from porch.cli.arguments import json_flag
from porch.cli.output import print_json, say
from porch.views.architect import whoami


@click.command("whoami")
@json_flag
def command(as_json: bool) -> None:
    """Which architect this is, or which project's builder."""
    identity = whoami(Path.cwd())
    if as_json:
        print_json(identity)
        return
    for key, value in identity.items():
        say(f"{key}: {value}")

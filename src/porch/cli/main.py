"""The table of commands, and the one place where errors become messages and exit statuses."""

import signal
from collections.abc import Callable
from typing import NoReturn

import click

from porch import __version__, lazy, process
from porch.cli import streams
from porch.cli.output import complain
from porch.cli.poll_cache import PollCache
from porch.errors import PorchError

COMMANDS = {
    "Run": ["run", "worker", "demo"],
    "Backlog": ["add", "up", "down", "report"],
    "Look": ["status", "list", "pending", "show", "log", "check", "audit"],
    "Decide": ["approve", "reject", "allow", "serve", "rollback", "verify"],
    "Steer": ["send", "amend", "attach", "stop", "dev"],
    "Finish": ["consult", "pr", "merge", "cleanup", "salvage"],
    "Planner mode": ["init", "next", "done", "gate"],
    "Architect": ["architect", "inbox", "whoami", "memory"],
    "Set up": ["doctor", "adopt", "protocol", "container"],
}
"""By their heading in the help. Each is the `command` of its own module in `commands/`."""


def load_command(name: str) -> click.Command:
    """Import a command's module, so that a command pays only for what it uses."""
    command: click.Command = lazy.load(f"porch.cli.commands.{name}:command")
    return command


def _preload(arguments: list[str]) -> None:
    """Import the command that the arguments begin with, if they begin with one."""
    for names in COMMANDS.values():
        if arguments and arguments[0] in names:
            load_command(arguments[0])


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [name for names in COMMANDS.values() for name in names]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name in self.list_commands(ctx):
            return load_command(cmd_name)
        return None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for heading, names in COMMANDS.items():
            rows = [(f"{name:9}", load_command(name).get_short_help_str(66)) for name in names]
            with formatter.section(heading):
                formatter.write_dl(rows)


@click.group(
    cls=_Commands,
    invoke_without_command=True,
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(__version__, "-v", "--version", message="%(version)s")
@click.pass_context
def porch(context: click.Context) -> None:
    """Takes an issue to a reviewed pull request with coding agents, and keeps a record that you
    can trust.
    """
    if not context.invoked_subcommand:
        click.echo(context.get_help())


def run(
    arguments: list[str],
    cache: PollCache | None = None,
    after_imports: Callable[[], None] | None = None,
) -> int:
    """Run one command, and return its exit status."""
    signal.signal(signal.SIGINT, _interrupt)
    signal.signal(signal.SIGTERM, _interrupt)
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # It is ignored under nohup.
        signal.signal(signal.SIGHUP, _interrupt)
    try:
        if after_imports:
            _preload(arguments)
            after_imports()
        return porch.main(arguments, "porch", standalone_mode=False, obj=cache) or 0
    except click.ClickException as error:
        error.show()
        return error.exit_code
    except (click.Abort, KeyboardInterrupt):
        click.echo("Interrupted. The same command goes on from here.", err=True)
        return 130
    except PorchError as error:
        complain(error)
    except BrokenPipeError:
        streams.discard_output()
    except OSError as error:
        message = f"{error.strerror or error}."
        if error.filename:
            message = f"{error.filename}: {message}"
        complain(PorchError(message, "Put that right and try again."))
    return 1


def _interrupt(*_: object) -> NoReturn:
    process.stopping.set()
    raise KeyboardInterrupt

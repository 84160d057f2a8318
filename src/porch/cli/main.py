"""The table of commands, and the one place where errors become messages and exit statuses."""

import os
import signal
import sys
from pkgutil import resolve_name
from typing import NoReturn

import click

from porch import __version__
from porch.cli.output import complain
from porch.cli.poll_cache import PollCache
from porch.errors import PorchError

COMMANDS = {
    "Run": {"run": "running:run", "worker": "working:worker", "demo": "demo:demo"},
    "Look": {
        "status": "looking:status",
        "list": "looking:list_projects",
        "pending": "looking:pending",
        "show": "looking:show",
        "log": "looking:log",
        "check": "verifying:check",
        "audit": "verifying:audit",
    },
    "Decide": {
        "approve": "deciding:approve",
        "reject": "deciding:reject",
        "serve": "serving:serve",
        "rollback": "deciding:rollback",
        "verify": "deciding:verify",
    },
    "Steer": {
        "send": "steering:send",
        "attach": "steering:attach",
        "stop": "steering:stop",
        "dev": "steering:dev",
    },
    "Finish": {
        "consult": "finishing:consult",
        "pr": "finishing:pr",
        "merge": "finishing:merge",
        "cleanup": "finishing:cleanup",
    },
    "Planner mode": {
        "init": "planning:init",
        "next": "planning:next_tasks",
        "done": "planning:done",
        "gate": "planning:gate",
    },
    "Architect": {
        "architect": "architect:architect",
        "whoami": "architect:whoami",
        "memory": "architect:memory",
    },
    "Set up": {
        "doctor": "setup:doctor",
        "adopt": "setup:adopt",
        "protocol": "authoring:protocol",
        "container": "containers:container",
    },
}
_PLACES = {name: place for group in COMMANDS.values() for name, place in group.items()}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_PLACES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return resolve_name(f"porch.cli.{_PLACES[cmd_name]}") if cmd_name in _PLACES else None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, names in COMMANDS.items():
            commands = [(name, self.get_command(ctx, name)) for name in names]
            with formatter.section(title):
                formatter.write_dl(
                    [(f"{name:9}", it.get_short_help_str(66)) for name, it in commands if it]
                )


@click.group(
    cls=_Commands,
    invoke_without_command=True,
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(__version__, "-v", "--version", message="%(version)s")
@click.pass_context
def porch(context: click.Context) -> None:
    """Takes an issue to a reviewed pull request with coding agents, and keeps a record that you can trust."""
    if not context.invoked_subcommand:
        click.echo(context.get_help())


def run(arguments: list[str], memo: PollCache | None = None) -> int:
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, _interrupt)
    try:
        return porch.main(arguments, "porch", standalone_mode=False, obj=memo) or 0
    except click.ClickException as error:
        error.show()
        return error.exit_code
    except (click.Abort, KeyboardInterrupt):
        click.echo("Interrupted. The same command goes on from here.", err=True)
        return 130
    except PorchError as error:
        complain(error)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        complain(PorchError(f"{place}{error.strerror or error}.", "Put that right and try again."))
    return 1


def _interrupt(*_: object) -> NoReturn:
    from porch import process

    process.stopping.set()
    raise KeyboardInterrupt

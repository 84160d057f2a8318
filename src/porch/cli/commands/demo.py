"""`porch demo`."""

import os
import tempfile
from functools import partial
from pathlib import Path

import click

from porch.actions import approve, merge, run
from porch.actions.caller import Caller
from porch.actions.run import Attendant, Pause
from porch.cli.attendants import Terminal
from porch.cli.commands.merge import describe_merge
from porch.cli.context import Printer
from porch.cli.hints import say_how_run_ended
from porch.cli.output import at_terminal, say
from porch.demo import sample
from porch.project.workspace import Workspace
from porch.run.options import RunOptions
from porch.views.audits import audit_project
from porch.views.pull_request import pull_request_text

_ID = "1"


@click.command("demo")
@click.option("--yes", is_flag=True, help="Approve each gate without asking.")
def command(yes: bool) -> int:
    """Watch a whole PIR in a temporary repository. Needs no account."""
    root = _make_sample()
    say(
        "The agent in this demo is a script, not a model. "
        "The git work, the tests and the gates are real.",
        bold=True,
    )
    say(f'In {root}: porch run "{sample.TASK}"\n')
    workspace = Workspace(root, Printer(running=True))
    caller = Caller("person", "terminal")
    attend: Attendant = Terminal(caller, workspace)
    if yes or not at_terminal():
        caller = Caller("person", "demo, with no person")
        attend = partial(_approve_by_itself, caller, workspace)

    run.find_or_start(caller, workspace, _ID, RunOptions(task=sample.TASK))
    standing = run.run(caller, workspace, _ID, RunOptions(), attend)
    if not standing.status.finished:
        return say_how_run_ended(standing)
    pull = pull_request_text(workspace, _ID)
    say(f"\n{pull.title}\n", bold=True)
    say(f"{pull.body}\n")
    say(describe_merge(merge.merge(caller, workspace, _ID, 0)), "green")
    gaps = audit_project(workspace, _ID).gaps
    if gaps:
        say(f"porch audit: {'; '.join(gaps)}.", "red")
    else:
        say("porch audit: the record holds.", "green")
    say(
        f"Look around in {root}: `git log`, `porch status 1`, `porch audit 1`. "
        "Delete it when you are done."
    )
    return 1 if gaps else 0


def _make_sample() -> Path:
    """Create the sample repository, in a home where none of the user's settings apply."""
    home = Path(tempfile.mkdtemp(prefix="porch-demo-")).resolve()
    for name in list(os.environ):
        if name.startswith(("GIT_", "PORCH_", "TOWER_")):
            del os.environ[name]
    os.environ.update(HOME=str(home), XDG_CONFIG_HOME=str(home), GIT_CONFIG_NOSYSTEM="1")
    sample.create(home / "greeter")
    return home / "greeter"


def _approve_by_itself(caller: Caller, workspace: Workspace, pause: Pause) -> bool:
    if not pause.at_gate:
        return False
    gate = approve.approve(caller, workspace, _ID).decision.gate
    pause.say(f"{gate}: a person decides here. The demo approves by itself.", warning=True)
    return True

"""`porch demo`."""

import os
import tempfile
from functools import partial
from pathlib import Path

import click

from porch.actions import add, approve, merge, run, up
from porch.actions.caller import Caller
from porch.actions.run import Attendant, Pause
from porch.cli.attendants import Terminal
from porch.cli.commands.merge import describe_merge
from porch.cli.commands.report import show_report
from porch.cli.commands.up import print_notice
from porch.cli.context import Printer
from porch.cli.hints import say_how_run_ended
from porch.cli.output import at_terminal, say
from porch.demo import night, sample
from porch.project.notices import Notice
from porch.project.workspace import Workspace
from porch.protocol.model import FINISHED
from porch.run.options import RunOptions
from porch.service.options import ServiceOptions
from porch.service.up import Service
from porch.views.audits import audit_project
from porch.views.pull_request import pull_request_text
from porch.views.report import report

_ID = "1"


@click.command("demo")
@click.option("--yes", is_flag=True, help="Approve each gate without asking.")
@click.option("--night", "is_night", is_flag=True, help="Work through a backlog, with no person.")
def command(yes: bool, is_night: bool) -> int:
    """Watch a whole PIR, or a night, in a temporary repository. Needs no account."""
    root = _new_home() / "greeter"
    say(
        "The agent in this demo is a script, not a model. "
        "The git work, the tests and the gates are real.",
        bold=True,
    )
    if is_night:
        return _show_night(root)
    return _show_one_project(root, yes)


def _show_night(root: Path) -> int:
    sample.create(root, night.__name__, policy=night.POLICY)
    caller = Caller("person", "demo, with no person")
    workspace = Workspace(root)
    say(f"In {root}, porch.policy lets a pull request of low risk and under 50 lines land.\n")
    for id, task in night.TASKS.items():
        flags = "".join(f" --after {other}" for other in task.after)
        say(f'$ porch add {id} --protocol air --task "{task.text}"{flags}', bold=True)
        add.add(caller, workspace, [id], RunOptions("air", task.text), task.after)

    say("$ porch up --merge --once", bold=True)
    options = ServiceOptions(merges=True, once=True)
    with up.be_the_service(caller, workspace, merges=True) as service:
        Service(caller, workspace, options, service, _print_results).run()

    say("\n$ porch report", bold=True)
    found = report(workspace)
    show_report(found)
    say()
    return _audit(workspace, [landed.id for landed in found.landed])


def _print_results(notice: Notice) -> None:
    is_at_the_end = notice.tone == "good" and notice.phase in (FINISHED, "")
    if notice.project and (is_at_the_end or notice.tone in ("bad", "warning")):
        print_notice(notice)


def _show_one_project(root: Path, yes: bool) -> int:
    sample.create(root)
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
    return _audit(workspace, [_ID])


def _audit(workspace: Workspace, ids: list[str]) -> int:
    gaps = [gap for id in ids for gap in audit_project(workspace, id).gaps]
    if not ids:
        gaps = ["nothing has landed"]
    if gaps:
        say(f"porch audit: {'; '.join(gaps)}.", "red")
    else:
        say("porch audit: the record holds.", "green")
    say(
        f"Look around in {workspace.repo.main}: `git log`, `porch status 1`, `porch audit 1`. "
        "Delete it when you are done."
    )
    return 1 if gaps else 0


def _new_home() -> Path:
    """Move to a home where none of the user's settings apply, and return it."""
    home = Path(tempfile.mkdtemp(prefix="porch-demo-")).resolve()
    for name in list(os.environ):
        if name.startswith(("GIT_", "PORCH_", "TOWER_")):
            del os.environ[name]
    os.environ.update(HOME=str(home), XDG_CONFIG_HOME=str(home), GIT_CONFIG_NOSYSTEM="1")
    return home


def _approve_by_itself(caller: Caller, workspace: Workspace, pause: Pause) -> bool:
    if not pause.at_gate:
        return False
    gate = approve.approve(caller, workspace, _ID).decision.gate
    pause.say(f"{gate}: a person decides here. The demo approves by itself.", warning=True)
    return True

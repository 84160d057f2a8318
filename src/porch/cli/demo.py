"""`porch demo`."""

import os
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING

import click

from porch.cli.output import Printer, at_terminal, say

if TYPE_CHECKING:
    from porch.engine.steps import Need
    from porch.run.loop import Driver


@click.command()
@click.option("--yes", is_flag=True, help="Approve each gate without asking.")
def demo(yes: bool) -> int:
    """Watch a whole PIR in a temporary repository. Needs no account."""
    from porch.audit import audit
    from porch.cli import attending
    from porch.delivery import description, merging
    from porch.demo import sample
    from porch.project.workspace import Workspace
    from porch.run import run

    home = Path(tempfile.mkdtemp(prefix="porch-demo-")).resolve()
    # None of the user's git or porch settings apply to the sample.
    for name in [name for name in os.environ if name.startswith(("GIT_", "PORCH_", "TOWER_"))]:
        del os.environ[name]
    os.environ.update(HOME=str(home), XDG_CONFIG_HOME=str(home), GIT_CONFIG_NOSYSTEM="1")
    sample.create(home / "greeter")
    say(
        "The agent in this demo is a script, not a model. The git work, the tests and the gates are real.",
        bold=True,
    )
    say(f'In {home / "greeter"}: porch run "{sample.TASK}"\n')
    workspace = Workspace(home / "greeter", Printer(running=True))
    project = run.find_or_start(workspace, "1", run.RunOptions(task=sample.TASK))
    need = run.run(
        project, run.RunOptions(), attending.ask if at_terminal() and not yes else _approve
    )
    if not project.load().finished:
        return attending.conclude(project, need)
    now = project.now()
    say(f"\n{description.title(now)}\n", bold=True)
    say(f"{description.body(project, now, workspace.forge.body_limit)}\n")
    say(merging.merge(project, 0), "green")
    gaps = audit.audit(project).gaps
    say(f"porch audit: {'; '.join(gaps) or 'the record holds'}.", "red" if gaps else "green")
    say(
        f"Look around in {home / 'greeter'}: `git log`, `porch status 1`, `porch audit 1`. Delete it when you are done."
    )
    return 1 if gaps else 0


def _approve(driver: "Driver", need: "Need") -> bool:
    from porch.actions import decisions
    from porch.engine.steps import Need

    if need is Need.DECISION:
        now = driver.project.now()
        decisions.approve(
            driver.project, now.gate_name, now.judged_digest(), channel="demo, with no person"
        )
        driver.project.say(
            "warning", f"{now.gate_name}: a person decides here. The demo approves by itself."
        )
    return need is Need.DECISION

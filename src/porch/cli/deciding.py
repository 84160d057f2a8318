"""The commands by which a person decides."""

from pathlib import Path

import click

from porch.cli.arguments import gate_name, project_id, text_or_stdin
from porch.cli.output import at_terminal, handed_on, open_workspace, say
from porch.errors import Refused

FLAG = "--a-human-explicitly-approved-this"


@click.command()
@project_id(required=True)
@gate_name()
@click.option(
    "--message",
    "-m",
    metavar="TEXT",
    help="What you verified by hand. It reaches the pull request.",
)
@click.option(
    "--key",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="The SSH key to sign with.",
)
@click.option(
    "--as-edited", is_flag=True, help="You edited the document, and approve your version."
)
@click.option(
    FLAG, "explicit", is_flag=True, help="Do not show and ask. Needed without a terminal."
)
def approve(
    id: str,
    gate: str | None,
    message: str | None,
    key: Path | None,
    as_edited: bool,
    explicit: bool,
) -> int:
    """Approve the content at a waiting gate."""
    from porch.actions import decisions
    from porch.cli import gate as showing
    from porch.project.project import Project

    project = Project.open(open_workspace(changing="approve"), id)
    if not explicit and not at_terminal():
        raise Refused(
            "Only a person may approve a gate, and this is not a terminal.",
            f"If one has, add {FLAG}.",
        )
    if name := decisions.already_approved(project, gate):
        say(f"{name} is already approved.")
        return 0
    now = decisions.prepare_approval(project, gate, as_edited=as_edited, will_show=not explicit)
    if not explicit:
        showing.show(project, now)
        if not click.confirm(f"Approve {now.gate_name}?"):
            say(f'Not approved. To ask for changes: porch reject {project.id} -m "what to change"')
            return 1
    channel = showing.channel("flag" if explicit else "terminal")
    after = decisions.approve(
        project, now.gate_name, now.judged_digest(), channel=channel, comment=message, key=key
    )
    say(f"Approved {now.gate_name}.", "green")
    handed_on(project)
    if after.status.finished or after.protocol.delivers(after.phase):
        say("" if project.on_base else f"To merge it: porch merge {project.id}")
    elif not project.running and not after.status.temporal:
        say(f"To go on: porch {'run' if after.status.turns else 'next'} {project.id}")
    return 0


@click.command()
@project_id(required=True)
@gate_name()
@click.option(
    "--message",
    "-m",
    required=True,
    metavar="TEXT",
    help="What should change. - reads standard input.",
)
def reject(id: str, gate: str | None, message: str) -> None:
    """Send the work at a waiting gate back, with a comment."""
    from porch.actions import decisions
    from porch.project.project import Project

    project = Project.open(open_workspace(changing="reject"), id)
    name = decisions.reject(project, gate, text_or_stdin(message))
    attended = project.running or project.found.status.temporal
    say(f"Rejected {name}." + ("" if attended else f" To have it reworked: porch run {project.id}"))
    handed_on(project)


@click.command()
@project_id(required=True)
@click.argument("phase")
def rollback(id: str, phase: str) -> None:
    """Go back to an earlier phase. The files stay as they are."""
    from porch.actions import decisions
    from porch.project.project import Project

    project = Project.open(open_workspace(changing="rollback"), id)
    decisions.roll_back(project, phase)
    say(f"Project {project.id} is back in {phase}. Its gates from there on will be asked again.")
    handed_on(project)


@click.command()
@project_id()
@click.option(
    "--skip", "reason", required=True, metavar="REASON", help="Why there is nothing to verify."
)
def verify(id: str | None, reason: str) -> None:
    """Skip the verification after a merge. Its gate still waits."""
    from porch.actions import decisions
    from porch.project.project import Project

    project = Project.open(open_workspace(changing="verify"), id)
    gate = decisions.skip_verification(project, reason)
    say(f"Verification is skipped. A person still decides: porch approve {project.id} {gate}")

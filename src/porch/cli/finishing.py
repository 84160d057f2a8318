"""Review, pull request, merge and clean-up."""

import click

from porch.cli.arguments import project_id
from porch.cli.output import open_workspace, say


@click.command()
@project_id()
def consult(id: str | None) -> int:
    """Have the work reviewed now. It is recorded if a review is due."""
    from porch.agents import reviewing
    from porch.project.project import Project
    from porch.review import wording

    round, recorded = reviewing.on_demand(Project.open(open_workspace(changing="consult"), id))
    for opinion in round.opinions:
        for it in opinion.findings:
            say(
                " ".join(
                    filter(
                        None,
                        (f"{it.id} [{it.severity}] ({opinion.model})", wording.place(it), it.text),
                    )
                )
            )
    if round.mode != "agents":
        say(f"No agent reviews here: consultation is set to {round.mode}.")
    say(
        "The review is recorded."
        if recorded
        else "No review is due, so this is advice only and is not recorded."
    )
    return 0 if round.has_quorum or round.mode != "agents" else 1


@click.command()
@project_id()
@click.option(
    "--print",
    "only_print",
    is_flag=True,
    help="Print the title and description, and change nothing.",
)
def pr(id: str | None, only_print: bool) -> None:
    """Open or update the pull request."""
    from porch.delivery import description, publishing
    from porch.project import guard
    from porch.project.project import Project

    if only_print:
        project = Project.read(open_workspace(), id)
        now = project.now()
        say(
            f"{description.title(now)}\n\n{description.body(project, now, project.workspace.forge.body_limit)}"
        )
        return
    project = Project.open(open_workspace(changing="pr"), id)
    guard.wait_until_idle(project)
    pull = publishing.publish(project, project.now())
    project.save(f"record PR #{pull.number}")
    say(
        pull.url
        if pull.number
        else f"The pull request is the branch {pull.branch}. Its description is in {pull.url}"
    )


@click.command()
@project_id()
@click.option(
    "--timeout",
    type=click.FloatRange(0),
    default=1800,
    metavar="SECONDS",
    help="How long to wait for CI.",
)
def merge(id: str | None, timeout: float) -> None:
    """Merge exactly what was approved, once CI is green."""
    from porch.delivery import merging
    from porch.project.project import Project

    project = Project.read(open_workspace(changing="merge"), id)
    if not project.found.root and not project.found.owned:
        say(f"Project {project.id} is already merged into {project.base}.")
        return
    project = Project.open(project.workspace, project.id)
    say(merging.merge(project, timeout), "green")
    if gate := project.load().waiting_gate():
        say(f"When you have verified it: porch approve {project.id} {gate}")
    elif project.has_worktree:
        say(f"To remove its worktree: porch cleanup {project.id}")


@click.command()
@project_id(required=True)
@click.option(
    "--abandon", is_flag=True, help="End an unmerged project. All its work is kept on its branch."
)
def cleanup(id: str, abandon: bool) -> None:
    """Remove a merged project's worktree."""
    from porch.delivery import merging
    from porch.project.project import Project

    project = Project.read(open_workspace(changing="cleanup"), id)
    if abandon and project.found.owned and not project.found.status.abandoned:
        project = Project.open(project.workspace, id)
    say(merging.clean_up(project, abandon=abandon))

"""`porch amend`."""

from pathlib import Path

import click

from porch.actions.amend import amend
from porch.cli.arguments import EXISTING_FILE, required_id, task_folders, task_words
from porch.cli.context import open_workspace, this_caller
from porch.cli.hints import say_what_follows
from porch.cli.output import say
from porch.views.wording import heading


@click.command("amend")
@required_id
@click.option("--task", metavar="TEXT", help="The whole new task. - reads standard input.")
@click.option("--task-file", type=EXISTING_FILE, help="The whole new task, in a file.")
@click.option("--title", metavar="T", help="The new title. The default is the task's first line.")
def command(id: str, task: str | None, task_file: Path | None, title: str | None) -> None:
    """Change a project's task, or only its title.

    After a new task, the project starts again at its first phase with the work that it has, and
    every gate is asked again. With no option, the project's issue is read again.
    """
    words = task_words(task, task_file)
    workspace = open_workspace()
    caller = this_caller(workspace)
    folders = task_folders(task_file)
    changed, decision = amend(caller, workspace, id, words=words, title=title, folders=folders)

    status = decision.standing.status
    say(heading(status), bold=True)
    if changed == "task":
        say("The task is changed. The work is kept, and every gate will be asked again.")
        say_what_follows(decision)
    elif changed == "title":
        say("The title is changed. What was approved stays approved.")
    else:
        say("It has this task and title already.")

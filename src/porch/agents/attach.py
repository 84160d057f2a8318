"""Lends the terminal to a project's builder, or to its dev command."""

from dataclasses import replace

from porch.agents import launch as agents
from porch.agents import prompts, turn
from porch.agents.interactive import as_argument, converse
from porch.errors import PorchError
from porch.files import write_atomic
from porch.harness import launcher, registry
from porch.project import checking, guard
from porch.project.project import Project

_RECAP = "I have joined you. Below is your brief. Do not act on it yet: say where it stands, then wait for me.\n\n"


def attach(project: Project) -> None:
    with guard.exclusively(project):
        checking.sweep(project)
        turn.recover(project, agents.Choice())
        now = project.now()
        agent = agents.builder(project, now, agents.Choice())
        registry.require(agent, project.root)
        job = agents.job(
            project, now, "builder", project.private / "attached", turn.conversation(project, now)
        )

        def recap() -> str:
            path, brief = job.folder / "recap.md", prompts.opening(project, now)
            write_atomic(path, brief)
            return _RECAP + as_argument(brief, str(path))

        project.say("step", f"{agent.name}, in {project.root}. Leave it to come back to porch.")
        guard.protect(project, now)
        try:
            status = converse(
                agent,
                replace(job, conversation=launcher.resumable(agent, job)),
                recap=recap,
                keep=lambda conversation: turn.keep(project, now.status.visit, conversation),
                warn=lambda text: project.say("warning", text),
            )
            if status > 0:
                project.say("warning", f"{agent.name} exited with status {status}.")
        finally:
            guard.release(project)


def dev(project: Project) -> int:
    if not (command := project.config.worktree.dev_command):
        hint = 'Set one in .codev/config.json: {"worktree": {"devCommand": "npm run dev"}}.'
        raise PorchError("There is no dev command.", hint)
    now = project.now()
    checking.make_runnable(project, now)
    project.say("step", f"{command}, in {project.root}")
    status = checking.shell(project, now).interact(command)
    return status if status >= 0 else 128 - status

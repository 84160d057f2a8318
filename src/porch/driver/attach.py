"""Lends the terminal to a project's builder, or to its dev command."""

from dataclasses import replace

from porch.driver import agents, checking, guard, prompts, turn
from porch.driver.interactive import converse
from porch.driver.project import Project
from porch.errors import PorchError
from porch.files import write_atomic
from porch.harness import launcher, registry


def attach(project: Project) -> None:
    with guard.exclusively(project):
        checking.sweep(project)
        turn.recover(project, agents.Choice())
        now = project.now()
        agent = agents.builder(project, now, agents.Choice())
        registry.require(agent, project.root)
        job = agents.job(project, now, "builder", project.private / "attached", turn.conversation(project, now))

        def recap() -> str:
            path = job.folder / "recap.md"
            write_atomic(path, prompts.opening(project, now))
            return f"Read {path} for the task, then wait for my instructions."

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
    return checking.shell(project, now).interact(command)

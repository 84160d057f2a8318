"""Lends the terminal to a project's builder, or to its dev command."""

from dataclasses import replace

from porch import process
from porch.driver import agents, checking, guard, prompts, turn
from porch.driver.project import Project
from porch.errors import PorchError
from porch.files import write_atomic
from porch.harness import launcher, registry

_FAILED_AT_ONCE_SECONDS = 30


def attach(project: Project) -> None:
    with guard.exclusively(project):
        checking.sweep(project)
        turn.recover(project, agents.Choice())
        now = project.now()
        agent = agents.builder(project, now, agents.Choice())
        registry.require(agent, project.root)
        job = agents.job(project, now, "builder", project.private / "attached", turn.conversation(project, now))
        recap = project.private / "attached/recap.md"
        write_atomic(recap, prompts.opening(project, now))
        fresh = replace(job, conversation=None, opening=f"Read {recap} for the task, then wait for my instructions.")
        guard.protect(project, now)
        try:
            soon = process.within(_FAILED_AT_ONCE_SECONDS)
            resuming = launcher.resumable(agent, job)
            ended = launcher.run_interactive(agent, job if resuming else fresh)
            if resuming and ended.status not in (0, 130) and ended.status > 0 and soon():
                project.say("warning", f"{agent.name} cannot resume this conversation; starting afresh with a recap.")
                ended = launcher.run_interactive(agent, fresh)
            turn.keep(project, now.status.visit, ended.conversation)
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

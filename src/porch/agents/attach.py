"""Lets a person take over the builder's conversation, in the agent's own interface."""

from dataclasses import replace
from functools import partial

from porch import process
from porch.agents import conversations, launch, prompts, turn
from porch.agents.fallback import Availability
from porch.agents.interactive import as_argument, converse
from porch.agents.launch import HarnessChoice
from porch.files import write_atomic
from porch.harness import launcher, registry
from porch.project import guard, run_lock
from porch.project.guard import Guarded
from porch.project.project import Project

_RECAP = (
    "I have joined you. Below is your brief. "
    "Do not act on it yet: say where it stands, then wait for me.\n\n"
)


def attach_to_builder(project: Project) -> None:
    with run_lock.exclusively(project):
        turn.recover_turn(project, HarnessChoice())
        state = project.state()
        guard.hold_for_run(project, state)
        try:
            with (
                guard.raised(project, state) as guarded,
                process.marked(project.private.processes) as mark,
            ):
                try:
                    _converse(guarded, mark)
                finally:
                    # What the agent leaves running could edit the record once the guard is down.
                    process.end_tree(mark)
        finally:
            guard.release(project)


def _converse(guarded: Guarded, mark: str) -> None:
    project, state = guarded.project, guarded.state
    root = project.location.root
    visit = state.status.visit
    agent = launch.choose_builder(project, state, HarnessChoice())
    # During a limit, the conversation is that of the harness which has taken over.
    agent = Availability(project, state.status).builder(agent) or agent
    registry.require(agent, root)
    folder = project.private.folder / "attached"
    job = launch.job_for(project, state, "builder", folder, conversations.current(project, visit))
    job = replace(job, variables={**job.variables, mark: "1"})

    def recap() -> str:
        brief = prompts.opening(project, state)
        write_atomic(folder / "recap.md", brief)
        return _RECAP + as_argument(brief, str(folder / "recap.md"))

    project.say("step", f"{agent.name}, in {root}. Leave it to come back to porch.")
    exit_status = converse(
        agent,
        replace(job, conversation=launcher.resumable(agent, job)),
        recap=recap,
        keep=partial(conversations.keep, project, visit),
        warn=partial(project.say, "warning"),
    )
    if exit_status > 0:
        project.say("warning", f"{agent.name} exited with status {exit_status}.")

"""The one way to start an agent."""

import os
import shutil
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple, Protocol

from porch import process
from porch.config.model import AgentLimits
from porch.errors import PorchError
from porch.files import BUNDLED, read_text, write_atomic
from porch.harness import context_files, environment, interactive_launches, servers
from porch.harness.base import Agent, Event, Fault, Launch, Request, Role
from porch.harness.transcript import Conversation, Reply, Transcript

# The agent writes to files, and this wrapper notes its exit status. So a turn that ends while porch
# is dead is still a finished turn, and is not paid for twice. $0 is the launch's folder.
_WRAPPER = '"$@" <"$0/prompt.md" >"$0/stdout" 2>"$0/stderr"; echo $? >"$0/exit"'
# Through a pipe, since a file on standard input can be reopened for writing from inside a sandbox.
_SANDBOX_WRAPPER = (
    'command -p cat "$0/prompt.md" | "$@" >"$0/stdout" 2>"$0/stderr"; echo $? >"$0/exit"'
)
_INTERRUPTED = Fault("interrupted", "the turn was interrupted")


class AgentSandbox(Protocol):
    """What the launcher needs of a sandbox."""

    def inside(self, root: Path) -> Path:
        """The path at which a checkout appears in the sandbox."""

    def home(self, agent: Agent) -> Path:
        """The folder on this machine that is the agent's home directory in the sandbox."""

    def for_agent(
        self,
        agent: Agent,
        launch: Launch,
        root: Path,
        reads: Sequence[Path],
        *,
        writes: bool,
        terminal: bool,
    ) -> AbstractContextManager[tuple[list[str], dict[str, str]]]:
        """The argv and the environment that start the launch in the sandbox."""


@dataclass(frozen=True)
class AgentJob:
    """Where, and in which role, an agent is launched."""

    role: Role
    cwd: Path
    main: Path
    """The main checkout, where a team may keep its own roles."""
    folder: Path
    """Holds this one launch's prompt and output."""
    variables: Mapping[str, str] = field(default_factory=dict)
    conversation: Conversation | None = None
    """The conversation to continue, if the agent can."""
    opening: str | None = None
    """The first message of an interactive launch, such as a recap."""
    sandbox: AgentSandbox | None = None
    reads: tuple[Path, ...] = ()
    """Files outside `folder` that the prompt may name."""


class Ended(NamedTuple):
    """The exit status of an interactive launch, and the conversation that it held."""

    status: int
    conversation: Conversation | None


def prepare(agent: Agent, job: AgentJob, prompt: str | None = None) -> Launch:
    """What would be started, and the files that it needs. Changes nothing.

    Without a prompt, the launch is interactive.
    """
    request = _request(agent, job, unattended=prompt is not None)
    launch = agent.harness.launch(request)
    # A server's tools can write, and a reviewer must not.
    if job.role != "reviewer":
        launch = servers.add_to_launch(agent, launch, job.folder)

    files = {request.role_file: request.role_text, **launch.files}
    if prompt is not None:
        # A resumed conversation has had the role already.
        if agent.harness.capabilities.role == "prompt" and request.resume is None:
            prompt = f"{request.role_text}\n{prompt}"
        files[job.folder / "prompt.md"] = prompt
        # The transcript reads this if the turn is cut short before the CLI names its conversation.
        if launch.conversation:
            files[job.folder / "conversation"] = launch.conversation
    files.update(context_files.missing(agent, job.cwd))

    env = {
        **launch.env,
        **job.variables,
        "PORCH_ROLE": job.role,
        "PORCH_ROLE_FILE": str(request.role_file),
    }
    return replace(launch, env=env, files=files)


def without_role(agent: Agent, arguments: list[str], folder: Path) -> Launch:
    """The CLI as a person would start it, with no role."""
    launch = servers.add_to_launch(agent, Launch(list(agent.command)), folder)
    return replace(launch, argv=[*launch.argv, *arguments])


def resumable(agent: Agent, job: AgentJob) -> Conversation | None:
    """The job's conversation, if this agent can continue it in the job's directory."""
    conversation = job.conversation
    if conversation is None or not agent.harness.capabilities.resume:
        return None
    if conversation.harness != agent.name or conversation.cwd != job.cwd:
        return None
    return conversation


def finished_reply(agent: Agent, job: AgentJob) -> Reply | None:
    """The reply of a launch in `job.folder` that ran to its end, whether or not porch saw it."""
    status = _exit_status(job)
    if status is None:
        return None
    transcript = Transcript(agent, job.cwd, job.folder, resumable(agent, job))
    return _reply(agent, job, transcript, status)


def interrupted_reply(agent: Agent, job: AgentJob) -> Reply:
    """The conversation and the usage of a launch in `job.folder` that did not end."""
    transcript = Transcript(agent, job.cwd, job.folder, resumable(agent, job))
    return _reply(agent, job, transcript, _INTERRUPTED)


def clear(job: AgentJob) -> None:
    """Forget the last launch in `job.folder`."""
    shutil.rmtree(job.folder, ignore_errors=True)


def run_turn(
    agent: Agent,
    job: AgentJob,
    prompt: str,
    *,
    limits: AgentLimits,
    registry: Path,
    watch: Callable[[Event, Transcript], None] = lambda *_: None,
    interrupted: Callable[[], bool] = lambda: False,
) -> Reply:
    """Run one unattended turn, until it ends, fails, takes too long or is interrupted.

    `registry` is the folder in which running processes are noted. `watch` hears of each event.
    """
    clear(job)
    launch = prepare(agent, job, prompt)
    _write_files(launch, job)
    transcript = Transcript(agent, job.cwd, job.folder, resumable(agent, job), watch)
    in_time = process.countdown(limits.timeout)

    has_lingered = False

    def keep_going() -> bool:
        nonlocal has_lingered
        reason = reason_to_stop()
        if transcript.is_lingering:
            silence = time.monotonic() - transcript.last_output
            has_lingered = reason is not None or silence > limits.background_wait
        return reason is None and not has_lingered

    def reason_to_stop() -> Fault | None:
        transcript.follow()
        if interrupted():
            return _INTERRUPTED
        if not in_time():
            message = f"the turn took over {limits.timeout:g} s (porch.agent.timeout)"
            return Fault("timeout", message)
        if time.monotonic() - transcript.last_output > limits.idle_timeout:
            message = f"no output for {limits.idle_timeout:g} s (porch.agent.idleTimeout)"
            return Fault("timeout", message)
        return transcript.fault

    wrapper = _SANDBOX_WRAPPER if job.sandbox else _WRAPPER
    with _command(agent, job, launch, terminal=False) as (argv, env):
        try:
            process.supervise(
                ["/bin/sh", "-c", wrapper, str(job.folder), *argv],
                cwd=job.cwd,
                env=env,
                registry=registry,
                output=lambda _: None,
                keep_going=keep_going,
            )
        finally:
            # An agent that is stopped may have been silent for a long time.
            with suppress(OSError):
                (job.folder / "ended").touch()

    if has_lingered:
        # The turn is complete, however the CLI took being ended.
        write_atomic(job.folder / "exit", "0\n")
    # This comes first, since it also passes the last lines of output to `watch`.
    reason = reason_to_stop()
    if reason is None:
        reason = Fault("crash", f"{agent.name} was killed")
    status = _exit_status(job)
    if status is None:
        reply = _reply(agent, job, transcript, reason)
    else:
        reply = _reply(agent, job, transcript, status)
    if job.sandbox:
        return _explain_login_fault(reply, job.sandbox.home(agent))
    return reply


def run_interactive(
    agent: Agent, job: AgentJob, beginning: Callable[[Conversation], None] = lambda _: None
) -> Ended:
    """Lend the terminal to the agent's own interface, until the person leaves it.

    `beginning` hears of a new conversation whose id is known in advance, before a kill can lose it.
    """
    if not agent.harness.capabilities.interactive:
        raise PorchError(
            f"The harness {agent.name} has no interactive mode.", "Choose another harness."
        )
    launch = prepare(agent, job)
    _write_files(launch, job)
    resumed = resumable(agent, job)
    if launch.conversation and not resumed:
        beginning(Conversation(id=launch.conversation, harness=agent.name, cwd=job.cwd))

    interactive_launches.note_start(agent, launch, job.folder)
    with _command(agent, job, launch, terminal=True) as (argv, env):
        status = process.interact(argv, cwd=job.cwd, env=env)

    conversation = last_held(agent, job)
    interactive_launches.forget(job.folder)
    if conversation is None and launch.conversation:
        conversation = Conversation(id=launch.conversation, harness=agent.name, cwd=job.cwd)
    # The stored conversation also holds the usage that has been counted so far.
    if conversation is None or (resumed and resumed.id == conversation.id):
        return Ended(status, resumed)
    return Ended(status, conversation)


def last_held(agent: Agent, job: AgentJob) -> Conversation | None:
    """The conversation of an interactive launch in `job.folder` whose end has not been seen to."""
    found = interactive_launches.last_conversation(agent, job.folder, _variables_of(agent, job))
    if found is None:
        return None
    return Conversation(id=found, harness=agent.name, cwd=job.cwd)


def _variables_of(agent: Agent, job: AgentJob) -> Mapping[str, str]:
    """The variables by which the CLI's files are found out here. Those in a sandbox are no use."""
    if job.sandbox:
        return {"HOME": str(job.sandbox.home(agent))}
    return os.environ


def _reply(agent: Agent, job: AgentJob, transcript: Transcript, ending: int | Fault) -> Reply:
    """The outcome of the launch in `job.folder`. Its times are its files', which outlive porch."""
    times = {}
    for name in ("prompt.md", "stdout", "stderr", "exit", "ended"):
        with suppress(FileNotFoundError):
            times[name] = (job.folder / name).stat().st_mtime
    ended_at = max(times.values(), default=0.0)
    started_at = times.get("prompt.md", ended_at)

    transcript.read_saved_usage(_variables_of(agent, job), started_at)
    return replace(transcript.reply(ending), seconds=ended_at - started_at)


def _exit_status(job: AgentJob) -> int | None:
    """The status that the wrapper noted, if the launch in `job.folder` ran to its end."""
    exit_file = job.folder / "exit"
    if not exit_file.is_file():
        return None
    status = exit_file.read_text("utf-8").strip()
    # The shell creates the file before it writes the status, and may be killed in between.
    if not status:
        return None
    return int(status)


def _request(agent: Agent, job: AgentJob, *, unattended: bool) -> Request:
    """What to ask of the agent's provider."""
    role_source = job.main / f".codev/roles/{job.role}.md"
    if not role_source.is_file():
        role_source = BUNDLED / f"codev/roles/{job.role}.md"
    request = Request(
        role=job.role,
        command=agent.command,
        cwd=job.cwd,
        folder=job.folder,
        role_file=job.folder / "role.md",
        role_text=read_text(role_source),
        prompt_file=None,
        model=agent.model,
        opening=job.opening,
        readable_folders=tuple(path for path in job.reads if path.is_dir()),
    )
    if unattended:
        request = replace(request, prompt_file=job.folder / "prompt.md")
    if job.sandbox:
        request = replace(request, cwd=job.sandbox.inside(job.cwd), sandboxed=True)
    if agent.sandbox and agent.sandbox.allow_hosts is not None:
        request = replace(request, has_few_hosts=True)
    resumed = resumable(agent, job)
    if resumed:
        request = replace(request, resume=resumed.id)
    return request


def _write_files(launch: Launch, job: AgentJob) -> None:
    for path, content in launch.files.items():
        # Excluded before it exists, so that a kill in between leaves nothing to be committed.
        if not path.is_relative_to(job.folder):
            context_files.exclude_from_git(path, job.cwd)
        write_atomic(path, content)


def _command(
    agent: Agent, job: AgentJob, launch: Launch, *, terminal: bool
) -> AbstractContextManager[tuple[list[str], dict[str, str]]]:
    """The argv and the environment that start the launch, in the job's sandbox if it has one."""
    if job.sandbox:
        reads = (job.folder, *job.reads)
        writes = job.role != "reviewer"
        return job.sandbox.for_agent(
            agent, launch, job.cwd, reads, writes=writes, terminal=terminal
        )

    servers.update_users_file(agent)
    if job.role == "architect":
        env = environment.for_architect(**launch.env)
    else:
        env = environment.unprivileged(**launch.env)
    # The inherited PWD names porch's own directory, and a CLI may trust it over the real one.
    env["PWD"] = str(job.cwd)
    return nullcontext((launch.argv, env))


def _explain_login_fault(reply: Reply, home: Path) -> Reply:
    """Say where a sandboxed agent keeps its login, since signing in again outside may not help."""
    if reply.fault is None or reply.fault.kind != "login":
        return reply
    message = (
        f"{reply.fault.message[:200]}; its home is {home}, "
        "which takes your login only while it has no login file"
    )
    if sys.platform == "darwin":
        message += ". A login in the Keychain is not copied, so set a key or sign in inside"
    return replace(reply, fault=Fault("login", message))

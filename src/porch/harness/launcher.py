"""The one way to start an agent."""

import os
import re
import shutil
import time
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from porch import process
from porch.config.model import AgentLimits
from porch.errors import PorchError
from porch.files import BUNDLED, read_text, write_atomic
from porch.harness.base import (
    Agent,
    Event,
    Fault,
    FindsConversation,
    KeepsServers,
    Launch,
    Request,
    Role,
    TakesServers,
)
from porch.harness.environment import for_architect
from porch.harness.environment import unprivileged as unprivileged
from porch.harness.transcript import Conversation, Reply, Transcript

if TYPE_CHECKING:
    from porch.sandbox.policy import Sandbox

# The agent writes to files, and this wrapper notes its exit status. So a turn that ends while porch
# is dead is still a finished turn, and is not paid for twice.
_WRAPPER = '"$@" <"$0/prompt.md" >"$0/stdout" 2>"$0/stderr"; echo $? >"$0/exit"'
# Through a pipe, since a file on standard input can be reopened for writing from inside a sandbox.
_PIPING_WRAPPER = (
    'command -p cat "$0/prompt.md" | "$@" >"$0/stdout" 2>"$0/stderr"; echo $? >"$0/exit"'
)


@dataclass(frozen=True)
class AgentJob:
    role: Role
    cwd: Path
    main: Path
    """The main checkout, where a team may keep its own roles."""
    folder: Path
    """Holds this one launch's prompt and output."""
    variables: Mapping[str, str] = field(default_factory=dict)
    conversation: Conversation | None = None
    opening: str | None = None
    """The first message of an interactive launch, such as a recap."""
    sandbox: "Sandbox | None" = None
    reads: tuple[Path, ...] = ()
    """Files outside `folder` that the prompt may name."""


class Ended(NamedTuple):
    status: int
    conversation: Conversation | None


def prepare(agent: Agent, job: AgentJob, prompt: str | None = None) -> Launch:
    """What would be started, and the files that it needs. Changes nothing. No prompt: interactive."""
    roles = (folder / f"roles/{job.role}.md" for folder in (job.main / ".codev", BUNDLED / "codev"))
    role_text = read_text(next(path for path in roles if path.is_file()))
    resume = resumable(agent, job)
    request = Request(
        role=job.role,
        command=agent.command,
        cwd=job.sandbox.inside(job.cwd) if job.sandbox else job.cwd,
        folder=job.folder,
        role_file=job.folder / "role.md",
        role_text=role_text,
        prompt_file=None if prompt is None else job.folder / "prompt.md",
        model=agent.model,
        resume=resume.id if resume else None,
        opening=job.opening,
        sandboxed=job.sandbox is not None,
    )
    launch = agent.harness.launch(request)
    if job.role != "reviewer":
        launch = _with_servers(agent, launch, job.folder)
    files = {request.role_file: role_text, **launch.files}
    if request.prompt_file:
        needs_role = agent.harness.capabilities.role == "prompt" and not resume
        files[request.prompt_file] = f"{role_text}\n{prompt}" if needs_role else str(prompt)
        if launch.conversation:
            files[job.folder / "conversation"] = launch.conversation
    for name, content in agent.harness.capabilities.context_files.items():
        # A link is the user's even if it dangles, and may lead out of the project.
        path = job.cwd / name
        if not path.exists() and path.resolve() == job.cwd.resolve() / name:
            files[path] = content
    env = {
        **launch.env,
        **job.variables,
        "PORCH_ROLE": job.role,
        "PORCH_ROLE_FILE": str(request.role_file),
    }
    return replace(launch, env=env, files=files)


def finished(agent: Agent, job: AgentJob) -> Reply | None:
    """The reply of a launch in `job.folder` that ran to its end, whether or not porch saw it."""
    path = job.folder / "exit"
    if not path.is_file() or not (status := path.read_text("utf-8").strip()):
        return None
    return Transcript(agent, job.cwd, job.folder, resumable(agent, job)).reply(int(status))


def cut_short(agent: Agent, job: AgentJob) -> Reply:
    """What is known of a launch in `job.folder` that did not end: its conversation and its usage."""
    transcript = Transcript(agent, job.cwd, job.folder, resumable(agent, job))
    return transcript.reply(Fault("interrupted", "the turn was interrupted"))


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
    """One unattended turn."""
    clear(job)
    launch = prepare(agent, job, prompt)
    _write_files(launch, job)
    transcript = Transcript(agent, job.cwd, job.folder, resumable(agent, job), watch)
    in_time = process.countdown(limits.timeout)

    def reason_to_stop() -> Fault | None:
        transcript.follow()
        if interrupted():
            return Fault("interrupted", "the turn was interrupted")
        if not in_time():
            return Fault(
                "timeout", f"the turn took over {limits.timeout:g} s (porch.agent.timeout)"
            )
        if time.monotonic() - transcript.last_output > limits.idle_timeout:
            return Fault(
                "timeout", f"no output for {limits.idle_timeout:g} s (porch.agent.idleTimeout)"
            )
        return transcript.fault

    with _placed(agent, job, launch, terminal=False) as (argv, env):
        process.supervise(
            ["/bin/sh", "-c", _PIPING_WRAPPER if job.sandbox else _WRAPPER, str(job.folder), *argv],
            cwd=job.cwd,
            env=env,
            registry=registry,
            output=lambda _: None,
            keep_going=lambda: reason_to_stop() is None,
        )
    stop = reason_to_stop() or Fault("crash", f"{agent.name} was killed")
    reply = finished(agent, job) or transcript.reply(stop)
    if job.sandbox and reply.fault and reply.fault.kind == "login":
        where = f"its home is {job.sandbox.home(agent)}, which takes your login only while it has no login file"
        return replace(reply, fault=Fault("login", f"{reply.fault.message[:200]}; {where}"))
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
    if launch.conversation and not resumable(agent, job):
        beginning(Conversation(id=launch.conversation, harness=agent.name, cwd=job.cwd))
    since = time.time()
    with _placed(agent, job, launch, terminal=True) as (argv, env):
        status = process.interact(argv, cwd=job.cwd, env=env)
    if job.sandbox:
        env = {"HOME": str(job.sandbox.home(agent))}
    resumed, found = resumable(agent, job), launch.conversation
    if isinstance(agent.harness, FindsConversation):
        found = agent.harness.find_conversation(launch, env, since) or found
    if not found or (resumed and resumed.id == found):
        return Ended(status, resumed)
    return Ended(status, Conversation(id=found, harness=agent.name, cwd=job.cwd))


def bare(agent: Agent, arguments: list[str], folder: Path) -> Launch:
    """The CLI as a person would start it, with no role."""
    launch = _with_servers(agent, Launch(list(agent.command)), folder)
    return replace(launch, argv=[*launch.argv, *arguments])


def _with_servers(agent: Agent, launch: Launch, folder: Path) -> Launch:
    if agent.servers and isinstance(agent.harness, TakesServers):
        return agent.harness.with_servers(launch, agent.servers, folder)
    return launch


def _placed(
    agent: Agent, job: AgentJob, launch: Launch, *, terminal: bool
) -> AbstractContextManager[tuple[list[str], dict[str, str]]]:
    """The command line and the environment that start the launch where it belongs."""
    if job.sandbox:
        reads = (job.folder, *job.reads)
        return job.sandbox.for_agent(
            agent, launch, job.cwd, reads, writes=job.role != "reviewer", terminal=terminal
        )
    _keep_servers(agent)
    env = for_architect(**launch.env) if job.role == "architect" else unprivileged(**launch.env)
    return nullcontext((launch.argv, env | {"PWD": str(job.cwd)}))


def _keep_servers(agent: Agent) -> None:
    """Bring the MCP servers in the user's own configuration of this CLI up to date."""
    footprint = agent.harness.capabilities.footprint
    if not footprint or not isinstance(agent.harness, KeepsServers):
        return
    path = (footprint.users_config() / agent.harness.servers_file).resolve()
    old = path.read_bytes() if path.is_file() else b""
    if (new := updated_servers(agent, old, path)) == old:
        return
    if new:
        write_atomic(path, new, mode=path.stat().st_mode if old else 0o600)
    else:
        path.unlink(missing_ok=True)
        with suppress(OSError):
            path.parent.rmdir()


def updated_servers(agent: Agent, content: bytes, source: Path) -> bytes:
    """The content of the file in which the harness keeps its MCP servers, with the agent's in it."""
    assert isinstance(agent.harness, KeepsServers)
    try:
        text = agent.harness.servers_text(content.decode(errors="surrogateescape"), agent.servers)
    except (ValueError, TypeError) as error:
        hint = "Correct it. Your own servers must be `[mcp_servers.NAME]` tables."
        raise PorchError(f"porch cannot add its MCP servers to {source}: {error}.", hint) from None
    return text.encode(errors="surrogateescape")


def _write_files(launch: Launch, job: AgentJob) -> None:
    for path, content in launch.files.items():
        if not path.is_relative_to(job.folder):
            _exclude(path, job.cwd)
        write_atomic(path, content)


def _exclude(path: Path, cwd: Path) -> None:
    """Keep a context file out of git without touching a tracked file."""
    asked = process.run(
        ["git", "rev-parse", "--git-path", "info/exclude", "--show-prefix"], cwd=cwd
    )
    if asked.returncode:
        raise PorchError(f"{cwd} is not in a git repository.", "Start the agent from inside one.")
    location, prefix = os.fsdecode(asked.stdout).splitlines()
    pattern = os.fsencode("/" + re.sub(r"[][*?\\]", r"\\\g<0>", f"{prefix}{path.relative_to(cwd)}"))
    (cwd / location).parent.mkdir(exist_ok=True)
    with (cwd / location).open("a+b") as file:
        file.seek(0)
        if pattern not in file.read().splitlines():
            file.write(b"\n" + pattern + b"\n")


def resumable(agent: Agent, job: AgentJob) -> Conversation | None:
    known = job.conversation
    if (
        known
        and agent.harness.capabilities.resume
        and (known.harness, known.cwd) == (agent.name, job.cwd)
    ):
        return known
    return None

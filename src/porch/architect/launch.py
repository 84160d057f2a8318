"""Starts a named architect in the main checkout."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from urllib.parse import quote

from pydantic import ValidationError

from porch import process
from porch.agents.interactive import as_argument, converse
from porch.architect import keeping, listening, memory
from porch.architect.names import NAME_VARIABLE, checked_name
from porch.errors import NotInstalled, PorchError, Refused
from porch.files import write_atomic
from porch.harness import launcher, registry
from porch.harness.base import Agent, Launch
from porch.harness.transcript import Conversation
from porch.locks import locked_within
from porch.project.architect_files import ArchitectFiles
from porch.project.workspace import Workspace


def resolve(workspace: Workspace, command: str | None = None) -> Agent:
    agent = registry.resolve("architect", workspace.config, command=command)
    if not agent.harness.capabilities.interactive:
        raise PorchError(
            f"The harness {agent.name} has no interactive mode, so it cannot be the architect.",
            "Set shell.architectHarness to another.",
        )
    return agent


def require(agent: Agent, workspace: Workspace) -> None:
    try:
        registry.require(agent, workspace.repo.main)
    except NotInstalled as error:
        hint = "Install it, or choose another with --architect-cmd or shell.architect."
        raise NotInstalled(error.message, hint) from None


class Architect:
    def __init__(self, workspace: Workspace, name: str, command: str | None) -> None:
        self._workspace = workspace
        self._name = checked_name(name)
        self._command = command
        self.agent = resolve(workspace, command)
        self.files = ArchitectFiles(workspace.repo, name)
        self._folder = self.files.folder
        self._conversation_file = self._folder / f"{quote(self.agent.name, safe='')}.json"

    def plan(self) -> Launch:
        """Return what `start` would try first, and change nothing."""
        job = self._job()
        if job.conversation is None:
            job = replace(job, opening=self._recap())
        return launcher.prepare(self.agent, job)

    def start(self) -> int:
        """Lend the terminal to the architect, and return its exit status as a shell would."""
        require(self.agent, self._workspace)
        with self._alone():
            return self._converse()

    def detach(self) -> None:
        require(self.agent, self._workspace)
        with self._alone():
            pass  # Refuses here, in front of the person, if it runs in a terminal.
        keeping.detach(self._workspace, self.files, self._command)

    def keep_alive(self) -> str | None:
        """Start it again whenever it ends. Return the reason, if porch has given that up."""
        with self._alone():
            return keeping.keep(self.files, self._converse, self._workspace.warn)

    def _converse(self) -> int:
        workspace = self._workspace
        memory.keep_out_of_git(workspace.repo)
        job = self._job()
        # Stored now, since the launch replaces what a killed one has left.
        self._keep(job.conversation)
        with listening.typing_news(workspace.repo, self.files, self.agent):
            status = converse(
                self.agent, job, recap=self._recap, keep=self._keep, warn=workspace.warn
            )
        return process.shell_status(status)

    def _job(self) -> launcher.AgentJob:
        main = self._workspace.repo.main
        variables = {NAME_VARIABLE: self._name}
        job = launcher.AgentJob("architect", main, main, self._folder / "launch", variables)
        left_open = launcher.last_held(self.agent, job)
        if left_open:
            return replace(job, conversation=left_open)
        try:
            stored = Conversation.model_validate_json(self._conversation_file.read_bytes())
        except (FileNotFoundError, ValidationError):
            return job
        resumable = launcher.resumable(self.agent, replace(job, conversation=stored))
        return replace(job, conversation=resumable)

    def _keep(self, conversation: Conversation | None) -> None:
        if conversation:
            write_atomic(self._conversation_file, conversation.model_dump_json())
        else:
            self._conversation_file.unlink(missing_ok=True)

    def _recap(self) -> str | None:
        """Return the first message of a fresh conversation, if there is a memory to give it."""
        notes = memory.Memory(self._workspace.repo, self._name)
        if not notes.path.exists():
            return None
        text = notes.recall()
        if not text:
            return None
        introduction = (
            f"You are the architect {self._name}, in a new conversation. "
            f"Below is your memory, from {memory.FOLDER}/{notes.path.name}. "
            "Tell me in a few lines where things stand, then wait for me.\n\n"
        )
        return introduction + as_argument(text, "`porch memory show`")

    @contextmanager
    def _alone(self) -> Iterator[None]:
        with ExitStack() as stack:
            try:
                locked_within(stack, self.files.running_lock)
            except BlockingIOError:
                raise Refused(
                    f"The architect {self._name} is already running.",
                    "Use its terminal, or start another with `porch architect --name NAME`.",
                ) from None
            yield

"""Starts a named architect in the main checkout."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from urllib.parse import quote

from pydantic import ValidationError

from porch.agents.interactive import as_argument, converse
from porch.architect import memory
from porch.architect.identity import NAME_VARIABLE, checked_name
from porch.errors import NotInstalled, PorchError, Refused
from porch.files import write_atomic
from porch.harness import launcher, registry
from porch.harness.base import Agent, Launch
from porch.harness.transcript import Conversation
from porch.locks import locked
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
        self._workspace, self._name = workspace, checked_name(name)
        self.agent = resolve(workspace, command)
        self._folder = workspace.repo.private / "architects" / name
        self._stored = self._folder / f"{quote(self.agent.name, safe='')}.json"

    def plan(self) -> Launch:
        """What `start` would try first. Changes nothing."""
        job = self._job()
        return launcher.prepare(
            self.agent, job if job.conversation else replace(job, opening=self._recap())
        )

    def start(self) -> int:
        repo = self._workspace.repo
        require(self.agent, self._workspace)
        with self._alone():
            memory.keep_out_of_git(repo)
            status = converse(
                self.agent,
                self._job(),
                recap=self._recap,
                keep=self._keep,
                warn=self._workspace.warn,
            )
        return status if status >= 0 else 128 - status

    def _job(self) -> launcher.AgentJob:
        main = self._workspace.repo.main
        job = launcher.AgentJob(
            "architect", main, main, self._folder / "launch", {NAME_VARIABLE: self._name}
        )
        try:
            stored = Conversation.model_validate_json(self._stored.read_bytes())
        except (FileNotFoundError, ValidationError):
            return job
        return replace(
            job, conversation=launcher.resumable(self.agent, replace(job, conversation=stored))
        )

    def _keep(self, conversation: Conversation | None) -> None:
        if conversation:
            write_atomic(self._stored, conversation.model_dump_json())
        else:
            self._stored.unlink(missing_ok=True)

    def _recap(self) -> str | None:
        notes = memory.Memory(self._workspace.repo, self._name)
        if not notes.path.exists() or not (text := notes.recall()):
            return None
        return (
            f"You are the architect {self._name}, in a new conversation. Below is your memory, from "
            f"{memory.FOLDER}/{notes.path.name}. Tell me in a few lines where things stand, then wait for me.\n\n"
        ) + as_argument(text, "`porch memory show`")

    @contextmanager
    def _alone(self) -> Iterator[None]:
        with ExitStack() as stack:
            try:
                stack.enter_context(locked(self._folder / "running.lock", wait=False))
            except BlockingIOError:
                raise Refused(
                    f"The architect {self._name} is already running.",
                    "Use its terminal, or start another with `porch architect --name NAME`.",
                ) from None
            yield

"""Talking to Temporal. Its own environment configuration gives the namespace, the credentials and TLS."""

import asyncio
import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import TypeVar

from temporalio.client import Client, WorkflowExecutionStatus
from temporalio.envconfig import ClientConfig
from temporalio.service import RPCError, RPCStatusCode

from porch.errors import PorchError
from porch.files import write_atomic
from porch.project import remote_sync as shared
from porch.project.project import Project
from porch.project.workspace import Workspace
from porch.service.workflow import Job, ProjectWorkflow
from porch.status.names import canonical

ANSWER_SECONDS = 10
_MISCONFIGURED = (
    RPCStatusCode.NOT_FOUND,
    RPCStatusCode.PERMISSION_DENIED,
    RPCStatusCode.UNAUTHENTICATED,
)
Result = TypeVar("Result")


class NoAddress(PorchError):
    pass


@dataclass(frozen=True)
class Server:
    workspace: Workspace
    address: str | None = None
    """Empty for the one in Temporal's configuration; None for the one that this clone used last.

    It is never taken from a record, by which whoever can push could have credentials sent anywhere.
    """

    @property
    def queue(self) -> str:
        """The same for every clone, by whichever protocol and with whichever credentials it reaches the remote."""
        url = self.workspace.repo.remotes[shared.remote_of(self.workspace)].partition("?")[0]
        return "/".join(
            ["porch", *re.split("[/:@]", url.rstrip("/").removesuffix(".git"))[-2:]]
        ).lower()

    async def connect(self) -> Client:
        memo = self.workspace.repo.private / "temporal-address"
        address = memo.read_text() if self.address is None and memo.exists() else self.address
        try:
            settings = ClientConfig.load_client_connect_config()
        except (RuntimeError, ValueError) as error:
            raise PorchError(
                f"Temporal's configuration cannot be read: {error}", "Correct it."
            ) from None
        if not (target := address or settings.get("target_host")):
            raise NoAddress(
                "No Temporal server is named.",
                "Give --temporal HOST:PORT, or set TEMPORAL_ADDRESS.",
            )
        settings["target_host"] = target
        try:
            client = await asyncio.wait_for(Client.connect(**settings), ANSWER_SECONDS)
        except (RuntimeError, ValueError, TimeoutError) as error:
            hint = (
                "See that it is running, and check TEMPORAL_TLS and the other TEMPORAL_ settings."
            )
            raise PorchError(
                f"Temporal at {target} cannot be reached: {str(error) or 'no answer'}", hint
            ) from None
        if self.address is not None:
            write_atomic(memo, self.address)
        return client

    def require(self) -> None:
        self._call(lambda client: client.count_workflows("WorkflowType = 'porch-project'"))

    def start(self, project: Project) -> None:
        """Wakes the project's workflow if it has one running."""
        setting = self.workspace.config.porch.temporal
        job = Job(project.id, str(project.branch), setting.heartbeat, setting.poll)
        name = self._name(project)
        self._call(
            lambda it: it.start_workflow(
                ProjectWorkflow.run, job, id=name, task_queue=self.queue, start_signal="wake"
            )
        )

    def wake(self, project: Project) -> bool:
        """Says whether there is a workflow to wake."""
        return self._if_running(
            project, lambda it, name: it.get_workflow_handle(name).signal(ProjectWorkflow.wake)
        )

    def stop(self, project: Project) -> bool:
        return self._if_running(
            project, lambda it, name: it.get_workflow_handle(name).terminate(reason="porch stop")
        )

    def is_running(self, project: Project) -> bool:
        described = self._call(
            lambda client: client.get_workflow_handle(self._name(project)).describe()
        )
        return described.status in (
            WorkflowExecutionStatus.RUNNING,
            WorkflowExecutionStatus.CONTINUED_AS_NEW,
        )

    def _name(self, project: Project) -> str:
        return f"{self.queue}/{canonical(project.id)}"

    def _if_running(
        self, project: Project, action: Callable[[Client, str], Awaitable[None]]
    ) -> bool:
        async def attempt(client: Client) -> bool:
            try:
                await action(client, self._name(project))
            except RPCError as error:
                if error.status != RPCStatusCode.NOT_FOUND:
                    raise
                return False
            return True

        return self._call(attempt)

    def _call(self, action: Callable[[Client], Awaitable[Result]]) -> Result:
        async def call() -> Result:
            return await asyncio.wait_for(action(await self.connect()), ANSWER_SECONDS)

        try:
            return asyncio.run(call())
        except (RPCError, TimeoutError) as error:
            lasting = isinstance(error, RPCError) and error.status in _MISCONFIGURED
            hint = (
                "Check TEMPORAL_NAMESPACE and the other TEMPORAL_ settings."
                if lasting
                else "Try again."
            )
            raise PorchError(f"Temporal says: {str(error) or 'nothing, in time'}", hint) from None

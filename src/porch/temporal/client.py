"""The Temporal client. Temporal's own configuration gives the namespace, credentials and TLS."""

import asyncio
import re
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any, TypeVar

from temporalio.client import Client, WorkflowExecutionStatus, WorkflowHandle
from temporalio.envconfig import ClientConfig
from temporalio.service import RPCError, RPCStatusCode

from porch.errors import PorchError
from porch.files import write_atomic
from porch.status.names import canonical
from porch.temporal.messages import WAKE_SIGNAL, WORKFLOW, StepRequest

ANSWER_SECONDS = 10
_MISCONFIGURED = (
    RPCStatusCode.NOT_FOUND,
    RPCStatusCode.PERMISSION_DENIED,
    RPCStatusCode.UNAUTHENTICATED,
)
_RUNNING = (WorkflowExecutionStatus.RUNNING, WorkflowExecutionStatus.CONTINUED_AS_NEW)

Result = TypeVar("Result")


class TemporalClient:
    def __init__(self, remote_url: str, last_address: Path, address: str | None) -> None:
        """An empty `address` is that in Temporal's configuration; None is the one last used here.

        It never comes from a record, or whoever can push could have credentials sent anywhere.
        """
        self._address = address
        self._last_address = last_address
        # The same for every clone, whatever its protocol and credentials for the remote.
        path = remote_url.partition("?")[0].rstrip("/").removesuffix(".git")
        owner_and_name = re.split("[/:@]", path)[-2:]
        self.queue = "/".join(["porch", *owner_and_name]).lower()

    async def connect(self) -> Client:
        try:
            settings = ClientConfig.load_client_connect_config()
        except (RuntimeError, ValueError) as error:
            message = f"Temporal's configuration cannot be read: {error}"
            raise PorchError(message, "Correct it.") from None
        target = self._chosen_address() or settings.get("target_host")
        if not target:
            hint = "Give --temporal HOST:PORT, or set TEMPORAL_ADDRESS."
            raise PorchError("No Temporal server is named.", hint)
        settings["target_host"] = target
        try:
            client = await asyncio.wait_for(Client.connect(**settings), ANSWER_SECONDS)
        except (RuntimeError, ValueError, TimeoutError) as error:
            raise PorchError(
                f"Temporal at {target} cannot be reached: {str(error) or 'no answer'}",
                "See that it is running, and check TEMPORAL_TLS and the other TEMPORAL_ settings.",
            ) from None
        if self._address is not None:
            write_atomic(self._last_address, self._address)
        return client

    def require(self) -> None:
        self._call(lambda client: client.count_workflows(f"WorkflowType = '{WORKFLOW}'"))

    def start(self, id: str, branch: str, heartbeat_seconds: float, poll_seconds: float) -> None:
        request = StepRequest(id, branch, heartbeat_seconds, poll_seconds)

        async def start_or_wake(client: Client) -> None:
            await client.start_workflow(
                WORKFLOW,
                request,
                id=self._workflow_id(id),
                task_queue=self.queue,
                start_signal=WAKE_SIGNAL,
            )

        self._call(start_or_wake)

    def wake(self, id: str) -> bool:
        return self._if_running(id, lambda workflow: workflow.signal(WAKE_SIGNAL))

    def stop(self, id: str) -> bool:
        return self._if_running(id, lambda workflow: workflow.terminate(reason="porch stop"))

    def is_running(self, id: str) -> bool:
        name = self._workflow_id(id)
        description = self._call(lambda client: client.get_workflow_handle(name).describe())
        return description.status in _RUNNING

    def _chosen_address(self) -> str | None:
        if self._address is None and self._last_address.exists():
            return self._last_address.read_text("utf-8")
        return self._address

    def _workflow_id(self, id: str) -> str:
        return f"{self.queue}/{canonical(id)}"

    def _if_running(
        self, id: str, action: Callable[[WorkflowHandle[Any, Any]], Awaitable[None]]
    ) -> bool:
        async def attempt(client: Client) -> bool:
            try:
                await action(client.get_workflow_handle(self._workflow_id(id)))
            except RPCError as error:
                if error.status != RPCStatusCode.NOT_FOUND:
                    raise
                return False
            return True

        return self._call(attempt)

    def _call(self, action: Callable[[Client], Awaitable[Result]]) -> Result:
        async def call() -> Result:
            client = await self.connect()
            return await asyncio.wait_for(action(client), ANSWER_SECONDS)

        try:
            return asyncio.run(call())
        except (RPCError, TimeoutError) as error:
            hint = "Try again."
            if isinstance(error, RPCError) and error.status in _MISCONFIGURED:
                hint = "Check TEMPORAL_NAMESPACE and the other TEMPORAL_ settings."
            raise PorchError(f"Temporal says: {str(error) or 'nothing, in time'}", hint) from None

"""Listens on loopback until it is interrupted."""

import logging
import os
import socket
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import waitress

from porch import process
from porch.actions.caller import Caller
from porch.errors import PorchError
from porch.project.notices import Listener
from porch.project.workspace import Workspace
from porch.views import projects
from porch.web.access import LOOPBACK, AccessCheck
from porch.web.app import create_app
from porch.web.decisions import Decider

MAX_REQUEST_BYTES = 16 * 1024 * 1024


def open_page(
    caller: Caller,
    workspace: Workspace,
    key: Path | None,
    port: int,
    announce: Callable[[str], None],
) -> Callable[[], None]:
    """Listen, and return the function that then serves the page for ever.

    `announce` is given the page's secret address. `key` signs approvals.
    """
    try:
        listener = socket.create_server((LOOPBACK, port))
    except OSError as error:
        message = f"Cannot listen on port {port}: {os.strerror(error.errno or 0)}."
        raise PorchError(message, "Leave --port out to get a free one.") from None
    # Its messages quote paths, and a path holds the secret.
    logging.getLogger("waitress").setLevel(logging.CRITICAL)
    app = create_app(workspace, Decider(caller, key and key.absolute()))
    checked_app = AccessCheck(app, listener.getsockname()[1])
    announce(checked_app.address)

    def serve() -> None:
        with listener:
            waitress.serve(
                checked_app, sockets=[listener], threads=8, max_request_body_size=MAX_REQUEST_BYTES
            )

    return serve


def serve(
    caller: Caller,
    workspace: Workspace,
    key: Path | None,
    port: int,
    announce: Callable[[str], None],
) -> None:
    """Serve the page where there is no service to keep the clone up to date."""
    serve_page = open_page(caller, workspace, key, port, announce)
    following = (workspace.repo.main, workspace.tell, workspace.config.porch.temporal.poll)
    threading.Thread(target=_follow_workers, args=following, daemon=True).start()
    serve_page()


def _follow_workers(root: Path, tell: Listener, seconds: float) -> None:
    """Projects on Temporal move on the remote. They are fetched here, so that no GET has to."""
    with suppress(KeyboardInterrupt):
        while True:
            # The page itself shows what is wrong with the repository.
            with suppress(PorchError, OSError):
                workspace = Workspace(root, tell)
                seconds = workspace.config.porch.temporal.poll
                projects.pending(workspace)
            process.pause(seconds)

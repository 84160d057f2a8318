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
from porch.cli.output import Printer
from porch.config.model import TemporalTimes
from porch.errors import PorchError
from porch.project.workspace import Workspace
from porch.views import overview
from porch.web.access import LOOPBACK, AccessCheck
from porch.web.actions import Decider
from porch.web.app import create_app

MAX_REQUEST_BYTES = 16 * 1024 * 1024


def serve(root: Path, decider: Decider, port: int, announce: Callable[[str], None]) -> None:
    try:
        listener = socket.create_server((LOOPBACK, port))
    except OSError as error:
        reason = os.strerror(error.errno or 0)
        raise PorchError(
            f"Cannot listen on port {port}: {reason}.", "Leave --port out to get a free one."
        ) from None
    # Its messages quote paths, and a path holds the secret.
    logging.getLogger("waitress").setLevel(logging.CRITICAL)
    with listener:
        door = AccessCheck(create_app(root, decider), listener.getsockname()[1])
        announce(door.address)
        threading.Thread(target=_follow_workers, args=(root,), daemon=True).start()
        waitress.serve(door, sockets=[listener], threads=8, max_request_body_size=MAX_REQUEST_BYTES)


def _follow_workers(root: Path) -> None:
    """Projects on Temporal move on the remote. They are fetched here, so that no GET has to."""
    seconds = TemporalTimes().poll
    with suppress(KeyboardInterrupt):
        while True:
            with suppress(
                PorchError, OSError
            ):  # The page itself shows what is wrong with the repository.
                workspace = Workspace(root, Printer())
                seconds = workspace.config.porch.temporal.poll
                overview.standings(workspace, only_asking=True, fetch=True)
            process.pause(seconds)

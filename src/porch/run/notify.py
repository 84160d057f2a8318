"""Tells a person, once, that a gate waits, an agent is blocked or a run has ended.

A notice that cannot be sent is a warning, and never stops a run.
"""

import json
import tempfile
from pathlib import Path
from typing import Any

from porch import lazy, process, secret_scan
from porch.errors import PorchError
from porch.files import write_atomic
from porch.locks import locked
from porch.project.project import Project
from porch.project.workspace import Workspace
from porch.status.log import LogEvent
from porch.status.model import Gate

NOTICE_SECONDS = 10

Payload = dict[str, Any]


def announce(project: Project) -> None:
    if not project.workspace.config.porch.notify:
        return
    status = project.record.load()
    gate = status.waiting_gate()
    if status.fault and project.workspace.is_the_services:
        return  # The service sends one notice for all who share the fault.
    if status.blocked:
        moment = status.latest(LogEvent.BLOCKED)
        payload = _payload(project, "blocked", f"is blocked: {status.blocked}")
    elif gate:
        moment = status.latest(LogEvent.ASKED)
        payload = _payload(project, "gate", f"is waiting at {gate}", gate)
        payload = _with_risk(payload, status.gate(gate))
    elif status.finished:
        moment = status.latest(LogEvent.FINISHED)
        payload = _payload(project, "finished", "is finished")
    else:
        return
    since = moment.at if moment else None
    _send_once(project, f"{payload['event']} {since}", payload)


def announce_failure(project: Project, error: PorchError) -> None:
    """The service tries again first, and tells of a failure that lasts."""
    workspace = project.workspace
    if workspace.config.porch.notify and not workspace.is_the_services:
        cause = error.message.splitlines()[0]
        payload = _payload(project, "failed", f"has stopped: {cause}")
        _send(workspace, project.private.folder, payload)


def announce_for_all(workspace: Workspace, event: str, text: str, more: Payload) -> bool:
    """Send a notice of the service's own, and say whether it was sent."""
    if not workspace.config.porch.notify:
        return False
    text = f"{workspace.repo.main.name}: {secret_scan.masked(text)}"
    payload = {"event": event, "id": None, "title": None, "gate": None, "text": text, **more}
    # The repository's disk may be the one that is full.
    with tempfile.TemporaryDirectory(prefix="porch-") as folder:
        return _send(workspace, Path(folder), payload)


def _payload(project: Project, event: str, what: str, gate: str | None = None) -> Payload:
    status = project.record.status
    title = status.subject or status.title
    repository = project.workspace.repo.main.name
    text = f"{repository}: {status.protocol.upper()} {status.id} ({title}) {what}"
    return {"event": event, "id": status.id, "title": title, "gate": gate, "text": text}


def _with_risk(payload: Payload, gate: Gate) -> Payload:
    text = payload["text"]
    if gate.risk:
        text = f"[{gate.risk} risk] {text}"
    if gate.concern:
        text += f": {gate.concern}"
    return {**payload, "text": text, "risk": gate.risk, "concern": gate.concern}


def _send_once(project: Project, key: str, payload: Payload) -> None:
    last_sent = project.private.folder / "notified"
    with locked(project.private.folder / "notify.lock"):
        if last_sent.exists() and last_sent.read_text("utf-8") == key:
            return
        if _send(project.workspace, project.private.folder, payload):
            write_atomic(last_sent, key)


def _send(workspace: Workspace, folder: Path, payload: Payload) -> bool:
    target = workspace.config.porch.notify or ""
    if isinstance(target, list):
        problem = _run_command(workspace, folder, target, payload)
    elif target.startswith(("http://", "https://")):
        problem = _post(target, payload)
    else:
        problem = _run_command(workspace, folder, ["/bin/sh", "-c", target], payload)
    if problem:
        workspace.warn(f"porch.notify failed: {problem}")
    return problem is None


def _post(url: str, payload: Payload) -> str | None:
    """Call a webhook, and return what went wrong."""
    # Slack reads &, < and > as markup, by which an issue's title could ping a whole channel.
    escaped = {**payload, "text": lazy.html.escape(payload["text"], quote=False)}
    try:
        reply = lazy.httpx.post(url, json=escaped, timeout=NOTICE_SECONDS)
    except (lazy.httpx.HTTPError, lazy.httpx.InvalidURL) as error:
        return type(error).__name__  # Its message may hold the URL, which is a secret.
    if reply.is_success:
        return None
    return f"the webhook answered {reply.status_code}"


def _run_command(
    workspace: Workspace, folder: Path, argv: list[str], payload: Payload
) -> str | None:
    """Run the user's command with the notice on its standard input, and return what went wrong."""
    path = folder / "notice.json"
    write_atomic(path, json.dumps(payload) + "\n")
    status = process.supervise(
        ["/bin/sh", "-c", '"$@" <"$0"', str(path), *argv],
        cwd=workspace.repo.main,
        env=process.environment(),
        registry=folder / "notifying",
        output=lambda chunk: None,
        keep_going=process.countdown(NOTICE_SECONDS),
    )
    if status is None:
        return f"it took over {NOTICE_SECONDS} s"
    if status != 0:
        return f"it exited with status {status}"
    return None

"""Tells a person, once, that a gate waits, an agent is blocked or a run has ended. Never stops a run."""

import json
from typing import Any

from porch import process
from porch.errors import PorchError
from porch.files import write_atomic
from porch.locks import locked
from porch.project.project import Project
from porch.status.model import LogEvent

NOTICE_SECONDS = 10


def announce(project: Project) -> None:
    if not project.config.porch.notify:
        return
    status = project.load()
    if status.blocked:
        moment, notice = (
            status.latest(LogEvent.BLOCKED),
            _notice(project, "blocked", f"is blocked: {status.blocked}"),
        )
    elif gate := status.waiting_gate():
        moment, notice = (
            status.latest(LogEvent.ASKED),
            _notice(project, "gate", f"is waiting at {gate}", gate),
        )
    elif status.finished:
        moment, notice = (
            status.latest(LogEvent.FINISHED),
            _notice(project, "finished", "is finished"),
        )
    else:
        return
    key, memo = f"{notice['event']} {moment and moment.at}", project.private / "notified"
    with locked(project.private / "notify.lock"):
        if (not memo.exists() or memo.read_text("utf-8") != key) and _send(project, notice):
            write_atomic(memo, key)


def announce_failure(project: Project, error: PorchError) -> None:
    if project.config.porch.notify:
        _send(project, _notice(project, "failed", f"has stopped: {error.message.splitlines()[0]}"))


def _notice(project: Project, event: str, what: str, gate: str | None = None) -> dict[str, Any]:
    status = project.found.status
    title = status.subject or status.title
    text = f"{project.repo.main.name}: {status.protocol.upper()} {status.id} ({title}) {what}"
    return {"event": event, "id": status.id, "title": title, "gate": gate, "text": text}


def _send(project: Project, notice: dict[str, Any]) -> bool:
    target = project.config.porch.notify or ""
    if isinstance(target, str) and target.startswith(("http://", "https://")):
        problem = _post(target, notice)
    else:
        problem = _run(
            project, ["/bin/sh", "-c", target] if isinstance(target, str) else target, notice
        )
    if problem:
        project.workspace.warn(f"porch.notify failed: {problem}")
    return not problem


def _post(url: str, notice: dict[str, Any]) -> str | None:
    import httpx

    # Slack reads these three as markup, by which an issue's title could ping a whole channel.
    text = notice["text"].replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    try:
        reply = httpx.post(url, json=notice | {"text": text}, timeout=NOTICE_SECONDS)
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        return type(error).__name__  # Its message may hold the URL, which is a secret.
    return None if reply.is_success else f"the webhook answered {reply.status_code}"


def _run(project: Project, argv: list[str], notice: dict[str, Any]) -> str | None:
    write_atomic(path := project.private / "notice.json", json.dumps(notice) + "\n")
    status = process.supervise(
        ["/bin/sh", "-c", '"$@" <"$0"', str(path), *argv],
        cwd=project.repo.main,
        env=process.environment(),
        registry=project.private / "notifying",
        output=lambda _: None,
        keep_going=process.countdown(NOTICE_SECONDS),
    )
    return {0: None, None: f"it took over {NOTICE_SECONDS} s"}.get(
        status, f"it exited with status {status}"
    )

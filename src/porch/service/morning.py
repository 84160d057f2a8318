"""Sends the report to `porch.notify` when the backlog is drained."""

from porch.actions.up import Night
from porch.project.workspace import Workspace
from porch.service.background import handling_errors
from porch.status.log import LogEvent
from porch.status.model import Status
from porch.views import report, report_text


class MorningReport:
    """One is due only once a project has left the queue, so a day of decisions brings none."""

    def __init__(self, night: Night) -> None:
        self._night = night
        self._last_start = ""
        self._reported_until = night.began

    def note(self, status: Status) -> None:
        start = status.latest(LogEvent.DEQUEUED)
        if start:
            self._last_start = max(self._last_start, start.at)

    def send_if_due(self, workspace: Workspace) -> None:
        if self._last_start <= self._reported_until or not workspace.config.porch.notify:
            return
        self._reported_until = self._last_start
        with handling_errors(lambda error: workspace.warn(f"There is no report. {error}")):
            found = report.report(workspace, self._night.began)
            text = "\n".join(line.text for line in report_text.lines(found))
            key = f"report {self._last_start}"
            self._night.notify_once(workspace, key, "report", text, report=found.as_json())

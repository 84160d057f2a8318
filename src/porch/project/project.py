"""One project, as the sum of its parts: location, record, private files and content."""

from porch import process, secret_scan
from porch.errors import Stopped
from porch.project import catalog, content
from porch.project.content import ProjectState
from porch.project.copies import RecordCopy
from porch.project.location import Location
from porch.project.notices import Notice, Tone
from porch.project.record import Record
from porch.project.workspace import Workspace
from porch.status.usage import Usage


class Project:
    def __init__(self, workspace: Workspace, copy: RecordCopy) -> None:
        self.workspace = workspace
        self.id = copy.status.id
        self.location = Location(workspace.repo, copy)
        self.record = Record(workspace, self.location, copy.status)
        self.private = workspace.private(self.id)

    def state(self) -> ProjectState:
        """Read the record again. The content is measured when it is first asked for."""
        return content.state_at(self.location, self.record.position())

    def say(self, tone: Tone, text: str, unrecorded: Usage | None = None) -> None:
        """Tell the listener and the project's log. `unrecorded` is the usage of an open turn."""
        text = secret_scan.masked(text)
        status = self.record.status
        usage = status.total_usage
        if unrecorded:
            usage += unrecorded
        self.workspace.tell(Notice(tone, text, self.id, status.step_name, usage))
        self.log(text)

    def log(self, text: str) -> None:
        self.private.log(self.record.status.step_name, text)

    def raise_if_stopped(self) -> None:
        """Called often by whatever takes long, so that Ctrl-C and `porch stop` end it."""
        if process.stopping.is_set():
            raise KeyboardInterrupt
        if self.private.is_asked_to("stop") and self.private.is_running:
            raise Stopped(f"Project {self.id} was stopped.", f"Go on with `porch run {self.id}`.")


def find_project(workspace: Workspace, id: str | None) -> Project:
    """Return a project as this clone has it. `hosts.py` asks the remote first, where it must."""
    return Project(workspace, catalog.find(workspace, id))


def find_again(project: Project) -> Project:
    """Look the project up anew, after something that may have moved it to another checkout."""
    return find_project(project.workspace, project.id)

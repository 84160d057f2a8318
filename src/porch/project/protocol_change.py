"""Changes the protocol that a project has pinned."""

from porch.engine import machine
from porch.errors import Refused
from porch.project import pushing
from porch.project.content import ProjectState
from porch.project.project import Project
from porch.protocol.model import Protocol
from porch.protocol.pin import dump_protocol
from porch.protocol.settings import configured
from porch.status.model import Status
from porch.status.names import PIN_FILE
from porch.status.times import timestamp


def move_to_protocol(project: Project, name: str) -> None:
    """Begin again at the first phase of another protocol, keeping the work."""
    workspace = project.workspace
    by = workspace.repo.identity()
    protocol = workspace.library.load(name)
    rules = configured(protocol, workspace.config)
    with project.record.store.lock():
        state = _unfinished_state(project)
        _write(
            project, machine.start(rules, state.status, state.content, timestamp(), by), protocol
        )
    pushing.commit_and_push(project, f"protocol moved to {protocol.name}")


def refresh_protocol(project: Project) -> None:
    """Take up the current definition of the project's protocol, and stay in the same phase."""
    workspace = project.workspace
    by = workspace.repo.identity()
    with project.record.store.lock():
        state = _unfinished_state(project)
        status = state.status
        protocol = workspace.library.load(status.protocol)
        if status.phase not in protocol.ids:
            raise Refused(
                f"{protocol.name} no longer has the phase {status.phase!r}, where the project is.",
                f"Roll back to a phase that it has: `porch rollback {project.id} PHASE`.",
            )
        rules = configured(protocol, workspace.config)
        _write(project, machine.repin(rules, status, state.content, timestamp(), by), protocol)
    pushing.commit_and_push(project, f"protocol refreshed: {protocol.name}")


def _unfinished_state(project: Project) -> ProjectState:
    state = project.state()
    if state.status.ended:
        raise Refused(f"Project {project.id} is over, and keeps the protocol that it followed.")
    return state


def _write(project: Project, status: Status, protocol: Protocol) -> None:
    store = project.record.store
    store.save(status)
    store.write(f"{project.location.directory}/{PIN_FILE}", dump_protocol(protocol).encode())
    project.record.load()

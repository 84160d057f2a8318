"""Starting a project: in a worktree of its own, or in the current checkout; and changing its protocol."""

import hashlib
import shutil
from contextlib import suppress
from dataclasses import dataclass
from itertools import count

from porch.engine import machine
from porch.errors import PorchError, Refused
from porch.evidence.digests import ContentDigests
from porch.files import MAX_BYTES, write_atomic
from porch.locks import locked
from porch.project import catalog
from porch.project.project import Project
from porch.project.workspace import Workspace
from porch.protocol.model import Protocol
from porch.protocol.pin import dump_protocol
from porch.protocol.settings import configured
from porch.repo import branches
from porch.repo.commits import commit_onto
from porch.repo.git import Git
from porch.repo.repository import BUILDERS
from porch.status.model import Status
from porch.status.names import (
    PIN_FILE,
    PROJECTS,
    STATUS_FILE,
    TASK_FILE,
    builder_name,
    canonical,
    checked_id,
    is_id,
    may_belong_to,
    slug,
)
from porch.status.text import render_status
from porch.status.times import timestamp

MAX_TASK_BYTES = MAX_BYTES // 8


@dataclass(frozen=True)
class Task:
    text: str
    issue: int | None = None

    def __post_init__(self) -> None:
        if not self.text.strip():
            raise PorchError("The task is empty.", "Say what is to be done.")
        if len(self.data) > MAX_TASK_BYTES:
            raise PorchError(
                f"The task is over the limit of {MAX_TASK_BYTES >> 10} KiB.", "Shorten it."
            )

    @property
    def data(self) -> bytes:
        return f"{self.text.strip()}\n".encode(errors="replace")

    @property
    def subject(self) -> str:
        first = self.data.decode().splitlines()[0].lstrip("# ")
        words = " ".join("".join(it if it.isprintable() else " " for it in first).split()) or "task"
        return words if len(words) <= 100 else words[:100].rsplit(" ", 1)[0] + "…"


def existing(workspace: Workspace, id: str) -> catalog.Found | None:
    with suppress(catalog.UnknownProject):
        return catalog.find(workspace, id)
    return None


def id_for(workspace: Workspace, task: Task) -> str:
    """The same words name the same project until it ends, so that a killed command can be repeated."""
    for attempt in count():
        id = "task-" + hashlib.sha256(task.data + str(attempt).encode()).hexdigest()[:4]
        found = existing(workspace, id)
        if not found:
            return id
        over = (
            found.status.finished
            or found.status.abandoned
            or catalog.is_merged(workspace, found.directory, found.status)
        )
        if not over and Project(workspace, found).task().strip() == task.data.decode().strip():
            return id
    raise AssertionError


def task_from_issue(workspace: Workspace, id: str) -> Task:
    issue = workspace.forge.issue(int(id))
    return Task(f"# {issue.title}\n\n{issue.body}".replace("\r\n", "\n"), issue.number)


def start(
    workspace: Workspace, protocol: Protocol, id: str, task: Task, base: str | None
) -> Project:
    """The branch appears in one step, with its record, so a kill leaves a whole project or none."""
    repo = workspace.repo
    base = base or repo.git.branch() or repo.default_base()
    if not base:
        raise PorchError(
            "The main checkout is on no branch.", "Name the branch to work from with --base."
        )
    name = builder_name(protocol.name, checked_id(id))
    branch = f"builder/{name}"
    with locked(workspace.private(id) / "start.lock"):
        if existing(workspace, id):
            return Project.open(workspace, id)
        if repo.refs(f"refs/heads/{branch}", f"refs/remotes/*/{branch}"):
            raise Refused(
                f"The branch {branch} exists, and is not project {id}'s.", "Rename or delete it."
            )
        if (root := repo.main / BUILDERS / name).exists() and any(root.iterdir()):
            raise Refused(
                f"{root} exists, and is not project {id}'s worktree.", "Move it out of the way."
            )
        if workspace.base_remote:
            try:
                branches.fetch(repo, workspace.base_remote, base)
            except PorchError as error:
                workspace.warn(f"Starting from {base} as it is here. {error.message}")
        else:
            workspace.warn("This repository has no remote, so the work stays on this machine.")
        parent = repo.git("rev-parse", repo.newest(base))
        status = _new(protocol, id, _title(repo.git, parent, id, task), task, branch, base)
        files = _first_files(workspace, repo.git, protocol, status, task, parent)
        commit = commit_onto(repo.git, parent, files, f"chore(porch): {id} init {protocol.name}")
        _forget_namesake(workspace, id)
        with repo.git.changing() as git:
            git("update-ref", "-m", "porch: start", f"refs/heads/{branch}", commit, "")
        return Project.open(workspace, id)


def init(
    workspace: Workspace, name: str, id: str, title: str, base: str | None
) -> tuple[Project, bool]:
    """Planner mode. Says whether the project is new."""
    repo, git = workspace.repo, Git(workspace.repo.here)
    protocol = workspace.library.load(name)
    with locked(workspace.private(checked_id(id)) / "start.lock"):
        if found := existing(workspace, id):
            project = Project(workspace, found)
            if found.root and len(found.status.log) == 2:
                project.commit_record(f"init {name}")
            return project, False
        branch = git.branch()
        base = base or (repo.here != repo.main and repo.git.branch()) or repo.default_base()
        if base:
            repo.newest(base)
        task = None
        if id.isdigit() and repo.remotes:
            with suppress(PorchError):
                task = task_from_issue(workspace, id)
        if may_belong_to(title, id) and "-" in title:
            title = title.partition("-")[2] if id.isdigit() else title.removeprefix(f"{id}-")
        safe = title if is_id(title.rstrip("-")) else slug(title)
        status = _new(protocol, id, safe, task, branch, base)
        status.subject = status.subject or (
            Task(title).subject if safe != title and title.strip() else None
        )
        status.start = git("rev-parse", "HEAD") if branch in (base, None) else None
        _forget_namesake(workspace, id)
        for path, data in _first_files(workspace, git, protocol, status, task, "HEAD").items():
            write_atomic(repo.here / path, data)
        repo.exclude("*.porch-tmp")
        project = Project.read(workspace, id)
        project.save(f"init {name}")
        if not repo.remotes and not project.on_base:
            workspace.warn("This repository has no remote, so the work stays on this machine.")
        return project, True


def change_protocol(project: Project, name: str | None) -> None:
    """Move to another protocol, keeping the work; or, with no name, take up this one's current definition."""
    by = project.repo.identity()
    with project.store.lock():
        before = project.now()
        protocol = project.workspace.library.load(name or before.status.protocol)
        rules = configured(protocol, project.config)
        if before.status.finished or before.status.abandoned:
            raise Refused(f"Project {project.id} is over, and keeps the protocol that it followed.")
        if not name and before.status.phase not in protocol.ids:
            message = f"{protocol.name} no longer has the phase {before.status.phase!r}, where the project is."
            raise Refused(
                message, f"Roll back to a phase that it has: `porch rollback {project.id} PHASE`."
            )
        change = machine.start if name else machine.repin
        status = change(rules, before.status, before.content, timestamp(), by)
        project.store.save(status)
        project.store.write(f"{project.directory}/{PIN_FILE}", dump_protocol(protocol).encode())
    project.save(f"protocol {'moved to' if name else 'refreshed:'} {protocol.name}")


def _new(
    protocol: Protocol, id: str, title: str, task: Task | None, branch: str | None, base: str | None
) -> Status:
    return Status(
        id=id,
        title=title,
        protocol=protocol.name,
        phase=protocol.phases[0].id,
        subject=task.subject if task else None,
        issue=task.issue if task else None,
        branch=branch,
        base=base,
    )


def _title(git: Git, commit: str, id: str, task: Task) -> str:
    """A spec that is already there gives its name to the project."""
    names = (
        path.rpartition("/")[2]
        for path in git.fields("ls-tree", "-z", "--name-only", commit, "codev/specs/")
    )
    spec = next(
        (it for it in names if id.isdigit() and canonical(it.split("-")[0]) == canonical(id)), ""
    )
    return slug(spec.partition("-")[2].removesuffix(".md") or task.subject)


def _first_files(
    workspace: Workspace, git: Git, protocol: Protocol, status: Status, task: Task | None, tip: str
) -> dict[str, bytes]:
    """`status.yaml` comes last: until it is there, there is no project."""
    directory = f"{PROJECTS}/{status.id}-{status.title}"
    rules = configured(protocol, workspace.config)
    content = ContentDigests(workspace.repo, git, rules, status, directory, status.base, tip)
    files = {PIN_FILE: dump_protocol(protocol).encode(), **({TASK_FILE: task.data} if task else {})}
    files[STATUS_FILE] = render_status(machine.start(rules, status, content, timestamp()))
    return {f"{directory}/{name}": data for name, data in files.items()}


def _forget_namesake(workspace: Workspace, id: str) -> None:
    """A deleted project may have had this id."""
    for path in workspace.private(id).iterdir():
        if path.suffix != ".lock":
            shutil.rmtree(path) if path.is_dir() else path.unlink()

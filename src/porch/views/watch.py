"""Keeps what is due for each project current, and reads a record again only once it has changed."""

from collections.abc import Callable

from porch import process
from porch.config.layers import config_paths
from porch.errors import UnknownProject
from porch.project import catalog, hosts, remote_sync
from porch.project.halts import is_for_the_service
from porch.project.notices import Listener
from porch.project.project import Project, find_again, find_project
from porch.project.workspace import Workspace
from porch.repo.ref_watch import RefWatch, Stamp, stamp_of
from porch.status.model import Status
from porch.views.due import Entry, entry_of

_READING_SECONDS = 0.3
"""After so long, `refresh` leaves the records that only a move of the base bears on for later."""
_BROKEN_SECONDS = 60


class Watch:
    def __init__(
        self, workspace: Workspace, tell: Listener, seen: Callable[[Status], None]
    ) -> None:
        """`seen` is given each record that is read, also of the projects that are over."""
        self.workspace = workspace
        self.entries: dict[str, Entry] = {}
        self.known_ids: set[str] = set()
        self.has_read_all = False
        """Whether each project has been read at least once."""
        self._tell = tell
        self._seen = seen
        self._refs = RefWatch(self.workspace.repo)
        self._settings: list[Stamp | None] = []
        self._ids_by_branch: dict[str, str] = {}
        self._bases: set[str] = set()
        self._files: dict[str, dict[str, Stamp | None]] = {}
        # Dictionaries keep their order, which a set would not.
        self._outdated: dict[str, None] = {}
        self._must_list = True
        self._all_are_outdated = False
        self._is_early_for_broken: Callable[[], bool] | None = None

    @property
    def is_current(self) -> bool:
        return not self._outdated and not self._must_list

    @property
    def has_broken_records(self) -> bool:
        return self._is_early_for_broken is not None

    def refresh(self, busy: set[str]) -> bool:
        """Say whether a base or the settings have changed. Raise if the settings are broken.

        The projects in `busy` are passed over.
        """
        self._all_are_outdated = False
        self._take_up_settings()
        changed = self._changed_by_refs() + self._changed_by_files()
        if self._is_early_for_broken and not self._is_early_for_broken():
            self._must_list = True
        if self._must_list:
            self._list()
        for id in dict.fromkeys(changed):
            if id not in busy:
                self.read(id)
        has_time = process.countdown(_READING_SECONDS)
        for id in list(self._outdated):
            if id in busy:
                del self._outdated[id]  # It is read when its job ends.
            elif has_time():
                self.read(id)
        self.has_read_all = self.has_read_all or self.is_current
        return self._all_are_outdated

    def read(self, id: str) -> Entry | None:
        """Return None for a project that is not the service's to move, or cannot be read."""
        self._outdated.pop(id, None)
        before = self.entries.pop(id, None)
        # Before the record is read, so that no change goes unnoticed.
        self._files[id] = {path: stamp_of(path) for path in self._files.get(id, ())}
        try:
            entry = self._read(id)
        except UnknownProject:
            self.known_ids.discard(id)
            entry = None
        except Exception as error:
            self._note_broken(f"Project {id} is passed over. {error}")
            self.known_ids.discard(id)
            return None
        if entry is None:
            del self._files[id]
            return None
        self.entries[id] = entry
        if before is None or before.state != entry.state or before.due != entry.due:
            self._outdate_those_behind(id)
        return entry

    def _read(self, id: str) -> Entry | None:
        project = find_project(self.workspace, id)
        if hosts.is_on_workers(project) and is_for_the_service(project):
            remote_sync.sync_if_idle(project)
            project = find_again(project)
        if not is_for_the_service(project):
            self._seen(project.record.status)
            self._outdate_those_behind(id)
            return None
        files = self._files[id]
        for path in _files_of(project):
            if path not in files:
                files[path] = stamp_of(path)
        self._seen(project.record.load())
        return entry_of(project)

    def _list(self) -> None:
        """Learn of new projects."""
        self._must_list = False
        self._is_early_for_broken = None
        listing = catalog.find_all(self.workspace)
        for error in listing.errors:
            self._note_broken(f"A project is passed over. {error}")
        for copy in sorted(listing.copies, key=lambda copy: order_of(copy.status)):
            status = copy.status
            if copy.owned:
                self._ids_by_branch[str(status.branch)] = status.id
                self._bases.add(str(status.base))
            if status.id in self.known_ids:
                continue
            self.known_ids.add(status.id)
            self._seen(status)
            if copy.owned:
                self._outdated[status.id] = None

    def _changed_by_refs(self) -> list[str]:
        changed = []
        for ref, is_new in self._refs.moved().items():
            is_local = ref.startswith("refs/heads/")
            branch = ref.split("/", 2 if is_local else 3)[-1]
            if branch in self._bases:
                self._outdate_all()
            if branch in self._ids_by_branch:
                changed.append(self._ids_by_branch[branch])
            if is_new and is_local:
                self._must_list = True
        return changed

    def _changed_by_files(self) -> list[str]:
        changed = []
        for id, files in self._files.items():
            entry = self.entries.get(id)
            if entry and entry.is_taken:
                # A run that is killed changes no file.
                private = self.workspace.private(id)
                if not (private.is_running or private.expects_run or private.is_being_decided):
                    changed.append(id)
                if private.is_running:
                    continue
            if any(stamp_of(path) != stamp for path, stamp in files.items()):
                changed.append(id)
        return changed

    def _outdate_all(self) -> None:
        self._all_are_outdated = True
        for entry in sorted(self.entries.values(), key=lambda entry: not entry.status.queued):
            self._outdated[entry.id] = None

    def _outdate_those_behind(self, id: str) -> None:
        for entry in self.entries.values():
            status = entry.status
            if status.queued and id in (*status.after, *status.blockers):
                self._outdated[entry.id] = None

    def _take_up_settings(self) -> None:
        stamps = self._settings_stamps()
        if stamps != self._settings:
            self.workspace = Workspace(self.workspace.repo.main, self._tell)
            self._settings = stamps
            self._outdate_all()

    def _settings_stamps(self) -> list[Stamp | None]:
        return [stamp_of(path) for path in config_paths(self.workspace.repo.main)]

    def _note_broken(self, warning: str) -> None:
        self.workspace.warn_once(warning)
        self._is_early_for_broken = process.countdown(_BROKEN_SECONDS)


def order_of(status: Status) -> tuple[bool, str]:
    """Projects that have begun go first, and then the queue. Each kind goes oldest first."""
    return status.queued, status.started_at or ""


def _files_of(project: Project) -> list[str]:
    """A file that is made or removed in the private folder changes that folder's stamp."""
    paths = [project.private.folder, project.private.run_lock]
    if project.location.is_checked_out:
        paths.append(project.location.root / project.record.store.status_path)
    return [str(path) for path in paths]

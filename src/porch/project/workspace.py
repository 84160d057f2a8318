"""What every action and view starts from: the repository, its settings, and someone to tell."""

from collections.abc import Callable
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

from porch import lazy, secret_scan
from porch.checks.links import symlinked_files
from porch.config.layers import load_config
from porch.errors import PorchError
from porch.files import read_text
from porch.forge.base import Forge
from porch.forge.detect import hosted_forge, unrecognised_host
from porch.forge.local import LocalForge
from porch.project import ignored_settings, moved
from porch.project.notices import Listener, Notice, ignore
from porch.project.private import PrivateFiles
from porch.protocol.loader import Library
from porch.repo import sparse
from porch.repo.repository import Repository
from porch.status.model import Status
from porch.status.names import private_name

if TYPE_CHECKING:
    from porch.sandbox.sandbox import Sandbox

_TEMPLATE_FOLDERS = (".github", ".gitea", ".forgejo", "docs", ".")
_FOLDERS_READ_FROM_DISK = (".codev/protocols", ".codev/roles", "codev/protocols")


class Workspace:
    """Settings and protocols come from the main checkout, wherever `directory` is."""

    def __init__(self, directory: Path, tell: Listener = ignore) -> None:
        self.repo = Repository(directory)
        self.config = load_config(self.repo.main)
        self.library = Library(self.repo.main)
        self.tell = tell
        self.before_launch: Callable[[Status], None] | None = None
        """Set by the service, which raises PutOff there to put an agent's launch off."""
        self.architect: str | None = None
        """The architect who asks for the action, once an action has been authorised."""
        self._told: set[str] = set()
        self._require_protocols_checked_out()
        for root in moved.repair_worktrees(self.repo, self.config):
            self.warn(f"The repository was moved, so porch has repaired its worktree {root}.")
        self.asked_remote = False
        """Whether anything read here depends on the remote, and so cannot be cached."""
        self.ids_sought: set[str] = set()
        """The projects that this clone lacked, and for which the remote has been asked."""
        self.sandbox: Sandbox | None = None
        if self.config.sandbox.kind != "none":
            # Opened at once, since it also restricts porch's own git calls.
            open_sandbox = lazy.load("porch.sandbox.sandbox:open_sandbox")
            linked_files = partial(symlinked_files, self.repo.main, self.config)
            self.sandbox = open_sandbox(self.config.sandbox, self.repo, linked_files)

    def take_settings_of(self, other: "Workspace") -> None:
        """Use the settings of a workspace that was opened later, and all that is made from them."""
        self.config = other.config
        self.sandbox = other.sandbox
        self.forge = other.forge

    def _require_protocols_checked_out(self) -> None:
        """Without the repository's own protocols and roles, the shipped ones would stand in."""
        main = self.repo.main
        files = sparse.left_out(main, *_FOLDERS_READ_FROM_DISK)
        if not files:
            return
        folders = " ".join(sorted({"/".join(path.split("/")[:2]) for path in files}))
        raise PorchError(
            f"{main} is a sparse checkout without {folders}, which porch reads.",
            f"Run `git sparse-checkout add {folders}` there, and try again.",
        )

    @cached_property
    def forge(self) -> Forge:
        repo = self.repo
        hosted = hosted_forge(self.config.forge, repo.remotes, repo.push_remote, repo.settings)
        return hosted or LocalForge(repo)

    def unrecognised_host(self) -> str | None:
        """Return a warning, if the remote looks like a forge that porch does not use."""
        repo = self.repo
        url = repo.remotes.get(str(repo.push_remote))
        return unrecognised_host(self.config.forge, url, repo.settings)

    @property
    def has_hosted_forge(self) -> bool:
        return not isinstance(self.forge, LocalForge)

    @property
    def base_remote(self) -> str | None:
        """The remote that pull requests go to. In a fork, it is not the one pushed to."""
        return self.repo.base_remote

    def private(self, id: str) -> PrivateFiles:
        return PrivateFiles(self.repo.private / "projects" / private_name(id))

    @property
    def is_the_services(self) -> bool:
        return self.before_launch is not None

    def announce(self, text: str) -> None:
        self.tell(Notice("step", secret_scan.masked(text)))

    def warn(self, text: str) -> None:
        self.tell(Notice("warning", secret_scan.masked(text)))

    def warn_once(self, text: str) -> None:
        """Warn of something that a waiting run finds again at each look."""
        self.tell_once(Notice("warning", secret_scan.masked(text)))

    def tell_once(self, notice: Notice) -> None:
        if notice.text not in self._told:
            self._told.add(notice.text)
            self.tell(notice)

    def ignored_settings(self) -> list[str]:
        """Return a warning for each setting that is misspelt, misplaced or given twice."""
        return ignored_settings.warnings(self.repo.main, self.config)

    def pull_template(self) -> str:
        """Return the repository's own template for pull requests, or an empty text."""
        for folder in _TEMPLATE_FOLDERS:
            for path in sorted((self.repo.main / folder).glob("*")):
                if path.name.lower() == "pull_request_template.md":
                    return read_text(path).strip()
        return ""

    def require_local_documents(self) -> None:
        backend = self.config.artifacts.get("backend", "local")
        if backend != "local":
            raise PorchError(
                f"artifacts.backend is {backend!r}, "
                "and porch reads documents only from the repository.",
                'Set it to "local" in .codev/config.local.json, '
                "and keep the documents under codev/.",
            )

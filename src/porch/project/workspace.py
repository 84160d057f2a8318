"""What every command starts from: the repository, its settings, and someone to tell."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from porch import process
from porch.config.layers import load_config
from porch.errors import PorchError, Refused
from porch.repo.repository import Repository
from porch.status.model import Usage
from porch.status.names import private_name
from porch.status.store import Store, read_guard

if TYPE_CHECKING:
    from porch.forge.base import Forge
    from porch.protocol.loader import Library
    from porch.sandbox.policy import Sandbox

Tone = Literal["step", "action", "good", "bad", "warning", "output"]


@dataclass(frozen=True)
class Notice:
    tone: Tone
    text: str
    project: str = ""
    phase: str = ""
    usage: Usage | None = None


class Workspace:
    def __init__(self, directory: Path, tell: Callable[[Notice], None] = lambda _: None) -> None:
        self.repo = Repository(directory)
        self.config = load_config(self.repo.main)
        self.tell = tell
        self.asked_remote = False
        if self.config.sandbox.kind != "none":
            from porch.sandbox import host_git as outside
            from porch.sandbox import leases

            outside.restrict_git(self.repo)
            leases.sweep()

    @cached_property
    def sandbox(self) -> "Sandbox | None":
        if self.config.sandbox.kind == "none":
            return None
        from porch.checks.prepare import linked
        from porch.sandbox.policy import Sandbox

        main = self.repo.main
        return Sandbox(
            self.config.sandbox, main, self.repo.common, lambda: linked(main, self.config)
        )

    @cached_property
    def library(self) -> "Library":
        from porch.protocol.loader import Library

        return Library(self.repo.main)

    @cached_property
    def forge(self) -> "Forge":
        from porch.forge.detect import hosted_forge
        from porch.forge.local import Local

        return hosted_forge(self.config.forge, self.repo.remotes, self.repo.push_remote) or Local(
            self.repo
        )

    @cached_property
    def base_remote(self) -> str | None:
        from porch.forge.detect import base_remote

        return base_remote(self.repo.remotes, self.repo.push_remote)

    def private(self, id: str) -> Path:
        return self.repo.private / "projects" / private_name(id)

    def warn(self, text: str) -> None:
        self.tell(Notice("warning", text))

    def require_local_documents(self) -> None:
        if (backend := self.config.artifacts.get("backend", "local")) != "local":
            raise PorchError(
                f"artifacts.backend is {backend!r}, and porch reads documents only from the repository.",
                'Set it to "local" in .codev/config.local.json, and keep the documents under codev/.',
            )

    def launched_by_porch(self) -> Path | None:
        """If this process is a builder's, a reviewer's or a check's: its project's private folder."""
        for registry in self.repo.private.glob("projects/*/running"):
            marks = {path.name for path in registry.iterdir()}
            if marks and process.descends_from(marks):
                return registry.parent
        if os.environ.get("PORCH_ROLE", "architect") in ("architect", ""):
            return None
        return self.private(os.environ.get("PORCH_PROJECT_ID") or "-")

    def refuse_agents(self, command: str) -> None:
        """Every command that changes state calls this first."""
        if not (private := self.launched_by_porch()):
            return
        if guard := read_guard(private):
            Store(Path(guard.root), guard.directory, private).report(
                f"an agent ran `porch {command}` and was refused"
            )
        raise Refused(
            f"`porch {command}` is not for a builder, a reviewer or a check.",
            "Finish your work and end your turn; porch and a person do the rest.",
        )

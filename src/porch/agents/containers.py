"""A harness in a container, outside any project: its image, and its own interface inside one."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from porch.config.layers import load_config
from porch.config.model import HarnessSetting
from porch.errors import PorchError
from porch.files import write_atomic
from porch.harness import launcher, registry
from porch.repo.repository import Repository
from porch.sandbox.container import Container
from porch.sandbox.images import Image
from porch.sandbox.sandbox import Sandbox, SandboxRequest


class ContainedHarness:
    def __init__(self, directory: Path, name: str) -> None:
        """`directory` is where the CLI would work. It need not be in a repository."""
        self._directory = directory
        self._name = name
        self.root = directory
        self._main = directory
        self._git_directory = None
        self._repo = None
        if any((folder / ".git").exists() for folder in (directory, *directory.parents)):
            repo = Repository(directory)
            self._repo = repo
            self.root = repo.here
            self._main = repo.main
            self._git_directory = repo.common
        self._config = load_config(self._main)
        self.agent = registry.named(name, self._config)
        footprint = self.agent.harness.capabilities.footprint
        if footprint is None or footprint.package is None:
            raise PorchError(
                f"The harness {name} has no image of its own.",
                f"Images are for {', '.join(registry.BUILT_IN)}. "
                "Any other harness runs in sandbox.image itself.",
            )
        self._package = footprint.package

    def image(self) -> Image:
        version = self._config.harness.get(self._name, HarnessSetting()).version
        return Image(Container(self._config.sandbox), self._name, self._package, version)

    def sandbox(self) -> Sandbox:
        setting = self._config.sandbox.model_copy(update={"kind": "container"})
        return Sandbox(setting, self._main, self._git_directory, repo=self._repo)

    @contextmanager
    def request(self, arguments: list[str]) -> Iterator[SandboxRequest]:
        """Give what starts the CLI with these arguments. Its files last as long as the block."""
        if Path.home().resolve().is_relative_to(self.root):
            message = f"{self.root} holds your whole home directory."
            raise PorchError(message, "Name a project with --dir.")
        with tempfile.TemporaryDirectory(prefix="porch-") as folder:
            launch = launcher.without_role(self.agent, arguments, Path(folder).resolve())
            for path, content in launch.files.items():
                write_atomic(path, content)
            cwd = str(self._directory.relative_to(self.root))
            reads = list(launch.files)
            yield SandboxRequest(
                launch.argv,
                self.root,
                launch.env,
                cwd,
                self.agent,
                reads,
                terminal=True,
                sidecars=list(self._config.sandbox.sidecars),
            )

"""Docker or Podman: a read-only image, with a container for each command."""

import csv
import hashlib
import io
import os
import platform
import re
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

from porch import process
from porch.config.model import SandboxSetting
from porch.errors import NotInstalled, PorchError
from porch.harness.acp_agent import AcpAgent
from porch.harness.base import Agent
from porch.sandbox.base import Cell, Command, Mount

ENGINE_SECONDS = 120
_CONFINED = (
    *(
        "--rm",
        "--interactive",
        "--pull=never",
        "--read-only",
        "--cap-drop=ALL",
        "--security-opt=no-new-privileges",
    ),
    # SELinux would otherwise need the user's files relabelled.
    "--security-opt=label=disable",
    # A signal ends the client alone and at once. The lease then removes the container.
    *("--sig-proxy=false", "--stop-timeout=0"),
)
_NEVER_WITHOUT = "porch does not run without its sandbox."


@dataclass(frozen=True)
class Container:
    setting: SandboxSetting
    has_host_tools: bool = False

    @property
    def engine(self) -> str:
        return self.setting.engine or ("podman" if shutil.which("podman") else "docker")

    def image(self, harness: str) -> str:
        """Repositories with different base images each get their own."""
        return f"porch-{harness}:{hashlib.sha256(self.setting.image.encode()).hexdigest()[:12]}"

    def has(self, image: str) -> bool:
        if not shutil.which(self.engine):
            hint = f"Install Docker or Podman, or set sandbox.engine. {_NEVER_WITHOUT}"
            raise NotInstalled(
                f"The container sandbox needs {self.engine}, which is not installed.", hint
            )
        if not process.run(
            [self.engine, "image", "inspect", image], timeout=ENGINE_SECONDS
        ).returncode:
            return True
        if (tried := process.run([self.engine, "info"], timeout=ENGINE_SECONDS)).returncode:
            said = tried.stderr.decode(errors="replace").strip()
            raise NotInstalled(
                f"{self.engine} does not work: {said}", f"Start or repair it. {_NEVER_WITHOUT}"
            )
        return False

    def built(self, harnesses: list[str]) -> list[str]:
        return [name for name in harnesses if self.has(self.image(name))]

    def require(self, agent: Agent | None = None) -> None:
        if agent and isinstance(agent.harness, AcpAgent):
            raise PorchError(
                f"The ACP harness {agent.name} cannot run in a container.",
                "Set sandbox.kind to bwrap.",
            )
        if self.has(image := self._image_of(agent)):
            return
        own = agent and image != self.setting.image
        remedy = (
            f"porch container build {agent.name}"
            if agent and own
            else f"{self.engine} pull {image}"
        )
        raise NotInstalled(
            f"There is no container image {image}.", f"Run `{remedy}`. {_NEVER_WITHOUT}"
        )

    def place(self, main: Path, root: Path) -> Path:
        top = Path("/workspace", _plain(main.name))
        return (
            top / root.relative_to(main)
            if root.is_relative_to(main)
            else top / ".worktrees" / _plain(root.name)
        )

    def remover(self, name: str) -> list[str]:
        return [shutil.which(self.engine) or self.engine, "rm", "--force", name]

    def command(self, cell: Cell) -> Command:
        argv = [
            self.engine,
            "run",
            f"--name={cell.scratch.name}",
            *_CONFINED,
            f"--user={os.getuid()}:{os.getgid()}",
        ]
        # Gemini derives the key of a saved login from the host's name and the user's.
        argv.append(f"--hostname={platform.node()}")
        if self.engine == "podman" and os.getuid():
            argv.append("--userns=keep-id")
        if cell.terminal and sys.stdin.isatty():
            argv.append("--tty")
        if network := (self.setting.network if cell.network == "usual" else cell.network):
            argv.append(f"--network={network}")
        argv += map(
            self._option,
            sorted([*cell.mounts, _accounts(cell)], key=lambda it: len(it.target.parts)),
        )
        path = os.pathsep.join(it for it in cell.path if it.startswith("/workspace/"))
        argv += [
            f"--env={name}={value}" for name, value in {**cell.env, "PORCH_PATH": path}.items()
        ]
        argv += [f"--env={name}" for name in cell.secrets]
        # The shell stays, as process 1, to collect the command's orphans.
        script = "\n".join(["PATH=${PORCH_PATH:+$PORCH_PATH:}$PATH", *cell.setup, '"$@"', "exit"])
        argv += [f"--workdir={cell.cwd}", "--entrypoint=/bin/sh", self._image_of(cell.agent)]
        return [*argv, "-ec", script, "sh", *cell.argv], process.environment(**cell.secrets)

    def _image_of(self, agent: Agent | None) -> str:
        """Checks and custom harnesses run in the base image."""
        footprint = agent and agent.harness.capabilities.footprint
        return (
            self.image(agent.name)
            if agent and footprint and footprint.package
            else self.setting.image
        )

    def _option(self, mount: Mount) -> str:
        if not mount.source:
            # Docker's tmpfs is noexec unless told otherwise. Podman's starts with a copy of what it covers.
            return f"--tmpfs={mount.target}:rw,exec,mode=1777" + (
                ",notmpcopyup" if self.engine == "podman" else ""
            )
        fields = ["type=bind", f"source={mount.source}", f"target={mount.target}"]
        line = io.StringIO()
        csv.writer(line).writerow(fields if mount.writable else [*fields, "readonly"])
        return "--mount=" + line.getvalue().removesuffix("\r\n")


def _accounts(cell: Cell) -> Mount:
    """Docker gives a user id no name, and many programs fail without one."""
    user = f"{_plain(os.environ.get('USER') or 'porch')}:x:{os.getuid()}:{os.getgid()}::{cell.env['HOME']}:/bin/sh"
    others = ["root:x:0:0::/root:/bin/sh", "nobody:x:65534:65534::/nonexistent:/bin/false"]
    (path := cell.scratch / "passwd").write_text("\n".join([user, *others, ""]))
    return Mount(Path("/etc/passwd"), path)


def _plain(name: str) -> str:
    return re.sub(r"[^\w.-]", "-", name) or "project"

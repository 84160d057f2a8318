"""Which container image a harness runs in, and whether this machine has it.

With a container sandbox, this is what it means for a harness to be installed.
"""

import hashlib
import shutil

from porch import process
from porch.config.sandbox import SandboxSetting
from porch.errors import NotInstalled, PorchError
from porch.harness.acp_agent import AcpAgent
from porch.harness.base import Agent

_ENGINE_SECONDS = 120
_NEVER_WITHOUT = "porch does not run without its sandbox."


class ContainerImages:
    """The images in the store of Docker or Podman."""

    def __init__(self, setting: SandboxSetting) -> None:
        self.setting = setting

    @property
    def engine(self) -> str:
        """The name of the engine's executable."""
        if self.setting.engine:
            return self.setting.engine
        if shutil.which("podman"):
            return "podman"
        return "docker"

    def name_for_harness(self, harness: str) -> str:
        """The name of the image that `porch container build` makes for this harness."""
        # Repositories with different base images each get their own.
        digest = hashlib.sha256(self.setting.image.encode()).hexdigest()
        return f"porch-{harness}:{digest[:12]}"

    def name_for_agent(self, agent: Agent | None) -> str:
        """The image to run an agent in. Checks (None) and custom harnesses get the base image."""
        if agent is None:
            return self.setting.image
        footprint = agent.harness.capabilities.footprint
        if footprint and footprint.package:
            return self.name_for_harness(agent.name)
        return self.setting.image

    def exists(self, image: str) -> bool:
        """Whether the engine has this image. Raises if the engine is missing or broken."""
        engine = self.engine
        if not shutil.which(engine):
            raise NotInstalled(
                f"The container sandbox needs {engine}, which is not installed.",
                f"Install Docker or Podman, or set sandbox.engine. {_NEVER_WITHOUT}",
            )
        inspection = process.run([engine, "image", "inspect", image], timeout=_ENGINE_SECONDS)
        if inspection.returncode == 0:
            return True

        # `inspect` also fails when the daemon is down, and building an image would not mend that.
        info = process.run([engine, "info"], timeout=_ENGINE_SECONDS)
        if info.returncode != 0:
            stderr = info.stderr.decode(errors="replace").strip()
            raise NotInstalled(
                f"{engine} does not work: {stderr}", f"Start or repair it. {_NEVER_WITHOUT}"
            )
        return False

    def require(self, agent: Agent | None) -> None:
        """Raise unless there is an image in which this agent, or a check (None), can run."""
        # The ACP bridge is this machine's Python, which a container does not have.
        if agent and isinstance(agent.harness, AcpAgent):
            raise PorchError(
                f"The ACP harness {agent.name} cannot run in a container.",
                "Set sandbox.kind to bwrap.",
            )
        image = self.name_for_agent(agent)
        if self.exists(image):
            return

        if agent and image != self.setting.image:
            remedy = f"porch container build {agent.name}"
        else:
            remedy = f"{self.engine} pull {image}"
        raise NotInstalled(
            f"There is no container image {image}.", f"Run `{remedy}`. {_NEVER_WITHOUT}"
        )

"""Docker or Podman: a read-only image, with a container for each command."""

import csv
import io
import os
import platform
import shutil
import sys
from pathlib import Path

from porch import process
from porch.config.sandbox import SandboxSetting
from porch.errors import NotInstalled
from porch.harness.base import Agent
from porch.harness.container_images import ContainerImages
from porch.sandbox.base import Command, Mount, SandboxSpec, parents_first
from porch.sandbox.checkouts import plain_name
from porch.sandbox.network.namespace import entering, util_linux

_WORKSPACE = "/workspace"
_RUN_OPTIONS = (
    "--rm",
    "--interactive",
    "--pull=never",
    "--read-only",
    "--cap-drop=ALL",
    "--security-opt=no-new-privileges",
    # SELinux would otherwise need the user's files relabelled.
    "--security-opt=label=disable",
    # A signal ends the client alone and at once. The lease then removes the container.
    "--sig-proxy=false",
    "--stop-timeout=0",
)


class Container:
    has_host_tools = False

    def __init__(self, setting: SandboxSetting) -> None:
        self.setting = setting
        self.images = ContainerImages(setting)

    @property
    def engine(self) -> str:
        return self.images.engine

    def require(self, agent: Agent | None = None) -> None:
        if self.setting.has_own_network:
            self.require_podman("A container with sandbox.allowHosts, denyHosts or sidecars")
        self.images.require(agent)

    def require_podman(self, needed_by: str) -> None:
        """Docker's containers, and those in a Mac's virtual machine, are out of porch's reach."""
        if self.engine != "podman" or sys.platform != "linux":
            raise NotInstalled(
                f"{needed_by} needs Podman, on Linux.",
                "Install it, and leave sandbox.engine out. porch does not run without it.",
            )

    def path_inside(self, main: Path, root: Path, repository: str) -> Path:
        if root.is_relative_to(main):
            return Path(_WORKSPACE, repository or plain_name(main.name), root.relative_to(main))
        # A submodule and its git directory name each other by relative paths, which must hold.
        return Path(_WORKSPACE, repository, root.relative_to(os.path.commonpath([main, root])))

    def _with_its_rights(self) -> list[str]:
        """A command that runs its arguments with Podman's rights over its containers."""
        if os.getuid() == 0:
            return []
        return ["podman", "unshare"]

    def namespace_command(self) -> list[str]:
        return [*self._with_its_rights(), util_linux("unshare"), "--net"]

    def in_network_of(self, pid: int | str) -> list[str]:
        """A command that runs its arguments in the network of one of Podman's processes."""
        return [*self._with_its_rights(), *entering(pid)]

    def limit_options(self) -> list[str]:
        options = []
        memory = self.setting.memory
        if memory:
            # The second is of memory and swap together, and would else be twice the first.
            options += [f"--memory={memory}", f"--memory-swap={memory}"]
        if self.setting.processes:
            options.append(f"--pids-limit={self.setting.processes}")
        return options

    def removal_command(self, name: str) -> list[str]:
        # By its full path, since the porch that runs it may have another PATH.
        executable = shutil.which(self.engine) or self.engine
        return [executable, "rm", "--force", "--volumes", name]

    def command(self, spec: SandboxSpec) -> Command:
        argv = [self.engine, "run", f"--name={spec.scratch.name}", *_RUN_OPTIONS]
        argv += self._user_options()
        argv += self.limit_options()
        if spec.terminal and sys.stdin.isatty():
            argv.append("--tty")
        if spec.network_of and os.getuid() == 0:
            argv.append(f"--network=ns:/proc/{spec.network_of}/ns/net")
        elif spec.network_of:
            # With keep-id, a container lacks the rights to set up a network that it joins.
            # So Podman itself runs in that network, which is then the host's to it.
            argv = [*self.in_network_of(spec.network_of), *argv, "--network=host"]
        elif spec.network != "usual":
            argv.append(f"--network={spec.network}")
        elif self.setting.network:
            argv.append(f"--network={self.setting.network}")
        for mount in parents_first([*spec.mounts, _write_passwd(spec)]):
            argv.append(self._mount_option(mount))

        # Of this machine's PATH, only the entries in the checkout, or in a folder that is shared
        # with the command, exist inside.
        shared = [mount.target for mount in spec.mounts if mount.source and mount.writable]
        inside = tuple(f"{folder}/" for folder in [_WORKSPACE, *shared])
        path = [entry for entry in spec.path if entry.startswith(inside)]
        for name, value in spec.env.items():
            argv.append(f"--env={name}={value}")
        argv.append(f"--env=PORCH_PATH={os.pathsep.join(path)}")
        # Given only a name, the engine takes the value from its own environment.
        for name in spec.secrets:
            argv.append(f"--env={name}")

        script = [
            # The image's own PATH is known only in there.
            "PATH=${PORCH_PATH:+$PORCH_PATH:}$PATH",
            *spec.setup,
            '"$@"',
            # With a line after the command, the shell stays as process 1 and collects orphans.
            "exit",
        ]
        image = self.images.name_for_agent(spec.agent)
        argv += [f"--workdir={spec.cwd}", "--entrypoint=/bin/sh", image]
        argv += ["-ec", "\n".join(script), "sh", *spec.argv]
        return argv, process.environment(**spec.secrets)

    def _user_options(self) -> list[str]:
        """Options that make the command run as this user, who then owns the files that it makes."""
        options = [f"--user={os.getuid()}:{os.getgid()}"]
        # Gemini derives the key of a saved login from the host's name and the user's.
        options.append(f"--hostname={platform.node()}")
        # Without root, Podman would map this user to root inside.
        if self.engine == "podman" and os.getuid() != 0:
            options.append("--userns=keep-id")
        return options

    def _mount_option(self, mount: Mount) -> str:
        if mount.source is None:
            # Docker's tmpfs is noexec unless told otherwise.
            option = f"--tmpfs={mount.target}:rw,exec,mode=1777"
            if self.engine == "podman":
                # Podman's starts with a copy of what it covers.
                option += ",notmpcopyup"
            return option

        fields = ["type=bind", f"source={mount.source}", f"target={mount.target}"]
        if not mount.writable:
            fields.append("readonly")
        # The engines read this as CSV, and a path may hold a comma or a quote.
        line = io.StringIO()
        csv.writer(line).writerow(fields)
        return "--mount=" + line.getvalue().removesuffix("\r\n")


def _write_passwd(spec: SandboxSpec) -> Mount:
    """Write an /etc/passwd. Docker gives a user id no name, and many programs fail without one."""
    user = plain_name(os.environ.get("USER") or "porch")
    accounts = [
        f"{user}:x:{os.getuid()}:{os.getgid()}::{spec.env['HOME']}:/bin/sh",
        "root:x:0:0::/root:/bin/sh",
        "nobody:x:65534:65534::/nonexistent:/bin/false",
    ]
    path = spec.scratch / "passwd"
    path.write_text("\n".join(accounts) + "\n")
    return Mount(Path("/etc/passwd"), path)

"""Containers that run beside one sandboxed command: services, and MCP servers with credentials."""

import os
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from porch import process, secret_scan
from porch.config.sandbox import REFERENCE, SandboxSetting, Sidecar
from porch.errors import NotInstalled, PorchError
from porch.sandbox import running
from porch.sandbox.container import Container
from porch.sandbox.network.namespace import Namespace, new_socket, open_namespace

START_SECONDS = 120

# A value reaches the container through the engine's own environment, where these would steer it.
_READ_BY_THE_ENGINE = r"HOME|PATH|TMPDIR|USER|(XDG|CONTAINERS?|PODMAN|STORAGE|LD)_\w+"


class SidecarContainer:
    def __init__(self, setting: SandboxSetting, name: str) -> None:
        self._containers = Container(setting)
        self._name = name
        self._sidecar: Sidecar = setting.sidecars[name]
        self._key = f"sandbox.sidecars.{name}"

    def require(self) -> None:
        """Raise unless the engine, the image and the variables are there."""
        self._containers.require_podman("sandbox.sidecars")
        self._variables()
        image = self._sidecar.image
        if not self._containers.images.exists(image):
            raise NotInstalled(
                f"There is no container image {image}, which {self._key} names.",
                f"Run `podman pull {image}`.",
            )

    @contextmanager
    def started(self) -> Iterator[Namespace]:
        """Yield its network namespace once it can be used, and remove it afterwards."""
        self._containers.require_podman("sandbox.sidecars")
        with ExitStack() as stack:
            lease = stack.enter_context(running.lease(self._containers, f"sidecar-{self._name}"))
            container = lease.folder.name
            self._start(container, lease.mark)
            pid = self._pid(container)
            try:
                namespace = stack.enter_context(open_namespace(self._containers.in_network_of(pid)))
            except NotInstalled:
                self._pid(container)  # Raises if the cause is that the container has ended.
                raise
            self._wait_until_ready(container, pid, namespace)
            yield namespace

    def _variables(self) -> dict[str, str]:
        def value_of(reference: re.Match[str]) -> str:
            if reference[1] not in os.environ:
                raise PorchError(
                    f"{self._key}.env needs the variable {reference[1]}, which is not set.",
                    "Set it in the environment in which porch starts.",
                )
            return os.environ[reference[1]]

        env = self._sidecar.env
        return {name: re.sub(REFERENCE, value_of, value) for name, value in env.items()}

    def _start(self, container: str, mark: str) -> None:
        sidecar = self._sidecar
        argv = ["podman", "run", "--detach", f"--name={container}", "--pull=never"]
        argv += ["--security-opt=no-new-privileges", "--stop-timeout=0"]
        argv += self._containers.limit_options()
        if sidecar.network:
            argv.append(f"--network={sidecar.network}")
        elif not sidecar.mcp:
            # The agent can often run code in a service, and must find no way out from there.
            argv.append("--network=none")

        env = process.environment(**{mark: "1"})
        for name, value in self._variables().items():
            if re.fullmatch(_READ_BY_THE_ENGINE, name):
                argv.append(f"--env={name}={value}")
            else:
                argv.append(f"--env={name}")
                env[name] = value

        done = process.run([*argv, sidecar.image, *sidecar.command], env=env, timeout=START_SECONDS)
        if done.returncode != 0:
            self.require()
            raise self._failure("did not start", done.stderr)

    def _pid(self, container: str) -> int:
        """Return the id of the container's first process. Raises if that has ended."""
        argv = ["podman", "inspect", "--format={{.State.Pid}}", container]
        pid = process.run(argv, timeout=START_SECONDS).stdout.strip()
        if not pid.isdigit() or not int(pid):
            raise self._failure("ended before it could be used", _output_of(container))
        return int(pid)

    def _wait_until_ready(self, container: str, pid: int, namespace: Namespace) -> None:
        in_time = process.countdown(START_SECONDS)
        while not self._is_ready(container, namespace):
            if not Path("/proc", str(pid)).exists():
                raise self._failure("ended before it could be used", _output_of(container))
            if not in_time():
                problem = f"was not ready on port {self._sidecar.port} within {START_SECONDS} s"
                raise self._failure(problem, _output_of(container))
            process.pause(process.POLL_SECONDS)

    def _is_ready(self, container: str, namespace: Namespace) -> bool:
        with new_socket(namespace.channel) as trial:
            if trial.connect_ex(("127.0.0.1", self._sidecar.port)) != 0:
                return False
        if not self._sidecar.ready:
            return True
        argv = ["podman", "exec", container, *self._sidecar.ready]
        return process.run(argv, timeout=START_SECONDS).returncode == 0

    def _failure(self, problem: str, output: bytes) -> PorchError:
        text = output.decode(errors="replace").strip()
        # The message may reach the record, and a server that is refused may print its credential.
        for value in self._variables().values():
            if self._sidecar.mcp and value:
                text = text.replace(value, "***")
        message = f"The sidecar {self._name} {problem}."
        if text:
            message += f" It said:\n{secret_scan.masked(text)[-2000:]}"
        return PorchError(message, f"Correct {self._key}.")


def _output_of(container: str) -> bytes:
    done = process.run(["podman", "logs", "--tail=20", container], timeout=START_SECONDS)
    return done.stdout + done.stderr

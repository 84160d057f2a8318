"""Builds a harness's image: the user's base image, and one layer with the CLI.

This machine's npm fetches the CLI, so the base needs no npm, and no registry's token enters it.
"""

import platform
import shlex
import stat
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from porch import process
from porch.errors import NotInstalled, PorchError
from porch.harness.base import Package
from porch.sandbox.container import Container

_BUILD_SECONDS = 1800
# Python has no Brotli of its own, and whoever has npm has Node.js.
_DECOMPRESS_SCRIPT = """
const fs = require("fs"), packed = process.argv[1];
const unpacked = require("zlib").brotliDecompressSync(fs.readFileSync(packed));
fs.writeFileSync(packed.slice(0, -3), unpacked, {mode: 0o755});
fs.unlinkSync(packed);
"""


@dataclass(frozen=True)
class Image:
    container: Container
    harness: str
    package: Package
    version: str

    @property
    def name(self) -> str:
        return self.container.images.name_for_harness(self.harness)

    def describe(self, *, update: bool) -> str:
        """The commands that `make` would run, and the Dockerfile, for a person to read."""
        context = Path("CONTEXT")
        lines = []
        if not update:
            lines.append(f"{shlex.join(self._pull_command())}  # if it is not here yet")
        lines.append(shlex.join(self._fetch_command(context)))
        lines.append(shlex.join(self._build_command(context)))
        lines += ["", f"# {context}/Dockerfile", self._dockerfile()]
        return "\n".join(lines)

    def make(self, say: Callable[[str], None], *, update: bool) -> str:
        """Build the image, and return the version that the CLI in it reports.

        With `update`, the image and its base must exist already, and nothing is pulled.
        """
        images = self.container.images
        if update and not all(images.exists(image) for image in (self.name, self._base)):
            raise NotInstalled(
                f"There is no image of {self.harness} on {self._base} to update.",
                f"Run `porch container build {self.harness}`.",
            )
        if not images.exists(self._base):
            say(f"Pulling {self._base}")
            _run(self._pull_command(), hint="Check sandbox.image.")

        with tempfile.TemporaryDirectory(prefix="porch-") as temporary:
            folder = Path(temporary)
            # The context is a folder of its own, since the engine copies all that is in it.
            context = folder / "context"
            context.mkdir()
            say(f"Fetching {self._npm_name}")
            hint = f"Check npm's settings, and harness.{self.harness}.version."
            _run(self._fetch_command(folder), hint=hint)
            self._unpack(folder / "node_modules", context / "package")

            (context / "Dockerfile").write_text(self._dockerfile())
            say(f"Building {self.name} on {self._base}")
            hint = "The base image needs sh, git and glibc; for Gemini, Node.js 20 too."
            _run(self._build_command(context), hint=hint)
        return _run(self._version_command(), hint="Build it again.")

    @property
    def _base(self) -> str:
        return self.container.setting.image

    @property
    def _npm_name(self) -> str:
        return f"{self.package.name}@{self.version}"

    def _unpack(self, node_modules: Path, target: Path) -> None:
        """Move the CLI's own files to `target`, ready to run."""
        executable = self.package.executable
        pattern = self.package.folder.format(cpu=_npm_cpu())
        folder = next(node_modules.glob(pattern), None)
        if folder is None or not (folder / executable).is_file():
            raise PorchError(
                f"{self._npm_name} has no {executable} for Linux.",
                f"Set harness.{self.harness}.version to one that porch is tested with.",
            )
        folder.resolve().rename(target)
        if executable.endswith(".br"):
            _run(["node", "-e", _DECOMPRESS_SCRIPT, str(target / executable)], hint="Try again.")

        # The files become root's, and a container runs as the user, whose umask may be strict.
        for path in (target, *target.rglob("*")):
            if path.is_symlink():
                continue
            if path.stat().st_mode & stat.S_IXUSR:
                path.chmod(0o755)
            else:
                path.chmod(0o644)

    def _dockerfile(self) -> str:
        name = self.harness
        executable = f"/opt/{name}/{self.package.executable.removesuffix('.br')}"
        # Running git and the CLI now makes an unfit base fail the build, and not an agent's turn.
        note_version = f"{name} --version > /opt/{name}.version"
        lines = [
            f"FROM {self._base}",
            "USER root",
            f"COPY package /opt/{name}",
            "RUN mkdir -p /usr/local/bin /tmp/porch-build \\",
            f" && ln -sf {executable} /usr/local/bin/{name} \\",
            " && git --version \\",
            f" && env -i PATH=$PATH HOME=/tmp/porch-build {note_version} \\",
            " && rm -r /tmp/porch-build",
        ]
        return "\n".join(lines) + "\n"

    def _pull_command(self) -> list[str]:
        return [self.container.engine, "pull", self._base]

    def _fetch_command(self, prefix: Path) -> list[str]:
        argv = ["npm", "install", f"--prefix={prefix}"]
        # The files are for the image, and this machine may be a Mac.
        argv += ["--os=linux", f"--cpu={_npm_cpu()}", "--libc=glibc"]
        # An install script would run out here, with all of the user's rights.
        argv += ["--ignore-scripts", "--no-audit", "--no-fund", "--no-package-lock"]
        return [*argv, self._npm_name]

    def _build_command(self, context: Path) -> list[str]:
        argv = [self.container.engine, "build"]
        if self.container.engine == "podman":
            # Podman would otherwise keep a copy of the CLI for each step, and for each update.
            argv += ["--layers=false", "--pull-never"]
        return [*argv, "--network=none", f"--tag={self.name}", str(context)]

    def _version_command(self) -> list[str]:
        argv = [self.container.engine, "run", "--rm", "--pull=never", "--network=none"]
        return [*argv, "--entrypoint=cat", self.name, f"/opt/{self.harness}.version"]


def _npm_cpu() -> str:
    """npm's name for this machine's processor."""
    if platform.machine() in ("arm64", "aarch64"):
        return "arm64"
    return "x64"


def _run(argv: list[str], *, hint: str) -> str:
    """Run one step of a build, and return its output."""
    result = process.run(argv, timeout=_BUILD_SECONDS)
    if result.returncode != 0:
        output = (result.stdout + result.stderr).decode(errors="replace").strip()
        raise PorchError(f"{argv[0]} {argv[1]} failed:\n{output[-3000:]}", hint)
    return result.stdout.decode(errors="replace").strip()

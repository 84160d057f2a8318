"""A harness's image: the user's base, and one layer with the CLI."""

import platform
import shlex
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from porch import process
from porch.errors import NotInstalled, PorchError
from porch.harness.base import Package
from porch.sandbox.container import Container

_BUILD_SECONDS = 1800
_DECOMPRESS = """
const fs = require("fs"), packed = process.argv[1];
fs.writeFileSync(packed.slice(0, -3), require("zlib").brotliDecompressSync(fs.readFileSync(packed)), {mode: 0o755});
fs.unlinkSync(packed);
"""


@dataclass(frozen=True)
class Image:
    """This machine's npm fetches the CLI, so the base needs none, and no registry's token enters the image."""

    container: Container
    harness: str
    package: Package
    version: str

    @property
    def name(self) -> str:
        return self.container.image(self.harness)

    def describe(self, *, update: bool) -> str:
        context = Path("CONTEXT")
        pull = [] if update else [f"{shlex.join(self._pull())}  # if it is not here yet"]
        commands = [*pull, shlex.join(self._fetch(context)), shlex.join(self._build(context))]
        return "\n".join([*commands, "", f"# {context}/Dockerfile", self._dockerfile()])

    def make(self, say: Callable[[str], None], *, update: bool) -> str:
        """Returns the version that the CLI in the image reports."""
        base = self.container.setting.image
        if update and not (self.container.has(self.name) and self.container.has(base)):
            hint = f"Run `porch container build {self.harness}`."
            raise NotInstalled(f"There is no image of {self.harness} on {base} to update.", hint)
        if not self.container.has(base):
            say(f"Pulling {base}")
            _run(self._pull(), "Check sandbox.image.")
        with tempfile.TemporaryDirectory(prefix="porch-") as folder:
            context = Path(folder, "context")
            context.mkdir()
            say(f"Fetching {self.package.name}@{self.version}")
            _run(
                self._fetch(Path(folder)),
                f"Check npm's settings, and harness.{self.harness}.version.",
            )
            self._unpack(Path(folder, "node_modules"), context / "package")
            (context / "Dockerfile").write_text(self._dockerfile())
            say(f"Building {self.name} on {base}")
            _run(
                self._build(context),
                "The base image needs sh, git and glibc; for Gemini, Node.js 20 too.",
            )
        asking = [
            self.container.engine,
            "run",
            "--rm",
            "--pull=never",
            "--network=none",
            "--entrypoint=cat",
        ]
        return _run([*asking, self.name, f"/opt/{self.harness}.version"], "Build it again.")

    def _unpack(self, modules: Path, target: Path) -> None:
        found = next(modules.glob(self.package.folder.format(cpu=_cpu())), None)
        if not found or not (found / self.package.executable).is_file():
            hint = f"Set harness.{self.harness}.version to one that porch is tested with."
            raise PorchError(
                f"{self.package.name}@{self.version} has no {self.package.executable} for Linux.",
                hint,
            )
        found.resolve().rename(target)
        if self.package.executable.endswith(".br"):
            _run(["node", "-e", _DECOMPRESS, str(target / self.package.executable)], "Try again.")
        # The files become root's, and a container runs as the user, whose umask may be strict.
        for path in (it for it in (target, *target.rglob("*")) if not it.is_symlink()):
            path.chmod(0o755 if path.stat().st_mode & 0o100 else 0o644)

    def _dockerfile(self) -> str:
        name = self.harness
        lines = [
            f"FROM {self.container.setting.image}",
            "USER root",
            f"COPY package /opt/{name}",
            "RUN mkdir -p /usr/local/bin /tmp/porch-build \\",
            f" && ln -sf /opt/{name}/{self.package.executable.removesuffix('.br')} /usr/local/bin/{name} \\",
            " && git --version \\",
            f" && env -i PATH=$PATH HOME=/tmp/porch-build {name} --version > /opt/{name}.version \\",
            " && rm -r /tmp/porch-build",
        ]
        return "\n".join(lines) + "\n"

    def _pull(self) -> list[str]:
        return [self.container.engine, "pull", self.container.setting.image]

    def _fetch(self, prefix: Path) -> list[str]:
        target = ("--os=linux", f"--cpu={_cpu()}", "--libc=glibc")
        plain = ("--ignore-scripts", "--no-audit", "--no-fund", "--no-package-lock")
        return [
            "npm",
            "install",
            f"--prefix={prefix}",
            *target,
            *plain,
            f"{self.package.name}@{self.version}",
        ]

    def _build(self, context: Path) -> list[str]:
        # Podman would otherwise keep a copy of the CLI for each step, and for each update.
        own = ["--layers=false", "--pull-never"] if self.container.engine == "podman" else []
        return [
            self.container.engine,
            "build",
            *own,
            "--network=none",
            f"--tag={self.name}",
            str(context),
        ]


def _cpu() -> str:
    return "arm64" if platform.machine() in ("arm64", "aarch64") else "x64"


def _run(argv: list[str], hint: str) -> str:
    done = process.run(argv, timeout=_BUILD_SECONDS)
    if done.returncode:
        said = (done.stdout + done.stderr).decode(errors="replace").strip()[-3000:]
        raise PorchError(f"{argv[0]} {argv[1]} failed:\n{said}", hint)
    return done.stdout.decode(errors="replace").strip()

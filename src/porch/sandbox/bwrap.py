"""bubblewrap: this machine's own programs, in a file system that holds little else."""

import os
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

import porch
from porch import process
from porch.config.model import SandboxSetting
from porch.errors import NotInstalled
from porch.harness.base import Agent
from porch.sandbox import toolchain
from porch.sandbox.base import Cell, Command, Mount

_ISOLATION = (
    "--unshare-pid",
    "--unshare-ipc",
    "--unshare-uts",
    "--die-with-parent",
    "--cap-drop",
    "ALL",
)
# root can read these with no capability, as their owner. The system's git settings may hold a token.
_SECRETS = ("/etc/ssh", "/etc/ssl/private", "/etc/shadow", "/etc/gshadow", "/etc/gitconfig")
_CERTIFICATES = (
    "SSL_CERT_FILE",
    "SSL_CERT_DIR",
    "NODE_EXTRA_CA_CERTS",
    "REQUESTS_CA_BUNDLE",
    "PIP_CERT",
)
_HOST_VARIABLES = (
    "USER",
    "LOGNAME",
    "SHELL",
    "JAVA_HOME",
    "GOROOT",
    "PYENV_VERSION",
    *_CERTIFICATES,
)
# Version managers look under HOME, which is another folder inside.
_MANAGERS = {
    "RUSTUP_HOME": ".rustup",
    "PYENV_ROOT": ".pyenv",
    "UV_PYTHON_INSTALL_DIR": ".local/share/uv/python",
}
_TIOCSTI = Path("/proc/sys/dev/tty/legacy_tiocsti")
_NEVER_WITHOUT = "porch does not run without it; to do so, set sandbox.kind to none."


@dataclass(frozen=True)
class Bubblewrap:
    setting: SandboxSetting
    has_host_tools: bool = True

    def require(self, agent: Agent | None = None) -> None:
        tried = process.run(
            [
                _executable(),
                *_ISOLATION,
                "--ro-bind",
                "/",
                "/",
                "--proc",
                "/proc",
                "/bin/sh",
                "-c",
                "",
            ]
        )
        if tried.returncode:
            said = tried.stderr.decode(errors="replace").strip()
            hint = "It needs user namespaces; on Ubuntu 24.04, the AppArmor profile bwrap-userns-restrict too."
            raise NotInstalled(f"bubblewrap cannot start here: {said}", f"{hint} {_NEVER_WITHOUT}")

    def place(self, main: Path, root: Path) -> Path:
        return root

    def remover(self, name: str) -> list[str]:
        return []

    def command(self, cell: Cell) -> Command:
        env = {name: os.environ[name] for name in _HOST_VARIABLES if name in os.environ}
        managers = {
            name: Path(os.environ.get(name) or Path.home() / usual)
            for name, usual in _MANAGERS.items()
        }
        env |= {name: str(path) for name, path in managers.items() if path.is_dir()}
        env["PATH"] = os.pathsep.join([*cell.path, os.environ.get("PATH", os.defpath)])
        tools = _tools(cell, env)
        secrets = [Path(it) for it in (*_SECRETS, os.environ.get("SSH_AUTH_SOCK")) if it]
        masks = [
            Mount(it, None)
            for it in _exposed({it.resolve() for it in (*cell.hidden, *secrets)}, tools, cell)
        ]
        mounts = [*(Mount(it, it) for it in tools), *masks, *cell.mounts]
        argv = [_executable(), *_ISOLATION, "--dev", "/dev", "--proc", "/proc"]
        argv += ["--unshare-net"] if cell.network == "none" else []
        # Where the kernel allows it, a program can type into its controlling terminal, and so into the user's shell.
        if not (cell.terminal and _TIOCSTI.exists() and _TIOCSTI.read_text("utf-8").strip() == "0"):
            argv.append("--new-session")
        for mount in sorted(mounts, key=lambda it: len(it.target.parts)):
            argv += _options(mount)
        for path in (*(it.target for it in masks if it.target.is_dir()), Path("/")):
            argv += ["--remount-ro", str(path)]
        script = "\n".join([*cell.setup, 'exec "$@"'])
        argv += ["--chdir", str(cell.cwd), "--", "/bin/sh", "-ec", script, "sh", *cell.argv]
        return argv, {**env, **cell.secrets, **cell.env, "PATH": env["PATH"]}


def _executable() -> str:
    """By its full path, since the PATH that it is started with begins in the worktree."""
    if found := shutil.which("bwrap"):
        return str(Path(found).absolute())
    hint = f"Install bubblewrap (Linux only). {_NEVER_WITHOUT}"
    raise NotInstalled("sandbox.kind is bwrap, and bwrap is not installed.", hint)


def _tools(cell: Cell, env: dict[str, str]) -> list[Path]:
    """The outermost of the folders that programs need."""
    writable = [
        it.source
        for it in cell.mounts
        if it.source and (it.writable or cell.cwd.is_relative_to(it.target))
    ]

    def is_trusted(path: Path) -> bool:
        """Links in a folder that an agent can write would choose what the next one sees."""
        return (
            path.is_absolute()
            and ".builders" not in path.parts
            and not any(map(path.is_relative_to, writable))
        )

    wanted = toolchain.folders(filter(is_trusted, map(Path, env["PATH"].split(os.pathsep))))
    wanted |= {
        Path(env[name])
        for name in (*_MANAGERS, *_CERTIFICATES, "JAVA_HOME", "GOROOT")
        if name in env
    }
    wanted.add(Path("/etc/resolv.conf").resolve())
    if cell.agent:
        programs = [
            cell.argv[0],
            cell.agent.command[0],
            *(it.command or "" for it in cell.agent.servers.values()),
        ]
        wanted.update(
            it
            for program in filter(is_trusted, map(Path, programs))
            for it in toolchain.needs(program)
        )
        if cell.argv[0] == sys.executable:
            wanted.add(Path(porch.__file__).parent)
    private = [it.resolve() for it in cell.hidden]
    wanted = {
        it
        for it in filter(is_trusted, wanted)
        if not any(own.is_relative_to(it.resolve()) for own in private)
    }
    wanted = {it for it in (*wanted, *toolchain.SYSTEM) if os.access(it, os.F_OK)}
    return sorted(it for it in wanted if wanted.isdisjoint(it.parents))


def _exposed(private: set[Path], tools: list[Path], cell: Cell) -> list[Path]:
    """What needs a mask: it would be seen, or it would seem writable as a folder of the private /tmp."""
    showing = [*tools, Path("/tmp")]
    mounted = {it.target for it in cell.mounts}
    found = {
        it
        for it in private
        if os.access(it, os.F_OK) and any(it != top and top in it.parents for top in showing)
    }
    return sorted(
        it
        for it in found - mounted
        if not any(top in it.parents for top in mounted - {Path("/tmp")})
    )


def _options(mount: Mount) -> list[str]:
    if mount.source:
        return ["--bind" if mount.writable else "--ro-bind", str(mount.source), str(mount.target)]
    if mount.writable or mount.target.is_dir():
        return ["--tmpfs", str(mount.target)]
    return ["--dev-bind", os.devnull, str(mount.target)]

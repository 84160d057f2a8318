"""bubblewrap: this machine's own programs, in a file system that holds little else."""

import os
import shutil
import sys
from pathlib import Path

import porch
from porch import process
from porch.config.sandbox import SandboxSetting
from porch.errors import NotInstalled
from porch.harness.base import Agent
from porch.sandbox import toolchain
from porch.sandbox.base import TMP, Command, Mount, SandboxSpec, outermost, parents_first
from porch.sandbox.network.namespace import entering

_ISOLATION = (
    "--unshare-pid",
    "--unshare-ipc",
    "--unshare-uts",
    "--die-with-parent",
    "--cap-drop",
    "ALL",
)
_SYSTEM_SECRETS = (
    # root can read these with no capability, as their owner.
    "/etc/ssh",
    "/etc/ssl/private",
    "/etc/shadow",
    "/etc/gshadow",
    # The system's git settings may hold a token.
    "/etc/gitconfig",
)
# Behind a company's proxy, no download works without these.
_CERTIFICATE_VARIABLES = (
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
    *_CERTIFICATE_VARIABLES,
)
# Version managers look under HOME, which is another folder inside.
_VERSION_MANAGERS = {
    "RUSTUP_HOME": ".rustup",
    "PYENV_ROOT": ".pyenv",
    "UV_PYTHON_INSTALL_DIR": ".local/share/uv/python",
}
_VARIABLES_THAT_NAME_TOOLS = (*_VERSION_MANAGERS, *_CERTIFICATE_VARIABLES, "JAVA_HOME", "GOROOT")
_TIOCSTI_SWITCH = Path("/proc/sys/dev/tty/legacy_tiocsti")
_NEVER_WITHOUT = "porch does not run without it; to do so, set sandbox.kind to none."


class Bubblewrap:
    has_host_tools = True

    def __init__(self, setting: SandboxSetting) -> None:
        self.setting = setting

    def require(self, agent: Agent | None = None) -> None:
        # Many systems have the program and forbid its namespaces, so only a trial tells.
        mounts = ["--ro-bind", "/", "/", "--proc", "/proc"]
        trial = process.run([_executable(), *_ISOLATION, *mounts, "/bin/sh", "-c", ""])
        if trial.returncode != 0:
            stderr = trial.stderr.decode(errors="replace").strip()
            raise NotInstalled(
                f"bubblewrap cannot start here: {stderr}",
                "It needs user namespaces; on Ubuntu 24.04, the AppArmor profile "
                f"bwrap-userns-restrict too. {_NEVER_WITHOUT}",
            )

    def path_inside(self, main: Path, root: Path, repository: str) -> Path:
        return root

    def namespace_command(self) -> list[str]:
        # Some systems let bwrap make a namespace, and no other program.
        return [_executable(), "--unshare-net", "--dev-bind", "/", "/", "--"]

    def removal_command(self, name: str) -> list[str]:
        return []

    def command(self, spec: SandboxSpec) -> Command:
        host_env = _host_variables()
        usual = os.environ.get("PATH", os.defpath).split(os.pathsep)
        kept = [entry for entry in usual if entry not in spec.dropped_path]
        path = os.pathsep.join([*spec.path, *kept])
        tools = _tool_paths(spec, path, host_env)
        masked = _paths_to_mask(spec, tools)

        argv = [_executable(), *_ISOLATION, "--dev", "/dev", "--proc", "/proc"]
        if spec.network_of:
            argv = [*_joining(spec.network_of), *argv]
        elif spec.network == "none":
            argv.append("--unshare-net")
        # A program that can type into its controlling terminal can type into the user's shell.
        if not spec.terminal or _kernel_allows_typing():
            argv.append("--new-session")

        mounts = [Mount(tool, tool) for tool in tools]
        mounts += [Mount(private, None) for private in masked]
        mounts += spec.mounts
        for mount in parents_first(mounts):
            argv += _mount_options(mount)
        # These come last, since bwrap must first make mount points in the masks and in the root.
        for private in masked:
            if private.is_dir():
                argv += ["--remount-ro", str(private)]
        argv += ["--remount-ro", "/"]

        script = "\n".join([*spec.setup, 'exec "$@"'])
        argv += ["--chdir", str(spec.cwd), "--", "/bin/sh", "-ec", script, "sh", *spec.argv]
        return argv, {**host_env, **spec.secrets, **spec.env, "PATH": path}


def _executable() -> str:
    found = shutil.which("bwrap")
    if not found:
        raise NotInstalled(
            "sandbox.kind is bwrap, and bwrap is not installed.",
            f"Install bubblewrap (Linux only). {_NEVER_WITHOUT}",
        )
    # By its full path, since the PATH that it is started with begins in the worktree.
    return str(Path(found).absolute())


def _joining(pid: str) -> list[str]:
    """A command that runs its arguments in the network of this process."""
    argv = entering(pid)
    # Without root, the network belongs to a user namespace, which must be entered too.
    if os.getuid() != 0:
        argv += ["--user", "--preserve-credentials"]
    return [*argv, "--"]


def _kernel_allows_typing() -> bool:
    """Whether a program can put input into its terminal, with the TIOCSTI call."""
    # Kernels that are too old to have the switch always allow it.
    if not _TIOCSTI_SWITCH.exists():
        return True
    return _TIOCSTI_SWITCH.read_text("utf-8").strip() != "0"


def _host_variables() -> dict[str, str]:
    """The variables by which this machine's programs find their installations."""
    env = {name: os.environ[name] for name in _HOST_VARIABLES if name in os.environ}
    for name, usual_folder in _VERSION_MANAGERS.items():
        folder = Path(os.environ.get(name) or Path.home() / usual_folder)
        if folder.is_dir():
            env[name] = str(folder)
    return env


def _tool_paths(spec: SandboxSpec, path: str, host_env: dict[str, str]) -> list[Path]:
    """The files and folders to show so that the programs on `path`, and the agent's, can run."""
    untrusted = _folders_that_agents_write(spec)
    entries = [Path(entry) for entry in path.split(os.pathsep)]
    wanted = toolchain.needed_by_path(entry for entry in entries if _is_trusted(entry, untrusted))
    for name in _VARIABLES_THAT_NAME_TOOLS:
        if name in host_env:
            wanted.add(Path(host_env[name]))
    # This is often a link into /run, which is not shown.
    wanted.add(Path("/etc/resolv.conf").resolve())

    if spec.agent:
        for program in _programs_of(spec.agent, spec.argv[0]):
            if _is_trusted(program, untrusted):
                wanted.update(toolchain.needed_by_program(program))
        # The ACP bridge is one of porch's modules, which may lie outside Python's installation.
        if spec.argv[0] == sys.executable:
            wanted.add(Path(porch.__file__).parent)

    hidden = [private.resolve() for private in spec.hidden]
    shown = set(toolchain.SYSTEM)
    for tool in wanted:
        if not _is_trusted(tool, untrusted):
            continue
        # A PATH entry such as the home directory itself must not bring all of that in.
        if not any(private.is_relative_to(tool.resolve()) for private in hidden):
            shown.add(tool)
    return outermost({tool for tool in shown if os.access(tool, os.F_OK)})


def _programs_of(agent: Agent, executable: str) -> list[Path]:
    programs = [Path(executable), Path(agent.command[0])]
    for server in agent.servers.values():
        if server.command:
            programs.append(Path(server.command))
    return programs


def _folders_that_agents_write(spec: SandboxSpec) -> list[Path]:
    folders = list(spec.worktrees)
    for mount in spec.mounts:
        if mount.source is None:
            continue
        # The checkout counts even for a reviewer, since the builder wrote it.
        if mount.writable or spec.cwd.is_relative_to(mount.target):
            folders.append(mount.source)
    return folders


def _is_trusted(path: Path, untrusted: list[Path]) -> bool:
    """Whether no agent can write there. If one could, its links would choose what the next sees."""
    if not path.is_absolute() or ".builders" in path.parts:
        return False
    return not any(path.is_relative_to(folder) for folder in untrusted)


def _paths_to_mask(spec: SandboxSpec, tools: list[Path]) -> list[Path]:
    """The private paths that need to be covered with something empty."""
    private_paths = [*spec.hidden, *(Path(secret) for secret in _SYSTEM_SECRETS)]
    if os.environ.get("SSH_AUTH_SOCK"):
        private_paths.append(Path(os.environ["SSH_AUTH_SOCK"]))

    # In a tool's folder, a path would be seen. In the sandbox's own /tmp, it would seem writable.
    exposing = {*tools, TMP}
    mounted = {mount.target for mount in spec.mounts}
    covering = mounted - {TMP}

    masked = set()
    for path in private_paths:
        real = path.resolve()
        if not os.access(real, os.F_OK) or exposing.isdisjoint(real.parents):
            continue
        # Where the policy mounts something, it has decided what is seen.
        if real not in mounted and covering.isdisjoint(real.parents):
            masked.add(real)
    return sorted(masked)


def _mount_options(mount: Mount) -> list[str]:
    target = str(mount.target)
    if mount.source:
        if mount.writable:
            return ["--bind", str(mount.source), target]
        return ["--ro-bind", str(mount.source), target]
    if mount.writable or mount.target.is_dir():
        return ["--tmpfs", target]
    # A tmpfs can cover only a folder.
    return ["--dev-bind", os.devnull, target]

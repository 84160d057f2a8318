"""Decides what a sandboxed command can see and write. A provider enforces it."""

import hashlib
import os
import re
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Literal

from porch.config.model import SandboxSetting
from porch.errors import PorchError
from porch.files import write_atomic
from porch.harness.base import Agent, Footprint, Launch
from porch.harness.environment import unprivileged
from porch.repo.repository import BUILDERS, Repository
from porch.sandbox import gitview, home, leases, outside, portable
from porch.sandbox.base import CACHE, HOME, PORTABLE, Cell, Command, Mount, Provider, state
from porch.sandbox.bwrap import Bubblewrap
from porch.sandbox.container import Container
from porch.sandbox.layers import Layers

PROVIDERS: dict[str, Callable[[SandboxSetting], Provider]] = {
    "bwrap": Bubblewrap,
    "container": Container,
}

_PASSED = ("LANG", "LANGUAGE", "LC_*", "TZ", "TERM", "COLORTERM", "NO_COLOR", "CI")
_PROXIES = ("HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "no_proxy")
# Agents and checks have different homes, and share what either has downloaded.
_CACHES = {
    "XDG_CACHE_HOME": ".cache",
    "npm_config_cache": ".npm",
    "CARGO_HOME": ".cargo",
    "GOPATH": "go",
    "GRADLE_USER_HOME": ".gradle",
}
_LISTS_OF_PATHS = ("PATH", "PYTHONPATH", "VIRTUAL_ENV", "UV_PROJECT_ENVIRONMENT")


@dataclass(frozen=True)
class SandboxRequest:
    """One command, and what it needs beyond its checkout."""

    argv: Sequence[str]
    root: Path
    variables: Mapping[str, str] = field(default_factory=dict)
    cwd: str = ""
    agent: Agent | None = None
    reads: Sequence[Path] = ()
    writes: bool = True
    """Whether it may write the checkout."""
    exchange: Path | None = None
    """A folder that it may write, for porch to read."""
    scratch_git: bool = False
    """Whether it may write its copy of the git directory, which is thrown away."""
    network: Literal["none", "usual", "host"] = "usual"
    terminal: bool = False


@dataclass(frozen=True)
class Sandbox:
    setting: SandboxSetting
    main: Path
    common: Path | None
    """The git common directory, if the project has one."""
    linked: Callable[[], list[str]] = list
    """The main checkout's files that worktrees link to."""

    @property
    def provider(self) -> Provider:
        return PROVIDERS[self.setting.kind](self.setting)

    def require(self) -> None:
        self.provider.require()
        Layers.of(self.main, self.setting)
        self._granted()

    def inside(self, root: Path) -> Path:
        return self.provider.place(self.main, root)

    def home(self, agent: Agent) -> Path:
        return state() / "harnesses" / re.sub(r"[^\w-]", "-", agent.name) / "home"

    def for_agent(
        self,
        agent: Agent,
        launch: Launch,
        root: Path,
        reads: Sequence[Path],
        *,
        writes: bool,
        terminal: bool,
    ) -> AbstractContextManager[Command]:
        errand = SandboxRequest(
            launch.argv,
            root,
            launch.env,
            agent=agent,
            reads=reads,
            writes=writes,
            terminal=terminal,
        )
        return self.enter(errand)

    def for_command(
        self,
        argv: Sequence[str],
        root: Path,
        variables: Mapping[str, str],
        cwd: str,
        *,
        reads: Sequence[Path],
        exchange: Path | None,
        tooling: bool,
        terminal: bool,
    ) -> AbstractContextManager[Command]:
        """Like `enter`, for a check, a dev server, or (with `tooling`) a hook or set-up command."""
        network: Literal["none", "usual", "host"] = "usual"
        if terminal:
            # A person at the terminal wants to reach the dev server.
            network = "host"
        elif self.setting.offline_checks and not tooling:
            network = "none"
        request = SandboxRequest(
            argv,
            root,
            variables,
            cwd,
            reads=reads,
            exchange=exchange,
            scratch_git=tooling,
            network=network,
            terminal=terminal,
        )
        return self.enter(request)

    @contextmanager
    def enter(self, errand: SandboxRequest) -> Iterator[Command]:
        """The command that runs the errand inside. Nothing of it outlives the block."""
        self.provider.require(errand.agent)
        with leases.lease(self.provider, errand.agent.name if errand.agent else "shell") as lease:
            cache = self._cache(errand.root)
            if not cache.exists():
                write_atomic(cache.with_name("checkout"), os.fsencode(errand.root))
                cache.mkdir(exist_ok=True)
            if errand.agent:
                home.furnish(
                    self.home(errand.agent), errand.agent, Layers.of(self.main, self.setting)
                )
            argv, env = self.provider.command(self._cell(errand, lease.folder))
            yield argv, env | {lease.mark: "1"}

    def preview(self, errand: SandboxRequest) -> list[str]:
        """What `enter` would give. Needs no engine, and leaves nothing behind."""
        with tempfile.TemporaryDirectory(prefix="porch-") as folder:
            return self.provider.command(self._cell(errand, Path(folder)))[0]

    def _cell(self, errand: SandboxRequest, scratch: Path) -> Cell:
        agent, place = errand.agent, self.inside(errand.root)
        footprint = agent.harness.capabilities.footprint if agent else None
        mounts = [
            Mount(Path("/tmp"), None, writable=True),
            Mount(CACHE, self._cache(errand.root) if errand.writes else None, writable=True),
            Mount(place, errand.root, errand.writes),
        ]
        setup = ["unset XDG_CONFIG_HOME XDG_DATA_HOME XDG_STATE_HOME"]
        if agent:
            mounts.append(Mount(HOME, self.home(agent), writable=True))
        if footprint:
            portable.arrange(footprint, Layers.of(self.main, self.setting), scratch / "portable")
            mounts.append(Mount(PORTABLE, scratch / "portable"))
            mounts += [
                Mount(HOME / it, None, writable=True)
                for it in (footprint.skills, footprint.commands)
                if it
            ]
            setup.append(f"command -p cp -R {PORTABLE}/. {HOME}")
            setup += [f"unset {footprint.config_variable}"] if footprint.config_variable else []
        # A command in the main checkout must change neither porch's settings nor the worktrees.
        guarded = (
            [self.main / name for name in (".codev", BUILDERS)] if errand.root == self.main else []
        )
        mounts += [
            Mount(place / it.name, it) for it in guarded if it.is_dir() and not it.is_symlink()
        ]
        extras = [Mount(it, it) for it in self._readable(errand)]
        extras += (
            [Mount(errand.exchange, errand.exchange, writable=True)] if errand.exchange else []
        )
        mounts += extras + self._git(errand, scratch / "git", extras)
        lists = {name: value for name, value in errand.variables.items() if name in _LISTS_OF_PATHS}
        moved = {
            name: [self._move(it, errand.root) for it in value.split(os.pathsep)]
            for name, value in lists.items()
        }
        usual_path = os.environ.get("PATH", os.defpath).split(os.pathsep)
        path = [it for it in moved.pop("PATH", []) if it not in usual_path]
        env = {name: os.pathsep.join(parts) for name, parts in moved.items()}
        env |= {name: str(CACHE / folder) for name, folder in _CACHES.items()}
        env |= {
            "HOME": str(HOME if agent else CACHE),
            "TMPDIR": "/tmp",
            "PWD": str(place / errand.cwd),
        }
        secrets = self._passed(footprint) | dict(errand.variables)
        return Cell(
            scratch=scratch,
            argv=errand.argv,
            cwd=place / errand.cwd,
            agent=agent,
            mounts=mounts,
            hidden=[it for it in (Path.home(), state(), self.main, self.common) if it],
            path=path,
            env=env,
            secrets={name: value for name, value in secrets.items() if name not in (*env, "PATH")},
            setup=setup,
            network=errand.network,
            terminal=errand.terminal,
        )

    def _git(self, errand: SandboxRequest, view: Path, extras: list[Mount]) -> list[Mount]:
        if not self.common:
            return []
        mounts = gitview.build(self.common, errand.root, view)
        for extra in (it.target for it in extras if self.common in it.target.parents):
            point = view / extra.relative_to(self.common)
            point.parent.mkdir(parents=True, exist_ok=True)
            point.mkdir(exist_ok=True) if extra.is_dir() else point.touch()
        # A worktree names its git directory by the path on this machine; a submodule, by a relative one.
        places = {
            self.common,
            self.inside(self.common) if self.main in self.common.parents else self.common,
        }
        for place in sorted(places):
            mounts.append(Mount(place, view, writable=errand.scratch_git))
            if place != self.common:
                inner = (it for it in extras if self.common in it.target.parents)
                mounts += [
                    Mount(place / it.target.relative_to(self.common), it.source) for it in inner
                ]
        if (pointer := errand.root / ".git").is_file():
            mounts.append(Mount(self.inside(errand.root) / ".git", pointer))
        return mounts

    def _readable(self, errand: SandboxRequest) -> list[Path]:
        """The outermost of the paths that are shown as they are."""
        named: list[str] = []
        if agent := errand.agent:
            named += [
                *agent.command,
                *(word for it in agent.servers.values() for word in (it.command or "", *it.args)),
            ]
        files = [Path(word) for word in named if word.startswith("/") and os.path.isfile(word)]  # noqa: PTH113 - any word
        # Programs are the provider's business: a container has its own, and one file is seldom enough.
        files = [it for it in files if not any(map(it.is_relative_to, ("/usr", "/bin")))]
        if errand.root != self.main:
            files += [self.main / name for name in self.linked()]
        # An agent could put a link in place of anything in its checkout, which is there already.
        wanted = {
            it
            for it in (*files, *self._granted(), *errand.reads)
            if it.exists()
            and (not it.is_relative_to(errand.root) or (self.common and self.common in it.parents))
        }
        return sorted(it for it in wanted if wanted.isdisjoint(it.parents))

    def _granted(self) -> list[Path]:
        paths = [
            Path(os.path.normpath(self.main / Path(it).expanduser())) for it in self.setting.read
        ]
        for path in paths:
            if not path.exists():
                raise PorchError(f"sandbox.read: {path} does not exist.", "Correct it.")
        return paths

    def _passed(self, footprint: Footprint | None) -> dict[str, str]:
        allowed = (
            *_PASSED,
            *_PROXIES,
            *self.setting.env,
            *(footprint.variables if footprint else ()),
        )
        return {
            name: value
            for name, value in unprivileged().items()
            if any(fnmatchcase(name, it) for it in allowed)
        }

    def _move(self, path: str, root: Path) -> str:
        return (
            str(self.inside(root) / Path(path).relative_to(root))
            if Path(path).is_relative_to(root)
            else path
        )

    def _cache(self, root: Path) -> Path:
        return state() / "caches" / hashlib.sha256(os.fsencode(root)).hexdigest()[:16] / "files"


def open_sandbox(
    setting: SandboxSetting, repo: Repository, linked: Callable[[], list[str]]
) -> Sandbox:
    """The repository's sandbox. Call it before any git command runs in a worktree.

    From here on, porch's own git calls run nothing that an agent could have written.
    """
    outside.restrict_git(repo)
    leases.sweep()
    return Sandbox(setting, repo.main, repo.common, linked)

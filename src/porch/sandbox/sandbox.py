"""Decides what a sandboxed command can see and write. A provider enforces it."""

import os
import re
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from porch.config.sandbox import SandboxSetting
from porch.evidence import signing_key
from porch.harness.base import Agent, Footprint, Launch
from porch.repo import marks
from porch.repo.repository import Repository
from porch.sandbox import checkouts, home, host_git, mounts, running, skills, variables
from porch.sandbox.base import (
    CACHE,
    HOME,
    STAGED_SKILLS,
    TMP,
    Command,
    Mount,
    Network,
    Provider,
    SandboxSpec,
    state_directory,
)
from porch.sandbox.base import SandboxRequest as SandboxRequest
from porch.sandbox.bwrap import Bubblewrap
from porch.sandbox.container import Container
from porch.sandbox.layers import Layers
from porch.sandbox.network import access, refusals
from porch.sandbox.network.own_network import own_network
from porch.sandbox.sidecars import SidecarContainer

PROVIDERS: dict[str, Callable[[SandboxSetting], Provider]] = {
    "bwrap": Bubblewrap,
    "container": Container,
}


@dataclass(frozen=True)
class Sandbox:
    """A repository's sandbox. Each command gets a fresh instance of it, through `enter`."""

    setting: SandboxSetting
    main: Path
    """The main checkout."""
    common: Path | None
    """The git common directory, if the project has one."""
    linked: Callable[[], list[str]] = list
    """Gives the main checkout's files that worktrees link to."""
    worktrees: Callable[[], list[Path]] = list
    """Gives the projects' worktrees."""
    key_files: Callable[[], list[Path]] = list
    """Gives the files of the keys that sign evidence and a rule's approvals."""
    repo: Repository | None = None
    refusal_log: Path | None = None
    """Where the hosts that are refused are noted. With None, they are forgotten."""
    has_base_code: bool = False
    """Whether its commands run only what the base has."""

    @property
    def provider(self) -> Provider:
        return PROVIDERS[self.setting.kind](self.setting)

    def require(self) -> None:
        """Raise unless a check can be started, and the paths in the settings exist."""
        self.provider.require()
        self.layers()
        for name in self.setting.sidecars:
            SidecarContainer(self.setting, name).require()
        granted = mounts.granted_paths(self.main, self.setting)
        mounts.refuse_to_show(self.key_files(), granted)

    def inside(self, root: Path) -> Path:
        """The path at which a checkout appears in the sandbox."""
        if checkouts.is_known(root):
            repository = checkouts.name_kept_for(root)
        else:
            repository = checkouts.repository_name(self.main, self.repo)
        return self.provider.path_inside(self.main, root, repository)

    def logging_to(self, refusal_log: Path, *, has_base_code: bool) -> "Sandbox":
        return replace(self, refusal_log=refusal_log, has_base_code=has_base_code)

    def inherited_variables(self) -> dict[str, str]:
        """Those of porch's own variables that a check gets."""
        return variables.inherited(self.setting, None)

    def out_of_reach(self, agent: Agent) -> list[access.Need]:
        """What the agent seems to need, and the settings do not let it reach."""
        return access.unmet_needs(self.setting, agent, self.layers())

    def home(self, agent: Agent) -> Path:
        """The folder on this machine that is the agent's home directory in the sandbox."""
        # A custom harness may have any name, such as one with a slash.
        folder_name = re.sub(r"[^\w-]", "-", agent.name)
        return state_directory() / "harnesses" / folder_name / "home"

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
        """Like `enter`, for the launch of an agent."""
        request = SandboxRequest(
            launch.argv,
            root,
            launch.env,
            agent=agent,
            reads=reads,
            writes=writes,
            terminal=terminal,
            who=refusals.REVIEWER,
        )
        # A reviewer only reads, and through a sidecar it could change things.
        if writes:
            request = replace(request, who=refusals.BUILDER, sidecars=list(self.setting.sidecars))
        return self.enter(request)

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
        who = "a hook or set-up command" if tooling else "a check"
        if self.has_base_code:
            who += refusals.ON_THE_BASE
        network: Network = "usual"
        sidecars = list(self.setting.service_sidecars)
        if terminal:
            # A person at the terminal wants to reach the dev server.
            network = "host"
            sidecars = []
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
            sidecars=sidecars,
            who=who,
        )
        return self.enter(request)

    @contextmanager
    def enter(self, request: SandboxRequest) -> Iterator[Command]:
        """The command that runs the request in the sandbox. Nothing of it outlives the block."""
        self.provider.require(request.agent)
        holder = "shell"
        if request.agent:
            holder = request.agent.name
        # The network is listed first, so that it ends last.
        with ExitStack() as network, running.lease(self.provider, holder) as lease:
            if not checkouts.is_known(request.root):
                checkouts.make_known(request.root, checkouts.repository_name(self.main, self.repo))
            if request.agent:
                home.prepare(self.home(request.agent), request.agent, self.layers())
            spec = self._spec(request, lease.folder)
            if self._has_own_network(request):
                allowed = access.access_for(self.setting, request, self.layers())
                log = self.refusal_log or Path(os.devnull)
                own = own_network(self.setting, self.provider, request, allowed, log)
                spec = network.enter_context(own).joined_by(spec)
            argv, env = self.provider.command(spec)
            yield argv, env | {lease.mark: "1"}

    def preview(self, request: SandboxRequest) -> list[str]:
        """The argv that `enter` would give. Needs no engine, and leaves nothing behind."""
        with tempfile.TemporaryDirectory(prefix="porch-") as scratch:
            spec = self._spec(request, Path(scratch))
            if self._has_own_network(request):
                spec = replace(spec, network_of="PID")
            argv, _ = self.provider.command(spec)
        return argv

    def _has_own_network(self, request: SandboxRequest) -> bool:
        return self.setting.has_own_network and request.network != "host"

    def layers(self) -> Layers:
        return Layers.of(self.main, self.setting)

    def _spec(self, request: SandboxRequest, scratch: Path) -> SandboxSpec:
        """All that the command is given. Files that it needs are made in `scratch`."""
        root_inside = self.inside(request.root)
        footprint = None
        if request.agent:
            footprint = request.agent.harness.capabilities.footprint

        env = variables.for_paths(request, root_inside)
        secrets = variables.inherited(self.setting, footprint) | dict(request.variables)
        # These are in `env` or `path` already, with the values that hold inside.
        for name in (*env, "PATH"):
            secrets.pop(name, None)

        hidden = [Path.home(), state_directory(), self.main]
        if self.common:
            hidden.append(self.common)
        worktrees = self.worktrees()
        hidden += [root for root in worktrees if not root.is_relative_to(self.main)]
        shown = self._mounts(request, footprint, scratch)
        key_files = self.key_files()
        mounts.refuse_to_show(key_files, [mount.source for mount in shown if mount.source])
        hidden += key_files

        return SandboxSpec(
            scratch=scratch,
            argv=request.argv,
            cwd=root_inside / request.cwd,
            agent=request.agent,
            mounts=shown,
            hidden=hidden,
            worktrees=worktrees,
            path=variables.added_to_path(request, root_inside),
            dropped_path=variables.dropped_from_path(request),
            env=env,
            secrets=secrets,
            setup=_setup_lines(footprint),
            network=request.network,
            network_of=None,
            terminal=request.terminal,
        )

    def _mounts(
        self, request: SandboxRequest, footprint: Footprint | None, scratch: Path
    ) -> list[Mount]:
        root_inside = self.inside(request.root)
        # A reviewer gets an empty cache, so that it can leave nothing for a later check to run.
        cache = None
        if request.writes:
            cache = checkouts.cache_of(request.root)
        found = [
            Mount(TMP, None, writable=True),
            Mount(CACHE, cache, writable=True),
            Mount(root_inside, request.root, writable=request.writes),
        ]
        if request.agent:
            found.append(Mount(HOME, self.home(request.agent), writable=True))
        if footprint:
            skills.stage(footprint, self.layers(), scratch / "portable")
            found += mounts.for_skills(footprint, scratch / "portable")
        if request.root == self.main:
            found += mounts.protecting_main(self.main, root_inside, self.worktrees())

        extras = self._extra_mounts(request)
        found += extras
        if self.common:
            # A worktree names its git directory by the path on this machine, and a submodule
            # by a relative one. So the copy must appear in both places.
            targets = {self.common}
            if self.main in self.common.parents:
                way_there = os.path.relpath(self.common, request.root)
                targets.add(Path(os.path.normpath(root_inside / way_there)))
            found += mounts.for_git(request, self.common, targets, scratch / "git", extras)
            # The next command would follow a pointer that this one had changed.
            pointer = request.root / ".git"
            if pointer.is_file():
                found.append(Mount(root_inside / ".git", pointer))
        return found

    def _extra_mounts(self, request: SandboxRequest) -> list[Mount]:
        """What is shown from outside the checkout, each at the path that it has on this machine."""
        paths = []
        if request.agent:
            paths += mounts.files_named_by(request.agent)
            footprint = request.agent.harness.capabilities.footprint
            paths += variables.credential_files(self.setting, footprint)
        if request.root != self.main:
            paths += [self.main / name for name in self.linked()]
        paths += mounts.granted_paths(self.main, self.setting)
        paths += request.reads

        extras = mounts.read_only(paths, request.root, self.common)
        if request.exchange:
            extras.append(Mount(request.exchange, request.exchange, writable=True))
        return extras


def open_sandbox(
    setting: SandboxSetting, repo: Repository, linked: Callable[[], list[str]]
) -> Sandbox:
    """The repository's sandbox. Call it before any git command runs in a worktree.

    From here on, porch's own git calls run nothing that an agent could have written.
    """
    host_git.restrict_git(repo)
    running.sweep()
    worktrees = partial(_worktrees_of_projects, repo)
    key_files = partial(signing_key.private_files, repo)
    return Sandbox(setting, repo.main, repo.common, linked, worktrees, key_files, repo)


def _worktrees_of_projects(repo: Repository) -> list[Path]:
    found = repo.registrations()
    return [worktree.root for worktree in found if marks.read(worktree.git_directory)]


def _setup_lines(footprint: Footprint | None) -> list[str]:
    """The shell that runs inside before the command."""
    # An image may set any of these, and the CLI would then look past the home that it is given.
    lines = ["unset XDG_CONFIG_HOME XDG_DATA_HOME XDG_STATE_HOME"]
    if footprint:
        # With -p, the shell does not take `cp` from the PATH, which begins in the worktree.
        lines.append(f"command -p cp -R {STAGED_SKILLS}/. {HOME}")
        if footprint.config_variable:
            lines.append(f"unset {footprint.config_variable}")
    return lines

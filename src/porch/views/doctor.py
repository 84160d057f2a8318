"""Looks at everything that a run needs, and changes nothing."""

import re
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Literal

from porch import process
from porch.architect import launch, secrets, skills
from porch.checks.runner import command_of
from porch.config.layers import config_paths
from porch.config.model import Config
from porch.errors import PorchError
from porch.harness import registry
from porch.harness.base import Agent
from porch.project import checking
from porch.project.workspace import Workspace
from porch.protocol.model import Protocol
from porch.protocol.settings import configured
from porch.repo.repository import Repository
from porch.review.panel import panel
from porch.run.run import DEFAULT_PROTOCOL

OLDEST_GIT = (2, 38)

Level = Literal["ok", "note", "warning", "error"]


@dataclass(frozen=True)
class Finding:
    topic: str
    level: Level
    """`error` is only for what would stop a run of the default protocol."""
    text: str
    hint: str = ""


Look = Callable[[], Iterable[Finding]]


def examine(directory: Path) -> list[Finding]:
    found = _attempt("git", "error", _git)
    workspace = None
    if found[0].level == "ok":
        topic = "repository"
        try:
            repo = Repository(directory)
            found += _attempt(topic, "error", partial(_repository, repo))
            found += _attempt(
                "identity", "error", lambda: [Finding("identity", "ok", repo.identity())]
            )
            topic = "configuration"
            workspace = Workspace(directory)
        except (PorchError, OSError) as error:
            found.append(_failure(topic, "error", error))
    if workspace:
        found += _attempt("configuration", "error", partial(_configuration, workspace))
        found += _attempt("forge", "error", partial(_forge, workspace))
    found += _harnesses(
        workspace.config if workspace else Config(), workspace.repo.main if workspace else directory
    )
    if workspace:
        found += _work(workspace)
    return [
        replace(it, text=secrets.redacted(it.text), hint=secrets.redacted(it.hint)) for it in found
    ]


def _attempt(topic: str, level: Level, look: Look) -> list[Finding]:
    """What a look finds before it fails, and then its failure."""
    found = []
    try:
        for finding in look():
            found.append(finding)
    except (PorchError, OSError) as error:
        found.append(_failure(topic, level, error))
    return found


def _failure(topic: str, level: Level, error: PorchError | OSError) -> Finding:
    if isinstance(error, PorchError):
        return Finding(topic, level, error.message, error.hint)
    return Finding(topic, level, str(error))


def _git() -> Iterator[Finding]:
    said = process.run(["git", "--version"], timeout=30).stdout.decode(errors="replace").strip()
    number = re.search(r"(\d+)\.(\d+)\S*", said)
    if not number or (int(number[1]), int(number[2])) < OLDEST_GIT:
        oldest = ".".join(map(str, OLDEST_GIT))
        raise PorchError(
            f"porch needs git {oldest} or later, and this is {said or 'unknown'}.", "Upgrade git."
        )
    yield Finding("git", "ok", number[0])


def _repository(repo: Repository) -> Iterator[Finding]:
    repo.require_commits()
    yield Finding("repository", "ok", str(repo.main))


def _configuration(workspace: Workspace) -> Iterator[Finding]:
    files = [str(path) for path in config_paths(workspace.repo.main) if path.is_file()]
    yield Finding("configuration", "ok", ", ".join(files) or "no files, so the defaults")
    workspace.require_local_documents()


def _forge(workspace: Workspace) -> Iterator[Finding]:
    forge = workspace.forge
    if forge.name == "local":
        yield Finding(
            "forge", "ok", "local: the branch is the pull request, and no login is needed"
        )
        return
    forge.find(workspace.repo.default_base() or "main")
    yield Finding(
        "forge", "ok", f"{forge.name}: the login can read this repository's pull requests"
    )


def _harnesses(config: Config, main: Path) -> list[Finding]:
    def look(name: str) -> Iterator[Finding]:
        agent, topic = registry.named(name, config), f"harness {name}"
        able = agent.harness.capabilities
        try:
            registry.require(agent, main)
        except PorchError:
            yield Finding(topic, "note", "not installed")
            return
        roles = ["builder", "reviewer" if able.read_only else "reviewer (not read-only)"]
        roles += ["architect"] if able.interactive else []
        if config.sandbox.kind == "container":
            yield Finding(topic, "ok", f"in a container: {', '.join(roles[:2])}")
            return
        version = registry.version(agent)
        if able.version_args and not version:
            yield Finding(
                topic, "warning", f"{agent.command[0]} does not give its version", "Reinstall it."
            )
        else:
            yield Finding(topic, "ok", f"{version or 'custom'}: {', '.join(roles)}")

    names = dict.fromkeys([*registry.known(), *config.harness])
    with ThreadPoolExecutor() as pool:
        looks = pool.map(
            lambda name: _attempt(f"harness {name}", "warning", partial(look, name)), names
        )
        return [finding for found in looks for finding in found]


def _work(workspace: Workspace) -> Iterator[Finding]:
    protocols: dict[str, Protocol] = {}
    problems = []
    for name in workspace.library.names():
        try:
            protocols[name] = workspace.library.load(name)
        except (PorchError, OSError) as error:
            problems.append(
                _failure(
                    f"protocol {name}", "error" if name == DEFAULT_PROTOCOL else "warning", error
                )
            )
    usual = protocols.get(DEFAULT_PROTOCOL)
    yield from _attempt("builder", "error", partial(_builder, workspace, usual))
    if usual:
        yield from _attempt("reviewers", "error", partial(_reviewers, workspace, usual))
    yield from _attempt("architect", "warning", partial(_architect, workspace))
    if usual:
        yield from _attempt("checks", "error", partial(_checks, workspace, usual))
    yield Finding("protocols", "ok", ", ".join(protocols))
    yield from problems
    yield from _attempt("skills", "warning", partial(_skills, workspace))


def _choice(topic: str, agent: Agent) -> Finding:
    """The user's flags are left out, since they may hold a key."""
    model = f", model {agent.model}" if agent.model else ""
    command = "" if agent.command[0] == agent.name else f", through {agent.command[0]}"
    return Finding(topic, "ok", f"{agent.name}{model}{command}: {agent.why}")


def _architect(workspace: Workspace) -> Iterator[Finding]:
    agent = launch.resolve(workspace)
    launch.require(agent, workspace)
    yield _choice("architect", agent)


def _builder(workspace: Workspace, protocol: Protocol | None) -> Iterator[Finding]:
    for name in dict.fromkeys([phase.harness for phase in protocol.phases] if protocol else [None]):
        agent = registry.resolve("builder", workspace.config, harness=name)
        registry.require(agent, workspace.repo.main)
        yield _choice("builder", agent)


def _reviewers(workspace: Workspace, protocol: Protocol) -> Iterator[Finding]:
    config, builder = workspace.config, None
    with suppress(PorchError):
        builder = registry.resolve("builder", config)
    for phase in protocol.phases:
        if not phase.review:
            continue
        who = panel(config, protocol.name, phase.review)
        if who.mode != "agents":
            yield Finding("reviewers", "ok", f"{who.mode}: porch.consultation")
            continue
        names = who.choose(registry.installed(config), builder.name if builder else None)
        why = "the others that are installed"
        if who.names or set(names) & set(who.preferred):
            why = (
                "porch.consultation" if who.names else f"the protocol {protocol.name} prefers them"
            )
        elif builder and names == [builder.name]:
            why = "the builder's own, since no other is installed"
        usable = []
        for name in names:
            try:
                agent = (
                    builder if builder and builder.name == name else registry.named(name, config)
                )
                registry.require(agent, workspace.repo.main)
                usable.append(name)
            except PorchError as error:
                yield Finding(
                    "reviewers",
                    "warning",
                    error.message,
                    "Install it, or edit porch.consultation.models.",
                )
        if usable:
            yield Finding("reviewers", "ok", f"{', '.join(usable)}: {why}")
        if len(usable) < who.quorum:
            text = f"{len(usable)} can run, and the quorum is {who.quorum}; gates will be asked with a warning"
            yield Finding("reviewers", "warning", text)


def _checks(workspace: Workspace, protocol: Protocol) -> Iterator[Finding]:
    main = workspace.repo.main
    phases = configured(protocol, workspace.config).phases
    for name, check in {
        name: check for phase in phases for name, check in phase.checks.items()
    }.items():
        if check.skip:
            yield Finding(f"check {name}", "warning", "skipped; every gate will say so")
        elif command := command_of(name, check, main, main):
            yield Finding(
                f"check {name}",
                "ok",
                f"{command} ({'configured' if check.command else 'detected'})",
            )
    warnings: list[Finding] = []
    workspace.tell = lambda notice: warnings.append(Finding("checks", "warning", notice.text))
    checking.require_commands(workspace, protocol)
    yield from warnings


def _skills(workspace: Workspace) -> Iterator[Finding]:
    for copy in skills.copies(workspace.repo.main, workspace.config):
        verdicts: dict[skills.State, tuple[Level, str, str]] = {
            "absent": ("note", "is not installed", "Run `porch adopt`."),
            "current": ("ok", "is current", ""),
            "outdated": (
                "warning",
                "has drifted: it is from another version of porch",
                "Run `porch adopt`.",
            ),
            "edited": (
                "warning",
                "has drifted: it is edited",
                "To get porch's, delete it and run `porch adopt`.",
            ),
            "linked": ("note", "is behind a link, so porch leaves it alone", ""),
        }
        level, text, hint = verdicts[copy.state]
        yield Finding("skills", level, f"{copy.path.relative_to(workspace.repo.main)} {text}", hint)

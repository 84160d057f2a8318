"""Which agent CLIs are installed, and which would build, review and be the architect."""

from collections.abc import Iterator
from pathlib import Path

from porch import process
from porch.architect import launch
from porch.config.model import Config
from porch.errors import PorchError
from porch.harness import registry
from porch.harness.base import Agent
from porch.project.workspace import Workspace
from porch.protocol.model import Protocol
from porch.review.panel import Panel, panel
from porch.views.doctor.findings import Diagnosis, attempt


def harnesses(config: Config, main: Path) -> Iterator[Diagnosis]:
    def look_at(name: str) -> list[Diagnosis]:
        return list(attempt(f"harness {name}", "warning", _harness(name, config, main)))

    names = list(dict.fromkeys([*registry.known(), *config.harness]))
    # Some CLIs take seconds to print their version.
    for findings in process.in_parallel(look_at, names):
        yield from findings


def builder(workspace: Workspace, protocol: Protocol | None) -> Iterator[Diagnosis]:
    names: list[str | None] = [None]
    if protocol:
        names = list(dict.fromkeys(phase.harness for phase in protocol.phases))
    for name in names:
        agent = registry.resolve("builder", workspace.config, harness=name)
        registry.require(agent, workspace.repo.main)
        yield _chosen("builder", agent)


def architect(workspace: Workspace) -> Iterator[Diagnosis]:
    agent = launch.resolve(workspace)
    launch.require(agent, workspace)
    yield _chosen("architect", agent)


def reviewers(workspace: Workspace, protocol: Protocol) -> Iterator[Diagnosis]:
    for phase in protocol.phases:
        if phase.review is None:
            continue
        members = panel(workspace.config, protocol.name, phase.review)
        if members.mode == "agents":
            yield from _panel(workspace, protocol, members)
        else:
            yield Diagnosis("reviewers", "ok", f"{members.mode}: porch.consultation")


def _harness(name: str, config: Config, main: Path) -> Iterator[Diagnosis]:
    topic = f"harness {name}"
    agent = registry.named(name, config)
    capabilities = agent.harness.capabilities
    try:
        registry.require(agent, main)
    except PorchError:
        yield Diagnosis(topic, "note", "not installed")
        return
    roles = "builder, reviewer"
    if not capabilities.read_only:
        roles += " (not read-only)"
    if config.sandbox.kind == "container":
        yield Diagnosis(topic, "ok", f"in a container: {roles}")
        return
    if capabilities.interactive:
        roles += ", architect"
    version = registry.version(agent)
    if capabilities.version_args and not version:
        text = f"{agent.command[0]} does not give its version"
        yield Diagnosis(topic, "warning", text, "Reinstall it.")
    else:
        yield Diagnosis(topic, "ok", f"{version or 'custom'}: {roles}")


def _chosen(topic: str, agent: Agent) -> Diagnosis:
    """The user's flags are left out, since they may hold a key."""
    text = agent.name
    if agent.model:
        text += f", model {agent.model}"
    if agent.command[0] != agent.name:
        text += f", through {agent.command[0]}"
    return Diagnosis(topic, "ok", f"{text}: {agent.why}")


def _panel(workspace: Workspace, protocol: Protocol, members: Panel) -> Iterator[Diagnosis]:
    config = workspace.config
    agents = {}
    builder_name = None
    try:
        own = registry.resolve("builder", config)
    except PorchError:
        pass  # That has been reported already.
    else:
        builder_name = own.name
        agents[own.name] = own

    names = members.choose(registry.installed(config), builder_name)
    usable = []
    for name in names:
        try:
            agent = agents.get(name) or registry.named(name, config)
            registry.require(agent, workspace.repo.main)
        except PorchError as error:
            hint = "Install it, or edit porch.consultation.models."
            yield Diagnosis("reviewers", "warning", error.message, hint)
        else:
            usable.append(name)
    if usable:
        why = _why_chosen(protocol, members, names, builder_name)
        yield Diagnosis("reviewers", "ok", f"{', '.join(usable)}: {why}")
    if len(usable) < members.quorum:
        shortage = f"{len(usable)} can run, and the quorum is {members.quorum}"
        yield Diagnosis("reviewers", "warning", f"{shortage}; gates will be asked with a warning")


def _why_chosen(protocol: Protocol, members: Panel, names: list[str], builder: str | None) -> str:
    if members.names:
        return "porch.consultation"
    if set(names) & set(members.preferred):
        return f"the protocol {protocol.name} prefers them"
    if names == [builder]:
        return "the builder's own, since no other is installed"
    return "the others that are installed"

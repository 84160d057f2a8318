"""Whether the sandbox starts and holds, and lets the agents reach what they need."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from porch import lazy
from porch.checks.commands import CheckCommands
from porch.config.hosts import ECOSYSTEMS, LOCALHOST, HostRule, rules_for
from porch.config.sandbox import SandboxSetting
from porch.errors import PorchError
from porch.harness import registry
from porch.project.workspace import Workspace
from porch.views import reach
from porch.views.doctor.findings import Diagnosis

if TYPE_CHECKING:
    from porch.sandbox.sandbox import Sandbox
    from porch.sandbox.trial import Trial

TOPIC = "sandbox"

_NAMES_IN_SETTINGS = {"Maven": "java", "Gradle": "java", ".NET": "dotnet"}


def findings(workspace: Workspace) -> Iterator[Diagnosis]:
    sandbox = workspace.sandbox
    for sentence in reach.sentences(workspace):
        yield Diagnosis(TOPIC, "note", sentence)
    if sandbox is None:
        return
    trial: Trial = lazy.load("porch.sandbox.trial:try_out")(sandbox)
    yield _of_files(trial)
    if sandbox.setting.has_own_network:
        yield _of_network(sandbox.setting, trial)
        yield from _of_builder(workspace, sandbox)
        yield from _of_registries(workspace)
    if sandbox.setting.sidecars:
        yield Diagnosis(TOPIC, "ok", f"the sidecars start: {', '.join(sandbox.setting.sidecars)}")
    yield from _of_limits(sandbox.setting, trial)


def _of_files(trial: "Trial") -> Diagnosis:
    if trial.reached_files:
        text = "it does not hold: a file of porch's own was reached from inside"
        return Diagnosis(TOPIC, "error", text, "Take its folder out of sandbox.read.")
    return Diagnosis(TOPIC, "ok", "it starts, and a file outside could not be read or written")


def _of_network(setting: SandboxSetting, trial: "Trial") -> Diagnosis:
    if HostRule(LOCALHOST) in rules_for(setting.allow_hosts or []):
        text = "sandbox.allowHosts lets agents reach every service on this machine"
        return Diagnosis(TOPIC, "warning", text, "Name each one as localhost:PORT.")
    if trial.reached_loopback:
        text = "it does not hold: an unlisted server on this machine was reached from inside"
        return Diagnosis(TOPIC, "error", text, "Leave no agent alone here, and report this.")
    if not trial.was_refused:
        text = "an unlisted server was not reached, but the proxy never heard of the attempt"
        return Diagnosis(TOPIC, "warning", text, "The sandbox needs a git that speaks HTTP.")
    text = "a server on this machine could not be reached, through the proxy or around it"
    return Diagnosis(TOPIC, "ok", text)


def _of_builder(workspace: Workspace, sandbox: "Sandbox") -> Iterator[Diagnosis]:
    try:
        agent = registry.resolve("builder", workspace.config)
    except PorchError:
        return  # That is reported as the builder's.
    for need in sandbox.out_of_reach(agent):
        yield Diagnosis(TOPIC, "warning", need.message, need.hint)


def _of_registries(workspace: Workspace) -> Iterator[Diagnosis]:
    entries = workspace.config.sandbox.allow_hosts
    if entries is None:
        return
    allowed = rules_for(entries)
    main = workspace.repo.main
    parts = CheckCommands(main, main, workspace.config).parts()
    for ecosystem in dict.fromkeys(part.ecosystem for part in parts):
        name = _NAMES_IN_SETTINGS.get(ecosystem, ecosystem.lower())
        hosts = ECOSYSTEMS.get(name, ())
        if hosts and not any(rule.matches(host, 443) for rule in allowed for host in hosts):
            text = f"this repository needs packages of {ecosystem}, and no registry is allowed"
            hint = f'Add "{name}" to sandbox.allowHosts, unless you have listed your own.'
            yield Diagnosis(TOPIC, "warning", text, hint)


def _of_limits(setting: SandboxSetting, trial: "Trial") -> Iterator[Diagnosis]:
    limits = {
        "sandbox.memory": (setting.memory, trial.has_memory_limit),
        "sandbox.processes": (setting.processes, trial.has_process_limit),
    }
    for key, (limit, holds) in limits.items():
        if limit is None:
            continue
        if setting.kind != "container":
            yield Diagnosis(TOPIC, "warning", f"{key} holds for containers only, not for bwrap")
        elif holds:
            yield Diagnosis(TOPIC, "ok", f"{key} holds: {limit}")
        else:
            hint = "Without root, Podman needs cgroups v2 for that."
            yield Diagnosis(TOPIC, "warning", f"the engine does not apply {key}", hint)

"""Whether the rules of `porch.policy` count, and whether this machine can sign for them."""

from collections.abc import Iterator
from contextlib import suppress

from porch.config.layers import CONFIG_FILE
from porch.config.model import PolicyRule
from porch.errors import PorchError, suggestion
from porch.evidence import base_policy, signatures, signers, signing_key
from porch.project.policy import idle_exceptions
from porch.project.workspace import Workspace
from porch.views.doctor.findings import Diagnosis

TOPIC = "policy"


def findings(workspace: Workspace) -> Iterator[Diagnosis]:
    repo = workspace.repo
    branches = repo.base_branches()
    committed = base_policy.in_force(repo.git, branches, None)
    rules = [versions[0] for versions in committed.rules.values()]
    for error in committed.errors:
        yield Diagnosis(TOPIC, "warning", f"no rule counts: {error}")
    for rule in rules:
        yield Diagnosis(TOPIC, "ok", f"the rule {rule.name} can approve {', '.join(rule.gates)}")
    for rule in workspace.config.porch.policy:
        if rule not in committed.rules.get(rule.name, []):
            rules.append(rule)
            hint = f"Commit it to {CONFIG_FILE} on {branches.default()}, and push that."
            text = f"the rule {rule.name} does not count as this checkout has it"
            yield Diagnosis(TOPIC, "warning", text, hint)
    if not rules:
        return
    yield from _unknown_names(workspace, rules)
    for warning in idle_exceptions(rules, repo.git.fields("ls-files", "-z")):
        yield Diagnosis(TOPIC, "warning", warning)
    listed = signers.for_policy(signatures.allowed_signers(repo.git, branches, None))
    signing_key.POLICY.require(repo, listed)


def _unknown_names(workspace: Workspace, rules: list[PolicyRule]) -> Iterator[Diagnosis]:
    protocols = []
    gates = []
    for name in workspace.library.names():
        with suppress(PorchError):  # A broken protocol has a finding of its own.
            protocol = workspace.library.load(name)
            protocols += [protocol.name, *protocol.aliases]
            gates += protocol.gate_names
    for rule in rules:
        for kind, named, known in (
            ("gate", rule.gates, gates),
            ("protocol", rule.protocols, protocols),
        ):
            for name in sorted(set(named) - set(known)):
                text = f"the rule {rule.name} names the {kind} {name}, and there is none"
                yield Diagnosis(TOPIC, "warning", text, suggestion(name, sorted(set(known))))

"""Says what each rule of `porch.policy` makes of the gate that waits. Nothing is run or written."""

from functools import cached_property
from typing import NamedTuple

from porch import globs
from porch.config.model import PolicyRule
from porch.engine import policy
from porch.engine.risk import Risk
from porch.engine.steps import Need, next_step
from porch.errors import PorchError, first_few
from porch.evidence import signing_key
from porch.files import well_formed, write_atomic
from porch.project import checking, other_records
from porch.project.content import ProjectState
from porch.project.grading import Grading
from porch.project.project import Project
from porch.repo.settings import read_if_any

FORGE_IS_SILENT = "porch cannot see whether the pull request is rejected."
_FORGE_NOTE = "policy-forge-objection"


class Ruling(NamedTuple):
    """What one rule makes of the gate."""

    name: str
    failure: str | None
    """The condition that fails, or None if all hold."""
    ignored_because: str | None = None
    """Why the rule does not count, if it is only being tried."""

    @property
    def approves(self) -> bool:
        return self.failure is None and self.ignored_because is None

    def __str__(self) -> str:
        """One line for a person."""
        label = policy.channel(self.name)
        if self.ignored_because is None and self.failure is None:
            return f"{label} approves this"
        if self.ignored_because is None:
            return f"{label} does not approve this: {self.failure}"
        label = f"{label} does not count, as {self.ignored_because}."
        if self.failure is None:
            return f"{label} It would approve this"
        return f"{label} It would not approve this: {self.failure}"


class GatePolicy:
    """The rules that name the gate of `state`. The work is graded only if there is one."""

    def __init__(self, project: Project, state: ProjectState, risk: Risk | None = None) -> None:
        self._project = project
        self._state = state
        self._known_risk = risk

    @cached_property
    def risk(self) -> Risk:
        return self._known_risk or Grading(self._project, self._state).risk

    @cached_property
    def rulings(self) -> list[Ruling]:
        """Those of the rules that count, in their order."""
        if not self._state.at_gate:
            return []
        found = []
        for name, versions in self._state.content.policy_rules.items():
            if any(self._names_gate(rule) for rule in versions):
                found.append(Ruling(name, self._failure(versions)))
        return found

    @cached_property
    def trials(self) -> list[Ruling]:
        """Those of the rules that are in the main checkout's settings, and do not count."""
        if not self._state.at_gate:
            return []
        found = []
        for rule in self._project.workspace.config.porch.policy:
            is_in_force = rule in self._state.content.policy_rules.get(rule.name, [])
            if self._names_gate(rule) and not is_in_force:
                found.append(Ruling(rule.name, self._failure([rule]), self._why_ignored(rule)))
        return found

    @property
    def approving_rule(self) -> str | None:
        """The name of the first rule that approves the gate."""
        for ruling in self.rulings:
            if ruling.approves:
                return ruling.name
        return None

    @property
    def is_worth_a_run(self) -> bool:
        """Whether a rule approves, or would have, had the forge answered the last run."""
        if self.approving_rule:
            return True
        return any(str(ruling.failure).startswith(FORGE_IS_SILENT) for ruling in self.rulings)

    @cached_property
    def warnings(self) -> list[str]:
        """The mistakes that make the policy do something other than what its author means."""
        if not self._state.at_gate:
            return []
        content = self._state.content
        found = []
        for error in content.base_policy.errors:
            found.append(f"no rule counts while the base's settings are broken: {error}")
        rules = list(self._project.workspace.config.porch.policy)
        for versions in content.policy_rules.values():
            rules += versions
        rules = [rule for rule in rules if self._names_gate(rule) and rule.except_paths]
        if rules:
            paths = content.git.fields("ls-tree", "-r", "-z", "--name-only", content.fork)
            found += idle_exceptions(rules, [*paths, *content.footprint.paths])
        return found

    def _names_gate(self, rule: PolicyRule) -> bool:
        return self._state.gate_name in rule.gates

    def _why_ignored(self, rule: PolicyRule) -> str:
        place = self._state.content.base_policy.lacking.get(rule.name)
        if place:
            return f"it is not on {place}"
        return f"this version is not committed on {self._project.location.base}"

    def _failure(self, versions: list[PolicyRule]) -> str | None:
        failure = self._state.why_rule_does_not_approve(versions, self.risk.level)
        if failure is None:
            failure = self._obstacle
        elif failure.startswith(policy.ABOUT_RISK) and self.risk.first_concern:
            failure += f" ({self.risk.first_concern})"
        if failure is None:
            return None
        return " ".join(well_formed(failure).split())

    @cached_property
    def _obstacle(self) -> str | None:
        """What stops any rule here and now, and is beyond the engine's sight."""
        project, state = self._project, self._state
        if next_step(state) is not Need.DECISION or checking.lacks_proofs(project, state):
            return f"the evidence is not current; `porch run {project.id}` renews it"
        records = other_records.changed(project, state)
        if records:
            return f"the records of other projects change: {first_few(records)}"
        try:
            signing_key.POLICY.require(project.workspace.repo, state.content.policy_signers)
        except PorchError as error:
            return f"{error.message} {error.hint}"
        return _noted_forge_objection(project, state)


def idle_exceptions(rules: list[PolicyRule], paths: list[str]) -> list[str]:
    """Warn of each glob in `exceptPaths` that matches no path, since a slip there fails open."""
    found = []
    for rule in rules:
        for glob in globs.unmatched(rule.except_paths, paths):
            found.append(f"{policy.channel(rule.name)} excepts `{glob}`, which matches no file")
    return list(dict.fromkeys(found))


def note_forge_objection(project: Project, state: ProjectState, objection: str | None) -> None:
    """Keep what a run found on the forge, for the views, which do not ask it."""
    note = project.private.folder / _FORGE_NOTE
    if objection is None:
        note.unlink(missing_ok=True)
    else:
        write_atomic(note, f"{state.gate.requested_at}\n{well_formed(objection)}")


def _noted_forge_objection(project: Project, state: ProjectState) -> str | None:
    note = read_if_any(project.private.folder / _FORGE_NOTE) or b""
    asked_at, _, objection = note.decode(errors="replace").partition("\n")
    if asked_at == state.gate.requested_at:
        return objection
    return None

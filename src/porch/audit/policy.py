"""Works a rule's approval out again, from the base branch, the record and the content."""

from functools import cached_property

from porch.audit.delivered import Delivered
from porch.audit.report import AuditReport
from porch.config.layers import CONFIG_FILE
from porch.config.model import PolicyRule
from porch.engine import approvals, policy
from porch.errors import PorchError
from porch.evidence import base_policy, signers
from porch.evidence.base_policy import BasePolicy
from porch.evidence.digests import ContentDigests
from porch.evidence.signatures import SIGNERS_FILE
from porch.project import concerns
from porch.project.content import ProjectState
from porch.project.grading import Grading
from porch.project.project import Project
from porch.protocol.model import Phase
from porch.repo.history import History
from porch.status.log import LogEvent
from porch.status.model import Status
from porch.status.proofs import Proofs
from porch.status.text import parse_status


class _Regrading(Grading):
    """Grades approved work by what every clone has, so that each gives the same answer."""

    @cached_property
    def proofs(self) -> Proofs | None:
        # They were measured on the branch's own tree, and the base may have moved on since.
        return self._state.status.proofs or super().proofs

    @cached_property
    def _noticed(self) -> list[concerns.Noticed]:
        return concerns.of_record_and_content(self._project, self._state)


def use_base_as_it_was(
    project: Project, history: History, delivered: Delivered, trusted: str
) -> None:
    """Hold work that has landed to the rules and the policy keys of that time."""
    content = delivered.state.content
    names = [policy.rule_name(gate.channel) for gate in delivered.state.status.gates.values()]
    if delivered.settings_from == trusted or not any(names):
        return
    commit = delivered.settings_from
    if content.tip == delivered.arrival:
        # After a rebase or a fast-forward, the commit before the last is the branch's own.
        commit = content.fork
    then = base_policy.common_to(content.git, {str(content.base): commit})
    content.base_policy = _known_to_default_branch(project, history, then)
    file = history.read_file(commit, SIGNERS_FILE)
    content.policy_signers = signers.for_policy(file and signers.normalized(file))


def _known_to_default_branch(project: Project, history: History, then: BasePolicy) -> BasePolicy:
    """Leave out the rules that only another base has had, since an agent may have written that."""
    repo = project.location.repo
    default = repo.default_base()
    if default is None or default == project.location.base:
        return then
    known: dict[str, list[PolicyRule]] = {}
    for commit in history.touching(repo.newest_base_ref(default), CONFIG_FILE, first_parent=True):
        for name, versions in base_policy.common_to(repo.git, {default: commit}).rules.items():
            known.setdefault(name, []).extend(versions)

    rules = {}
    for name, [rule] in then.rules.items():
        if rule in known.get(name, []):
            rules[name] = [rule]
        elif name in known:
            rules[name] = [rule, known[name][0]]  # The newest there must approve too.
    return then._replace(rules=rules)


def verify(
    project: Project, state: ProjectState, phase: Phase, gate_name: str, report: AuditReport
) -> None:
    """Do nothing if both the gate and the log give the approval to a person."""
    gate = state.status.gate(gate_name)
    logged = state.status.latest(LogEvent.APPROVED, gate=gate_name)
    claims = {gate.channel, gate.approved_by, logged.by if logged else None}
    name = policy.rule_name(gate.channel)
    if len(claims) > 1 and any(policy.rule_name(claim) is not None for claim in claims):
        report.gaps.append(f"the record does not agree on whether a rule approved {gate_name}")
    if name is None:
        return

    facts = policy.Facts(state, phase, gate_name, gate.risk, state.last_round_of(phase))
    then = _as_approved(project, state, phase, gate_name)
    if then:
        risk = policy.highest(gate.risk, _Regrading(project, then).risk.level)
        facts = facts._replace(
            risk=risk, review=then.review_round, footprint=then.content.footprint
        )
    failure = policy.why_not(state.content.policy_rules.get(name, []), facts)
    if failure:
        report.gaps.append(f"{gate_name} is approved by {gate.channel}, it says, but {failure}")
    elif then is None:
        report.notes.append(
            f"no commit has the work as it was at {gate_name}, "
            f"so {gate.channel} is held only to the record there"
        )


def _as_approved(
    project: Project, state: ProjectState, phase: Phase, gate_name: str
) -> ProjectState | None:
    """Return the record and the content as they were at the approval, if the history has them."""
    protocol = state.protocol
    is_last_word = approvals.is_lasting(protocol, phase, gate_name)
    if is_last_word and not protocol.judges_document(phase):
        return _up_to_approval(state, state.status, state.content, phase, gate_name)

    digest = state.status.gate(gate_name).digest or ""
    path = project.record.store.status_path
    for content in state.content.versions_that_log(digest):
        try:
            status = parse_status(content.data(path) or b"", path)
        except PorchError:
            continue
        then = _up_to_approval(state, status, content, phase, gate_name)
        if status.phase == phase.id and then.judged_digest() == digest:
            return then
    return None


def _up_to_approval(
    state: ProjectState, status: Status, content: ContentDigests, phase: Phase, gate_name: str
) -> ProjectState:
    """Put a record back at the approved gate. What happened later is no part of the risk."""
    log = status.log
    plan_phase = status.current_plan_phase
    approval = state.status.latest(LogEvent.APPROVED, gate=gate_name)
    if approval and approval in log:
        log = log[: log.index(approval) + 1]
        plan_phase = approval.plan_phase
    at_gate = {
        "phase": phase.id,
        "current_plan_phase": plan_phase,
        "gates": {**status.gates, gate_name: state.status.gate(gate_name)},
        "context": {},
        "log": log,
    }
    return ProjectState(state.protocol, status.model_copy(update=at_gate), content)

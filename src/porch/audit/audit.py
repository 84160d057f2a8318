"""Verifies a record against the content and the base branch. It needs only a clone, and changes nothing."""

import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from porch.audit.replay import disorder
from porch.checks.runner import applies
from porch.config.layers import CONFIG_FILE, parse_config
from porch.engine.situation import DueCheck, Position
from porch.errors import PorchError
from porch.evidence.digests import ContentDigests
from porch.files import decode
from porch.project.project import Project, ProjectState
from porch.protocol.loader import Library
from porch.protocol.model import Phase, Protocol
from porch.protocol.pin import rules
from porch.protocol.settings import configured
from porch.repo.git import literal
from porch.repo.history import History
from porch.status.model import Gate, LogEvent, Status
from porch.status.names import is_record


@dataclass
class Audit:
    status: Status
    gaps: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    approvals: dict[str, str] = field(default_factory=dict)
    """By gate: `signed by NAME`, `bound`, `unbound`, `pre-approved` or `missing`."""

    def as_json(self) -> dict[str, Any]:
        status = self.status
        return {
            "id": status.id,
            "protocol": status.protocol,
            "phase": status.phase,
            "approvals": self.approvals,
            "gaps": self.gaps,
            "notes": self.notes,
            "timeline": [moment.model_dump(exclude_none=True) for moment in status.log],
        }


def audit(project: Project, base: str | None = None, *, partial: bool = False) -> Audit:
    """With `partial`, a project that is still under way has no gap for that alone."""
    status = project.load()
    if base:
        project.base = base
    report = Audit(status)
    trusted = project.repo.newest(str(project.base))
    if status.has_full_log and status.base == status.branch and not status.start:
        report.gaps.append("the record names its own branch as its base")
    if status.base and not status.has_full_log:
        report.gaps.append("porch started this project, but its log has lost its beginning")
    project.position(status)
    now, arrival = _as_delivered(project, status, trusted)
    protocol = now.protocol
    if arrival and project.holds_unmerged(project.now()) and not project.on_base:
        report.gaps.append("this branch has changes that came after the project was merged")
    completed = (
        [*now.passed_phases, now.phase]
        if status.finished or now.step == "approved"
        else now.passed_phases
    )
    report.gaps += _pin(project, now, trusted, report)
    report.gaps += disorder(protocol, status)
    for phase in completed:
        report.gaps += _gates(project, now, phase, report)
    report.gaps += _evidence(project, now, completed, report, rewritten=now.content.tip == arrival)
    delivered = any(protocol.delivers(phase) for phase in completed) or status.finished
    if status.abandoned or not delivered:
        where = (
            f"{now.gate_name} is not approved"
            if now.step == "gate"
            else f"it is in its {now.phase.id} phase"
        )
        (report.notes if partial else report.gaps).append(
            f"not finished: {'abandoned' if status.abandoned else where}"
        )
    elif (
        now.content.take_snapshot
        and not project.on_base
        and project.measure(now, "HEAD").tree != now.content.tree
    ):
        report.gaps.append("the approved work is not all committed")
    report.notes += [
        f"incident in {it.phase}: {it.text}" for it in status.log if it.event == "incident"
    ]
    if not status.has_full_log:
        report.notes.append(
            "begun without porch's log, so earlier phases and checks cannot be verified"
        )
    return report


def _as_delivered(
    project: Project, status: Status, trusted: str
) -> tuple[ProjectState, str | None]:
    """The content to judge: the checkout; or, once it is in the base, the work as it arrived, with that commit."""
    git, record = project.git, literal(project.store.status_path)

    def at(commit: str | None, settings: str = trusted) -> ProjectState:
        text = git.blob(settings, CONFIG_FILE)
        config = parse_config(
            {f"{settings}:{CONFIG_FILE}": decode(text, CONFIG_FILE)} if text else {}
        )
        protocol = configured(project.pinned(status), config)
        return ProjectState(protocol, status, project.measure(Position(protocol, status), commit))

    candidates: list[tuple[ProjectState, str | None]] = []
    if project.is_merged(status):
        for ref in project.repo.base_refs(str(project.base)):
            for arrival in git("rev-list", "--first-parent", "-n10", ref, "--", record).split():
                candidates.append(
                    (at(git.commit_of(f"{arrival}^2") or arrival, f"{arrival}^1"), arrival)
                )
    elif status.start and status.finished and git.contains(trusted, "HEAD"):
        # Work on the base branch is committed before its last approval, or soon after, or not yet.
        last = git("rev-list", "-n1", "HEAD", "--", record)
        commits = [last, *git("rev-list", "--reverse", f"{last}..HEAD").split()[:10], None]
        candidates = [(at(commit), None) for commit in commits]
    built = status.latest(LogEvent.BUILT)
    matching = (it for it in candidates if built and it[0].content.change == built.digest)
    return next(matching, candidates[0]) if candidates else (at(None), None)


def _pin(project: Project, now: ProjectState, trusted: str, report: Audit) -> Iterator[str]:
    pin = project.pinned(now.status)
    current = _protocol_at(project, trusted, pin.name)
    if current and rules(current) == rules(pin):
        if current.phases != pin.phases:
            report.notes.append(
                f"the pinned prompts differ from those of {pin.name} on {project.base}"
            )
    elif (then := _protocol_at(project, now.content.fork, pin.name)) and rules(then) == rules(pin):
        report.notes.append(
            f"{pin.name} has changed on {project.base} since this project pinned it"
        )
    else:
        yield f"the pinned protocol differs from {pin.name} on {project.base}" + (
            "" if current else ", which has none"
        )


def _protocol_at(project: Project, commit: str, name: str) -> Protocol | None:
    with tempfile.TemporaryDirectory(prefix="porch-") as folder:
        for path in project.git.fields(
            "ls-tree", "-r", "-z", "--name-only", commit, "--", ".codev", "codev/protocols"
        ):
            if ".." not in Path(path).parts:
                Path(folder, path).parent.mkdir(parents=True, exist_ok=True)
                Path(folder, path).write_bytes(project.git.blob(commit, path) or b"")
        try:
            return Library(Path(folder)).load(name)
        except PorchError:
            return None


def _gates(project: Project, now: ProjectState, phase: Phase, report: Audit) -> Iterator[str]:
    status = now.status
    last_rounds = {
        it.plan_phase: it for it in status.reviews if it.phase == phase.id and not it.void
    }
    settling = [f"{step or phase.id}-review" for step, it in last_rounds.items() if it.needs_person]
    for name in [*settling[: len(settling) if not phase.gate else 0], *filter(None, [phase.gate])]:
        gate = status.gates.get(name) or Gate()
        report.approvals[name] = "missing"
        if not gate.approved:
            yield f"{name} was never approved"
            continue
        signer = now.content.signer(name, gate)
        kind = (
            "pre-approved"
            if gate.channel == "pre-approved"
            else "bound"
            if gate.digest
            else "unbound"
        )
        report.approvals[name] = f"signed by {signer}" if signer else kind
        if not now.content.is_signed(name, gate):
            yield f"{name} has no valid signature by a key in .codev/allowed_signers on {project.base}"
        logged = status.latest(LogEvent.APPROVED, LogEvent.PRE_APPROVED, gate=name)
        if not gate.digest and not status.has_full_log:
            report.notes.append(
                f"{name} is unbound: it was approved without a digest of the content"
            )
        elif not logged or logged.digest != gate.digest:
            yield f"{name} is marked approved, but the log has no such approval" + (
                "" if gate.digest else " (unbound)"
            )
        elif kind == "pre-approved" and phase.id not in now.content.preapproved:
            yield f"{name} is marked pre-approved, but its document is not approved on {project.base}"
        elif gate.digest == now.judged_digest(phase):
            continue
        elif now.protocol.judges_document(phase) or (
            now.protocol.delivers(phase) and name == phase.gate
        ):
            yield f"the content is not what was approved at {name}"
        else:
            report.notes.append(_since(project, now, name, str(gate.digest)))


def _since(project: Project, now: ProjectState, name: str, digest: str) -> str:
    """An earlier code gate. The last gate covers all that came after it."""
    with History(project.root) as history:
        commits = history.commits(f"{now.content.fork}..{now.content.tip}", merges=True)
    for commit in commits[:200]:
        then: ContentDigests = project.measure(now, commit.id)
        if then.change == digest:
            paths = project.git.fields(
                "diff-tree", "-r", "-z", "--name-only", commit.id, now.content.snapshot
            )
            own = {it.path for it in (*then.files, *now.content.files)}
            later = [it for it in paths if it in own and not is_record(it)]
            return f"{name} matches commit {commit.id[:10]}; changed since: {', '.join(later[:10]) or 'nothing'}"
    return f"what {name} approved is in no commit of this branch, so only the last gate vouches for the code"


def _evidence(
    project: Project, now: ProjectState, completed: list[Phase], report: Audit, *, rewritten: bool
) -> Iterator[str]:
    """`rewritten` work was squashed or rebased onto the base, so the tree that was checked may be gone."""
    status = now.status
    skipped = {it.phase for it in status.log if it.event == "pre-approved"}
    delivering = next((it for it in completed if now.protocol.delivers(it)), None)
    current = {}
    if delivering or now.step in ("gate", "approved"):
        at_end = status.model_copy(update={"phase": (delivering or now.phase).id})
        current = {due.key: due for due in replace(now, status=at_end).due_checks}
    dues = {
        (it.id, name): DueCheck(it, name, check)
        for it in completed
        for name, check in it.checks.items()
    }
    for key, due in (dues | current).items():
        result, label = (
            status.checks.get(key[0], {}).get(due.name),
            f"the check {due.name} of {key[0]}",
        )
        if not result:
            if status.has_full_log and (key in current or key[0] not in skipped):
                yield f"{label} never ran"
        elif not due.accepts(result):
            yield f"{label} failed"
        elif result.outcome == "skipped" and not due.check.skip:
            yield f"{label} was skipped, which {CONFIG_FILE} on {project.base} does not allow"
        elif result.outcome == "not applicable" and key in current and _must_run(due, now):
            yield f"{label} was not applicable, it says, but {project.base} requires it"
        elif result.command and due.check.command and result.command != due.check.command:
            yield f"{label} ran `{result.command}`, and {project.base} requires `{due.check.command}`"
        elif key in current and result.digest != due.digest(now.content) and rewritten:
            report.notes.append(f"{label} ran before the work was put onto a newer {project.base}")
        elif key in current and result.digest != due.digest(now.content):
            yield f"{label} ran on other content; `porch run {status.id}` runs it again"
        elif result.outcome in ("skipped", "not proven", "failed"):
            report.notes.append(f"{label}: {result.outcome} ({result.detail})")
        elif result.command and result.rule != due.check.rule:
            report.notes.append(
                f"{label} ran `{result.command}`, by settings that are not on {project.base}"
            )


def _must_run(due: DueCheck, now: ProjectState) -> bool:
    may_be_absent = due.name == "pr_exists" or (due.name == "build" and not due.check.command)
    return applies(due.check, now.content) and not may_be_absent

"""Verifies a record against the content and the base branch. It needs only a clone, and changes nothing."""

import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import pairwise
from pathlib import Path
from typing import Any

from porch.checks.runner import applies
from porch.config import parse_config
from porch.config.layers import CONFIG_FILE
from porch.content.measured import Measured
from porch.driver.project import Now, Project
from porch.engine.situation import Due
from porch.errors import PorchError
from porch.files import decode
from porch.protocol.loader import Library
from porch.protocol.model import Phase, Protocol
from porch.protocol.pin import rules
from porch.protocol.settings import configured
from porch.repo import history
from porch.repo.git import literal
from porch.status.model import Gate, Status
from porch.status.names import is_record

_GOES_ELSEWHERE = ("signalled", "rolled-back", "changed", "moved", "reopened")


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
    if status.native and status.base == status.branch and not status.start:
        report.gaps.append("the record names its own branch as its base")
    if status.base and not status.native:
        report.gaps.append("porch started this project, but its log has lost its beginning")
    text = project.git.blob(trusted, CONFIG_FILE)
    config = parse_config({f"{trusted}:{CONFIG_FILE}": decode(text, CONFIG_FILE)} if text else {})
    project.position(status)
    protocol = configured(project.pinned(status), config)
    now = _as_delivered(project, protocol, status)
    completed = [*now.passed, now.phase] if status.finished or now.step == "approved" else now.passed
    report.gaps += _pin(project, now, trusted, report)
    report.gaps += _order(now)
    for phase in completed:
        report.gaps += _gates(project, now, phase, report)
    report.gaps += _evidence(project, now, completed, report)
    delivered = any(protocol.delivers(phase) for phase in completed) or status.finished
    if status.abandoned or not delivered:
        where = f"{now.gate_name} is not approved" if now.step == "gate" else f"it is in its {now.phase.id} phase"
        (report.notes if partial else report.gaps).append(f"not finished: {'abandoned' if status.abandoned else where}")
    elif now.content.take_snapshot and not project.on_base and project.measure(now, "HEAD").tree != now.content.tree:
        report.gaps.append("the approved work is not all committed")
    report.notes += [f"incident in {it.phase}: {it.text}" for it in status.log if it.event == "incident"]
    if not status.native:
        report.notes.append("begun without porch's log, so earlier phases and checks cannot be verified")
    return report


def _as_delivered(project: Project, protocol: Protocol, status: Status) -> Now:
    """The content to judge: the checkout; or, once the base has moved on, the work as it was merged."""

    def at(commit: str | None) -> Now:
        content = project.measure(replace(project.position(status), protocol=protocol), commit)
        return Now(protocol, status, content)

    record, merged = literal(project.store.status_path), project.is_merged(status)
    if not merged and not (status.start and status.finished):
        return at(None)
    tips = []
    for ref in project.repo.base_refs(str(project.base)) if merged else []:
        arrivals = project.git("rev-list", "--first-parent", ref, "--", record).split()
        if arrivals and (side := project.git.commit_of(f"{arrivals[-1]}^2")):
            return at(side)
        tips += arrivals[:5]
    if not merged:
        last = project.git("rev-list", "-n1", "HEAD", "--", record)
        tips = [last, *project.git("rev-list", "--reverse", f"{last}..HEAD").split()[:10]]
    built = [it.digest for it in status.log if it.event == "built"][-1:]
    candidates = (at(tip) for tip in [*tips, *([] if merged else [None])])
    return next((it for it in candidates if it.content.change in built), at(tips[0] if tips else None))


def _pin(project: Project, now: Now, trusted: str, report: Audit) -> Iterator[str]:
    pin = project.pinned(now.status)
    if not now.status.native:
        return
    current = _protocol_at(project, trusted, pin.name)
    if current and rules(current) == rules(pin):
        if current.phases != pin.phases:
            report.notes.append(f"the pinned prompts differ from those of {pin.name} on {project.base}")
    elif (then := _protocol_at(project, now.content.fork, pin.name)) and rules(then) == rules(pin):
        report.notes.append(f"{pin.name} has changed on {project.base} since this project pinned it")
    else:
        yield f"the pinned protocol differs from {pin.name} on {project.base}" + ("" if current else ", which has none")


def _protocol_at(project: Project, commit: str, name: str) -> Protocol | None:
    with tempfile.TemporaryDirectory(prefix="porch-") as folder:
        for path in project.git.fields("ls-tree", "-r", "-z", "--name-only", commit, "--", ".codev", "codev/protocols"):
            if ".." not in Path(path).parts:
                Path(folder, path).parent.mkdir(parents=True, exist_ok=True)
                Path(folder, path).write_bytes(project.git.blob(commit, path) or b"")
        try:
            return Library(Path(folder)).load(name)
        except PorchError:
            return None


def _order(now: Now) -> Iterator[str]:
    """Replays the log: each phase is entered from the one before it, once that one was complete."""
    status, protocol = now.status, now.protocol
    log = status.log[max((index for index, it in enumerate(status.log) if it.event == "moved"), default=0) :]
    entries = [index for index, it in enumerate(log) if it.event in ("entered", "finished")]
    if status.native and (not entries or log[entries[0]].phase != protocol.phases[0].id):
        yield f"the log does not begin with {protocol.phases[0].id}"
    for start, end in pairwise(entries):
        left, arrived = log[start], log[end]
        if log[end - 1].event in _GOES_ELSEWHERE or left.event == "finished" or left.phase not in protocol.ids:
            back = protocol.ids.index(arrived.phase) if arrived.phase in protocol.ids else 0
            targets = (
                [it.to for it in protocol.phase(left.phase).signals.values()] if left.phase in protocol.ids else []
            )
            ahead = left.phase in protocol.ids and back > protocol.ids.index(left.phase)
            if ahead and not (log[end - 1].event == "signalled" and arrived.phase in targets):
                yield f"{arrived.phase} was entered from {left.phase}, which the protocol does not allow"
            if arrived.event != "finished":
                continue
        phase = protocol.phase(left.phase)
        following = protocol.successor(phase)
        expected = [following.id if following else "finished", *([phase.id] if phase.per_plan_phase else [])]
        went = "finished" if arrived.event == "finished" else arrived.phase
        if went not in expected and not any(it.event == "repinned" for it in log[end:]):
            yield f"{left.phase} was followed by {went}, and the protocol says {expected[0]}"
        happened = {it.event for it in log[start:end]}
        if not happened & {"built", "pre-approved"}:
            yield f"{left.plan_phase or left.phase} was left without its work being handed in"
        elif phase.review and not happened & {"reviewed", "pre-approved"} and not status.latest("repinned", "changed"):
            yield f"{left.plan_phase or left.phase} was left without a review"
    if entries:
        last = log[entries[-1]]
        reopened = any(it.event in ("changed", "reopened", "failed") for it in log[entries[-1] :])
        logged = "verified" if last.event == "finished" and not reopened else last.phase
        if logged != status.phase:
            yield f"the record is at {status.phase}, but its log ends in {logged}"


def _gates(project: Project, now: Now, phase: Phase, report: Audit) -> Iterator[str]:
    status = now.status
    last_rounds = {it.plan_phase: it for it in status.reviews if it.phase == phase.id and not it.void}
    settling = [f"{step or phase.id}-review" for step, it in last_rounds.items() if it.needs_person]
    for name in [*settling[: len(settling) if not phase.gate else 0], *filter(None, [phase.gate])]:
        gate = status.gates.get(name) or Gate()
        report.approvals[name] = "missing"
        if not gate.approved:
            yield f"{name} was never approved"
            continue
        signer = now.content.signer(name, gate)
        kind = "pre-approved" if gate.channel == "pre-approved" else "bound" if gate.digest else "unbound"
        report.approvals[name] = f"signed by {signer}" if signer else kind
        if not now.content.is_signed(name, gate):
            yield f"{name} has no valid signature by a key in .codev/allowed_signers on {project.base}"
        logged = status.latest("approved", "pre-approved", gate=name)
        if not gate.digest and not status.native:
            report.notes.append(f"{name} is unbound: it was approved without a digest of the content")
        elif not logged or logged.digest != gate.digest:
            yield f"{name} is marked approved, but the log has no such approval" + ("" if gate.digest else " (unbound)")
        elif kind == "pre-approved" and phase.id not in now.content.preapproved:
            yield f"{name} is marked pre-approved, but its document is not approved on {project.base}"
        elif gate.digest == now.judged(phase):
            continue
        elif now.protocol.judges_document(phase) or (now.protocol.delivers(phase) and name == phase.gate):
            yield f"the content is not what was approved at {name}"
        else:
            report.notes.append(_since(project, now, name, str(gate.digest)))


def _since(project: Project, now: Now, name: str, digest: str) -> str:
    """An earlier code gate. The last gate covers all that came after it."""
    for commit in history.commits(project.root, f"{now.content.fork}..{now.content.tip}", merges=True)[:200]:
        then: Measured = project.measure(now, commit.id)
        if then.change == digest:
            paths = project.git.fields("diff-tree", "-r", "-z", "--name-only", commit.id, now.content.snapshot)
            own = {it.path for it in (*then.files, *now.content.files)}
            later = [it for it in paths if it in own and not is_record(it)]
            return f"{name} matches commit {commit.id[:10]}; changed since: {', '.join(later[:10]) or 'nothing'}"
    return f"what {name} approved is in no commit of this branch, so only the last gate vouches for the code"


def _evidence(project: Project, now: Now, completed: list[Phase], report: Audit) -> Iterator[str]:
    status = now.status
    skipped = {it.phase for it in status.log if it.event == "pre-approved"}
    delivering = next((it for it in completed if now.protocol.delivers(it)), None)
    current = {}
    if delivering or now.step in ("gate", "approved"):
        at_end = status.model_copy(update={"phase": (delivering or now.phase).id})
        current = {due.key: due for due in replace(now, status=at_end).due}
    dues = {(it.id, name): Due(it, name, check) for it in completed for name, check in it.checks.items()}
    for key, due in (dues | current).items():
        result, label = status.checks.get(key[0], {}).get(due.name), f"the check {due.name} of {key[0]}"
        if not result:
            if status.native and (key in current or key[0] not in skipped):
                yield f"{label} never ran"
        elif not due.accepts(result):
            yield f"{label} failed"
        elif result.outcome == "skipped" and not due.check.skip:
            yield f"{label} was skipped, which {CONFIG_FILE} on {project.base} does not allow"
        elif result.outcome == "not applicable" and key in current and _must_run(due, now):
            yield f"{label} was not applicable, it says, but {project.base} requires it"
        elif result.command and due.check.command and result.command != due.check.command:
            yield f"{label} ran `{result.command}`, and {project.base} requires `{due.check.command}`"
        elif key in current and result.digest != due.digest(now.content):
            yield f"{label} ran on other content; `porch run {status.id}` runs it again"
        elif result.outcome in ("skipped", "not proven", "failed"):
            report.notes.append(f"{label}: {result.outcome} ({result.detail})")


def _must_run(due: Due, now: Now) -> bool:
    may_be_absent = due.name == "pr_exists" or (due.name == "build" and not due.check.command)
    return applies(due.check, now.content) and not may_be_absent

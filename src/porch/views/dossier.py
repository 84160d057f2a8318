"""What a gate asks a person to judge. The terminal and the pull request show the same material."""

from dataclasses import dataclass

from porch.checks.runner import log_path
from porch.checks.weakening import weakenings
from porch.project.project import Project, ProjectState
from porch.repo import snapshot
from porch.review import wording
from porch.status.model import LogEvent, Result, Round
from porch.status.names import is_record


@dataclass(frozen=True)
class Evidence:
    name: str
    result: Result | None
    """None if the check has not run on this content."""
    output: str = ""


@dataclass(frozen=True)
class Difference:
    since: str
    """Such as "you rejected it"."""
    diff: str


@dataclass(frozen=True)
class GateSummary:
    gate: str | None
    digest: str
    edited: bool
    """Whether the content differs from what the gate was asked about."""
    document_path: str | None
    document: str
    stat: str
    diff: str
    """Empty at a document's gate."""
    differences: list[Difference]
    checks: list[Evidence]
    round: Round | None
    warnings: list[str]


def dossier(project: Project, now: ProjectState) -> GateSummary:
    content, phase = now.content, now.phase
    on_document = now.protocol.judges_document(phase)
    waiting = now.step == "gate" and not now.status.finished
    return GateSummary(
        gate=now.gate_name if waiting else None,
        digest=now.judged_digest(),
        edited=waiting and _asked(now) not in (None, now.judged_digest()),
        document_path=content.paths.get(phase.id),
        document=content.text(phase),
        stat="" if on_document else content.diff("--stat=100"),
        diff="" if on_document else content.diff(),
        differences=_differences(project, now),
        checks=evidence(project, now),
        round=now.review_round,
        warnings=warnings(project, now) + _local_warnings(project, now),
    )


def evidence(project: Project, now: ProjectState) -> list[Evidence]:
    found = []
    for due in now.due_checks:
        result, log = now.result(due), log_path(project.private, due)
        has_output = result and result.command and log.exists()
        found.append(
            Evidence(due.name, result, log.read_text("utf-8")[-20_000:] if has_output else "")
        )
    return found


def warnings(project: Project, now: ProjectState) -> list[str]:
    """Everything that makes the evidence weaker than it looks."""
    status, content = now.status, now.content
    found = weakenings(content)
    for phase in (*now.passed_phases, now.phase):
        for name, result in status.checks.get(phase.id, {}).items():
            if result.outcome in ("skipped", "not proven") or (
                result.outcome == "failed" and now.step != "build"
            ):
                found.append(
                    f"{name}: {result.outcome}" + (f" ({result.detail})" if result.detail else "")
                )
    if now.review_round:
        found += wording.concerns(now.review_round, now.judged_digest())
    if now.protocol.judges_document(now.phase) and not status.start:
        code = [it.path for it in content.files if content.is_code(it.path)]
        if code:
            found.append(
                f"this gate judges only the document, but code has changed too: {_few(code)}"
            )
    rows = (
        it.split("\t", 2) for it in content.diff("--numstat", "-z", "--no-renames").split("\0")[:-1]
    )
    if binary := [path for added, _, path in rows if added == "-"]:
        found.append(f"git takes these for binary, so their content is not shown: {_few(binary)}")
    if content.take_snapshot and (unseen := project.unseen()):
        found.append(
            f"each of these is a repository of its own, whose edits are tested but not merged: {_few(unseen)}"
        )
    if any(it.kind == "message" for it in status.feedback) and now.step == "gate":
        found.append("the builder has not yet heard a message that was sent to it")
    if reason := status.context.get("verify_skip_reason"):
        found.append(f"verification was skipped: {reason}")
    found += [str(it.text) for it in status.log if it.event == "incident"]
    return list(dict.fromkeys(found))


def _local_warnings(project: Project, now: ProjectState) -> list[str]:
    found = []
    if not project.found.root:
        return []
    if litter := sorted(project.litter() & snapshot.untracked(project.git)):
        found.append(
            f"made by a check, so not part of the change (`git add` any that should be): {_few(litter)}"
        )
    if now.phase.opens_pr and not project.on_base:
        changes = snapshot.changes(project.git, "HEAD", now.content.snapshot)
        if loose := [it.path for it in changes if not is_record(it.path)]:
            found.append(f"not committed, so not in the pull request yet: {_few(loose)}")
    return found


def _differences(project: Project, now: ProjectState) -> list[Difference]:
    status, content, name = now.status, now.content, now.gate_name
    on_document = now.protocol.judges_document(now.phase)
    earlier: list[tuple[str, str | None]] = (
        [("the gate was asked", _asked(now))] if now.gate.waiting else []
    )
    if decided := status.latest(LogEvent.REJECTED, LogEvent.APPROVED, gate=name):
        earlier.append((f"{name} was {decided.event}", decided.digest))
    elif asked := [it for it in status.log if it.event == "asked" and it.gate == name][-2:-1]:
        earlier.append((f"{name} was last asked", asked[0].digest))
    for phase in [] if on_document else now.passed_phases:
        gate = status.gates.get(phase.gate or "")
        if gate and gate.approved and not now.protocol.judges_document(phase):
            earlier.append((f"{phase.gate} was approved", gate.digest))
    found = []
    for since, digest in earlier:
        if not digest or digest == now.judged_digest():
            continue
        if not (tree := project.tree_shown(digest)):
            found.append(Difference(since, "(that version is no longer in this repository)\n"))
            continue
        own = content.paths.get(now.phase.id)
        paths = [
            it.path
            for it in snapshot.changes(project.git, tree, content.snapshot)
            if not is_record(it.path)
        ]
        # The phase's own document is shown whole, and is no news to a gate that came before it.
        paths = [
            it
            for it in paths
            if (it == own) == on_document or (since.startswith(name) and not on_document)
        ]
        if paths:
            found.append(Difference(since, content.diff(since=tree, only=paths)))
    return found


def _asked(now: ProjectState) -> str | None:
    """The digest that the gate was asked about, before any edit at the gate."""
    moment = now.status.latest(LogEvent.ASKED, gate=now.gate_name)
    return moment.digest if moment and moment.at == now.gate.requested_at else now.gate.digest


def _few(paths: list[str]) -> str:
    return ", ".join(paths[:5]) + (f" and {len(paths) - 5} more" if paths[5:] else "")

"""The parts of a pull request's description that come from the record and from git."""

from porch.delivery.pull_text import code, folded, inline
from porch.engine import policy
from porch.engine.position import DueCheck
from porch.engine.risk import Risk
from porch.evidence.documents import path_variables
from porch.project import aside
from porch.project.content import ProjectState
from porch.project.grading import Grading
from porch.project.project import Project
from porch.repo.commits import OF_RECORDS
from porch.repo.history import History
from porch.review import measurements, wording
from porch.status.model import PRE_APPROVED_CHANNEL, Gate, Result
from porch.status.names import RECORDS_BRANCH
from porch.status.proofs import Proofs
from porch.status.reviews import Finding, Round

_OUTCOME_MARKS = {
    "passed": "✅",
    "failed": "❌",
    "skipped": "⚠️",
    "not proven": "⚠️",
    "not applicable": "\N{HEAVY MINUS SIGN}",
}
_VERDICT_MARKS = {"APPROVE": "✅", "COMMENT": "💬", "REQUEST_CHANGES": "❌", "DID_NOT_RUN": "⚠️"}
_RISK_MARKS = {"low": "🟢", "medium": "🟡", "high": "🔴"}
_LEADING_CONCERNS = 5
_FILE_NOTES = {"A": " (new)", "D": " (deleted)"}


def risk_lines(risk: Risk) -> str:
    """Return what a description opens with."""
    lines = [f"- {concern.level}: {inline(concern.text)}" for concern in risk.concerns]
    heading = f"{_RISK_MARKS[risk.level]} **Risk: {risk.level}**"
    parts = [heading, "\n".join(lines[:_LEADING_CONCERNS])]
    others = lines[_LEADING_CONCERNS:]
    if others:
        parts.append(folded(f"{len(others)} more", others, visible=0))
    return "\n\n".join(part for part in parts if part)


def template_values(project: Project, state: ProjectState, grading: Grading) -> dict[str, str]:
    """Return the Markdown for each variable that a pull request's template may use."""
    status = state.status
    values = {
        **path_variables(status, project.location.directory),
        "fixes": "",
        "closes": "",
        "warnings": _warnings(grading),
        "files": _files(state),
        "commits": _commits(project, state),
        "results": _results(state, grading.proofs),
        "regression": _regression(state),
        "reviews": _reviews(state),
        "approvals": _approvals(state),
        "documents": _documents(project, state),
    }
    if status.issue:
        values["fixes"] = f"Fixes #{status.issue}"
        values["closes"] = f"Closes #{status.issue}"
    return values


def _warnings(grading: Grading) -> str:
    lines = [f"> - {inline(warning)}" for warning in grading.warnings]
    if not lines:
        return ""
    return "\n".join(["> [!WARNING]", "> porch points out:", *lines])


def _files(state: ProjectState) -> str:
    notes = {changed.path: _FILE_NOTES.get(changed.kind, "") for changed in state.content.files}
    counts = state.content.line_counts
    if state.status.pull_branch:
        counts = [count for count in counts if not aside.is_kept_aside(state.content, count.path)]
    code_first = sorted(counts, key=lambda count: state.content.is_document(count.path))
    lines = []
    for count in code_first:
        size = f"+{count.added} \N{MINUS SIGN}{count.removed}"
        if count.added is None:
            size = "binary"
        lines.append(f"- {code(count.path)}{notes.get(count.path, '')} {size}")
    return folded(f"{len(lines)} files", lines)


def _commits(project: Project, state: ProjectState) -> str:
    git = project.location.git
    tip = state.content.tip
    if state.status.pull_branch:
        tip = git.commit_of(f"refs/heads/{state.status.pull_branch}") or state.content.fork
    revisions = f"{state.content.fork}..{tip}"
    with History(git.root) as history:
        commits = history.commits(revisions)
    of_records = git("rev-list", *OF_RECORDS, revisions, "--").split()
    lines = []
    for commit in commits:
        if commit.id not in of_records:
            lines.append(f"- {commit.id[:10]} {inline(commit.subject)}")
    return folded(f"{len(lines)} commits", lines)


def _results(state: ProjectState, proofs: Proofs | None) -> str:
    lines = []
    for due in state.due_checks:
        if due.kind.method != "command" or due.kind.needs_pull_request:
            continue
        result = state.result(due)
        if result is None:
            lines.append(f"- ⚠️ **{due.name}** has not run on this content")
        # Most Python projects have no build, and that is no news.
        elif due.check.command or result.outcome != "not applicable":
            lines.append(_result_line(due, result, proofs))
    lines += [f"- {inline(line)}" for line in measurements.lines(proofs)]
    for name, gate in state.status.gates.items():
        if gate.approved and gate.comment:
            who = _name(gate.approved_by)
            lines.append(f"- 👤 **By hand**, at {name} ({who}): {inline(gate.comment)}")
    return "\n".join(lines)


def _result_line(due: DueCheck, result: Result, proofs: Proofs | None) -> str:
    line = f"- {_OUTCOME_MARKS[result.outcome]} **{due.name}** {result.outcome}"
    if result.seconds:
        line += f" in {result.seconds:g} s"
    notes = []
    if result.command:
        notes.append(code(result.command))
    if result.tests:
        notes.append(measurements.tally(result, proofs if due.kind.detects else None))
    if result.detail:
        notes.append(inline(result.detail))
    return f"{line}: {', '.join(notes)}"


def _regression(state: ProjectState) -> str:
    due = next((due for due in state.due_checks if due.kind.proves_fix), None)
    if due is None:
        return ""
    result = state.result(due)
    if result is None:
        return "⚠️ **Not proven:** the check has not run on this content."
    word = "Proven" if result.outcome == "passed" else "Not proven"
    detail = inline(result.detail or result.command or "")
    return f"{_OUTCOME_MARKS[result.outcome]} **{word}:** {detail}."


def _reviews(state: ProjectState) -> str:
    rounds = [review for review in state.status.reviews if not review.void]
    if not rounds:
        return "Not reviewed yet." if state.phase.review else ""
    earlier = []
    for review in rounds[:-1]:
        heading = f"**{review.plan_phase or review.phase}, round {review.iteration}**"
        earlier += [heading, "", *_round_lines(review), ""]
    lines = [*_round_lines(rounds[-1]), "", folded("Earlier rounds", earlier, visible=0)]
    return "\n".join(lines).strip()


def _round_lines(review: Round) -> list[str]:
    if review.mode != "agents":
        return [f"No agent reviewed this: consultation is set to `{review.mode}`."]
    lines = []
    for opinion in review.opinions:
        mark = _VERDICT_MARKS[opinion.verdict]
        line = f"- {mark} **{inline(opinion.model)}** {wording.verdict(opinion)}"
        if opinion.model_id:
            line += f", with {inline(opinion.model_id)}"
        if opinion.replaces:
            line += f", in place of {inline(opinion.replaces)}"
        if opinion.summary:
            line += f": {inline(opinion.summary)}"
        lines.append(line)
        for finding in opinion.findings:
            lines += _finding_lines(finding, review)
    return lines


def _finding_lines(finding: Finding, review: Round) -> list[str]:
    label = f"**{finding.id}, {finding.severity}**"
    if finding.file:
        label += f" {code(wording.place(finding))}"
    lines = [f"  - {label}: {inline(finding.text)}"]
    answer = wording.disposition(finding, review)
    if answer:
        lines.append(f"    - {inline(answer[0].upper() + answer[1:])}")
    return lines


def _approvals(state: ProjectState) -> str:
    gates = state.status.gates
    return "\n".join(_approval_line(state, name, gate) for name, gate in gates.items())


def _approval_line(state: ProjectState, name: str, gate: Gate) -> str:
    if not gate.approved:
        return f"- ⏳ **{name}**: not approved yet"
    if gate.channel == PRE_APPROVED_CHANNEL:
        return f"- ✅ **{name}**: pre-approved on the base branch"
    how = []
    if policy.rule_name(gate.channel):
        how.append("a rule, not a person")
    elif gate.channel:
        how.append(gate.channel)
    signer = state.content.signer(name, gate)
    if signer:
        how.append(f"signed by {code(signer)}")
    if not gate.digest:
        how.append("not bound to content")
    when = (gate.approved_at or "")[:16].replace("T", " ")
    return f"- ✅ **{name}**: {_name(gate.approved_by)}, {when} UTC ({', '.join(how)})"


def _documents(project: Project, state: ProjectState) -> str:
    written = [path for path in state.content.paths.values() if state.content.data(path)]
    paths = ", ".join(code(path) for path in [*written, project.record.store.status_path])
    if state.status.pull_branch:
        return f"{paths}, on {code(str(state.status.branch))} and then on {code(RECORDS_BRANCH)}"
    return paths


def _name(identity: str | None) -> str:
    """Return a git identity without its address."""
    return inline((identity or "someone").partition(" <")[0])

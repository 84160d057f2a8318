"""Writes a pull request. The agent supplies prose; every fact comes from the record or from git."""

import re
from collections.abc import Callable

from porch import markdown
from porch.delivery import pull_text
from porch.delivery.pull_text import code, folded, inline, prose
from porch.evidence.digests import path_variables
from porch.project.project import Project, ProjectState
from porch.protocol.template import VARIABLE
from porch.repo.history import History
from porch.review import wording
from porch.status.model import Round
from porch.views import dossier

_MARKS = {"passed": "✅", "failed": "❌", "skipped": "⚠️", "not proven": "⚠️", "not applicable": "➖"}  # noqa: RUF001
_VERDICTS = {"APPROVE": "✅", "COMMENT": "💬", "REQUEST_CHANGES": "❌", "DID_NOT_RUN": "⚠️"}


def title(now: ProjectState) -> str:
    status = now.status
    name = f"#{status.issue}" if status.issue else status.id
    return f"[{status.protocol.upper()} {name}] {status.subject or status.title.replace('-', ' ').strip()}"


def body(project: Project, now: ProjectState, limit: int, existing: str = "") -> str:
    status, template = now.status, now.protocol.pr_text
    documents = [now.content.text(phase) for phase in reversed([*now.passed_phases, now.phase])]
    facts = path_variables(status, project.directory) | {
        "fixes": f"Fixes #{status.issue}" if status.issue else "",
        "closes": f"Closes #{status.issue}" if status.issue else "",
        "warnings": _warnings(project, now),
        "files": _files(now),
        "commits": _commits(project, now),
        "results": _results(now),
        "regression": _regression(now),
        "reviews": _reviews(now),
        "approvals": _approvals(now),
        "documents": _documents(project, now),
    }

    def render(shorten: Callable[[str], str]) -> str:
        def value(found: re.Match[str]) -> str:
            if found[1] == "section":
                return shorten(_section(documents, found[2] or "", now))
            return shorten(facts.get(found[1], found[0]))

        ours = pull_text.without_empty_sections(VARIABLE.sub(value, template))
        return f"{ours}\n\n{shorten(_repository_part(project, ours, documents))}".strip()

    return pull_text.fitted(render, existing, limit)


def _section(documents: list[str], name: str, now: ProjectState) -> str:
    found = next((it for text in documents if (it := markdown.section(text, name))), None)
    if found or markdown.plain(name) != "summary":
        return prose(found.body) if found else ""
    # With no summary, the document's opening words serve, or else the task's.
    text = next(filter(None, documents), "")
    first = next((it.start for it in markdown.sections(text) if it.level > 1), None)
    opening = "\n".join(line for line in text.split("\n")[:first] if not line.startswith("# "))
    return prose(opening) or inline(now.status.subject or now.status.title)


def _repository_part(project: Project, ours: str, documents: list[str]) -> str:
    """The repository's own template, answered where the agent wrote under the same heading."""
    template = project.pull_template()
    lines = template.split("\n")
    every = markdown.sections(template)
    for it in reversed(
        [it for it in every if not any(it.start < other.start < it.end for other in every)]
    ):
        answer = next(
            (found for text in documents if (found := markdown.section(text, it.title))), None
        )
        if markdown.section(ours, it.title) and "[ ]" not in it.body:
            del lines[it.start : it.end]
        elif answer and answer.body:
            lines[it.start + 1 : it.end] = ["", prose(answer.body), ""]
    unfilled = re.compile(r"(?i)\s*([-*]|(fixes|closes|resolves):? #)\s*")
    return "\n".join(line for line in lines if not unfilled.fullmatch(line)).strip()


def _warnings(project: Project, now: ProjectState) -> str:
    lines = [f"> - {inline(it)}" for it in dossier.warnings(project, now)]
    return "\n".join(["> [!WARNING]", "> porch points out:", *lines]) if lines else ""


def _files(now: ProjectState) -> str:
    kinds = {
        it.path: {"A": " (new)", "D": " (deleted)"}.get(it.kind, "") for it in now.content.files
    }
    rows = [
        it.split("\t", 2)
        for it in now.content.diff("--numstat", "-z", "--no-renames").split("\0")[:-1]
    ]
    lines = [
        f"- {code(path)}{kinds.get(path, '')} "
        + ("binary" if added == "-" else f"+{added} \u2212{removed}")
        for added, removed, path in sorted(rows, key=lambda row: now.content.is_document(row[2]))
    ]
    return folded(f"{len(lines)} files", lines)


def _commits(project: Project, now: ProjectState) -> str:
    with History(project.root) as history:
        commits = history.commits(f"{now.content.fork}..{now.content.tip}")
    work = [it for it in commits if not it.subject.startswith("chore(porch): ")]
    return folded(f"{len(work)} commits", [f"- {it.id[:10]} {inline(it.subject)}" for it in work])


def _results(now: ProjectState) -> str:
    lines = []
    for due in now.due_checks:
        result = now.result(due)
        if due.kind.method != "command" or due.name == "pr_exists":
            continue
        if result and result.outcome == "not applicable" and not due.check.command:
            continue  # Most Python projects have no build, and that is no news.
        if not result:
            lines.append(f"- ⚠️ **{due.name}** has not run on this content")
            continue
        timing = f" in {result.seconds:g} s" if result.seconds else ""
        notes = [result.command and code(result.command), result.detail and inline(result.detail)]
        lines.append(
            f"- {_MARKS[result.outcome]} **{due.name}** {result.outcome}{timing}: "
            + ", ".join(filter(None, notes))
        )
    for name, gate in now.status.gates.items():
        if gate.approved and gate.comment:
            lines.append(
                f"- 👤 **By hand**, at {name} ({_name(gate.approved_by)}): {inline(gate.comment)}"
            )
    return "\n".join(lines)


def _regression(now: ProjectState) -> str:
    for due in now.due_checks:
        if due.name == "regression_test":
            result = now.result(due)
            if not result:
                return "⚠️ **Not proven:** the check has not run on this content."
            word = "Proven" if result.outcome == "passed" else "Not proven"
            return f"{_MARKS[result.outcome]} **{word}:** {inline(result.detail or result.command or '')}."
    return ""


def _reviews(now: ProjectState) -> str:
    rounds = [it for it in now.status.reviews if not it.void]
    if not rounds:
        return "Not reviewed yet." if now.phase.review else ""
    earlier = [
        line
        for it in rounds[:-1]
        for line in (f"**{it.plan_phase or it.phase}, round {it.iteration}**", "", *_round(it), "")
    ]
    return "\n".join(
        [*_round(rounds[-1]), "", folded("Earlier rounds", earlier, visible=0)]
    ).strip()


def _round(round: Round) -> list[str]:
    if round.mode != "agents":
        return [f"No agent reviewed this: consultation is set to `{round.mode}`."]
    lines = []
    for opinion in round.opinions:
        summary = f": {inline(opinion.summary)}" if opinion.summary else ""
        lines.append(
            f"- {_VERDICTS[opinion.verdict]} **{inline(opinion.model)}** {wording.verdict(opinion)}{summary}"
        )
        for finding in opinion.findings:
            place = f" {code(wording.place(finding))}" if finding.file else ""
            lines.append(f"  - **{finding.id}, {finding.severity}**{place}: {inline(finding.text)}")
            if answer := wording.disposition(finding, round):
                lines.append(f"    - {inline(answer[0].upper() + answer[1:])}")
    return lines


def _approvals(now: ProjectState) -> str:
    lines = []
    for name, gate in now.status.gates.items():
        if not gate.approved:
            lines.append(f"- ⏳ **{name}**: not approved yet")
        elif gate.channel == "pre-approved":
            lines.append(f"- ✅ **{name}**: pre-approved on the base branch")
        else:
            signer = now.content.signer(name, gate)
            how = [
                gate.channel,
                signer and f"signed by {code(signer)}",
                not gate.digest and "not bound to content",
            ]
            when = (gate.approved_at or "")[:16].replace("T", " ")
            details = ", ".join(str(it) for it in how if it)
            lines.append(f"- ✅ **{name}**: {_name(gate.approved_by)}, {when} UTC ({details})")
    return "\n".join(lines)


def _documents(project: Project, now: ProjectState) -> str:
    paths = [path for path in now.content.paths.values() if now.content.data(path)]
    return ", ".join(map(code, [*paths, project.store.status_path]))


def _name(identity: str | None) -> str:
    return inline((identity or "someone").partition(" <")[0])

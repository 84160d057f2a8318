"""How a project's branch, commits and pull request are named: `porch.conventions`.

Where no key is set, there are several forms to try. `commits.py` finds the one that the
repository's hooks accept, and it is remembered here.
"""

import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from porch.errors import PorchError
from porch.files import write_atomic
from porch.project.workspace import Workspace
from porch.protocol.model import Protocol
from porch.protocol.template import fill
from porch.repo.commits import RECORD_TRAILER
from porch.repo.settings import read_if_any
from porch.status.model import BRANCH_PREFIX, Status

Kind = Literal["commit", "recordCommit"]
"""A kind of commit, by its key in the settings."""

OWN_COMMIT = "[{{PROTOCOL}} {{id}}][Phase: {{phase}}] {{type}}: {{subject}}"
OWN_RECORD_COMMIT = "chore(porch): {{id}} {{subject}}"
OWN_TITLE = "[{{PROTOCOL}} {{reference}}] {{subject}}"
CONVENTIONAL = "{{type}}: {{subject}}"
# Angular's convention, for one, has no `chore`.
_CONVENTIONAL_RECORDS = ("chore: {{id}} {{subject}}", "docs: {{id}} {{subject}}")

_MAX_RECORD_SUBJECT = 180
_TYPE = r"([a-z]+(?:\([^)]*\))?!?): +(.+)"
_USUAL_TYPE = r"(feat|fix|docs|test|refactor|perf|build|ci|chore|style|revert)\b"
_TRAILER = r"[\w-]+: "


class Summary(NamedTuple):
    """What a commit or a pull request does."""

    type: str
    """Such as `fix`, or `fix(cli)!`."""
    subject: str


class Form(NamedTuple):
    template: str
    signs_off: bool


def parse_summary(text: str) -> Summary | None:
    """Split `TYPE: SUBJECT`, or return None if the text has no type."""
    found = re.fullmatch(_TYPE, text)
    if found is None:
        return None
    return Summary(found[1], found[2])


def summary_of_task(protocol: Protocol, status: Status, builders_type: str = "") -> Summary:
    """Sum up the whole project. Its type is the task's own, else the builder's, else a guess."""
    subject = " ".join((status.subject or status.title.replace("-", " ")).split())
    own = parse_summary(subject)
    if own and re.match(_USUAL_TYPE, own.type):
        return own
    for phase in protocol.phases:
        if any(check.kind(name).proves_fix for name, check in phase.checks.items()):
            return Summary("fix", subject)
    return Summary(builders_type or "feat", subject)


def in_lower_case(summary: Summary) -> Summary:
    """Begin the subject with a small letter, unless its first word is a name such as `API`."""
    subject = summary.subject
    if subject[1:2].isupper():
        return summary
    return summary._replace(subject=subject[:1].lower() + subject[1:])


def branch_name(workspace: Workspace, protocol: Protocol, status: Status, worktree: str) -> str:
    """Return the name for a new project's branch. `worktree` is such as `pir-42`."""
    template = workspace.config.porch.conventions.branch
    if template is None:
        return BRANCH_PREFIX + worktree
    bare_type = re.split(r"[(!]", summary_of_task(protocol, status).type)[0]
    name = _fill(template, status, Summary(bare_type, status.title)).strip()
    is_valid = workspace.repo.git.attempt("check-ref-format", f"refs/heads/{name}") is not None
    if not is_valid or name.startswith(("-", "refs/")) or name in ("HEAD", "@"):
        raise PorchError(
            f"porch.conventions.branch gives {name!r}, which git does not take for a branch.",
            "Correct it.",
        )
    return name


def title(
    workspace: Workspace, status: Status, summary: Summary, commit: Form | None = None
) -> str:
    """Return the pull request's title, given the form of a `commit` or else the one in use."""
    template = _title_template(workspace, commit or form_in_use(workspace, "commit"))
    if template == OWN_TITLE:
        summary = summary._replace(subject=status.subject or summary.subject)
    elif _is_conventional(template):
        summary = in_lower_case(summary._replace(subject=summary.subject.rstrip(".")))
    return " ".join(_fill(template, status, summary).split())


def _title_template(workspace: Workspace, commit: Form) -> str:
    configured = workspace.config.porch.conventions
    if configured.title:
        return configured.title
    # A team that wants Conventional Commits lints titles too, since a squash takes its title.
    if _is_conventional(commit.template):
        return commit.template.strip().partition("\n")[0]
    return OWN_TITLE


def forms(workspace: Workspace, kind: Kind) -> list[Form]:
    """Return the forms that the settings allow for a kind of commit, best first."""
    configured = workspace.config.porch.conventions
    if kind == "commit":
        templates = [configured.commit] if configured.commit else [OWN_COMMIT, CONVENTIONAL]
    elif configured.record_commit:
        templates = [configured.record_commit]
    else:
        templates = [OWN_RECORD_COMMIT, *_CONVENTIONAL_RECORDS]
        if configured.commit:
            templates.append(configured.commit)

    sign_offs = [False, True]
    if configured.sign_off is not None:
        sign_offs = [configured.sign_off]
    elif workspace.repo.settings.get("format.signoff", "no").lower() in ("true", "yes", "on", "1"):
        sign_offs = [True]
    return [Form(template, signs_off) for signs_off in sign_offs for template in templates]


def form_in_use(workspace: Workspace, kind: Kind) -> Form:
    """Return the form that the hooks last accepted, if it is still allowed, and else the best."""
    allowed = forms(workspace, kind)
    noted = read_if_any(_note(workspace, kind))
    if noted and Form(*json.loads(noted)) in allowed:
        return Form(*json.loads(noted))
    return allowed[0]


def remember(workspace: Workspace, kind: Kind, form: Form) -> None:
    write_atomic(_note(workspace, kind), json.dumps(form))


def message(
    workspace: Workspace, status: Status, form: Form, summary: Summary, trailers: Sequence[str]
) -> str:
    """Return a whole commit message."""
    text = _fill(form.template, status, summary)
    if form.signs_off:
        trailers = [*trailers, f"Signed-off-by: {workspace.repo.identity()}"]
    return with_trailers(text, trailers)


def summary_of_record(subject: str) -> Summary:
    return Summary("chore", " ".join(subject.split())[:_MAX_RECORD_SUBJECT])


def record_trailers(status: Status) -> list[str]:
    trailers = [f"{RECORD_TRAILER}: {status.id}"]
    if status.pull_branch:
        # These commits never land, and a workflow that runs on every push need not test them.
        trailers.append("Porch-CI: [skip ci]")
    return trailers


def record_message(workspace: Workspace, status: Status, subject: str) -> str:
    """Return the message for a commit of records, in the form in use. No hook is asked."""
    form = form_in_use(workspace, "recordCommit")
    return message(workspace, status, form, summary_of_record(subject), record_trailers(status))


def with_trailers(text: str, trailers: Sequence[str]) -> str:
    """Add the trailers that a message lacks. git reads only those of the last paragraph."""
    lines = text.replace("\r\n", "\n").strip().split("\n")
    missing = [trailer for trailer in trailers if trailer not in lines[1:]]
    _, has_body, last_paragraph = "\n".join(lines).rpartition("\n\n")
    ends_in_trailers = all(re.match(_TRAILER, line) for line in last_paragraph.split("\n"))
    if missing and not (has_body and ends_in_trailers):
        lines.append("")
    return "\n".join([*lines, *missing]) + "\n"


def _fill(template: str, status: Status, summary: Summary) -> str:
    kind = summary.type
    # A template that gives its own scope has no room for the builder's.
    if re.search(r"\{\{\s*type\s*\}\}\(", template):
        kind = re.split(r"[(!]", kind)[0]
    values = {
        "id": status.id,
        "slug": status.title,
        "protocol": status.protocol,
        "phase": status.phase,
        "type": kind,
        "subject": summary.subject,
        # Only porch's own forms have these.
        "PROTOCOL": status.protocol.upper(),
        "reference": f"#{status.issue}" if status.issue else status.id,
    }
    return fill(template, values)


def _is_conventional(template: str) -> bool:
    return re.match(r"\{\{\s*type\s*\}\}.*: \{\{\s*subject\s*\}\}", template) is not None


def _note(workspace: Workspace, kind: Kind) -> Path:
    return workspace.repo.private / "conventions" / f"{kind}.json"

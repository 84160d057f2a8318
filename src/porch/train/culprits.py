"""Sends the project that breaks a batch back to its builder."""

from contextlib import suppress

from porch import markdown
from porch.delivery import base_branch, merging
from porch.engine import events
from porch.errors import PorchError, Refused, first_few
from porch.project import pushing
from porch.project.project import Project, find_project
from porch.repo import diffs
from porch.repo.commits import PROJECT_TRAILER, trailer_values
from porch.status.names import STATUS_FILE, is_record
from porch.status.text import parse_status
from porch.train.members import Member
from porch.train.outcomes import Outcome
from porch.train.runs import Failure

_MAX_LISTED = 50
_MAX_OUTPUT = 4000


def send_back(member: Member, failure: Failure) -> Outcome:
    """Reopen the project on a branch that has the base. The members ahead of it have landed."""
    project = member.project
    base = project.location.git("rev-parse", base_branch.merge_target(project))
    others = _landed_between(project, member.state.content.fork, base)
    news_id = f"clash-{base[:12]}-{len(member.state.status.handled)}"
    news = events.ForgeNews(news_id, "clash", _text(project, failure, others))
    project.record.apply(events.Reopened([news]), seen=member.state)
    # Without the base, the builder could not see the failure. If it does not merge now, that is
    # begun at the builder's turn.
    with suppress(Refused):
        merging.take_in_base(project, base)
    pushing.commit_and_push(project)

    reason = f"Project {project.id} is not merged: with {member.pull.base}, {failure.reason}."
    if others:
        reason += f" It was tested with {first_few(others)}."
    project.log(reason)
    blocked = project.record.status.blocked
    if blocked:
        hint = (
            f"It is blocked, since {blocked}. `porch run {project.id}` lets the builder try again."
        )
        return Outcome(project.id, "refused", reason, hint)
    hint = f"It is reopened. `porch run {project.id}` gives that to the builder."
    return Outcome(project.id, "sent back", reason, hint)


def _text(project: Project, failure: Failure, others: list[str]) -> str:
    base = project.location.base
    paragraphs = [
        f"The work was approved, but together with the newest {base}, {failure.reason}. "
        f"porch has merged {base} into this worktree, so you can reproduce that. "
        "Mend it so that both this work and what has landed do what they are meant to."
    ]
    if failure.output:
        paragraphs += ["The end of the output:", markdown.quoted(failure.output[-_MAX_OUTPUT:])]
    if others:
        lines = [_with_title(project, id) for id in others[:_MAX_LISTED]]
        if len(others) > _MAX_LISTED:
            lines.append(f"and {len(others) - _MAX_LISTED} more")
        heading = "It clashes with one or more of these projects, which have landed since it began:"
        paragraphs += [heading, markdown.quoted("\n".join(lines))]
    return "\n\n".join(paragraphs)


def _landed_between(project: Project, fork: str, base: str) -> list[str]:
    """Return the ids of the projects that the base has gained since `fork`, newest first."""
    git = project.location.git
    ids = []
    for named in trailer_values(git, [f"{fork}..{base}"], PROJECT_TRAILER).values():
        ids += named
    # A forge that words a squash itself may drop the trailer.
    for entry in diffs.entries(git, fork, base):
        if entry.kind == "A" and is_record(entry.path) and entry.path.endswith(f"/{STATUS_FILE}"):
            with suppress(PorchError):
                ids.append(parse_status(git.blob(base, entry.path) or b"", entry.path).id)
    return [id for id in dict.fromkeys(ids) if id != project.id]


def _with_title(project: Project, id: str) -> str:
    try:
        status = find_project(project.workspace, id).record.status
    except PorchError:
        return id
    return f"{id}: {status.subject or status.title}"

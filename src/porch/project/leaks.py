"""What follows from a secret or a large file: no commit, no push and no merge until it is gone.

`leak_scan.py` finds them, and `leak_removal.py` takes them out of commits.
"""

import shlex
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from porch import secret_scan
from porch.engine import events
from porch.errors import Refused, first_few
from porch.files import write_atomic
from porch.project import guard, leak_removal, leak_scan
from porch.project.content import ProjectState
from porch.project.leak_scan import Find
from porch.project.project import Project
from porch.repo.settings import read_if_any
from porch.status.model import LeakEntry, LeakKind, LeakOutcome

FAILURE = "the work holds "
"""Begins the reason of an attempt that has failed for a find."""
_MAX_RECORDED = 50


class Leak(NamedTuple):
    kind: LeakKind
    path: str
    text: str
    """One sentence, without the secret."""
    state: Literal["present", "dropped", "allowed"]


def concerns(project: Project, state: ProjectState) -> list[Leak]:
    """Return what the person at a gate should know of. The record is only read."""
    entries = {entry.fingerprint: entry for entry in state.status.leaks}
    found = {}
    for find in leak_scan.in_work(project, state):
        entry = entries.get(find.fingerprint)
        if entry is None or entry.outcome not in ("allowed", "pushed"):
            text = FAILURE + find.description
            found[find.fingerprint] = Leak(find.kind, find.path, text, "present")
    for fingerprint, entry in entries.items():
        leak = _concern_of(entry)
        if leak:
            found.setdefault(fingerprint, leak)
    return list(found.values())


def in_work(project: Project, state: ProjectState) -> list[Find]:
    """Return the finds in the change that no one has allowed."""
    return _not_allowed(project, leak_scan.in_work(project, state))


def in_commits(project: Project, tip: str = "HEAD", *, unpushed_only: bool = False) -> list[Find]:
    """Return the finds in the branch's commits that no one has allowed."""
    return _not_allowed(project, leak_scan.in_commits(project, tip, unpushed_only=unpushed_only))


def clean_history(project: Project) -> bool:
    """Take all finds out of the unpushed commits, where porch may. Say whether the branch moved.

    What the files still hold is then uncommitted work. A run's hold on the guard ends, since the
    guard would take the move for an agent's.
    """
    if not leak_removal.may_rewrite(project):
        return False
    everywhere = in_commits(project)
    if not everywhere:
        return False
    unpushed = in_commits(project, unpushed_only=True)
    unpushed_ids = {find.source.id for find in unpushed}
    _note_pushed(project, [find for find in everywhere if find.source.id not in unpushed_ids])
    finds = leak_removal.removable(project, unpushed)
    if not finds:
        return False
    guard.release(project)
    # First, so that after a kill the record does not lack it.
    _record(project, finds, "dropped")
    leak_removal.remove(project, finds)
    mask_logs(project)
    project.say(
        "warning",
        f"porch took {summary(finds)} out of the unpushed commits. "
        f"`porch salvage {project.id}` has them as they were.",
    )
    return True


def require_clean_commits(project: Project, tip: str, *, unpushed_only: bool) -> None:
    """Raise Refused if pushing or merging `tip` would publish a find."""
    finds = in_commits(project, tip, unpushed_only=unpushed_only)
    if not finds:
        return
    remedy = "Take it out of those commits, as with `git rebase -i`; porch does not rewrite them."
    if not unpushed_only and not in_commits(project, tip, unpushed_only=True):
        remedy = "It is already pushed, so a secret must be revoked."
    hint = f"{remedy} To go on with it there: {allow_command(project, finds)}"
    raise Refused(f"The commits of project {project.id} hold {summary(finds)}.", hint)


def require_clean(project: Project, state: ProjectState) -> None:
    """Raise Refused if the work or its unpushed commits hold a find. For planner mode."""
    finds = in_work(project, state)
    if finds:
        hint = f"Take it out. If it belongs there, a person runs: {allow_command(project, finds)}"
        raise Refused(f"The work holds {summary(finds)}.", hint)
    require_clean_commits(project, "HEAD", unpushed_only=True)


def failure_reason(project: Project, finds: Sequence[Find]) -> str:
    """Return what the builder is told, and then the person if it does not take the finds out."""
    return (
        f"{FAILURE}{summary(finds)}, which must be taken out. If it belongs there, a person can "
        f"allow it with `{allow_command(project, finds)}`"
    )


def summary(finds: Sequence[Find]) -> str:
    return first_few(list(dict.fromkeys(find.description for find in finds)))


def allow_command(project: Project, finds: Sequence[Find]) -> str:
    paths = list(dict.fromkeys(find.path for find in finds))[:3]
    if any(path.startswith("-") for path in paths):
        paths.insert(0, "--")
    return shlex.join(["porch", "allow", project.id, *paths])


def entry_of(find: Find, outcome: LeakOutcome) -> LeakEntry:
    return LeakEntry(
        kind=find.kind,
        path=find.path,
        fingerprint=find.fingerprint,
        description=find.description,
        outcome=outcome,
    )


def noted(finds: Sequence[Find], outcome: LeakOutcome) -> events.LeaksFound:
    return events.LeaksFound([entry_of(find, outcome) for find in finds[:_MAX_RECORDED]])


def mask_logs(project: Project) -> None:
    """Mask the secrets that have just been found in what was logged before they were known."""
    private = project.private
    files = [private.log_file, private.last_reply, private.last_failure, private.commit_subject]
    if not private.open_turn.exists():
        files += private.folder.glob("turn/std*")
    for file in files:
        data = read_if_any(file) or b""
        masked = secret_scan.masked_bytes(data)
        if masked != data:
            write_atomic(file, masked)


def _not_allowed(project: Project, finds: Iterable[Find]) -> list[Find]:
    allowed = project.record.status.allowed_leaks
    return [find for find in finds if find.fingerprint not in allowed]


def _record(project: Project, finds: Sequence[Find], outcome: LeakOutcome) -> None:
    if not project.record.load().abandoned:
        project.record.apply(noted(finds, outcome))


def _note_pushed(project: Project, finds: Sequence[Find]) -> None:
    known = {
        entry.fingerprint for entry in project.record.status.leaks if entry.outcome == "pushed"
    }
    news = [find for find in finds[:_MAX_RECORDED] if find.fingerprint not in known]
    if not news:
        return
    _record(project, news, "pushed")
    advice = ""
    if any(find.secret for find in news):
        advice = " A secret that was pushed must be revoked."
    project.say("warning", f"Commits that are already pushed hold {summary(news)}.{advice}")


def _concern_of(entry: LeakEntry) -> Leak | None:
    if entry.outcome == "allowed":
        return Leak(entry.kind, entry.path, f"{entry.by} allowed {entry.description}", "allowed")
    if entry.outcome == "dropped":
        text = f"{entry.description} was committed, and porch took it out before any push"
        return Leak(entry.kind, entry.path, text, "dropped")
    if entry.outcome == "pushed":
        text = f"{entry.description} is in commits that are already pushed"
        if entry.kind == "secret":
            text += ", so it must be revoked"
        return Leak(entry.kind, entry.path, text, "present")
    return None

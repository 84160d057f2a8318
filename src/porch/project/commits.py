"""Gives porch's commits messages that the repository's hooks accept, and commits the record."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from porch.project import conventions, hooks
from porch.project.conventions import Form, Kind, Summary
from porch.project.hooks import MESSAGE_HOOKS, CommitRefused, Hooks
from porch.project.project import Project
from porch.repo.commits import commit_tree
from porch.repo.git import GitError
from porch.repo.unsaved import past_commits
from porch.status.model import Status
from porch.status.subjects import latest_move

_USUAL_HEADER_LIMITS = (72, 50)


class Draft(NamedTuple):
    """What a commit's message is to say."""

    kind: Kind
    summaries: Sequence[Summary]
    """Ways to say it, best first."""
    trailers: Sequence[str]
    text: str | None = None
    """A whole message to try before any of porch's forms, such as a pull request's title."""


def draft_for_record(status: Status, subject: str, text: str | None = None) -> Draft:
    summaries = [conventions.summary_of_record(subject), Summary("chore", "update the record")]
    return Draft("recordCommit", summaries, conventions.record_trailers(status), text)


def commit_record(project: Project, subject: str | None = None, also: Sequence[str] = ()) -> None:
    """Commit the record files and the paths in `also`, and nothing else."""
    if project.record.is_held_by_run:
        return
    try:
        if hooks.has_any(project, MESSAGE_HOOKS):
            _commit_through_hooks(project, subject, also)
        else:
            project.record.commit(subject, also)
    except GitError as error:
        if "failed to write commit object" not in error.output:
            raise
        raise refusal_by_git(error) from None


def _commit_through_hooks(project: Project, subject: str | None, also: Sequence[str]) -> None:
    record = project.record
    # A run that goes on meanwhile waits here, so that no agent works beside the hooks.
    with project.private.commit_lock():
        if record.is_held_by_run:
            return
        reword_first_commit(project)
        if not record.has_uncommitted(also):
            return
        status = record.load()
        message = message_for(project, draft_for_record(status, subject or latest_move(status)))
        record.commit(also=also, message=message)


def merge_message(project: Project, other: str) -> str:
    """Return the message for porch's merge of another branch into the project's."""
    return message_for(project, draft_for_record(project.record.status, f"level with {other}"))


def reword_first_commit(project: Project) -> None:
    """Put a new project's first commit through the hooks. It is made before they can run."""
    note = project.private.first_commit
    if not note.exists():
        return
    first = note.read_text("utf-8")
    git = project.location.git
    branch = project.location.branch
    ref = f"refs/heads/{branch}"
    is_pushed = project.workspace.repo.refs(f"refs/remotes/*/{branch}")
    ever_at = past_commits(git, "HEAD") | past_commits(git, ref)
    if ever_at == {first} and not is_pushed:
        status = project.record.status
        draft = draft_for_record(status, f"init {status.protocol}")
        message = message_for(project, draft, afresh=True)
        reworded = signed_commit(project, f"{first}^{{tree}}", [f"{first}^"], message)
        with git.locked() as git:
            git("update-ref", ref, reworded, first)
            # Else the clean-up would take the first version for someone's work, and save it.
            git("update-ref", "ORIG_HEAD", reworded)
            git("reflog", "expire", "--expire=never", "--expire-unreachable=all", ref, "HEAD")
    note.unlink()


def signed_commit(
    project: Project,
    tree: str,
    parents: Sequence[str],
    message: str,
    author: Mapping[str, str] | None = None,
) -> str:
    """Make a commit, signed if git's settings say so, and return its id. No branch moves."""
    try:
        return commit_tree(project.location.git.with_env(**author or {}), tree, parents, message)
    except GitError as error:
        raise refusal_by_git(error) from None


def refusal_by_git(error: GitError) -> CommitRefused:
    hint = "Put right what git reports."
    if re.search(r"(?i)\b(sign|signing|gpg|key)\b", error.output):
        hint = "Unlock the key that signs your commits, or correct user.signingKey."
    return CommitRefused(f"git cannot make the commit.\n{error.output}", hint)


def message_for(project: Project, draft: Draft, *, afresh: bool = False) -> str:
    """Return the message as the hooks leave it. Raises CommitRefused if they accept none."""
    if not hooks.has_any(project, MESSAGE_HOOKS):
        return accepted(project, None, draft, afresh=afresh)
    state = project.state()
    hooks.set_up(project, state)
    with hooks.opened(project, state) as opened:
        return accepted(project, opened, draft, afresh=afresh)


def accepted(project: Project, opened: Hooks | None, draft: Draft, *, afresh: bool = False) -> str:
    """Do as `message_for` does, with hooks that are open.

    The form in use is tried first, unless porch is to look `afresh` for the best.
    """
    has_hooks = opened is not None and any(opened.git.has_hook(name) for name in MESSAGE_HOOKS)
    first_refusal = ""
    for form, message in _candidates(project, draft, afresh):
        final: str | None = message
        if opened and has_hooks:
            final, result = opened.judge_message(message)
            why = hooks.why_it_cannot_run(result)
            if why:
                raise hooks.cannot_run("commit-msg", why, result.tail)
            if not first_refusal:
                header = message.partition("\n")[0]
                first_refusal = f"Of `{header}` it says:\n{result.tail}"
        if final is None:
            continue
        if form:
            _adopt(project, draft.kind, form)
        return final
    raise _no_form_is_accepted(project, draft.kind, first_refusal)


def _candidates(project: Project, draft: Draft, afresh: bool) -> Iterator[tuple[Form | None, str]]:
    workspace = project.workspace
    status = project.record.status
    forms = conventions.forms(workspace, draft.kind)
    in_use = conventions.form_in_use(workspace, draft.kind)
    if not afresh:
        forms.sort(key=lambda form: form != in_use)
    if draft.text:
        trailers = list(draft.trailers)
        if in_use.signs_off:
            trailers.append(f"Signed-off-by: {workspace.repo.identity()}")
        yield None, conventions.with_trailers(draft.text, trailers)

    best = draft.summaries[0]
    others = [_plain(words, limit) for words in draft.summaries for limit in _USUAL_HEADER_LIMITS]
    if draft.kind == "commit":
        others.append(Summary(others[-1].type, f"work on {status.id}"))
        others.append(Summary("chore", f"work on {status.id}"))
    others = [summary for summary in dict.fromkeys(others) if summary != best]
    # A form that is known to work is kept, with other words. Else the form is the likelier fault.
    tries = [(form, best) for form in forms]
    tries += [(form, summary) for form in forms for summary in others]
    if not afresh:
        tries.sort(key=lambda attempt: attempt[0] != in_use)
    for form, summary in tries:
        yield form, conventions.message(workspace, status, form, summary, draft.trailers)


def _plain(summary: Summary, header_limit: int) -> Summary:
    """Return the summary without what linters object to: a scope, a capital, length, a stop."""
    subject = summary.subject[:1].lower() + summary.subject[1:]
    kind = summary.type.partition("(")[0]
    room = header_limit - len(f"{kind}: ")
    if len(subject) > room:
        subject = subject[: room + 1].rsplit(" ", 1)[0][:room]
    return Summary(kind, subject.rstrip(".,:;!… ") or "update")


def _adopt(project: Project, kind: Kind, form: Form) -> None:
    """Use this form from now on, and say so if that is news."""
    workspace = project.workspace
    before = conventions.form_in_use(workspace, kind)
    if form == before:
        return
    other_kind: Kind = "commit" if kind == "recordCommit" else "recordCommit"
    signed_off_before = before.signs_off or conventions.form_in_use(workspace, other_kind).signs_off
    conventions.remember(workspace, kind, form)
    if kind == "commit" and form.template == conventions.CONVENTIONAL != before.template:
        project.say(
            "step",
            "The commit-msg hook refuses porch's own form, so commits and the pull request's "
            "title are Conventional Commits. porch.conventions sets other forms.",
        )
    if form.signs_off and not signed_off_before:
        project.say(
            "step",
            "The commit-msg hook wants a sign-off, so porch signs off in your name. "
            "porch.conventions.signOff decides that.",
        )


def _no_form_is_accepted(project: Project, kind: Kind, output: str) -> CommitRefused:
    configured = project.workspace.config.porch.conventions
    key = kind
    # A record's message falls back on the form for work, so that one key is usually enough.
    if not configured.commit and not configured.record_commit:
        key = "commit"
    return CommitRefused(
        f"The commit-msg hook refuses every message that porch can write.\n{output}",
        f"Set porch.conventions.{key} in .codev/config.json to a form that it accepts, "
        'such as "ABC-{{id}} {{subject}}".',
    )

"""With `forge.approvals`, a writer decides the last gate on the forge.

porch asks in a comment, which names the commit. Only what is written after that comment counts, and
only if the pull request has had that content ever since. So the forge's own order of events ties a
decision to content, and this machine's clock plays no part.
"""

from contextlib import suppress
from datetime import UTC, datetime
from functools import cached_property
from typing import NamedTuple

from porch.delivery import followup
from porch.engine import events
from porch.errors import PorchError
from porch.evidence import signatures
from porch.forge import remarks
from porch.forge.base import Comment, Look, PullRequest
from porch.project import aside, content, pulls
from porch.project.content import ProjectState
from porch.project.project import Project
from porch.status.model import FORGE_CHANNEL, MAX_MESSAGE, Gate

_HOW_TO_REJECT = "To send it back, request changes, or comment `/porch reject` and what you want."
_HOW_TO_APPROVE = "To approve it, give an approving review, or comment `/porch approve`."
_BEFORE_MERGING = "Merge only once porch has answered, or its record will lack the approval."
_UNKNOWN_COMMAND = "write `/porch approve`, or `/porch reject` and what you want"
_NEEDS_SIGNATURE = (
    f"{signatures.SIGNERS_FILE} requires signed approvals, and the forge cannot sign one. "
    "Use `porch approve`"
)


class _Vote(NamedTuple):
    comment: Comment
    approves: bool
    text: str


class _Count(NamedTuple):
    votes: list[_Vote]
    """The latest of each writer, among those that count."""
    refusals: list[tuple[Comment, str]]
    """The decisions that do not count, each with the reason."""
    needs_question: bool = False


class ForgeGate:
    """A project's pull request and its comments, at one moment."""

    def __init__(self, project: Project, state: ProjectState, look: Look) -> None:
        self._project = project
        self._state = state
        self._pull = look.pull
        self._comments = look.comments
        self._may_be_forced = look.may_be_forced
        self._forge = project.workspace.forge
        self._asked_mark = asked_mark(state.gate)

    def post(self) -> bool:
        """Answer each decision that cannot count, and ask unless an earlier comment still does.

        Return False if an answer could not be posted, and so is left for the next look.
        """
        is_all_posted = True
        for comment, why in self._count.refusals:
            try:
                self._refuse(comment, why)
            except PorchError:
                is_all_posted = False
        if self._count.needs_question:
            self._ask()
        return is_all_posted

    def decision(self) -> events.Approved | events.Rejected | None:
        """Return what the writers have decided. Nothing is posted."""
        votes = self._count.votes
        against = [vote for vote in votes if not vote.approves]
        if against:
            return self._rejection(against)
        if votes:
            return self._approval(votes[0])
        return None

    @cached_property
    def _count(self) -> _Count:
        state = self._state
        if not is_waiting(state):
            return _Count([], [])
        if not self._project.workspace.config.forge.approvals:
            return self._count_with_approvals_off()
        if not state.evidence_holds or not state.checks_pass:
            return _Count([], [])

        question = self._standing_question()
        latest = {}
        refusals = []
        for comment in self._unanswered():
            vote = self._vote(comment)
            if vote is None:
                if _command_in(comment):
                    refusals.append((comment, _UNKNOWN_COMMAND))
                continue
            obstacle = self._obstacle(vote, question)
            if obstacle is None:
                latest[comment.author] = vote
            elif vote.approves:  # A request that comes too late is still news for the builder.
                refusals.append((comment, obstacle))
        return _Count(list(latest.values()), refusals, needs_question=question is None)

    def _count_with_approvals_off(self) -> _Count:
        refusals = []
        for comment in self._unanswered():
            given = remarks.command(comment)
            if given and given.verb != "reject":
                refusals.append((comment, "forge.approvals is not set. Use `porch approve`"))
        return _Count([], refusals)

    def _ask(self) -> None:
        commit = self._commit_with_content()
        if commit is None:
            return
        for comment, words in followup.own_marks(self._pull, self._comments):
            if words == self._asked_mark + commit and not self._was_forced_since(comment):
                return  # The forge has another head, and asking again would not change that.
        lines = [f"The gate `{self._state.gate_name}` waits for a decision on {commit}."]
        if self._state.content.signers is None:
            lines.append(f"{_HOW_TO_APPROVE} {_BEFORE_MERGING}")
        lines += [_HOW_TO_REJECT, remarks.mark(self._asked_mark + commit)]
        self._forge.comment(self._pull, "\n\n".join(lines))

    def _commit_with_content(self) -> str | None:
        """Return the tip of the pull request's branch, if that is pushed and has all the work."""
        location = self._project.location
        tip = pulls.pushed_tip(self._project)
        digests = self._state.content
        tree = digests.snapshot
        if self._state.status.pull_branch:
            tree = aside.delivered_tree(digests, digests.fork, tree)
        if tip is None or content.changed_between(location, tip, tree):
            return None
        return tip

    def _standing_question(self) -> Comment | None:
        """Return porch's last comment that asks, if nothing but the record has changed since."""
        ours = self._commit_with_content()
        for comment, words in reversed(followup.own_marks(self._pull, self._comments)):
            if not words.startswith(self._asked_mark):
                continue
            commit = words.removeprefix(self._asked_mark)
            if ours is None or not self._is_same(commit, ours) or not self._has_stayed(commit):
                return None
            if self._was_forced_since(comment):
                return None
            return comment
        return None

    def _was_forced_since(self, comment: Comment) -> bool:
        """The pull request may then have shown other content for a while, and left no trace."""
        forced = self._last_force_push
        return forced is not None and forced > comment.time

    @cached_property
    def _last_force_push(self) -> datetime | None:
        if not self._may_be_forced:
            return None
        return self._forge.last_force_push(self._pull)

    def _has_stayed(self, commit: str) -> bool:
        """Say whether the pull request has had this commit's content at each head since."""
        if not self._is_same(commit, self._pull.head):
            return False
        git = self._project.location.git
        later = git("rev-list", f"{commit}..{self._pull.head}", "--").split()
        return all(self._is_same(commit, other) for other in later)

    def _is_same(self, commit: str, other: str) -> bool:
        """A commit that this clone lacks is one that porch has not checked."""
        location = self._project.location
        for id in (commit, other):
            if not id.isalnum() or not location.git.commit_of(id):
                return False
        return not content.changed_between(location, commit, other)

    def _unanswered(self) -> list[Comment]:
        refused = {words for _, words in followup.own_marks(self._pull, self._comments)}
        found = []
        for comment in remarks.by_writers(self._comments):
            is_handled = followup.news_id(comment) in self._state.status.handled
            if not is_handled and f"refused {comment.id}" not in refused:
                found.append(comment)
        return found

    def _vote(self, comment: Comment) -> _Vote | None:
        if comment.verdict in ("approved", "changes requested"):
            return _Vote(comment, comment.verdict == "approved", comment.body.strip())
        given = _command_in(comment)
        if given and given.verb in ("approve", "reject"):
            return _Vote(comment, given.verb == "approve", given.text)
        return None

    def _obstacle(self, vote: _Vote, question: Comment | None) -> str | None:
        comment = vote.comment
        if vote.approves and self._state.content.signers is not None:
            return _NEEDS_SIGNATURE
        if comment.edited:
            return "it was edited, and others can edit a comment too. Write a new one"
        is_after = question and self._comments.index(comment) > self._comments.index(question)
        saw_the_head = not comment.review or self._is_same(comment.review.commit, self._pull.head)
        if not is_after or not saw_the_head:
            return (
                "it came before porch's latest request, or was for another version of the pull "
                "request. Decide again below that request"
            )
        return None

    def _refuse(self, comment: Comment, why: str) -> None:
        self._project.say("warning", f"{comment.author}'s decision does not count: {why}.")
        mark = remarks.mark(f"refused {comment.id}")
        when = comment.time.astimezone(UTC).strftime("%Y-%m-%d %H:%M UTC")
        text = f"@{comment.author}, your decision of {when} does not count: {why}.\n\n{mark}"
        self._forge.comment(self._pull, text)

    def _approval(self, vote: _Vote) -> events.Approved:
        return events.Approved(
            self._state.gate_name,
            self._state.judged_digest(),
            vote.comment.author,
            FORGE_CHANNEL,
            vote.text[:MAX_MESSAGE] or None,
            source=followup.news_id(vote.comment),
        )

    def _rejection(self, votes: list[_Vote]) -> events.Rejected:
        """Make one rejection of these, and of all else that their authors ask for."""
        authors = [vote.comment.author for vote in votes]
        sources = [vote.comment for vote in votes]
        paragraphs = [vote.text for vote in votes if vote.text]
        unanswered = self._unanswered()
        for comment in remarks.requests(self._comments):
            if comment.author in authors and comment in unanswered and comment not in sources:
                sources.append(comment)
                paragraphs.append(remarks.with_source(comment))
        text = "\n\n".join(paragraphs) or "Changes are requested, with no word on which."
        return events.Rejected(
            self._state.gate_name,
            ", ".join(authors),
            text[:MAX_MESSAGE],
            FORGE_CHANNEL,
            [followup.news_id(comment) for comment in sources],
        )


def _command_in(comment: Comment) -> remarks.Command | None:
    """A dismissed review, or a comment on a line, decides nothing."""
    if comment.verdict == "dismissed" or comment.path:
        return None
    return remarks.command(comment)


def asked_mark(gate: Gate) -> str:
    """Return how the mark begins in each comment that asks for this gate. A commit follows."""
    return f"asked {gate.requested_at} {gate.digest} "


def confirm(project: Project, pull: PullRequest, approval: events.Approved) -> None:
    text = f"The approval of {approval.by} is recorded.\n\n{remarks.mark('recorded')}"
    with suppress(PorchError):  # The description says so too.
        project.workspace.forge.comment(pull, text)


def is_waiting(state: ProjectState) -> bool:
    """Say whether the gate that waits is the one which delivers the pull request."""
    if not state.at_gate or not state.protocol.delivers(state.phase):
        return False
    return state.gate_name == state.phase.gate


def ask(project: Project) -> None:
    """Tell the pull request that its gate waits, if it can be decided there. Never fatal."""
    if not project.workspace.config.forge.approvals or not project.location.has_worktree:
        return
    state = project.state()
    # A full look asks too.
    if not is_waiting(state) or pulls.was_looked_at(project, state):
        return
    try:
        look = project.workspace.forge.look(str(project.location.pull_branch), [])
        if look:
            # A decision that has come meanwhile is taken up at the next look.
            ForgeGate(project, state, look).post()
    except PorchError as error:
        project.workspace.warn(f"The forge is not asked for a decision yet. {error.message}")

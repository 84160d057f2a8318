"""What comes back once a pull request is open, and the builder's answer to comments."""

from pathlib import Path

from porch import markdown
from porch.delivery import base_branch, ci, pull_text
from porch.engine.events import ForgeNews
from porch.forge import remarks
from porch.forge.base import Comment, Look, PullRequest
from porch.project.content import ProjectState
from porch.project.project import Project
from porch.status.log import LogEvent
from porch.status.model import FORGE_CHANNEL, Status


def news_for_builder(project: Project, state: ProjectState, look: Look | None) -> list[ForgeNews]:
    """Return the conflicts, failed CI jobs and comments that the builder has not had yet."""
    news = base_branch.conflict_news(project, state)
    if look is None:
        return news
    if ci.may_have_news(project, look):
        jobs = ci.jobs_on(project, look.pull)
        ci.show_what_is_not_for_the_builder(project, jobs)
        news += ci.failure_news(state, jobs)
    for comment in remarks.requests(look.comments):
        if news_id(comment) not in state.status.handled:
            news.append(ForgeNews(news_id(comment), "comment", _comment_text(comment)))
    return news


def news_id(comment: Comment) -> str:
    return f"comment-{comment.id}"


def own_marks(pull: PullRequest, comments: list[Comment]) -> list[tuple[Comment, str]]:
    """Return each mark that porch has left, after its comment. Others could copy or edit one in."""
    found = []
    for comment in comments:
        is_trusted = comment.can_write or comment.author == pull.author
        if is_trusted and not comment.edited and not comment.review:
            found += [(comment, words) for words in remarks.marks(comment)]
    return found


def keep_answer_to_comments(project: Project, before_turn: ProjectState) -> None:
    """If the turn answered comments, keep its reply, to be posted once the work is pushed."""
    if not _has_words_from_forge(before_turn.status):
        return
    was_handed_in = project.record.position().step == "check"
    if was_handed_in and project.private.last_reply.exists():
        project.private.last_reply.replace(_answer_file(project))


def post_answer(project: Project) -> None:
    path = _answer_file(project)
    if not path.exists():
        return
    forge = project.workspace.forge
    pull = forge.find(str(project.location.pull_branch))
    if pull is None:
        return
    answer = pull_text.prose(path.read_text("utf-8"))
    text = f"The builder answers, as of {pull.head[:10]}:\n\n{answer}\n\n{remarks.mark('reply')}"
    # After a kill, it may be there already.
    if all(comment.body.strip() != text for comment in forge.comments(pull)):
        forge.comment(pull, text)
        project.say("good", f"The builder answers the comments on #{pull.number}.")
    path.unlink()


def _has_words_from_forge(status: Status) -> bool:
    rejection = status.latest(LogEvent.REJECTED)
    was_rejected_there = rejection is not None and rejection.channel == FORGE_CHANNEL
    for item in status.feedback:
        if item.topic == "comment" or (item.kind == "rejection" and was_rejected_there):
            return True
    return False


def _answer_file(project: Project) -> Path:
    return project.private.folder / "answer.txt"


def _comment_text(comment: Comment) -> str:
    quoted = markdown.quoted(remarks.with_source(comment))
    return (
        f"A maintainer commented. {ci.QUOTED_FROM_FORGE} "
        f"Make the change if it is right; if not, say why.\n\n{quoted}"
    )

"""What comes back once a pull request is open, and the builder's answer to comments."""

from pathlib import Path

from porch import markdown
from porch.delivery import base_branch, ci, pull_text
from porch.engine.events import ForgeNews
from porch.forge.base import Comment
from porch.project.content import ProjectState
from porch.project.project import Project

_OUR_REPLY = "<!-- porch:reply -->"


def news_for_builder(project: Project, state: ProjectState) -> list[ForgeNews]:
    """Return the conflicts, failed CI jobs and comments that the builder has not had yet."""
    news = base_branch.conflict_news(project, state)
    forge = project.workspace.forge
    pull = forge.find(str(project.location.pull_branch))
    if pull is None or pull.state != "open" or pull.number is None:
        return news
    news += ci.failure_news(state, ci.jobs_on(project, pull))
    for comment in forge.comments(pull):
        id = f"comment-{comment.id}"
        # Anyone can comment on a public repository, and only writers may steer the builder.
        if not comment.can_write or _OUR_REPLY in comment.body:
            continue
        if id not in state.status.handled:
            news.append(ForgeNews(id, "comment", _comment_text(comment)))
    return news


def keep_answer_to_comments(project: Project, before_turn: ProjectState) -> None:
    """If the turn answered comments, keep its reply, to be posted once the work is pushed."""
    if not any(item.topic == "comment" for item in before_turn.status.feedback):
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
    text = f"The builder answers, as of {pull.head[:10]}:\n\n{answer}\n\n{_OUR_REPLY}"
    # After a kill, it may be there already.
    if all(comment.body.strip() != text for comment in forge.comments(pull)):
        forge.comment(pull, text)
        project.say("good", f"The builder answers the comments on #{pull.number}.")
    path.unlink()


def _answer_file(project: Project) -> Path:
    return project.private.folder / "answer.txt"


def _comment_text(comment: Comment) -> str:
    source = comment.author
    if comment.path:
        source += f" on {comment.path}"
        if comment.line:
            source += f":{comment.line}"
    quoted = markdown.quoted(f"{source}:\n{comment.body[:4000]}")
    return (
        f"A maintainer commented. {ci.QUOTED_FROM_FORGE} "
        f"Make the change if it is right; if not, say why.\n\n{quoted}"
    )

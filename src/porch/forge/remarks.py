"""Tells what the comments on an issue or a pull request are for."""

import re
from typing import NamedTuple

from porch.forge.base import Comment

_OUR_MARK = re.compile(r"(?m)^<!-- porch:(.*) -->\s*$")
_COMMAND = re.compile(r"(?is)\s*/porch\b\s*(?:(\w+)[:.!,]?(?=\s|$))?(.*)")
# All that a comment may consist of, beside marks and emoji, and still ask for nothing.
_PRAISE = re.compile(
    r"""(?xi) \b (
        lgtm | sgtm | looks \s (good|great|fine) (\s to \s me)? | ship \s it | approved? | ack
        | thanks? (\s you)? (\s a \s lot)? | thx | ty | (nice|great|good) (\s (work|job|catch|one))?
        | perfect | awesome | well \s done | ok(ay)? | merging (\s now)?
    ) \b
    | \+1 | :(\+1|thumbsup|tada|rocket|shipit|heart|white_check_mark): | @[\w-]+
    | [\s.,!\-\ufe0f] | [👍🎉🚀✅🙏❤💯👏🙌] | [\U0001f3fb-\U0001f3ff]
    """
)


class Command(NamedTuple):
    """A comment that begins with `/porch`."""

    verb: str
    text: str


def mark(words: str) -> str:
    """Return the hidden line by which porch knows its own comment, whoever's login it used."""
    return f"<!-- porch:{words} -->"


def marks(comment: Comment) -> list[str]:
    """Return the words of the marks in a comment. One that is only quoted is none."""
    return _OUR_MARK.findall(comment.body)


def command(comment: Comment) -> Command | None:
    found = _COMMAND.fullmatch(comment.body)
    if found is None:
        return None
    return Command((found[1] or "").lower(), found[2].strip())


def by_writers(comments: list[Comment]) -> list[Comment]:
    """Anyone can comment on a public repository, and only writers have a say."""
    return [comment for comment in comments if comment.can_write and not marks(comment)]


def requests(comments: list[Comment]) -> list[Comment]:
    """Return the writers' comments that ask for something, and still stand."""
    standing: list[Comment] = []
    for comment in by_writers(comments):
        if approves(comment):
            # Its author is content now, whatever they asked for before.
            standing = [earlier for earlier in standing if earlier.author != comment.author]
        elif _asks_for_something(comment):
            standing.append(comment)
    return standing


def approves(comment: Comment) -> bool:
    if comment.verdict in ("approved", "changes requested", "dismissed") or comment.path:
        return comment.verdict == "approved"
    given = command(comment)
    return given is not None and given.verb == "approve" and not comment.edited


def _asks_for_something(comment: Comment) -> bool:
    if comment.resolved:
        return False
    if comment.review and comment.review.verdict in ("approved", "dismissed"):
        return False
    if comment.verdict == "changes requested":
        return True
    given = command(comment)
    if given:
        return given.verb == "reject"
    return bool(_PRAISE.sub("", comment.body))


def with_source(comment: Comment, limit: int = 4000) -> str:
    """Return a comment under its author's name and its place."""
    source = comment.author
    if comment.path:
        source += f" on {comment.path}"
        if comment.line:
            source += f":{comment.line}"
    text = comment.body.replace("\r\n", "\n").strip()
    if len(text) > limit:
        text = f"{text[:limit]} [...]"
    return f"{source}:\n{text}"

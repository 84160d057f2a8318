"""Project ids, and the names and paths made from them."""

import re
import unicodedata
from collections.abc import Iterator
from itertools import count
from urllib.parse import quote

from porch.errors import PorchError

PROJECTS = "codev/projects"
STATUS_FILE = "status.yaml"
PIN_FILE = "protocol.yaml"
TASK_FILE = "task.md"
RECORDS_BRANCH = "porch/records"
"""Holds the records that are kept aside, once their work has landed."""

_MAX_ID_LENGTH = 64
_ID = r"[A-Za-z0-9]+([_.-][A-Za-z0-9]+)*"

_RECORD = re.compile(
    r"""
    codev/projects/[^/]+/(
        status\.yaml | protocol\.yaml | task\.md
        | [^/]+-iter\d+-[^/]+\.(txt|md)     # a review, or the answers to one
    )
    | codev/state/[^/]+_thread\.md
    """,
    re.VERBOSE,
)


def is_id(text: str) -> bool:
    """Say whether this can be a project's id."""
    # An id ends a branch's name, and git allows no such name to end in `.lock`.
    if len(text) > _MAX_ID_LENGTH or text.endswith(".lock"):
        return False
    return bool(re.fullmatch(_ID, text))


def checked_id(text: str) -> str:
    """Return the text if it can be a project's id, and else raise PorchError."""
    if not is_id(text):
        raise PorchError(
            f"{text!r} cannot be a project id.", "Use letters, digits and hyphens, such as 42."
        )
    return text


def canonical(id: str) -> str:
    """Return a numeric id without leading zeros, since `12` and `0012` are one project."""
    if not id.isdigit():
        return id
    return id.lstrip("0") or "0"


def private_name(id: str) -> str:
    """Return the name of a project's private folder. Whatever the id, it is one safe name."""
    return quote(canonical(id), safe="").replace(".", "%2E")


def may_belong_to(name: str, id: str) -> bool:
    """Say whether a folder or file called `ID` or `ID-something` may be this project's."""
    if id.isdigit():
        number = name.split("-")[0]
        return canonical(number) == canonical(id)
    return name == id or name.startswith(f"{id}-")


def slug(text: str, limit: int = 40) -> str:
    """Return the first words of a text in lower-case ASCII, joined by hyphens."""
    # Decomposing first turns an accented letter into a plain one.
    ascii_text = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()
    words = re.findall(r"[a-z0-9]+", ascii_text.lower())
    if not words:
        return "task"
    joined = "-".join(words)
    if len(joined) <= limit:
        return joined
    # One character more shows whether the limit falls just at the end of a word.
    whole_words = joined[: limit + 1].rsplit("-", 1)[0]
    # The first word alone may be too long.
    return whole_words[:limit]


def numbered(name: str) -> Iterator[str]:
    """Yield the name, and then `NAME-2`, `NAME-3` and so on."""
    yield name
    for number in count(2):
        yield f"{name}-{number}"


def builder_name(protocol: str, id: str) -> str:
    """Return `PROTOCOL-ID`, after which a project's worktree, branch and thread are named."""
    if id.startswith(f"{protocol}-"):
        return id
    return f"{protocol}-{id}"


def is_named_after(builder: str, id: str) -> bool:
    """Say whether a worktree or branch called `[PROTOCOL-]ID[-slug]` is named after this id."""
    without_protocol = builder.partition("-")[2]
    return may_belong_to(builder, id) or may_belong_to(without_protocol, id)


def is_record(path: str) -> bool:
    """Say whether porch itself keeps this file, for any project."""
    return bool(_RECORD.fullmatch(path))

"""Project ids, and the names and paths made from them."""

import re
import unicodedata
from urllib.parse import quote

from porch.errors import PorchError

PROJECTS = "codev/projects"
STATUS_FILE = "status.yaml"
PIN_FILE = "protocol.yaml"
TASK_FILE = "task.md"

_ID = re.compile(r"[A-Za-z0-9]+([_.-][A-Za-z0-9]+)*")
_RECORD = re.compile(
    r"codev/projects/[^/]+/(status\.yaml|protocol\.yaml|task\.md|[^/]+-iter\d+-[^/]+\.(txt|md))"
    r"|codev/state/[^/]+_thread\.md"
)


def is_id(text: str) -> bool:
    return len(text) <= 64 and bool(_ID.fullmatch(text)) and not text.endswith(".lock")


def checked_id(text: str) -> str:
    if not is_id(text):
        raise PorchError(
            f"{text!r} cannot be a project id.", "Use letters, digits and hyphens, such as 42."
        )
    return text


def canonical(id: str) -> str:
    """`12` and `0012` are one project."""
    return (id.lstrip("0") or "0") if id.isdigit() else id


def private_name(id: str) -> str:
    return quote(canonical(id), safe="").replace(".", "%2E")


def may_belong_to(name: str, id: str) -> bool:
    """Whether a folder or file called `ID` or `ID-something` may be this project's."""
    if id.isdigit():
        return canonical(name.split("-")[0]) == canonical(id)
    return name == id or name.startswith(f"{id}-")


def slug(text: str, limit: int = 40) -> str:
    ascii_text = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()
    words = "-".join(re.findall(r"[a-z0-9]+", ascii_text.lower()))
    return (
        words if len(words) <= limit else words[: limit + 1].rsplit("-", 1)[0][:limit]
    ) or "task"


def builder_name(protocol: str, id: str) -> str:
    """Names the worktree, the branch and the thread."""
    return id if id.startswith(f"{protocol}-") else f"{protocol}-{id}"


def names_project(builder: str, id: str) -> bool:
    """Whether a worktree or branch called `[PROTOCOL-]ID[-slug]` is named after this project."""
    return may_belong_to(builder, id) or may_belong_to(builder.partition("-")[2], id)


def is_record(path: str) -> bool:
    """Whether porch itself keeps this file, for any project."""
    return bool(_RECORD.fullmatch(path))

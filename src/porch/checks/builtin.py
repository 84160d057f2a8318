"""The checks that only read the content. Each returns what is wrong, or None."""

import re
from collections.abc import Callable

from porch import markdown
from porch.engine.situation import DueCheck
from porch.errors import PorchError
from porch.evidence.digests import ContentDigests
from porch.evidence.plan import plan_phases
from porch.files import decode
from porch.protocol.check_kinds import Method

HOT_FILES = {
    "codev/resources/arch-critical.md": "codev/resources/arch.md",
    "codev/resources/lessons-critical.md": "codev/resources/lessons-learned.md",
}
HOT_ENTRIES = 10
HOT_LINES = 35


def _document(due: DueCheck, content: ContentDigests) -> str | None:
    path = content.paths[due.phase.id]
    if (data := content.data(path)) is None:
        return f"{path} is not written"
    return None if decode(data, path).strip() else f"{path} is empty"


def _headings(due: DueCheck, content: ContentDigests) -> str | None:
    text = content.text(due.phase)
    missing = [f"`## {title}`" for title in due.check.headings if not markdown.section(text, title)]
    return f"{content.paths[due.phase.id]} has no heading {', '.join(missing)}" if missing else None


def _change(due: DueCheck, content: ContentDigests) -> str | None:
    changed = any(not content.is_document(it.path) for it in content.files)
    return None if changed else "nothing has changed apart from porch's own documents"


def _plan_phases(due: DueCheck, content: ContentDigests) -> str | None:
    needed = 2 if due.name == "min_two_phases" else 1
    if (found := len(plan_phases(content.text(due.phase)))) >= needed:
        return None
    return (
        f"{content.paths[due.phase.id]} lists {found} phases and needs at least {needed}, in a JSON block "
        'like {"phases": [{"id": "phase_1", "title": "..."}]}'
    )


def _knowledge(due: DueCheck, content: ContentDigests) -> str | None:
    for hot, cold in HOT_FILES.items():
        if hot not in [it.path for it in content.files] or (data := content.data(hot)) is None:
            continue
        text = decode(data, hot).strip()
        lines = len(text.split("\n"))
        # A closing map of the cold file is an index, and not more entries.
        index = next(
            (
                it.start
                for it in markdown.sections(text)
                if re.match(r"map\b", markdown.plain(it.title))
            ),
            lines,
        )
        facts = markdown.prose("\n".join(text.split("\n")[:index]))
        entries = sum(bool(re.match(r"([-*+]|\d+[.)])\s", line)) for line in facts)
        if entries > HOT_ENTRIES or lines > HOT_LINES:
            return (
                f"{hot} has {entries} entries in {lines} lines, over the cap of {HOT_ENTRIES} entries "
                f"and {HOT_LINES} lines; move the least important to {cold}"
            )
    return None


_READERS: dict[Method, Callable[[DueCheck, ContentDigests], str | None]] = {
    "document": _document,
    "headings": _headings,
    "change": _change,
    "plan_phases": _plan_phases,
    "knowledge": _knowledge,
}


def problem(due: DueCheck, content: ContentDigests) -> str | None:
    try:
        return _READERS[due.kind.method](due, content)
    except PorchError as error:
        return error.message

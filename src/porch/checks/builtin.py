"""The checks that only read the content. Each returns what is wrong, or None."""

from collections.abc import Callable

from porch import markdown
from porch.engine.situation import DueCheck
from porch.errors import PorchError
from porch.evidence.digests import ContentDigests
from porch.evidence.plan import plan_phases
from porch.files import decode
from porch.protocol.check_kinds import Method

# A hot file goes into every prompt, so it is capped. The rest belongs in its cold file.
HOT_FILES = {
    "codev/resources/arch-critical.md": "codev/resources/arch.md",
    "codev/resources/lessons-critical.md": "codev/resources/lessons-learned.md",
}
MAX_HOT_ENTRIES = 10
MAX_HOT_LINES = 35


def problem(due: DueCheck, content: ContentDigests) -> str | None:
    """Return why the check fails, or None if it passes. An unreadable document fails it."""
    read = _READERS[due.kind.method]
    try:
        return read(due, content)
    except PorchError as error:
        return error.message


def _document(due: DueCheck, content: ContentDigests) -> str | None:
    path = content.paths[due.phase.id]
    data = content.data(path)
    if data is None:
        return f"{path} is not written"
    if not decode(data, path).strip():
        return f"{path} is empty"
    return None


def _headings(due: DueCheck, content: ContentDigests) -> str | None:
    text = content.text(due.phase)
    missing = []
    for title in due.check.headings:
        if markdown.section(text, title) is None:
            missing.append(f"`## {title}`")
    if not missing:
        return None
    return f"{content.paths[due.phase.id]} has no heading {', '.join(missing)}"


def _change(due: DueCheck, content: ContentDigests) -> str | None:
    if all(content.is_document(changed.path) for changed in content.files):
        return "nothing has changed apart from porch's own documents"
    return None


def _plan_phases(due: DueCheck, content: ContentDigests) -> str | None:
    needed = due.kind.min_plan_phases
    listed = len(plan_phases(content.text(due.phase)))
    if listed >= needed:
        return None
    return (
        f"{content.paths[due.phase.id]} lists {listed} phases and needs at least {needed}, "
        'in a JSON block like {"phases": [{"id": "phase_1", "title": "..."}]}'
    )


def _knowledge(due: DueCheck, content: ContentDigests) -> str | None:
    changed_paths = {changed.path for changed in content.files}
    for hot, cold in HOT_FILES.items():
        if hot not in changed_paths:
            continue
        data = content.data(hot)
        if data is None:
            continue
        text = decode(data, hot).strip()
        lines = len(text.split("\n"))
        entries = _count_entries(text)
        if entries > MAX_HOT_ENTRIES or lines > MAX_HOT_LINES:
            return (
                f"{hot} has {entries} entries in {lines} lines, "
                f"over the cap of {MAX_HOT_ENTRIES} entries and {MAX_HOT_LINES} lines; "
                f"move the least important to {cold}"
            )
    return None


def _count_entries(hot_text: str) -> int:
    item_lines = markdown.list_items(hot_text)
    for section in markdown.sections(hot_text):
        first_word = markdown.plain(section.title).partition(" ")[0]
        # A closing map of the cold file is an index, and not more entries.
        if first_word == "map":
            return sum(line < section.start for line in item_lines)
    return len(item_lines)


_READERS: dict[Method, Callable[[DueCheck, ContentDigests], str | None]] = {
    "document": _document,
    "headings": _headings,
    "change": _change,
    "plan_phases": _plan_phases,
    "knowledge": _knowledge,
}

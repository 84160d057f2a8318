"""Joins the repository's own pull request template to porch's description, with nothing twice."""

import re

from porch import markdown
from porch.delivery.pull_text import Shorten, prose

# A bullet, or a "Fixes #", that a template leaves for the author to complete.
_UNFILLED_LINE = r"(?i)\s*([-*]|(fixes|closes|resolves):? #)\s*"
_BOX = r"\s*(?:[-*+]|\d+[.)]) +\[(?P<tick>[ xX])\] +(?P<words>.*)"

# Each pattern matches titles that ask the same thing, as `markdown.plain` gives them.
_SAME_QUESTIONS = (
    r"((pr|pull request|change) )?(summary|description|overview)( of (the )?changes?)?"
    r"|what does this (pr|pull request|change) do|describe your changes|proposed changes",
    r"test plan|testing|tests|how to test( locally)?|how (has|was) this (been )?tested",
)


def has_boxes(text: str) -> bool:
    return bool(_boxes(text))


def open_questions(template: str, ours: str) -> list[str]:
    """Return the template's headings that ask for prose which no section of `ours` gives."""
    titles = []
    for section in _innermost_sections(_with_plain_headings(template)):
        is_named_so = has_boxes(section.body) and "checklist" in markdown.plain(section.title)
        is_checklist = is_named_so or _is_only_boxes(section.body)
        if not is_checklist and not _counterpart(ours, section.title):
            titles.append(section.title)
    return titles


def joined(ours: str, template: str, documents: list[str], shorten: Shorten) -> str:
    """Return porch's description, and then the template as the agent's documents answer it."""
    template = _with_ticks(_with_plain_headings(template), documents)
    lines = template.split("\n")
    # From the end, so that each edit leaves the line numbers of the rest alone.
    for section in reversed(_innermost_sections(template)):
        answer = _answer(documents, section.title)
        counterpart = _counterpart(ours, section.title)
        is_repeat = bool(answer) and _says(ours, section.title, answer)
        if counterpart:
            additions = list(_boxes(section.body).values())
            has_own_title = markdown.plain(counterpart.title) != markdown.plain(section.title)
            if answer and has_own_title and not is_repeat:
                additions = [answer, "", *_boxes_not_in(answer, section.body)]
            ours = _with_added(ours, counterpart, additions, shorten)
            del lines[section.start : section.end]
        elif is_repeat and not has_boxes(section.body):
            del lines[section.start : section.end]
        elif answer:
            missing = _boxes_not_in(answer, section.body)
            lines[section.start + 1 : section.end] = ["", answer, *missing, ""]
    filled = [line for line in lines if not re.fullmatch(_UNFILLED_LINE, line)]
    theirs = "\n".join(filled).strip()
    return f"{ours}\n\n{shorten(theirs)}".strip()


def _answer(documents: list[str], title: str) -> str:
    """Return what the agent wrote under this heading. A checklist counts only by its ticks."""
    for text in documents:
        section = markdown.section(text, title)
        if section is None:
            continue
        if _is_only_boxes(section.body) and "checklist" in markdown.plain(title):
            return ""
        return prose(section.body)
    return ""


def _counterpart(ours: str, title: str) -> markdown.Section | None:
    """Return the section of porch's own that answers this heading."""
    wanted = markdown.plain(title)
    pattern = re.escape(wanted)
    for same in _SAME_QUESTIONS:
        if re.fullmatch(same, wanted):
            pattern = same
    for section in markdown.sections(ours):
        # The agent's headings, within those sections, are of lower levels.
        if section.level <= 3 and re.fullmatch(pattern, markdown.plain(section.title)):
            return section
    return None


def _says(ours: str, title: str, answer: str) -> bool:
    """Whether porch's description has this answer already, under this heading or a like one."""
    section = _counterpart(ours, title) or markdown.section(ours, title)
    return section is not None and answer in section.body


def _with_added(ours: str, section: markdown.Section, added: list[str], shorten: Shorten) -> str:
    """Put lines at the end of one of porch's sections, less the boxes that it has already."""
    present = _boxes(section.body)
    new_lines = [line for line in added if not _boxes(line).keys() & present.keys()]
    text = "\n".join(new_lines).strip("\n")
    if not text:
        return ours
    lines = ours.split("\n")
    before = "\n".join(lines[: section.end]).rstrip()
    after = "\n".join(lines[section.end :])
    return f"{before}\n\n{shorten(text)}\n\n{after}".rstrip()


def _boxes(text: str) -> dict[str, str]:
    """Return each line that has a box to tick, by its words."""
    boxes = {}
    for line in text.split("\n"):
        box = re.fullmatch(_BOX, line)
        if box:
            boxes[markdown.plain(box["words"])] = line
    return boxes


def _is_only_boxes(text: str) -> bool:
    lines = [line for line in text.split("\n") if line.strip()]
    return bool(lines) and all(re.fullmatch(_BOX, line) for line in lines)


def _boxes_not_in(answer: str, asked: str) -> list[str]:
    """Return the boxes that an answer leaves out, since none may be dropped unseen."""
    answered = _boxes(answer)
    return [line for words, line in _boxes(asked).items() if words not in answered]


def _with_ticks(template: str, documents: list[str]) -> str:
    """Tick the template's boxes that the newest document has ticked. Earlier ones only plan."""
    newest = next((text for text in documents if text), "")
    ticked = set()
    for line in newest.split("\n"):
        box = re.fullmatch(_BOX, line)
        if box and box["tick"] != " ":
            ticked.add(markdown.plain(box["words"]))
    lines = []
    for line in template.split("\n"):
        if _boxes(line).keys() & ticked:
            line = line.replace("[ ]", "[x]", 1)
        lines.append(line)
    return "\n".join(lines)


def _with_plain_headings(text: str) -> str:
    """Return the text with each underlined heading on one line, after `#` signs."""
    lines = text.split("\n")
    on_one_line = {section.start for section in markdown.sections(text)}
    for section in reversed(markdown.sections(text, underlined=True)):
        if section.start not in on_one_line:
            lines[section.start : section.start + 2] = [f"{'#' * section.level} {section.title}"]
    return "\n".join(lines)


def _innermost_sections(text: str) -> list[markdown.Section]:
    sections = markdown.sections(text)
    innermost = []
    for section in sections:
        if not any(section.start < other.start < section.end for other in sections):
            innermost.append(section)
    return innermost

"""What porch reads in a plan or spec: its phases, and approval front matter."""

import re

from porch import markdown
from porch.errors import PorchError
from porch.files import parse_json, parse_yaml
from porch.status.model import PlanPhase
from porch.status.names import is_id, slug

MAX_PLAN_PHASES = 50

_HEADING = re.compile(r"[*_\s]*phase\s*(\d+)[*_\s]*[:.\u2013\u2014-][*_\s]*(.+)", re.IGNORECASE)
_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(.*?)\n---[ \t]*(\n|$)", re.DOTALL)


def plan_phases(text: str) -> list[PlanPhase]:
    """From the first JSON block that lists phases, else from `Phase N: Title` headings."""
    found = _listed(text) or [
        PlanPhase(id=f"phase_{int(match[1])}", title=match[2].strip("*_ "))
        for it in markdown.sections(text)
        if it.level in (2, 3) and (match := _HEADING.match(it.title))
    ]
    ids = [phase.id for phase in found]
    if len(ids) > MAX_PLAN_PHASES:
        raise PorchError(f"the plan has {len(ids)} phases, and the limit is {MAX_PLAN_PHASES}")
    if twice := next((id for id in ids if ids.count(id) > 1), None):
        raise PorchError(f"the plan has two phases with the id {twice!r}")
    return found


def plan_phase_text(text: str, phase: PlanPhase) -> str:
    for it in markdown.sections(text):
        match = _HEADING.match(it.title)
        if match and (
            phase.id == f"phase_{int(match[1])}"
            or markdown.plain(match[2]) == markdown.plain(phase.title)
        ):
            return it.body
    return ""


def is_marked_approved(text: str) -> bool:
    found = _FRONT_MATTER.match(text)
    try:
        data = found and parse_yaml(found[1], "the front matter")
    except PorchError:
        return False
    if not isinstance(data, dict):
        return False
    keys = {str(key).lower(): value for key, value in data.items()}
    refusal = r"(no|not|false|none|off|never|pending|draft|tbd|todo|rejected|n/?a|n|0)\b|\W*$|<"
    said = str(keys.get("approved")).strip()
    return "validated" in keys and not re.match(refusal, said, re.IGNORECASE)


def _listed(text: str) -> list[PlanPhase]:
    for block in markdown.fenced(text, "json"):
        if not re.search(r'"phases"\s*:', block):
            continue
        data = parse_json(block, "the plan's JSON block of phases")
        if not isinstance(data, dict) or "phases" not in data:
            continue
        items = data["phases"]
        if not isinstance(items, list) or not all(
            isinstance(it, dict) and "id" in it for it in items
        ):
            raise PorchError('each of the plan\'s "phases" needs an "id" and a "title"')
        return [
            PlanPhase(id=_safe(str(it["id"])), title=str(it.get("title", it["id"]))) for it in items
        ]
    return []


def _safe(id: str) -> str:
    """The id becomes part of file names and gate names."""
    return id if is_id(id) else slug(id)

"""Reads a plan or a spec: the phases that it lists, and whether it is marked as approved."""

import re

from porch import markdown
from porch.errors import PorchError
from porch.files import parse_json, parse_yaml
from porch.status.model import PlanPhase
from porch.status.names import is_id, slug

MAX_PLAN_PHASES = 50

_PHASE_TITLE = r"(?i)[*_\s]*phase\s*(\d{1,9})[*_\s]*[:.\u2013\u2014-][*_\s]*(.+)"
# A refusal, no word at all, or a template's `<placeholder>`.
_NOT_APPROVED = (
    r"(?i)(no|not|false|none|off|never|pending|draft|tbd|todo|rejected|n/?a|n|0)\b|\W*$|<"
)


def plan_phases(text: str) -> list[PlanPhase]:
    """Return the phases of the first JSON block that lists any, else of `Phase N:` headings."""
    phases = _phases_from_json(text)
    if not phases:
        phases = _phases_from_headings(text)
    ids = [phase.id for phase in phases]
    if len(ids) > MAX_PLAN_PHASES:
        raise PorchError(f"the plan has {len(ids)} phases, and the limit is {MAX_PLAN_PHASES}")
    for phase_id in ids:
        if ids.count(phase_id) > 1:
            raise PorchError(f"the plan has two phases with the id {phase_id!r}")
    return phases


def plan_phase_text(text: str, phase: PlanPhase) -> str:
    """Return what the plan says under the heading with this phase's number or title."""
    for section in markdown.sections(text, underlined=True):
        named = _phase_named_by(section.title)
        if named is None:
            continue
        if named.id == phase.id or markdown.plain(named.title) == markdown.plain(phase.title):
            return section.body
    return ""


def is_marked_approved(text: str) -> bool:
    """Return whether the front matter has a `validated` key, and an `approved` that says yes."""
    front_matter = markdown.front_matter(text)
    if front_matter is None:
        return False
    try:
        data = parse_yaml(front_matter, "the front matter")
    except PorchError:
        return False
    if not isinstance(data, dict):
        return False
    fields = {str(key).lower(): value for key, value in data.items()}
    if "validated" not in fields:
        return False
    approved = str(fields.get("approved")).strip()
    return not re.match(_NOT_APPROVED, approved)


def _phases_from_json(text: str) -> list[PlanPhase]:
    for block in markdown.fenced(text, "json"):
        # Other blocks are examples, which need not be valid JSON.
        if not re.search(r'"phases"\s*:', block):
            continue
        data = parse_json(block, "the plan's JSON block of phases")
        if isinstance(data, dict) and "phases" in data:
            return _listed_phases(data["phases"])
    return []


def _listed_phases(entries: object) -> list[PlanPhase]:
    malformed = PorchError('each of the plan\'s "phases" needs an "id" and a "title"')
    if not isinstance(entries, list):
        raise malformed
    phases = []
    for entry in entries:
        if not isinstance(entry, dict) or "id" not in entry:
            raise malformed
        phase_id = str(entry["id"])
        title = str(entry.get("title", phase_id))
        # The id becomes part of file names and gate names.
        if not is_id(phase_id):
            phase_id = slug(phase_id)
        phases.append(PlanPhase(id=phase_id, title=title))
    return phases


def _phases_from_headings(text: str) -> list[PlanPhase]:
    phases = []
    for section in markdown.sections(text, underlined=True):
        phase = _phase_named_by(section.title)
        if phase and section.level in (2, 3):
            phases.append(phase)
    return phases


def _phase_named_by(heading: str) -> PlanPhase | None:
    match = re.match(_PHASE_TITLE, heading)
    if not match:
        return None
    number, title = match.groups()
    return PlanPhase(id=f"phase_{int(number)}", title=title.strip("*_ "))

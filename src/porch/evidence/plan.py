"""Reads a plan or a spec: the phases that it lists, and whether it is marked as approved."""

import re
from bisect import bisect

from porch import markdown
from porch.errors import PorchError
from porch.files import well_formed
from porch.parsing import parse_json, parse_yaml
from porch.status.model import PlanPhase
from porch.status.names import is_id, slug

MAX_PLAN_PHASES = 50

# The usual heading, and the only one that Codev reads: `Phase 2: Title`.
_USUAL_HEADING = r"(?i)[*_\s]*+phase\s*+(\d{1,9})[*_\s]*+[:.\u2013\u2014-][*_\s]*(.+)"
_HEADING = r"""(?ix)
    (?: \[x\] | :\w+: | [\W_\d] ){0,12}    # an emoji, a box to tick, or a section's number
    phase \s*+
    (?: (?P<number> \d{1,9} (?: \.\d{1,3} ){0,3} [a-z]? ) (?! [^\W_] | \.\d )
      | (?<=\s) (?P<name> [a-z] | [ivx]{2,4} | one|two|three|four|five|six|seven|eight|nine|ten )
        (?= [*_\s]*+ (?: [:(\u2013\u2014] | [.-]\s | $ ) )
    )
    [*_\s]*+ (?P<remark> \( [^()]*+ \) | \[ [^][]*+ \] )?
    [*_\s]*+ (?P<separator> [:.\u2013\u2014-] )?
    (?P<title> .* )
"""
# A refusal, no word at all, or a template's `<placeholder>`.
_NOT_APPROVED = (
    r"(?i)(no|not|false|none|off|never|pending|draft|tbd|todo|rejected|n/?a|n|0)\b|\W*$|<"
)


def plan_phases(text: str) -> list[PlanPhase]:
    """Return the phases of the first JSON block that lists any, else of `Phase N:` headings."""
    phases = _phases_from_json(text)
    if not phases:
        phases = [phase for phase, _ in _phase_sections(text)]
    ids = [phase.id for phase in phases]
    if len(ids) > MAX_PLAN_PHASES:
        raise PorchError(f"the plan has {len(ids)} phases, and the limit is {MAX_PLAN_PHASES}")
    for phase_id in ids:
        if ids.count(phase_id) > 1:
            raise PorchError(f"the plan has two phases with the id {phase_id!r}")
    return phases


def plan_phase_text(text: str, phase: PlanPhase) -> str:
    """Return what the plan says under the heading with this phase's number or title."""
    for named, section in _phase_sections(text):
        if named.id == phase.id and named.title == phase.title:
            return section.body
    for section in markdown.sections(text, underlined=True):
        # A record may hold `Phase 2.5: Title` as `phase_2`, which is how Codev reads it.
        for reading in (_phase_named_by(section.title), _as_codev_reads(section.title)):
            if reading is None:
                continue
            has_same_title = markdown.plain(reading.title) == markdown.plain(phase.title)
            if reading.id == phase.id or has_same_title:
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
        phase_id = well_formed(str(entry["id"]))
        title = well_formed(str(entry.get("title", phase_id)))
        # The id becomes part of file names and gate names.
        if not is_id(phase_id):
            phase_id = slug(phase_id)
        phases.append(PlanPhase(id=phase_id, title=title))
    return phases


def _phase_sections(text: str) -> list[tuple[PlanPhase, markdown.Section]]:
    """Return each phase that a heading names, with its section."""
    named = []
    for section in markdown.sections(text, underlined=True):
        phase = _phase_named_by(section.title)
        if phase and section.level in (2, 3):
            named.append((phase, section))

    titles = {phase.id: phase.title for phase, section in named if _is_usual(phase, section)}
    usual_lines = [section.start for phase, section in named if _is_usual(phase, section)]
    found: list[tuple[PlanPhase, markdown.Section]] = []
    for phase, section in named:
        if not _is_usual(phase, section):
            # A heading above usual ones only groups them.
            next_usual = bisect(usual_lines, section.start)
            if next_usual < len(usual_lines) and usual_lines[next_usual] < section.end:
                continue
            is_inside_last_phase = bool(found) and section.start < found[-1][1].end
            if is_inside_last_phase or _is_about_another_phase(phase, section, titles):
                continue
            if phase.id in titles:
                phase.id = f"{phase.id}-{len(found) + 1}"
            titles[phase.id] = phase.title
        found.append((phase, section))
    return found


def _is_usual(phase: PlanPhase, section: markdown.Section) -> bool:
    return phase == _as_codev_reads(section.title)


def _is_about_another_phase(
    phase: PlanPhase, section: markdown.Section, titles: dict[str, str]
) -> bool:
    """Say whether a heading repeats a phase, or is a note on one, such as `Phase 1 risks`."""
    if phase.id not in titles:
        return False
    if markdown.plain(phase.title).startswith(markdown.plain(titles[phase.id])):
        return True
    match = re.match(_HEADING, section.title)
    return not (match and match["separator"])


def _phase_named_by(heading: str) -> PlanPhase | None:
    match = re.match(_HEADING, heading)
    if not match:
        return None
    label = match["number"] or match["name"]
    usual = _as_codev_reads(heading)
    if usual and label.isdigit():
        return usual
    title = match["title"].strip("*_ ") or f"Phase {label}"
    if match["remark"]:
        title += f" {match['remark']}"
    label = re.sub(r"^0+(?=\d)", "", label.lower())
    return PlanPhase(id=f"phase_{label.replace('.', '_')}", title=title)


def _as_codev_reads(heading: str) -> PlanPhase | None:
    match = re.match(_USUAL_HEADING, heading)
    if not match:
        return None
    number, title = match.groups()
    return PlanPhase(id=f"phase_{int(number)}", title=title.strip("*_ "))

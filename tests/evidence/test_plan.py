"""The phases that a plan lists."""

import pytest

from porch.evidence.plan import plan_phase_text, plan_phases
from porch.status.model import PlanPhase


def phases_of(*headings):
    text = "".join(f"{heading}\n\nText {number}.\n\n" for number, heading in enumerate(headings))
    return [(phase.id, phase.title, plan_phase_text(text, phase)) for phase in plan_phases(text)]


@pytest.mark.parametrize(
    ("heading", "id", "title"),
    [
        ("Phase 3: Tidy", "phase_3", "Tidy"),
        ("**Phase 03** - Tidy", "phase_3", "Tidy"),
        ("Phase 2a: Tidy", "phase_2a", "Tidy"),
        ("Phase 2.5: Tidy", "phase_2_5", "Tidy"),
        ("Phase 3 (optional): Tidy", "phase_3", "Tidy (optional)"),
        ("Phase 2 (optional): Tidy", "phase_2-2", "Tidy (optional)"),
        ("\U0001f680 Phase 3: Tidy", "phase_3", "Tidy"),
        (":rocket: Phase 3: Tidy", "phase_3", "Tidy"),
        ("4.1 Phase 3: Tidy", "phase_3", "Tidy"),
        ("Phase 3 Tidy", "phase_3", "Tidy"),
        ("Phase 3", "phase_3", "Phase 3"),
        ("Phase B: Tidy", "phase_b", "Tidy"),
        ("Phase III: Tidy", "phase_iii", "Tidy"),
    ],
)
def test_a_heading_names_a_phase_however_it_is_numbered(heading, id, title):
    assert phases_of("## Phase 2: Build", f"## {heading}") == [
        ("phase_2", "Build", "Text 0."),
        (id, title, "Text 1."),
    ]


@pytest.mark.parametrize(
    "heading",
    [
        "### Phase 2a: A part of it",
        "### Phase 2.1: A part of it",
        "## Phase 2 risks",
        "## \u2705 Phase 2: Build",
        "## Phase breakdown",
        "## Phases",
        "## Phase a rollout in",
    ],
)
def test_a_part_of_a_phase_or_a_note_on_it_is_no_phase(heading):
    assert [id for id, _, _ in phases_of("## Phase 2: Build", heading)] == ["phase_2"]


def test_a_heading_that_groups_phases_is_not_one():
    phases = phases_of("## Phase A: Basics", "### Phase 1: Build", "### Phase 2: Tidy")

    assert [id for id, _, _ in phases] == ["phase_1", "phase_2"]


def test_a_phase_that_is_stored_as_codev_read_it_still_finds_its_text():
    stored = PlanPhase(id="phase_2", title="5: Tidy")

    assert plan_phase_text("## Phase 2.5: Tidy\nSweep.", stored) == "Sweep."


def test_half_a_character_in_the_json_block_is_replaced():
    [phase] = plan_phases('```json\n{"phases": [{"id": "a\\ud800", "title": "\\udc00"}]}\n```')

    assert (phase.id, phase.title) == ("a", "\ufffd")

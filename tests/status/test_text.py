"""The record's text: whatever is written reads back, and records of every earlier release open."""

import shutil
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from ruamel.yaml import YAML

from porch.status.log import Moment
from porch.status.model import Feedback, Gate, Status
from porch.status.text import parse_status, render_status

RECORDS = sorted(Path(__file__).parents[1].glob("records/*/*"))
AWKWARD = st.one_of(
    st.text(st.characters(exclude_categories=["Cs"])),
    st.sampled_from(
        [
            "no",
            "null",
            "1e3",
            "0x1F",
            "2026-01-01",
            "a: b",
            "a\nlog: x\n",
            "<<<<<<< x",
            "- &a *b",
            "a #b ",
        ]
    ),
)


@given(AWKWARD, AWKWARD)
def test_any_text_reads_back_as_written(first, second):
    status = Status(
        id="007",
        protocol="air",
        phase="pr",
        subject=first,
        log=[Moment(at="1", event="e", phase=first)],
    )
    before = render_status(status)
    status.subject, status.blocked, status.gates = None, second, {"pr": Gate(comment=second)}
    status.feedback.append(Feedback(kind="message", text=first))
    status.log.append(Moment(at="2", event="e", phase="pr", text=second))

    after = render_status(status, before)

    assert parse_status(after, "after").model_dump() == status.model_dump()
    assert YAML(typ="safe", pure=True).load(after)["blocked"] == second


@pytest.mark.parametrize(
    "text",
    [
        "{id: '1', protocol: air, phase: pr, mine: 1}",
        "---\nid: '1'\nprotocol: air\nphase: pr\nmine: 1\n...\n",
        "id: '1'\nprotocol: air\nphase: &p pr\ntitle: *p\nmine: 1",
        '"id": "1"\n"protocol": "air"\n"phase": "pr"\n"mine": 1\n',
    ],
)
def test_a_record_in_any_yaml_style_can_be_changed(text):
    status = parse_status(text.encode(), "before").model_copy(
        update={"phase": "verified", "turns": 2}
    )

    after = render_status(status, text.encode())

    assert parse_status(after, "after").model_dump() == status.model_dump()
    assert YAML(typ="safe").load(after)["mine"] == 1


@pytest.mark.parametrize(
    "folder", RECORDS, ids=lambda folder: f"{folder.parent.name}-{folder.name}"
)
def test_a_stored_record_opens_whole(bench, folder):
    """Each folder is `PROTOCOL-STATE`, as a release wrote it. They are never regenerated."""
    shutil.copytree(folder, bench.root / "codev/projects/1-answer-42")
    stored = YAML(typ="safe").load(folder / "status.yaml")

    status = parse_status((folder / "status.yaml").read_bytes(), folder)

    protocol, _, state = folder.name.partition("-")
    assert (bench.status()["protocol"], bench.status()["state"]) == (protocol, state)
    assert (
        status.model_dump(exclude_unset=True) | {"current_plan_phase": status.current_plan_phase}
        == stored
    )

"""A record that a person has edited or damaged."""

import re

import pytest

from porch.errors import PorchError


def test_comments_unknown_keys_and_line_ends_in_the_record_survive(bench):
    bench.start_project()
    path = bench.record_path()
    text = "# Mine.\n" + path.read_text().replace(
        "iteration: 1\n", "iteration: 1  # why\nteam: {a: [1, 2]}\n"
    )
    path.write_bytes(("\ufeff" + text).replace("\n", "\r\n").encode())

    bench.approve_gate()

    after = path.read_bytes()
    assert after.startswith("\ufeff# Mine.\r\n".encode())
    assert b"iteration: 1  # why\r\nteam: {a: [1, 2]}\r\n" in after
    gone = [
        line.strip()
        for line in text.splitlines()
        if line not in after.decode("utf-8-sig").splitlines()
    ]
    assert [line.partition(":")[0] for line in gone] == ["updated_at", "step"]


@pytest.mark.parametrize(
    ("old", "new", "error"),
    [
        ("phase: plan\n", "phase: plna\n", "status.yaml:4: protocol pir has no phase 'plna'"),
        ("phase: plan\n", "<<<<<<< HEAD\nphase: plan\n", "status.yaml:4: a merge conflict marker"),
        ("phase: plan\n", "phase: [plan\n", "status.yaml:5"),
        ("iteration: 1", "iteration: one", "iteration: Input should be a valid integer"),
        ("format: 1", "format: 2", "upgrade porch"),
    ],
)
def test_a_damaged_record_is_an_error_and_never_complete(bench, old, new, error):
    bench.start_project()
    path = bench.record_path()
    path.write_text(damaged := path.read_text().replace(old, new, 1))

    for step in (bench.status, bench.next, bench.done, bench.run, bench.approve_gate):
        with pytest.raises(PorchError, match=re.escape(error)):
            step()

    assert path.read_text() == damaged

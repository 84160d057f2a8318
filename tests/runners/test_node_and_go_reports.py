"""The command can write anything where the reports are."""

import os

import pytest

from porch.runners import cargo, go, node
from porch.runners.base import Case, Request

GARBAGE = b'\xff\x00\n[]\n{"kind": 1}\n{"Action": []}\n' + b"[" * 100_000 + b"\n"


@pytest.fixture
def asked(tmp_path):
    for folder in ("reports/node", "reports/go/run.1"):
        (tmp_path / folder).mkdir(parents=True)
    lines = {"a.js": [1], "a.go": [1]}
    return Request(tmp_path, "", tmp_path / "reports", tmp_path / "output", lines=lines)


def test_node_keeps_only_sound_records(asked):
    os.mkfifo(asked.folder / "node/report.1")
    (asked.folder / "node/report.2").symlink_to("/dev/zero")
    (asked.folder / "node/report.3").write_bytes(
        GARBAGE + b'{"kind": "runner"}\n'
        b'{"kind": "case", "file": "../outside.js", "name": "a", "outcome": "passed"}\n'
        b'{"kind": "case", "file": "a.js", "name": "a", "outcome": "splendid"}\n'
        b'{"kind": "case", "file": "a.js", "name": "b", "outcome": "passed"}\n'
    )
    assert node.read(asked).cases == [Case("a.js", "b", "passed")]


def test_go_takes_garbage_for_a_run_that_never_ended(asked):
    run = asked.folder / "go/run.1"
    for name in ("top", "packages", "measured", "events", "profile"):
        (run / name).write_bytes(GARBAGE)
    os.mkfifo(run / "measured-events")
    assert go.read(asked) == ([], {}, True)


def test_cargo_finds_nothing_in_garbage(asked):
    asked.output.write_bytes(GARBAGE)
    assert cargo.read(asked) is None


@pytest.mark.parametrize("runner", [cargo, go, node])
def test_a_program_that_is_not_installed_gets_no_wrapper(asked, runner):
    assert runner.prepare(asked._replace(keep_going=True), {"PATH": str(asked.root)}) == {}

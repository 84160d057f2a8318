"""Honest projects to audit, and ways to tell lies about them."""

import os
from contextlib import contextmanager
from dataclasses import replace
from unittest import mock

from porch.project.project import find_project
from porch.project.workspace import Workspace
from porch.status.model import Status

TINY = "name: tiny\nphases:\n- {id: work, instructions: Do it., gate: done}\n"
TINY_PATH = ".codev/protocols/tiny/protocol.yaml"


def finished_pir(bench):
    """Approved at all three gates, and not merged."""
    bench.reach(None)


def finished_on_the_base(bench):
    """Done and approved on main itself. The work, in answer.sh, is not committed."""
    bench.commit({TINY_PATH: TINY})
    bench.porch("init", "tiny", 1, "answer")
    bench.write("answer.sh", "echo 42\n")
    bench.porch("done", 1)
    bench.approve()
    assert bench.next()["status"] == "complete"


@contextmanager
def reading(top):
    """Give the project of a saved bench, uncopied, to tests that change no file."""
    with mock.patch.dict(os.environ, HOME=str(top / "home"), GIT_CONFIG_NOSYSTEM="1"):
        yield find_project(Workspace(top / "repo"), "1")


def edited(state, *edits):
    """Return the same content with another record. Each edit changes the record's data."""
    return replace(state, status=_edited_status(state.status, edits))


def rewrite(project, *edits):
    """Edit the record in the checkout."""
    project.record.store.save(_edited_status(project.record.load(), edits))


def _edited_status(status, edits):
    record = status.model_dump()
    for edit in edits:
        edit(record)
    return Status.model_validate(record)


def setting(**fields):
    return lambda record: record.update(fields)


def gate(name, **fields):
    return lambda record: record["gates"].setdefault(name, {}).update(fields)


def logged(event, phase, **fields):
    return lambda record: record["log"].append(
        {"at": "now", "event": event, "phase": phase, **fields}
    )

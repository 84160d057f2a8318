"""Many projects for one bench, without a forge to read issues from."""

import contextlib
import os
from unittest import mock

from porch.project.workspace import Workspace
from porch.run import starting
from porch.run.options import RunOptions


def prepare(bench, count, protocol="air"):
    """Start projects 1 to `count`, with no agent and no worktree, so that the run makes those."""
    ids = [str(number) for number in range(1, count + 1)]
    with mock.patch.dict(os.environ, bench.env, clear=True), contextlib.chdir(bench.root):
        for id in ids:
            project = starting.find_or_start(
                Workspace(bench.root), id, RunOptions(protocol, f"Answer 42, take {id}")
            )
            bench.git("worktree", "remove", project.location.root)
    return ids


def states(bench):
    return {project["id"]: project["state"] for project in bench.porch("list", "--json").json()}

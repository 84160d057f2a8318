"""Benches that a function sets up once, so that each test can begin from a copy.

This does for any set-up what `checkpoints.py` does for an honest project on an unchanged bench.
A mutation run names a folder in PORCH_TEST_SAVED, so that all of its processes share the set-ups.
"""

import json
import os
import shutil
from pathlib import Path
from unittest import mock

import pytest

from porch.project.project import find_project
from porch.project.workspace import Workspace
from tests.support.bench import Bench
from tests.support.checkpoints import Checkpoint


class SavedBenches:
    def __init__(self, folder, checkpoints):
        self._folder = folder.resolve()
        self._checkpoints = checkpoints

    def top(self, set_up):
        """Return the folder of a bench that `set_up` was given. No test may change it."""
        top = self._folder / f"{set_up.__module__}.{set_up.__name__}"
        if not (top / "ready").exists():
            shutil.rmtree(top, ignore_errors=True)
            bench = Bench(top, self._checkpoints)
            set_up(bench)
            (bench.agent / "calls").mkdir(exist_ok=True)
            (top / "ready").touch()
        return top

    def copy(self, set_up, bench):
        """Give a bench the repository and the home that `set_up` leaves, and return it."""
        top = self.top(set_up)
        config = json.loads((top / "repo/.codev/config.json").read_text())
        Checkpoint(top, config, turns=[]).copy_to(bench)
        return bench


@pytest.fixture(scope="session")
def saved(tmp_path_factory, checkpoints):
    folder = os.environ.get("PORCH_TEST_SAVED") or tmp_path_factory.mktemp("saved")
    return SavedBenches(Path(folder), checkpoints)


@pytest.fixture
def open_project(bench):
    """Gives a function that finds project 1, for a test that calls porch's code directly."""

    def find(notices=None):
        heard = [] if notices is None else notices
        return find_project(Workspace(bench.root, heard.append), "1")

    with mock.patch.dict(os.environ, bench.env, clear=True):
        yield find

"""The real programs that `.ci/install` provides. Agents are never taken from the PATH."""

import os
import shutil
from pathlib import Path

import pytest

TOOLS = Path(os.environ.get("PORCH_TEST_TOOLS") or Path.home() / ".cache/porch-test-tools")
REQUIRE_ALL = bool(os.environ.get("PORCH_TEST_REQUIRE_ALL"))


def missing(what):
    """Skip the test, visibly; or fail it where everything must be installed."""
    if REQUIRE_ALL:
        pytest.fail(f"{what} is not available")
    pytest.skip(f"{what} is not available (see .ci/install)")


def pinned(relative):
    """A file under the tools folder."""
    if not (TOOLS / relative).exists():
        missing(Path(relative).name)
    return TOOLS / relative


def system(name):
    """An ordinary tool from the PATH."""
    return shutil.which(name, path=f"{os.environ['PATH']}:/usr/sbin:/sbin") or missing(name)

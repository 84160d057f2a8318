import gc
import re
from pathlib import Path

import pytest
from hypothesis import settings

from tests.support.bench import Bench
from tests.support.checkpoints import Checkpoints
from tests.support.components import REQUIRE_ALL
from tests.support.gitea import gitea, gitea_server  # noqa: F401
from tests.support.github import github  # noqa: F401
from tests.support.network import Namespace
from tests.support.saved import open_project, saved  # noqa: F401
from tests.support.terminal import terminal  # noqa: F401

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

# Look for garbage as seldom as the `porch` command does.
gc.set_threshold(20_000)

# Each of these starts a real program that is slow, or that few machines have.
COMPONENT_FIXTURES = {"browser", "gitea", "github", "namespace", "podman", "terminal"}

# Each of these takes a project through real git, which costs a second or more.
PROJECT_FIXTURES = {"bench", "saved"}

# The tests of the guarantees, which a quick run does not skip for their length.
GUARANTEES = (
    "tests/delivery/",
    "tests/engine/",
    "tests/project/test_guard.py",
    "tests/run/test_mischief.py",
    "tests/run/test_recovery.py",
)
# With these, a quick run would take over five minutes.
LONG_GUARANTEES = ("tests/delivery/test_aside.py",)

_LONG_SUITE = Path(__file__).with_name("long_suite.txt").read_text().splitlines()
LONG_SUITE = re.compile("|".join(line for line in _LONG_SUITE if line and line[0] != "#"))


def pytest_addoption(parser):
    parser.addoption(
        "--skip-components",
        action="store_true",
        help="skip the tests marked `component`, unless PORCH_TEST_REQUIRE_ALL is set",
    )
    parser.addoption(
        "--skip-projects",
        action="store_true",
        help="skip the tests that run a project, except those of the guarantees, "
        "unless PORCH_TEST_REQUIRE_ALL is set",
    )


@pytest.hookimpl(tryfirst=True)  # Before `-m` selects by the marks.
def pytest_collection_modifyitems(config, items):
    skip_components = config.getoption("--skip-components") and not REQUIRE_ALL
    skip_projects = config.getoption("--skip-projects") and not REQUIRE_ALL
    for item in items:
        if LONG_SUITE.search(item.nodeid):
            item.add_marker(pytest.mark.long)
        if COMPONENT_FIXTURES & _fixtures_of(item):
            item.add_marker(pytest.mark.component)
        if skip_components and item.get_closest_marker("component"):
            _skip(item, "needs an outside component")
        elif skip_projects and _runs_a_project(item) and not _is_quick_guarantee(item):
            _skip(item, "runs a whole project")
    # A long test that starts last would leave the other cores idle.
    items.sort(key=lambda item: not item.get_closest_marker("slow"))


def pytest_collection_finish():
    # What the imports made stays for good, so the collector need not look through it again.
    gc.freeze()


def _skip(item, reason):
    item.add_marker(pytest.mark.skip(reason=f"{reason} (run it with `make test-all`)"))


def _is_quick_guarantee(item):
    return item.nodeid.startswith(GUARANTEES) and not item.nodeid.startswith(LONG_GUARANTEES)


def _runs_a_project(item):
    return bool(PROJECT_FIXTURES & _fixtures_of(item))


def _fixtures_of(item):
    """The fixtures that a test uses, with the forge that its `site` parameter names."""
    names = set(item.fixturenames)
    if hasattr(item, "callspec"):
        site = item.callspec.params.get("site")
        names.add(str(site))
    return names


@pytest.fixture
def namespace():
    made = Namespace()
    yield made
    made.close()


@pytest.fixture(scope="session")
def checkpoints(tmp_path_factory):
    return Checkpoints(lambda: tmp_path_factory.mktemp("checkpoint"))


@pytest.fixture
def bench(request, tmp_path, checkpoints):
    # A test that patches porch needs porch to run, and must not leave its results to others.
    patched = "monkeypatch" in request.fixturenames
    made = Bench(tmp_path, None if patched else checkpoints)
    yield made
    made.close()

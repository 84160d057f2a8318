import pytest
from hypothesis import settings

from tests.support.bench import Bench
from tests.support.components import REQUIRE_ALL
from tests.support.gitea import gitea, gitea_server  # noqa: F401
from tests.support.github import github  # noqa: F401
from tests.support.network import Namespace
from tests.support.terminal import terminal  # noqa: F401

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_runtest_setup(item):
    if item.get_closest_marker("long") and not (
        REQUIRE_ALL or item.config.option.markexpr == "long"
    ):
        pytest.skip(f"{item.name} is long (run it with pytest -m long)")


@pytest.fixture
def namespace():
    made = Namespace()
    yield made
    made.close()


@pytest.fixture
def bench(tmp_path):
    made = Bench(tmp_path)
    yield made
    made.close()
